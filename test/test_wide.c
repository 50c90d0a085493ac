/* Wide vectors whose columns have nothing in common, on each backend, against plain loops. Every
 * rank has all the columns, one after another. test_backend has the operations that keep columns
 * apart. */
// ranks: 1 3
#include "support/harness.h"
#include "support/prng.h"
#include "support/reference.h"

#include "api/handles.h"
#include "backend/wide.h"

#include <math.h>
#include <string.h>

/* Enough for several work-groups on one rank, of a block that the CPU pads. */
enum { NODES = 190, BLOCK = 3 };

typedef struct Bench {
    Pool pool;
    Backend *backend;
    const BackendOps *ops;
    Prng prng;
    int size, first, count; /* all unknowns, and this rank's */
    int width;
    Vector *column;
} Bench;

static double *numbers(Bench *t, int count, double low, double high)
{
    double *x;
    CHECK(NEW(&t->pool, x, count));
    for (int k = 0; k < count; k++)
        x[k] = low < high ? prng_uniform(&t->prng, low, high) : low;
    return x;
}

static Vector *from_columns(Bench *t, int width, const double *columns)
{
    Vector *x;
    CHECK(t->ops->vector_like(t->backend, &t->pool, t->column, width, &x));
    for (int k = 0; k < width; k++) {
        t->ops->put(t->backend, columns + k * t->size + t->first, t->column);
        backend_copy_columns(t->backend, t->column, 0, 1, x, k);
    }
    return x;
}

static void check_columns(Bench *t, const Vector *x, const double *columns)
{
    double *host = numbers(t, t->count, 0, 0);
    for (int k = 0; k < x->width; k++) {
        backend_copy_columns(t->backend, x, k, 1, t->column, 0);
        t->ops->get(t->backend, t->column, host);
        CHECK(comm_agree(t->backend->comm));
        CHECK_AT_MOST(reference_distance(t->count, host, columns + k * t->size + t->first), 1e-13);
    }
}

/* Each column has its own ratio. The first has none that is positive, and the last is frozen. */
static void check_columns_that_stay(Bench *t)
{
    enum { PQ, RR, SLOTS };
    int n = t->size, last = t->width - 1;
    double *p = numbers(t, n * t->width, 0.5, 1), *q = numbers(t, n * t->width, 0.5, 1);
    double *u = numbers(t, n * t->width, -1, 1), *r = numbers(t, n * t->width, -1, 1);
    for (int i = 0; i < n; i++)
        q[i] = -q[i];
    Vector *vp = from_columns(t, t->width, p), *vq = from_columns(t, t->width, q);
    Vector *vu = from_columns(t, t->width, u), *vr = from_columns(t, t->width, r);
    Scalars *scalars;
    CHECK(t->ops->scalars(t->backend, &t->pool, SLOTS, t->width, &scalars));
    scalars->is_frozen[last] = last > 0;
    t->ops->dot(t->backend, vp, vq, scalars, PQ);
    Ratio alpha = {n / 4.0, NO_SLOT, PQ};
    t->ops->advance(t->backend, scalars, alpha, vp, vq, vu, vr, RR);
    t->ops->axpby_ratios(t->backend, scalars, alpha, vq, (Ratio){0.5, NO_SLOT, NO_SLOT}, vp);
    t->ops->read_scalars(t->backend, scalars);
    for (int k = 0; k <= last; k++) {
        double step = n / 4.0 / reference_dot(n, p + k * n, q + k * n);
        for (int i = k * n; i < (k + 1) * n && !scalars->is_frozen[k]; i++) {
            u[i] += fmax(step, 0) * p[i];
            r[i] -= fmax(step, 0) * q[i];
            p[i] = step * q[i] + 0.5 * p[i];
        }
        CHECK_NEAR(slot_values(scalars, RR)[k], reference_dot(n, r + k * n, r + k * n), 1e-12 * n);
    }
    check_columns(t, vu, u);
    check_columns(t, vr, r);
    check_columns(t, vp, p);
}

/* X has the bench's width, and Y this one. */
static void check_mixing(Bench *t, int width)
{
    int n = t->size, m = t->width;
    double *x = numbers(t, n * m, -1, 1), *y = numbers(t, n * width, -1, 1);
    double *c = numbers(t, m * width, -1, 1), *g = numbers(t, m * width, NAN, NAN);
    Vector *vx = from_columns(t, m, x), *vy = from_columns(t, width, y);
    backend_gram(t->backend, vx, vy, g);
    for (int k = 0; k < m * width; k++)
        CHECK_NEAR(g[k], reference_dot(n, x + k / width * n, y + k % width * n), 1e-14 * n);

    const double factors[] = {-0.5, 0};
    for (int k = 0; k < LENGTH(factors); k++) {
        if (factors[k] == 0)
            vy = from_columns(t, width, numbers(t, n * width, NAN, NAN));
        backend_block_update(t->backend, vx, c, factors[k], vy);
        for (int at = 0; at < n * width; at++) {
            y[at] *= factors[k];
            for (int p = 0; p < m; p++)
                y[at] += x[p * n + at % n] * c[p * width + at / n];
        }
        check_columns(t, vy, y);
    }

    int count = MAX(1, MIN(m, width) - 2), from = m - count, to = (width - count) / 2;
    backend_copy_columns(t->backend, vx, from, count, vy, to);
    memcpy(y + to * n, x + from * n, (size_t)(count * n) * sizeof *y);
    check_columns(t, vy, y);
}

/* A second rank has no nodes. */
static void check_all(Options options)
{
    const int widths[] = {1, 3, 8, 13};
    saamg_context *context = world.context;
    int holders = MAX(1, world.size - 1), before = MAX(0, world.rank - 1);
    int first = NODES * before / holders,
        nodes = world.rank == 1 ? 0 : NODES * (before + 1) / holders - first;
    for (int k = 0; k < LENGTH(widths); k++) {
        Bench t = {{&context->env},
                   .size = NODES * BLOCK,
                   .first = first * BLOCK,
                   .count = nodes * BLOCK,
                   .width = widths[k]};
        CHECK(backend_open(&t.backend, &t.pool, &context->comm, &options, &context->devices));
        t.ops = t.backend->ops;
        CHECK(backend_vector(t.backend, &t.pool, DOUBLE, BLOCK, nodes, 5, &t.column));
        check_label("isa %d, width %d", options.isa, t.width);
        check_columns_that_stay(&t);
        for (int other = 0; other < LENGTH(widths); other++) {
            check_label("isa %d, widths %d and %d", options.isa, t.width, widths[other]);
            check_mixing(&t, widths[other]);
        }
        pool_release(&t.pool);
    }
}

TEST(cpu_columns_match_plain_loops)
{
    for (int isa = ISA_BASELINE; isa <= ISA_AVX512; isa++)
        check_all((Options){.isa = isa});
}

TEST(opencl_columns_match_plain_loops)
{
    NEEDS(HAVE_OPENCL, "OpenCL");
    check_all((Options){.backend = BACKEND_OPENCL, .device = -1});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(cpu_columns_match_plain_loops),
                                       cmocka_unit_test(opencl_columns_match_plain_loops)};
    return harness_run(argc, argv, tests, LENGTH(tests));
}
