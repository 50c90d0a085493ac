/* Static condensation, node by node: a slave's rows of P are −E K, where E inverts its own part of
 * the node's block. Slaves of different nodes are hardly coupled, so that is nearly exact. */
#include "backend/border.h"
#include "backend/cpu/coarsening.h"
#include "matrix/misfit.h"
#include "sparse/block.h"

#include <math.h>

/* Of a mode's largest square, for their Gram matrix, which is singular on a few nodes. */
#define REGULARISATION 1e-12

/* What makes up for dropped weights may be so many times their size. */
#define MOST_CHANGE 30

typedef struct Condensation {
    LevelMatrix *level;
    const Symmetric *a;
    Ties ties;                 /* still nodes have no masters */
    double *modes;             /* [extended nodes] */
    double largest[MAX_BLOCK]; /* of each of those on this rank, squared */
    int32_t *column_of;        /* [extended nodes] of P, or -1 */
} Condensation;

/* Their modes are zero, whatever their place. */
static int find_still_nodes(Condensation *d, Pool *pool)
{
    const Structure *s = &d->level->structure;
    int64_t area = (int64_t)d->a->block * d->level->modes.count;
    Misfit *misfits;
    TRY(misfits_find(&misfits, pool, s, EVERY_NODE));
    TRY(NEW(pool, d->ties.slaves, halo_extent(&s->a->halo)));
    for (int32_t i = 0; i < d->a->nodes; i++) {
        d->ties.slaves[i] = misfits[i].is_still ? s->moves[i] : 0;
        for (int64_t e = 0; e < area; e++)
            d->level->modes.value[i * area + e] *=
                !(d->ties.slaves[i] >> e / d->level->modes.count & 1);
    }
    return halo_fill(&s->a->halo, sizeof *d->ties.slaves, d->ties.slaves);
}

/* A bit for each unknown that the level below has. */
static uint32_t kept_of(const Condensation *d, int32_t i)
{
    return ((1u << d->a->block) - 1) & ~d->level->structure.held[i] & ~d->ties.slaves[i];
}

/* E takes the place of the level's inverse. */
static void invert_slaves(const Condensation *d, int32_t i)
{
    int b = d->a->block;
    uint32_t slaves = d->ties.slaves[i];
    double *e = d->level->inverse + (int64_t)i * b * b, part[MAX_AREA];
    for (int k = 0; slaves && k < b * b; k++)
        part[k] = slaves >> k / b & slaves >> k % b & 1 ? symmetric_block(d->a, i)[k]
                  : k / b == k % b                      ? d->level->weight[(int64_t)i * b + k / b]
                                                        : 0;
    if (slaves && block_invert(b, part, d->level->weight + (int64_t)i * b, FREE_ENERGY, part))
        memcpy(e, part, (size_t)(b * b) * sizeof *e);
    for (int k = 0; k < b * b; k++)
        e[k] = slaves >> k / b & slaves >> k % b & 1 ? e[k] : 0;
}

/* w = −E K at an edge, but for the slaves' own part. */
static void weigh_edge(double *w, const Condensation *d, int32_t i, Edge edge)
{
    int b = d->a->block;
    double k[MAX_AREA];
    memcpy(k, symmetric_block(d->a, edge.block), (size_t)(b * b) * sizeof *k);
    if (edge_is_mirror(d->a, i, edge))
        block_transpose(b, b, symmetric_block(d->a, edge.block), k);
    block_multiply(b, d->level->inverse + (int64_t)i * b * b, k, w);
    for (int e = 0; e < b * b; e++)
        w[e] = edge.node == i && d->ties.slaves[i] >> e % b & 1 ? 0 : -w[e];
}

typedef struct Row {
    int count;
    int32_t *node;           /* of each block */
    double *value;           /* in P */
    double defect[MAX_AREA]; /* what the weights of other slaves, which are dropped, did to the
                                modes */
    double dropped;          /* the sum of their sizes */
} Row;

