/* The strength of an entry is kᵢⱼ² / (kᵢᵢ kⱼⱼ) here: the share of kⱼⱼ that the elimination of i
 * takes. */
#include "matrix/ties.h"

#include "sparse/block.h"

#include <math.h>

/* A penalty is the first factor stiffer than its structure. Where every node has one, it shows only
 * beside the other components, which in a thin wall differ by up to the second. */
#define PENALTY 20.0
#define ANY_WALL 3e3

/* An entry of this share of the lesser diagonal joins two unknowns in a tie. */
#define HEAVY 0.03

/* A neighbour of this strength and this share of a slave's diagonal must be one of its masters. */
#define STRONG 0.02
#define COMPARABLE 0.25

/* Strengths add up to this in no element, but in the row that is left of a long constraint. */
#define CROWDED 8.0

enum { ROUNDS = 4 };

typedef struct Search {
    const Structure *s;
    const Symmetric *a;
    int b;
    Pool *pool;
    double *diagonal;  /* [extended dofs] */
    int32_t *stiffest; /* [extended nodes] its free translation that is, if a penalty may be there;
                          or -1 */
    double *
        strength; /* [extended dofs] the sum in the rows of such nodes, and then only from slaves */
    Adjacency rows;
    double *key; /* [extended nodes] the least becomes a slave; infinite if it cannot, and 0 once it
                    has */
} Search;

/* ---- Suspects ---- */

static int32_t stiffest_of(const Search *f, int64_t i)
{
    int32_t best = -1;
    for (int p = 0; p < f->b; p++)
        if (f->s->moves[i] >> p & 1 && (best < 0 || matrix_diagonal(f->s->a, i * f->b + p) >
                                                        matrix_diagonal(f->s->a, i * f->b + best)))
            best = p;
    return best;
}

static int find_stiff_nodes(Search *f, bool *are_any)
{
    const Matrix *a = f->s->a;
    double least[] = {INFINITY, 0}; /* that a penalty needs, and minus the largest entry */
    for (int64_t i = 0; i < f->a->nodes; i++) {
        double most = 0;
        for (int p = 0; p < f->b; p++) {
            double entry = f->s->moves[i] >> p & 1 ? matrix_diagonal(a, i * f->b + p) : 0;
            least[0] = entry > 0 ? MIN(least[0], ANY_WALL * entry) : least[0];
            most = MAX(most, entry);
        }
        least[0] = most > 0 ? MIN(least[0], PENALTY * most) : least[0];
        least[1] = MIN(least[1], -most);
    }
    TRY(comm_reduce(a->comm, REDUCE_MIN, LENGTH(least), least));
    if (!(*are_any = -least[1] >= least[0]))
        return SAAMG_OK;
    TRY(NEW(f->pool, f->stiffest, halo_extent(&a->halo)));
    TRY(NEW(f->pool, f->diagonal, (int64_t)halo_extent(&a->halo) * f->b));
    for (int64_t i = 0; i < f->a->nodes; i++) {
        int32_t p = stiffest_of(f, i);
        f->stiffest[i] = p >= 0 && matrix_diagonal(a, i * f->b + p) >= least[0] ? p : -1;
        for (int64_t dof = i * f->b; dof < (i + 1) * f->b; dof++)
            f->diagonal[dof] = matrix_diagonal(a, dof) > 0 ? matrix_diagonal(a, dof) : INFINITY;
    }
    TRY(halo_fill(&a->halo, sizeof *f->stiffest, f->stiffest));
    return halo_fill(&a->halo, (size_t)f->b * sizeof *f->diagonal, f->diagonal);
}

KERNEL void add_strengths(int b, const Search *f, const int64_t *start, const double *inverse)
{
    for (int64_t i = 0; i < f->a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            int64_t j = f->a->column[k];
            if (f->stiffest[i] < 0 && f->stiffest[j] < 0)
                continue;
            const double *block = f->a->value + k * b * b;
            UNROLLED_FOR (int e = 0; e < b * b; e++) {
                double strength =
                    block[e] * inverse[i * b + e / b] * block[e] * inverse[j * b + e % b];
                f->strength[i * b + e / b] += strength;
                f->strength[j * b + e % b] += strength;
            }
        }
}

/* A master's strengths add up to all of its diagonal, or more. */
static bool is_suspect(const Search *f, int64_t j)
{
    return f->stiffest[j] >= 0 && f->strength[j * f->b + f->stiffest[j]] >= 1 - 1 / PENALTY;
}

