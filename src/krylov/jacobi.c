#include "backend/setup.h"
#include "krylov/preconditioner.h"

typedef struct Jacobi {
    Preconditioner preconditioner;
    Backend *backend;
    Diagonal *inverse;
} Jacobi;

static void apply(Preconditioner *preconditioner, double norm, const Vector *r, Vector *z)
{
    const Jacobi *jacobi = (Jacobi *)preconditioner;
    (void)norm;
    jacobi->backend->ops->scale(jacobi->backend, jacobi->inverse, 1, r, z);
}

/* It has no work vectors. */
static int widen(const Preconditioner *preconditioner, Pool *pool, int width,
                 Preconditioner **created)
{
    (void)pool, (void)width;
    *created = (Preconditioner *)preconditioner;
    return SAAMG_OK;
}

int jacobi_preconditioner(Preconditioner **created, Pool *pool, LevelMatrix *level)
{
    Backend *backend = level->backend;
    Jacobi *jacobi;
    TRY(level->ops->view(level, VIEW_INVERSE));
    TRY(NEW(pool, jacobi, 1));
    *jacobi = (Jacobi){{apply, widen}, backend};
    *created = &jacobi->preconditioner;
    return backend->ops->diagonal(backend, pool, DOUBLE, level->a.rows.block, level->a.rows.nodes,
                                  level->inverse, (Scaling){0}, &jacobi->inverse);
}
