/* The operations: halo traffic around the kernels. */
#include "backend/cpu/cpu.h"

#include "backend/cpu/storage.h"
#include "element/element_kernels.h"

#include <math.h>
#include <string.h>

/* ---- Vectors ---- */

static void put(Backend *backend, const double *host, Vector *x)
{
    (void)backend;
    for (int64_t i = 0, at = 0; i < x->nodes; i++, at += STRIDE(x->block))
        for (int c = 0; c < x->block; c++, host++)
            if (x->precision == DOUBLE)
                ((double *)data(x))[at + c] = *host;
            else
                ((float *)data(x))[at + c] = (float)*host;
}

static void get(Backend *backend, const Vector *x, double *host)
{
    (void)backend;
    const double *node = data(x);
    for (int32_t i = 0; i < x->nodes; i++, node += STRIDE(x->block))
        for (int c = 0; c < x->block; c++)
            *host++ = node[c];
}

static void axpby(Backend *backend, double a, const Vector *x, double b, Vector *y)
{
    kernels(backend, y->precision)->axpby(length(y), a, data(x), b, data(y));
}

static void convert(Backend *backend, double a, const Vector *s, const Vector *x, Vector *y)
{
    const Kernels *k = kernels_for(backend, x->precision == s->precision ? x : y);
    if (x->precision == DOUBLE)
        k->narrow(y->block, y->nodes, a, data(s), data(x), data(y));
    else
        k->widen(y->block, y->nodes, a, data(s), data(x), data(y));
}

/* Copies the unknowns of one lane, where either vector may be a plain one. */
static void copy_lane(const Vector *x, int from, Vector *y, int to)
{
    int x_step = lanes(x), y_step = lanes(y), x_stride = stride(x), y_stride = stride(y);
    for (int64_t i = 0; i < x->nodes; i++)
        for (int c = 0; c < x->block; c++) {
            int64_t source = i * x_stride + c * x_step + from,
                    target = i * y_stride + c * y_step + to;
            if (x->precision == DOUBLE)
                ((double *)data(y))[target] = ((const double *)data(x))[source];
            else
                ((float *)data(y))[target] = ((const float *)data(x))[source];
        }
}

static void put_lane(Backend *backend, const Vector *x, int lane, Vector *batch)
{
    (void)backend;
    copy_lane(x, 0, batch, lane);
}

static void get_lane(Backend *backend, const Vector *batch, int lane, Vector *x)
{
    (void)backend;
    copy_lane(batch, lane, x, 0);
}

static void set_sums(Backend *backend, Scalar result, int count, double *shares)
{
    comm_sum_unchecked(backend->comm, count, shares);
    memcpy(((Cpu *)backend)->scalar[result], shares, (size_t)count * sizeof *shares);
}

static void dot(Backend *backend, const Vector *x, const Vector *y, Scalar result)
{
    double shares[BATCH_LANES] = {0};
    kernels_for(backend, x)->dot(length(x), data(x), data(y), shares);
    set_sums(backend, result, lanes(x), shares);
}

static void largest(Backend *backend, const Vector *x, double *most)
{
    uint64_t bits[BATCH_LANES] = {0}; /* sizes are ordered as their bits are, with NaNs last */
    const double *entry = data(x);
    int64_t count = length(x);
    (void)backend;
    for (int64_t k = 0; k < count; k += BATCH_LANES)
        for (int j = 0; j < MIN(BATCH_LANES, count - k); j++) {
            uint64_t own;
            memcpy(&own, entry + k + j, sizeof own);
            bits[j] = MAX(bits[j], own & INT64_MAX);
        }
    memset(most, 0, (size_t)lanes(x) * sizeof *most);
    for (int j = 0; j < BATCH_LANES; j++) {
        double size;
        memcpy(&size, &bits[j], sizeof size);
        most[j % lanes(x)] = fmax(most[j % lanes(x)], isnan(size) ? INFINITY : size);
    }
}

static void read_lane_scalars(Backend *backend, int lane, double values[SCALAR_COUNT])
{
    for (int k = 0; k < SCALAR_COUNT; k++)
        values[k] = ((Cpu *)backend)->scalar[k][lane];
}

static void read_scalars(Backend *backend, double values[SCALAR_COUNT])
{
    read_lane_scalars(backend, 0, values);
}

