/* The caller's own function as a system's operator. */
#ifndef IMPORT_CALLBACK_H
#define IMPORT_CALLBACK_H

#include "matrix/system.h"

/* Collective. As saamg_matrix_set_operator. */
int system_set_callback(System *system, saamg_operator_fn function, void *data,
                        const double *diagonal);

/* Local. The action of `whole` for a thread that has `numbering`. Thread 0 carries it out. */
int callback_for_threads(const MatrixFree **action, Pool *pool, const Numbering *numbering,
                         const Matrix *whole);

#endif
