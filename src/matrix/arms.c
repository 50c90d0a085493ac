#include "matrix/arms.h"

#include <math.h>
#include <string.h>

enum { DIM = 3, BLOCK = 6, TRANSLATIONS = (1 << DIM) - 1 };

/* Of a node's moment when all nodes turn where they are. */
#define MOST_IMBALANCE 0.5

static void take_blocks(const Symmetric *a, int64_t first, int64_t end, double *values)
{
    for (int64_t k = first; k < end; k++)
        for (int64_t p = 0; p < DIM; p++)
            memcpy(values + (k * DIM + p) * DIM, symmetric_block(a, k) + p * BLOCK,
                   DIM * sizeof *values);
}

int arms_take_translations(Matrix *translations, uint32_t **mask, Pool *pool, const System *system)
{
    const Matrix *a = &system->matrix;
    const Symmetric *k = &a->rows;
    Symmetric *rows = &translations->rows;
    *translations = (Matrix){a->comm, a->layout, a->halo, a->rows};
    rows->block = DIM;
    TRY(values_create(&rows->value, pool, symmetric_entries(rows)));
    TRY(NEW(pool, *mask, halo_extent(&a->halo)));
    take_blocks(k, 0, k->nodes, rows->value);
    take_blocks(k, k->lower[0], k->lower[k->nodes], rows->value);
    take_blocks(k, k->remote[0], k->remote[k->nodes], rows->value);
    for (int32_t i = 0; i < halo_extent(&a->halo); i++)
        (*mask)[i] = system->supports.mask[i] & TRANSLATIONS;
    return SAAMG_OK;
}

/* A block between the nodes i and j. */
typedef struct Coupling {
    int64_t i, j;
    double at_i[DIM], at_j[DIM]; /* Σₖ force × eₖ, for the force there when the other turns by eₖ */
    double turning;              /* the trace between their rotations */
} Coupling;

/* A translation that is held at either node counts at neither. */
static Coupling coupling_of(const System *system, int32_t i, int64_t k)
{
    const double *block = symmetric_block(&system->matrix.rows, k);
    Coupling c = {i, system->matrix.rows.column[k]};
    uint32_t held = system->supports.mask[c.i] | system->supports.mask[c.j];
    for (int p = 0; p < DIM; p++) {
        c.turning += block[(DIM + p) * BLOCK + DIM + p];
        if (held >> p & 1)
            continue;
        int next = (p + 1) % DIM, last = (p + 2) % DIM;
        c.at_i[last] += block[p * BLOCK + DIM + next];
        c.at_i[next] -= block[p * BLOCK + DIM + last];
        c.at_j[last] += block[(DIM + next) * BLOCK + p];
        c.at_j[next] -= block[(DIM + last) * BLOCK + p];
    }
    return c;
}

/* The diagonal blocks are taken to be what leaves the translations free. So they shed the members
 * that lead to a support. */
void arms_find_load(const System *system, double *f)
{
    const Symmetric *a = &system->matrix.rows;
    const int64_t *starts[] = {a->lower, a->remote};
    memset(f, 0, (size_t)a->nodes * DIM * sizeof *f);
    for (int run = 0; run < LENGTH(starts); run++)
        for (int32_t i = 0; i < a->nodes; i++)
            for (int64_t k = starts[run][i]; k < starts[run][i + 1]; k++) {
                Coupling c = coupling_of(system, i, k);
                for (int p = 0; p < DIM; p++) {
                    f[c.i * DIM + p] -= c.at_i[p] - c.at_j[p];
                    if (c.j < c.i)
                        f[c.j * DIM + p] += c.at_i[p] - c.at_j[p];
                }
            }
}

/* Each about its own axis, summed over the three. */
typedef struct Moments {
    double of_turning, of_moving;
} Moments;

static void add_moments(Moments *moments, Coupling c, const double *x)
{
    double at_i = 0, at_j = 0;
    for (int p = 0; p < DIM; p++) {
        double arm = x[c.j * DIM + p] - x[c.i * DIM + p];
        at_i += c.at_j[p] * arm;
        at_j -= c.at_i[p] * arm;
    }
    moments[c.i].of_turning += c.turning;
    moments[c.i].of_moving += at_i;
    if (c.j < c.i) {
        moments[c.j].of_turning += c.turning;
        moments[c.j].of_moving += at_j;
    }
}

int arms_check(double *share, const System *system, double *x)
{
    SCOPED Pool scratch = {system->comm->env};
    const Symmetric *a = &system->matrix.rows;
    const int64_t *starts[] = {a->lower, a->remote};
    enum { ROTATING, BALANCED };
    double count[2] = {0};
    Moments *moments;
    TRY(NEW_ZEROED(&scratch, moments, a->nodes));
    TRY(halo_fill(&system->matrix.halo, DIM * sizeof *x, x));
    for (int run = 0; run < LENGTH(starts); run++)
        for (int32_t i = 0; i < a->nodes; i++)
            for (int64_t k = starts[run][i]; k < starts[run][i + 1]; k++)
                add_moments(moments, coupling_of(system, i, k), x);
    for (int32_t i = 0; i < a->nodes; i++) {
        if (moments[i].of_turning == 0)
            continue;
        double turning = moments[i].of_turning;
        for (int p = DIM; p < BLOCK; p++)
            turning += system->supports.mask[i] >> p & 1 ? 0 : symmetric_block(a, i)[p * BLOCK + p];
        count[ROTATING]++;
        count[BALANCED] += fabs(turning + moments[i].of_moving) < MOST_IMBALANCE * turning;
    }
    TRY(comm_reduce(system->comm, REDUCE_SUM, LENGTH(count), count));
    *share = count[BALANCED] / fmax(count[ROTATING], 1);
    return SAAMG_OK;
}
