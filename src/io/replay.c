#include "io/replay.h"

#include "io/source.h"
#include "io/write.h"
#include "matrix/window.h"

#include <string.h>
#include <unistd.h>

typedef struct Replay {
    const System *system;
    Matrix whole;
    Layout rows;
    double *row_of;  /* [extended dofs] the file's row counted from 1, or 0 for padding */
    double *callers; /* work: a vector in the caller's layout */
    double *owned;   /* work: an extended vector */
    char *path;      /* the folder and a slash, with room for a name */
    size_t name_at;
} Replay;

static const char *path_to(const Replay *replay, const char *name)
{
    memcpy(replay->path + replay->name_at, name, strlen(name) + 1);
    return replay->path;
}

static int start_replay(Replay *replay, Pool *pool, const System *system, const char *folder)
{
    const Numbering *numbering = &system->space->numbering;
    int32_t count = system->space->unknowns.count;
    *replay = (Replay){system, .name_at = strlen(folder) + 1};
    TRY(NEW(pool, replay->path, (int64_t)(replay->name_at + sizeof "nullspace.mtx")));
    memcpy(replay->path, folder, replay->name_at);
    replay->path[replay->name_at - 1] = '/';
    TRY(matrix_whole(&replay->whole, pool, &system->matrix));
    TRY(NEW(pool, replay->callers, count));
    TRY(NEW(pool, replay->owned, system_extent(system)));
    TRY(NEW(pool, replay->row_of, system_extent(system)));

    int64_t written = 0;
    for (int32_t k = 0; k < count; k++)
        written += numbering_is_primary(numbering, k);
    TRY(layout_create(&replay->rows, pool, system->comm, written));
    written = replay->rows.first;
    for (int32_t k = 0; k < count; k++)
        replay->callers[k] = (double)(written += numbering_is_primary(numbering, k));
    TRY(numbering_gather(numbering, DISPLACEMENT, replay->callers, replay->row_of));
    return halo_fill(&system->matrix.halo, (size_t)numbering->block * sizeof(double),
                     replay->row_of);
}

/* Collective. This rank's rows of a vector over the owned dofs. */
static int pick_rows(const Replay *replay, const double *owned, double *column)
{
    const Numbering *numbering = &replay->system->space->numbering;
    TRY(numbering_scatter(numbering, DISPLACEMENT, owned, replay->callers));
    for (int32_t k = 0; k < numbering->given->count; k++)
        if (numbering_is_primary(numbering, k))
            *column++ = replay->callers[k];
    return SAAMG_OK;
}

static int list_block(const Replay *replay, EntrySink *sink, int32_t i, int64_t k)
{
    const Symmetric *a = &replay->whole.rows;
    int b = a->block;
    int32_t j = a->column[k];
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++) {
            int64_t row = (int64_t)replay->row_of[(int64_t)i * b + p];
            int64_t column = (int64_t)replay->row_of[(int64_t)j * b + q];
            /* Diagonal and remote blocks hold both an entry and its mirror image. */
            if (row && column && (j < i || column <= row))
                TRY(write_entry(sink, row - 1, column - 1, symmetric_block(a, k)[p * b + q]));
        }
    return SAAMG_OK;
}

static int list_entries(void *data, EntrySink *sink)
{
    const Replay *replay = data;
    const Symmetric *a = &replay->whole.rows;
    for (int32_t i = 0; i < a->nodes; i++) {
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            TRY(list_block(replay, sink, i, k));
        TRY(list_block(replay, sink, i, i));
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            TRY(list_block(replay, sink, i, k));
    }
    return SAAMG_OK;
}

