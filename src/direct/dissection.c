/* A part of the graph is split in two, its separator goes last, and both sides are split in turn.
 *
 * Each split is the best of many planes. Every node gets a key in each of some directions, which is
 * the slab that it lies in, and a reach, which is the highest key among it and its neighbours. The
 * plane below slab t is then crossed by the nodes with key < t ≤ reach, so two histograms count the
 * separators of all planes. The best one is refined on the graph. */
#include "direct/dissection.h"

#include "direct/separator.h"

#include <sched.h>
#include <stdatomic.h>
#include <string.h>

enum {
    LATTICE = 13,
    LONGEST_AXIS = LATTICE,
    NUMBERING, /* which still tells nodes apart where their coordinates do not */
    DIRECTIONS = 16,
    MOST_SLABS = 256
};

/* In nodes. Smaller parts stay as they are, or their separators do. */
enum { FEWEST_TO_SPLIT = 8, FEWEST_TO_REFINE = 100 };

/* The parts of the first levels are tasks, numbered as in a heap, for any thread to take. */
enum { TASKS = 1 << 8 };

/* The axes of a cube, the diagonals of its faces, and its own. */
static const float lattice[3][DIRECTIONS] = {{1, 0, 0, 1, 1, 1, 1, 0, 0, 1, 1, 1, 1},
                                             {0, 1, 0, 1, -1, 0, 0, 1, 1, 1, 1, -1, -1},
                                             {0, 0, 1, 0, 0, 1, -1, 1, -1, 1, -1, 1, -1}};

typedef struct Keys {
    _Alignas(DIRECTIONS) uint8_t in[DIRECTIONS];
} Keys;

/* A range of the order. */
typedef struct Part {
    int32_t begin, count;
} Part;

struct Dissection {
    const Bsr *graph;
    Points points;
    int32_t *order;

    /* [nodes] Whoever has a part has its nodes' entries in these. Those of a finished separator are
     * only read, and its keys are zero. */
    Keys *keys;
    uint8_t *side;
    Mover *mover;
    /* And its range of these. */
    Keys *reach;
    int32_t *between, *moved;

    atomic_int taken;
    atomic_bool is_known[TASKS];
    Part task[TASKS];
};

/* ---- Keys ---- */

/* Takes a part's points to about the unit cube, whatever their units, and along the directions. */
typedef struct Frame {
    double origin[3], scale;
    float direction[3][DIRECTIONS];
} Frame;

static void locate(double x[3], const Dissection *d, const Frame *frame, int32_t node)
{
    const double *xyz = d->points.xyz + (int64_t)node * d->points.dim;
    for (int c = 0; c < 3; c++)
        x[c] = c < d->points.dim ? (xyz[c] - frame->origin[c]) * frame->scale : 0;
}

static void find_box(Frame *frame, const Dissection *d, Part part)
{
    double largest = 0;
    for (int c = 0; c < d->points.dim; c++) {
        double low = INFINITY, high = -INFINITY;
        for (int32_t k = part.begin; k < part.begin + part.count; k++) {
            double x = d->points.xyz[(int64_t)d->order[k] * d->points.dim + c];
            low = MIN(low, x), high = MAX(high, x);
        }
        frame->origin[c] = low / 2 + high / 2;
        largest = MAX(largest, high / 2 - low / 2);
    }
    frame->scale = isnormal(largest) ? 1 / largest : 0;
}

/* By powers of the covariance of a sample of the points, whose columns all turn that way. */
static void find_longest_axis(Frame *frame, const Dissection *d, Part part)
{
    enum { SAMPLE = 1024, SQUARINGS = 5 };
    double sum[3] = {0}, m[3][3] = {0}, x[3], count = 0;
    for (int32_t k = 0; k < part.count; k += part.count / SAMPLE + 1, count++) {
        locate(x, d, frame, d->order[part.begin + k]);
        for (int i = 0; i < 3; i++) {
            sum[i] += x[i];
            for (int j = 0; j < 3; j++)
                m[i][j] += x[i] * x[j];
        }
    }
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            m[i][j] -= sum[i] * sum[j] / count;
    for (int step = 0; step < SQUARINGS; step++) {
        double trace = m[0][0] + m[1][1] + m[2][2], square[3][3];
        double scale = trace > 1e-30 ? 1 / (trace * trace) : 0;
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                square[i][j] = scale * (m[i][0] * m[0][j] + m[i][1] * m[1][j] + m[i][2] * m[2][j]);
        memcpy(m, square, sizeof m);
    }
    int longest = m[0][0] >= MAX(m[1][1], m[2][2]) ? 0 : m[1][1] >= m[2][2] ? 1 : 2;
    for (int c = 0; c < 3; c++)
        frame->direction[c][LONGEST_AXIS] = (float)m[longest][c];
}

