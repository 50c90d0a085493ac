#include "krylov/lobpcg_blocks.h"
#include "sparse/cholesky.h"

#include <math.h>
#include <string.h>

/* A column of P must keep this share of its square, as its products are not computed afresh. */
#define LEAST_STEP 1e-4

/* A relative error in θ that the locked vectors' own may soon hide. */
#define CLOSE 1e-3

/* The shift that makes K + σ M definite is at least the first share of a vector's stiffness, and
 * at most the second times the lowest θ, whose digits it costs. */
#define LEAST_SHIFT 1e-12
#define MOST_SHIFT 1e6

/* How far a Ritz vector may be from orthogonal to the locked ones, and its square from one. */
#define MOST_DRIFT 1e-9
#define MOST_STRETCH 1e-3

enum { MENDING_STEPS = 3 };

/* ---- Gram matrices ---- */

static int index_of(const Lobpcg *l, int block, int column)
{
    return block * l->capacity * PANEL_WIDTH + column;
}

/* Some of the blocks, side by side. */
typedef struct Basis {
    int count;
    Vector *panel[BLOCKS * MOST_WINDOW];
    int index[BLOCKS * MOST_WINDOW]; /* of each one's first column, in the Ritz matrices */
} Basis;

static void basis_add(Basis *basis, const Lobpcg *l, int block)
{
    Vector *const *panel = block == X ? window_of(l).panel : block == W ? l->w : l->p;
    for (int j = 0; j < (block == P ? l->moved : l->active); j++) {
        basis->index[basis->count] = index_of(l, block, j * PANEL_WIDTH);
        basis->panel[basis->count++] = panel[j];
    }
}

static int basis_index(const Basis *basis, int column)
{
    return basis->index[column / PANEL_WIDTH] + column % PANEL_WIDTH;
}

/* Enters the products of a basis with its last block, which `op` takes to `images`. */
static void enter_products(Lobpcg *l, Basis *basis, const Operator *op, Vector **images,
                           double *matrix)
{
    int before = basis->count - l->active, columns = l->active * PANEL_WIDTH, n = l->ritz.order;
    block_multiply_by(l, op, (Panels){l->active, basis->panel + before}, images);
    backend_gram_panels(l->problem.backend, (Panels){basis->count, basis->panel},
                        (Panels){l->active, images}, before, l->overlap);
    for (int e = 0; e < basis->count * PANEL_WIDTH * columns; e++) {
        int i = basis_index(basis, e / columns), j = basis->index[before] + e % columns;
        matrix[i * n + j] = matrix[j * n + i] = l->overlap[e];
    }
}

static double diagonal_of(const Lobpcg *l, const double *matrix, int block, int column)
{
    return matrix[index_of(l, block, column) * (l->ritz.order + 1)];
}

/* A failure on a device, or in a callback, shows as a NaN. */
static int require_finite(const Lobpcg *l)
{
    Comm *comm = l->problem.backend->comm;
    double poison = 0;
    TRY(comm_agree(comm));
    for (int e = 0; e < l->ritz.order * l->ritz.order; e++)
        poison += 0 * l->ritz.h[e] + 0 * l->ritz.g[e];
    if (poison != 0)
        return FAIL(comm->env, SAAMG_ERROR_INPUT, "the modes overflow; choose other units");
    return SAAMG_OK;
}

/* ---- Residuals ---- */

static void forget_steps(Lobpcg *l)
{
    for (int j = 0; j < l->moved * PANEL_WIDTH; j++)
        ritz_drop(&l->ritz, index_of(l, P, j));
}

/* A step cannot raise a value, unless rounding has built up in the products of P with itself. */
static void find_values(Lobpcg *l, int panel, double *minus_values)
{
    const Eigenproblem *e = &l->problem;
    e->backend->ops->convert(e->backend, 1, e->root, window_of(l).panel[panel], l->spare);
    const double *stiffness = panel_dots(l, l->spare, l->spare);
    for (int k = 0, j = panel * PANEL_WIDTH; k < PANEL_WIDTH; k++, j++) {
        Eigenpair *pair = &lobpcg_window(l)[j];
        double former = pair->iterations > 1 ? pair->value : INFINITY;
        pair->square = diagonal_of(l, l->ritz.g, X, j);
        double inverse = isnormal(pair->square) ? 1 / pair->square : 0;
        pair->value = diagonal_of(l, l->ritz.h, X, j) * inverse;
        pair->stiffness = stiffness[k] * fabs(inverse * (e->is_buckling ? pair->value : 1));
        minus_values[k] = -pair->value;
        if (pair->value > former + FREE_ENERGY * pair->stiffness + MOST_DRIFT * fabs(former))
            forget_steps(l);
    }
}

