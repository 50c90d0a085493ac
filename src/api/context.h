/* What the exported functions share: the context, and the bracket around each call. */
#ifndef API_CONTEXT_H
#define API_CONTEXT_H

#include "backend/backend.h"

#include <fenv.h>

struct saamg_context {
    Env env;
    Comm comm;
    Pool pool;
    int references; /* the caller's, and one for each handle */
    fenv_t hosts_floating_point;
    DeviceCache devices;
    struct Threads *teams; /* one for each number of threads that a handle has asked for */
    char device_text[MESSAGE_SIZE];
};

/* Creates a context over the MPI_Comm that `communicator` points to, or a serial one if NULL. */
int context_create(const void *communicator, saamg_context **context);

/* Begins a local call that does no arithmetic. */
static inline void call_begin(saamg_context *context)
{
    env_clear(&context->env);
}

/* Collective. The outcome that all ranks agree on; `status` is this rank's. */
int call_end(saamg_context *context, int status);

/* Evaluate `work` as a whole call. The host program may trap on overflow or invalid operations, as
 * Fortran debug builds do, so its floating-point environment is set aside. */
#define LOCAL(context, work) (guard_begin(context), guard_end(context, work))
#define COLLECTIVE(context, work) LOCAL(context, call_end(context, work))
void guard_begin(saamg_context *context);
int guard_end(saamg_context *context, int status);

/* Fails, naming the argument, if `pointer` is NULL although it must hold `count` things. */
static inline int require_array(Env *env, const void *pointer, int64_t count, const char *name)
{
    if (!pointer && count > 0)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "the argument \"%s\" is NULL", name);
    return SAAMG_OK;
}

/* The first member of every handle. It keeps the context alive, and its pool holds the handle. */
typedef struct Handle {
    saamg_context *context;
    Pool pool;
} Handle;

/* A zeroed handle of `size` bytes, or NULL with the failure recorded. */
void *handle_create(saamg_context *context, size_t size);
void handle_destroy(Handle *handle);

#endif