static inline void project(float along[DIRECTIONS], const Dissection *d, const Frame *frame,
                           Part part, int32_t k)
{
    static const float is_numbering[DIRECTIONS] = {[NUMBERING] = 1};
    double x[3];
    locate(x, d, frame, d->order[part.begin + k]);
#pragma omp simd
    for (int j = 0; j < DIRECTIONS; j++)
        along[j] = (float)x[0] * frame->direction[0][j] + (float)x[1] * frame->direction[1][j] +
                   (float)x[2] * frame->direction[2][j] + (float)k * is_numbering[j];
}

static void give_keys(const Dissection *d, Part part, int slabs)
{
    Frame frame = {0};
    float along[DIRECTIONS], low[DIRECTIONS], high[DIRECTIONS], density[DIRECTIONS];
    memcpy(frame.direction, lattice, sizeof lattice);
    find_box(&frame, d, part);
    find_longest_axis(&frame, d, part);
    project(low, d, &frame, part, 0);
    memcpy(high, low, sizeof low);
    for (int32_t k = 1; k < part.count; k++) {
        project(along, d, &frame, part, k);
#pragma omp simd
        for (int j = 0; j < DIRECTIONS; j++)
            low[j] = MIN(low[j], along[j]), high[j] = MAX(high[j], along[j]);
    }
    for (int j = 0; j < DIRECTIONS; j++)
        density[j] = ((float)slabs - 0.5F) / MAX(high[j] - low[j], 1e-6F);
    for (int32_t k = 0; k < part.count; k++) {
        Keys keys;
        project(along, d, &frame, part, k);
#pragma omp simd
        for (int j = 0; j < DIRECTIONS; j++)
            keys.in[j] = (uint8_t)(int)((along[j] - low[j]) * density[j]);
        d->keys[d->order[part.begin + k]] = keys;
    }
}

static inline Keys reach_of(const Dissection *d, int32_t node)
{
    Keys reach = d->keys[node];
    for (int64_t at = d->graph->start[node]; at < d->graph->start[node + 1]; at++) {
        Keys keys = d->keys[d->graph->column[at]];
        for (int j = 0; j < DIRECTIONS; j++)
            reach.in[j] = MAX(reach.in[j], keys.in[j]);
    }
    return reach;
}

/* ---- One split ---- */

typedef struct Plane {
    int direction, slab;
    Split split;
} Plane;

static Plane best_plane(const Dissection *d, Part part, int slabs)
{
    struct {
        int32_t keys, reaches;
    } in_slab[MOST_SLABS][DIRECTIONS];
    memset(in_slab, 0, (size_t)slabs * sizeof *in_slab);
    for (int32_t k = part.begin; k < part.begin + part.count; k++) {
        Keys keys = d->keys[d->order[k]], reach = d->reach[k] = reach_of(d, d->order[k]);
        for (int j = 0; j <= NUMBERING; j++) {
            in_slab[keys.in[j]][j].keys++;
            in_slab[reach.in[j]][j].reaches++;
        }
    }
    Plane best = {0};
    double least = INFINITY;
    for (int j = 0; j <= NUMBERING; j++)
        for (int32_t t = 1, below = 0, left = 0; t < slabs; t++) {
            below += in_slab[t - 1][j].keys;
            left += in_slab[t - 1][j].reaches;
            Split split = {{left, part.count - below, below - left}};
            double cost = split_cost(split);
            if (cost < least)
                least = cost, best = (Plane){j, t, split};
        }
    return best;
}