/* R −= G Y Yᵀ R, in the panels that are close to their end. The locked Y are not exact, and no step
 * can remove that part of a residual. */
static void deflate_residuals(Lobpcg *l)
{
    Panels y = {l->locked, l->panel}, r = {0, l->w};
    const Eigenpair *first = lobpcg_window(l);
    for (; r.count < l->active &&
           first->change <= fmax(CLOSE * fabs(first->value), FREE_ENERGY * first->stiffness);
         first += PANEL_WIDTH)
        r.count++;
    if (y.count == 0 || r.count == 0)
        return;
    backend_gram_panels(l->problem.backend, y, r, y.count, l->overlap);
    backend_update_panels(l->problem.backend, y, l->overlap, 0, (Panels){r.count, l->t});
    for (int j = 0; j < r.count; j++) {
        operator_multiply(l->problem.backend, l->g, -1, l->t[j], l->w[j], l->spare);
        swap_vectors(&l->spare, &l->w[j]);
    }
}

/* Turns a panel of residuals into W. In buckling, H − θ G is about |θ| times K. */
static void find_changes(Lobpcg *l, int panel)
{
    panel_precondition(l, l->w[panel], l->spare);
    const double *energies = panel_dots(l, l->w[panel], l->spare);
    for (int k = 0; k < PANEL_WIDTH; k++) {
        Eigenpair *pair = &lobpcg_window(l)[panel * PANEL_WIDTH + k];
        double scale = l->problem.is_buckling ? fabs(pair->value) : 1;
        eigenpair_note(pair, energies[k] == 0 ? 0 : fabs(energies[k] / pair->square) / scale);
    }
    swap_vectors(&l->w[panel], &l->spare);
}

/* Rounding can pass for a little mass, or for a step towards the locked vectors, and the Ritz step
 * then magnifies it, and moves it to the front. Says whether the window had any of those, which has
 * been removed. */
static bool purge(Lobpcg *l)
{
    Panels y = {l->locked, l->panel};
    int checked = l->is_careful ? l->active : 1, columns = checked * PANEL_WIDTH,
        rank = lobpcg_rank(l);
    bool has_drifted = false;
    if (l->locked == 0)
        return false;
    backend_gram_panels(l->problem.backend, y, (Panels){checked, l->t}, y.count, l->overlap);
    for (int e = 0; e < y.count * PANEL_WIDTH * columns; e++) {
        has_drifted |= e % columns < rank && fabs(l->overlap[e]) > MOST_DRIFT;
        l->overlap[e] *= -1;
    }
    if (has_drifted) {
        backend_update_panels(l->problem.backend, y, l->overlap, 1,
                              (Panels){checked, window_of(l).panel});
        lobpcg_forget(l, l->active * PANEL_WIDTH);
    }
    return has_drifted;
}

/* A Ritz vector that proves not to have its length was made of rounding, and so are those after it.
 */
static void demote(Lobpcg *l)
{
    bool is_spoilt = false;
    for (int j = 0, rank = lobpcg_rank(l); j < rank; j++) {
        is_spoilt |= fabs(lobpcg_window(l)[j].square - 1) > MOST_STRETCH;
        if (is_spoilt)
            lobpcg_window(l)[j] = (Eigenpair){DRAWN, .removed = INFINITY};
    }
}

/* A start vector with neither energy nor mass, as the twist of a free straight beam, has a value
 * that is all rounding. */
static void discard_weightless(Lobpcg *l)
{
    Eigenpair *pair = lobpcg_window(l);
    double least = INFINITY;
    for (int j = 0; j < l->active * PANEL_WIDTH; j++)
        least = pair[j].square > 0 ? fmin(least, pair[j].stiffness) : least;
    for (int j = lobpcg_rank(l); j < l->active * PANEL_WIDTH; j++)
        if (pair[j].square == 0 || (fabs(pair[j].value) <= FREE_ENERGY * pair[j].stiffness &&
                                    LEAST_SHIFT * pair[j].stiffness > least))
            pair[j] = (Eigenpair){pair[j].standing, .removed = INFINITY};
}

/* A step in a nearly dependent basis may give right values, and vectors that are not quite
 * orthonormal. The next ones mend that, unless it is the rounding of the products themselves. */
