/* The import: every form of the caller's entries becomes a system's block matrix here. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "import/reader.h"
#include "matrix/assembly.h"
#include "matrix/system.h"

/* What the first entries leave behind for later values on the same pattern. */
typedef struct Import {
    IdMap off_process_map; /* global nodes of other ranks that this rank's entries touch */
    Halo off_process;
    Assembly assembly;
    const int64_t *full_start; /* of the full rows of its part */
} Import;

/* Collective. The first entries settle the pattern, and later ones must lie within it, unless the
 * system takes a new pattern. */
int system_set_entries(System *system, Origin origin, const CompressedRows *input);

/* Collective. The same for a diagonal matrix, given in the caller's layout. */
int system_set_diagonal(System *system, Origin origin, const double *diagonal);

/* Collective. Reads the values of the import's matrix `a`, of this kind, into `pool`. `rows` is the
 * graph of its part. `one_sided` marks the owned dofs whose row has no entry off the diagonal,
 * whatever their column has. Complete rows go on to its replica, if it has one. */
int import_values(const Import *import, const Adjacency *rows, const Reader *reader,
                  saamg_kind kind, Matrix *a, Pool *pool, bool **one_sided);

#endif
