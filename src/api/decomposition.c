#include "api/decomposition.h"

#include "matrix/recall.h"

#include <string.h>

static bool has_subdomains(const Decomposition *d)
{
    return d->subdomain->whole;
}

static bool has_values(const Decomposition *d)
{
    return d->subdomain->system.value_version == d->whole->value_version;
}

const System *decomposition_system(const Decomposition *d, int thread)
{
    return has_subdomains(d) ? &d->subdomain[thread].system : d->whole;
}

int decomposition_take_matrix(Matrix *own, Pool *pool, const Decomposition *d, int thread,
                              const Matrix *whole)
{
    *own = *whole;
    return has_subdomains(d) ? subdomain_take_matrix(&d->subdomain[thread], own, pool, whole)
                             : SAAMG_OK;
}

static int run(const Decomposition *d, int (*work)(int thread, void *), void *data)
{
    return d->threads ? threads_run(d->threads, work, data) : work(0, data);
}

static void free_unused(saamg_matrix *matrix)
{
    for (Decomposition **link = &matrix->decompositions, *d; (d = *link);)
        if (d->users || d == matrix_keeper(matrix, d->whole)) {
            link = &d->next;
        } else {
            *link = d->next;
            matrix->keeper = matrix->keeper == d ? NULL : matrix->keeper;
            pool_free(&matrix->handle.pool, d);
        }
}

void decomposition_release(Decomposition *d)
{
    if (d && --d->users == 0)
        free_unused(d->matrix);
}

/* ---- The values ---- */

static int follow(int thread, void *data)
{
    return subdomain_follow(&((Decomposition *)data)->subdomain[thread]);
}

/* Each subdomain eliminates the supports from its own rows. */
static int hand_out_values(Decomposition *d)
{
    System *system = d->whole;
    matrix_use_on_host(&system->matrix);
    supports_restore(&system->supports, &system->matrix);
    int status = run(d, follow, d);
    supports_eliminate(&system->supports, &system->matrix);
    return status;
}

/* A matrix-free mesh has only its diagonal to move. Ranks may destroy handles at different times.
 */
static int move_values(Decomposition *d)
{
    System *system = d->whole;
    if (!has_values(d))
        TRY(hand_out_values(d));
    int64_t are_needed = system->matrix.source != NULL;
    for (const Decomposition *other = d->matrix->decompositions; other; other = other->next)
        are_needed |= other->users && decomposition_holds(other) && !has_values(other);
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &are_needed));
    if (!are_needed) {
        pool_free(&system->value_pool, system->matrix.rows.value);
        system->matrix.rows.value = NULL;
        d->matrix->keeper = d;
    }
    free_unused(d->matrix);
    return SAAMG_OK;
}

int decomposition_run(Decomposition *d, int (*work)(int thread, void *), void *data)
{
    if (has_subdomains(d) && !has_values(d))
        TRY(move_values(d));
    if (has_subdomains(d) && d->subdomain->space.version != d->matrix->space.version)
        TRY(run(d, follow, d));
    return run(d, work, data);
}

typedef struct Homecoming {
    const Decomposition *keeper;
    Matrix whole;
} Homecoming;

static int recall(int thread, void *data)
{
    const Homecoming *h = data;
    return recall_values(&h->whole, decomposition_system(h->keeper, thread));
}

int matrix_recall_values(saamg_matrix *matrix, System *system)
{
    SCOPED Pool pool = {system->comm->env};
    Homecoming h = {matrix_keeper(matrix, system), system->matrix};
    if (!h.keeper)
        return SAAMG_OK;
    TRY(NEW_ZEROED(&pool, h.whole.rows.value, symmetric_entries(&h.whole.rows) + VALUE_SLACK));
    TRY(run(h.keeper, recall, &h));
    TRY(comm_agree(system->comm));
    pool_absorb(&system->value_pool, &pool);
    system->matrix = h.whole;
    free_unused(matrix);
    return SAAMG_OK;
}

int matrix_catch_up(saamg_matrix *matrix)
{
    TRY(require_own_space(matrix));
    TRY(system_require_entries(&matrix->system));
    if (!reduction_is_stale(&matrix->reduced))
        return SAAMG_OK;
    TRY(matrix_recall_values(matrix, &matrix->system));
    int status = reduction_follow(&matrix->reduced);
    free_unused(matrix);
    return status;
}

/* ---- A new decomposition ---- */

static int divide(int thread, void *data)
{
    Decomposition *d = data;
    System *whole = d->whole;
    Comm *comm = d->threads ? threads_comm(d->threads, thread) : whole->comm;
    return subdomain_create(&d->subdomain[thread], comm, whole, d->demand.wants_mesh);
}

static int rearrange(int thread, void *data)
{
    Decomposition *d = data;
    const System *system = decomposition_system(d, thread);
    SCOPED Pool scratch = {system->comm->env};
    Arrangement chosen;
    TRY(arrangement_choose(&chosen, &scratch, system, d->demand.is_automatic, d->demand.by_metis));
    if (chosen.owner && !d->threads)
        TRY(divide(0, d));
    return chosen.owner ? subdomain_rearrange(&d->subdomain[thread], &chosen) : SAAMG_OK;
}

static void release_subdomains(void *decomposition)
{
    Decomposition *d = decomposition;
    for (int t = 0; t < d->demand.threads; t++)
        subdomain_release(&d->subdomain[t]);
}

static int create(Decomposition **created, saamg_matrix *matrix, Demand demand)
{
    saamg_context *context = matrix->handle.context;
    int64_t serial = ++matrix->serial;
    free_unused(matrix);
    TRY(matrix_recall_values(matrix, matrix_solved(matrix)));
    size_t bytes = sizeof(Decomposition) + (size_t)demand.threads * sizeof(Subdomain);
    Decomposition *d = *created =
        pool_alloc_resource(&matrix->handle.pool, bytes, release_subdomains);
    TRY(pool_status(d));
    *d = (Decomposition){
        matrix->decompositions, matrix, matrix_solved(matrix), demand, serial, .users = 1};
    matrix->decompositions = d;
    if (demand.threads > 1) {
        TRY(threads_find(&d->threads, &context->teams, &context->pool, &context->comm,
                         demand.threads));
        TRY(run(d, divide, d));
        TRY(hand_out_values(d));
    }
    TRY(run(d, rearrange, d));
    return has_subdomains(d) ? move_values(d) : SAAMG_OK;
}

int decomposition_acquire(Decomposition **acquired, saamg_matrix *matrix, Demand demand)
{
    Decomposition *d = matrix->decompositions;
    demand.value_version = matrix_solved(matrix)->value_version;
    demand.pattern_version = matrix_solved(matrix)->pattern_version;
    demand.space_version = matrix->space.version;
    while (d && (!decomposition_holds(d) || memcmp(&d->demand, &demand, sizeof demand) != 0))
        d = d->next;
    int64_t extremes[] = {d ? d->serial : 0, d ? -d->serial : 0};
    *acquired = NULL;
    TRY(comm_reduce_integers(matrix->system.comm, REDUCE_MAX, LENGTH(extremes), extremes));
    if (!d || extremes[0] != -extremes[1])
        return create(acquired, matrix, demand);
    d->users++;
    *acquired = d;
    return SAAMG_OK;
}