static void check_angles(Lobpcg *l)
{
    double skew = 0;
    for (int i = 0, rank = lobpcg_rank(l); i < rank; i++)
        for (int j = 0; j <= i; j++)
            skew = fmax(skew, fabs(l->ritz.g[i * l->ritz.order + j] - (i == j)));
    l->skewed = skew > MOST_DRIFT && l->skewed < MENDING_STEPS ? l->skewed + 1 : 0;
}

int lobpcg_assess(Lobpcg *l)
{
    Basis basis = {0};
    basis_add(&basis, l, P);
    basis_add(&basis, l, X);
    enter_products(l, &basis, l->g, l->t, l->ritz.g);
    if (purge(l)) {
        basis = (Basis){0};
        basis_add(&basis, l, X);
        enter_products(l, &basis, l->g, l->t, l->ritz.g);
    }
    enter_products(l, &basis, l->h, l->w, l->ritz.h);
    for (int j = 0; j < l->active; j++) {
        double minus_values[PANEL_WIDTH];
        find_values(l, j, minus_values);
        panel_scale(l, l->t[j], minus_values, 1, l->w[j]);
    }
    demote(l);
    if (!l->problem.is_buckling)
        discard_weightless(l);
    check_angles(l);
    deflate_residuals(l);
    for (int j = 0; j < l->active; j++)
        find_changes(l, j);
    return require_finite(l);
}

/* ---- Locking ---- */

static void rotate_panels(Vector **panel, int count)
{
    for (int j = 0; j + 1 < count; j++)
        swap_vectors(&panel[j], &panel[j + 1]);
}

/* What P has of the locked panel goes, too. */
void lobpcg_lock(Lobpcg *l)
{
    Ritz *r = &l->ritz;
    int n = r->order, steps = MAX(l->moved - 1, 0), columns = steps * PANEL_WIDTH;
    double squares[MOST_COLUMNS];
    memset(r->rows, 0, (size_t)(n * n) * sizeof *r->rows);
    for (int j = 0; j < (l->active - 1) * PANEL_WIDTH; j++)
        r->rows[j * n + j + PANEL_WIDTH] = 1;
    for (int j = 0; j < columns; j++) {
        int step = index_of(l, P, j);
        squares[j] = diagonal_of(l, r->g, P, j + PANEL_WIDTH);
        r->rows[step * n + step + PANEL_WIDTH] = 1;
        for (int i = 0; i < PANEL_WIDTH; i++)
            r->rows[step * n + i] = l->overlap[i * columns + j] =
                -r->g[i * n + step + PANEL_WIDTH] / r->g[i * n + i];
    }
    ritz_change_basis(r);
    for (int j = 0; j < columns; j++)
        if (diagonal_of(l, r->g, P, j) < LEAST_STEP * squares[j])
            ritz_drop(r, index_of(l, P, j));
    rotate_panels(l->p, l->active);
    rotate_panels(l->w, l->active);
    if (steps > 0)
        backend_update_panels(l->problem.backend, (Panels){1, window_of(l).panel}, l->overlap, 1,
                              (Panels){steps, l->p});
    l->moved = steps;
    l->locked++;
    l->active--;
}

/* ---- The step ---- */

/* Between the window's lowest and highest values, so that neither end loses many digits. */
static double choose_shift(const Lobpcg *l)
{
    double low = INFINITY, high = 0, negative = 0;
    for (int j = 0; j < l->active * PANEL_WIDTH; j++) {
        const Eigenpair *pair = &lobpcg_window(l)[j];
        if (!(pair->square > 0))
            continue;
        low = fmin(low, fmax(fabs(pair->value), LEAST_SHIFT * pair->stiffness));
        high = fmax(high, pair->value);
        negative = fmax(negative, -pair->value);
    }
    double shift = fmax(4 * negative, low * fmin(sqrt(fmax(high / low, 1)), MOST_SHIFT));
    return isnormal(shift) ? shift : 1;
}

static void drop_noise(Lobpcg *l, int block, int column, double shift, double removed)
{
    double left = diagonal_of(l, l->ritz.g, block, column) +
                  (shift > 0 ? fabs(diagonal_of(l, l->ritz.h, block, column)) / shift : 0);
    if (fabs(left) >= LEAST_REMAINDER * removed)
        return;
    ritz_drop(&l->ritz, index_of(l, block, column));
    l->is_careful |= block == W;
}

/* An inner product that is not definite may be the fault of P, whose products are not fresh, or of
 * a rigid motion to which rounded entries give a little negative energy. */