static const double *mode_of(const Row *row, const Condensation *d, int m)
{
    int b = d->a->block;
    return kept_of(d, row->node[m / b]) >> m % b & 1
               ? d->modes + ((int64_t)row->node[m / b] * b + m % b) * d->level->modes.count
               : NULL;
}

/* Each slave's weights are to change by its row of `shares` times the modes. Returns the sum of the
 * squares of that. */
static double find_shares(double *shares, const Row *row, const Condensation *d, const double *gram,
                          double regularisation)
{
    int b = d->a->block, k = d->level->modes.count;
    double inverse[MAX_AREA], reference[MAX_BLOCK], moved[MAX_AREA] = {0};
    memcpy(inverse, gram, (size_t)(k * k) * sizeof *gram);
    memset(shares, 0, (size_t)(b * k) * sizeof *shares);
    for (int c = 0; c < k; c++)
        reference[c] = inverse[c * k + c] += d->largest[c] > 0 ? regularisation * d->largest[c] : 1;
    if (block_invert(k, inverse, reference, 0, inverse))
        block_add_product(b, k, k, row->defect, inverse, shares);
    block_add_product(b, k, k, shares, gram, moved);
    return dense_dot((int64_t)b * k, shares, moved);
}

/* The least change of the weights that makes up for the defect, as far as a small one can. */
static void restore_modes(const Row *row, const Condensation *d)
{
    int b = d->a->block, k = d->level->modes.count;
    double gram[MAX_AREA] = {0}, shares[MAX_AREA], most = MOST_CHANGE * row->dropped,
           regularisation = REGULARISATION;
    for (int m = 0; m < row->count * b; m++)
        if (mode_of(row, d, m))
            block_add_product(k, 1, k, mode_of(row, d, m), mode_of(row, d, m), gram);
    while (find_shares(shares, row, d, gram, regularisation) > most * most && regularisation < 1)
        regularisation *= 100;
    for (int m = 0; m < row->count * b; m++)
        for (int p = 0; p < b && mode_of(row, d, m); p++)
            row->value[(m / b * b + p) * b + m % b] +=
                dense_dot(k, shares + p * k, mode_of(row, d, m));
}

static void weigh_slaves(Row *row, const Condensation *d, int32_t i)
{
    int b = d->a->block, k = d->level->modes.count;
    memset(row->defect, 0, sizeof row->defect);
    row->dropped = 0;
    FOR_EDGES (edge, &d->level->graph, i) {
        double *w = row->value + (int64_t)row->count * b * b, dropped[MAX_AREA];
        uint32_t kept = kept_of(d, edge->node);
        weigh_edge(w, d, i, *edge);
        for (int e = 0; e < b * b; e++) {
            dropped[e] = kept >> e % b & 1 ? 0 : w[e];
            w[e] -= dropped[e];
            row->dropped += fabs(dropped[e]);
        }
        block_add_product(b, b, k, dropped, d->modes + (int64_t)edge->node * b * k, row->defect);
        if (kept)
            row->node[row->count++] = edge->node;
    }
    if (d->ties.masters)
        restore_modes(row, d);
}

static int weigh(Bsr *w, Pool *pool, const Condensation *d)
{
    const Adjacency *rows = &d->level->graph;
    int64_t b = d->a->block, most = 0;
    for (int32_t i = 0; i < rows->nodes; i++)
        most += d->ties.slaves[i] ? rows->start[i + 1] - rows->start[i] : 1;
    *w = (Bsr){rows->nodes, .height = (int)b, (int)b};
    TRY(NEW_ZEROED(pool, w->start, w->rows + 1));
    TRY(NEW(pool, w->column, most));
    TRY(NEW(pool, w->value, most * b * b));
    for (int32_t i = 0; i < w->rows; i++) {
        Row row;
        row.count = 0, row.node = w->column + w->start[i],
        row.value = w->value + w->start[i] * b * b;
        invert_slaves(d, i);
        if (d->ties.slaves[i]) {
            weigh_slaves(&row, d, i);
        } else if (d->column_of[i] >= 0) {
            row.node[row.count++] = i;
            memset(row.value, 0, (size_t)(b * b) * sizeof *row.value);
        }
        for (int m = 0; m < row.count; m++) {
            for (int p = 0; p < b && row.node[m] == i; p++)
                row.value[(m * b + p) * b + p] += kept_of(d, i) >> p & 1;
            row.node[m] = d->column_of[row.node[m]];
        }
        w->start[i + 1] = w->start[i] + row.count;
    }
    return SAAMG_OK;
}

