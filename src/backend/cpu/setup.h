/* The set-up's steps on the host. They serve any backend, as they create the cycle's operators
 * through its table, and any level whose views they are given. */
#ifndef BACKEND_CPU_SETUP_H
#define BACKEND_CPU_SETUP_H

#include "backend/setup.h"

extern const SetupOps cpu_setup;

/* An entry of BackendOps. */
int cpu_level(Pool *pool, LevelMatrix like, LevelMatrix **created);

/* Collective. These complete the views: `root` and `scale` from `weight`, and the ghosts' blocks of
 * `inverse`. */
int cpu_find_scale(LevelMatrix *level);
int cpu_share_inverse(LevelMatrix *level);

/* The steps of cpu_setup that are in galerkin.c, and in diagonal.c. */
int cpu_galerkin(LevelMatrix *, LevelMatrix *coarse);
int cpu_invert(LevelMatrix *);
int cpu_jacobi(LevelMatrix *, Pool *, Diagonal **);
int cpu_spai0(LevelMatrix *, Pool *, Diagonal **);
int cpu_scale_range(LevelMatrix *, int64_t exponents[2]);
int cpu_scale(LevelMatrix *, Vector *);

#endif
