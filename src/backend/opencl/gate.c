#include "backend/opencl/gate.h"

#include "backend/opencl/vectors.h"

#include <math.h>
#include <string.h>

struct Gate {
    Opencl *cl;
    const System *system;
    const cl_kernel *kernels;
    cl_mem place; /* of each of the caller's unknowns, or NULL if they are in order */

    Pool held_pool;
    int64_t value_version; /* the system's that the rest is for */
    int32_t held, *dof;
    double *entry; /* on its way to or from `waiting` */
    cl_mem dofs, diagonal, waiting;
};

bool gate_is_possible(const Backend *backend, const Device *callers, const System *system)
{
    const Numbering *numbering = &system->space->numbering;
    return strcmp(backend->name, "opencl") == 0 && ((const Opencl *)backend)->device == callers &&
           (!numbering->local || numbering->halo.ghosts == 0);
}

static void release_gate(void *gate)
{
    pool_release(&((Gate *)gate)->held_pool);
}

static int create(Gate **created, Opencl *cl, Pool *pool, const System *system)
{
    SCOPED Pool trial = {pool->env};
    const int32_t *place = system->space->numbering.local;
    Gate *gate = pool_alloc_resource(&trial, sizeof *gate, release_gate);
    TRY(pool_status(gate));
    *gate = (Gate){cl, system, .held_pool = {pool->env}};
    TRY(device_kernels(cl->device, (Variant){GATE_SOURCE, DOUBLE}, &gate->kernels));
    if (place)
        TRY(buffer_create(&gate->place, cl, &trial, system->space->unknowns.count, sizeof *place,
                          place));
    pool_absorb(pool, &trial);
    *created = gate;
    return SAAMG_OK;
}

static int list_held(Gate *gate)
{
    const Supports *supports = &gate->system->supports;
    Pool *pool = &gate->held_pool;
    int32_t count = 0;
    gate->value_version = gate->held = 0;
    pool_release(pool);
    for (int64_t k = 0; k < supports->count; k++)
        count += supports->cut[k].row == supports->cut[k].column;
    TRY(NEW(pool, gate->dof, count));
    TRY(NEW(pool, gate->entry, count));
    for (int64_t k = 0; k < supports->count; k++) {
        Cut cut = supports->cut[k];
        if (cut.row != cut.column)
            continue;
        gate->dof[gate->held] = cut.row;
        gate->entry[gate->held++] = cut.value > 0 ? cut.value : 1;
    }
    TRY(buffer_create(&gate->dofs, gate->cl, pool, count, sizeof *gate->dof, gate->dof));
    TRY(buffer_create(&gate->diagonal, gate->cl, pool, count, sizeof(double), gate->entry));
    TRY(buffer_create(&gate->waiting, gate->cl, pool, count, sizeof(double), NULL));
    gate->value_version = gate->system->value_version;
    return SAAMG_OK;
}

int gate_update(Gate **gate, Backend *backend, Pool *pool, const System *system)
{
    if (!*gate)
        TRY(create(gate, (Opencl *)backend, pool, system));
    return (*gate)->value_version == system->value_version ? SAAMG_OK : list_held(*gate);
}

static void take_listed(const Gate *gate, int64_t count, cl_mem list, cl_mem from, cl_mem divisor,
                        cl_mem to)
{
    LAUNCH(gate->cl, gate->kernels[TAKE_LISTED], count, INTEGER(count), BUFFER(list), BUFFER(from),
           BUFFER(divisor), BUFFER(to));
}

static void put_listed(const Gate *gate, int64_t count, cl_mem list, cl_mem from, double keep,
                       const Vector *x)
{
    LAUNCH(gate->cl, gate->kernels[PUT_LISTED], count, INTEGER(count), BUFFER(list), BUFFER(from),
           FACTOR(keep), BUFFER(memory_of(x)));
}

/* The host finds the row to name. */
static int refuse_entry(const Gate *gate, cl_mem from, const char *what)
{
    const System *system = gate->system;
    SCOPED Pool scratch = {system->comm->env};
    double *callers;
    TRY(NEW(&scratch, callers, system->space->unknowns.count));
    queue_read(gate->cl, from, 0, (size_t)system->space->unknowns.count * sizeof *callers, callers);
    TRY(queue_status(gate->cl));
    return space_require_finite(system->space, what, callers);
}

int gate_take(const Gate *gate, cl_mem from, const char *what, bool divides, Vector *x,
              double *largest)
{
    vector_clear(gate->cl, x, x->nodes);
    put_listed(gate, gate->system->space->unknowns.count, gate->place, from, 1, x);
    take_listed(gate, gate->held, gate->dofs, memory_of(x), divides ? gate->diagonal : NULL,
                gate->waiting);
    put_listed(gate, gate->held, gate->dofs, NULL, 0, x);
    vector_largest(&gate->cl->backend, x, largest);
    return isinf(*largest) ? refuse_entry(gate, from, what) : SAAMG_OK;
}

/* Adds the entries of `pull` that are not zero, and packs it to do so. */
static int add_sparse(const Gate *gate, double *pull, Vector *x, double *largest)
{
    SCOPED Pool scratch = {gate->held_pool.env};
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
    TRY(buffer_create(&list, gate->cl, &scratch, count, sizeof *dof, dof));
    TRY(buffer_create(&values, gate->cl, &scratch, count, sizeof *pull, pull));
    put_listed(gate, count, list, values, 1, x);
    vector_largest(&gate->cl->backend, x, largest);
    return SAAMG_OK;
}

/* Mostly none does, and the host is then spared its passes over whole vectors. */
static int some_support_may_move(const Gate *gate, int64_t *moves)
{
    const System *system = gate->system;
    *moves = false;
    for (int32_t k = 0; k < gate->held; k++) {
        int32_t dof = gate->dof[k];
        bool is_prescribed = system->supports.held[dof] & HELD_BY_CALLER;
        *moves |= (is_prescribed ? system->space->prescribed[dof] : gate->entry[k]) != 0;
    }
    return comm_reduce_integers(system->comm, REDUCE_MAX, 1, moves);
}

int gate_reduce_load(const Gate *gate, Vector *x, double *work, double *held, double *largest)
{
    const System *system = gate->system;
    int64_t moves;
    queue_read(gate->cl, gate->waiting, 0, (size_t)gate->held * sizeof(double), gate->entry);
    TRY(some_support_may_move(gate, &moves));
    if (!moves) {
        for (int32_t k = 0; k < gate->held; k++)
            held[gate->dof[k]] = 0;
        return SAAMG_OK;
    }
    memset(work, 0, (size_t)numbering_dofs(&system->space->numbering) * sizeof *work);
    for (int32_t k = 0; k < gate->held; k++)
        work[gate->dof[k]] = gate->entry[k];
    TRY(supports_reduce_load(&system->supports, &system->matrix, system->space->prescribed,
                             system_names(system), work, held));
    return add_sparse(gate, work, x, largest);
}

int gate_give(const Gate *gate, Vector *x, const double *held, cl_mem to)
{
    for (int32_t k = 0; held && k < gate->held; k++)
        gate->entry[k] = held[gate->dof[k]];
    if (held)
        queue_write(gate->cl, AT_ONCE, gate->waiting, 0, (size_t)gate->held * sizeof *held,
                    gate->entry);
    put_listed(gate, gate->held, gate->dofs, gate->waiting, 0, x);
    take_listed(gate, gate->system->space->unknowns.count, gate->place, memory_of(x), NULL, to);
    return queue_status(gate->cl);
}
