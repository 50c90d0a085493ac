#include "backend/opencl/level.h"

#include "backend/opencl/values.h"
#include "backend/opencl/vectors.h"

/* A whole set-up needs about this many times the finest triangle, with the exact matrix. */
enum { TRIANGLES = 8 };

static size_t block_bytes(const Symmetric *a)
{
    return (size_t)(a->block * a->block) * sizeof(double);
}

int device_level_open(DeviceLevel *d)
{
    Opencl *cl = opencl_of(&d->level);
    TRY(triangle_mark_rows(&d->row, cl, &d->level.graph_pool, &d->triangle));
    return triangle_unfold(&d->graph, cl, &d->level.graph_pool, &d->triangle, d->row);
}

static int load(LevelMatrix *level)
{
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    level->a = level->system->matrix;
    TRY(pool_nest(&d->spent, &level->value_pool));
    TRY(device_values(&d->values, cl, d->spent, level->system));
    TRY(buffer_create(&d->constrained, cl, &level->value_pool, halo_extent(&level->a.halo),
                      sizeof(cl_int), level->system->supports.mask));
    return device_level_open(d);
}

static int invert(LevelMatrix *level)
{
    Pool *pool = &level->value_pool;
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const Symmetric *a = &level->a.rows;
    int64_t extent = halo_extent(&level->a.halo);
    cl_int found[] = {0, INT32_MAX};
    TRY(buffer_create(&d->inverse, cl, pool, extent, block_bytes(a), NULL));
    TRY(buffer_create(&d->weight, cl, pool, matrix_dofs(&level->a), sizeof(double), NULL));
    TRY(buffer_create(&d->scale, cl, pool, extent * a->block, sizeof(double), NULL));
    queue_write(cl, AT_ONCE, cl->result, 0, sizeof found, found);
    RUN(cl, squares_of(level), "invert", a->nodes, BUFFER(d->values), BUFFER(d->reference),
        FACTOR(SAFE_PIVOT), FACTOR(FREE_ENERGY), FACTOR(NEGATIVE_ENERGY), BUFFER(d->inverse),
        BUFFER(d->weight), BUFFER(d->scale), BUFFER(cl->result));
    queue_read(cl, cl->result, 0, sizeof found, found);
    level->pivots = (Pivots){found[0], found[1] == INT32_MAX ? -1 : found[1]};
    return device_fill_ghosts(d, (size_t)a->block * sizeof(double), d->scale);
}

/* ---- Views ---- */

/* `count` doubles, into an array with room for `room`. */
static int fetch(double **host, LevelMatrix *level, cl_mem from, int64_t count, int64_t room)
{
    TRY(values_create(host, &level->value_pool, room));
    queue_read(opencl_of(level), from, 0, (size_t)count * sizeof **host, *host);
    return queue_status(opencl_of(level));
}

static int view_values(DeviceLevel *d)
{
    LevelMatrix *level = &d->level;
    Symmetric *a = &level->a.rows;
    if (!a->column)
        TRY(triangle_download(a, opencl_of(level), &d->level.pool, &d->triangle));
    TRY(fetch(&a->value, level, d->values, symmetric_entries(a), symmetric_entries(a)));
    return fetch(&level->reference, level, d->reference, matrix_dofs(&level->a),
                 matrix_dofs(&level->a));
}

static int view_modes(DeviceLevel *d)
{
    LevelMatrix *level = &d->level;
    int b = level->a.rows.block;
    int64_t count = matrix_dofs(&level->a) * level->modes.count;
    TRY(fetch(&level->modes.value, level, d->modes, count, count));
    if (!level->has_lines)
        return SAAMG_OK;
    level->lines = (Bsr){.columns = d->lines.rows, b, b};
    TRY(pattern_download(&level->lines, opencl_of(level), &level->value_pool, &d->lines));
    count = (int64_t)d->lines.count * b * b;
    return fetch(&level->lines.value, level, d->line_inverse, count, count);
}

