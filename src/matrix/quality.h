/* How well a matrix's graph of nodes is split among the caller's ranks. */
#ifndef MATRIX_QUALITY_H
#define MATRIX_QUALITY_H

#include "matrix/matrix.h"
#include "partition/quality.h"

/* Collective. */
int quality_measure(const Matrix *a, Quality *quality);

#endif
