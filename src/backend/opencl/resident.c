#include "backend/opencl/resident.h"

#include "backend/opencl/vectors.h"

/* A whole set-up needs about this many times the finest triangle, beside the exact matrix. */
enum { TRIANGLES = 6 };

static size_t block_bytes(const Symmetric *a)
{
    return (size_t)(a->block * a->block) * sizeof(double);
}

static int64_t dofs_of(const Resident *level)
{
    return (int64_t)level->a->rows.nodes * level->a->rows.block;
}

static Variant variant_of(const Resident *level, Source source, Precision precision)
{
    return (Variant){source, precision, level->a->rows.block, level->a->rows.block};
}

static bool has_room(const Opencl *cl, const Symmetric *a, int triangles)
{
    const DeviceFacts *facts = &cl->device->facts;
    int64_t bytes = a->blocks * (int64_t)block_bytes(a);
    return bytes <= facts->largest_buffer &&
           triangles * bytes <= facts->memory - cl->backend.device_bytes;
}

bool resident_fits(const Opencl *cl, const Symmetric *a)
{
    for (int32_t i = 0; i < a->nodes; i++)
        if (a->lower[i + 1] - a->lower[i] + a->remote[i + 1] - a->remote[i] > LONGEST_ROW)
            return false;
    return has_room(cl, a, TRIANGLES);
}

static void refill(const Split *split, Opencl *cl, cl_mem columns, cl_mem values, cl_mem scale)
{
    WALK_SPLIT(split, cl, kernel_named(split->inner.program, "refill"), BUFFER(columns),
               BUFFER(values), BUFFER(scale));
}

int resident_renew(Backend *backend, Operator *exact, const Matrix *a, bool *is_done)
{
    SCOPED Pool scratch = {backend->comm->env};
    Opencl *cl = (Opencl *)backend;
    Resident level = {a, DOUBLE, ((DeviceOperator *)exact)->rows};
    *is_done = has_room(cl, &a->rows, 2);
    if (!*is_done)
        return SAAMG_OK;
    TRY(resident_load(backend, &scratch, &level, NULL));
    refill(&level.layout, cl, level.columns, level.values, NULL);
    return queue_status(cl);
}

int resident_create(Resident **created, Opencl *cl, Pool *pool, Precision precision,
                    const Matrix *a, const Operator *exact)
{
    TRY(NEW(pool, *created, 1));
    Resident *level = *created;
    *level = (Resident){a, precision};
    Variant variant = variant_of(level, MATRIX_SOURCE, precision);
    if (exact)
        return split_share(&level->layout, cl, pool, variant,
                           &((const DeviceOperator *)exact)->rows, false);
    return split_symmetric(&level->layout, cl, pool, variant, &a->rows, (Blocks){0}, (Factors){0});
}

int resident_hold_finest(Backend *backend, Pool *pool, Precision precision, const Matrix *a,
                         const Operator *exact, Resident **created)
{
    Opencl *cl = (Opencl *)backend;
    int64_t fits = resident_fits(cl, &a->rows);
    *created = NULL;
    TRY(comm_reduce_integers(backend->comm, REDUCE_MIN, 1, &fits));
    return fits ? resident_create(created, cl, pool, precision, a, exact) : SAAMG_OK;
}

static int open_from(Resident *level, Opencl *cl, Pool *pool, const Split *source, bool has_values)
{
    const Symmetric *a = &level->a->rows;
    TRY(buffer_create(&level->columns, cl, pool, a->blocks, sizeof(cl_int), NULL));
    TRY(buffer_create(&level->values, cl, pool, a->blocks, block_bytes(a), NULL));
    WALK_SPLIT(source, cl, kernel_named(source->inner.program, "pack_rows"), BUFFER(level->columns),
               BUFFER(has_values ? level->values : NULL));
    return queue_status(cl);
}

int resident_open(Resident *level, Opencl *cl, Pool *pool)
{
    return open_from(level, cl, pool, &level->layout, false);
}

int resident_load(Backend *backend, Pool *pool, Resident *level, const Operator *exact)
{
    Opencl *cl = (Opencl *)backend;
    const Symmetric *a = &level->a->rows;
    if (exact)
        return open_from(level, cl, pool, &((const DeviceOperator *)exact)->rows, true);
    TRY(resident_open(level, cl, pool));
    queue_write(cl, AT_ONCE, level->values, 0, (size_t)a->blocks * block_bytes(a), a->value);
    return queue_status(cl);
}

