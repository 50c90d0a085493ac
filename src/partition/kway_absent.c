#include "partition/kway.h"

int kway_require(Env *env)
{
    return FAIL(env, SAAMG_ERROR_UNAVAILABLE,
                "partitioning needs METIS, and this library was built with METIS=0");
}

int kway_split(Env *env, const WholeGraph *graph, bool is_connected, int parts, int32_t *part)
{
    (void)graph, (void)is_connected, (void)parts, (void)part;
    return kway_require(env);
}
