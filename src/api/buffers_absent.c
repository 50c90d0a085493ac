/* saamg_opencl.h in a build without OpenCL. */
#include "saamg_opencl.h"

#include "api/solver.h"
#include "backend/opencl.h"

int saamg_context_set_queue(saamg_context *context, struct _cl_command_queue *queue)
{
    (void)queue;
    return context ? LOCAL(context, opencl_refuse(&context->env)) : SAAMG_ERROR_ARGUMENT;
}

int saamg_solver_solve_buffers(saamg_solver *solver, struct _cl_mem *f, struct _cl_mem *u)
{
    (void)f, (void)u;
    return saamg_context_set_queue(solver ? solver->team.handle.context : NULL, NULL);
}

int saamg_hierarchy_apply_buffers(saamg_hierarchy *hierarchy, struct _cl_mem *r, struct _cl_mem *z)
{
    (void)r, (void)z;
    return saamg_context_set_queue(hierarchy ? hierarchy->team.handle.context : NULL, NULL);
}
