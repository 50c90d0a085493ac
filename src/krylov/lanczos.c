#include "krylov/lanczos.h"

#include <float.h>
#include <math.h>

void lanczos_add(Lanczos *t, double alpha, double beta)
{
    int k = t->steps;
    if (k == LANCZOS_ROOM)
        return;
    double carried = k ? beta / t->last_alpha : 0;
    t->diagonal[k] = 1 / alpha + carried;
    t->beside_squared[k] = k ? carried / t->last_alpha : 0;
    t->last_alpha = alpha;
    t->steps++;
}

/* Sturm's count: the negative pivots of T − shift. */
static int count_below(const Lanczos *t, double shift)
{
    int count = 0;
    double pivot = 1;
    for (int k = 0; k < t->steps; k++) {
        pivot = t->diagonal[k] - shift - t->beside_squared[k] / (pivot != 0 ? pivot : DBL_MIN);
        count += pivot < 0;
    }
    return count;
}

/* The eigenvalue that has `index` others below it, by bisecting its logarithm. */
static double eigenvalue(const Lanczos *t, int index)
{
    double high = 0;
    for (int k = 0; k < t->steps; k++)
        high += fabs(t->diagonal[k]) + sqrt(t->beside_squared[k]);
    high *= 2;
    double low = high * DBL_EPSILON * DBL_EPSILON;
    for (int halving = 0; halving < 32; halving++) {
        double middle = sqrt(low) * sqrt(high);
        *(count_below(t, middle) > index ? &high : &low) = middle;
    }
    return t->steps ? high : 1;
}

double lanczos_smallest(const Lanczos *t)
{
    return eigenvalue(t, 0);
}

double lanczos_largest(const Lanczos *t)
{
    return eigenvalue(t, t->steps - 1);
}
