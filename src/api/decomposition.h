/* Where a matrix's values are stored. They are imported in the caller's arrangement. A handle that
 * has threads, or wants another arrangement, works on subdomains. The values then move there, and
 * the matrix keeps only its pattern, unless another live handle needs them too.
 *
 * The matrix owns its decompositions, and handles that ask for the same share one. */
#ifndef API_DECOMPOSITION_H
#define API_DECOMPOSITION_H

#include "api/handles.h"
#include "comm/threads.h"
#include "solve/subdomain.h"

/* What a handle asks for, and of which matrix. It has no padding, so it compares as bytes. */
typedef struct Demand {
    int threads, wants_mesh;
    int is_automatic, by_metis; /* as arrangement_choose takes them */
    int64_t value_version, pattern_version, space_version;
} Demand;

typedef struct Decomposition {
    struct Decomposition *next;
    saamg_matrix *matrix;
    System *whole; /* the one that the matrix was solved as */
    Demand demand;
    int64_t serial; /* the same on all ranks */
    int users;
    Threads *threads;      /* NULL for one */
    Subdomain subdomain[]; /* [threads] unused if that one works on the matrix's own system */
} Decomposition;

/* Collective. Eliminates the matrix's constraints, if they or its values have changed. */
int matrix_catch_up(saamg_matrix *matrix);

/* Local. Whether it is still that of the system that is solved. If not, it can only be released. */
static inline bool decomposition_holds(const Decomposition *d)
{
    return d && d->whole == matrix_solved(d->matrix) &&
           d->demand.pattern_version == d->whole->pattern_version;
}

/* Collective, after matrix_catch_up. The versions in `demand` are filled in here. Unless *acquired
 * is NULL, it needs its release even if this fails. */
int decomposition_acquire(Decomposition **acquired, saamg_matrix *matrix, Demand demand);

/* Local. NULL is allowed. */
void decomposition_release(Decomposition *decomposition);

const System *decomposition_system(const Decomposition *decomposition, int thread);

/* Collective over the threads. One's share of another stored matrix on the same nodes. */
int decomposition_take_matrix(Matrix *own, Pool *pool, const Decomposition *decomposition,
                              int thread, const Matrix *whole);

/* Collective. Catches up with the matrix, and runs `work` on each thread. */
int decomposition_run(Decomposition *decomposition, int (*work)(int thread, void *), void *data);

/* Collective. Gives one of the matrix's two systems its values again, if they have moved. */
int matrix_recall_values(saamg_matrix *matrix, System *system);

/* The decomposition that they have moved to, or NULL. */
static inline Decomposition *matrix_keeper(const saamg_matrix *matrix, const System *system)
{
    Decomposition *d = matrix->keeper;
    return !system->matrix.rows.value && decomposition_holds(d) && d->whole == system ? d : NULL;
}

#endif
