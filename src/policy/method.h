/* The choices of method=auto at a set-up, and of backend=auto. */
#ifndef POLICY_METHOD_H
#define POLICY_METHOD_H

#include "policy/forecast.h"

/* Collective. The method for the options, and for as many solves as the last values had. `current`
 * is the one that a refresh could keep, or METHOD_AUTO in a rebuild. */
int choose_method(int *method, Forecast *forecast, int current);

/* Collective. The backend that the options ask for, with auto settled for so many unknowns. */
int choose_backend(int *chosen, Comm *comm, const Options *options, int64_t unknowns,
                   const DeviceCache *cache);

#endif
