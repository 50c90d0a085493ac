/* What every layer shares: the pending error, the log, and the count of host memory. */
#ifndef BASE_ENV_H
#define BASE_ENV_H

#include "saamg.h"

#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MESSAGE_SIZE = 512,
    MAX_BLOCK = 12, /* unknowns a node, and vectors in a near null space */
    MAX_LEVELS = 24,
    MAX_THREADS = 128,
    CACHE_LINE = 64,
    MAX_LOCAL = INT32_MAX - 1024 /* unknowns or blocks on one rank */
};

typedef struct Env {
    int status;  /* the first failure of the public call under way */
    bool agreed; /* every rank holds this status and message */
    char message[MESSAGE_SIZE];
    int threads; /* that a loop of the conversion or of the set-up may use */
    int64_t host_bytes, host_peak;
    locale_t c_locale;
    saamg_log_fn log;
    void *log_data;
} Env;

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Leaves the function if `call` fails. Pools free what it held, and comm/comm.h tells how the other
 * ranks come to know. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        int tried = (call);                                                                        \
        if (tried != SAAMG_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* Records a failure, unless one is pending, and evaluates to `status`. */
#define FAIL(env, status, ...) (env_record(env, status, __VA_ARGS__), (status))

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define LENGTH(array) ((int)(sizeof(array) / sizeof(__typeof__(*(array)))))

int env_open(Env *env);
void env_close(Env *env);
void env_clear(Env *env);
void env_record(Env *env, int status, const char *format, ...) PRINTF_LIKE(3);
void env_log(const Env *env, const char *format, ...) PRINTF_LIKE(2);

/* snprintf, vsnprintf and strtod in the C locale, whatever the host program has chosen. */
int env_format(const Env *env, char *text, size_t size, const char *format, ...) PRINTF_LIKE(4);
int env_format_list(const Env *env, char *text, size_t size, const char *format, va_list values);
double env_parse(const Env *env, const char *text, char **end);

double clock_seconds(void);

/* The seconds since *clock, which becomes now. */
static inline double clock_lap(double *clock)
{
    double start = *clock;
    *clock = clock_seconds();
    return *clock - start;
}

#endif
