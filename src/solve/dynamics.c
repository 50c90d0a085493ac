#include "solve/dynamics.h"

#include "base/subnormals.h"
#include "element/inspection.h"
#include "krylov/eigenvalue.h"

#include <math.h>
#include <string.h>

/* The highest frequency squared is taken to be within this of its estimate. */
#define MARGIN 1.05
enum { LANCZOS_STEPS = 60 };

static int create_vector(const Dynamics *d, Pool *pool, const double *values, Vector **created)
{
    const Matrix *a = &d->system->matrix;
    TRY(backend_vector(d->backend, pool, DOUBLE, a->rows.block, a->rows.nodes, a->halo.ghosts,
                       created));
    if (values)
        d->backend->ops->put(d->backend, values, *created);
    return SAAMG_OK;
}

/* From a vector in the caller's layout, or from zeros on a rank that gives NULL. */
static int gather(const Dynamics *d, Quantity quantity, const char *what, const double *given,
                  double *owned)
{
    const System *system = d->system;
    SCOPED Pool scratch = {system->comm->env};
    if (!given)
        TRY(NEW_ZEROED(&scratch, given, system->space->unknowns.count));
    return space_gather(system->space, quantity, what, given, owned);
}

/* Likewise, but zero where constrained. A row that is coupled to no other may be a support or an
 * oscillator, so what would move it is refused rather than dropped. */
static int gather_free(const Dynamics *d, Quantity quantity, const char *what, const double *given,
                       double *owned)
{
    const System *system = d->system;
    TRY(gather(d, quantity, what, given, owned));
    for (int64_t dof = 0; dof < matrix_dofs(&d->system->matrix); dof++) {
        uint8_t constrained = system->supports.constrained[dof];
        bool would_move = owned[dof] != 0 && (quantity == FORCE || d->mass[dof] > 0);
        if (constrained && !(constrained & PRESCRIBED_ROW) && would_move)
            return FAIL(d->pool.env, SAAMG_ERROR_INPUT,
                        "row %lld is coupled to no other, so it counts as held, but %s is %g "
                        "there; prescribe a support, or tie a lone spring to a prescribed node",
                        space_row_name(system->space, dof), what, owned[dof]);
        owned[dof] = constrained ? 0 : owned[dof];
    }
    return SAAMG_OK;
}

static int find_masses(Dynamics *d, const double *masses, double *inverse)
{
    const System *system = d->system;
    const Mesh *mesh = system->mesh;
    int b = system->space->numbering.block;
    TRY(NEW_ZEROED(&d->pool, d->mass,
                   matrix_dofs(&d->system->matrix) + (mesh ? (int64_t)mesh->halo->ghosts * b : 0)));
    TRY(gather(d, FORCE, "the masses", masses, d->mass));
    if (mesh) {
        mesh_add_masses(mesh, d->mass);
        TRY(halo_add(mesh->halo, b, d->mass));
    }
    for (int64_t dof = 0; dof < matrix_dofs(&d->system->matrix); dof++) {
        inverse[dof] = system->supports.constrained[dof] ? 0 : 1 / d->mass[dof];
        if (!system->supports.constrained[dof] && !(isfinite(inverse[dof]) && inverse[dof] > 0))
            return FAIL(d->pool.env, SAAMG_ERROR_INPUT,
                        "row %lld has the mass %g; give it a density or a mass, or hold it",
                        space_row_name(system->space, dof), d->mass[dof]);
    }
    return SAAMG_OK;
}

typedef struct InverseMass {
    Preconditioner preconditioner;
    const Dynamics *dynamics;
} InverseMass;

static void accelerate(Preconditioner *preconditioner, double norm, const Vector *f, Vector *a)
{
    const Dynamics *d = ((InverseMass *)preconditioner)->dynamics;
    (void)norm;
    d->backend->ops->convert(d->backend, 1, d->inverse_mass, f, a);
}

static int find_stable_step(Dynamics *d, const double *inverse_mass)
{
    InverseMass m = {{accelerate}, d};
    Pencil pencil = {d->backend,        d->k,
                     &m.preconditioner, &d->system->matrix.layout,
                     inverse_mass,      {d->v, d->work, d->inner, d->u}};
    double frequency_squared;
    TRY(largest_eigenvalue(&frequency_squared, &pencil, LANCZOS_STEPS));
    d->stable_step = 2 / sqrt(MARGIN * frequency_squared);
    return SAAMG_OK;
}