/* One scalar over another in each lane of x, and zero in those that are frozen. */
static void divide(Backend *backend, const Vector *x, Scalar above, Scalar below, double *ratio)
{
    const Cpu *cpu = (Cpu *)backend;
    for (int lane = 0; lane < lanes(x); lane++)
        ratio[lane] = x->is_batch && backend->is_frozen[lane]
                          ? 0
                          : cpu->scalar[above][lane] / cpu->scalar[below][lane];
}

static void advance(Backend *backend, Scalar rz, const Vector *p, const Vector *q, Vector *u,
                    Vector *r)
{
    double alpha[BATCH_LANES], shares[BATCH_LANES] = {0};
    if (!u->is_batch && !(((Cpu *)backend)->scalar[PQ][0] > 0)) {
        dot(backend, r, r, RR);
        return;
    }
    divide(backend, u, rz, PQ, alpha);
    kernels_for(backend, u)->advance(length(u), alpha, data(p), data(q), data(u), data(r), shares);
    set_sums(backend, RR, lanes(u), shares);
}

static void update_direction(Backend *backend, Scalar rz, Scalar previous, const Vector *z,
                             Vector *p)
{
    double beta[BATCH_LANES];
    divide(backend, p, rz, previous, beta);
    kernels_for(backend, p)->update_direction(length(p), beta, data(z), data(p));
}

static void leapfrog(Backend *backend, const Leapfrog *times, Vector *u, Vector *v, Vector *work)
{
    kernels(backend, u->precision)
        ->leapfrog(length(u), times, data(times->inverse_mass), data(times->f), data(times->inner),
                   data(u), data(v), data(work));
}

/* ---- Products ---- */

static void start_halo(Backend *backend, const Exchange *e, Vector *x)
{
    if (!e->halo)
        return;
    const Route *route = &e->halo->route;
    size_t bytes = node_bytes(x);
    kernels(backend, x->precision)
        ->pack(stride(x), route->arrivals, e->halo->shared, data(x), e->packed);
    route_start_reply(route, bytes, e->packed, (char *)data(x) + (size_t)x->nodes * bytes);
}

static void finish_halo(const Exchange *e)
{
    if (e->halo)
        route_finish(&e->halo->route);
}

static void clear_with_ghosts(const Exchange *e, Vector *y)
{
    memset(data(y), 0, (size_t)(e->halo ? halo_extent(e->halo) : y->nodes) * node_bytes(y));
}

static void add_ghosts_to_owners(Backend *backend, const Exchange *e, Vector *y)
{
    if (!e->halo)
        return;
    const Route *route = &e->halo->route;
    size_t bytes = node_bytes(y);
    route_start_send(route, bytes, (char *)data(y) + (size_t)y->nodes * bytes, e->packed);
    route_finish(route);
    kernels(backend, y->precision)
        ->add_packed(stride(y), route->arrivals, e->halo->shared, e->packed, data(y));
}

/* y = b + alpha A x, with the local part under way while the ghosts travel. Adds this rank's
 * share of x·A x to `energy`. */
static void multiply_symmetric(Backend *backend, const CpuOperator *a, double alpha, Vector *x,
                               const void *b, void *y, double *energy)
{
    const Kernels *k = kernels_for(backend, x);
    start_halo(backend, &a->exchange, x);
    k->multiply_symmetric(&a->rows, alpha, data(x), b, y, energy);
    finish_halo(&a->exchange);
    k->multiply_border(&a->border, alpha, data(x), y, energy);
}

static void multiply(Backend *backend, const Operator *op, double alpha, Vector *x, const Vector *b,
                     Vector *y)
{
    const CpuOperator *a = (const CpuOperator *)op;
    if (a->is_symmetric) {
        multiply_symmetric(backend, a, alpha, x, data(b), data(y), (double[BATCH_LANES]){0});
        return;
    }
    start_halo(backend, &a->exchange, x);
    finish_halo(&a->exchange);
    kernels_for(backend, x)->multiply(&a->rows, alpha, data(x), data(b), data(y));
}

static void multiply_dot(Backend *backend, const Operator *op, Vector *p, Vector *q)
{
    double shares[BATCH_LANES] = {0};
    multiply_symmetric(backend, (const CpuOperator *)op, 1, p, NULL, data(q), shares);
    set_sums(backend, PQ, lanes(p), shares);
}

static void multiply_transposed(Backend *backend, const Operator *op, const Vector *x, Vector *y)
{
    const CpuOperator *a = (const CpuOperator *)op;
    clear_with_ghosts(&a->exchange, y);
    kernels_for(backend, x)->add_transposed(&a->rows, data(x), data(y));
    add_ghosts_to_owners(backend, &a->exchange, y);
}