static Separator cut_by(const Dissection *d, Part part, Plane plane)
{
    Separator s = {
        d->graph, d->side, d->mover, plane.split, d->between + part.begin, d->moved + part.begin};
    for (int32_t k = part.begin, found = 0; k < part.begin + part.count; k++) {
        int32_t node = d->order[k];
        d->side[node] = d->keys[node].in[plane.direction] >= plane.slab ? RIGHT
                        : d->reach[k].in[plane.direction] >= plane.slab ? BETWEEN
                                                                        : LEFT;
        if (d->side[node] == BETWEEN)
            s.between[found++] = node;
    }
    return s;
}

static void retire(const Dissection *d, int32_t node)
{
    d->side[node] = OUTSIDE;
    d->keys[node] = (Keys){0};
}

/* Sorts the part into its two sides and their separator. The sides are empty if it stays whole. */
static void split_part(const Dissection *d, Part part, Part sides[2])
{
    sides[LEFT] = sides[RIGHT] = (Part){0};
    if (part.count < FEWEST_TO_SPLIT)
        return;
    int slabs = MIN(MOST_SLABS, 2 * (int)sqrt(part.count) + 2);
    give_keys(d, part, slabs);
    Plane plane = best_plane(d, part, slabs);
    if (plane.slab == 0)
        return;
    Separator s = cut_by(d, part, plane);
    if (part.count >= FEWEST_TO_REFINE)
        separator_refine(&s);
    const int32_t *count = s.split.count;
    int32_t *order = d->order + part.begin, end[] = {0, count[LEFT], count[LEFT] + count[RIGHT]};
    for (int32_t k = 0; k < part.count; k++)
        s.moved[end[d->side[order[k]]]++] = order[k];
    memcpy(order, s.moved, (size_t)part.count * sizeof *order);
    for (int32_t k = end[RIGHT]; k < part.count; k++)
        retire(d, order[k]);
    sides[LEFT] = (Part){part.begin, count[LEFT]};
    sides[RIGHT] = (Part){part.begin + count[LEFT], count[RIGHT]};
}

/* ---- All of them ---- */

static void dissect(const Dissection *d, Part part)
{
    Part sides[2];
    split_part(d, part, sides);
    for (int side = LEFT; side <= RIGHT && sides[side].count > 0; side++)
        dissect(d, sides[side]);
}

void dissection_work(int thread, void *data)
{
    Dissection *d = data;
    (void)thread;
    for (int t; (t = ++d->taken) < TASKS;) {
        while (!d->is_known[t])
            sched_yield();
        if (2 * t >= TASKS) {
            dissect(d, d->task[t]);
            continue;
        }
        split_part(d, d->task[t], &d->task[2 * t]);
        d->is_known[2 * t] = d->is_known[2 * t + 1] = true;
    }
}

/* A hub, which has far more neighbours than most nodes, would seem to make every plane a poor one.
 * Hubs go last, and the rest is the first task. */
static void set_hubs_aside(Dissection *d)
{
    const Bsr *graph = d->graph;
    double many = 10 + 10 * (double)bsr_blocks(graph) / MAX(graph->rows, 1);
    int32_t count = 0, end = graph->rows;
    for (int32_t i = 0; i < graph->rows; i++) {
        bool is_hub = (double)(graph->start[i + 1] - graph->start[i]) > many;
        d->order[is_hub ? --end : count++] = i;
        if (is_hub)
            retire(d, i);
    }
    d->task[1] = (Part){0, count};
    d->is_known[1] = true;
}

int dissection_create(Dissection **created, Pool *pool, int32_t *order, const Bsr *graph,
                      Points points)
{
    Dissection *d;
    TRY(NEW_ZEROED(pool, d, 1));
    d->graph = graph, d->points = points, d->order = order;
    TRY(NEW(pool, d->keys, graph->rows));
    TRY(NEW(pool, d->reach, graph->rows));
    TRY(NEW(pool, d->side, graph->rows));
    TRY(NEW(pool, d->mover, graph->rows));
    TRY(NEW(pool, d->between, graph->rows));
    TRY(NEW(pool, d->moved, graph->rows));
    set_hubs_aside(d);
    *created = d;
    return SAAMG_OK;
}
