#include "backend/opencl/vectors.h"

#include <math.h>

/* A reduction's group takes at least so many entries, which pays for its barriers. */
enum { FEWEST_STEPS = 4, FEWEST_ENTRIES = FEWEST_STEPS * LEAST_GROUP };

typedef struct DeviceScalars {
    Scalars scalars;
    cl_mem memory;
} DeviceScalars;

static int64_t length(const Vector *x)
{
    return (int64_t)x->nodes * x->block;
}

static cl_kernel kernel(const Vector *x, const char *name)
{
    return kernel_named(((const DeviceVector *)x)->program, name);
}

static cl_mem partial_sums_of(const Vector *x)
{
    return ((const DeviceVector *)x)->partial_sums;
}

int reductions_create(Opencl *cl, Pool *pool)
{
    TRY(buffer_create(&cl->result, cl, pool, 1, sizeof(Tile), NULL));
    return buffer_create(&cl->partial_sums, cl, pool, MOST_SUMS, sizeof(double), NULL);
}

/* ---- Entry by entry ---- */

void vector_clear(Opencl *cl, Vector *x, int32_t nodes)
{
    FOR_PANELS (k, x)
        LAUNCH(cl, kernel(x, "axpby"), nodes * x->block, INTEGER(nodes * x->block), FACTOR(0),
               BUFFER(NULL), FACTOR(0), BUFFER(panel_of(x, k)));
}

/* What only wide vectors need, so that plain ones pay nothing for it. */
static int prepare_wide(DeviceVector *x, Opencl *cl, Pool *pool)
{
    const Vector *v = &x->vector;
    Variant variant = {BLOCK_SOURCE, v->precision, v->block, v->block, .is_wide = true};
    TRY(device_program(cl->device, variant, &x->block_program));
    return buffer_create(&x->partial_sums, cl, pool, MIN(MOST_SUMS, length(v) / FEWEST_ENTRIES + 1),
                         sizeof(Tile), NULL);
}

int vector_create_like(Backend *backend, Pool *pool, const Vector *like, int width,
                       Vector **created)
{
    Opencl *cl = (Opencl *)backend;
    int64_t extent = ((int64_t)like->nodes + like->ghosts) * like->block;
    DeviceVector *x;
    if (extent * lanes_of(width) > MAX_LOCAL)
        return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                    "a device's vectors have at most %d entries, with ghosts; use more ranks",
                    MAX_LOCAL);
    TRY(NEW(pool, x, 1));
    *x = (DeviceVector){*like, .partial_sums = cl->partial_sums};
    x->vector.width = width;
    *created = &x->vector;
    TRY(device_program(cl->device, (Variant){VECTOR_SOURCE, like->precision, .is_wide = width > 1},
                       &x->program));
    if (width > 1)
        TRY(prepare_wide(x, cl, pool));
    TRY(pool_status(x->panel = pool_alloc(pool, panels_of(width), sizeof(cl_mem))));
    FOR_PANELS (k, *created)
        TRY(buffer_create(&x->panel[k], cl, pool, extent,
                          (size_t)lanes_of(width) * real_size(like->precision), NULL));
    vector_clear(cl, *created, like->nodes + like->ghosts);
    return queue_status(cl);
}

void vector_put(Backend *backend, const double *host, Vector *x)
{
    Opencl *cl = (Opencl *)backend;
    if (x->precision == DOUBLE) {
        queue_write(cl, AT_ONCE, memory_of(x), 0, (size_t)length(x) * sizeof *host, host);
        return;
    }
    for (int64_t first = 0; first < length(x); first += STAGING_FLOATS) {
        int64_t count = MIN(STAGING_FLOATS, length(x) - first);
        for (int64_t k = 0; k < count; k++)
            cl->staging[k] = (float)host[first + k];
        queue_write(cl, AT_ONCE, memory_of(x), (size_t)first * sizeof(float),
                    (size_t)count * sizeof(float), cl->staging);
    }
}

void vector_randomize(Backend *backend, int64_t first, Vector *x)
{
    LAUNCH((Opencl *)backend, kernel(x, "randomize"), length(x), LONG(length(x)), LONG(first),
           BUFFER(memory_of(x)));
}

void vector_get(Backend *backend, const Vector *x, double *host)
{
    queue_read((Opencl *)backend, memory_of(x), 0, (size_t)length(x) * sizeof *host, host);
}

void vector_axpby(Backend *backend, double a, const Vector *x, double b, Vector *y)
{
    FOR_PANELS (k, y)
        LAUNCH((Opencl *)backend, kernel(y, "axpby"), length(y), INTEGER(length(y)), FACTOR(a),
               BUFFER(panel_of(x, k)), FACTOR(b), BUFFER(panel_of(y, k)));
}

