#include "io/replay.h"

#include "io/source.h"
#include "io/write.h"
#include "matrix/skew.h"
#include "matrix/window.h"

#include <string.h>
#include <unistd.h>

typedef struct Replay {
    const System *system;
    const Supports *supports; /* those that become unit rows */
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

static int start_replay(Replay *replay, Pool *pool, const System *system, const Supports *supports,
                        const char *folder)
{
    const Numbering *numbering = &system->space->numbering;
    int32_t count = system->space->unknowns.count;
    *replay = (Replay){system, supports, .name_at = strlen(folder) + 1};
    TRY(NEW(pool, replay->path, (int64_t)(replay->name_at + sizeof "constraints.mtx")));
    memcpy(replay->path, folder, replay->name_at);
    replay->path[replay->name_at - 1] = '/';
    TRY(matrix_whole(&replay->whole, pool, &system->matrix));
    if (matrix_has_skew(&system->matrix))
        TRY(skew_eliminated(&replay->whole.skew, pool, &system->matrix, supports));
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

/* Diagonal and remote blocks hold both an entry and its mirror image. */
static int list_block(const Replay *replay, EntrySink *sink, int32_t i, int64_t k)
{
    const Symmetric *a = &replay->whole.rows;
    int b = a->block;
    int32_t j = a->column[k];
    bool is_general = matrix_has_skew(&replay->whole);
    const double *skew = skew_block(&replay->whole, i, j);
    for (int e = 0; e < b * b; e++) {
        int64_t row = (int64_t)replay->row_of[(int64_t)i * b + e / b];
        int64_t column = (int64_t)replay->row_of[(int64_t)j * b + e % b];
        double mean = symmetric_block(a, k)[e];
        if (row && column && (is_general || j < i || column <= row))
            TRY(write_entry(sink, row - 1, column - 1, skew ? mean + skew[e] : mean));
        if (row && column && is_general && j < i)
            TRY(write_entry(sink, column - 1, row - 1, skew ? mean - skew[e] : mean));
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
        TRY(supports_reduce_load(replay->supports, &system->matrix, system->space, load,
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
            int64_t component = given->component ? given->component[k] : k % given->block;
            bool has_node = component != NO_NODE;
            table[at] = has_node ? halo_global(&numbering->halo, node) + 1 : 0;
            table[rows + at++] = has_node ? component + 1 : 0;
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

typedef struct ConstraintRows {
    Bsr c;
    double *row_of; /* [its columns] */
} ConstraintRows;

static int list_constraints(void *data, EntrySink *sink)
{
    const ConstraintRows *rows = data;
    const Bsr *c = &rows->c;
    for (int32_t i = 0; i < c->rows; i++)
        for (int64_t k = c->start[i]; k < c->start[i + 1]; k++)
            TRY(write_entry(sink, i, (int64_t)rows->row_of[c->column[k]] - 1, c->value[k]));
    return SAAMG_OK;
}

static int write_constraints(const Replay *replay, const Reduced *r)
{
    Comm *comm = replay->system->comm;
    SCOPED Pool scratch = {comm->env};
    const Constraints *given = &r->constraints;
    ConstraintRows rows = {r->slaves.echelon.c};
    rows.c.rows = (int32_t)given->route.arrivals;
    TRY(slaves_fetch(&r->slaves, &scratch, replay->row_of, &rows.row_of));
    TRY(write_sparse(comm, path_to(replay, "constraints.mtx"),
                     (Outline){given->rows.total, replay->rows.total}, list_constraints, &rows));
    return write_dense(comm, path_to(replay, "gaps.mtx"), rows.c.rows, 1, given->gap);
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

static int write_files(const Reduced *r, const Supports *supports, const char *folder, int cases,
                       const double *f)
{
    const System *system = r->given;
    SCOPED Pool scratch = {system->comm->env};
    Replay replay;
    TRY(comm_require_same(system->comm, "the number of load cases", cases));
    TRY(start_replay(&replay, &scratch, system, supports, folder));
    if (!system->space->coordinates)
        TRY(require_absent(&replay, "xyz.mtx", "coordinates"));
    if (!system->space->modes)
        TRY(require_absent(&replay, "nullspace.mtx", "near null space"));
    if (!r->constraints.rows.total)
        TRY(require_absent(&replay, "constraints.mtx", "constraints"));
    Outline outline = {replay.rows.total, replay.rows.total, !matrix_has_skew(&system->matrix)};
    TRY(write_loads(&replay, cases, f));
    TRY(write_sparse(system->comm, path_to(&replay, "K.mtx"), outline, list_entries, &replay));
    TRY(write_dofs(&replay));
    if (r->constraints.rows.total)
        TRY(write_constraints(&replay, r));
    if (system->space->coordinates)
        TRY(write_coordinates(&replay));
    return system->space->modes ? write_modes(&replay) : SAAMG_OK;
}

/* Rows that constraints may move stay as they were given. */
int write_system(const Reduced *r, const char *folder, int cases, const double *f)
{
    const Matrix *a = &r->given->matrix;
    const Supports *all = &r->given->supports;
    SCOPED Pool scratch = {a->comm->env};
    Supports held;
    if (!r->constraints.rows.total)
        return write_files(r, all, folder, cases, f);
    supports_restore(all, a);
    int status = slaves_plan_held(&held, &scratch, r->given);
    if (status == SAAMG_OK) {
        supports_eliminate(&held, a);
        status = write_files(r, &held, folder, cases, f);
    }
    supports_eliminate(all, a);
    return status;
}
