#include "backend/border.h"
#include "backend/opencl/coarsening.h"

/* The vertices in a row of P, and in a line. */
enum { USUAL_VERTICES = 3 };

typedef struct Survey {
    const DeviceLevel *fine;
    cl_mem degree;
    Pattern ghost_rows; /* without buffers until they are fetched */
} Survey;

/* As cl/p_coarsening.cl takes it. */
#define SURVEY(s)                                                                                  \
    INTEGER((s)->fine->graph.rows), INTEGER((s)->fine->level.a.rows.block),                        \
        INTEGER((s)->fine->level.system->space->are_recovered), BUFFER((s)->fine->point),          \
        BUFFER((s)->degree), ROWS_OF((s)->fine->graph), ROWS_OF((s)->ghost_rows)

static int start_survey(Survey *s, DeviceCoarsening *work)
{
    const DeviceLevel *d = work->fine;
    *s = (Survey){d};
    TRY(ints_create(&s->degree, work->cl, &work->coarsening.scratch,
                    halo_extent(&d->level.a.halo)));
    RUN(work->cl, PATTERNS, "measure_rows", d->graph.rows, INTEGER(0), BUFFER(NULL), INTEGER(0),
        INTEGER(INT32_MAX), ROWS_OF(d->graph), BUFFER(s->degree));
    return device_fill_ghosts(d, sizeof(cl_int), s->degree);
}

static int fetch_ghost_rows(Survey *s, DeviceCoarsening *work)
{
    SCOPED Pool scratch = {work->coarsening.kept.env};
    Pattern taken;
    Bsr shared, ghosts;
    TRY(pattern_take_rows(&taken, work->cl, &scratch, &s->fine->graph, s->fine->shared));
    TRY(pattern_download(&shared, work->cl, &scratch, &taken));
    TRY(border_fetch_neighbours(&ghosts, &scratch, &s->fine->level.a, &shared));
    return pattern_upload(&s->ghost_rows, work->cl, &work->coarsening.scratch, &ghosts);
}

static int judge_by_sample(const Survey *s, const DeviceCoarsening *work, bool *is_quadratic)
{
    Opencl *cl = work->cl;
    cl_mem tally = tally_start(cl);
    RUN(cl, PATTERNS, "sample_ends", MIN(SAMPLES, s->fine->graph.rows), SURVEY(s), BUFFER(tally));
    return coarsening_is_quadratic(&work->coarsening, ints_read(cl, tally, 0),
                                   ints_read(cl, tally, 1), is_quadratic);
}

/* Finds each node's ends, and numbers the vertices. */
static int classify(cl_mem *ends, List *vertices, const Survey *s, DeviceCoarsening *work)
{
    Pool *scratch = &work->coarsening.scratch;
    const DeviceLevel *d = s->fine;
    Opencl *cl = work->cl;
    int32_t nodes = d->graph.rows, extent = halo_extent(&d->level.a.halo);
    cl_mem found, is_coarse;
    TRY(buffer_create(&found, cl, scratch, extent, sizeof(cl_int2), NULL));
    TRY(buffer_create(ends, cl, scratch, extent, sizeof(cl_int2), NULL));
    TRY(ints_create(&is_coarse, cl, scratch, nodes + 1));
    RUN(cl, PATTERNS, "find_all_ends", nodes, SURVEY(s), BUFFER(found));
    TRY(device_fill_ghosts(d, sizeof(cl_int2), found));
    RUN(cl, PATTERNS, "classify_nodes", nodes, SURVEY(s), BUFFER(found), BUFFER(d->constrained),
        BUFFER(*ends), BUFFER(is_coarse));
    TRY(device_fill_ghosts(d, sizeof(cl_int2), *ends));
    TRY(device_number_nodes(work, is_coarse, vertices));
    return device_fill_ghosts(d, sizeof(cl_long), work->number);
}

static int interpolate(const Survey *s, DeviceCoarsening *work)
{
    Coarsening *c = &work->coarsening;
    const DeviceLevel *d = s->fine;
    Opencl *cl = work->cl;
    int b = work->width = d->level.a.rows.block;
    int32_t nodes = d->graph.rows;
    int64_t *numbers;
    cl_mem ends;
    List vertices, foreign;
    TRY(classify(&ends, &vertices, s, work));
    coarsening_require_few_vertices(c);
    if (c->nodes.total == 0)
        return SAAMG_OK;
    c->unit = d->level.unit;
    TRY(device_find_columns(work, &foreign, &numbers));
    TRY(COLLECT(&work->p, cl, &c->plan_pool, nodes, USUAL_VERTICES, "add_stencils", nodes,
                SURVEY(s), BUFFER(ends), BUFFER(work->column_of)));
    TRY(buffer_create(&work->p_values, cl, work->p_pool, (int64_t)work->p.count * b * b,
                      sizeof(double), NULL));
    RUN(cl, PATTERNS, "weigh_stencils", nodes, SURVEY(s), BUFFER(ends), BUFFER(work->column_of),
        BUFFER(d->constrained), ROWS_OF(work->p), BUFFER(work->p_values));
    TRY(list_take(&work->modes, cl, &c->mode_pool, vertices,
                  (size_t)(b * d->level.modes.count) * sizeof(double), d->modes));
    if (!d->level.has_lines)
        return SAAMG_OK;
    return COLLECT(&work->lines, cl, &c->kept, vertices.count, USUAL_VERTICES, "add_coarse_lines",
                   vertices.count, BUFFER(vertices.at), ROWS_OF(d->lines), BUFFER(work->column_of));
}

int device_p_coarsen(Coarsening *c)
{
    DeviceCoarsening *work = (DeviceCoarsening *)c;
    Survey s;
    bool is_quadratic;
    TRY(start_survey(&s, work));
    /* Most linear meshes are told without the ghosts' rows. */
    TRY(judge_by_sample(&s, work, &is_quadratic));
    if (is_quadratic) {
        TRY(fetch_ghost_rows(&s, work));
        TRY(judge_by_sample(&s, work, &is_quadratic));
    }
    if (is_quadratic)
        TRY(interpolate(&s, work));
    if (c->nodes.total > 0)
        level_drop_graph(c->level);
    pool_release(&c->scratch);
    return SAAMG_OK;
}