void vector_convert(Backend *backend, double a, const Vector *s, const Vector *x, Vector *y)
{
    cl_kernel convert =
        kernel(x->precision == s->precision ? x : y, x->precision == DOUBLE ? "narrow" : "widen");
    FOR_PANELS (k, y)
        LAUNCH((Opencl *)backend, convert, length(y), INTEGER(length(y)), FACTOR(a),
               BUFFER(memory_of(s)), BUFFER(panel_of(x, k)), BUFFER(panel_of(y, k)));
}

void vector_leapfrog(Backend *backend, const Leapfrog *leapfrog, Vector *u, Vector *v, Vector *work)
{
    LAUNCH((Opencl *)backend, kernel(u, "leapfrog"), length(u), INTEGER(length(u)),
           FACTOR(leapfrog->before), FACTOR(leapfrog->after), FACTOR(leapfrog->damping),
           FACTOR(leapfrog->weight), BUFFER(memory_of(leapfrog->inverse_mass)),
           BUFFER(memory_of(leapfrog->f)), BUFFER(memory_of(leapfrog->inner)), BUFFER(memory_of(u)),
           BUFFER(memory_of(v)), BUFFER(memory_of(work)));
}

/* ---- Scalars ---- */

static cl_mem slots_of(const Scalars *scalars)
{
    return ((const DeviceScalars *)scalars)->memory;
}

/* A slot's number for the kernels on panel k, which count in panels. */
static int slot_in(const Scalars *scalars, int slot, int k)
{
    return slot == NO_SLOT ? NO_SLOT : slot * panels_of(scalars->columns) + k;
}

#define RATIO(scalars, ratio, k)                                                                   \
    FACTOR((ratio).times), INTEGER(slot_in(scalars, (ratio).above, k)),                            \
        INTEGER(slot_in(scalars, (ratio).below, k))

static int frozen_bits(const Scalars *scalars, int k)
{
    int bits = 0;
    for (int lane = 0; lane < lanes_of(scalars->columns); lane++)
        bits |= scalars->is_frozen[k * PANEL_WIDTH + lane] << lane;
    return bits;
}

int scalars_create(Backend *backend, Pool *pool, int slots, int width, Scalars **created)
{
    DeviceScalars *s;
    TRY(NEW(pool, s, 1));
    *created = &s->scalars;
    TRY(scalars_start(&s->scalars, pool, slots, width));
    return buffer_create(&s->memory, (Opencl *)backend, pool, slots * s->scalars.columns,
                         sizeof(double), s->scalars.value);
}

/* They are all `instead` if the device has failed. */
static void read_doubles(Opencl *cl, cl_mem from, int first, int count, double *values,
                         double instead)
{
    queue_read(cl, from, (size_t)first * sizeof *values, (size_t)count * sizeof *values, values);
    for (int k = 0; k < count && queue_status(cl) != SAAMG_OK; k++)
        values[k] = instead;
}

/* One rank leaves the sum on the device. Several must bring it through the host. */
void sum_over_ranks(Opencl *cl, Scalars *scalars, int slot)
{
    if (cl->backend.comm->size == 1)
        return;
    int count = scalars->columns;
    double *sums = slot_values(scalars, slot);
    read_doubles(cl, slots_of(scalars), slot * count, count, sums, NAN);
    comm_reduce_unchecked(cl->backend.comm, REDUCE_SUM, count, sums);
    queue_write(cl, LATER, slots_of(scalars), (size_t)(slot * count) * sizeof *sums,
                (size_t)count * sizeof *sums, sums);
}

void scalars_read(Backend *backend, Scalars *scalars)
{
    if (backend->comm->size == 1)
        read_doubles((Opencl *)backend, slots_of(scalars), 0, scalars->slots * scalars->columns,
                     scalars->value, NAN);
}

void vector_axpby_ratios(Backend *backend, const Scalars *scalars, Ratio a, const Vector *x,
                         Ratio b, Vector *y)
{
    FOR_PANELS (k, y)
        LAUNCH((Opencl *)backend, kernel(y, "axpby_ratios"), length(y), INTEGER(length(y)),
               BUFFER(slots_of(scalars)), INTEGER(frozen_bits(scalars, k)), RATIO(scalars, a, k),
               BUFFER(panel_of(x, k)), RATIO(scalars, b, k), BUFFER(panel_of(y, k)));
}

/* ---- Reductions ---- */

/* How a reduction deals a panel out to the work-groups. */
typedef struct Ranges {
    int64_t length, count, items;
} Ranges;

static Ranges ranges_of(Opencl *cl, const Vector *x)
{
    int64_t group = kernel_group(cl, kernel(x, "inner_product"));
    int64_t each = group * MAX(FEWEST_STEPS, length(x) / (group * MOST_SUMS) + 1);
    int64_t count = (length(x) + each - 1) / each;
    return (Ranges){each, count, count * group};
}

