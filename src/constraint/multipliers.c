#include "constraint/multipliers.h"

#include "matrix/skew.h"

/* No model has a longer chain of rigid bodies. */
enum { FARTHEST = 64 };

typedef struct Listing {
    const Matrix *a;
    uint32_t *zeros; /* [extended nodes] a bit for each free unknown with a zero on the diagonal */
    TermList list;
    Pool *pool;
} Listing;

static int list_block(Listing *l, int32_t i, int64_t k)
{
    const Symmetric *a = &l->a->rows;
    int32_t j = a->column[k];
    int64_t b = a->block, rows = halo_global(&l->a->halo, i) * b;
    int64_t columns = halo_global(&l->a->halo, j) * b;
    for (int64_t e = 0; (l->zeros[i] | l->zeros[j]) && e < b * b; e++) {
        int64_t p = e / b, q = e % b;
        double value = symmetric_block(a, k)[e];
        if (value != 0 && l->zeros[i] >> p & 1)
            TRY(terms_add(&l->list, l->pool, (Term){rows + p, columns + q, value}));
        if (value != 0 && j < i && l->zeros[j] >> q & 1)
            TRY(terms_add(&l->list, l->pool, (Term){columns + q, rows + p, value}));
    }
    return SAAMG_OK;
}

/* Says whether there are any, and all in symmetric rows. */
static int mark_zeros(Listing *l, const System *system, bool *are_candidates)
{
    const Matrix *a = l->a;
    int b = a->rows.block;
    int64_t found[2] = {0};
    double *skew;
    TRY(NEW_ZEROED(l->pool, l->zeros, halo_extent(&a->halo)));
    TRY(NEW_ZEROED(l->pool, skew, matrix_dofs(a)));
    skew_add_sizes(a, skew);
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        if (!system->supports.constrained[dof] && matrix_diagonal(a, dof) == 0) {
            l->zeros[dof / b] |= 1u << dof % b;
            found[skew[dof] != 0] = true;
        }
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, LENGTH(found), found));
    *are_candidates = found[0] && !found[1];
    return halo_fill(&a->halo, sizeof *l->zeros, l->zeros);
}

static int list_rows(Listing *l)
{
    const Symmetric *a = &l->a->rows;
    for (int32_t i = 0; i < a->nodes; i++) {
        TRY(list_block(l, i, i));
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            TRY(list_block(l, i, k));
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            TRY(list_block(l, i, k));
    }
    return SAAMG_OK;
}

/* Of the unknowns with a zero on the diagonal, from all others; or -1. */
typedef struct Distances {
    IdMap zeros;
    int *distance;
} Distances;

static int distance_of(const Distances *d, int64_t dof)
{
    int32_t k = idmap_find(&d->zeros, dof);
    return k < 0 ? 0 : d->distance[k];
}

static int measure_distances(Distances *d, const TermList *rows)
{
    for (int64_t k = 0; k < rows->count; k++)
        TRY(idmap_add(&d->zeros, rows->term[k].row, NULL));
    TRY(NEW(d->zeros.pool, d->distance, d->zeros.count));
    for (int32_t k = 0; k < d->zeros.count; k++)
        d->distance[k] = -1;
    for (int32_t front = 0, reached = 0; front < FARTHEST && reached < d->zeros.count; front++)
        for (int64_t k = 0; k < rows->count; k++) {
            int *own = &d->distance[idmap_find(&d->zeros, rows->term[k].row)];
            if (*own < 0 && distance_of(d, rows->term[k].dof) == front) {
                *own = front + 1;
                reached++;
            }
        }
    return SAAMG_OK;
}

/* Keeps the rows at an odd distance, if each entry joins one of those and one at an even distance.
 */
static int keep_multipliers(TermList *rows, Env *env, const TermList *beside)
{
    SCOPED Pool scratch = {env};
    Distances d = {{&scratch}};
    int64_t kept = 0;
    bool fits = true;
    TRY(measure_distances(&d, rows));
    for (int64_t k = 0; k < rows->count; k++) {
        int own = distance_of(&d, rows->term[k].row), other = distance_of(&d, rows->term[k].dof);
        fits &= own > 0 && other >= 0 && (own + other) % 2;
        if (own % 2)
            rows->term[kept++] = rows->term[k];
    }
    for (int64_t k = 0; k < beside->count; k++)
        fits &= distance_of(&d, beside->term[k].dof) % 2 == 0;
    rows->count = fits ? kept : 0;
    return SAAMG_OK;
}

int multipliers_find(TermList *c, Pool *pool, const System *system, const TermList *beside)
{
    SCOPED Pool scratch = {pool->env};
    Listing l = {&system->matrix, .pool = &scratch};
    bool are_candidates;
    TRY(mark_zeros(&l, system, &are_candidates));
    if (are_candidates)
        TRY(list_rows(&l));
    TRY(terms_gather(c, pool, system->comm, &l.list));
    return keep_multipliers(c, pool->env, beside);
}
