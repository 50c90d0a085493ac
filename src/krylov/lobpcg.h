/* The lowest eigenpairs of H x = θ G x by LOBPCG (Knyazev 2001), with a preconditioner B for K.
 *
 * For vibration H is K and G the mass, and both may be singular. For buckling H is the geometric
 * stiffness and G is K, so that θ is minus one over the load factor.
 *
 * The iteration works on a window X of a few panels, with guard vectors above those that are
 * wanted. A step takes the best vectors in the span of X, W = B R and the last step P. Products are
 * computed afresh, which keeps every residual true and the memory small. When the window's first
 * panel has converged it is locked, and the window moves on. krylov/spectrum.h decides when. */
#ifndef KRYLOV_LOBPCG_H
#define KRYLOV_LOBPCG_H

#include "krylov/eigenpair.h"
#include "krylov/projection.h"
#include "krylov/ritz.h"

enum { MOST_WINDOW = 8 }; /* panels */

typedef struct Eigenproblem {
    Backend *backend;
    bool is_buckling;
    const Operator *other; /* than K; it is zero at constrained unknowns */
    Vector *root;          /* of K's diagonal, with ghosts for both operators */
    Vector *inverse_root;  /* zero at constrained unknowns */
    int64_t first_dof, dofs;

    /* Collective. Puts one of so many start vectors into a plain x. Random ones follow them. */
    int guesses;
    int (*guess)(void *data, int index, Vector *x);
    void *data;
} Eigenproblem;

typedef struct Home {
    Vector *panel;
    Pool *pool;
} Home;

typedef struct Lobpcg {
    Eigenproblem problem;
    Pool *pool;
    Operator *k, *h, *g;
    Preconditioner *b;
    const Projection *projection;
    bool takes_panels; /* B does */

    /* The locked panels, and then the window's. */
    int locked, active, capacity;
    Vector **panel;
    Eigenpair *pair;
    int64_t panel_room, pair_room, overlap_room, home_room;

    Vector *w[MOST_WINDOW], *p[MOST_WINDOW], *t[MOST_WINDOW]; /* the last are work */
    Vector *spare, *column;
    Home *home;
    int homes;
    Scalars *sums;
    Ritz ritz; /* of X, W and P, each with room for the capacity */
    double *overlap;
    int drawn;       /* start vectors */
    int moved;       /* panels that have a P */
    bool is_careful; /* W may lie nearly within X */
    int skewed;      /* assessments in a row after which X needs a step to be orthonormal */
    double spread;   /* in buckling, the largest |θ| that it has met */
} Lobpcg;

/* Local. An empty window with room for `capacity` panels. */
int lobpcg_create(Lobpcg *l, Pool *pool, Eigenproblem problem, int capacity);

/* Local. Gives it K and B, or new ones. They are for plain vectors, and B keeps to the projection,
 * which may be NULL. What this adds to them goes into `pool`. */
int lobpcg_follow(Lobpcg *l, Pool *pool, const Operator *k, Preconditioner *b,
                  const Projection *projection);

static inline Eigenpair *lobpcg_window(const Lobpcg *l)
{
    return l->pair + l->locked * PANEL_WIDTH;
}

/* How many of its columns, which come first, are Ritz vectors. */
static inline int lobpcg_rank(const Lobpcg *l)
{
    int rank = 0;
    while (rank < l->active * PANEL_WIDTH && lobpcg_window(l)[rank].standing == RITZ_VECTOR)
        rank++;
    return rank;
}

/* Local. Empties all but so many columns of the window. */
void lobpcg_forget(Lobpcg *l, int kept);

/* Local, at the end. Frees all panels but the modes' from `first` on. */
void lobpcg_free_panels(Lobpcg *l, int first);

/* Local. The failure for a K that is not semi-definite. */
int lobpcg_refuse_stiffness(Env *env);

/* The rest are collective. This widens the window to so many panels, and starts its empty columns.
 */
int lobpcg_fill(Lobpcg *l, int panels);

/* Brings the window's pairs up to date, and finds W. */
int lobpcg_assess(Lobpcg *l);

/* Puts into a plain f a random load that does no work on any Ritz vector. One of inertia does none
 * on a motion without mass either. */
void lobpcg_draw_load(Lobpcg *l, bool is_inertial, Vector *f);

/* After an assessment, any number of locks, and then the step. */
void lobpcg_lock(Lobpcg *l);
int lobpcg_descend(Lobpcg *l);

#endif
