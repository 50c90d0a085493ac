/* Models under linear constraints C u = g. Every rank holds all rows. */
#ifndef SUPPORT_TIED_H
#define SUPPORT_TIED_H

#include "support/model.h"

typedef struct Tied {
    Model model;
    bool has_rotation; /* the last node stands for the rotations of the one before it */
    int rows, *offsets, *columns;
    double *values, *gaps;
} Tied;

/* It takes the model over, and has no rows yet. */
Tied tied_create(Model model);
void tied_free(Tied *tied);

/* Starts a row, and adds a term to the last one. */
void tied_add_row(Tied *tied, double gap);
void tied_add(Tied *tied, int unknown, double weight);

/* Collective. Deals the rows out in runs, so that most are not where their unknowns are. */
void tied_own_rows(const Tied *tied, int *first, int *count);
int tied_give_constraints(const Tied *tied, saamg_matrix *matrix);

/* A steel cantilever of 4 by 1 by 1 m, with `more` nodes of no element beyond its tip. */
Model tied_cantilever(int unknowns, int more);

/* Assemblies of about so many unknowns:
 *   mismatch   two boxes whose meshes do not match, the second held by the tie alone
 *   periodic   a sheared unit cell, with redundant rows at its edges
 *   spider     a tip that moves rigidly with a loaded node of six unknowns
 *   coupling   such a node that follows the tip's mean motion
 *   mean       a tip whose mean motion is given
 *   rollers    an underside that slides on a sloping ramp */
enum { TIED_MODELS = 6 };
extern const struct TiedModel {
    const char *name;
    Tied (*create)(int unknowns);
} tied_models[TIED_MODELS];

Tied tied_named(const char *name, int unknowns);

#endif
