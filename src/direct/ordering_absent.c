#include "direct/ordering.h"

int order_by_metis(int32_t *order, Env *env, const Bsr *graph)
{
    (void)order, (void)graph;
    return FAIL(env, SAAMG_ERROR_UNAVAILABLE,
                "this library was built without METIS; use ordering=auto, or build it "
                "with METIS=1");
}