/* Its masks lack their ghosts until the plan is made. */
static int pick_structure(CpuCoarsening *work, const Condensation *d)
{
    Pool *pool = &work->coarsening.mode_pool;
    const Structure *s = &d->level->structure;
    int64_t count = work->coarsening.nodes.count, b = d->a->block, k = d->level->modes.count;
    uint32_t *held, *moves;
    double *xyz;
    bool *is_odd;
    TRY(NEW(pool, held, count));
    TRY(NEW(pool, moves, count));
    TRY(NEW(pool, is_odd, count));
    TRY(NEW(pool, xyz, count * s->dim));
    for (int64_t i = 0; i < d->a->nodes; i++) {
        int64_t at = d->column_of[i];
        if (at < 0)
            continue;
        held[at] = s->held[i] | d->ties.slaves[i];
        moves[at] = s->moves[i] & ~held[at];
        is_odd[at] = d->ties.slaves[i] || (s->is_odd && s->is_odd[i]);
        for (int c = 0; s->xyz && c < s->dim; c++)
            xyz[at * s->dim + c] = s->xyz[i * s->dim + c];
        for (int64_t e = 0; e < b * k; e++)
            work->modes[at * b * k + e] *= !(held[at] >> e / k & 1);
    }
    work->structure =
        (Structure){s->a, s->dim, s->xyz ? xyz : NULL, held, moves, is_odd, s->is_distorted};
    return SAAMG_OK;
}

/* A slave that keeps some of its translations may slide on its masters, and one whose rotations are
 * a node of their own may twist in them. */
static int mark_sides(CpuCoarsening *work, const Condensation *d)
{
    const Halo *halo = &d->level->p.halo;
    const uint32_t *moves = d->level->structure.moves;
    TRY(NEW_ZEROED(&work->coarsening.mode_pool, work->side, halo_extent(halo)));
    for (int32_t i = 0; i < d->a->nodes; i++) {
        if (!d->ties.slaves[i])
            continue;
        bool slides = kept_of(d, i) & moves[i];
        FOR_EDGES (edge, &d->level->graph, i) {
            int32_t j = edge->node;
            if (d->column_of[j] >= 0)
                work->side[d->column_of[j]] +=
                    !d->ties.masters[j] && (slides || !moves[j]) ? 1 : -1;
        }
    }
    return halo_add(halo, 1, work->side);
}

int cpu_condense(Coarsening *c)
{
    LevelMatrix *level = c->level;
    const Halo *halo = &level->a.halo;
    Condensation d = {level, &level->a.rows, level->findings.ties};
    bool *is_kept;
    Bsr weights;
    if (!d.ties.slaves)
        TRY(find_still_nodes(&d, &c->scratch));
    TRY(NEW(&c->scratch, is_kept, halo->owned));
    for (int32_t i = 0; i < halo->owned; i++)
        is_kept[i] = kept_of(&d, i);
    TRY(selection_number(c, is_kept, &d.column_of));
    if (c->nodes.total == 0)
        return SAAMG_OK;
    TRY(HALO_EXTEND(halo, &c->scratch, d.modes, level->modes.value,
                    d.a->block * level->modes.count));
    for (int64_t e = 0, k = level->modes.count; e < halo_extent(halo) * k * d.a->block; e++)
        d.largest[e % k] = fmax(d.largest[e % k], d.modes[e] * d.modes[e]);
    TRY(weigh(&weights, &c->scratch, &d));
    if (d.ties.masters && !level->side)
        TRY(mark_sides((CpuCoarsening *)c, &d));
    TRY(selection_finish(c, d.column_of, &weights));
    return pick_structure((CpuCoarsening *)c, &d);
}
