#include "backend/opencl/level.h"

#include "backend/opencl/values.h"
#include "backend/opencl/vectors.h"

/* A whole set-up needs about this many times the finest triangle, with the exact matrix. */
enum { TRIANGLES = 8 };

static size_t block_bytes(const Symmetric *a)
{
    return (size_t)(a->block * a->block) * sizeof(double);
}

static Variant variant_of(const LevelMatrix *level, Source source, Precision precision)
{
    return (Variant){source, precision, level->a.rows.block, level->a.rows.block};
}

static int find_kernel(cl_kernel *kernel, const LevelMatrix *level, const char *name)
{
    const Program *program;
    TRY(device_program(opencl_of(level)->device, variant_of(level, LEVEL_SOURCE, level->precision),
                       &program));
    *kernel = kernel_named(program, name);
    return SAAMG_OK;
}

/* Whether this rank can take a matrix, whose kernels want the triangle in one buffer. */
static bool level_fits(const Opencl *cl, const Symmetric *a)
{
    const DeviceFacts *facts = &cl->device->facts;
    int64_t bytes = a->blocks * (int64_t)block_bytes(a);
    for (int32_t i = 0; i < a->nodes; i++)
        if (a->lower[i + 1] - a->lower[i] + a->remote[i + 1] - a->remote[i] > LONGEST_ROW)
            return false;
    return bytes <= facts->largest_buffer &&
           TRIANGLES * bytes <= facts->memory - cl->backend.device_bytes;
}

int device_level_open(DeviceLevel *d)
{
    Opencl *cl = opencl_of(&d->level);
    const Symmetric *a = &d->level.a.rows;
    TRY(buffer_create(&d->columns, cl, &d->level.value_pool, a->blocks, sizeof(cl_int), NULL));
    WALK_SPLIT(&d->layout, cl, kernel_named(d->layout.inner.program, "pack_rows"),
               BUFFER(d->columns), BUFFER(NULL));
    return queue_status(cl);
}

static int load(LevelMatrix *level)
{
    DeviceLevel *d = (DeviceLevel *)level;
    level->a = level->system->matrix;
    TRY(device_values(&d->values, opencl_of(level), &level->value_pool, level->system));
    return device_level_open(d);
}

static int fill_ghosts(const LevelMatrix *level, int doubles, cl_mem extended)
{
    SCOPED Pool scratch = {level->value_pool.env};
    Opencl *cl = opencl_of(level);
    Exchange e;
    TRY(exchange_create(&e, cl, &scratch, &level->a.halo, DOUBLE, doubles));
    TRY(comm_agree(level->a.comm));
    exchange_finish_fill(&e, cl, exchange_start_fill(&e, cl, extended), extended);
    return queue_status(cl);
}

static int invert(LevelMatrix *level)
{
    Pool *pool = &level->value_pool;
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const Symmetric *a = &level->a.rows;
    int64_t extent = halo_extent(&level->a.halo);
    cl_kernel kernel;
    cl_int found[] = {0, INT32_MAX};
    cl_mem flags;
    d->smoothed = NULL;
    TRY(find_kernel(&kernel, level, "invert"));
    TRY(buffer_create(&d->inverse, cl, pool, extent, block_bytes(a), NULL));
    TRY(buffer_create(&d->weight, cl, pool, matrix_dofs(&level->a), sizeof(double), NULL));
    TRY(buffer_create(&d->scale, cl, pool, extent * a->block, sizeof(double), NULL));
    TRY(buffer_create(&flags, cl, pool, 1, sizeof found, found));
    LAUNCH(cl, kernel, a->nodes, INTEGER(a->nodes), BUFFER(d->values), BUFFER(d->reference),
           FACTOR(SAFE_PIVOT), FACTOR(FREE_ENERGY), FACTOR(NEGATIVE_ENERGY), BUFFER(d->inverse),
           BUFFER(d->weight), BUFFER(d->scale), BUFFER(flags));
    queue_read(cl, flags, 0, sizeof found, found);
    level->pivots = (Pivots){found[0], found[1] == INT32_MAX ? -1 : found[1]};
    return fill_ghosts(level, a->block, d->scale);
}

