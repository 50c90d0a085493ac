/* By CG on each mode, preconditioned with a factor of each rank's own rows. */
#include "amg/repair.h"

#include "direct/ordering.h"
#include "direct/substitution.h"
#include "matrix/misfit.h"
#include "sparse/block.h"

#include <math.h>

/* The least misfit that is solved for, unless mass or a foundation gives more to so many nodes that
 * too few would be left to go by. */
#define LEAST_MISFIT 1e-3
#define MOST_NODES 0.75

/* A factor may take so many flops for each entry of the matrix: about a set-up's time. */
#define MOST_FLOPS 5e3

#define TOLERANCE 1e-9
enum { MOST_ITERATIONS = 100 };

/* A node is odd if the repair moves it by this share of a translation. */
#define MOVED 0.05

typedef struct Repair {
    const Matrix *a;
    int64_t row; /* entries for a node: SOLVE_WIDTH for each unknown */
    Pool *pool;
    int32_t count, *place; /* [owned nodes] among those that are solved for, or -1 */
    Supernodes pattern;
    Factor factor;
} Repair;

static int choose_nodes(Repair *r, const Structure *s, bool *has_chosen)
{
    Misfit *misfits;
    TRY(misfits_find(&misfits, r->pool, s, EVERY_NODE));
    TRY(NEW(r->pool, r->place, r->a->rows.nodes));
    *has_chosen = false;
    for (int step = 0; step < 3 && !*has_chosen; step++) {
        r->count = 0;
        for (int32_t i = 0; i < r->a->rows.nodes; i++)
            r->place[i] = misfits[i].size > LEAST_MISFIT * pow(10, step) ? r->count++ : -1;
        int64_t total = r->count;
        TRY(comm_reduce_integers(r->a->comm, REDUCE_SUM, 1, &total));
        *has_chosen = (double)total <= MOST_NODES * (double)r->a->layout.total;
    }
    return SAAMG_OK;
}

/* ---- The factor ---- */

static int gather_entries(Entries *entries, int64_t *count, const Repair *r)
{
    const Symmetric *a = &r->a->rows;
    int64_t b = a->block, most = 0;
    Coupling *coupling;
    double *blocks, *reference;
    for (int32_t i = 0; i < a->nodes; i++)
        most += r->place[i] < 0 ? 0 : a->lower[i + 1] - a->lower[i] + 1;
    TRY(NEW(r->pool, coupling, most));
    TRY(NEW(r->pool, blocks, most * b * b));
    TRY(NEW(r->pool, reference, r->count * b));
    *count = 0;
    for (int32_t i = 0; i < a->nodes; i++) {
        for (int64_t k = a->lower[i]; r->place[i] >= 0 && k <= a->lower[i + 1]; k++) {
            int64_t at = k < a->lower[i + 1] ? k : i;
            if (r->place[a->column[at]] < 0)
                continue;
            memcpy(blocks + *count * b * b, symmetric_block(a, at),
                   (size_t)(b * b) * sizeof *blocks);
            coupling[(*count)++] = (Coupling){r->place[i], r->place[a->column[at]]};
        }
        for (int p = 0; r->place[i] >= 0 && p < b; p++)
            reference[r->place[i] * b + p] = fabs(matrix_diagonal(r->a, i * b + p));
    }
    *entries = (Entries){SAAMG_DEFINITE, coupling, {blocks, blocks}, reference};
    return SAAMG_OK;
}

static int factor_rows_of(Repair *r, Isa isa, bool *is_factored)
{
    const Symmetric *a = &r->a->rows;
    Entries entries;
    Elimination e;
    Bsr graph;
    int64_t count;
    int32_t *order;
    TRY(gather_entries(&entries, &count, r));
    TRY(graph_of_couplings(&graph, r->pool, r->count, count, entries.coupling));
    TRY(NEW(r->pool, order, r->count));
    TRY(order_by_minimum_degree(order, r->pool->env, &graph));
    TRY(elimination_create(&e, r->pool, &graph, a->block, order));
    double work[] = {e.flops, MOST_FLOPS * (double)symmetric_entries(a)};
    TRY(comm_reduce(r->a->comm, REDUCE_MAX, LENGTH(work), work));
    if (!(*is_factored = work[0] <= work[1]))
        return SAAMG_OK;
    TRY(supernodes_create(&r->pattern, r->pool, &e, count));
    TRY(supernodes_complete(&r->pattern, r->pool, count, entries.coupling));
    return factor_create(&r->factor, r->pool, &r->pattern, &entries,
                         (FactorSettings){NULL, isa, DOUBLE});
}

/* ---- The solve ---- */

static void add_run(const Repair *r, const int64_t *start, const double *x, double *y)
{
    const Symmetric *a = &r->a->rows;
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = start ? start[i] : i; k < (start ? start[i + 1] : i + 1); k++) {
            int32_t j = a->column[k];
            if (r->place[i] >= 0)
                block_add_product(a->block, a->block, SOLVE_WIDTH, symmetric_block(a, k),
                                  x + j * r->row, y + r->place[i] * r->row);
            if (j < i && r->place[j] >= 0)
                block_add_transposed_product(a->block, a->block, SOLVE_WIDTH, symmetric_block(a, k),
                                             x + i * r->row, y + r->place[j] * r->row);
        }
}

