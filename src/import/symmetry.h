/* Parting the caller's full rows into a symmetric matrix and what differs from that.
 *
 * A rank stores the mean of its own two triangles. Where they differ, it notes the difference. That
 * may be no fault: the other half may be another rank's, or the row may be a unit row whose column
 * was left in place. Both can be told only once every rank has read its rows.
 *
 * Where each rank gives only its own rows, every block to an off-process node has such another
 * half. Those are not noted, but compared with the assembled blocks, unless the matrix is general.
 */
#ifndef IMPORT_SYMMETRY_H
#define IMPORT_SYMMETRY_H

#include "matrix/assembly.h"

/* |aᵢⱼ − aⱼᵢ| may be this share of √(aᵢᵢ aⱼⱼ), which admits files written to eight digits. */
#define SYMMETRY_TOLERANCE 1e-6

typedef struct Skew {
    int32_t row, column, block; /* a stored block, by nodes */
} Skew;

typedef struct SymmetryCheck {
    Pool *pool;
    saamg_kind kind;
    int32_t first_unnoted; /* node: the first off-process one if no rank gives an off-process row */
    double *diagonal;      /* [extended dofs] this rank's share of it */
    double *coupled; /* [extended dofs] 1 if its part of the row has an entry off the diagonal, else
                        0 */
    int64_t count, capacity, room;
    Skew *skew;
    double *difference; /* for each, a block of a(row, column) − a(column, row)ᵀ */
} SymmetryCheck;

/* Where a difference can be kept, only the rounding of an element's sums passes for none. */
static inline double symmetry_tolerance(const SymmetryCheck *check)
{
    return check->kind == SAAMG_GENERAL ? 1e-14 : SYMMETRY_TOLERANCE;
}

/* The order of the notes has no bearing on any result. */
int symmetry_note(SymmetryCheck *check, Skew skew, int area, const double *difference);

/* Collective. Does assembly_finish on `part`, which has the values. Gives unit rows the entries of
 * their columns, and marks them in `one_sided`. Any other difference is left whole in one note. */
int symmetry_settle(SymmetryCheck *check, const Assembly *assembly, const Symmetric *part,
                    const Halo *off_process, const Layout *nodes, bool *one_sided);

/* Collective, after that. The first refuses those differences; `name` has the ids of the owned
 * dofs. The second makes them the skew part of `a`. */
int symmetry_require(const SymmetryCheck *check, const Symmetric *part, const Halo *off_process,
                     const int64_t *name, int base);
int symmetry_keep_skew(const SymmetryCheck *check, const Halo *off_process, const bool *one_sided,
                       Matrix *a, Pool *pool);

#endif
