/* The eigensolver, and the matrices that share a stiffness's unknowns. */
#include "solve/eigensolver.h"

#include "api/solver.h"
#include "import/callback.h"
#include "solve/mass.h"

#include <math.h>

/* Each worker has an Eigensolver. The first one's monitor and statistics are the caller's. */
struct saamg_eigensolver {
    ThreadTeam team;
};

/* ---- The mass ---- */

static int require_companion(const saamg_matrix *matrix)
{
    if (!matrix->stiffness)
        return FAIL(&matrix->handle.context->env, SAAMG_ERROR_ARGUMENT,
                    "this call needs a matrix from saamg_matrix_create_like");
    return SAAMG_OK;
}

static int set_lumped_mass(saamg_matrix *mass, const double *masses)
{
    TRY(require_companion(mass));
    return mass_set_lumped(&mass->system, &mass->stiffness->system, masses);
}

int saamg_matrix_set_lumped_mass(saamg_matrix *mass, const double *masses)
{
    return ON_HANDLE(mass, set_lumped_mass(mass, masses));
}

/* Runs `work` while the matrix has the rows that it took for supports of its own. */
static int as_given_to(saamg_matrix *other, int (*work)(saamg_matrix *, void *), void *data)
{
    System *system = &other->system;
    saamg_matrix *stiffness = other->stiffness;
    bool needs_stiffness = false;
    TRY(system_require_entries(system));
    TRY(matrix_catch_up(stiffness));
    matrix_use_on_host(&system->matrix);
    supports_restore(&system->supports, &system->matrix);
    int status = mass_needs_stiffness(&needs_stiffness, system, &stiffness->reduced);
    if (status == SAAMG_OK && needs_stiffness)
        status = matrix_recall_values(stiffness, &stiffness->system);
    if (status == SAAMG_OK)
        status = work(other, data);
    supports_eliminate(&system->supports, &system->matrix);
    return status;
}

typedef struct Participation {
    int count;
    const double *modes;
    double *masses, *totals;
} Participation;

static int participate(saamg_matrix *mass, void *data)
{
    const Participation *p = data;
    return mass_find_effective(&mass->system, &mass->stiffness->reduced, p->count, p->modes,
                               p->masses, p->totals);
}

static int find_effective_masses(saamg_matrix *mass, Participation p)
{
    Comm *comm = mass->system.comm;
    TRY(require_companion(mass));
    TRY(require_count(comm->env, p.count));
    if (p.count > 0)
        TRY(require_vector(&mass->system, p.modes, "modes"));
    TRY(require_array(comm->env, p.masses, p.count, "masses"));
    TRY(require_array(comm->env, p.totals, 1, "totals"));
    TRY(comm_require_same(comm, "the number of modes", p.count));
    return as_given_to(mass, participate, &p);
}

int saamg_matrix_effective_masses(saamg_matrix *mass, int count, const double *modes,
                                  double *masses, double *totals)
{
    return ON_HANDLE(mass,
                     find_effective_masses(mass, (Participation){count, modes, masses, totals}));
}

/* ---- The handle ---- */

static int update(Eigensolver *e, int reuse, double start)
{
    e->solver.setup.backend->traffic = (Traffic){0};
    TRY(eigensolver_update(e, reuse));
    return setup_report(&e->solver.setup, start);
}

static int open_eigensolver(const Worker *worker, const void *call)
{
    const Opening *opening = call;
    Eigensolver *e = worker->state;
    TRY(setup_open(&e->solver.setup, worker->system, opening->options, opening->devices));
    eigensolver_init(e);
    TRY(update(e, SAAMG_REBUILD, opening->start));
    end_opening(&e->solver.setup, opening);
    return SAAMG_OK;
}

int saamg_eigensolver_create(saamg_matrix *stiffness, const saamg_options *options,
                             saamg_eigensolver **eigensolver)
{
    static const HandleKind kind = {"eigensolver", sizeof(Eigensolver), open_eigensolver,
                                    solver_release, move_solver};
    return thread_team_create(stiffness, options, &kind, NULL, eigensolver);
}

void saamg_eigensolver_destroy(saamg_eigensolver *eigensolver)
{
    thread_team_destroy((ThreadTeam *)eigensolver);
}

int saamg_eigensolver_set_option(saamg_eigensolver *eigensolver, const char *name,
                                 const char *value)
{
    return eigensolver ? LOCAL(eigensolver->team.handle.context,
                               team_set_option(&eigensolver->team, name, value))
                       : SAAMG_ERROR_ARGUMENT;
}

int saamg_eigensolver_set_monitor(saamg_eigensolver *eigensolver, saamg_modes_monitor_fn monitor,
                                  void *data)
{
    if (!eigensolver)
        return SAAMG_ERROR_ARGUMENT;
    Eigensolver *first = eigensolver->team.worker->state;
    call_begin(eigensolver->team.handle.context);
    first->monitor = monitor;
    first->monitor_data = data;
    return SAAMG_OK;
}

const saamg_statistics *saamg_eigensolver_statistics(const saamg_eigensolver *eigensolver)
{
    return eigensolver ? &team_setup(&eigensolver->team)->statistics : NULL;
}

/* ---- Modes ---- */

typedef struct Job {
    ThreadTeam *team;
    ModesCall call;
    Mass mass;
    const MatrixFree *product; /* if the mass is applied */
} Job;

