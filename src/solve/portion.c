#include "solve/portion.h"

#include "comm/threads.h"
#include "element/mesh_system.h"
#include "import/callback.h"
#include "import/import.h"

#include <string.h>

/* The entries of an array of the whole's from `first` on. NULL stays NULL. */
#define FROM(array, first) ((array) ? (array) + (first) : NULL)

/* Where a thread's run begins, so that all have about as many blocks. Only entries leave the
 * lengths of the full rows behind. */
static int32_t first_node(const System *whole, int thread, int threads)
{
    const Symmetric *a = &whole->matrix.rows;
    const int64_t *start = whole->origin == FROM_ENTRIES ? whole->import->rows.start : a->lower;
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

/* In the canonical numbering, a thread has just the unknowns of its nodes. */
static int32_t first_unknown(const System *whole, int32_t node, int thread, int threads)
{
    if (!whole->space->numbering.local)
        return node * whole->space->numbering.block;
    return (int32_t)((int64_t)whole->space->unknowns.count * thread / threads);
}

static int place_unknowns(Portion *portion)
{
    Pool *pool = &portion->system.space->numbering_pool;
    SCOPED Pool scratch = {pool->env};
    const Numbering *whole = &portion->whole->space->numbering;
    Numbering *numbering = &portion->system.space->numbering;
    const Layout *nodes = &numbering->nodes;
    int b = whole->block;
    IdMap ghosts = {&scratch};
    if (whole->local)
        TRY(NEW(pool, numbering->local, numbering->given->count));
    for (int32_t k = 0; whole->local && k < numbering->given->count; k++) {
        int32_t place = whole->local[portion->first_unknown + k], ghost = 0;
        int64_t node = halo_global(&whole->halo, place / b);
        if (!layout_owns(nodes, node))
            TRY(idmap_add(&ghosts, node, &ghost));
        node = layout_owns(nodes, node) ? node - nodes->first : nodes->count + ghost;
        numbering->local[k] = (int32_t)node * b + place % b;
    }
    return halo_create(&numbering->halo, pool, numbering->comm, nodes, ghosts.count, ghosts.id);
}

static int number(Portion *portion, int32_t unknowns)
{
    const Unknowns *given = &portion->whole->space->unknowns;
    const Numbering *whole = &portion->whole->space->numbering;
    System *system = &portion->system;
    Numbering *numbering = &system->space->numbering;
    int32_t k = portion->first_unknown, i = portion->slice.first;
    system->space->unknowns = (Unknowns){unknowns, given->block, FROM(given->id, k),
                                         FROM(given->node, k), FROM(given->component, k)};
    *numbering = (Numbering){system->comm,
                             &system->space->unknowns,
                             whole->base,
                             whole->block,
                             .name = whole->name + (int64_t)i * whole->block,
                             .is_primary = FROM(whole->is_primary, k),
                             .node_key = FROM(whole->node_key, i)};
    system->space->is_numbered = true;
    TRY(layout_create(&numbering->callers, &system->space->numbering_pool, system->comm, unknowns));
    TRY(layout_create(&numbering->nodes, &system->space->numbering_pool, system->comm,
                      portion->slice.end - i));
    return place_unknowns(portion);
}

int portion_plan(Portion *portion, Comm *comm, const System *whole, bool wants_mesh)
{
    System *system = &portion->system;
    int t = comm_thread(comm), threads = comm->threads;
    Slice slice = {first_node(whole, t, threads), first_node(whole, t + 1, threads)};
    int32_t first = first_unknown(whole, slice.first, t, threads);
    *portion = (Portion){whole, .slice = slice, first, wants_mesh};
    space_init(&portion->space, comm, 0, 0);
    system_init(system, &portion->space);
    system->origin = whole->origin;
    TRY(number(portion, first_unknown(whole, slice.end, t + 1, threads) - first));
    system->matrix =
        (Matrix){comm, system->space->numbering.nodes, .rows.block = whole->space->numbering.block};
    if (whole->matrix.source)
        return SAAMG_OK; /* the pattern comes with the elements */
    return slice_plan(&portion->slice, &system->matrix, &system->pattern_pool, &whole->matrix);
}

static void restore_whole(void *const *portions, int threads)
{
    (void)threads;
    const System *whole = ((const Portion *)*portions)->whole;
    supports_restore(&whole->supports, &whole->matrix);
}

static void cut_whole(void *const *portions, int threads)
{
    (void)threads;
    const System *whole = ((const Portion *)*portions)->whole;
    supports_cut(&whole->supports, &whole->matrix);
}

/* The values are copied uncut, and cut again in the portion. */
static int take_values(Portion *portion)
{
    const System *whole = portion->whole;
    System *system = &portion->system;
    Comm *comm = system->comm;
    SCOPED Pool pool = {comm->env};
    Mesh *mesh = NULL;
    if (whole->matrix.source || (whole->mesh && portion->wants_mesh))
        TRY(system_take_elements(system, &mesh, &pool, whole->mesh));
    Matrix a = system->matrix;
    if (whole->matrix.source)
        TRY(system_take_mesh_rows(system, &a, &pool, mesh));
    else
        TRY(values_create(&a.rows.value, &pool, a.rows.blocks * a.rows.block * a.rows.block));
    if (whole->matrix.matrix_free && !whole->matrix.source)
        TRY(callback_for_threads(&a.matrix_free, &pool, &system->space->numbering, &whole->matrix));
    TRY(comm_agree(comm));
    threads_meet(comm, restore_whole, portion);
    slice_copy_values(&portion->slice, &a, &whole->matrix);
    threads_meet(comm, cut_whole, portion);
    Supports supports = {system->supports.held};
    TRY(supports_plan(&supports, &pool, &a));
    TRY(comm_agree(comm));

    supports_cut(&supports, &a);
    pool_replace(&system->value_pool, &pool);
    system->mesh = mesh;
    system->matrix = a;
    system->supports = supports;
    system->convert_s = whole->convert_s;
    system->value_version = whole->value_version;
    system->support_version = whole->support_version;
    return SAAMG_OK;
}

int portion_update(Portion *portion)
{
    const System *whole = portion->whole;
    System *system = &portion->system;
    int64_t node = portion->slice.first, dof = node * whole->space->numbering.block;
    system->space->base = whole->space->base;
    system->space->dim = whole->space->dim;
    system->space->coordinates = FROM(whole->space->coordinates, node * whole->space->dim);
    system->space->prescribed = FROM(whole->space->prescribed, dof);
    system->supports.held = whole->supports.held + dof;
    return system->value_version == whole->value_version ? SAAMG_OK : take_values(portion);
}

void portion_drop_values(Portion *portion)
{
    System *system = &portion->system;
    pool_free(&system->value_pool, system->matrix.rows.value);
    system->matrix.rows.value = NULL;
}

int portion_update_modes(Portion *portion)
{
    const System *whole = portion->whole;
    System *system = &portion->system;
    if (!whole->space->modes)
        return SAAMG_OK;
    int64_t dofs = numbering_dofs(&system->space->numbering),
            all = numbering_dofs(&whole->space->numbering);
    const double *from =
        whole->space->modes + (int64_t)portion->slice.first * whole->space->numbering.block;
    double *modes;
    SCOPED Pool pool = {system->comm->env};
    TRY(NEW(&pool, modes, whole->space->mode_count * dofs));
    for (int m = 0; m < whole->space->mode_count; m++)
        memcpy(modes + m * dofs, from + m * all, (size_t)dofs * sizeof *modes);
    SPACE_REPLACE(system->space, modes, &pool, modes);
    system->space->mode_count = whole->space->mode_count;
    return SAAMG_OK;
}