static int write_loads(const Replay *replay, int cases, const double *f)
{
    const System *system = replay->system;
    SCOPED Pool scratch = {system->comm->env};
    int64_t dofs = numbering_dofs(&system->space->numbering),
            length = system->space->unknowns.count;
    double *table, *load;
    TRY(NEW(&scratch, table, replay->rows.count * cases));
    TRY(NEW(&scratch, load, dofs));
    for (int k = 0; k < cases; k++) {
        TRY(space_gather(system->space, FORCE, "f", length ? f + k * length : NULL, load));
        TRY(supports_reduce_load(&system->supports, &system->matrix, system->space, load,
                                 replay->owned));
        for (int64_t dof = 0; dof < dofs; dof++)
            load[dof] += replay->owned[dof];
        TRY(pick_rows(replay, load, table + k * replay->rows.count));
    }
    return write_dense(system->comm, path_to(replay, "f.mtx"), replay->rows.count, cases, table);
}

/* The nodes are the canonical ones, as the caller's numbers may be too sparse to index xyz.mtx. */
static int write_dofs(const Replay *replay)
{
    const Numbering *numbering = &replay->system->space->numbering;
    const Unknowns *given = numbering->given;
    SCOPED Pool scratch = {numbering->comm->env};
    int64_t rows = replay->rows.count, *table, at = 0;
    TRY(NEW(&scratch, table, 2 * rows));
    for (int32_t k = 0; k < given->count; k++)
        if (numbering_is_primary(numbering, k)) {
            int32_t node = numbering_local(numbering, k) / numbering->block;
            table[at] = halo_global(&numbering->halo, node) + 1;
            table[rows + at++] = (given->component ? given->component[k] : k % given->block) + 1;
        }
    return write_dense_integers(numbering->comm, path_to(replay, "dofs.mtx"), rows, 2, table);
}

static int write_coordinates(const Replay *replay)
{
    const System *system = replay->system;
    SCOPED Pool scratch = {system->comm->env};
    int64_t nodes = system->space->numbering.nodes.count;
    double *table;
    TRY(NEW(&scratch, table, nodes * system->space->dim));
    for (int64_t i = 0; i < nodes; i++)
        for (int d = 0; d < system->space->dim; d++)
            table[d * nodes + i] = system->space->coordinates[i * system->space->dim + d];
    return write_dense(system->comm, path_to(replay, "xyz.mtx"), nodes, system->space->dim, table);
}

static int write_modes(const Replay *replay)
{
    const System *system = replay->system;
    SCOPED Pool scratch = {system->comm->env};
    int64_t rows = replay->rows.count, dofs = numbering_dofs(&system->space->numbering);
    double *table;
    TRY(NEW(&scratch, table, rows * system->space->mode_count));
    for (int m = 0; m < system->space->mode_count; m++)
        TRY(pick_rows(replay, system->space->modes + m * dofs, table + m * rows));
    return write_dense(system->comm, path_to(replay, "nullspace.mtx"), rows,
                       system->space->mode_count, table);
}

/* A file that this system does not have would pass for one of its own. */
static int require_absent(const Replay *replay, const char *name, const char *contents)
{
    Comm *comm = replay->system->comm;
    const char *path = path_to(replay, name);
    if (comm->rank == 0 && access(path, F_OK) == 0)
        return FAIL(comm->env, SAAMG_ERROR_FILE,
                    "%s would pass for this system's %s, but it has none; move that file away, or "
                    "choose another folder",
                    path_for_message(path), contents);
    return SAAMG_OK;
}

int write_system(const System *system, const char *folder, int cases, const double *f)
{
    SCOPED Pool scratch = {system->comm->env};
    Replay replay;
    TRY(comm_require_same(system->comm, "the number of load cases", cases));
    TRY(start_replay(&replay, &scratch, system, folder));
    if (!system->space->coordinates)
        TRY(require_absent(&replay, "xyz.mtx", "coordinates"));
    if (!system->space->modes)
        TRY(require_absent(&replay, "nullspace.mtx", "near null space"));
    TRY(write_loads(&replay, cases, f));
    TRY(write_sparse(system->comm, path_to(&replay, "K.mtx"), replay.rows.total, list_entries,
                     &replay));
    TRY(write_dofs(&replay));
    if (system->space->coordinates)
        TRY(write_coordinates(&replay));
    return system->space->modes ? write_modes(&replay) : SAAMG_OK;
}