static int view(LevelMatrix *level, int parts)
{
    DeviceLevel *d = (DeviceLevel *)level;
    const Symmetric *a = &level->a.rows;
    int64_t dofs = matrix_dofs(&level->a), area = a->block * a->block;
    if (parts & VIEW_VALUES)
        matrix_fetch(&level->a);
    if (parts & VIEW_VALUES && !a->value)
        TRY(view_values(d));
    if (parts & VIEW_SCALE && !level->weight) {
        TRY(fetch(&level->weight, level, d->weight, dofs, dofs));
        TRY(cpu_find_scale(level));
    }
    if (parts & VIEW_INVERSE && !level->inverse) {
        TRY(fetch(&level->inverse, level, d->inverse, a->nodes * area,
                  halo_extent(&level->a.halo) * area));
        TRY(cpu_share_inverse(level));
    }
    return parts & VIEW_MODES && !level->modes.value ? view_modes(d) : SAAMG_OK;
}

/* ---- The solve's layouts ---- */

static int lay_out(DeviceLevel *d)
{
    SCOPED Pool trial = {d->level.pool.env};
    const Matrix *a = &d->level.a;
    Split layout;
    TRY(split_lay_out(&layout, opencl_of(&d->level), &trial, &d->graph, a->rows.nodes,
                      a->halo.ghosts, a->rows.block * a->rows.block));
    pool_absorb(&d->level.pool, &trial);
    d->layout = layout;
    return SAAMG_OK;
}

/* Fills the level's layout from its packed values. `scale` may be NULL. */
static int derive(DeviceLevel *d, Pool *pool, Precision precision, cl_mem scale, Operator **created)
{
    Opencl *cl = opencl_of(&d->level);
    DeviceOperator *a;
    if (!d->layout.inner.pattern)
        TRY(lay_out(d));
    TRY(symmetric_create(&a, cl, pool, precision, &d->level.a, &d->layout));
    *created = &a->op;
    symmetric_fill(a, cl, &d->graph, (Blocks){d->values, 0, INT32_MAX, 1, {scale, scale}});
    return queue_status(cl);
}

static int exact(LevelMatrix *level, Pool *pool, Operator **created)
{
    if (level->a.matrix_free)
        return cpu_setup.exact(level, pool, created);
    return derive((DeviceLevel *)level, pool, DOUBLE, NULL, created);
}

static int matrix(LevelMatrix *level, Pool *pool, Operator **created)
{
    DeviceLevel *d = (DeviceLevel *)level;
    return derive(d, pool, level->precision, d->scale, created);
}

static int round_inverses(const LevelMatrix *level, Pool *pool, cl_mem blocks, Diagonal **created)
{
    Opencl *cl = opencl_of(level);
    const Symmetric *a = &level->a.rows;
    DeviceDiagonal *m;
    TRY(diagonal_start(&m, cl, pool, (Diagonal){level->precision, a->block, a->nodes}, NULL));
    *created = &m->diagonal;
    RUN(cl, squares_of(level), "round_inverses", a->nodes, BUFFER(blocks),
        BUFFER(((const DeviceLevel *)level)->scale), BUFFER(m->memory));
    return queue_status(cl);
}

static int jacobi(LevelMatrix *level, Pool *pool, Diagonal **created)
{
    return round_inverses(level, pool, ((DeviceLevel *)level)->inverse, created);
}

static int spai0(LevelMatrix *level, Pool *pool, Diagonal **created)
{
    SCOPED Pool scratch = {pool->env};
    const DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const Symmetric *a = &level->a.rows;
    cl_mem blocks;
    TRY(buffer_create(&blocks, cl, &scratch, a->nodes, block_bytes(a), NULL));
    TRY(device_fill_ghosts(d, block_bytes(a), d->inverse));
    RUN(cl, squares_of(level), "spai0", a->nodes, EDGES_OF(d->graph), BUFFER(d->values),
        BUFFER(d->weight), BUFFER(d->inverse), FACTOR(FREE_ENERGY), BUFFER(blocks));
    return round_inverses(level, pool, blocks, created);
}

