#include "backend/opencl/triangle.h"

int triangle_upload(Triangle *t, Opencl *cl, Pool *pool, const Symmetric *a)
{
    *t = (Triangle){a->nodes, (int32_t)a->blocks, (int32_t)a->lower[0],
                    (int32_t)(a->lower[a->nodes] - a->lower[0])};
    TRY(offsets_upload(&t->lower, cl, pool, a->nodes + 1, a->lower));
    if (a->remote) {
        t->remotes = (int32_t)(a->remote[a->nodes] - a->remote[0]);
        TRY(offsets_upload(&t->remote, cl, pool, a->nodes + 1, a->remote));
    }
    return buffer_create(&t->column, cl, pool, a->blocks, sizeof *a->column, a->column);
}

int triangle_download(Symmetric *a, Opencl *cl, Pool *pool, const Triangle *t)
{
    Bsr lower;
    TRY(pattern_download(&lower, cl, pool, &(Pattern){t->nodes, t->blocks, t->lower, t->column}));
    TRY(offsets_download(&a->remote, cl, pool, t->nodes + 1, t->remote));
    a->lower = lower.start;
    a->column = lower.column;
    return SAAMG_OK;
}

int triangle_mark_rows(cl_mem *row, Opencl *cl, Pool *pool, const Triangle *t)
{
    TRY(ints_create(row, cl, pool, t->blocks));
    if (t->nodes + t->lowers + t->remotes < t->blocks)
        ints_count_up(cl, *row, t->blocks, -1, 0);
    ints_count_up(cl, *row, t->nodes, 0, 1);
    RUN(cl, PATTERNS, "mark_rows", t->nodes, BUFFER(t->lower), BUFFER(*row));
    if (t->remotes > 0)
        RUN(cl, PATTERNS, "mark_rows", t->nodes, BUFFER(t->remote), BUFFER(*row));
    return queue_status(cl);
}

int triangle_unfold(Pattern *graph, Opencl *cl, Pool *pool, const Triangle *t, cl_mem row)
{
    SCOPED Pool scratch = {pool->env};
    Pattern upper;
    if (triangle_full_blocks(t) > MAX_LOCAL)
        return queue_refuse_size(cl, "a matrix's graph");
    *graph = (Pattern){t->nodes, (int32_t)triangle_full_blocks(t)};
    TRY(pattern_group(&upper, cl, &scratch, t->nodes, t->column, t->first_lower, t->lowers));
    TRY(ints_create(&graph->start, cl, pool, graph->rows + 1));
    TRY(ints_create(&graph->column, cl, pool, graph->count));
    TRY(ints_create(&graph->source, cl, pool, graph->count));
    RUN(cl, PATTERNS, "unfold", t->nodes, BUFFER(t->lower), BUFFER(t->remote), BUFFER(row),
        BUFFER(t->column), ROWS_OF(upper), EDGES_OF(*graph));
    return queue_status(cl);
}
