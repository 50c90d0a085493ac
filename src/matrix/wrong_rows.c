#include "matrix/wrong_rows.h"

#include "matrix/misfit.h"
#include "matrix/modes.h"

#include <math.h>

/* A force is wrong above this share of what the mode's differences across the row could make, or
 * the second of what its values could. Prestress gives a rotation far less than the first. */
#define WRONG 0.05
#define NOISE 1e-5

/* A row that is no further from taking a translation without force touches no support. */
#define CLEAN 1e-5

typedef struct Forces {
    const Symmetric *a;
    int count;
    const double *modes;   /* [extended dofs][count] */
    double *force, *bound; /* [owned dofs][count] */
} Forces;

static void add_entry(const Forces *f, int64_t row, int64_t column, double entry)
{
    int64_t b = f->a->block, here = row - row % b + column % b;
    for (int m = 0; m < f->count; m++) {
        double there = f->modes[column * f->count + m];
        f->force[row * f->count + m] += entry * there;
        f->bound[row * f->count + m] +=
            fabs(entry) *
            (WRONG * fabs(there - f->modes[here * f->count + m]) + NOISE * fabs(there));
    }
}

static void add_blocks(const Forces *f, int64_t i, int64_t first, int64_t end)
{
    int64_t b = f->a->block;
    for (int64_t e = first * b * b; e < end * b * b; e++) {
        int64_t j = f->a->column[e / (b * b)], row = i * b + e / b % b, column = j * b + e % b;
        add_entry(f, row, column, f->a->value[e]);
        if (j < i)
            add_entry(f, column, row, f->a->value[e]);
    }
}

static int find_forces(Forces *f, Pool *pool, const System *system)
{
    const Matrix *a = &system->matrix;
    Modes modes;
    TRY(modes_create(&modes, pool, system));
    *f = (Forces){&a->rows, modes.count};
    TRY(HALO_EXTEND(&a->halo, pool, f->modes, modes.value, a->rows.block * modes.count));
    TRY(NEW_ZEROED(pool, f->force, matrix_dofs(a) * modes.count));
    TRY(NEW_ZEROED(pool, f->bound, matrix_dofs(a) * modes.count));
    for (int32_t i = 0; i < a->rows.nodes; i++) {
        add_blocks(f, i, i, i + 1);
        add_blocks(f, i, a->rows.lower[i], a->rows.lower[i + 1]);
        add_blocks(f, i, a->rows.remote[i], a->rows.remote[i + 1]);
    }
    return SAAMG_OK;
}

int wrong_rows_find(WrongRows *wrong, const System *system, bool is_repaired)
{
    SCOPED Pool scratch = {system->comm->env};
    Structure s = structure_of(system);
    Misfit *misfits;
    Forces f;
    int64_t count = 0, extremes[] = {INT64_MIN, INT64_MIN}; /* minus the first, and the last */
    TRY(structure_find_translations(&s, &scratch, system));
    TRY(misfits_find(&misfits, &scratch, &s, EVERY_NODE));
    TRY(find_forces(&f, &scratch, system));
    for (int64_t dof = 0; dof < matrix_dofs(s.a); dof++) {
        int64_t node = dof / s.a->rows.block;
        Misfit misfit = misfits[node];
        bool is_wrong = false;
        for (int64_t e = dof * f.count; e < (dof + 1) * f.count; e++)
            is_wrong |= fabs(f.force[e]) > f.bound[e];
        if (!is_wrong || !s.moves[node] || s.held[node] ||
            !(misfit.size < CLEAN || (misfit.is_wrong && !is_repaired)))
            continue;
        count++;
        extremes[0] = MAX(extremes[0], -space_row_name(system->space, dof));
        extremes[1] = MAX(extremes[1], space_row_name(system->space, dof));
    }
    TRY(comm_reduce_integers(system->comm, REDUCE_SUM, 1, &count));
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, LENGTH(extremes), extremes));
    *wrong = count ? (WrongRows){count, -extremes[0], extremes[1]} : (WrongRows){0};
    return SAAMG_OK;
}
