#include "api/context.h"

#include "comm/transport.h"

#include <stdlib.h>

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *saamg_version(void)
{
    return VERSION_TEXT(SAAMG_VERSION_MAJOR, SAAMG_VERSION_MINOR, SAAMG_VERSION_PATCH);
}

const char *saamg_status_text(int status)
{
    static const char *const texts[] = {
        [SAAMG_OK] = "success",
        [SAAMG_NOT_CONVERGED] = "not converged",
        [SAAMG_STOPPED] = "stopped by the monitor",
        [SAAMG_ERROR_ARGUMENT] = "bad argument",
        [SAAMG_ERROR_OPTION] = "bad option",
        [SAAMG_ERROR_INPUT] = "bad input",
        [SAAMG_ERROR_NOT_SYMMETRIC] = "matrix not symmetric",
        [SAAMG_ERROR_INDEFINITE] = "matrix not positive definite",
        [SAAMG_ERROR_SINGULAR] = "load on an unsupported part",
        [SAAMG_ERROR_MISMATCH] = "mismatch",
        [SAAMG_ERROR_LIMIT] = "size past a limit",
        [SAAMG_ERROR_MEMORY] = "out of memory",
        [SAAMG_ERROR_FILE] = "file error",
        [SAAMG_ERROR_DEVICE] = "device error",
        [SAAMG_ERROR_MPI] = "MPI error",
        [SAAMG_ERROR_UNAVAILABLE] = "not available",
    };
    return status >= 0 && status < LENGTH(texts) ? texts[status] : "unknown status";
}

static int open_context(saamg_context *context, const void *communicator, int status)
{
    *context = (saamg_context){.references = 1, .devices.pool = &context->pool};
    context->comm = (Comm){.env = &context->env, .size = 1, .threads = 1};
    context->pool = (Pool){&context->env};
    int opened = env_open(&context->env);
    context->env.status = status != SAAMG_OK ? status : opened;
    if (communicator)
        return transport_open(&context->comm, &context->pool, communicator);
    return context->env.status;
}

static void close_context(saamg_context *context)
{
    pool_release(&context->pool);
    env_close(&context->env);
}

int context_create(const void *communicator, saamg_context **context)
{
    /* A rank without a context of its own still has to tell the others. */
    saamg_context stand_in, *created = context ? malloc(sizeof *created) : NULL;
    int status = created ? SAAMG_OK : context ? SAAMG_ERROR_MEMORY : SAAMG_ERROR_ARGUMENT;
    status = open_context(created ? created : &stand_in, communicator, status);
    if (status != SAAMG_OK) {
        close_context(created ? created : &stand_in);
        free(created);
        created = NULL;
    }
    if (context)
        *context = created;
    return status;
}

int saamg_context_create(saamg_context **context)
{
    return context_create(NULL, context);
}

void saamg_context_destroy(saamg_context *context)
{
    if (!context || --context->references > 0)
        return;
    close_context(context);
    free(context);
}

const char *saamg_context_message(const saamg_context *context)
{
    return context ? context->env.message : "there is no context";
}

int saamg_context_set_log(saamg_context *context, saamg_log_fn log, void *data)
{
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(context);
    context->env.log = log;
    context->env.log_data = data;
    return SAAMG_OK;
}

int saamg_context_set_threads(saamg_context *context, int count)
{
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(context);
    if (count < 1 || count > MAX_THREADS)
        return FAIL(&context->env, SAAMG_ERROR_ARGUMENT,
                    "a context has from 1 to %d threads, not %d", MAX_THREADS, count);
    context->env.threads = count;
    return SAAMG_OK;
}

int call_end(saamg_context *context, int status)
{
    if (status != SAAMG_OK)
        env_record(&context->env, status, "%s", saamg_status_text(status));
    return comm_agree(&context->comm);
}

void guard_begin(saamg_context *context)
{
    call_begin(context);
    fegetenv(&context->hosts_floating_point);
    fesetenv(FE_DFL_ENV);
}

int guard_end(saamg_context *context, int status)
{
    fesetenv(&context->hosts_floating_point);
    return status;
}

void *handle_create(saamg_context *context, size_t size)
{
    Pool pool = {&context->env};
    Handle *handle = pool_alloc_zeroed(&pool, 1, size);
    if (handle) {
        *handle = (Handle){context, pool};
        context->references++;
    }
    return handle;
}

void handle_destroy(Handle *handle)
{
    Handle last = *handle;
    pool_release(&last.pool);
    saamg_context_destroy(last.context);
}
