/* The set-up's steps, on matrices that a backend owns.
 *
 * The CPU and a device each implement all of them, and each level has the table of whichever holds
 * it. A level that does not fit on a device is the CPU's, which then hands the device only its part
 * of the cycle. A step that only the host can do asks for a view.
 *
 * Packed block rows are the set-up's only format, and the solve's layouts are derived from them. */
#ifndef BACKEND_SETUP_H
#define BACKEND_SETUP_H

#include "backend/operator.h"
#include "base/statistics.h"
#include "matrix/assembly.h"
#include "matrix/modes.h"
#include "matrix/survey.h"
#include "sparse/cholesky.h"

typedef struct Prolongator {
    /* A row for each of the fine matrix's nodes and then each of its ghosts, which only the
     * Galerkin product reads. The columns are the owned aggregates, then `off_process`. It is empty
     * if a device has P. */
    Bsr extended;
    int64_t *off_process;
    Halo halo;      /* the first of those: the ones in the owned rows */
    int64_t blocks; /* in those rows */
} Prolongator;

/* The host's symbolic phase of Pᵀ A P. With A = H + Hᵀ, where H is the stored triangle with its
 * diagonal and remote blocks halved, that is Pᵀ H P plus its own transpose. So the triangle is read
 * once, and only a triangle is written. */
typedef struct GalerkinPlan {
    Bsr hp, pt;     /* the patterns of H P, and of Pᵀ over the owned rows */
    int32_t *pt_at; /* where each block of Pᵀ is in P */
    Assembly assembly;
    Adjacency rows; /* of its part */
} GalerkinPlan;

typedef struct SetupOps SetupOps;
typedef struct Coarsening Coarsening;

/* A backend's own struct begins with this. */
struct LevelMatrix {
    const SetupOps *ops;
    Backend *backend;
    Precision precision;  /* of its part of the cycle */
    const System *system; /* NULL but on the finest level */
    Matrix a;             /* a device's coarse level shows its rows only in a view */
    int64_t full_blocks;  /* in this rank's full rows */
    double unit;          /* a power of two near its scale */
    bool saves_memory;    /* by keeping too little for a refresh */
    Pool pool;            /* for as long as the level */

    /* Until the next rebuild. */
    bool has_lines;
    Bsr lines; /* a view */
    Prolongator p;
    GalerkinPlan plan;

    /* For one rebuild. Only the finest level and those below a condensation are structures. */
    Structure structure;
    Findings findings;
    /* [owned nodes] of a contact that slides: positive near its slaves, negative near its masters.
     * No rigid body spans the two, so no aggregate does. NULL if there is none. */
    double *side;

    /* For one set-up. The graph goes before P's values come. */
    Adjacency graph; /* the host's */
    Modes modes;     /* their values are a view */
    Pivots pivots;   /* on this rank; indefinite_at is an owned dof */
    Operator *exact; /* the finest level's in doubles, or NULL */
    Pool graph_pool, value_pool;

    /* Views, like a.rows.value. An unknown that nothing stiffens, such as one of a column that T
     * dropped, is regularised in these; the matrix itself stays as it is. */
    double *reference; /* [owned dofs] the diagonal if nothing had cancelled; NULL on the finest */
    double *inverse;   /* [extended nodes] of the diagonal blocks */
    double *weight;    /* [owned dofs] the diagonal, which is positive */
    double *root;      /* [extended dofs] √weight */
    double *scale;     /* [extended dofs] 1 / root: the cycle has each level at a unit diagonal */
};

/* The values come with their pattern and the reference; the scale with the weight and the root; and
 * the modes with the lines and their inverses. */
enum { VIEW_VALUES = 1, VIEW_SCALE = 2, VIEW_INVERSE = 4, VIEW_MODES = 8 };

/* All are collective. */
struct SetupOps {
    /* Takes in the finest level's values. */
    int (*load)(LevelMatrix *);
    /* Inverts the diagonal blocks and sets the pivots. The steps below come after it. */
    int (*invert)(LevelMatrix *);
    /* Lets the host read a sum of VIEW flags until the values are dropped. */
    int (*view)(LevelMatrix *, int parts);

    /* Give the finest level its near null space, and the lines of any thin walls. */
    int (*find_modes)(LevelMatrix *);
    int (*find_lines)(LevelMatrix *, Pool *);

    /* Local. Starts on the way to a level below, whose steps are in backend/coarsening.h. */
    int (*coarsening)(LevelMatrix *, Pool *, Coarsening **);
    /* Gives that level its values and its reference. */
    int (*galerkin)(LevelMatrix *, LevelMatrix *coarse);

    /* The solve's layouts. `exact` is in doubles as it is, and may come before `invert`. The rest
     * are at a unit diagonal in the level's precision. The prolongator is the level's last step. */
    int (*exact)(LevelMatrix *, Pool *, Operator **);
    int (*matrix)(LevelMatrix *, Pool *, Operator **);
    int (*jacobi)(LevelMatrix *, Pool *, Diagonal **);
    /* The inverse of each line's part of the matrix, which the smoothing of P uses too. */
    int (*line_jacobi)(LevelMatrix *, Pool *, Operator **);
    /* The block diagonal M that minimises ‖I − M A‖ in a norm weighted by A's diagonal. */
    int (*spai0)(LevelMatrix *, Pool *, Diagonal **);
    int (*prolongator)(LevelMatrix *, LevelMatrix *coarse, Pool *, Operator **);

    /* Over the finest level's free unknowns: this rank's largest exponents of the scale and of the
     * root, or INT32_MIN; and the scale over the unit, with zeros between. */
    int (*scale_range)(LevelMatrix *, int64_t exponents[2]);
    int (*scale)(LevelMatrix *, Vector *);
};

/* Local. A level like `like` but for its table, at the head of `size` zeroed bytes from `pool`. */
int level_create(LevelMatrix **, Pool *pool, size_t size, const SetupOps *ops, LevelMatrix like);

/* Local. Builds level->graph, unless it is there. */
int level_graph(LevelMatrix *level);

/* Local. These free the graph, and all that lasts for one set-up. */
void level_drop_graph(LevelMatrix *level);
void level_drop_values(LevelMatrix *level);

/* Local. A vector in the level's precision, with room for these ghosts and its own. */
int level_vector(const LevelMatrix *level, Pool *pool, int32_t ghosts, Vector **created);

/* Local, under VIEW_SCALE. The host's blocks of an inverse, as the cycle takes them. */
int level_diagonal(const LevelMatrix *level, Pool *pool, const double *blocks, Diagonal **created);

/* Collective. Sets the finest level's unit, and creates its scale over that. */
int level_equilibrate(LevelMatrix *level, Pool *pool, Vector **scale);

/* Collective. The sizes of a matrix on the host, and of a level wherever it is. */
int level_count(LevelStatistics *figures, const Matrix *a);
int level_describe(LevelStatistics *figures, const LevelMatrix *level);

/* Collective. Notes a zero pivot, and a negative one if the options admit it. Else it refuses that,
 * naming its row if `system` has it. */
int level_check_pivots(Statistics *statistics, const Options *options, Comm *comm, Pivots pivots,
                       const System *system);

#endif
