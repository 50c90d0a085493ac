#include "solve/subdomain.h"

#include "element/mesh_system.h"
#include "import/callback.h"
#include "import/import.h"
#include "matrix/block_list.h"

/* Where a thread's range begins, so that all have about as many blocks. Only entries leave the
 * lengths of the full rows behind. */
static int32_t first_node(const System *whole, int thread, int threads)
{
    const Symmetric *a = &whole->matrix.rows;
    const int64_t *start =
        whole->origin == FROM_ENTRIES && whole->import ? whole->import->full_start : a->lower;
    int64_t before = (start[a->nodes] - start[0] + a->nodes) * thread / threads;
    int32_t low = 0, high = a->nodes;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (start[middle] - start[0] + middle < before)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int subdomain_create(Subdomain *s, Comm *comm, const System *whole, bool wants_mesh)
{
    int t = comm_thread(comm), threads = comm->threads;
    *s = (Subdomain){whole, .wants_mesh = wants_mesh, .range = whole->matrix};
    s->slice = (RowSlice){first_node(whole, t, threads), first_node(whole, t + 1, threads)};
    space_init(&s->space, comm, 0, 0);
    system_init(&s->system, &s->space);
    s->system.origin = whole->origin;
    TRY(subspace_create(&s->space, whole->space, s->slice.first, s->slice.end));
    if (threads == 1 || whole->matrix.source) /* the latter's pattern comes with the elements */
        return SAAMG_OK;
    s->range = (Matrix){comm, s->space.numbering.nodes, .rows.block = whole->matrix.rows.block};
    TRY(slice_plan(&s->slice, &s->range, &s->system.pattern_pool, &whole->matrix));
    s->system.matrix = s->range;
    return SAAMG_OK;
}

void subdomain_release(Subdomain *s)
{
    system_release(&s->system);
    space_release(&s->space);
}

int subdomain_rearrange(Subdomain *s, const Arrangement *arrangement)
{
    System *system = &s->system;
    pool_free(&system->pattern_pool, system->matrix.rows.value);
    system->value_version = 0;
    system->long_rows = (LongRows){0};
    TRY(migration_plan(&s->migration, &system->matrix, &system->pattern_pool, &s->range,
                       arrangement->owner, arrangement->is_banded));
    return subspace_permute(&s->space, &s->migration.permutation, s->migration.number);
}

static int copy_values(const Subdomain *s, const Matrix *a)
{
    SCOPED Pool scratch = {a->comm->env};
    const Matrix *whole = &s->whole->matrix;
    Matrix range = s->range;
    if (a->comm->threads == 1)
        return migration_move_values(&s->migration, a, whole);
    if (s->space.permutation)
        TRY(values_create(&range.rows.value, &scratch, symmetric_entries(&range.rows)));
    slice_copy_values(&s->slice, s->space.permutation ? &range : a, whole);
    return s->space.permutation ? migration_move_values(&s->migration, a, &range) : SAAMG_OK;
}

/* Gives the rows of a list, and its columns if they are nodes, their new numbers. */
static int renumber(const Subdomain *s, BlockList *list, bool has_node_columns)
{
    SCOPED Pool scratch = {list->pool->env};
    Halo halo;
    int64_t *old, *number;
    int32_t *local;
    TRY(NEW(&scratch, old, list->count));
    TRY(NEW(&scratch, local, list->count));
    for (int64_t k = 0; k < list->count; k++)
        old[k] = has_node_columns ? list->at[k].column : -1;
    TRY(halo_of_numbers(&halo, &scratch, s->system.comm, &s->range.layout, list->count, old,
                        local));
    TRY(HALO_EXTEND(&halo, &scratch, number, s->migration.number, 1));
    for (int64_t k = 0; k < list->count; k++)
        list->at[k] = (NodePair){number[list->at[k].row - halo.first],
                                 has_node_columns ? number[local[k]] : list->at[k].column};
    return SAAMG_OK;
}

/* The subdomain's share of some rows of the whole. `columns` is as for block_list_sum. */
static int take_rows(const Subdomain *s, Bsr *own, Pool *pool, const Bsr *all, int32_t columns)
{
    SCOPED Pool scratch = {pool->env};
    const Halo *halo = &s->whole->matrix.halo;
    BlockList list = {&scratch, all->height, all->width};
    *own = (Bsr){0};
    if (!all->start)
        return SAAMG_OK;
    for (int32_t i = s->slice.first; i < s->slice.end; i++)
        for (int64_t k = all->start[i]; k < all->start[i + 1]; k++) {
            NodePair at = {halo->first + i,
                           columns ? all->column[k] : halo_global(halo, all->column[k])};
            TRY(block_list_add(&list, at, all->value + k * all->height * all->width));
        }
    if (s->space.permutation)
        TRY(renumber(s, &list, !columns));
    return block_list_sum(own, pool, &list, &s->system.matrix, columns);
}

/* They last as long as the pattern. */
static int take_long_rows(Subdomain *s)
{
    const LongRows *all = &s->whole->long_rows;
    LongRows own = {all->gram};
    if (s->system.long_rows.gram.order == all->gram.order)
        return SAAMG_OK;
    TRY(take_rows(s, &own.transposed, &s->system.pattern_pool, &all->transposed, all->gram.order));
    TRY(comm_agree(s->system.comm));
    s->system.long_rows = own;
    return SAAMG_OK;
}

/* Stored values overwrite the old ones: if this fails, the whole still has them. */
static int take_values(Subdomain *s)
{
    const System *whole = s->whole;
    System *system = &s->system;
    Matrix *a = &system->matrix;
    SCOPED Pool pool = {system->comm->env};
    system->value_version = 0;
    if (whole->matrix.source || (whole->mesh && s->wants_mesh))
        TRY(system_take_mesh(system, whole));
    if (!a->rows.value)
        TRY(values_create(&a->rows.value, &system->pattern_pool, symmetric_entries(&a->rows)));
    if (whole->matrix.matrix_free && !whole->matrix.source)
        TRY(callback_share(&a->matrix_free, &pool, &s->space, whole->matrix.matrix_free));
    TRY(copy_values(s, a));
    TRY(take_rows(s, &a->skew, &pool, &whole->matrix.skew, 0));
    TRY(take_long_rows(s));
    TRY(supports_plan(&system->supports, &pool, a));
    supports_eliminate(&system->supports, a);
    pool_replace(&system->support_pool, &pool);
    return SAAMG_OK;
}

int subdomain_follow(Subdomain *s)
{
    const System *whole = s->whole;
    System *system = &s->system;
    s->space.version = -1;
    TRY(subspace_follow(&s->space));
    TRY(SUBSPACE_TAKE(&s->space, &s->space.pool, system->supports.constrained,
                      whole->supports.constrained, s->space.numbering.block));
    if (system->value_version != whole->value_version)
        TRY(take_values(s));
    TRY(comm_agree(system->comm));
    s->space.version = whole->space->version;
    system->value_version = whole->value_version;
    system->support_version = whole->support_version;
    system->kind = whole->kind;
    system->has_zero_diagonal = whole->has_zero_diagonal;
    system->slaves = whole->slaves;
    system->convert_s = whole->convert_s;
    return SAAMG_OK;
}

int subdomain_take_matrix(const Subdomain *s, Matrix *own, Pool *pool, const Matrix *whole)
{
    SCOPED Pool scratch = {pool->env};
    Comm *comm = s->system.comm;
    bool is_permuted = s->space.permutation;
    Matrix range = *whole;
    if (comm->threads > 1) {
        RowSlice slice = {s->slice.first, s->slice.end};
        Pool *home = is_permuted ? &scratch : pool;
        range = (Matrix){comm, is_permuted ? s->range.layout : s->space.numbering.nodes,
                         .rows.block = whole->rows.block};
        TRY(slice_plan(&slice, &range, home, whole));
        TRY(values_create(&range.rows.value, home, symmetric_entries(&range.rows)));
        slice_copy_values(&slice, &range, whole);
    }
    *own = range;
    if (!is_permuted)
        return SAAMG_OK;
    Migration migration;
    TRY(migration_plan_like(&migration, own, pool, &range, &s->migration));
    TRY(values_create(&own->rows.value, pool, symmetric_entries(&own->rows)));
    return migration_move_values(&migration, own, &range);
}