static int find_suspects(Search *f, bool *are_any)
{
    SCOPED Pool scratch = {f->pool->env};
    const Matrix *a = f->s->a;
    int64_t extent = (int64_t)halo_extent(&a->halo) * f->b, found = false;
    double *inverse;
    TRY(NEW(&scratch, inverse, extent));
    TRY(NEW_ZEROED(f->pool, f->strength, extent));
    for (int64_t dof = 0; dof < extent; dof++)
        inverse[dof] = 1 / f->diagonal[dof];
    WITH_SIZE(f->b, add_strengths, f, f->a->lower, inverse);
    WITH_SIZE(f->b, add_strengths, f, f->a->remote, inverse);
    for (int32_t i = 0; i < f->a->nodes; i++)
        found |= is_suspect(f, i);
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &found));
    *are_any = found;
    return halo_fill(&a->halo, (size_t)f->b * sizeof *f->strength, f->strength);
}

/* ---- Slaves on trial ---- */

static double entry_of(const Search *f, int32_t i, int p, Edge edge, int q)
{
    return symmetric_block(f->a,
                           edge.block)[edge_is_mirror(f->a, i, edge) ? q * f->b + p : p * f->b + q];
}

/* The diagonal entry of a translation that may have its node's penalty, or else zero. */
static double penalised(const Search *f, int64_t i, int p)
{
    double entry = f->diagonal[i * f->b + p];
    return f->stiffest[i] >= 0 && f->s->moves[i] >> p & 1 &&
                   entry >= COMPARABLE * f->diagonal[i * f->b + f->stiffest[i]]
               ? entry
               : 0;
}

static bool are_tied(const Search *f, int32_t i, Edge edge)
{
    for (int e = 0; edge.node != i && f->stiffest[edge.node] >= 0 && e < f->b * f->b; e++) {
        double lesser = fmin(penalised(f, i, e / f->b), penalised(f, edge.node, e % f->b));
        if (lesser > 0 && fabs(entry_of(f, i, e / f->b, edge, e % f->b)) > HEAVY * lesser)
            return true;
    }
    return false;
}

/* A slave's weights are few and small. A master's row has those of all its slaves, and other
 * masters. */
static double key_of(const Search *f, int32_t i)
{
    int p = f->stiffest[i];
    bool is_wanted = is_suspect(f, i);
    double key = 0;
    FOR_EDGES (edge, &f->rows, i)
        is_wanted |= is_suspect(f, edge->node) && are_tied(f, i, *edge);
    if (!is_wanted)
        return INFINITY;
    FOR_EDGES (edge, &f->rows, i) {
        double heaviest = 0;
        for (int q = 0; q < f->b; q++)
            heaviest = f->s->moves[edge->node] >> q & 1
                           ? fmax(heaviest, fabs(entry_of(f, i, p, *edge, q)))
                           : heaviest;
        key += sqrt(heaviest / f->diagonal[(int64_t)i * f->b + p]);
    }
    return key;
}

static double next_key(const Search *f, int32_t i)
{
    const Halo *halo = &f->s->a->halo;
    bool is_least = true;
    FOR_EDGES (edge, &f->rows, i) {
        double other = f->key[edge->node];
        bool is_before = other < f->key[i] ||
                         (other == f->key[i] && halo_global(halo, edge->node) < halo->first + i);
        if (!is_before || !are_tied(f, i, *edge))
            continue;
        if (other == 0)
            return INFINITY;
        is_least = false;
    }
    return is_least ? 0 : f->key[i];
}

static int choose_slave_nodes(Search *f)
{
    const Halo *halo = &f->s->a->halo;
    double *next;
    TRY(NEW(f->pool, f->key, halo_extent(halo)));
    TRY(NEW(f->pool, next, halo->owned));
    for (int32_t i = 0; i < halo->owned; i++)
        f->key[i] = f->stiffest[i] < 0 ? INFINITY : key_of(f, i);
    for (int round = 0; round < ROUNDS; round++) {
        TRY(halo_fill(halo, sizeof *f->key, f->key));
        for (int32_t i = 0; i < halo->owned; i++)
            next[i] = isnormal(f->key[i]) ? next_key(f, i) : f->key[i];
        for (int32_t i = 0; i < halo->owned; i++)
            f->key[i] = next[i];
    }
    return SAAMG_OK;
}

/* Cholesky's steps on a node's own block, the stiffest first. Row n of w turns its rows of K into
 * that of unknown pivot[n] after the earlier steps, over the root of its pivot. */
typedef struct Steps {
    int count, pivot[MAX_BLOCK];
    double w[MAX_BLOCK][MAX_BLOCK];
} Steps;

static void eliminate_node(Steps *steps, const Search *f, int32_t i)
{
    int b = f->b;
    const double *block = symmetric_block(f->a, i);
    double w[MAX_BLOCK][MAX_BLOCK] = {{0}}, left[MAX_BLOCK], force[MAX_BLOCK];
    uint32_t done = f->s->held[i];
    for (int p = 0; p < b; p++)
        w[p][p] = 1, left[p] = block[p * b + p];
    for (steps->count = 0;; steps->count++) {
        int best = -1;
        for (int p = 0; p < b; p++)
            if (!(done >> p & 1) && left[p] > 1e-12 * fabs(block[p * b + p]) &&
                (best < 0 || left[p] > left[best]))
                best = p;
        if (best < 0)
            return;
        double *row = steps->w[steps->count];
        done |= 1u << (steps->pivot[steps->count] = best);
        for (int q = 0; q < b; q++)
            row[q] = w[best][q] / sqrt(left[best]);
        for (int p = 0; p < b; p++) {
            force[p] = dense_dot(b, block + p * b, row);
            for (int q = 0; q < b && !(done >> p & 1); q++)
                w[p][q] -= force[p] * row[q];
            left[p] -= done >> p & 1 ? 0 : force[p] * force[p];
        }
    }
}

