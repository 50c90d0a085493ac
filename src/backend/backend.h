/* What the cycle and PCG need from a processor. Each backend chooses its own storage.
 *
 * Objects belong to the pool they were created in. Creating one is local and may fail. The other
 * operations allocate nothing and return nothing; those on an Operator, and dot, are collective. If
 * the device fails in one, the error is recorded and later dots give NaN on every rank. The vectors
 * and matrices of one call have the same precision unless it says otherwise. */
#ifndef BACKEND_BACKEND_H
#define BACKEND_BACKEND_H

#include "base/isa.h"
#include "base/options.h"
#include "element/mesh.h"
#include "matrix/matrix.h"

typedef enum Precision { SINGLE, DOUBLE } Precision;

enum { BATCH_LANES = 8 }; /* load cases in a batch */

/* A backend's own struct for each of these begins with the one here. */
typedef struct Vector {
    Precision precision;
    int block;
    int32_t nodes;
    bool is_batch;
} Vector;

/* A linear map from nodes of `width` unknowns to `rows` nodes of `height`; see operator.h. */
typedef struct Operator {
    Precision precision;
    int height, width;
    int32_t rows;
    const struct OperatorOps *ops;
} Operator;

typedef struct Elements {
    const Mesh *mesh;
} Elements;

typedef struct Diagonal {
    Precision precision;
    int block;
    int32_t nodes;
} Diagonal;

/* Factors for each row and each extended column, applied before rounding. Both or neither is NULL.
 */
typedef struct Scaling {
    const double *row, *column;
} Scaling;

/* CG's scalars stay with the backend, so that a device is asked for them once an iteration. */
typedef enum Scalar { RZ_EVEN, RZ_ODD, PQ, RR, SCALAR_COUNT } Scalar;

/* One kick of central differences, over the times `before` and `after` a whole step, under the load
 * weight f and the inner forces. */
typedef struct Leapfrog {
    double before, after, damping, weight;
    const Vector *inverse_mass, *f, *inner;
} Leapfrog;

typedef struct Backend Backend;

