/* How sure a solve must be of its answer. docs/errors.md has the tests that these go into. */
#ifndef POLICY_ACCURACY_H
#define POLICY_ACCURACY_H

#include <float.h>

/* The error may be this many times the relative residual that is asked for. */
#define ERROR_PER_RESIDUAL 1e4

/* Its estimate must be below that by the first factor, as CG may not have met the slowest modes.
 * An ordinary load leaves that margin at no cost. Or by the contrast over the second, which the
 * corners and the grading of any mesh make. */
#define ERROR_MARGIN 1e3
#define ORDINARY_CONTRAST 50

/* From a good guess CG meets hardly any mode. Unless an earlier solve has told, B is then taken to
 * fall this far short: the first if it knows the smooth modes, as on a thin shell, else the second.
 */
#define USUAL_AMPLIFICATION 1e3
#define BLIND_AMPLIFICATION 1e6

/* What rounding does to u may always be this much, which the default tolerance promises. It is
 * sampled so many times, unless it lies too far below for that to be luck. */
#define ROUNDING_TOLERANCE 1e-4
#define ROUNDING (8 * DBL_EPSILON) /* of a row's force, at the most */
#define FAR_BELOW 1e-3
enum { ROUNDING_SAMPLES = 4 };

/* A free mode may be a tie's, if rounding takes this share of the softest stiffness. */
#define LOST_TIE 1e-2

/* A load is stiff, as a penalty's is, if the diagonal alone would take this share of its work. */
#define STIFF_SHARE 1e-2

/* A load is balanced on a mode if its work is below this share of the sum of its terms' sizes,
 * which six printed digits meet. A direction of CG is too rough a mode to show more than the second
 * before the solve. A stiff load hides any other, and gets only a multiple of the matrix's
 * rounding.
 */
#define BALANCE 1e-5
#define ROUGH_BALANCE 1e-2
#define BALANCE_PER_ROUNDING 100

/* In a direction without load, the terms are rounding themselves. So their sum counts as at least
 * this share of the most that a load of this size could do. */
#define LEAST_WORK 1e-4

#endif
