#include "element/stored.h"

#include <string.h>

typedef struct DeferredRows {
    Deferred deferred;
    const Mesh *mesh;
    Symmetric part;
    bool is_whole;
    bool *is_held, *is_wanted; /* [extended nodes] */
} DeferredRows;

typedef struct Clearing {
    const Symmetric *part;
    const bool *is_wanted;
} Clearing;

static void clear_blocks(const Symmetric *part, int64_t first, int64_t end)
{
    memset(symmetric_block(part, first), 0,
           (size_t)((end - first) * part->block * part->block) * sizeof *part->value);
}

/* Each thread is the first to touch its own rows. */
static int clear_rows(const Range *rows, void *data)
{
    const Clearing *c = data;
    if (!c->is_wanted)
        clear_blocks(c->part, rows->first, rows->end);
    for (int32_t i = rows->first; i < rows->end; i++)
        if (!c->is_wanted || c->is_wanted[i])
            clear_blocks(c->part, c->part->lower[i], c->part->lower[i + 1]);
    return SAAMG_OK;
}

/* The lower blocks of some rows or, if `is_wanted` is NULL, the whole triangle. */
static void sum_rows(const Mesh *mesh, const Symmetric *part, const bool *is_wanted)
{
    parallel_for(&(Pool){mesh->halo->route.comm->env}, part->nodes, clear_rows,
                 &(Clearing){part, is_wanted});
    mesh_add_to_rows(mesh, part,
                     (ElementSums){0, part->nodes, symmetric_block(part, part->lower[0]),
                                   is_wanted ? NULL : part->value, is_wanted});
}

static void advise_use(const Symmetric *part, bool is_sparse)
{
    pool_advise(symmetric_block(part, part->lower[0]), symmetric_block(part, part->blocks),
                is_sparse);
}

static void fetch_rows(Deferred *deferred, const bool *rows)
{
    DeferredRows *d = (DeferredRows *)deferred;
    bool lacks_any = false;
    if (d->is_whole)
        return;
    for (int32_t i = 0; i < d->part.nodes; i++) {
        d->is_wanted[i] = !d->is_held[i] && (!rows || i >= d->mesh->halo->owned || rows[i]);
        d->is_held[i] |= d->is_wanted[i];
        lacks_any |= d->is_wanted[i];
    }
    if ((d->is_whole = !rows)) {
        env_log(d->mesh->halo->route.comm->env,
                "the host needs the whole matrix, and assembles the mesh too");
        advise_use(&d->part, false);
    }
    if (lacks_any)
        sum_rows(d->mesh, &d->part, d->is_wanted);
}

static int defer_rows(Matrix *a, Pool *pool, const Mesh *mesh, const Symmetric *part)
{
    DeferredRows *d;
    TRY(NEW(pool, d, 1));
    *d = (DeferredRows){{fetch_rows}, mesh, *part};
    TRY(NEW_ZEROED(pool, d->is_held, part->nodes));
    TRY(NEW(pool, d->is_wanted, part->nodes));
    a->deferred = &d->deferred;
    advise_use(part, true);
    fetch_rows(a->deferred, a->replica->is_stale);
    return SAAMG_OK;
}

/* The caller's own matrices may be penalties, which only their rows tell from the structure. */
static int64_t is_built_in(const Mesh *mesh)
{
    for (int64_t g = 0; g < mesh->groups; g++)
        if (mesh->group[g].type == GIVEN_MATRICES)
            return false;
    return true;
}

/* Gives `a` a replica on all ranks, or on none. */
static int assemble_on_device(Matrix *a, Pool *pool, const Mesh *mesh, const Incidence *incidence,
                              const Sink *sink)
{
    SCOPED Pool trial = {pool->env};
    Replica *replica;
    int64_t all_do = is_built_in(mesh);
    TRY(comm_reduce_integers(a->comm, REDUCE_MIN, 1, &all_do));
    if (!all_do)
        return SAAMG_OK;
    TRY(sink->assemble(sink, &trial, mesh, incidence, a->rows.value, &replica));
    all_do = replica != NULL;
    TRY(comm_reduce_integers(a->comm, REDUCE_MIN, 1, &all_do));
    if (!all_do)
        return SAAMG_OK;
    pool_absorb(pool, &trial);
    a->replica = replica;
    return SAAMG_OK;
}

int mesh_assemble(Matrix *a, Pool *pool, const Mesh *mesh, const Incidence *incidence,
                  const Sink *sink)
{
    Symmetric part = mesh->assembly->part;
    a->replica = NULL;
    a->deferred = NULL;
    TRY(values_create(&a->rows.value, pool, symmetric_entries(&part)));
    part.value = a->rows.value;
    if (sink->device)
        TRY(assemble_on_device(a, pool, mesh, incidence, sink));
    if (a->replica)
        TRY(defer_rows(a, pool, mesh, &part));
    else
        sum_rows(mesh, &part, NULL);
    return assembly_finish(mesh->assembly, a->rows.value);
}