int dynamics_open(Dynamics *d, const System *system, const Options *options, const double *masses,
                  DeviceCache *devices)
{
    Comm *comm = system->comm;
    SCOPED Pool scratch = {comm->env};
    d->system = system;
    d->value_version = system->value_version;
    d->pool = d->start_pool = (Pool){comm->env};
    TRY(backend_open(&d->backend, &d->pool, comm, options, devices));
    double *inverse;
    TRY(NEW(&scratch, inverse, matrix_dofs(&d->system->matrix)));
    TRY(find_masses(d, masses, inverse));
    TRY(operator_of_system(&d->k, d->backend, &d->pool, system));
    TRY(create_vector(d, &d->pool, inverse, &d->inverse_mass));
    Vector **vectors[] = {&d->u, &d->v, &d->work, &d->inner, &d->f};
    for (int k = 0; k < LENGTH(vectors); k++)
        TRY(create_vector(d, &d->pool, NULL, vectors[k]));
    return find_stable_step(d, inverse);
}

void dynamics_release(void *object)
{
    Dynamics *d = object;
    pool_release(&d->start_pool);
    pool_release(&d->pool);
}

static int require_same_matrix(const Dynamics *d)
{
    if (d->value_version != d->system->value_version)
        return FAIL(d->pool.env, SAAMG_ERROR_MISMATCH,
                    "the matrix's entries or held unknowns have changed; create the dynamics anew");
    return SAAMG_OK;
}

static int require_start(const Dynamics *d)
{
    if (!d->is_started)
        return FAIL(d->pool.env, SAAMG_ERROR_ARGUMENT, "call saamg_dynamics_start first");
    return require_same_matrix(d);
}

static int check_start(const Dynamics *d, double step, double damping, int loads)
{
    Comm *comm = d->system->comm;
    TRY(require_same_matrix(d));
    if (!(step > 0 && isfinite(step) && damping >= 0 && isfinite(damping)))
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT,
                    "the step must be positive and the damping not negative; they are %g and %g",
                    step, damping);
    TRY(comm_require_same(comm, "the time step", step));
    TRY(comm_require_same(comm, "the damping", damping));
    TRY(comm_require_same(comm, "the number of loads", loads));
    if (step > d->stable_step)
        return FAIL(comm->env, SAAMG_ERROR_LIMIT, "the time step %g is above the stable step, %g",
                    step, d->stable_step);
    return SAAMG_OK;
}

static int take_loads(Dynamics *d, int loads, const double *f, double *work)
{
    const System *system = d->system;
    int64_t length = system->space->unknowns.count;
    d->loads = loads;
    TRY(NEW(&d->start_pool, d->load, loads));
    for (int k = 0; k < loads; k++) {
        TRY(gather_free(d, FORCE, "f", length ? f + k * length : NULL, work));
        TRY(create_vector(d, &d->start_pool, work, &d->load[k]));
    }
    memset(work, 0, (size_t)matrix_dofs(&d->system->matrix) * sizeof *work);
    TRY(NEW(&d->start_pool, d->dirichlet, system_extent(system)));
    TRY(supports_reduce_load(&system->supports, &system->matrix, system->space, work,
                             d->dirichlet));
    int64_t pulls = 0;
    for (int64_t dof = 0; dof < matrix_dofs(&d->system->matrix); dof++)
        pulls |= work[dof] != 0;
    d->pull = NULL;
    return pulls ? create_vector(d, &d->start_pool, work, &d->pull) : SAAMG_OK;
}

int dynamics_start(Dynamics *d, double step, double damping, const double *u, const double *v,
                   int loads, const double *f)
{
    SCOPED Pool scratch = {d->pool.env};
    Backend *backend = d->backend;
    double *work;
    TRY(check_start(d, step, damping, loads));
    d->is_started = false;
    pool_release(&d->start_pool);
    TRY(NEW(&scratch, work, matrix_dofs(&d->system->matrix)));
    TRY(take_loads(d, loads, f, work));
    TRY(gather_free(d, DISPLACEMENT, "u", u, work));
    backend->ops->put(backend, work, d->u);
    TRY(gather_free(d, DISPLACEMENT, "v", v, work));
    backend->ops->put(backend, work, d->v);
    backend->ops->axpby(backend, 0, NULL, 0, d->work);
    backend->ops->axpby(backend, 0, NULL, 0, d->f);
    TRY(comm_agree(backend->comm));
    d->step = step;
    d->damping = damping;
    d->steps = 0;
    d->is_started = true;
    return SAAMG_OK;
}

