/* Explicit dynamics by central differences; saamg.h has the contracts.
 *
 * Between calls the velocity is that of a whole step, so each run of steps begins and ends with
 * half a kick. The backend's u is zero at constrained unknowns, whose pull on the others is a
 * constant force. */
#ifndef SOLVE_DYNAMICS_H
#define SOLVE_DYNAMICS_H

#include "backend/operator.h"

typedef struct Dynamics {
    const System *system;
    int64_t value_version;
    Backend *backend;
    Operator *k;
    double *mass; /* [owned dofs] */
    Vector *inverse_mass, *u, *v, *work, *inner, *f;
    double stable_step;

    bool is_started;
    double step, damping;
    int64_t steps;
    int loads;
    Vector **load, *pull;
    double *dirichlet; /* [owned dofs] the constrained unknowns' displacements */

    Pool pool, start_pool;
} Dynamics;

/* All are collective. The dynamics come zeroed, and need their release even if opening fails. */
int dynamics_open(Dynamics *d, const System *system, const Options *options, const double *masses,
                  DeviceCache *devices);
void dynamics_release(void *dynamics);
int dynamics_start(Dynamics *d, double step, double damping, const double *u, const double *v,
                   int loads, const double *f);
int dynamics_advance(Dynamics *d, int steps, const double *weights);
int dynamics_get(Dynamics *d, double *u, double *v);

typedef struct Energies {
    double kinetic, strain, external;
} Energies;

int dynamics_energy(Dynamics *d, Energies *energies);

#endif
