/* Checking that the caller's full rows are symmetric.
 *
 * A rank stores the mean of its own two triangles. Where they differ, it notes the difference. That
 * may be no fault: the other half may be another rank's, or the row may be a unit row whose column
 * was left in place. Both can be told only once every rank has read its rows.
 *
 * Where each rank gives only its own rows, every block to an off-process node has such another
 * half. Those are not noted, but compared with the assembled blocks. */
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
    int32_t first_unnoted; /* node: the first off-process one if no rank gives an off-process row */
    double *diagonal;      /* [extended dofs] this rank's share of it */
    double *coupled; /* [extended dofs] 1 if its part of the row has an entry off the diagonal, else
                        0 */
    int64_t count, capacity, room;
    Skew *skew;
    double *difference; /* for each, a block of a(row, column) − a(column, row)ᵀ */
} SymmetryCheck;

/* The order of the notes has no bearing on any result. */
int symmetry_note(SymmetryCheck *check, Skew skew, int area, const double *difference);

/* Collective. Does assembly_finish on `part`, which has the values. Gives unit rows the entries of
 * their columns, marks them in `one_sided`, and refuses any other asymmetry. `name` has the ids of
 * the owned dofs. */
int symmetry_settle(SymmetryCheck *check, const Assembly *assembly, const Symmetric *part,
                    const Halo *off_process, const Layout *nodes, const int64_t *name, int base,
                    bool *one_sided);

#endif
