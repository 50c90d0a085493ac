#include "matrix/repartition.h"

#include "matrix/arrangement.h"

#include <string.h>

/* Points `moved` at the new owners' copy of `width` entries a node. NULL stays NULL. */
#define MOVE(r, pool, moved, old, width)                                                           \
    ((moved) = (old) ? move_nodes(r, pool, old, (size_t)(width) * sizeof *(old)) : NULL,           \
     (pool)->env->status)

static void *move_nodes(const Repartition *r, Pool *pool, const void *old, size_t bytes)
{
    void *moved = pool_alloc(pool, r->migration.nodes.arrivals, bytes);
    return moved && migration_move_nodes(&r->migration, bytes, old, moved) == SAAMG_OK ? moved
                                                                                       : NULL;
}

/* Finds the new place of each of the caller's unknowns. */
static int place_unknowns(Numbering *numbering, Pool *pool, const Numbering *old,
                          const int64_t *new_number)
{
    SCOPED Pool scratch = {pool->env};
    const Layout *nodes = &numbering->nodes;
    IdMap ghosts = {&scratch};
    int b = old->block;
    int64_t *number;
    TRY(NEW(&scratch, number, halo_extent(&old->halo)));
    memcpy(number, new_number, (size_t)old->nodes.count * sizeof *number);
    TRY(halo_fill(&old->halo, sizeof *number, number));
    TRY(NEW(pool, numbering->local, old->given->count));
    TRY(NEW(pool, numbering->is_primary, old->given->count));
    for (int32_t k = 0; k < old->given->count; k++) {
        int32_t place = numbering_local(old, k), node;
        TRY(halo_index(nodes, &ghosts, number[place / b], &node));
        if ((nodes->count + ghosts.count) * b > MAX_LOCAL)
            return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                        "a rank's old and new unknowns together are more than %d", MAX_LOCAL);
        numbering->local[k] = node * b + place % b;
        numbering->is_primary[k] = !old->is_primary || old->is_primary[k];
    }
    return halo_create(&numbering->halo, pool, old->comm, nodes, ghosts.count, ghosts.id);
}

static int renumber(Repartition *r)
{
    const Numbering *old = &r->given->space->numbering;
    Numbering *numbering = &r->system.space->numbering;
    Pool *pool = &r->system.space->numbering_pool;
    *numbering = *old;
    numbering->nodes = r->system.matrix.layout;
    TRY(MOVE(r, pool, numbering->name, old->name, old->block));
    TRY(MOVE(r, pool, numbering->node_key, old->node_key, 1));
    return place_unknowns(numbering, pool, old, r->migration.number);
}

/* A message carries whole words. */
static int move_held(const Repartition *r, uint8_t *held)
{
    SCOPED Pool scratch = {r->given->comm->env};
    const Numbering *old = &r->given->space->numbering;
    int32_t *flags, *moved;
    TRY(NEW(&scratch, flags, numbering_dofs(old)));
    for (int64_t dof = 0; dof < numbering_dofs(old); dof++)
        flags[dof] = r->given->supports.held[dof];
    TRY(NEW(&scratch, moved, numbering_dofs(&r->system.space->numbering)));
    TRY(migration_move_nodes(&r->migration, (size_t)old->block * sizeof *flags, flags, moved));
    for (int64_t dof = 0; dof < numbering_dofs(&r->system.space->numbering); dof++)
        held[dof] = (uint8_t)moved[dof];
    return SAAMG_OK;
}

/* A callback that the caller sets after the move works on the old nodes. */
static int apply_given_action(const MatrixFree *action, const double *x, double *y)
{
    const Repartition *r = (const Repartition *)action;
    const MatrixFree *given = r->given->matrix.matrix_free;
    SCOPED Pool scratch = {r->given->comm->env};
    size_t bytes = (size_t)r->given->space->numbering.block * sizeof *x;
    double *old_x, *old_y;
    TRY(NEW(&scratch, old_x, numbering_dofs(&r->given->space->numbering)));
    TRY(NEW(&scratch, old_y, numbering_dofs(&r->given->space->numbering)));
    TRY(migration_return_nodes(&r->migration, bytes, x, old_x));
    TRY(given->apply(given, old_x, old_y));
    return migration_move_nodes(&r->migration, bytes, old_y, y);
}

/* The values travel uncut, and are cut again where they arrive. */
static int move_values(Repartition *r)
{
    const System *given = r->given;
    System *system = &r->system;
    SCOPED Pool pool = {given->comm->env};
    Matrix a = system->matrix;
    Supports supports;
    a.matrix_free = given->matrix.matrix_free ? &r->action : NULL;
    TRY(values_create(&a.rows.value, &pool, a.rows.blocks * a.rows.block * a.rows.block));
    supports_restore(&given->supports, &given->matrix);
    int status = migration_move_values(&r->migration, &a, &given->matrix);
    supports_cut(&given->supports, &given->matrix);
    TRY(status);
    TRY(NEW(&pool, supports.held, numbering_dofs(&system->space->numbering)));
    TRY(move_held(r, supports.held));
    TRY(supports_plan(&supports, &pool, &a));
    TRY(comm_agree(given->comm));

    supports_cut(&supports, &a);
    pool_replace(&system->value_pool, &pool);
    system->matrix = a;
    system->supports = supports;
    system->space->base = given->space->base;
    system->convert_s = given->convert_s;
    system->value_version = given->value_version;
    system->support_version = given->support_version;
    return SAAMG_OK;
}

