/* The finest level's near null space, and the tentative prolongator from any level's. */
#include "backend/border.h"
#include "backend/opencl/coarsening.h"

/* ---- The modes ---- */

static int upload_points(DeviceLevel *d, const Space *space)
{
    Opencl *cl = opencl_of(&d->level);
    const Halo *halo = &d->level.a.halo;
    size_t bytes = (size_t)space->dim * sizeof *space->coordinates;
    TRY(buffer_create(&d->point, cl, &d->level.value_pool, halo_extent(halo), bytes, NULL));
    queue_write(cl, AT_ONCE, d->point, 0, (size_t)halo->owned * bytes, space->coordinates);
    return device_fill_ghosts(d, bytes, d->point);
}

/* Where the translations and the rotations of a point are nodes of their own. An unknown of no
 * node gets a component that no mode has. */
static int upload_first_components(cl_mem *first, Opencl *cl, Pool *pool,
                                   const Numbering *numbering)
{
    cl_int *host;
    TRY(NEW(pool, host, numbering->nodes.count));
    for (int64_t i = 0; i < numbering->nodes.count; i++)
        host[i] = numbering_is_nodeless(numbering, i)
                      ? MAX_BLOCK
                      : numbering_component(numbering, i * numbering->block);
    return buffer_create(first, cl, pool, numbering->nodes.count, sizeof *host, host);
}

int device_find_modes(LevelMatrix *level)
{
    SCOPED Pool scratch = {level->pool.env};
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const Space *space = level->system->space;
    int count = level->modes.count = modes_count(level->system);
    int64_t dofs = matrix_dofs(&level->a);
    cl_mem given = NULL, first = NULL;
    cl_double4 centre = {0};
    d->point = NULL;
    TRY(modes_centre(level->system, centre.s));
    if (space->coordinates)
        TRY(upload_points(d, space));
    if (space->modes)
        TRY(buffer_create(&given, cl, &scratch, dofs * count, sizeof(double), space->modes));
    if (space->numbering.node_key)
        TRY(upload_first_components(&first, cl, &scratch, &space->numbering));
    TRY(buffer_create(&d->modes, cl, &level->value_pool, dofs * count, sizeof(double), NULL));
    RUN(cl, blocks_of(level, count), "make_modes", dofs, BUFFER(d->constrained), BUFFER(given),
        INTEGER(modes_are_constants(level->system) ? 0 : space->dim), BUFFER(d->point),
        ((Argument){sizeof centre, &centre}), BUFFER(first), BUFFER(d->modes));
    return queue_status(cl);
}

/* ---- T ---- */

/* Collective. Finds the columns, and plans the loan of the owned nodes among the foreign ones. */
static int plan_loan(Loan *loan, List *lenders, DeviceCoarsening *work, Pool *pool, int area)
{
    const Coarsening *c = &work->coarsening;
    int32_t *node;
    int64_t *aggregate;
    TRY(device_find_columns(work, lenders, &aggregate));
    TRY(NEW(pool, node, lenders->count));
    queue_read(work->cl, lenders->at, 0, (size_t)lenders->count * sizeof *node, node);
    TRY(queue_status(work->cl));
    while (lenders->count > 0 && node[lenders->count - 1] >= c->level->a.rows.nodes)
        lenders->count--;
    return border_plan_loan(loan, pool, c->level->a.comm, &c->nodes, lenders->count, aggregate,
                            area);
}

/* The borrowed blocks follow the nodes' own. */
static int list_members(Pattern *members, const DeviceCoarsening *work, Pool *pool,
                        const Loan *loan)
{
    Opencl *cl = work->cl;
    int32_t nodes = work->fine->graph.rows, borrowed = (int32_t)loan->route.arrivals;
    cl_mem key;
    TRY(ints_create(&key, cl, pool, (int64_t)nodes + borrowed));
    ints_copy(cl, nodes, work->column_of, 0, 0, key, 0);
    queue_write(cl, AT_ONCE, key, (size_t)nodes * sizeof(cl_int), (size_t)borrowed * sizeof(cl_int),
                loan->aggregate);
    return pattern_group(members, cl, pool, (int32_t)work->coarsening.nodes.count, key, 0,
                         nodes + borrowed);
}

int device_tentative(Coarsening *c)
{
    SCOPED Pool scratch = {c->kept.env};
    DeviceCoarsening *work = (DeviceCoarsening *)c;
    const DeviceLevel *d = work->fine;
    const Matrix *a = &c->level->a;
    Opencl *cl = work->cl;
    int k = work->width = c->level->modes.count, area = a->rows.block * k;
    int64_t entries = matrix_dofs(a) * k;
    size_t bytes = (size_t)area * sizeof(double), own = (size_t)a->rows.nodes * bytes;
    Variant variant = blocks_of(c->level, k);
    Loan loan;
    List lenders;
    Pattern members;
    TRY(plan_loan(&loan, &lenders, work, &scratch, area));
    TRY(list_members(&members, work, &scratch, &loan));
    TRY(buffer_create(&work->t, cl, &c->scratch,
                      a->rows.nodes + MAX(a->halo.ghosts, loan.route.arrivals), bytes, NULL));
    TRY(buffer_create(&work->modes, cl, &c->mode_pool, c->nodes.count * k * k, sizeof(double),
                      NULL));

    RUN(cl, variant, "scale_rows", entries, BUFFER(d->scale), INTEGER(true), BUFFER(d->modes),
        BUFFER(work->t));
    TRY(list_read(cl, lenders, bytes, work->t, loan.lent));
    TRY(route_send(&loan.route, bytes, loan.lent, loan.borrowed));
    queue_write(cl, AT_ONCE, work->t, own, (size_t)loan.route.arrivals * bytes, loan.borrowed);
    RUN(cl, variant, "factor_aggregates", members.rows, ROWS_OF(members), FACTOR(CANCELLED),
        FACTOR(DEPENDENT), BUFFER(work->t), BUFFER(work->modes));
    queue_read(cl, work->t, own, (size_t)loan.route.arrivals * bytes, loan.borrowed);
    TRY(route_reply(&loan.route, bytes, loan.borrowed, loan.lent));
    TRY(list_write(cl, lenders, bytes, work->t, loan.lent));
    RUN(cl, variant, "scale_rows", entries, BUFFER(d->scale), INTEGER(false), BUFFER(work->t),
        BUFFER(work->t));
    return device_fill_ghosts(d, bytes, work->t);
}
