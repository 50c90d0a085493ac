/* A matrix's values as a set-up on the context's device gets them. Only with OpenCL. */
#ifndef SUPPORT_ON_DEVICE_H
#define SUPPORT_ON_DEVICE_H

#include "support/team.h"

/* Local. The packed triangle, for the caller to free. It uses up the matrix's replica. */
double *device_values_of(const saamg_matrix *matrix);

/* Collective. How far that is from the host's values of a twin, at most, at a unit diagonal of the
 * entry's row. */
double device_values_distance(const saamg_matrix *matrix, const saamg_matrix *twin);

#endif