void finish_sum(Opencl *cl, const Vector *x, int k, cl_mem partial, int64_t count, Scalars *scalars,
                int slot)
{
    LAUNCH(cl, kernel(x, "finish_sum"), 1, INTEGER(count), BUFFER(partial),
           BUFFER(slots_of(scalars)), INTEGER(slot_in(scalars, slot, k)));
}

void vector_dot(Backend *backend, const Vector *x, const Vector *y, Scalars *scalars, int slot)
{
    Opencl *cl = (Opencl *)backend;
    Ranges ranges = ranges_of(cl, x);
    FOR_PANELS (k, x) {
        LAUNCH(cl, kernel(x, "inner_product"), ranges.items, INTEGER(length(x)),
               INTEGER(ranges.length), BUFFER(panel_of(x, k)), BUFFER(panel_of(y, k)),
               BUFFER(partial_sums_of(x)));
        finish_sum(cl, x, k, partial_sums_of(x), ranges.count, scalars, slot);
    }
    sum_over_ranks(cl, scalars, slot);
}

void vector_advance(Backend *backend, Scalars *scalars, Ratio alpha, const Vector *p,
                    const Vector *q, Vector *u, Vector *r, int slot)
{
    Opencl *cl = (Opencl *)backend;
    Ranges ranges = ranges_of(cl, u);
    FOR_PANELS (k, u) {
        LAUNCH(cl, kernel(u, "advance"), ranges.items, INTEGER(length(u)), INTEGER(ranges.length),
               BUFFER(slots_of(scalars)), INTEGER(frozen_bits(scalars, k)),
               RATIO(scalars, alpha, k), BUFFER(panel_of(p, k)), BUFFER(panel_of(q, k)),
               BUFFER(panel_of(u, k)), BUFFER(panel_of(r, k)), BUFFER(partial_sums_of(u)));
        finish_sum(cl, u, k, partial_sums_of(u), ranges.count, scalars, slot);
    }
    sum_over_ranks(cl, scalars, slot);
}

void vector_largest(Backend *backend, const Vector *x, double *most)
{
    Opencl *cl = (Opencl *)backend;
    cl_kernel largest = kernel(x, "largest");
    int64_t group = kernel_group(cl, largest), groups = MIN(MOST_SUMS, length(x) / group + 1);
    FOR_PANELS (k, x) {
        LAUNCH(cl, largest, groups * group, INTEGER(length(x)), BUFFER(panel_of(x, k)),
               BUFFER(partial_sums_of(x)));
        LAUNCH(cl, largest, 1, INTEGER(groups), BUFFER(partial_sums_of(x)), BUFFER(cl->result));
        read_doubles(cl, cl->result, 0, columns_in(x, k), most + k * PANEL_WIDTH, INFINITY);
    }
}

/* ---- Between columns ---- */

#define SIDE(x, k) BUFFER(panel_of(x, k)), INTEGER(lanes_of((x)->width))

void vector_gram(Backend *backend, const Vector *x, int i, const Vector *y, int j, Tile *g)
{
    Opencl *cl = (Opencl *)backend;
    const Vector *wide = x->width > 1 ? x : y;
    cl_kernel finish = kernel(wide, "finish_sum");
    Ranges ranges = ranges_of(cl, wide);
    LAUNCH(cl, kernel(wide, "gram"), ranges.items, INTEGER(length(x)), INTEGER(ranges.length),
           SIDE(x, i), SIDE(y, j), BUFFER(partial_sums_of(wide)));
    LAUNCH(cl, finish, PANEL_WIDTH * kernel_group(cl, finish), INTEGER(ranges.count),
           BUFFER(partial_sums_of(wide)), BUFFER(cl->result), INTEGER(0));
    read_doubles(cl, cl->result, 0, PANEL_WIDTH * PANEL_WIDTH, (double *)g, NAN);
}

void vector_block_update(Backend *backend, const Vector *x, int i, const Tile *c, double b,
                         Vector *y, int j)
{
    Argument tile = {sizeof *c, c};
    LAUNCH((Opencl *)backend, kernel(x->width > 1 ? x : y, "block_update"), length(y),
           INTEGER(length(y)), SIDE(x, i), tile, FACTOR(b), SIDE(y, j));
}

void vector_copy_columns(Backend *backend, const Vector *x, int from, int count, Vector *y, int to)
{
    LAUNCH((Opencl *)backend, kernel(y, "copy_columns"), length(y) * count, INTEGER(length(y)),
           INTEGER(count), SIDE(x, from / PANEL_WIDTH), INTEGER(from % PANEL_WIDTH),
           SIDE(y, to / PANEL_WIDTH), INTEGER(to % PANEL_WIDTH));
}
