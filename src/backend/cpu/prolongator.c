#include "backend/cpu/coarsening.h"

#include "backend/border.h"
#include "backend/cpu/setup_kernels.h"

#include <string.h>

/* What decides the pattern of a smoothed P. */
typedef struct ProlongatorDraft {
    const Graph *graph;
    Smoothing terms;
} ProlongatorDraft;

/* Adds the aggregates that the smoothing of node i reaches. */
static int add_neighbours(PatternBuilder *builder, const ProlongatorDraft *d, int32_t i)
{
    enum { AT_ONCE = 32 };
    const Adjacency *rows = d->graph->rows;
    for (int64_t e = rows->start[i]; e < rows->start[i + 1];) {
        int32_t found[AT_ONCE] = {0}, count = 0;
        for (int64_t end = MIN(e + AT_ONCE, rows->start[i + 1]); e < end; e++) {
            int32_t column = found[count] = d->terms.column_of[rows->edge[e].node];
            count += (column >= 0) & (d->graph->strength[rows->edge[e].block] != 0);
        }
        TRY(builder_add(builder, found, count));
    }
    return SAAMG_OK;
}

/* The members of a line get the same row. */
static int add_row_of_p(PatternBuilder *builder, int32_t i, const void *draft)
{
    const ProlongatorDraft *d = draft;
    const Bsr *lines = d->graph->lines;
    int size = lines ? line_size(lines, i) : 1;
    TRY(builder_add(builder, &d->terms.column_of[i], d->terms.column_of[i] >= 0));
    for (int m = 0; m < size && d->terms.omega != 0 && !d->graph->is_hub[i]; m++)
        TRY(add_neighbours(builder, d, lines ? line_members(lines, i)[m] : i));
    return SAAMG_OK;
}

/* P is then smoothed with the matrix of the channels alone. */
static int take_lumped_diagonal(SmoothingWork *s, Symmetric *filtered, Pool *pool, double *lumped)
{
    double *inverse;
    TRY(NEW(pool, inverse, filtered->nodes));
    for (int32_t i = 0; i < filtered->nodes; i++)
        inverse[i] = lumped[i] > 0 ? 1 / lumped[i] : 0;
    filtered->value = lumped;
    s->a = filtered;
    s->inverse = inverse;
    return SAAMG_OK;
}

static int fill_owned_rows(const LevelMatrix *level, const ProlongatorDraft *d)
{
    SCOPED Pool scratch = {level->value_pool.env};
    const SetupKernels *kernels = ISA_PICK(setup_kernels, level->backend->isa);
    SmoothingWork s = {d->terms, &level->a.rows, level->inverse, d->graph->lines,
                       level->p.extended};
    Symmetric filtered = level->a.rows;
    Window w;
    if (d->graph->lumped)
        TRY(take_lumped_diagonal(&s, &filtered, &scratch, d->graph->lumped));
    TRY(NEW(&scratch, s.slot, s.p.columns));
    TRY(window_open(&w, &scratch, &level->a));
    while (d->terms.omega != 0 && window_next(&w))
        kernels->gather_neighbours(&s, &w);
    kernels->finish_smoothing(&s);
    return SAAMG_OK;
}

/* The level's graph is dropped to make room for P's values. */
int cpu_smooth(Coarsening *c, double omega)
{
    SCOPED Pool scratch = {c->kept.env};
    const Graph *graph = &((CpuCoarsening *)c)->graph;
    LevelMatrix *level = c->level;
    Pool *pool = &c->kept;
    const Matrix *a = &level->a;
    const Modes *t = &level->modes;
    Prolongator *p = &level->p;
    int area = a->rows.block * t->count;
    int32_t reach = omega != 0 ? halo_extent(&a->halo) : a->rows.nodes, *column_of;
    double *ghost_t;
    Bsr own;
    Route ghost_rows;
    TRY(NEW(&scratch, column_of, reach));
    TRY(NEW(&scratch, ghost_t, (int64_t)a->halo.ghosts * area));
    memset(column_of, -1, (size_t)reach * sizeof *column_of);
    TRY(halo_of_numbers(&p->halo, pool, a->comm, &c->nodes, reach,
                        ((CpuCoarsening *)c)->aggregate_of, column_of));
    TRY(halo_fetch(&a->halo, (size_t)area * sizeof *ghost_t, t->value, ghost_t));
    ProlongatorDraft draft = {
        graph, {graph->strength, column_of, t->value, ghost_t, graph->is_hub, omega}};
    TRY(pattern_build(&own, &scratch, a->rows.nodes, halo_extent(&p->halo),
                      6 * (int64_t)a->rows.nodes, add_row_of_p, &draft));
    level_drop_graph(level);
    p->extended = (Bsr){.columns = own.columns, .height = a->rows.block, .width = t->count};
    TRY(border_extend_pattern(&p->extended, &ghost_rows, &a->halo, pool, &scratch, &own));
    pool_free(&scratch, own.column);
    TRY(fill_owned_rows(level, &draft));
    return border_fetch_prolongator(p, pool, &a->halo, &ghost_rows, &c->nodes);
}
