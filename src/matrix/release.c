#include "matrix/release.h"

#include "comm/subset.h"
#include "matrix/potential.h"
#include "sparse/block.h"

#include <math.h>

/* Of the diagonal: a row's defect in its own component that is more than some mass, and in another
 * that is more than a file's rounding. */
#define LOST_STIFFNESS 0.02
#define LEAST_FLOW 1e-4

/* Of the nodes. With more of them beside supports, rotations are of no account. */
#define MOST_BESIDE 0.6

/* Each pair of components has a flow of its own. The plane has only the first. */
static const int pairs[3][2] = {{0, 1}, {0, 2}, {1, 2}};

typedef struct Survey {
    const Matrix *a;
    const uint32_t *mask;
    int block, pairs;
    double *sum;    /* [owned nodes] of the blocks off the diagonal */
    double *lost;   /* [extended dofs] the stiffness that went to supports */
    int32_t *flows; /* [extended nodes] a bit for each pair whose flow may pass */
    Subset beside;  /* the nodes that have one */
} Survey;

static bool is_free(const Survey *s, int32_t node, int component)
{
    return !(s->mask[node] >> component & 1);
}

KERNEL void add_to_sums(int b, double *sum, int64_t i, int64_t j, const double *restrict block)
{
    UNROLLED_FOR (int e = 0; e < b * b; e++)
        sum[i * b * b + e] += block[e];
    if (j < i)
        UNROLLED_FOR (int e = 0; e < b * b; e++)
            sum[j * b * b + e] += block[e % b * b + e / b];
}

KERNEL void sum_run(int b, const Symmetric *a, const int64_t *start, double *sum)
{
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            add_to_sums(b, sum, i, a->column[k], a->value + k * b * b);
}

/* What no symmetric diagonal block can make up for. */
static double outflow(const Survey *s, int64_t i, int pair)
{
    int b = s->block, p = pairs[pair][0], q = pairs[pair][1];
    return s->sum[(i * b + p) * b + q] - s->sum[(i * b + q) * b + p];
}

static void inspect_node(const Survey *s, int32_t i)
{
    int b = s->block;
    const double *own = symmetric_block(&s->a->rows, i), *sum = s->sum + (int64_t)i * b * b;
    double *lost = s->lost + (int64_t)i * b, stiffness = 0;
    for (int p = 0; p < b; p++) {
        double defect = 0, kept = fabs(sum[p * b + p]), diagonal = fabs(own[p * b + p]);
        for (int q = 0; q < b; q++)
            defect += fabs(own[p * b + q] + sum[p * b + q]);
        bool has_lost = fabs(own[p * b + p] + sum[p * b + p]) > LOST_STIFFNESS * diagonal;
        lost[p] = is_free(s, i, p) && has_lost ? defect : 0;
        stiffness = fmax(stiffness, kept);
    }
    s->flows[i] = 0;
    for (int pair = 0; pair < s->pairs; pair++) {
        int p = pairs[pair][0], q = pairs[pair][1];
        if (lost[p] > 0 || lost[q] > 0 || is_free(s, i, p) != is_free(s, i, q) ||
            fabs(outflow(s, i, pair)) > LEAST_FLOW * stiffness)
            s->flows[i] |= 1 << pair;
    }
}

static int start_survey(Survey *s, Pool *pool)
{
    const Symmetric *a = &s->a->rows;
    const Halo *halo = &s->a->halo;
    bool *is_beside;
    TRY(NEW(pool, s->lost, (int64_t)halo_extent(halo) * a->block));
    TRY(NEW(pool, s->flows, halo_extent(halo)));
    TRY(NEW(pool, is_beside, a->nodes));
    WITH_SIZE(a->block, sum_run, a, a->lower, s->sum);
    WITH_SIZE(a->block, sum_run, a, a->remote, s->sum);
    for (int32_t i = 0; i < a->nodes; i++) {
        inspect_node(s, i);
        is_beside[i] = s->flows[i];
    }
    TRY(halo_fill(halo, sizeof *s->flows, s->flows));
    return subset_create(&s->beside, pool, halo, is_beside);
}

static int list_links(Release *r, Pool *pool, const Survey *s)
{
    const Symmetric *a = &s->a->rows;
    const int64_t *starts[] = {a->lower, a->remote};
    int64_t capacity = 0;
    for (int run = 0; run < LENGTH(starts); run++)
        for (int32_t i = 0; i < a->nodes; i++)
            for (int64_t k = starts[run][i]; k < starts[run][i + 1]; k++) {
                if (!s->flows[i] && !s->flows[a->column[k]])
                    continue;
                const double *block = symmetric_block(a, k);
                double size = 0;
                for (int e = 0; e < a->block * a->block; e++)
                    size = hypot(size, block[e]);
                TRY(RESERVE(pool, r->link, capacity, r->count + 1));
                r->link[r->count] = (Link){i, a->column[k], k, size};
                r->count += size > 0;
            }
    return SAAMG_OK;
}

