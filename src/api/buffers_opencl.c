/* The caller's queue and buffers. They stay on the device where that is possible on all ranks, and
 * otherwise pass through the host. */
#include "saamg_opencl.h"

#include "api/solver.h"
#include "backend/opencl/vector_io.h"
#include "matrix/skew.h"

static int set_queue(saamg_context *context, cl_command_queue queue)
{
    if (!queue)
        return FAIL(&context->env, SAAMG_ERROR_ARGUMENT, "the queue is a null handle");
    return device_adopt(queue, &context->devices);
}

int saamg_context_set_queue(saamg_context *context, cl_command_queue queue)
{
    return context ? LOCAL(context, set_queue(context, queue)) : SAAMG_ERROR_ARGUMENT;
}

/* One call's vectors. */
typedef struct Buffers {
    CaseIo case_io; /* first, so that it leads here */
    cl_mem in, out;
    const Device *device;
    size_t bytes;
} Buffers;

static int check_buffer(const Buffers *b, Env *env, cl_mem buffer, const char *name,
                        cl_mem_flags forbidden)
{
    cl_context context;
    cl_mem_flags flags;
    size_t size;
    if (b->bytes == 0)
        return SAAMG_OK;
    if (!buffer)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "the buffer \"%s\" is a null handle", name);
    TRY(CALL_CL(env, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT, sizeof(cl_context), &context,
                NULL));
    TRY(CALL_CL(env, clGetMemObjectInfo, buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    TRY(CALL_CL(env, clGetMemObjectInfo, buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    if (context != b->device->context)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "the buffer \"%s\" belongs to another OpenCL context than the queue's", name);
    if (size < b->bytes)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "the buffer \"%s\" has %zu bytes, but this rank's unknowns take %zu as doubles",
                    name, size, b->bytes);
    if (flags & forbidden)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "the buffer \"%s\" denies an access that is needed; create it with "
                    "CL_MEM_READ_WRITE",
                    name);
    return SAAMG_OK;
}

static int check_buffers(Buffers *b, const ThreadTeam *team, const char *in, const char *out,
                         bool reads_out)
{
    Env *env = &team->handle.context->env;
    b->device = device_of_caller(&team->handle.context->devices);
    b->bytes = (size_t)team->matrix->system.space->unknowns.count * sizeof(double);
    if (!b->device)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "call saamg_context_set_queue first");
    TRY(check_buffer(b, env, b->in, in, CL_MEM_WRITE_ONLY));
    TRY(check_buffer(b, env, b->out, out, CL_MEM_READ_ONLY | (reads_out ? CL_MEM_WRITE_ONLY : 0)));
    return comm_agree(&team->handle.context->comm);
}

/* Prepares the vectors' input and output, if *is_direct. */
static int choose_way(bool *is_direct, const Buffers *b, const ThreadTeam *team, Setup *setup)
{
    Comm *comm = &team->handle.context->comm;
    int64_t all_can = !team->matrix->reduced.is_active &&
                      !matrix_has_skew(&setup->system->matrix) &&
                      vector_io_is_possible(setup->backend, b->device, setup->system);
    TRY(comm_reduce_integers(comm, REDUCE_MIN, 1, &all_can));
    *is_direct = all_can;
    return all_can ? vector_io_update(&setup->vector_io, setup->backend, &setup->backend_pool,
                                      setup->system)
                   : SAAMG_OK;
}

/* `out` goes there and back, so it changes just where the array would. */
static int pass_through_host(const Buffers *b, ThreadTeam *team, int (*call)(ThreadTeam *, Vectors))
{
    Env *env = &team->handle.context->env;
    SCOPED Pool scratch = {env};
    cl_command_queue queue = b->device->queue;
    double *in, *out;
    TRY(NEW(&scratch, in, team->matrix->system.space->unknowns.count));
    TRY(NEW(&scratch, out, team->matrix->system.space->unknowns.count));
    if (b->bytes) {
        TRY(CALL_CL(env, clEnqueueReadBuffer, queue, b->in, CL_TRUE, 0, b->bytes, in, 0, NULL,
                    NULL));
        TRY(CALL_CL(env, clEnqueueReadBuffer, queue, b->out, CL_TRUE, 0, b->bytes, out, 0, NULL,
                    NULL));
    }
    TRY(comm_agree(&team->handle.context->comm));
    int status = call(team, (Vectors){1, in, out});
    if (b->bytes)
        CALL_CL(env, clEnqueueWriteBuffer, queue, b->out, CL_TRUE, 0, b->bytes, out, 0, NULL, NULL);
    return status;
}

/* ---- Solver ---- */

static const Buffers *buffers_of(const Solver *solver)
{
    return (const Buffers *)solver->case_io;
}

static int put_load(Solver *solver, double *largest)
{
    const VectorIo *io = solver->setup.vector_io;
    TRY(vector_io_input(io, buffers_of(solver)->in, "f", false, solver->pcg.f, largest));
    return vector_io_reduce_load(io, solver->pcg.f, solver->host, solver->dirichlet, largest);
}

static int put_guess(Solver *solver)
{
    double largest;
    return vector_io_input(solver->setup.vector_io, buffers_of(solver)->out, "the first guess",
                           false, solver->pcg.u, &largest);
}

static int give_solution(Solver *solver)
{
    return vector_io_output(solver->setup.vector_io, solver->pcg.u, solver->dirichlet,
                            buffers_of(solver)->out);
}

static int solve(ThreadTeam *team, cl_mem f, cl_mem u)
{
    Solver *solver = team->worker->state;
    Buffers b = {{put_load, put_guess, give_solution}, f, u};
    bool is_direct;
    statistics_forget_cases(&solver->setup.statistics);
    TRY(check_buffers(&b, team, "f", "u", solver->setup.options.first_guess == GUESS_GIVEN));
    TRY(thread_team_run(team, solver_catch_up, NULL));
    TRY(choose_way(&is_direct, &b, team, &solver->setup));
    if (!is_direct)
        return pass_through_host(&b, team, team_solve);
    solver->case_io = &b.case_io;
    int status = solver_solve(solver, 1, NULL, NULL);
    solver->case_io = NULL;
    return status;
}

int saamg_solver_solve_buffers(saamg_solver *solver, cl_mem f, cl_mem u)
{
    return solver ? COLLECTIVE(solver->team.handle.context, solve(&solver->team, f, u))
                  : SAAMG_ERROR_ARGUMENT;
}

/* ---- Hierarchy ---- */

static int apply(ThreadTeam *team, cl_mem r, cl_mem z)
{
    Setup *setup = team->worker->state;
    Buffers b = {.in = r, .out = z};
    bool is_direct;
    double largest;
    TRY(check_buffers(&b, team, "r", "z", false));
    TRY(thread_team_run(team, hierarchy_catch_up, NULL));
    TRY(choose_way(&is_direct, &b, team, setup));
    if (!is_direct)
        return pass_through_host(&b, team, team_apply);
    TRY(vector_io_input(setup->vector_io, r, "r", true, setup->r, &largest));
    TRY(comm_reduce(setup->system->comm, REDUCE_MAX, 1, &largest));
    setup->preconditioner->apply(setup->preconditioner, largest, setup->r, setup->r);
    return vector_io_output(setup->vector_io, setup->r, NULL, z);
}

int saamg_hierarchy_apply_buffers(saamg_hierarchy *hierarchy, cl_mem r, cl_mem z)
{
    return hierarchy ? COLLECTIVE(hierarchy->team.handle.context, apply(&hierarchy->team, r, z))
                     : SAAMG_ERROR_ARGUMENT;
}