static int find_ritz_vectors(Lobpcg *l, double shift)
{
    Env *env = l->problem.backend->comm->env;
    int preferred = index_of(l, W, 0);
    RitzOutcome outcome = ritz_find(&l->ritz, shift, preferred);
    if (outcome != RITZ_FOUND) {
        forget_steps(l);
        outcome = ritz_find(&l->ritz, shift, preferred);
    }
    while (outcome == RITZ_INDEFINITE && shift > 0 &&
           shift < NEGATIVE_ENERGY * lobpcg_window(l)->stiffness)
        outcome = ritz_find(&l->ritz, shift *= 10, preferred);
    if (outcome == RITZ_NEGATIVE_G)
        return FAIL(env, SAAMG_ERROR_INPUT,
                    "the mass is not positive semi-definite: some motion has a negative kinetic "
                    "energy");
    return outcome == RITZ_FOUND ? SAAMG_OK : lobpcg_refuse_stiffness(env);
}

/* Adds the coefficients of a basis for the window's new vectors to a matrix, and returns its end.
 */
static double *copy_coefficients(const Lobpcg *l, const Basis *basis, double *c)
{
    for (int i = 0; i < basis->count * PANEL_WIDTH; i++)
        for (int j = 0; j < l->active * PANEL_WIDTH; j++)
            *c++ = l->ritz.rows[j * l->ritz.order + basis_index(basis, i)];
    return c;
}

/* P = [W P] C, and then X = X C + P. */
static void move_vectors(Lobpcg *l)
{
    Backend *backend = l->problem.backend;
    int columns = l->active * PANEL_WIDTH;
    Basis steps = {0}, ends = {0};
    basis_add(&steps, l, W);
    basis_add(&steps, l, P);
    copy_coefficients(l, &steps, l->overlap);
    backend_update_panels(backend, (Panels){steps.count, steps.panel}, l->overlap, 0,
                          (Panels){l->active, l->t});
    for (int j = 0; j < l->active; j++)
        swap_vectors(&l->p[j], &l->t[j]);
    l->moved = l->active;

    basis_add(&ends, l, X);
    double *identity = copy_coefficients(l, &ends, l->overlap);
    for (int e = 0; e < columns * columns; e++)
        identity[e] = e % (columns + 1) == 0;
    basis_add(&ends, l, P);
    backend_update_panels(backend, (Panels){ends.count, ends.panel}, l->overlap, 0,
                          (Panels){l->active, l->w});
    for (int j = 0; j < l->active; j++)
        swap_vectors(&window_of(l).panel[j], &l->w[j]);
}

static void move_matrices(Lobpcg *l)
{
    Ritz *r = &l->ritz;
    int n = r->order, columns = l->active * PANEL_WIDTH, first = index_of(l, W, 0);
    memset(r->rows + columns * n, 0, (size_t)((n - columns) * n) * sizeof *r->rows);
    for (int j = 0; j < columns; j++)
        memcpy(r->rows + index_of(l, P, j) * n + first, r->rows + j * n + first,
               (size_t)(n - first) * sizeof *r->rows);
    ritz_change_basis(r);
}

int lobpcg_descend(Lobpcg *l)
{
    double removed[MOST_COLUMNS], shift = l->problem.is_buckling ? 0 : choose_shift(l);
    int columns = l->active * PANEL_WIDTH;
    Eigenpair *pair = lobpcg_window(l);
    Basis basis = {0};
    block_deflate(l, (Panels){l->active, l->w}, l->is_careful, removed);
    basis_add(&basis, l, X);
    basis_add(&basis, l, P);
    basis_add(&basis, l, W);
    enter_products(l, &basis, l->h, l->t, l->ritz.h);
    enter_products(l, &basis, l->g, l->t, l->ritz.g);
    TRY(require_finite(l));

    l->is_careful = false;
    for (int j = 0; j < columns; j++) {
        drop_noise(l, X, j, shift, pair[j].removed);
        drop_noise(l, W, j, shift, removed[j]);
    }
    TRY(find_ritz_vectors(l, shift));
    l->spread = fmax(l->spread, l->ritz.spread);
    for (int j = 0; j < columns; j++) {
        l->is_careful |= !l->ritz.used[index_of(l, W, j)];
        pair[j].standing = j < l->ritz.count ? RITZ_VECTOR : EMPTY;
        pair[j].removed = 0;
        pair[j].iterations++;
    }
    move_vectors(l);
    move_matrices(l);
    return SAAMG_OK;
}

int lobpcg_refuse_stiffness(Env *env)
{
    return FAIL(env, SAAMG_ERROR_INDEFINITE,
                "the stiffness is not positive semi-definite, so it has no lowest modes; look for "
                "inverted elements, or a prestress past the buckling load");
}
