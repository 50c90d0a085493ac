/* The factor of a whole system, between two scalings. */
#include "direct/direct.h"

#include "backend/wide.h"
#include "base/subnormals.h"

typedef struct FactorPreconditioner {
    Preconditioner preconditioner;
    Backend *backend;
    Direct direct;
    double unit;
    Vector *scale, *b, *x;
    DirectWork wide; /* of a wide copy that the host solves for, whose other vectors stay plain */
} FactorPreconditioner;

static void rescale(const FactorPreconditioner *f, const Vector *x, Vector *y)
{
    f->backend->ops->convert(f->backend, f->unit, f->scale, x, y);
}

static void apply(Preconditioner *preconditioner, double norm, const Vector *r, Vector *z)
{
    const FactorPreconditioner *f = (FactorPreconditioner *)preconditioner;
    unsigned mode = subnormals_flush();
    (void)norm;
    rescale(f, r, f->b);
    direct_solve(&f->direct, f->backend, f->b, f->x);
    rescale(f, f->x, z);
    subnormals_restore(mode);
}

/* One pass over the factor serves `count` columns. Backends hand the host only plain vectors. */
static void solve_columns(const FactorPreconditioner *f, const Vector *r, int first, int count,
                          Vector *z)
{
    Backend *backend = f->backend;
    int64_t dofs = (int64_t)r->nodes * r->block;
    double *plain = f->direct.work.x, *wide = f->wide.x;
    for (int c = 0; c < count; c++) {
        backend_copy_columns(backend, r, first + c, 1, f->x, 0);
        rescale(f, f->x, f->b);
        backend->ops->get(backend, f->b, plain);
        for (int64_t dof = 0; dof < dofs; dof++)
            wide[dof * SOLVE_WIDTH + c] = plain[dof];
    }
    for (int64_t dof = 0; count < SOLVE_WIDTH && dof < dofs; dof++)
        for (int c = count; c < SOLVE_WIDTH; c++)
            wide[dof * SOLVE_WIDTH + c] = 0;
    direct_solve_on_host(&f->direct, &f->wide);
    for (int c = 0; c < count; c++) {
        for (int64_t dof = 0; dof < dofs; dof++)
            plain[dof] = wide[dof * SOLVE_WIDTH + c];
        backend->ops->put(backend, plain, f->x);
        rescale(f, f->x, f->b);
        backend_copy_columns(backend, f->b, 0, 1, z, first + c);
    }
}

static void apply_wide(Preconditioner *preconditioner, double norm, const Vector *r, Vector *z)
{
    unsigned mode = subnormals_flush();
    (void)norm;
    for (int first = 0; first < r->width; first += SOLVE_WIDTH)
        solve_columns((FactorPreconditioner *)preconditioner, r, first,
                      MIN(SOLVE_WIDTH, r->width - first), z);
    subnormals_restore(mode);
}

static int widen(const Preconditioner *preconditioner, Pool *pool, int width,
                 Preconditioner **created)
{
    FactorPreconditioner *f;
    TRY(NEW(pool, f, 1));
    *f = *(const FactorPreconditioner *)preconditioner;
    *created = &f->preconditioner;
    if (!f->direct.w) {
        f->preconditioner.apply = apply_wide;
        return direct_create_work(&f->wide, pool, &f->direct, SOLVE_WIDTH);
    }
    Vector **vectors[] = {&f->b, &f->x, &f->direct.between};
    for (int k = 0; k < LENGTH(vectors); k++)
        TRY(f->backend->ops->vector_like(f->backend, pool, *vectors[k], width, vectors[k]));
    return operator_widen(&f->direct.w, f->backend, pool, f->direct.w);
}

int direct_preconditioner(Preconditioner **created, Pool *pool, DirectPlan *plan, Pool *plan_pool,
                          LevelMatrix *level, saamg_kind kind, const Options *options,
                          Statistics *statistics)
{
    FactorPreconditioner *f;
    TRY(NEW(pool, f, 1));
    *f = (FactorPreconditioner){{apply, kind == SAAMG_DEFINITE ? widen : NULL}, level->backend};
    *created = &f->preconditioner;
    TRY(direct_create(&f->direct, pool, plan, plan_pool, level, kind, options, statistics));
    TRY(level_equilibrate(level, pool, &f->scale));
    f->unit = level->unit;
    TRY(level_vector(level, pool, f->direct.ghosts, &f->b));
    return level_vector(level, pool, f->direct.ghosts, &f->x);
}
