/* The mid-side nodes of a quadratic mesh, told by its graph and its coordinates, and the weights
 * that interpolate them from the vertices.
 *
 * This is both C and OpenCL C. Its includer defines FORMULA, GLOBAL, the type Offset of a row's
 * start, and an Edge that has a `node`. */
#ifndef BACKEND_MIDSIDE_H
#define BACKEND_MIDSIDE_H

/* A mid-side node lies within the first share of its edge's length from the edge's middle. Within
 * the second, the edge is straight. Both are squared. */
#define MOST_BULGE (0.15 * 0.15)
#define LEAST_BULGE (1e-6 * 1e-6)

/* In the place of the second, among coordinates that were recovered from the matrix. */
#define DISTORTED_BULGE (0.05 * 0.05)

/* The ends of its edge have no fewer neighbours than it, and among them at least this share of its
 * own: all, unless the caller left zeros out. */
#define SHARED 0.75

/* Nodes lie in a plane if their spread across it, squared, is below this share of the whole. */
#define FLAT 1e-4

/* A node with more neighbours is taken for a vertex. */
enum { MOST_NEIGHBOURS = 128 };

typedef struct Survey {
    int nodes, dim, is_distorted;
    GLOBAL const double *point; /* [extended nodes][dim] */
    GLOBAL const int *degree;   /* [extended nodes] */
    GLOBAL const Offset *start;
    GLOBAL const Edge *edge;
    /* As border_fetch_neighbours gives them, or NULL until then. */
    GLOBAL const Offset *ghost_start;
    GLOBAL const int *ghost_neighbour;
} Survey;

/* The ends of a mid-side node's edge, or -1 for a vertex. */
typedef struct Ends {
    int first, second;
} Ends;

FORMULA GLOBAL const double *point_of(const Survey *s, Offset i)
{
    return s->point + (size_t)i * (size_t)s->dim;
}

/* They ascend with k. */
FORMULA int neighbour_of(const Survey *s, int i, int k)
{
    return i < s->nodes ? s->edge[s->start[i] + k].node
                        : s->ghost_neighbour[s->ghost_start[i - s->nodes] + k];
}

/* The square of i's distance from the middle of the ends, over that of theirs. */
FORMULA double bulge_of(const Survey *s, int i, Ends ends)
{
    GLOBAL const double *x = point_of(s, i), *a = point_of(s, ends.first),
                        *b = point_of(s, ends.second);
    double off = 0, length = 0;
    for (int d = 0; d < s->dim; d++) {
        off += (x[d] - (a[d] + b[d]) / 2) * (x[d] - (a[d] + b[d]) / 2);
        length += (a[d] - b[d]) * (a[d] - b[d]);
    }
    return length > 0 ? off / length : INFINITY;
}

FORMULA double least_bulge(const Survey *s)
{
    return s->is_distorted ? DISTORTED_BULGE : LEAST_BULGE;
}

/* A ghost passes for as long as its neighbours are not known. */
FORMULA bool shares_neighbours(const Survey *s, int i, int end)
{
    int shared = 0;
    if (end >= s->nodes && !s->ghost_start)
        return true;
    for (int m = 0, n = 0; m < s->degree[i] && n < s->degree[end];) {
        int own = neighbour_of(s, i, m), other = neighbour_of(s, end, n);
        shared += own == other;
        m += own <= other;
        n += other <= own;
    }
    return shared >= SHARED * s->degree[i];
}

/* A regular or thin mesh has several pairs around a node. A pair wins if it is clearly straighter,
 * or else better connected. */
FORMULA Ends find_ends(const Survey *s, int i)
{
    GLOBAL const int *degree = s->degree;
    int candidate[MOST_NEIGHBOURS], count = 0, best = 0;
    double least = MOST_BULGE;
    Ends ends = {-1, -1};
    if (degree[i] > MOST_NEIGHBOURS)
        return ends;
    for (int k = 0; k < degree[i]; k++) {
        int j = s->edge[s->start[i] + k].node;
        if (degree[j] >= degree[i])
            candidate[count++] = j;
    }
    for (int m = 1; m < count; m++)
        for (int n = 0; n < m; n++) {
            Ends pair = {candidate[n], candidate[m]};
            int score = MIN(degree[pair.first], degree[pair.second]);
            double bulge = MAX(least_bulge(s), bulge_of(s, i, pair));
            bool wins = 2 * bulge < least || (bulge < MIN(2 * least, MOST_BULGE) && score > best);
            if (wins && shares_neighbours(s, i, pair.first) &&
                shares_neighbours(s, i, pair.second)) {
                ends = pair;
                best = score;
                least = bulge;
            }
        }
    return ends;
}