static void kick(Dynamics *d, double before, double after, const double *weights)
{
    Backend *backend = d->backend;
    Leapfrog leapfrog = {before, after, d->damping, 1, d->inverse_mass, d->f, d->inner};
    if (d->loads == 1) {
        leapfrog.f = d->load[0];
        leapfrog.weight = weights ? *weights : 1;
    }
    for (int k = 0; k < d->loads && d->loads > 1; k++)
        backend->ops->axpby(backend, weights ? weights[k] : 1, d->load[k], k > 0, d->f);
    operator_multiply(backend, d->k, -1, d->u, d->pull, d->inner);
    backend->ops->leapfrog(backend, &leapfrog, d->u, d->v, d->work);
}

int dynamics_advance(Dynamics *d, int steps, const double *weights)
{
    Comm *comm = d->system->comm;
    TRY(require_start(d));
    for (int64_t k = 0; weights && k < ((int64_t)steps + 1) * d->loads; k++)
        if (!isfinite(weights[k]))
            return FAIL(comm->env, SAAMG_ERROR_INPUT, "weight %lld is not a finite number",
                        as_given(k, d->system->space->base));
    TRY(comm_require_same(comm, "the number of steps", steps));
    if (steps == 0)
        return SAAMG_OK;
    /* A wave's front runs ahead of it through the subnormal numbers. */
    unsigned mode = subnormals_flush();
    for (int64_t n = 0; n <= steps; n++)
        kick(d, n > 0 ? d->step / 2 : 0, n < steps ? d->step / 2 : 0,
             weights ? weights + n * d->loads : NULL);
    subnormals_restore(mode);
    d->steps += steps;

    /* One sum waits for the device, and shows whether the motion is still finite. */
    double speed = backend_dot(d->backend, d->v, d->v);
    d->is_started = comm_agree(comm) == SAAMG_OK && isfinite(speed);
    TRY(comm_agree(comm));
    if (!d->is_started)
        return FAIL(comm->env, SAAMG_ERROR_INDEFINITE,
                    "the motion has grown without bound by the time %g; the matrix has a motion of "
                    "negative energy",
                    (double)d->steps * d->step);
    return SAAMG_OK;
}

static int fetch(const Dynamics *d, const Vector *x, double *owned)
{
    d->backend->ops->get(d->backend, x, owned);
    TRY(comm_agree(d->system->comm));
    for (int64_t dof = 0; x == d->u && dof < matrix_dofs(&d->system->matrix); dof++)
        owned[dof] += d->dirichlet[dof];
    return SAAMG_OK;
}

/* The ranks take the same steps whichever of them give NULL. */
static int give(const Dynamics *d, const Vector *x, double *callers)
{
    const System *system = d->system;
    SCOPED Pool scratch = {d->pool.env};
    int64_t is_wanted = callers != NULL;
    double *owned;
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &is_wanted));
    if (!is_wanted)
        return SAAMG_OK;
    if (!callers)
        TRY(NEW(&scratch, callers, system->space->unknowns.count));
    TRY(NEW(&scratch, owned, matrix_dofs(&d->system->matrix)));
    TRY(fetch(d, x, owned));
    return numbering_scatter(&system->space->numbering, DISPLACEMENT, owned, callers);
}

int dynamics_get(Dynamics *d, double *u, double *v)
{
    TRY(require_start(d));
    TRY(give(d, d->u, u));
    return give(d, d->v, v);
}

int dynamics_energy(Dynamics *d, Energies *energies)
{
    const System *system = d->system;
    SCOPED Pool scratch = {d->pool.env};
    double *u, *v, *work, *force, sums[3] = {0};
    TRY(require_start(d));
    TRY(NEW(&scratch, u, system_extent(system)));
    TRY(NEW(&scratch, v, matrix_dofs(&d->system->matrix)));
    TRY(NEW(&scratch, work, matrix_dofs(&d->system->matrix)));
    TRY(NEW(&scratch, force, matrix_dofs(&d->system->matrix)));
    TRY(fetch(d, d->u, u));
    TRY(fetch(d, d->v, v));
    TRY(fetch(d, d->work, work));
    TRY(supports_multiply(&system->supports, &system->matrix, NULL, u, force));
    for (int64_t dof = 0; dof < matrix_dofs(&d->system->matrix); dof++) {
        sums[0] += d->mass[dof] * v[dof] * v[dof] / 2;
        sums[1] += u[dof] * force[dof] / 2;
        sums[2] += work[dof];
    }
    TRY(comm_reduce(system->comm, REDUCE_SUM, LENGTH(sums), sums));
    *energies = (Energies){sums[0], sums[1], sums[2]};
    return SAAMG_OK;
}