/* Each node shares what it has lost among its links, by their size. The bound is for a
 * penalty, which says nothing of the elements. */
static int brace(const Release *r, const Survey *s, double bracing)
{
    SCOPED Pool scratch = {s->a->comm->env};
    int b = s->block;
    double *sizes;
    TRY(NEW_ZEROED(&scratch, sizes, s->a->rows.nodes));
    for (const Link *link = r->link; link && link < r->link + r->count; link++) {
        sizes[link->row] += link->size;
        if (link->column < link->row)
            sizes[link->column] += link->size;
    }
    for (int64_t dof = 0; dof < matrix_dofs(s->a); dof++)
        s->lost[dof] = s->lost[dof] > 0 ? fmin(s->lost[dof] / sizes[dof / b], 1) : 0;
    TRY(halo_fill(&s->a->halo, (size_t)b * sizeof *s->lost, s->lost));
    for (Link *link = r->link; link && link < r->link + r->count; link++)
        for (int p = 0; p < b; p++)
            if (is_free(s, link->row, p) && is_free(s, link->column, p))
                link->change[p * b + p] -=
                    bracing * link->size / 2 *
                    (s->lost[(int64_t)link->row * b + p] + s->lost[(int64_t)link->column * b + p]);
    return SAAMG_OK;
}

/* Of the entry (p, q) of a link, for the flow of their pair. */
static double conductance(const Survey *s, const Link *link, int pair, int p, int q)
{
    bool may_pass = (s->flows[link->row] & s->flows[link->column]) >> pair & 1;
    return may_pass && is_free(s, link->row, p) && is_free(s, link->column, q) ? link->size : 0;
}

static int close_flow(const Release *r, const Survey *s, int pair)
{
    SCOPED Pool scratch = {s->a->comm->env};
    const int32_t *at = s->beside.index;
    int b = s->block, p = pairs[pair][0], q = pairs[pair][1];
    Network network = {&s->beside.halo};
    double *source, *potential;
    TRY(NEW(&scratch, network.branch, r->count));
    TRY(NEW_ZEROED(&scratch, source, s->beside.halo.owned));
    TRY(NEW(&scratch, potential, halo_extent(&s->beside.halo)));
    for (const Link *link = r->link; link && link < r->link + r->count; link++) {
        double both = conductance(s, link, pair, p, q) + conductance(s, link, pair, q, p);
        if (both > 0)
            network.branch[network.count++] = (Branch){at[link->row], at[link->column], both};
    }
    for (int32_t i = 0; i < s->a->rows.nodes; i++)
        if (s->flows[i] >> pair & 1)
            source[at[i]] = -outflow(s, i, pair);
    TRY(potential_solve(&network, source, potential));
    for (Link *link = r->link; link && link < r->link + r->count; link++) {
        if (at[link->row] < 0 || at[link->column] < 0)
            continue;
        double drop = potential[at[link->row]] - potential[at[link->column]];
        link->change[p * b + q] += conductance(s, link, pair, p, q) * drop;
        link->change[q * b + p] -= conductance(s, link, pair, q, p) * drop;
    }
    return SAAMG_OK;
}

/* Turns the sums into the diagonal blocks that balance them. */
static void balance(const Release *r, const Survey *s)
{
    int b = s->block;
    for (const Link *link = r->link; link && link < r->link + r->count; link++)
        add_to_sums(b, s->sum, link->row, link->column, link->change);
    for (int32_t i = 0; i < s->a->rows.nodes; i++) {
        double *block = s->sum + (int64_t)i * b * b;
        for (int p = 0; p < b; p++)
            for (int q = 0; q <= p; q++) {
                double mean = (block[p * b + q] + block[q * b + p]) / 2;
                bool is_kept = is_free(s, i, p) && is_free(s, i, q);
                block[p * b + q] = block[q * b + p] = is_kept ? -mean : 0;
            }
    }
}

int release_supports(Release *release, Pool *pool, const Matrix *a, const uint32_t *mask,
                     double bracing)
{
    SCOPED Pool scratch = {pool->env};
    int b = a->rows.block;
    Survey s = {a, mask, b, b * (b - 1) / 2};
    *release = (Release){0};
    TRY(NEW_ZEROED(pool, s.sum, matrix_dofs(a) * b));
    TRY(start_survey(&s, &scratch));
    if ((double)s.beside.layout.total > MOST_BESIDE * (double)a->layout.total)
        return SAAMG_OK;
    TRY(list_links(release, pool, &s));
    TRY(brace(release, &s, bracing));
    for (int pair = 0; pair < s.pairs; pair++)
        TRY(close_flow(release, &s, pair));
    balance(release, &s);
    release->diagonal = s.sum;
    return SAAMG_OK;
}