/* Only a set-up reads the coordinates and the modes, and each comes after an update. */
static int move_geometry(Repartition *r)
{
    const System *given = r->given;
    System *system = &r->system;
    int64_t old_dofs = numbering_dofs(&given->space->numbering),
            dofs = numbering_dofs(&system->space->numbering);
    size_t bytes = (size_t)given->space->numbering.block * sizeof *given->space->modes;
    pool_free(&r->space.pool, r->space.coordinates);
    pool_free(&r->space.pool, r->space.modes);
    system->space->dim = given->space->dim;
    system->space->mode_count = given->space->mode_count;
    system->space->modes = NULL;
    TRY(MOVE(r, &system->space->pool, system->space->coordinates, given->space->coordinates,
             given->space->dim));
    if (given->space->modes)
        TRY(NEW(&system->space->pool, system->space->modes, given->space->mode_count * dofs));
    for (int m = 0; given->space->modes && m < given->space->mode_count; m++)
        TRY(migration_move_nodes(&r->migration, bytes, given->space->modes + m * old_dofs,
                                 system->space->modes + m * dofs));
    return SAAMG_OK;
}

int repartition_update(Repartition *r)
{
    if (!r)
        return SAAMG_OK;
    if (r->system.value_version != r->given->value_version)
        TRY(move_values(r));
    return move_geometry(r);
}

int repartition_update_prescribed(Repartition *r)
{
    if (!r || !r->given->space->prescribed)
        return SAAMG_OK;
    System *system = &r->system;
    pool_free(&r->space.pool, r->space.prescribed);
    TRY(MOVE(r, &system->space->pool, system->space->prescribed, r->given->space->prescribed,
             system->space->numbering.block));
    return move_held(r, system->supports.held);
}

static void release(void *repartition)
{
    system_release(&((Repartition *)repartition)->system);
    space_release(&((Repartition *)repartition)->space);
}

int repartition_create(Repartition **created, Pool *pool, const System *given,
                       const Options *options)
{
    SCOPED Pool scratch = {pool->env};
    Arrangement arrangement = {0};
    *created = NULL;
    if (!given->matrix.matrix_free && !given->matrix.source)
        TRY(arrangement_choose(&arrangement, &scratch, given, options));
    else if (options->partition == PARTITION_METIS)
        return FAIL(pool->env, SAAMG_ERROR_OPTION,
                    "partition=metis cannot move a matrix-free matrix or a callback; split the "
                    "mesh with saamg_partition_create instead");
    if (!arrangement.owner)
        return SAAMG_OK;
    Repartition *r = *created = pool_alloc_resource(pool, sizeof *r, release);
    TRY(pool_status(r));
    System *system = &r->system;
    r->action.apply = apply_given_action;
    r->given = given;
    space_init(&r->space, given->comm, 0, 0);
    system_init(system, &r->space);
    system->space->unknowns = given->space->unknowns;
    system->space->is_numbered = true;
    TRY(migration_plan(&r->migration, &system->matrix, &system->pattern_pool, &given->matrix,
                       arrangement.owner, arrangement.is_banded));
    return renumber(r);
}

/* The ghosts that other ranks keep of this thread's nodes, however many of their threads do. */
static int count_copies(const Matrix *a, int64_t *copies)
{
    SCOPED Pool scratch = {a->comm->env};
    const Peers *readers = &a->halo.route.in;
    int threads = a->comm->threads, *last_reader;
    TRY(NEW(&scratch, last_reader, a->halo.owned));
    memset(last_reader, -1, (size_t)a->halo.owned * sizeof *last_reader);
    for (int p = 0; p < readers->count; p++) {
        int rank = readers->rank[p] / threads;
        for (int64_t k = readers->start[p]; k < readers->start[p + 1]; k++) {
            *copies += rank != a->comm->rank / threads && rank != last_reader[a->halo.shared[k]];
            last_reader[a->halo.shared[k]] = rank;
        }
    }
    return SAAMG_OK;
}

int repartition_measure(const Matrix *a, Quality *quality)
{
    const Comm *comm = a->comm;
    const int64_t *remote = a->rows.remote, *start = a->layout.start;
    const int64_t *own = start + comm->rank - comm_thread(comm);
    int64_t sums[2] = {0}, largest = 0;
    for (int64_t k = remote ? remote[0] : 0; remote && k < remote[a->rows.nodes]; k++) {
        int64_t node = halo_global(&a->halo, a->rows.column[k]);
        sums[0] += node < own[0] || node >= own[comm->threads];
    }
    TRY(count_copies(a, &sums[1]));
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, LENGTH(sums), sums));
    for (int rank = 0; rank < comm->size; rank += comm->threads)
        largest = MAX(largest, start[rank + comm->threads] - start[rank]);
    *quality = (Quality){sums[0] / 2, sums[1], 1};
    if (largest > 0)
        quality->imbalance = (double)largest * comm_ranks(comm) / (double)a->layout.total;
    return SAAMG_OK;
}
