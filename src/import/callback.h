/* The caller's own function as a system's operator. */
#ifndef IMPORT_CALLBACK_H
#define IMPORT_CALLBACK_H

#include "matrix/system.h"

/* Local. A function on vectors in the caller's layout, as a product. */
int callback_create(const MatrixFree **created, Pool *pool, const Space *space,
                    saamg_operator_fn function, void *data);

/* Collective. As saamg_matrix_set_operator. */
int system_set_callback(System *system, saamg_operator_fn function, void *data,
                        const double *diagonal);

/* Local. The same callback as `whole`, for the vectors of a subspace. */
int callback_share(const MatrixFree **shared, Pool *pool, const Space *subspace,
                   const MatrixFree *whole);

#endif