/* y = K x on the chosen rows, for an extended x. */
static int multiply(const Repair *r, double *x, double *y)
{
    TRY(halo_fill(&r->a->halo, (size_t)r->row * sizeof *x, x));
    memset(y, 0, (size_t)(r->count * r->row) * sizeof *y);
    add_run(r, NULL, x, y);
    add_run(r, r->a->rows.lower, x, y);
    add_run(r, r->a->rows.remote, x, y);
    return SAAMG_OK;
}

static int dot(double *sums, const Repair *r, const double *x, const double *y)
{
    memset(sums, 0, SOLVE_WIDTH * sizeof *sums);
    for (int64_t k = 0; k < r->count * r->row; k++)
        sums[k % SOLVE_WIDTH] += x[k] * y[k];
    return comm_reduce(r->a->comm, REDUCE_SUM, SOLVE_WIDTH, sums);
}

static double ratio(double above, double below)
{
    return below > 0 ? above / below : 0;
}

/* x comes with the modes, and is work after that. `change` gets what is to be added to them. */
static int solve(const Repair *r, double *x, double *change)
{
    int64_t length = r->count * r->row;
    double *force, *z, *p, *work, rz[SOLVE_WIDTH], before[SOLVE_WIDTH] = {0}, first[SOLVE_WIDTH],
                                                   pq[SOLVE_WIDTH];
    TRY(NEW(r->pool, force, length));
    TRY(NEW(r->pool, z, length));
    TRY(NEW_ZEROED(r->pool, p, length));
    TRY(NEW(r->pool, work, length));
    TRY(multiply(r, x, force));
    memset(x, 0, (size_t)(r->a->rows.nodes * r->row) * sizeof *x);
    for (int step = 0; step < MOST_ITERATIONS; step++) {
        factor_solve(&r->factor, SOLVE_WIDTH, memcpy(z, force, (size_t)length * sizeof *z), work);
        TRY(dot(rz, r, force, z));
        bool is_done = true;
        for (int c = 0; c < SOLVE_WIDTH; c++)
            is_done &= rz[c] <= TOLERANCE * TOLERANCE * (first[c] = step ? first[c] : rz[c]);
        if (is_done)
            break;
        for (int64_t k = 0; k < length; k++)
            p[k] = z[k] + ratio(rz[k % SOLVE_WIDTH], before[k % SOLVE_WIDTH]) * p[k];
        for (int32_t i = 0; i < r->a->rows.nodes; i++)
            if (r->place[i] >= 0)
                memcpy(x + i * r->row, p + r->place[i] * r->row, (size_t)r->row * sizeof *x);
        TRY(multiply(r, x, z));
        TRY(dot(pq, r, p, z));
        for (int64_t k = 0; k < length; k++) {
            double alpha = ratio(rz[k % SOLVE_WIDTH], pq[k % SOLVE_WIDTH]);
            change[k] -= alpha * p[k];
            force[k] -= alpha * z[k];
        }
        memcpy(before, rz, sizeof rz);
    }
    return SAAMG_OK;
}

int modes_repair(LevelMatrix *level, bool *has_repaired)
{
    SCOPED Pool scratch = {level->value_pool.env};
    Structure *s = &level->structure;
    int64_t b = level->a.rows.block, k = level->modes.count;
    Repair r = {&level->a, b * SOLVE_WIDTH, &scratch};
    double *x, *change, *modes = level->modes.value;
    bool is_possible;
    TRY(choose_nodes(&r, s, &is_possible));
    if (is_possible)
        TRY(factor_rows_of(&r, level->backend->isa, &is_possible));
    if (!(*has_repaired = is_possible))
        return SAAMG_OK;
    TRY(NEW_ZEROED(&scratch, x, halo_extent(&level->a.halo) * r.row));
    TRY(NEW_ZEROED(&scratch, change, r.count * r.row));
    if (!s->is_odd)
        TRY(NEW_ZEROED(&level->value_pool, s->is_odd, level->a.rows.nodes));
    for (int64_t e = 0; e < matrix_dofs(&level->a) * k; e++)
        x[e / k * SOLVE_WIDTH + e % k] = modes[e];
    TRY(solve(&r, x, change));
    for (int64_t i = 0; i < level->a.rows.nodes; i++)
        for (int64_t e = 0; r.place[i] >= 0 && e < b * k; e++) {
            double moved = change[r.place[i] * r.row + e / k * SOLVE_WIDTH + e % k];
            modes[i * b * k + e] += moved;
            s->is_odd[i] |= e % k < s->dim && s->moves[i] >> e / k & 1 && fabs(moved) > MOVED;
        }
    return SAAMG_OK;
}
