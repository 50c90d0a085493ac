/* Smoothers. All but Gauss-Seidel are a few steps x += step M (b − A x), and differ only in M and
 * in the lengths of the steps. Each is checked or built to contract, which makes the cycle
 * positive.
 *
 * Chebyshev: Adams, Brezina, Hu and Tuminaro 2003. SPAI-0: Bröker and Grote 2002. Hybrid
 * Gauss-Seidel: Baker, Falgout, Kolev and Yang 2011. ILU(0): Meijerink and van der Vorst 1977, with
 * the iterative triangular solves of Anzt, Chow and Dongarra 2015. */
#ifndef AMG_SMOOTHER_H
#define AMG_SMOOTHER_H

#include "amg/inverse.h"

enum { MAX_SWEEPS = 16 };

typedef enum Repair { REPAIR_NONE, REPAIR_SHIFTED, REPAIR_DAMPED, REPAIR_REPLACED } Repair;

typedef struct Smoother {
    int kind, sweeps;
    Repair repair;
    Inverse inverse;
    double step[MAX_SWEEPS];
    Vector *weight; /* of each node, for Gauss-Seidel */
    double radius;  /* the largest eigenvalue of D⁻¹A if it was needed, or else 0 */
} Smoother;

/* Collective. `jacobi` is D⁻¹, over nodes or lines. It overwrites the equation's vectors. */
int smoother_create(Smoother *s, Pool *pool, const Equation *e, LevelMatrix *level,
                    const Inverse *jacobi, const Options *options);

/* Gives the statistics its name and its repair. */
void smoother_report(const Smoother *s, LevelStatistics *figures);

/* Collective. Smooths from x = 0, and leaves the residual in r. */
void smooth_before(const Smoother *s, Equation *e);

/* Collective. Smooths x by the transpose of smooth_before. */
void smooth_after(const Smoother *s, Equation *e);

#endif