/* `count` doubles, into an array with room for `room`. */
static int fetch(double **host, LevelMatrix *level, cl_mem from, int64_t count, int64_t room)
{
    TRY(values_create(host, &level->value_pool, room));
    queue_read(opencl_of(level), from, 0, (size_t)count * sizeof **host, *host);
    return queue_status(opencl_of(level));
}

static int view(LevelMatrix *level, int parts)
{
    const DeviceLevel *d = (DeviceLevel *)level;
    Symmetric *a = &level->a.rows;
    int64_t dofs = matrix_dofs(&level->a), area = a->block * a->block;
    if (parts & VIEW_VALUES)
        matrix_fetch(&level->a);
    if (parts & VIEW_VALUES && !a->value) {
        TRY(fetch(&a->value, level, d->values, a->blocks * area, a->blocks * area));
        TRY(fetch(&level->reference, level, d->reference, dofs, dofs));
    }
    if (parts & VIEW_SCALE && !level->weight) {
        TRY(fetch(&level->weight, level, d->weight, dofs, dofs));
        TRY(cpu_find_scale(level));
    }
    if (parts & VIEW_INVERSE && !level->inverse) {
        TRY(fetch(&level->inverse, level, d->inverse, a->nodes * area,
                  halo_extent(&level->a.halo) * area));
        TRY(cpu_share_inverse(level));
    }
    return SAAMG_OK;
}

static int strength(LevelMatrix *level, float *strength)
{
    SCOPED Pool scratch = {level->value_pool.env};
    const DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    const Symmetric *a = &level->a.rows;
    cl_kernel kernel;
    cl_mem norms;
    TRY(find_kernel(&kernel, level, "measure"));
    TRY(buffer_create(&norms, cl, &scratch, a->blocks, sizeof *strength, NULL));
    LAUNCH(cl, kernel, a->nodes, INTEGER(a->nodes), BUFFER(d->layout.inner.start),
           BUFFER(d->layout.border.start), BUFFER(d->columns), BUFFER(d->values), BUFFER(d->scale),
           BUFFER(norms));
    queue_read(cl, norms, 0, (size_t)a->blocks * sizeof *strength, strength);
    return queue_status(cl);
}

/* Fills the level's layout from its packed values. `scale` may be NULL. */
static int derive(const DeviceLevel *d, Pool *pool, Precision precision, cl_mem scale,
                  Operator **created)
{
    Opencl *cl = opencl_of(&d->level);
    const Symmetric *s = &d->level.a.rows;
    DeviceOperator *a;
    TRY(operator_start(&a, cl, pool, (Operator){precision, s->block, s->block, s->nodes},
                       &d->level.a.halo));
    *created = &a->op;
    Variant variant = variant_of(&d->level, MATRIX_SOURCE, precision);
    TRY(sell_share(&a->rows.inner, cl, pool, variant, &d->layout.inner));
    TRY(sell_share(&a->rows.border, cl, pool, variant, &d->layout.border));
    WALK_SPLIT(&a->rows, cl, kernel_named(a->rows.inner.program, "refill"), BUFFER(d->columns),
               BUFFER(d->values), BUFFER(scale));
    return scale ? queue_status(cl) : operator_allow_dot(a, cl, pool);
}

static int exact(LevelMatrix *level, Pool *pool, Operator **created)
{
    if (level->a.matrix_free)
        return cpu_setup.exact(level, pool, created);
    return derive((DeviceLevel *)level, pool, DOUBLE, NULL, created);
}

static int matrix(LevelMatrix *level, Pool *pool, Operator **created)
{
    const DeviceLevel *d = (DeviceLevel *)level;
    return derive(d, pool, level->precision, d->scale, created);
}

