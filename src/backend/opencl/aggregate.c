/* The roots are the host's: a maximal independent set by priorities, first of the nodes deep inside
 * the rank in their own order, and then of the rest at random. In a round, each node learns the
 * largest key within the distance. If that is its own it becomes a root, and if it is a root's it
 * is covered (Bell, Dalton and Olson 2012). The set does not depend on when a node is decided.
 *
 * Random priorities need few rounds, but leave gaps that make aggregates large and uneven. In their
 * own order the nodes are decided by a wave that crosses the mesh, in about two rounds an
 * aggregate. So those rounds go by work lists, and touch only the front of the wave. */
#include "backend/opencl/coarsening.h"

#include <math.h>

enum {
    MOST_DISTANCE = 3,
    ITEMS_A_UNIT = 512,  /* share a work list */
    MOST_UNCHECKED = 32, /* rounds between two looks at whether the wave has ended */
};

typedef struct Selection {
    Opencl *cl;
    const Halo *halo;
    List shared; /* a line's leader answers for its members */
    int32_t nodes;
    int distance;
    Pattern strong;
    cl_mem weight;

    cl_mem seen[MOST_DISTANCE]; /* the keys, then the largest within one edge, and so on */
    cl_mem changed[2], changes, stamp;
    int tick;
} Selection;

static void list_strong(const Selection *s, const DeviceCoarsening *work)
{
    RUN(s->cl, PATTERNS, "list_strong", s->nodes, EDGES_OF(work->fine->graph),
        BUFFER(work->strength), FLOAT(work->threshold), ROWS_OF(work->fine->lines),
        ROWS_OF(s->strong), BUFFER(s->weight));
}

static int find_strong_graph(Selection *s, Pool *pool, const DeviceCoarsening *work)
{
    Totals edges;
    TRY(ints_create(&s->strong.start, s->cl, pool, s->nodes + 1));
    list_strong(s, work);
    TRY(ints_scan(&edges, s->cl, s->nodes, s->strong.start, s->strong.start));
    TRY(ints_create(&s->strong.column, s->cl, pool, edges.sum));
    TRY(buffer_create(&s->weight, s->cl, pool, edges.sum, sizeof(cl_float), NULL));
    list_strong(s, work);
    return queue_status(s->cl);
}

/* ---- Roots ---- */

static int start_selection(Selection *s, Pool *pool)
{
    Opencl *cl = s->cl;
    int64_t words = 2 * (int64_t)halo_extent(s->halo);
    for (int step = 0; step < s->distance; step++) {
        TRY(ints_create(&s->seen[step], cl, pool, words));
        ints_count_up(cl, s->seen[step], words, 0, 0);
    }
    for (int k = 0; k < LENGTH(s->changed); k++)
        TRY(ints_create(&s->changed[k], cl, pool, s->nodes));
    TRY(buffer_create(&s->changes, cl, pool, 3, sizeof(cl_int), (cl_int[3]){0}));
    TRY(ints_create(&s->stamp, cl, pool, s->nodes));
    ints_count_up(cl, s->stamp, s->nodes, -1, 0);
    return queue_status(cl);
}

#define SPREAD(s, step)                                                                            \
    ROWS_OF((s)->strong), INTEGER((s)->tick), INTEGER((step) + 1 == (s)->distance),                \
        BUFFER((s)->seen[step]), BUFFER((s)->seen[((step) + 1) % (s)->distance]),                  \
        BUFFER((s)->changed[(s)->tick % 2]), BUFFER((s)->changes)

static void spread_to_all(Selection *s, int step)
{
    RUN(s->cl, PATTERNS, "spread_to_all", s->nodes, SPREAD(s, step));
    s->tick++;
}

static void spread_to_front(Selection *s, int step)
{
    int64_t items = MIN(s->nodes, s->cl->device->facts.compute_units * ITEMS_A_UNIT);
    RUN(s->cl, PATTERNS, "spread_to_front", items, SPREAD(s, step), INTEGER(s->nodes),
        BUFFER(s->changed[(s->tick + 1) % 2]), BUFFER(s->stamp));
    s->tick++;
}

/* In the last round. */
static int32_t count_decided(const Selection *s)
{
    return ints_read(s->cl, s->changes, (s->tick - 1) % 3);
}

