#include "job.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_THREADS = 128 };

/* CalculiX's own. The first closes its files and exits with 201. */
_Noreturn void stop_(void);
int getSystemCPUs(void);

void job_stop(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    printf("\n *ERROR in saamg: ");
    vprintf(format, arguments);
    printf("\n\n");
    va_end(arguments);
    stop_();
}

void *job_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        job_stop("no memory for %zu items of %zu bytes", count, size);
    return memory;
}

void *job_copy(const void *source, size_t bytes)
{
    return memcpy(job_allocate(bytes, 1), source, bytes);
}

static long positive_variable(const char *name, long otherwise)
{
    const char *text = getenv(name);
    long value = text ? strtol(text, NULL, 10) : 0;
    return value > 0 ? value : otherwise;
}

/* By the rules of CalculiX's manual for its equation solvers. */
static int thread_count(void)
{
    long most = positive_variable("NUMBER_OF_CPUS", getSystemCPUs());
    long count =
        positive_variable("CCX_NPROC_EQUATION_SOLVER", positive_variable("OMP_NUM_THREADS", 1));
    if (count > most)
        count = most > 0 ? most : 1;
    return count > MAX_THREADS ? MAX_THREADS : (int)count;
}

saamg_context *job_context(void)
{
    static saamg_context *context;
    if (context)
        return context;
    int status = saamg_context_create(&context);
    if (status != SAAMG_OK)
        job_stop("%s", saamg_status_text(status));
    if (saamg_context_set_threads(context, thread_count()) != SAAMG_OK)
        job_stop("%s", saamg_context_message(context));
    return context;
}

void job_require(int status)
{
    if (status != SAAMG_OK)
        job_stop("%s", saamg_context_message(job_context()));
}

static void set_option(saamg_options *options, char *setting)
{
    char *equals = strchr(setting, '=');
    if (!equals)
        job_stop("SAAMG_OPTIONS has \"%s\" where name=value belongs", setting);
    *equals = '\0';
    if (saamg_options_set(options, setting, equals + 1) != SAAMG_OK)
        job_stop("SAAMG_OPTIONS: %s", saamg_context_message(job_context()));
}

void job_set_options(saamg_options *options)
{
    const char *given = getenv("SAAMG_OPTIONS");
    if (!given)
        return;
    char *text = job_copy(given, strlen(given) + 1);
    for (char *rest = text, *setting; (setting = strtok_r(rest, " \t\n", &rest));)
        set_option(options, setting);
    free(text);
}

static void make_folder(const char *path)
{
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        job_stop("SAAMG_REPLAY: cannot create %s: %s", path, strerror(errno));
}

void job_write_system(saamg_matrix *matrix, const double *f)
{
    static int written;
    const char *root = getenv("SAAMG_REPLAY");
    if (!root || !*root)
        return;
    char folder[PATH_MAX + 16];
    make_folder(root);
    snprintf(folder, sizeof folder, "%s/%04d", root, ++written);
    make_folder(folder);
    if (saamg_write_system(matrix, folder, 1, f) != SAAMG_OK)
        job_stop("SAAMG_REPLAY: %s", saamg_context_message(job_context()));
}
