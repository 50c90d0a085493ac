/* LOBPCG's memory, and the vectors that it starts from. */
#include "krylov/lobpcg_blocks.h"

#include <math.h>
#include <string.h>

/* Each has a pool of its own, as they trade places and are freed one by one. */
static int create_panel(Lobpcg *l, Vector **created)
{
    Backend *backend = l->problem.backend;
    TRY(RESERVE(l->pool, l->home, l->home_room, l->homes + 1));
    Home *home = &l->home[l->homes];
    TRY(pool_nest(&home->pool, l->pool));
    TRY(backend->ops->vector_like(backend, home->pool, l->problem.root, PANEL_WIDTH, created));
    home->panel = *created;
    l->homes++;
    return SAAMG_OK;
}

void lobpcg_free_panels(Lobpcg *l, int first)
{
    for (int k = 0; k < l->homes; k++) {
        bool is_kept = false;
        for (int j = first; j < l->locked + l->active; j++)
            is_kept |= l->home[k].panel == l->panel[j];
        if (!is_kept)
            pool_release(l->home[k].pool);
    }
}

int lobpcg_create(Lobpcg *l, Pool *pool, Eigenproblem problem, int capacity)
{
    Backend *backend = problem.backend;
    *l = (Lobpcg){problem, pool, .capacity = capacity};
    Vector **work[] = {l->w, l->p, l->t};
    for (int k = 0; k < LENGTH(work) * capacity; k++)
        TRY(create_panel(l, &work[k / capacity][k % capacity]));
    TRY(create_panel(l, &l->spare));
    TRY(backend->ops->vector_like(backend, pool, problem.root, 1, &l->column));
    TRY(backend->ops->scalars(backend, pool, 1, PANEL_WIDTH, &l->sums));
    TRY(operator_widen(problem.is_buckling ? &l->h : &l->g, backend, pool, problem.other));
    return ritz_create(&l->ritz, pool, BLOCKS * capacity * PANEL_WIDTH);
}

int lobpcg_follow(Lobpcg *l, Pool *pool, const Operator *k, Preconditioner *b,
                  const Projection *projection)
{
    l->b = b;
    l->projection = projection;
    l->takes_panels = b->widen;
    if (l->takes_panels)
        TRY(b->widen(b, pool, PANEL_WIDTH, &l->b));
    return operator_widen(l->problem.is_buckling ? &l->g : &l->h, l->problem.backend, pool, k);
}

/* ---- Start vectors ---- */

/* B times the other matrix times noise, which leaves mostly the lowest modes. Noise that has no
 * mass beside the Ritz vectors shows that there are no more, and gives zeros. */
static void draw_random(Lobpcg *l, int from, Vector *v)
{
    const Eigenproblem *e = &l->problem;
    double removed[2][PANEL_WIDTH], has_mass[PANEL_WIDTH];
    for (int k = from; k < PANEL_WIDTH; k++) {
        e->backend->ops->randomize(e->backend, l->drawn++ * e->dofs + e->first_dof, l->column);
        backend_copy_columns(e->backend, l->column, 0, 1, l->spare, k);
    }
    e->backend->ops->convert(e->backend, 1, e->inverse_root, l->spare, v);
    panel_confine(l, v);
    for (int pass = 0; pass < 2; pass++)
        block_deflate_once(l, (Panels){1, &v}, ritz_panels(l), removed[pass]);
    operator_multiply(e->backend, e->is_buckling ? l->h : l->g, 1, v, NULL, l->t[0]);
    const double *squares = panel_dots(l, v, l->t[0]);
    for (int k = 0; k < PANEL_WIDTH; k++)
        has_mass[k] =
            k >= from && (e->is_buckling || fabs(squares[k]) > LEAST_REMAINDER * removed[0][k]);
    panel_scale(l, l->t[0], has_mass, 0, l->spare);
    panel_precondition(l, l->spare, v);
}

