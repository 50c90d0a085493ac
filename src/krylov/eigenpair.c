#include "krylov/eigenpair.h"

#include <math.h>

/* Shares of the stiffness: how far rounding may move θ, and an error that is far within that. */
#define NOISE 1e-15
#define NEGLIGIBLE 1e-18

/* The amplification is taken for the first until it is known, and is never above the second. What
 * has been seen of it gets the third as a margin, since it grows as the quick errors fade. */
#define UNKNOWN_AMPLIFICATION 1e4
#define MOST_AMPLIFICATION 1e6
#define MARGIN 2

/* An error is never all in the motion that B serves worst. */
#define OF_BLINDNESS 0.5

void eigenpair_note(Eigenpair *pair, double change)
{
    Milestone *milestone = pair->milestone;
    double noise = NOISE * pair->stiffness, seen = 1;
    pair->change = change;
    if (pair->standing != RITZ_VECTOR)
        return;
    if (milestone[0].change == 0 || change < milestone[0].change / 10) {
        milestone[1] = milestone[0];
        milestone[0] = (Milestone){pair->value, change};
    }
    if (!(milestone[1].change > 0))
        return;
    for (int k = 0; k < 2; k++)
        seen = fmax(seen, (milestone[k].value - pair->value - noise) / milestone[k].change);
    /* A fall that is lost in the noise shows nothing. */
    if (milestone[1].change > noise || MARGIN * seen > fmax(pair->amplification, MARGIN))
        pair->amplification = fmin(MARGIN * seen, MOST_AMPLIFICATION);
}

double eigenpair_error(const Eigenpair *pair)
{
    if (pair->standing != RITZ_VECTOR)
        return INFINITY;
    double error = pair->change * (pair->amplification > 0
                                       ? fmax(pair->amplification, OF_BLINDNESS * pair->blindness)
                                   : pair->blindness > 0 ? MARGIN * pair->blindness
                                                         : UNKNOWN_AMPLIFICATION);
    /* A close neighbour fades too slowly to show in that. However close, it adds at most the root.
     */
    return fmax(error,
                fmin(MARGIN * pair->crowding * pair->change, sqrt(error * fabs(pair->value))));
}

double eigenpair_size(const Eigenpair *pair, double tolerance)
{
    return fmax(fabs(pair->value), NEGLIGIBLE * pair->stiffness / tolerance);
}

bool eigenpair_is_within(const Eigenpair *pair, double tolerance)
{
    return eigenpair_error(pair) <= tolerance * eigenpair_size(pair, tolerance);
}
