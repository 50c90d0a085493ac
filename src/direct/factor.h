/* The numbers of a sparse factor: A = L D U in the order of elimination, with unit diagonals in L
 * and U. U is Lᵀ unless the matrix is general. Pivoting stays within each panel's own columns, so
 * the pattern is known beforehand. A definite matrix gets none, but the regularisation of
 * cholesky_invert; the D of an indefinite one has blocks of one or two. */
#ifndef DIRECT_FACTOR_H
#define DIRECT_FACTOR_H

#include "backend/backend.h"
#include "direct/panel_kernels.h"
#include "direct/schedule.h"
#include "sparse/cholesky.h"

/* A matrix on the couplings that its pattern was made from. */
typedef struct Entries {
    saamg_kind kind;
    const Coupling *coupling;
    /* Of A and of Aᵀ, by rows, at each coupling. They are one array if A is symmetric. */
    const double *blocks[2];
    /* [unknowns] as cholesky_invert wants it, for a definite matrix. The entries of any other kind
     * must be scaled so that the largest of each row is near 1. */
    const double *reference;
} Entries;

typedef struct Factor {
    const Supernodes *pattern;
    saamg_kind kind;
    Precision precision;
    const PanelKernels *kernels;
    Schedule schedule;

    /* The panels of A and those of Aᵀ, and the order in which pivoting took the columns of each
     * panel, or NULL. The two sides are the same arrays if A is symmetric. */
    char *value[2];
    int32_t *order[2];
    Tridiagonal d, inverse;

    Pivots pivots;     /* of a definite matrix */
    bool needs_double; /* floats could not resolve one of its modes, so the factor is of no use */
    int32_t negative;  /* the negative eigenvalues of D, if the matrix is indefinite */
    int32_t perturbed; /* pivots of that or of a general one that were zero, and are now tiny */
} Factor;

/* Where and how it is computed. Only a definite matrix may be in floats. */
typedef struct FactorSettings {
    Comm *comm; /* whose threads on this rank share the work, or NULL */
    Isa isa;
    Precision precision;
    bool must_persist; /* in floats until they fail, and not only until that seems likely */
    /* A "definite" matrix may have negative pivots, and its factor is then L |D| Lᵀ unless it keeps
     * their signs. */
    bool admits_negative, keeps_signs;
    double least_pivot; /* of any other kind */
} FactorSettings;

/* Collective if there is a `comm`, on which one thread at most of each rank has any nodes. The
 * pattern is complete, and must outlive the factor. */
int factor_create(Factor *f, Pool *pool, const Supernodes *pattern, const Entries *a,
                  FactorSettings settings);

/* The most memory that this takes, on so many threads. */
double factor_bytes(const Supernodes *pattern, saamg_kind kind, Precision precision, int threads);

/* ---- For the factorisation and the solves ---- */

static inline int factor_sides(saamg_kind kind)
{
    return kind == SAAMG_GENERAL ? 2 : 1;
}

/* A panel's rows from step `top` up to `bottom`, not yet placed. */
static inline Rows factor_rows(const Factor *f, int side, const Panel *panel, int32_t top,
                               int32_t bottom)
{
    int b = f->pattern->block, width = panel->width * b;
    int64_t first = panel->offset + (int64_t)top * b * width;
    return (Rows){f->value[side] + first * (int64_t)real_size(f->precision), (bottom - top) * b,
                  width};
}

static inline void *top_of(const Factor *f, int side, const Panel *panel)
{
    return factor_rows(f, side, panel, 0, panel->width).value;
}

/* A panel's part of D or of its inverse. */
static inline Tridiagonal factor_part(const Factor *f, Tridiagonal whole, const Panel *panel)
{
    int32_t first = panel->begin * f->pattern->block;
    return (Tridiagonal){whole.diagonal + first, whole.beside ? whole.beside + first : NULL};
}

#endif
