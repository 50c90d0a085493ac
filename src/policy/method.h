/* The choices of method=auto, between a factor and multigrid, and of backend=auto. docs/direct.md
 * has the measurements behind the first. `size` has the counts of the system's matrix. */
#ifndef POLICY_METHOD_H
#define POLICY_METHOD_H

#include "direct/direct.h"

/* Collective. The method for the options. It may leave the factor's plan behind, from `pool`. */
int choose_method(int *method, DirectPlan *plan, Pool *pool, const System *system,
                  const LevelStatistics *size, const Options *options);

/* Collective. Whether a factor would be faster than some hundreds of iterations. */
int factor_beats_slow_multigrid(bool *beats, const System *system, const LevelStatistics *size,
                                const Options *options);

/* Collective. The backend that the options ask for, with auto settled for so many unknowns. */
int choose_backend(int *chosen, Comm *comm, const Options *options, int64_t unknowns,
                   const DeviceCache *cache);

#endif