static int catch_up(const Worker *worker, const void *call)
{
    Eigensolver *e = worker->state;
    (void)call;
    return solver_is_current(&e->solver) ? SAAMG_OK : update(e, SAAMG_REFRESH, clock_seconds());
}

static int find_own_modes(const Worker *worker, const void *call)
{
    const Job *job = call;
    Comm *comm = worker->system->comm;
    SCOPED Pool pool = {comm->env};
    Matrix own = {0};
    Operator *other;
    if (job->product)
        TRY(callback_share(&own.matrix_free, &pool, worker->system->space, job->product));
    else
        TRY(decomposition_take_matrix(&own, &pool, job->team->decomposition, comm_thread(comm),
                                      &job->mass.matrix));
    TRY(eigensolver_take_matrix(&other, &pool, worker->state, &own, job->mass.mask));
    if (own.rows.value != job->mass.matrix.rows.value)
        pool_free(&pool, own.rows.value);
    return eigensolver_solve(worker->state, other, own.halo.ghosts, &job->call);
}

/* Gives the slaves their motion, and each mode the sign of its largest entry. */
static int finish_modes(const Job *job, int count)
{
    const Reduced *r = &job->team->matrix->reduced;
    const Numbering *numbering = &r->given->space->numbering;
    SCOPED Pool scratch = {numbering->comm->env};
    int64_t length = numbering->given->count;
    double *owned;
    TRY(NEW(&scratch, owned, numbering_dofs(numbering)));
    for (int k = 0; k < count; k++) {
        double *x = length ? job->call.vectors + k * length : NULL, largest[2] = {0};
        if (r->is_active) {
            TRY(numbering_gather(numbering, DISPLACEMENT, x, owned));
            TRY(reduction_extend(r, owned));
            TRY(numbering_scatter(numbering, DISPLACEMENT, owned, x));
        }
        for (int64_t i = 0; i < length; i++) {
            largest[0] = MAX(largest[0], x[i]);
            largest[1] = MAX(largest[1], -x[i]);
        }
        TRY(comm_reduce(numbering->comm, REDUCE_MAX, LENGTH(largest), largest));
        for (int64_t i = 0; largest[1] > largest[0] && i < length; i++)
            x[i] = 0 - x[i];
    }
    return SAAMG_OK;
}

static int run_job(saamg_matrix *other, void *data)
{
    Job *job = data;
    Comm *comm = other->system.comm;
    SCOPED Pool pool = {comm->env};
    Statistics *statistics = &team_setup(job->team)->statistics;
    double start = clock_seconds();
    TRY(mass_create(&job->mass, &pool, &other->system, &job->team->matrix->reduced,
                    job->call.is_buckling));
    if (job->call.count > job->mass.most_modes)
        return FAIL(comm->env, SAAMG_ERROR_INPUT,
                    "%d modes were asked for, but there are at most %lld: one for each free "
                    "unknown%s",
                    job->call.count, (long long)job->mass.most_modes,
                    job->call.is_buckling ? "" : " that has a mass");
    if (job->mass.is_applied)
        TRY(callback_create(&job->product, &pool, other->system.space, mass_apply, &job->mass));
    TRY(comm_agree(comm));

    Pending pending;
    TRY(pending_hold(&pending, comm, thread_team_run(job->team, find_own_modes, job)));
    int64_t count = (int64_t)statistics->cases;
    TRY(comm_reduce_integers(comm, REDUCE_MIN, 1, &count));
    TRY(finish_modes(job, (int)count));
    statistics->solve_s = clock_seconds() - start;
    return pending_raise(&pending, comm);
}

static int find_modes(ThreadTeam *team, saamg_matrix *other, ModesCall call)
{
    Comm *comm = team->matrix->system.comm;
    const char *name = call.is_buckling ? "geometric stiffness" : "mass";
    statistics_forget_cases(&team_setup(team)->statistics);
    if (!other || other->stiffness != team->matrix)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT,
                    "the %s must come from saamg_matrix_create_like on this stiffness, so that "
                    "it has the same size and numbering",
                    name);
    if (call.count < 1)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "there must be a mode, not %d", call.count);
    TRY(require_array(comm->env, call.values, call.count, call.is_buckling ? "factors" : "values"));
    TRY(require_vector(&other->system, call.vectors, "vectors"));
    TRY(comm_require_same(comm, "the number of modes", call.count));
    TRY(thread_team_run(team, catch_up, NULL));
    TRY(comm_agree(comm));
    return as_given_to(other, run_job, &(Job){team, call});
}

int saamg_eigensolver_modes(saamg_eigensolver *eigensolver, saamg_matrix *mass, int count,
                            double *values, double *vectors)
{
    return eigensolver ? COLLECTIVE(eigensolver->team.handle.context,
                                    find_modes(&eigensolver->team, mass,
                                               (ModesCall){false, count, values, vectors}))
                       : SAAMG_ERROR_ARGUMENT;
}

int saamg_eigensolver_buckling(saamg_eigensolver *eigensolver, saamg_matrix *geometric, int count,
                               double *factors, double *vectors)
{
    return eigensolver ? COLLECTIVE(eigensolver->team.handle.context,
                                    find_modes(&eigensolver->team, geometric,
                                               (ModesCall){true, count, factors, vectors}))
                       : SAAMG_ERROR_ARGUMENT;
}
