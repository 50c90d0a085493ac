#include "base/parallel.h"

#include <fenv.h>

static void take_over(Pool *pool, Pool *own, int64_t *peak)
{
    Env *env = pool->env;
    if (own->env->status != SAAMG_OK)
        env_record(env, own->env->status, "%s", own->env->message);
    env->host_bytes += own->env->host_bytes;
    *peak += own->env->host_peak;
    pool_absorb(pool, own);
}

int parallel_for(Pool *pool, int32_t items, int (*work)(const Range *, void *data), void *data)
{
    Env *env = pool->env;
    int count = env->threads;
    if (count == 1)
        return work(&(Range){0, 0, items, pool}, data);
    int64_t peak = env->host_bytes;
    int overflow = 0;
#pragma omp parallel for ordered schedule(static, 1) num_threads(count) reduction(| : overflow)
    for (int k = 0; k < count; k++) {
        Env own_env = {.threads = 1, .c_locale = env->c_locale};
        Pool own = {&own_env};
        fenv_t hosts;
        fegetenv(&hosts);
        fesetenv(FE_DFL_ENV);
        work(&(Range){k, (int32_t)((int64_t)items * k / count),
                      (int32_t)((int64_t)items * (k + 1) / count), &own},
             data);
        overflow |= fetestexcept(FE_OVERFLOW);
        fesetenv(&hosts);
#pragma omp ordered
        take_over(pool, &own, &peak);
    }
    feraiseexcept(overflow);
    env->host_peak = MAX(env->host_peak, peak);
    return env->status;
}
