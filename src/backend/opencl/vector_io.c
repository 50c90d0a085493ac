#include "backend/opencl/vector_io.h"

#include "backend/opencl/vectors.h"

#include <math.h>
#include <string.h>

struct VectorIo {
    Opencl *cl;
    const System *system;
    const Program *program;
    cl_mem place; /* of each of the caller's unknowns, or NULL if they are in order */

    Pool dirichlet_pool;
    int64_t value_version; /* the system's that the rest is for */
    int32_t count, *dof;
    double *entry; /* on its way to or from `waiting` */
    cl_mem dofs, diagonal, waiting;
};

bool vector_io_is_possible(const Backend *backend, const Device *callers, const System *system)
{
    const Numbering *numbering = &system->space->numbering;
    return strcmp(backend->name, "opencl") == 0 && ((const Opencl *)backend)->device == callers &&
           (!numbering->local || numbering->halo.ghosts == 0);
}

static void release(void *io)
{
    pool_release(&((VectorIo *)io)->dirichlet_pool);
}

static int create(VectorIo **created, Opencl *cl, Pool *pool, const System *system)
{
    SCOPED Pool trial = {pool->env};
    const int32_t *place = system->space->numbering.local;
    VectorIo *io = pool_alloc_resource(&trial, sizeof *io, release);
    TRY(pool_status(io));
    *io = (VectorIo){cl, system, .dirichlet_pool = {pool->env}};
    TRY(device_program(cl->device, (Variant){VECTOR_IO_SOURCE, DOUBLE}, &io->program));
    if (place)
        TRY(buffer_create(&io->place, cl, &trial, system->space->unknowns.count, sizeof *place,
                          place));
    pool_absorb(pool, &trial);
    *created = io;
    return SAAMG_OK;
}

static int list_constrained(VectorIo *io)
{
    const Supports *supports = &io->system->supports;
    Pool *pool = &io->dirichlet_pool;
    int32_t count = 0;
    io->value_version = io->count = 0;
    pool_release(pool);
    for (int64_t k = 0; k < supports->count; k++)
        count += supports->eliminated[k].row == supports->eliminated[k].column;
    TRY(NEW(pool, io->dof, count));
    TRY(NEW(pool, io->entry, count));
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row != entry.column)
            continue;
        io->dof[io->count] = entry.row;
        io->entry[io->count++] = entry.value > 0 ? entry.value : 1;
    }
    TRY(buffer_create(&io->dofs, io->cl, pool, count, sizeof *io->dof, io->dof));
    TRY(buffer_create(&io->diagonal, io->cl, pool, count, sizeof(double), io->entry));
    TRY(buffer_create(&io->waiting, io->cl, pool, count, sizeof(double), NULL));
    io->value_version = io->system->value_version;
    return SAAMG_OK;
}

int vector_io_update(VectorIo **io, Backend *backend, Pool *pool, const System *system)
{
    if (!*io)
        TRY(create(io, (Opencl *)backend, pool, system));
    return (*io)->value_version == system->value_version ? SAAMG_OK : list_constrained(*io);
}

static void take_listed(const VectorIo *io, int64_t count, cl_mem list, cl_mem from, cl_mem divisor,
                        cl_mem to)
{
    LAUNCH(io->cl, kernel_named(io->program, "take_listed"), count, INTEGER(count), BUFFER(list),
           BUFFER(from), BUFFER(divisor), BUFFER(to));
}

static void put_listed(const VectorIo *io, int64_t count, cl_mem list, cl_mem from, double keep,
                       const Vector *x)
{
    LAUNCH(io->cl, kernel_named(io->program, "put_listed"), count, INTEGER(count), BUFFER(list),
           BUFFER(from), FACTOR(keep), BUFFER(memory_of(x)));
}