static int round_inverses(const LevelMatrix *level, Pool *pool, cl_mem blocks, Diagonal **created)
{
    Opencl *cl = opencl_of(level);
    const Symmetric *a = &level->a.rows;
    cl_kernel kernel;
    DeviceDiagonal *m;
    TRY(find_kernel(&kernel, level, "round_inverses"));
    TRY(diagonal_start(&m, cl, pool, (Diagonal){level->precision, a->block, a->nodes}, NULL));
    *created = &m->diagonal;
    LAUNCH(cl, kernel, a->nodes, INTEGER(a->nodes), BUFFER(blocks),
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
    cl_kernel add_couplings, invert_couplings;
    cl_mem sums;
    TRY(find_kernel(&add_couplings, level, "add_couplings"));
    TRY(find_kernel(&invert_couplings, level, "invert_couplings"));
    TRY(buffer_create(&sums, cl, &scratch, a->nodes, block_bytes(a), NULL));
    TRY(fill_ghosts(level, a->block * a->block, d->inverse));
    WALK_SPLIT(&d->layout, cl, add_couplings, BUFFER(d->columns), BUFFER(d->values),
               BUFFER(d->inverse), BUFFER(sums));
    LAUNCH(cl, invert_couplings, a->nodes, INTEGER(a->nodes), BUFFER(d->values), BUFFER(d->weight),
           BUFFER(d->inverse), FACTOR(FREE_ENERGY), BUFFER(sums));
    return round_inverses(level, pool, sums, created);
}

static int upload_constrained(cl_mem *mask, const LevelMatrix *level, Pool *pool)
{
    const uint8_t *constrained = level->system->supports.constrained;
    return buffer_create(mask, opencl_of(level), pool, matrix_dofs(&level->a), sizeof *constrained,
                         constrained);
}

static int scale_range(LevelMatrix *level, int64_t exponents[2])
{
    SCOPED Pool scratch = {level->value_pool.env};
    Opencl *cl = opencl_of(level);
    cl_kernel kernel;
    cl_int found[] = {INT32_MIN, INT32_MIN};
    cl_mem flags, mask;
    TRY(find_kernel(&kernel, level, "find_range"));
    TRY(upload_constrained(&mask, level, &scratch));
    TRY(buffer_create(&flags, cl, &scratch, 1, sizeof found, found));
    LAUNCH(cl, kernel, matrix_dofs(&level->a), INTEGER(matrix_dofs(&level->a)), BUFFER(mask),
           BUFFER(((DeviceLevel *)level)->scale), BUFFER(flags));
    queue_read(cl, flags, 0, sizeof found, found);
    exponents[0] = found[0];
    exponents[1] = found[1];
    return queue_status(cl);
}

int device_round_scale(const DeviceLevel *d, cl_mem constrained, double factor, bool divides,
                       cl_mem rounded)
{
    Opencl *cl = opencl_of(&d->level);
    cl_kernel kernel;
    TRY(find_kernel(&kernel, &d->level, "round_scale"));
    LAUNCH(cl, kernel, matrix_dofs(&d->level.a), INTEGER(matrix_dofs(&d->level.a)),
           BUFFER(constrained), BUFFER(d->scale), FACTOR(factor), INTEGER(divides),
           BUFFER(rounded));
    return queue_status(cl);
}

static int scale(LevelMatrix *level, Vector *scale)
{
    SCOPED Pool scratch = {level->value_pool.env};
    cl_mem mask;
    TRY(upload_constrained(&mask, level, &scratch));
    return device_round_scale((DeviceLevel *)level, mask, 1 / level->unit, false, memory_of(scale));
}

static const SetupOps device_setup = {
    .load = load,
    .invert = invert,
    .view = view,
    .strength = strength,
    .smooth = device_smooth,
    .coarsen = device_coarsen,
    .galerkin = device_galerkin,
    .exact = exact,
    .matrix = matrix,
    .jacobi = jacobi,
    .spai0 = spai0,
    .prolongator = device_prolongator,
    .scale_range = scale_range,
    .scale = scale,
};

int device_level(Pool *pool, LevelMatrix like, LevelMatrix **created)
{
    Opencl *cl = opencl_of(&like);
    int64_t fits = !like.a.source && level_fits(cl, &like.a.rows);
    TRY(comm_reduce_integers(like.a.comm, REDUCE_MIN, 1, &fits));
    if (!fits)
        return cpu_level(pool, like, created);
    TRY(level_create(created, pool, sizeof(DeviceLevel), &device_setup, like));
    TRY(level_graph(*created));
    return split_symmetric(&((DeviceLevel *)*created)->layout, cl, pool,
                           variant_of(&like, MATRIX_SOURCE, like.precision), &like.a.rows,
                           &(*created)->graph, (Blocks){0}, (Factors){0});
}