typedef struct BackendOps {
    /* A zero vector, with room for the ghosts of any operator that will read it. */
    int (*vector)(Backend *, Pool *, Precision, int block, int32_t nodes, int32_t ghosts,
                  Vector **);
    /* These may go on using the pattern and halo, and also the values if they are unscaled doubles.
     * `exact`, unless NULL, is such an operator of the same matrix, to copy from. A general matrix
     * has the halo's extended columns, or no ghosts if the halo is NULL. */
    int (*symmetric)(Backend *, Pool *, Precision, const Matrix *, Scaling, const Operator *exact,
                     Operator **);
    int (*general)(Backend *, Pool *, Precision, const Bsr *, const Halo *, Scaling, Operator **);
    /* From symmetric blocks, which are copied. */
    int (*diagonal)(Backend *, Pool *, Precision, int block, int32_t nodes, const double *blocks,
                    Scaling, Diagonal **);

    /* It may go on using the mesh. */
    int (*elements)(Backend *, Pool *, const Mesh *, Elements **);

    /* Copy from and to the host's doubles; get is for vectors of doubles only. */
    void (*put)(Backend *, const double *host, Vector *x);
    void (*get)(Backend *, const Vector *x, double *host);

    /* y = a x + b y, where a vector whose factor is zero is not read. */
    void (*axpby)(Backend *, double a, const Vector *x, double b, Vector *y);
    /* y = a s x, entry by entry. s has the precision of the cycle, as has one of x and y. */
    void (*convert)(Backend *, double a, const Vector *s, const Vector *x, Vector *y);
    void (*dot)(Backend *, const Vector *x, const Vector *y, Scalar result);
    /* Local. The largest size of an entry, in each lane, of doubles. A NaN is infinite. */
    void (*largest)(Backend *, const Vector *x, double *most);
    void (*read_scalars)(Backend *, double values[SCALAR_COUNT]);

    /* y = a M x, where y may be x. */
    void (*scale)(Backend *, const Diagonal *, double a, const Vector *x, Vector *y);

    /* CG. With α = rz / PQ: u += α p and r −= α q, with RR = r·r. Nothing moves unless PQ > 0. */
    void (*advance)(Backend *, Scalar rz, const Vector *p, const Vector *q, Vector *u, Vector *r);
    /* p = z + (rz / previous) p. */
    void (*update_direction)(Backend *, Scalar rz, Scalar previous, const Vector *z, Vector *p);

    /* Collective. f = K u, for doubles that both have room for the mesh's ghosts. */
    void (*element_forces)(Backend *, const Elements *, Vector *u, Vector *f);
    /* Kicks v, moves u on by twice `after`, and adds the load's work on each unknown. */
    void (*leapfrog)(Backend *, const Leapfrog *, Vector *u, Vector *v, Vector *work);

    /* Sequential by nature, so NULL on a device. Gauss-Seidel moves each node by its entry of
     * `weight` times the full step, and treats ghosts as Jacobi does. The forward sweep starts from
     * x = 0 and leaves r = b − A x, where r may be b; the backward sweep is its transpose. */
    void (*sweep_forward)(Backend *, const Operator *, const Diagonal *, const Vector *weight,
                          const Vector *b, Vector *x, Vector *r);
    void (*sweep_backward)(Backend *, const Operator *, const Diagonal *, const Vector *weight,
                           const Vector *b, Vector *x, Vector *work);
    /* x = (I + L)⁻ᵀ M (I + L)⁻¹ x, for a strictly lower general matrix. */
    void (*solve_triangles)(Backend *, const Operator *l, const Diagonal *, Vector *x);

    /* NULL on a device. A batch is BATCH_LANES vectors that share each pass over a matrix. Batches
     * may stand for all the vectors of a call above, but for the factors `s` and `weight`; not in
     * put, get, element_forces or leapfrog. Each lane has scalars of its own. A new batch is zero.
     */
    int (*batch)(Backend *, Pool *, const Vector *like, Vector **);
    void (*put_lane)(Backend *, const Vector *x, int lane, Vector *batch);
    void (*get_lane)(Backend *, const Vector *batch, int lane, Vector *x);
    void (*read_lane_scalars)(Backend *, int lane, double values[SCALAR_COUNT]);
} BackendOps;

/* Between the host and a device, since it was last cleared. */
typedef struct Traffic {
    int64_t launches, read_backs, bytes;
} Traffic;

struct Backend {
    const BackendOps *ops;
    Comm *comm;
    Isa isa; /* for the set-up on the host */
    const char *name, *device;
    int64_t device_bytes, device_peak;
    Traffic traffic;
    const struct SetupOps *setup; /* NULL if the whole set-up is the host's */
    bool is_frozen[BATCH_LANES];  /* advance moves all lanes of a batch but these */
};

/* A context's open OpenCL devices, with their compiled programs. */
typedef struct DeviceCache DeviceCache;

/* Collective. The backend that the options ask for, with auto settled for so many unknowns. */
int backend_choose(int *chosen, Comm *comm, const Options *options, int64_t unknowns,
                   const DeviceCache *cache);

/* Local. Opens the options' backend, which is not auto. A device needs *cache, which starts as
 * NULL; what it comes to hold goes into `cache_pool`. */
int backend_open(Backend **backend, Pool *pool, Comm *comm, const Options *options,
                 DeviceCache **cache, Pool *cache_pool);

/* Local. */
int backend_open_cpu(Backend **backend, Pool *pool, Comm *comm, const Options *options);

/* Collective, after a set-up. Whether it failed on a device that backend=auto chose, mostly for
 * want of memory. If so the failure is logged and forgotten, and the work is to be done on the CPU.
 */
bool backend_gives_way(Comm *comm, const Options *options);

/* Collective. x·y, brought to the host at once. */
double backend_dot(Backend *backend, const Vector *x, const Vector *y);

static inline void swap_vectors(Vector **x, Vector **y)
{
    Vector *former = *x;
    *x = *y;
    *y = former;
}

#endif
