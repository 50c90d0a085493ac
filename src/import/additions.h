/* The sum of the element matrices and single entries that one rank has been given.
 *
 * Entries wait in a list, which is merged into compressed rows whenever it has grown as long as
 * they are. So memory follows the size of the sum, not the number of additions. */
#ifndef IMPORT_ADDITIONS_H
#define IMPORT_ADDITIONS_H

#include "import/reader.h"
#include "sparse/bsr.h"

typedef struct Additions {
    Pool pool;
    IdMap ids; /* rows and columns alike */
    int base;
    Bsr sum;
    struct Triplet *waiting;
    int64_t count, capacity;
    int32_t *numbers; /* of one element's ids */
    int64_t number_capacity;
} Additions;

/* Makes it empty; `additions` is zeroed, or has been reset before. */
void additions_reset(Additions *additions, Env *env);

int additions_add_element(Additions *additions, int format, int count, const void *ids,
                          const double *values);
int additions_add_entries(Additions *additions, int format, int64_t count, const void *rows,
                          const void *columns, const double *values);

/* The sum, which lasts until the next addition or reset. */
int additions_as_rows(Additions *additions, CompressedRows *rows);

#endif