/* The host finds the row to name. */
static int refuse_entry(const VectorIo *io, cl_mem from, const char *what)
{
    const System *system = io->system;
    SCOPED Pool scratch = {system->comm->env};
    double *callers;
    TRY(NEW(&scratch, callers, system->space->unknowns.count));
    queue_read(io->cl, from, 0, (size_t)system->space->unknowns.count * sizeof *callers, callers);
    TRY(queue_status(io->cl));
    return space_require_finite(system->space, what, callers);
}

int vector_io_input(const VectorIo *io, cl_mem from, const char *what, bool divides, Vector *x,
                    double *largest)
{
    vector_clear(io->cl, x, x->nodes);
    put_listed(io, io->system->space->unknowns.count, io->place, from, 1, x);
    take_listed(io, io->count, io->dofs, memory_of(x), divides ? io->diagonal : NULL, io->waiting);
    put_listed(io, io->count, io->dofs, NULL, 0, x);
    vector_largest(&io->cl->backend, x, largest);
    return isinf(*largest) ? refuse_entry(io, from, what) : SAAMG_OK;
}

/* Adds the entries of `pull` that are not zero, and packs it to do so. */
static int add_sparse(const VectorIo *io, double *pull, Vector *x, double *largest)
{
    SCOPED Pool scratch = {io->dirichlet_pool.env};
    int32_t *dof = NULL, count = 0;
    int64_t capacity = 0;
    for (int32_t k = 0; k < x->nodes * x->block; k++) {
        if (pull[k] == 0)
            continue;
        TRY(RESERVE(&scratch, dof, capacity, count + 1));
        dof[count] = k;
        pull[count++] = pull[k];
    }
    if (count == 0)
        return SAAMG_OK;
    cl_mem list, values;
    TRY(buffer_create(&list, io->cl, &scratch, count, sizeof *dof, dof));
    TRY(buffer_create(&values, io->cl, &scratch, count, sizeof *pull, pull));
    put_listed(io, count, list, values, 1, x);
    vector_largest(&io->cl->backend, x, largest);
    return SAAMG_OK;
}

/* Mostly none does, and the host is then spared its passes over whole vectors. */
static int some_support_may_move(const VectorIo *io, int64_t *moves)
{
    const System *system = io->system;
    *moves = false;
    for (int32_t k = 0; k < io->count; k++) {
        int32_t dof = io->dof[k];
        bool is_prescribed = system->supports.constrained[dof] & PRESCRIBED_ROW;
        *moves |= (is_prescribed ? system->space->prescribed[dof] : io->entry[k]) != 0;
    }
    return comm_reduce_integers(system->comm, REDUCE_MAX, 1, moves);
}

int vector_io_reduce_load(const VectorIo *io, Vector *x, double *work, double *dirichlet,
                          double *largest)
{
    const System *system = io->system;
    int64_t moves;
    queue_read(io->cl, io->waiting, 0, (size_t)io->count * sizeof(double), io->entry);
    TRY(some_support_may_move(io, &moves));
    if (!moves) {
        for (int32_t k = 0; k < io->count; k++)
            dirichlet[io->dof[k]] = 0;
        return SAAMG_OK;
    }
    memset(work, 0, (size_t)numbering_dofs(&system->space->numbering) * sizeof *work);
    for (int32_t k = 0; k < io->count; k++)
        work[io->dof[k]] = io->entry[k];
    TRY(supports_reduce_load(&system->supports, &system->matrix, system->space, work, dirichlet));
    return add_sparse(io, work, x, largest);
}

int vector_io_output(const VectorIo *io, Vector *x, const double *dirichlet, cl_mem to)
{
    for (int32_t k = 0; dirichlet && k < io->count; k++)
        io->entry[k] = dirichlet[io->dof[k]];
    if (dirichlet)
        queue_write(io->cl, AT_ONCE, io->waiting, 0, (size_t)io->count * sizeof *dirichlet,
                    io->entry);
    put_listed(io, io->count, io->dofs, io->waiting, 0, x);
    take_listed(io, io->system->space->unknowns.count, io->place, memory_of(x), NULL, to);
    return queue_status(io->cl);
}