/* A wave crosses a compact mesh, even a plane one, in fewer rounds than it is given. Along a
 * slender one it is cut short, and random priorities choose the rest. */
static void run_wave(Selection *s)
{
    int64_t rounds = 0, most = 128 + (int64_t)(4 * sqrt(s->nodes));
    for (int step = 0; step < s->distance; step++)
        spread_to_all(s, step);
    for (int unchecked = 2; rounds < most && count_decided(s) > 0; rounds += unchecked) {
        unchecked = MIN(2 * unchecked, MOST_UNCHECKED);
        for (int step = 0; step < unchecked * s->distance; step++)
            spread_to_front(s, step % s->distance);
    }
}

static int select_roots(Selection *s, const DeviceCoarsening *work)
{
    const Matrix *a = &work->fine->level.a;
    Opencl *cl = s->cl;
    int shallow = a->halo.ghosts ? (s->distance + 1) / 2 : 0;
    RUN(cl, PATTERNS, "rank_in_order", s->nodes, ROWS_OF(s->strong), INTEGER(shallow),
        BUFFER(work->is_hub), ROWS_OF(work->fine->lines), BUFFER(s->seen[0]));
    run_wave(s);

    cl_mem tally = tally_start(cl);
    RUN(cl, PATTERNS, "rank_at_random", s->nodes, ROWS_OF(s->strong), INTEGER(shallow),
        LONG(a->layout.first), BUFFER(s->seen[0]), BUFFER(tally));
    for (int64_t undecided = ints_read(cl, tally, 0);; undecided -= count_decided(s)) {
        int64_t anywhere = undecided;
        TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &anywhere));
        if (anywhere == 0)
            return SAAMG_OK;
        for (int step = 0; step < s->distance; step++) {
            TRY(ghosts_fill(cl, s->halo, s->shared, sizeof(cl_long), s->seen[step]));
            spread_to_all(s, step);
        }
    }
}

/* ---- Aggregates ---- */

/* The roots' neighbours first, which have no choice, and then ring by ring. */
static int grow(const Selection *s, cl_mem number, cl_mem leader)
{
    SCOPED Pool scratch = {s->cl->backend.comm->env};
    int64_t words = 2 * (int64_t)s->nodes;
    cl_mem next = s->seen[1];
    for (int ring = 1; ring <= s->distance; ring++) {
        TRY(ghosts_fill(s->cl, s->halo, s->shared, sizeof(cl_long), number));
        RUN(s->cl, PATTERNS, "join_aggregates", s->nodes, ROWS_OF(s->strong), BUFFER(s->weight),
            BUFFER(number), BUFFER(next));
        ints_copy(s->cl, words, next, 0, 0, number, 0);
    }
    if (leader) {
        TRY(list_take(&next, s->cl, &scratch, (List){s->nodes, leader}, sizeof(cl_long), number));
        ints_copy(s->cl, words, next, 0, 0, number, 0);
    }
    return ghosts_fill(s->cl, s->halo, s->shared, sizeof(cl_long), number);
}

int device_aggregate(Coarsening *c, int distance)
{
    SCOPED Pool scratch = {c->kept.env};
    DeviceCoarsening *work = (DeviceCoarsening *)c;
    const DeviceLevel *d = work->fine;
    Opencl *cl = work->cl;
    Selection s = {cl, &d->level.a.halo, d->shared, d->graph.rows, distance};
    cl_mem leader = NULL, is_root;
    List roots;
    if (d->level.has_lines) {
        TRY(list_take(&leader, cl, &scratch, (List){s.nodes, d->lines.start}, sizeof(cl_int),
                      d->lines.column));
        TRY(list_take(&s.shared.at, cl, &scratch, d->shared, sizeof(cl_int), leader));
    }
    TRY(find_strong_graph(&s, &scratch, work));
    TRY(start_selection(&s, &scratch));
    TRY(select_roots(&s, work));
    TRY(ints_create(&is_root, cl, &scratch, s.nodes + 1));
    RUN(cl, PATTERNS, "flag_roots", s.nodes, BUFFER(s.seen[0]), BUFFER(is_root));
    TRY(device_number_nodes(work, is_root, &roots));
    return grow(&s, work->number, leader);
}
