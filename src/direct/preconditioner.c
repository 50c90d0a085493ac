/* The factor of a whole system, between two scalings. */
#include "direct/direct.h"

#include "base/subnormals.h"

typedef struct FactorPreconditioner {
    Preconditioner preconditioner;
    Backend *backend;
    Direct direct;
    double unit;
    Vector *scale, *b, *x;
} FactorPreconditioner;

static void apply(Preconditioner *preconditioner, double norm, const Vector *r, Vector *z)
{
    const FactorPreconditioner *f = (FactorPreconditioner *)preconditioner;
    unsigned mode = subnormals_flush();
    (void)norm;
    f->backend->ops->convert(f->backend, f->unit, f->scale, r, f->b);
    direct_solve(&f->direct, f->backend, f->b, f->x);
    f->backend->ops->convert(f->backend, f->unit, f->scale, f->x, z);
    subnormals_restore(mode);
}

int direct_preconditioner(Preconditioner **created, Pool *pool, DirectPlan *plan, Pool *plan_pool,
                          LevelMatrix *level, const Options *options, Statistics *statistics)
{
    FactorPreconditioner *f;
    TRY(NEW(pool, f, 1));
    *f = (FactorPreconditioner){{apply}, level->backend};
    *created = &f->preconditioner;
    TRY(direct_create(&f->direct, pool, plan, plan_pool, level, options, statistics));
    TRY(level_equilibrate(level, pool, &f->scale));
    f->unit = level->unit;
    TRY(level_vector(level, pool, f->direct.ghosts, &f->b));
    return level_vector(level, pool, f->direct.ghosts, &f->x);
}