static double strength_of(const Search *f, int32_t i, const double *w, Edge edge, int q)
{
    double entry = 0;
    for (int p = 0; p < f->b; p++)
        entry += w[p] * entry_of(f, i, p, edge, q);
    return edge.node == i ? 0 : entry * entry / f->diagonal[(int64_t)edge.node * f->b + q];
}

static int find_masters(uint32_t *masters, const Search *f)
{
    const Halo *halo = &f->s->a->halo;
    Steps steps;
    memset(f->strength, 0, (size_t)halo_extent(halo) * (size_t)f->b * sizeof *f->strength);
    for (int32_t i = 0; i < halo->owned; i++) {
        if (f->key[i] != 0)
            continue;
        eliminate_node(&steps, f, i);
        FOR_EDGES (edge, &f->rows, i)
            for (int e = 0; e < steps.count * f->b; e++)
                f->strength[(int64_t)edge->node * f->b + e % f->b] +=
                    strength_of(f, i, steps.w[e / f->b], *edge, e % f->b);
    }
    TRY(halo_add(halo, f->b, f->strength));
    TRY(halo_fill(halo, (size_t)f->b * sizeof *f->strength, f->strength));
    for (int64_t dof = 0; dof < (int64_t)halo_extent(halo) * f->b; dof++)
        masters[dof / f->b] |= (uint32_t)(fabs(1 - f->strength[dof]) <= 1 / PENALTY) << dof % f->b;
    return SAAMG_OK;
}

/* ---- The verdict ---- */

/* A tie's row weighs more with what is left of its masters than with all other unknowns. */
static bool is_tie(const Search *f, const uint32_t *masters, int32_t i, int p, const double *w)
{
    double to_masters = 0, to_others = 0, own = f->diagonal[(int64_t)i * f->b + p];
    FOR_EDGES (edge, &f->rows, i)
        for (int q = 0; q < f->b; q++) {
            int64_t dof = (int64_t)edge->node * f->b + q;
            double strength = strength_of(f, i, w, *edge, q);
            bool is_alike = (f->s->moves[i] >> p & 1) == (f->s->moves[edge->node] >> q & 1);
            if (masters[edge->node] >> q & 1)
                to_masters += strength / fmax(fabs(1 - f->strength[dof]), 1e-16);
            else if (is_alike && strength > STRONG && f->diagonal[dof] > COMPARABLE * own)
                return false;
            else
                to_others += strength;
        }
    return to_masters > to_others || to_others > CROWDED;
}

static int judge_slaves(Ties *ties, Pool *pool, const Search *f)
{
    const Halo *halo = &f->s->a->halo;
    SCOPED Pool kept = {pool->env};
    Ties found;
    Steps steps;
    int64_t are_any = false;
    TRY(NEW_ZEROED(&kept, found.slaves, halo_extent(halo)));
    TRY(NEW_ZEROED(&kept, found.masters, halo_extent(halo)));
    TRY(find_masters(found.masters, f));
    for (int32_t i = 0; i < halo->owned; i++) {
        if (f->key[i] != 0)
            continue;
        eliminate_node(&steps, f, i);
        for (int n = 0; n < steps.count; n++)
            found.slaves[i] |= (uint32_t)is_tie(f, found.masters, i, steps.pivot[n], steps.w[n])
                               << steps.pivot[n];
        are_any |= found.slaves[i] != 0;
    }
    TRY(comm_reduce_integers(f->s->a->comm, REDUCE_MAX, 1, &are_any));
    TRY(halo_fill(halo, sizeof *found.slaves, found.slaves));
    if (are_any) {
        *ties = found;
        pool_absorb(pool, &kept);
    }
    return SAAMG_OK;
}

int ties_find(Ties *ties, Pool *pool, const Structure *s)
{
    SCOPED Pool scratch = {pool->env};
    Search f = {s, &s->a->rows, s->a->rows.block, &scratch};
    bool may_have;
    *ties = (Ties){0};
    TRY(find_stiff_nodes(&f, &may_have));
    if (may_have)
        TRY(find_suspects(&f, &may_have));
    if (!may_have)
        return SAAMG_OK;
    TRY(adjacency_create(&f.rows, &scratch, f.a));
    TRY(choose_slave_nodes(&f));
    return judge_slaves(ties, pool, &f);
}
