/* What aggregates of rigid bodies would not serve in a structure. Most have none of it, and pay for
 * a look at a thirtieth of their rows. */
#ifndef MATRIX_SURVEY_H
#define MATRIX_SURVEY_H

#include "matrix/ties.h"

/* The same on all ranks. */
typedef struct Findings {
    bool has_still_nodes, has_wrong_modes, drills_freely; /* see misfit.h */
    Ties ties;
    bool is_anisotropic; /* a scalar field that diffuses along lines or layers; see channels.h */
} Findings;

static inline bool findings_condense(const Findings *f)
{
    return f->has_still_nodes || f->ties.slaves;
}

static inline bool findings_are_any(const Findings *f)
{
    return findings_condense(f) || f->has_wrong_modes || f->drills_freely || f->is_anisotropic;
}

/* Collective, for a stored matrix on the host whose translations have been found. */
int survey_structure(Findings *f, Pool *pool, const Structure *s);

#endif
