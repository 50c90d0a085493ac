#include "matrix/channels.h"

#include <math.h>

/* An edge is a channel from this share of the strongest at its ends. A stretched hexahedron has
 * others of up to 0.35, and a cube none below 0.5. */
#define CHANNEL 0.4

/* A node hangs on its channels if they hold all but the first share of its diagonal, and are at
 * most the second of its edges. */
#define LEFT_OVER 0.03
#define FEW_EDGES 0.7

/* Entries below this share of the diagonal are zeros that cancellation left. */
#define NOISE 1e-12

#define MANY_NODES 0.2

typedef struct Channels {
    const Symmetric *a;
    const double *mode;
    double *strongest; /* [extended nodes] */
} Channels;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares i and k
#define FOR_BLOCKS(i, k, a)                                                                        \
    for (int32_t i = 0; i < (a)->nodes; i++)                                                       \
        for (int run = 0; run < 2; run++)                                                          \
            for (int64_t k = (run ? (a)->remote : (a)->lower)[i],                                  \
                         end = (run ? (a)->remote : (a)->lower)[i + 1];                            \
                 k < end; k++)
// NOLINTEND(bugprone-macro-parentheses)

static double flow(const Channels *c, int32_t i, int64_t k)
{
    return -c->a->value[k] * (c->mode ? c->mode[i] * c->mode[c->a->column[k]] : 1);
}

static int find_strongest(Channels *c, Pool *pool, const Matrix *a, const double *mode)
{
    *c = (Channels){&a->rows, mode};
    TRY(NEW_ZEROED(pool, c->strongest, halo_extent(&a->halo)));
    FOR_BLOCKS (i, k, c->a) {
        int32_t j = c->a->column[k];
        c->strongest[i] = MAX(c->strongest[i], flow(c, i, k));
        c->strongest[j] = MAX(c->strongest[j], flow(c, i, k));
    }
    return halo_fill(&a->halo, sizeof *c->strongest, c->strongest);
}

/* Each node keeps its strongest. */
static bool is_channel(const Channels *c, int32_t i, int64_t k)
{
    double own = flow(c, i, k), one = c->strongest[i], other = c->strongest[c->a->column[k]];
    return own > 0 && (own >= MIN(one, other) || own * own >= CHANNEL * CHANNEL * one * other);
}

int channels_filter(float *strength, double *diagonal, const Matrix *a, const double *mode)
{
    SCOPED Pool scratch = {a->comm->env};
    Channels c;
    TRY(find_strongest(&c, &scratch, a, mode));
    for (int32_t i = 0; i < c.a->nodes; i++)
        diagonal[i] = c.a->value[i];
    FOR_BLOCKS (i, k, c.a) {
        int32_t j = c.a->column[k];
        if (is_channel(&c, i, k) || mode[i] * mode[j] == 0)
            continue;
        strength[k] = 0;
        diagonal[i] += c.a->value[k] * mode[j] / mode[i];
        if (j < i)
            diagonal[j] += c.a->value[k] * mode[i] / mode[j];
    }
    return SAAMG_OK;
}

typedef struct Tally {
    float carried;
    int32_t edges, channels;
} Tally;

static void count_edge(Tally *tally, double share, bool is_channel)
{
    tally->edges += fabs(share) > NOISE;
    tally->channels += is_channel;
    tally->carried += is_channel ? (float)share : 0;
}

int channels_dominate(bool *dominate, const Matrix *a)
{
    SCOPED Pool scratch = {a->comm->env};
    Channels c;
    Tally *tally;
    int64_t hanging = 0;
    TRY(find_strongest(&c, &scratch, a, NULL));
    TRY(NEW_ZEROED(&scratch, tally, c.a->nodes));
    FOR_BLOCKS (i, k, c.a) {
        int32_t j = c.a->column[k];
        count_edge(&tally[i], flow(&c, i, k) / c.a->value[i], is_channel(&c, i, k));
        if (j < i)
            count_edge(&tally[j], flow(&c, i, k) / c.a->value[j], is_channel(&c, i, k));
    }
    for (int32_t i = 0; i < c.a->nodes; i++)
        hanging += fabs(1.0 - tally[i].carried) < LEFT_OVER &&
                   tally[i].channels <= FEW_EDGES * tally[i].edges;
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &hanging));
    *dominate = (double)hanging > MANY_NODES * (double)a->layout.total;
    return SAAMG_OK;
}
