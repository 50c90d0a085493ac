/* The handles that more than one file of exported functions looks into. */
#ifndef API_HANDLES_H
#define API_HANDLES_H

#include "api/context.h"
#include "base/options.h"
#include "constraint/reduction.h"
#include "element/mesh.h"
#include "import/additions.h"
#include "matrix/system.h"

struct saamg_options {
    Handle handle;
    Options options;
};

/* The first failure among local additions, kept for the collective call that ends them. */
typedef struct Failure {
    int status;
    char message[MESSAGE_SIZE];
} Failure;

static inline int defer_failure(Failure *failure, const Env *env, int status)
{
    if (status != SAAMG_OK && failure->status == SAAMG_OK) {
        failure->status = status;
        env_format(env, failure->message, MESSAGE_SIZE, "%s", env->message);
    }
    return status;
}

static inline int raise_failure(Failure *failure, Env *env)
{
    int status = failure->status;
    failure->status = SAAMG_OK;
    return status == SAAMG_OK ? status : FAIL(env, status, "%s", failure->message);
}

struct saamg_matrix {
    Handle handle;
    int references;          /* the caller's, and one for each handle that uses the matrix */
    saamg_matrix *stiffness; /* whose space it has in the place of its own; or NULL */
    Space space;
    System system;
    Reduced reduced;
    struct Decomposition *decompositions, *keeper; /* see decomposition.h */
    int64_t serial;                                /* of the latest of them */
    Additions additions;
    Mesh mesh; /* the elements that are being added */
    Pool mesh_pool;
    Failure addition_failure, mesh_failure;
};

/* The system that its solvers work on, as of the last matrix_catch_up. */
static inline System *matrix_solved(saamg_matrix *matrix)
{
    return matrix->reduced.is_active ? &matrix->reduced.system : &matrix->system;
}

/* Evaluates `work` as a collective call on a handle, which may be NULL. */
#define ON_HANDLE(owner, work)                                                                     \
    ((owner) ? COLLECTIVE((owner)->handle.context, work) : SAAMG_ERROR_ARGUMENT)

/* A thread's part of one of the caller's vectors. NULL stays NULL. */
#define PART_OF(system, vector) ((vector) ? (vector) + (system)->space->first_unknown : NULL)

/* Fails if `pointer` is NULL although this rank has unknowns. */
static inline int require_vector(const System *system, const void *pointer, const char *name)
{
    return require_array(system->comm->env, pointer, system->space->unknowns.count, name);
}

static inline int require_own_space(const saamg_matrix *matrix)
{
    if (matrix->stiffness)
        return FAIL(
            &matrix->handle.context->env, SAAMG_ERROR_ARGUMENT,
            "a matrix from saamg_matrix_create_like is not solved, and shares the supports and "
            "constraints of its stiffness; call this on that");
    return SAAMG_OK;
}

static inline int require_format(Env *env, int format)
{
    if (format < 0 || format >= 2 * SAAMG_EXPENDABLE)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "%d is not a sum of saamg_format flags", format);
    return SAAMG_OK;
}

static inline int require_count(Env *env, int64_t count)
{
    if (count < 0)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "the count %lld is negative", (long long)count);
    return SAAMG_OK;
}

#endif