/* Collective. */
static int fill_ghosts(const Resident *level, Opencl *cl, int doubles, cl_mem extended)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    Exchange e;
    TRY(exchange_create(&e, cl, &scratch, &level->a->halo, DOUBLE, doubles));
    TRY(comm_agree(cl->backend.comm));
    exchange_finish_fill(&e, cl, exchange_start_fill(&e, cl, extended), extended);
    return queue_status(cl);
}

int resident_invert(Backend *backend, Pool *pool, Resident *level, Pivots *pivots)
{
    SCOPED Pool scratch = {pool->env};
    Opencl *cl = (Opencl *)backend;
    const Symmetric *a = &level->a->rows;
    int64_t extent = halo_extent(&level->a->halo);
    const Program *program;
    cl_int found[] = {0, INT32_MAX};
    cl_mem flags;
    TRY(device_program(cl->device, variant_of(level, LEVEL_SOURCE, level->precision), &program));
    TRY(buffer_create(&level->inverse, cl, pool, extent, block_bytes(a), NULL));
    TRY(buffer_create(&level->weight, cl, pool, dofs_of(level), sizeof(double), NULL));
    TRY(buffer_create(&level->scale, cl, pool, extent * a->block, sizeof(double), NULL));
    TRY(buffer_create(&flags, cl, &scratch, 1, sizeof found, found));
    LAUNCH(cl, kernel_named(program, "invert"), a->nodes, INTEGER(a->nodes), BUFFER(level->values),
           BUFFER(level->reference), FACTOR(SAFE_PIVOT), FACTOR(FREE_ENERGY),
           FACTOR(NEGATIVE_ENERGY), BUFFER(level->inverse), BUFFER(level->weight),
           BUFFER(level->scale), BUFFER(flags));
    queue_read(cl, flags, 0, sizeof found, found);
    *pivots = (Pivots){found[0], found[1] == INT32_MAX ? -1 : found[1]};
    return fill_ghosts(level, cl, a->block, level->scale);
}

int resident_fetch(Backend *backend, const Resident *level, LevelCopy to)
{
    Opencl *cl = (Opencl *)backend;
    const Symmetric *a = &level->a->rows;
    size_t vector = (size_t)dofs_of(level) * sizeof(double);
    queue_read(cl, level->values, 0, to.values ? (size_t)a->blocks * block_bytes(a) : 0, to.values);
    queue_read(cl, level->reference, 0, to.reference ? vector : 0, to.reference);
    queue_read(cl, level->weight, 0, to.weight ? vector : 0, to.weight);
    queue_read(cl, level->inverse, 0, to.inverse ? vector * (size_t)a->block : 0, to.inverse);
    queue_read(cl, level->smoothed, 0, to.prolongator ? level->smoothed_bytes : 0, to.prolongator);
    return queue_status(cl);
}

int resident_strength(Backend *backend, const Resident *level, float *strength)
{
    SCOPED Pool scratch = {backend->comm->env};
    Opencl *cl = (Opencl *)backend;
    const Symmetric *a = &level->a->rows;
    const Program *program;
    cl_mem norms;
    TRY(device_program(cl->device, variant_of(level, LEVEL_SOURCE, level->precision), &program));
    TRY(buffer_create(&norms, cl, &scratch, a->blocks, sizeof *strength, NULL));
    LAUNCH(cl, kernel_named(program, "measure"), a->nodes, INTEGER(a->nodes),
           BUFFER(level->layout.inner.start), BUFFER(level->layout.border.start),
           BUFFER(level->columns), BUFFER(level->values), BUFFER(level->scale), BUFFER(norms));
    queue_read(cl, norms, 0, (size_t)a->blocks * sizeof *strength, strength);
    return queue_status(cl);
}

int resident_matrix(Backend *backend, Pool *pool, Precision precision, const Resident *level,
                    Operator **created)
{
    Opencl *cl = (Opencl *)backend;
    const Symmetric *s = &level->a->rows;
    DeviceOperator *a;
    TRY(operator_start(&a, cl, pool, (Operator){precision, s->block, s->block, s->nodes},
                       &level->a->halo));
    *created = &a->op;
    TRY(split_share(&a->rows, cl, pool, variant_of(level, MATRIX_SOURCE, precision), &level->layout,
                    true));
    refill(&a->rows, cl, level->columns, level->values, level->scale);
    return queue_status(cl);
}

