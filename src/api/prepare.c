/* Telling a matrix where it will be solved, before it has its entries. */
#include "api/handles.h"

#include "backend/opencl.h"
#include "policy/method.h"
#include "solve/setup.h"

static int prepare(saamg_matrix *matrix, const saamg_options *given)
{
    saamg_context *context = matrix->handle.context;
    Comm *comm = &context->comm;
    int64_t unknowns = matrix->space.unknowns.count;
    Options options;
    Sink sink = {0};
    int backend;
    if (given)
        options = given->options;
    else
        options_reset(&options, &context->env);
    TRY(require_own_space(matrix));
    TRY(options_require_same(&options, comm, OPTION_COUNT));
    TRY(comm_reduce_integers(comm, REDUCE_SUM, 1, &unknowns));
    TRY(choose_backend(&backend, comm, &options, unknowns, &context->devices));
    if (backend == BACKEND_OPENCL) {
        int status = device_prepare(&sink, &matrix->space, &options, &context->devices);
        if (backend_gives_way(comm, &options))
            sink = (Sink){0};
        else
            TRY(status);
    }
    TRY(comm_agree(comm));
    matrix->system.sink = sink;
    return SAAMG_OK;
}

int saamg_matrix_prepare(saamg_matrix *matrix, const saamg_options *options)
{
    return ON_HANDLE(matrix, prepare(matrix, options));
}