void lobpcg_draw_load(Lobpcg *l, bool is_inertial, Vector *f)
{
    const Eigenproblem *e = &l->problem;
    Backend *backend = e->backend;
    Panels y = {ritz_panels(l), l->panel};
    backend->ops->randomize(backend, e->first_dof, f);
    backend->ops->convert(backend, 1, is_inertial ? e->inverse_root : e->root, f, f);
    backend_copy_columns(backend, f, 0, 1, l->spare, 0);
    if (is_inertial) {
        operator_multiply(backend, l->g, 1, l->spare, NULL, l->t[0]);
        swap_vectors(&l->spare, &l->t[0]);
        backend_copy_columns(backend, l->spare, 0, 1, f, 0);
    }
    double drawn = panel_dots(l, l->spare, l->spare)[0];
    backend_gram_panels(backend, y, (Panels){1, &l->spare}, y.count, l->overlap);
    for (int k = 0; k < y.count * PANEL_WIDTH * PANEL_WIDTH; k++)
        l->overlap[k] *= l->pair[k / PANEL_WIDTH].standing == RITZ_VECTOR;
    backend_update_panels(backend, y, l->overlap, 0, (Panels){1, l->t});
    operator_multiply(backend, l->g, y.count > 0, l->t[0], NULL, l->spare);
    backend_copy_columns(backend, l->spare, 0, 1, l->column, 0);
    backend->ops->axpby(backend, -1, l->column, 1, f);
    projection_apply(l->projection, f);

    /* Ritz vectors that span all leave only rounding, which is not balanced. K's forces are. */
    backend_copy_columns(backend, f, 0, 1, l->spare, 0);
    if (is_inertial && panel_dots(l, l->spare, l->spare)[0] < LEAST_REMAINDER * drawn) {
        backend->ops->randomize(backend, e->first_dof, f);
        backend->ops->convert(backend, 1, e->inverse_root, f, f);
        projection_apply(l->projection, f);
        backend_copy_columns(backend, f, 0, 1, l->spare, 0);
        operator_multiply(backend, l->h, 1, l->spare, NULL, l->t[0]);
        backend_copy_columns(backend, l->t[0], 0, 1, f, 0);
        projection_apply(l->projection, f);
    }
    projection_apply(l->projection, f);
}

/* Gives a panel new vectors from that column on. */
static int start_columns(Lobpcg *l, int panel, int from)
{
    const Eigenproblem *e = &l->problem;
    int first_guess = l->drawn, guesses = MAX(0, MIN(e->guesses - l->drawn, PANEL_WIDTH - from));
    double factors[PANEL_WIDTH], removed[PANEL_WIDTH];
    l->drawn += guesses;
    if (from + guesses < PANEL_WIDTH)
        draw_random(l, from + guesses, l->w[0]);
    for (int k = 0; k < guesses; k++) {
        TRY(e->guess(e->data, first_guess + k, l->column));
        projection_apply(l->projection, l->column);
        backend_copy_columns(e->backend, l->column, 0, 1, l->w[0], from + k);
    }
    e->backend->ops->largest(e->backend, l->w[0], factors);
    comm_reduce_unchecked(e->backend->comm, REDUCE_MAX, PANEL_WIDTH, factors);
    for (int k = 0; k < PANEL_WIDTH; k++)
        factors[k] = isnormal(factors[k]) ? 1 / factors[k] : 0;
    panel_scale(l, l->w[0], factors, 0, l->spare);
    block_deflate(l, (Panels){1, &l->spare}, true, removed);
    backend_copy_columns(e->backend, l->spare, from, PANEL_WIDTH - from, l->panel[panel], from);
    for (int k = from; k < PANEL_WIDTH; k++)
        l->pair[panel * PANEL_WIDTH + k] =
            (Eigenpair){k < from + guesses ? GIVEN : DRAWN, .removed = removed[k]};
    return SAAMG_OK;
}

static int add_panel(Lobpcg *l)
{
    int panels = l->locked + l->active + 1, columns = panels * PANEL_WIDTH;
    TRY(RESERVE(l->pool, l->panel, l->panel_room, panels));
    TRY(RESERVE(l->pool, l->pair, l->pair_room, columns));
    TRY(RESERVE(l->pool, l->overlap, l->overlap_room,
                (int64_t)(columns + BLOCKS * MOST_COLUMNS) * l->capacity * PANEL_WIDTH));
    TRY(create_panel(l, &l->panel[panels - 1]));
    TRY(comm_agree(l->problem.backend->comm));
    memset(l->pair + columns - PANEL_WIDTH, 0, PANEL_WIDTH * sizeof *l->pair);
    l->active++;
    return SAAMG_OK;
}

/* The empty columns are always the last. */
int lobpcg_fill(Lobpcg *l, int panels)
{
    while (l->active < panels)
        TRY(add_panel(l));
    for (int j = 0; j < l->active * PANEL_WIDTH; j++)
        if (lobpcg_window(l)[j].standing == EMPTY)
            TRY(start_columns(l, l->locked + j / PANEL_WIDTH, j % PANEL_WIDTH));
    return SAAMG_OK;
}

void lobpcg_forget(Lobpcg *l, int kept)
{
    for (int j = kept; j < l->active * PANEL_WIDTH; j++)
        lobpcg_window(l)[j].standing = EMPTY;
    memset(l->ritz.h, 0, (size_t)(l->ritz.order * l->ritz.order) * sizeof *l->ritz.h);
    memset(l->ritz.g, 0, (size_t)(l->ritz.order * l->ritz.order) * sizeof *l->ritz.g);
    l->moved = 0;
}