static int round_inverses(Opencl *cl, Pool *pool, Precision precision, const Resident *level,
                          cl_mem blocks, Diagonal **created)
{
    const Symmetric *a = &level->a->rows;
    const Program *program;
    DeviceDiagonal *m;
    TRY(device_program(cl->device, variant_of(level, LEVEL_SOURCE, precision), &program));
    TRY(diagonal_start(&m, cl, pool, (Diagonal){precision, a->block, a->nodes}, NULL));
    *created = &m->diagonal;
    LAUNCH(cl, kernel_named(program, "round_inverses"), a->nodes, INTEGER(a->nodes), BUFFER(blocks),
           BUFFER(level->scale), BUFFER(m->memory));
    return queue_status(cl);
}

int resident_jacobi(Backend *backend, Pool *pool, Precision precision, const Resident *level,
                    Diagonal **created)
{
    return round_inverses((Opencl *)backend, pool, precision, level, level->inverse, created);
}

int resident_spai0(Backend *backend, Pool *pool, Precision precision, const Resident *level,
                   Diagonal **created)
{
    SCOPED Pool scratch = {pool->env};
    Opencl *cl = (Opencl *)backend;
    const Symmetric *a = &level->a->rows;
    const Program *program;
    cl_mem sums;
    TRY(device_program(cl->device, variant_of(level, LEVEL_SOURCE, precision), &program));
    TRY(buffer_create(&sums, cl, &scratch, a->nodes, block_bytes(a), NULL));
    TRY(fill_ghosts(level, cl, a->block * a->block, level->inverse));
    WALK_SPLIT(&level->layout, cl, kernel_named(program, "add_couplings"), BUFFER(level->columns),
               BUFFER(level->values), BUFFER(level->inverse), BUFFER(sums));
    LAUNCH(cl, kernel_named(program, "invert_couplings"), a->nodes, INTEGER(a->nodes),
           BUFFER(level->values), BUFFER(level->weight), BUFFER(level->inverse),
           FACTOR(FREE_ENERGY), BUFFER(sums));
    return round_inverses(cl, pool, precision, level, sums, created);
}

int resident_scale_range(Backend *backend, const Resident *level, const uint8_t *held,
                         int64_t exponents[2])
{
    SCOPED Pool scratch = {backend->comm->env};
    Opencl *cl = (Opencl *)backend;
    const Program *program;
    cl_int found[] = {INT32_MIN, INT32_MIN};
    cl_mem flags, mask;
    TRY(device_program(cl->device, variant_of(level, LEVEL_SOURCE, level->precision), &program));
    TRY(buffer_create(&mask, cl, &scratch, dofs_of(level), sizeof *held, held));
    TRY(buffer_create(&flags, cl, &scratch, 1, sizeof found, found));
    LAUNCH(cl, kernel_named(program, "find_range"), dofs_of(level), INTEGER(dofs_of(level)),
           BUFFER(mask), BUFFER(level->scale), BUFFER(flags));
    queue_read(cl, flags, 0, sizeof found, found);
    exponents[0] = found[0];
    exponents[1] = found[1];
    return queue_status(cl);
}

int resident_round_scale(const Resident *level, Opencl *cl, Precision precision, cl_mem held,
                         double factor, bool divides, cl_mem rounded)
{
    const Program *program;
    TRY(device_program(cl->device, variant_of(level, LEVEL_SOURCE, precision), &program));
    LAUNCH(cl, kernel_named(program, "round_scale"), dofs_of(level), INTEGER(dofs_of(level)),
           BUFFER(held), BUFFER(level->scale), FACTOR(factor), INTEGER(divides), BUFFER(rounded));
    return queue_status(cl);
}

int resident_scale(Backend *backend, const Resident *level, const uint8_t *held, double unit,
                   Vector *scale)
{
    SCOPED Pool scratch = {backend->comm->env};
    Opencl *cl = (Opencl *)backend;
    cl_mem mask;
    TRY(buffer_create(&mask, cl, &scratch, dofs_of(level), sizeof *held, held));
    return resident_round_scale(level, cl, scale->precision, mask, 1 / unit, false,
                                memory_of(scale));
}