/* The k-th node to try. Steps of the golden ratio fall in with no period of the numbering. */
FORMULA int sample_node(const Survey *s, int k)
{
    return (int)((unsigned)k * 2654435769U * 0x1p-32 * s->nodes);
}

/* Whether a node is one of the coarse level's. `constrained` has a bit for each such unknown. */
FORMULA bool is_kept(const Survey *s, int i, Ends ends, unsigned constrained)
{
    return ends.first < 0 && s->degree[i] > 1 && constrained != (1U << s->dim) - 1;
}

/* ---- Weights ---- */

/* Each end weighs a half, and a vertex is both of its own. The mean of its ends would strain a
 * curved edge under a rotation, so there all the vertices around make up for the bulge, with the
 * least weights that sum to zero. Those are linear in the position. */
typedef struct Stencil {
    Ends ends;
    bool is_curved;
    double centre[3], slope[3];
} Stencil;

/* For a neighbour j of the stencil's node. */
FORMULA bool is_in_stencil(const Stencil *stencil, GLOBAL const Ends *ends, int j)
{
    return j == stencil->ends.first || j == stencil->ends.second ||
           (stencil->is_curved && ends[j].first < 0);
}

FORMULA double weight_in_stencil(const Survey *s, const Stencil *stencil, int j)
{
    double weight = 0.5 * ((j == stencil->ends.first) + (j == stencil->ends.second));
    for (int d = 0; stencil->is_curved && d < s->dim; d++)
        weight += (point_of(s, j)[d] - stencil->centre[d]) * stencil->slope[d];
    return weight;
}

/* Replaces x with spread⁻¹ x, unless the spread is flat. */
FORMULA bool solve_spread(int dim, double spread[3][3], double *x)
{
    double whole = spread[0][0] + spread[1][1] + spread[2][2];
    for (int p = 0; p < dim; p++) {
        if (!(spread[p][p] > FLAT * whole))
            return false;
        for (int r = 0; r < dim; r++) {
            double factor = r == p ? 0 : spread[r][p] / spread[p][p];
            for (int q = 0; q < dim; q++)
                spread[r][q] -= factor * spread[p][q];
            x[r] -= factor * x[p];
        }
    }
    for (int p = 0; p < dim; p++)
        x[p] /= spread[p][p];
    return true;
}

FORMULA void find_stencil(Stencil *stencil, const Survey *s, GLOBAL const Ends *ends, int i)
{
    Ends own = ends[i];
    *stencil = (Stencil){{own.first < 0 ? i : own.first, own.first < 0 ? i : own.second},
                         own.first >= 0 && bulge_of(s, i, own) > least_bulge(s)};
    double spread[3][3] = {{0}}, count = 0;
    if (!stencil->is_curved)
        return;
    for (int k = 0; k < s->degree[i]; k++) {
        int j = neighbour_of(s, i, k);
        if (!is_in_stencil(stencil, ends, j))
            continue;
        /* Welford's update of the mean and of the moments about it. */
        double arm[3] = {0};
        count++;
        for (int p = 0; p < s->dim; p++) {
            arm[p] = point_of(s, j)[p] - stencil->centre[p];
            stencil->centre[p] += arm[p] / count;
        }
        for (int p = 0; p < s->dim; p++)
            for (int q = 0; q < s->dim; q++)
                spread[p][q] += (1 - 1 / count) * arm[p] * arm[q];
    }
    for (int d = 0; d < s->dim; d++)
        stencil->slope[d] =
            point_of(s, i)[d] - (point_of(s, own.first)[d] + point_of(s, own.second)[d]) / 2;
    stencil->is_curved = solve_spread(s->dim, spread, stencil->slope);
}

#endif