static void element_forces(Backend *backend, const Elements *elements, Vector *u, Vector *f)
{
    const Exchange *e = &((const CpuElements *)elements)->exchange;
    const Mesh *mesh = elements->mesh;
    start_halo(backend, e, u);
    clear_with_ghosts(e, f);
    finish_halo(e);
    for (int64_t g = 0; g < mesh->groups; g++)
        ISA_PICK(element_kernels, backend->isa)
            ->add_forces(&mesh->group[g], mesh->xyz, STRIDE(u->block), data(u), data(f));
    add_ghosts_to_owners(backend, e, f);
}

/* ---- Smoothing ---- */

static void scale(Backend *backend, const Diagonal *m, double a, const Vector *x, Vector *y)
{
    kernels_for(backend, x)->update(m->block, m->nodes, blocks(m), a, data(x), NULL, data(y));
}

static void relax(Backend *backend, const Operator *op, const Diagonal *m, double step,
                  const Vector *b, Vector *x, Vector *y)
{
    multiply(backend, op, -1, x, b, y);
    kernels_for(backend, x)->update(m->block, m->nodes, blocks(m), step, data(y), data(x), data(y));
}

static void sweep_forward(Backend *backend, const Operator *op, const Diagonal *m,
                          const Vector *weight, const Vector *b, Vector *x, Vector *r)
{
    const CpuOperator *a = (const CpuOperator *)op;
    const Kernels *k = kernels_for(backend, x);
    k->sweep_forward(&(Sweep){&a->rows, blocks(m), data(weight), data(b)}, data(x), data(r));
    start_halo(backend, &a->exchange, x);
    finish_halo(&a->exchange);
    k->multiply_border(&a->border, -1, data(x), data(r), (double[BATCH_LANES]){0});
}

static void sweep_backward(Backend *backend, const Operator *op, const Diagonal *m,
                           const Vector *weight, const Vector *b, Vector *x, Vector *work)
{
    const CpuOperator *a = (const CpuOperator *)op;
    const Kernels *k = kernels_for(backend, x);
    start_halo(backend, &a->exchange, x);
    axpby(backend, 0, NULL, 0, work);
    finish_halo(&a->exchange);
    k->multiply_border(&a->border, -1, data(x), data(work), (double[BATCH_LANES]){0});
    k->sweep_backward(&(Sweep){&a->rows, blocks(m), data(weight), data(b)}, data(x), data(work));
}

static void solve_triangles(Backend *backend, const Operator *l, const Diagonal *m, Vector *x)
{
    kernels_for(backend, x)->solve_triangles(&((const CpuOperator *)l)->rows, blocks(m), data(x));
}

const OperatorOps cpu_operator_ops = {
    .has_entries = true,
    .multiply = multiply,
    .multiply_transposed = multiply_transposed,
    .multiply_dot = multiply_dot,
    .relax = relax,
};

static const BackendOps cpu_ops = {
    .vector = cpu_vector,
    .symmetric = cpu_symmetric,
    .general = cpu_general,
    .diagonal = cpu_diagonal,
    .elements = cpu_elements,
    .put = put,
    .get = get,
    .axpby = axpby,
    .convert = convert,
    .dot = dot,
    .largest = largest,
    .read_scalars = read_scalars,
    .scale = scale,
    .advance = advance,
    .update_direction = update_direction,
    .element_forces = element_forces,
    .leapfrog = leapfrog,
    .sweep_forward = sweep_forward,
    .sweep_backward = sweep_backward,
    .solve_triangles = solve_triangles,
    .batch = cpu_batch,
    .put_lane = put_lane,
    .get_lane = get_lane,
    .read_lane_scalars = read_lane_scalars,
};

int cpu_open(Backend **backend, Pool *pool, Comm *comm, Isa isa)
{
    static const char *const names[] = {
        [ISA_BASELINE] = "baseline", [ISA_AVX2] = "avx2", [ISA_AVX512] = "avx512"};
    Cpu *cpu;
    TRY(NEW(pool, cpu, 1));
    *cpu =
        (Cpu){{&cpu_ops, comm, isa, "cpu", names[isa]},
              {[SINGLE] = ISA_PICK(single_kernels, isa), [DOUBLE] = ISA_PICK(double_kernels, isa)},
              {[SINGLE] = ISA_PICK(single_batch_kernels, isa),
               [DOUBLE] = ISA_PICK(double_batch_kernels, isa)}};
    *backend = &cpu->backend;
    return SAAMG_OK;
}