static int scale_range(LevelMatrix *level, int64_t exponents[2])
{
    const DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    cl_int found[] = {INT32_MIN, INT32_MIN};
    queue_write(cl, AT_ONCE, cl->result, 0, sizeof found, found);
    RUN(cl, squares_of(level), "find_range", level->a.rows.nodes, BUFFER(d->constrained),
        BUFFER(d->scale), BUFFER(cl->result));
    queue_read(cl, cl->result, 0, sizeof found, found);
    exponents[0] = found[0];
    exponents[1] = found[1];
    return queue_status(cl);
}

void device_round_scale(const DeviceLevel *d, cl_mem constrained, double factor, bool divides,
                        cl_mem rounded)
{
    RUN(opencl_of(&d->level), squares_of(&d->level), "round_scale", matrix_dofs(&d->level.a),
        BUFFER(constrained), BUFFER(d->scale), FACTOR(factor), INTEGER(divides), BUFFER(rounded));
}

static int scale(LevelMatrix *level, Vector *scale)
{
    const DeviceLevel *d = (DeviceLevel *)level;
    device_round_scale(d, d->constrained, 1 / level->unit, false, memory_of(scale));
    return queue_status(opencl_of(level));
}

static const SetupOps device_setup = {
    .load = load,
    .invert = invert,
    .view = view,
    .find_modes = device_find_modes,
    .find_lines = device_find_lines,
    .coarsening = device_coarsening,
    .galerkin = device_galerkin,
    .exact = exact,
    .matrix = matrix,
    .jacobi = jacobi,
    .line_jacobi = device_line_jacobi,
    .spai0 = spai0,
    .prolongator = device_prolongator,
    .scale_range = scale_range,
    .scale = scale,
};

/* ---- New levels ---- */

/* The kernels want the triangle in one buffer. */
static bool has_room(const Opencl *cl, int64_t triangle_bytes)
{
    const DeviceFacts *facts = &cl->device->facts;
    return triangle_bytes <= facts->largest_buffer &&
           TRIANGLES * triangle_bytes <= facts->memory - cl->backend.device_bytes;
}

int device_level_require_room(Opencl *cl, int64_t blocks, int block)
{
    int64_t bytes = blocks * block * block * (int64_t)sizeof(double);
    return has_room(cl, bytes) ? SAAMG_OK : queue_refuse_memory(cl, (size_t)(TRIANGLES * bytes));
}

int device_level_create(DeviceLevel **created, Pool *pool, LevelMatrix like,
                        const Triangle *triangle)
{
    LevelMatrix *level;
    like.full_blocks = triangle_full_blocks(triangle);
    TRY(level_create(&level, pool, sizeof(DeviceLevel), &device_setup, like));
    DeviceLevel *d = *created = (DeviceLevel *)level;
    d->triangle = *triangle;
    d->shared.count = (int32_t)like.a.halo.route.arrivals;
    return buffer_create(&d->shared.at, opencl_of(level), pool, d->shared.count, sizeof(cl_int),
                         like.a.halo.shared);
}

int device_level(Pool *pool, LevelMatrix like, LevelMatrix **created)
{
    Opencl *cl = opencl_of(&like);
    const Symmetric *a = &like.a.rows;
    int64_t fits = !like.a.source && has_room(cl, a->blocks * (int64_t)block_bytes(a));
    Triangle triangle;
    DeviceLevel *d;
    TRY(device_start_programs(cl->device, like.precision, a->block, modes_count(like.system)));
    TRY(comm_reduce_integers(like.a.comm, REDUCE_MIN, 1, &fits));
    if (!fits)
        return cpu_level(pool, like, created);
    TRY(triangle_upload(&triangle, cl, pool, a));
    TRY(device_level_create(&d, pool, like, &triangle));
    *created = &d->level;
    return SAAMG_OK;
}
