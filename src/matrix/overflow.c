#include "matrix/overflow.h"

#include "matrix/window.h"
#include "space/format.h"

#include <fenv.h>
#include <float.h>
#include <math.h>

typedef struct Search {
    const Matrix *a;
    int64_t *name; /* [extended dofs] */
    int base;
} Search;

static int search_block(const Search *s, int64_t i, int64_t j, const double *block)
{
    int b = s->a->rows.block;
    for (int e = 0; e < b * b; e++)
        if (!isfinite(block[e])) {
            int64_t row = s->name[i * b + e / b], column = s->name[j * b + e % b];
            return FAIL(s->a->comm->env, SAAMG_ERROR_INPUT,
                        "the entry in row %lld, column %lld is a sum that overflows",
                        as_given(MAX(row, column), s->base), as_given(MIN(row, column), s->base));
        }
    return SAAMG_OK;
}

static int search_run(const Search *s, const Run *run, int32_t i)
{
    const Symmetric *rows = &s->a->rows;
    for (int64_t k = run->start[i]; k < run->start[i + 1]; k++)
        TRY(search_block(s, i, rows->column[k], run_block(run, rows->block * rows->block, k)));
    return SAAMG_OK;
}

int overflow_refuse(const Matrix *a, const int64_t *name, int base)
{
    int64_t is_flagged = fetestexcept(FE_OVERFLOW) != 0;
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &is_flagged));
    if (!is_flagged)
        return SAAMG_OK;

    SCOPED Pool scratch = {a->comm->env};
    Search s = {a, .base = base};
    Window w;
    TRY(HALO_EXTEND(&a->halo, &scratch, s.name, name, a->rows.block));
    TRY(window_open(&w, &scratch, a));
    while (window_next(&w))
        for (int32_t i = w.first; i < w.end; i++) {
            TRY(search_run(&s, &w.lower, i));
            TRY(search_block(&s, i, i, symmetric_block(&a->rows, i)));
            TRY(search_run(&s, &w.remote, i));
        }
    return SAAMG_OK;
}

void overflow_foresee(double bound, const Comm *comm)
{
    if (!(bound < DBL_MAX / comm->size))
        feraiseexcept(FE_OVERFLOW);
}
