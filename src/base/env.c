#include "base/env.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int env_open(Env *env)
{
    *env = (Env){.threads = 1, .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    return env->c_locale ? SAAMG_OK : SAAMG_ERROR_MEMORY;
}

void env_close(Env *env)
{
    if (env->c_locale)
        freelocale(env->c_locale);
}

void env_clear(Env *env)
{
    env->status = SAAMG_OK;
    env->agreed = false;
    env->message[0] = '\0';
}

int env_format_list(const Env *env, char *text, size_t size, const char *format, va_list values)
{
    locale_t hosts = uselocale(env->c_locale);
    int length = vsnprintf(text, size, format, values);
    uselocale(hosts);
    return length;
}

void env_record(Env *env, int status, const char *format, ...)
{
    if (env->status != SAAMG_OK)
        return;
    env->status = status;
    va_list values;
    va_start(values, format);
    env_format_list(env, env->message, sizeof env->message, format, values);
    va_end(values);
}

void env_log(const Env *env, const char *format, ...)
{
    if (!env->log)
        return;
    char line[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    env_format_list(env, line, sizeof line, format, values);
    va_end(values);
    env->log(env->log_data, line);
}

int env_format(const Env *env, char *text, size_t size, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = env_format_list(env, text, size, format, values);
    va_end(values);
    return length;
}

double env_parse(const Env *env, const char *text, char **end)
{
    locale_t hosts = uselocale(env->c_locale);
    double value = strtod(text, end);
    uselocale(hosts);
    return value;
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
