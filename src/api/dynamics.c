#include "solve/dynamics.h"

#include "api/thread_team.h"

/* Each worker has its Dynamics. */
struct saamg_dynamics {
    ThreadTeam team;
};

static int open_dynamics(const Worker *worker, const void *call)
{
    const Opening *opening = call;
    const double *masses = opening->data;
    return dynamics_open(worker->state, worker->system, opening->options,
                         PART_OF(worker->system, masses), opening->devices);
}

int saamg_dynamics_create(saamg_matrix *matrix, const saamg_options *options, const double *masses,
                          saamg_dynamics **dynamics)
{
    static const HandleKind kind = {"dynamics", sizeof(Dynamics), open_dynamics, dynamics_release,
                                    .wants_mesh = true};
    return thread_team_create(matrix, options, &kind, masses, dynamics);
}

void saamg_dynamics_destroy(saamg_dynamics *dynamics)
{
    thread_team_destroy((ThreadTeam *)dynamics);
}

int saamg_dynamics_stable_step(const saamg_dynamics *dynamics, double *step)
{
    if (!dynamics)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(dynamics->team.handle.context);
    TRY(require_array(&dynamics->team.handle.context->env, step, 1, "step"));
    *step = ((const Dynamics *)dynamics->team.worker->state)->stable_step;
    return SAAMG_OK;
}

typedef struct Start {
    double step, damping;
    const double *u, *v, *f;
    int count;
} Start;

static int start(const Worker *worker, const void *call)
{
    const Start *s = call;
    Dynamics *d = worker->state;
    SCOPED Pool scratch = {d->pool.env};
    double *f;
    TRY(require_count(scratch.env, s->count));
    if (s->count > 0)
        TRY(require_vector(d->system, s->f, "f"));
    TRY(worker_take(worker, &scratch, s->count, s->f, &f));
    return dynamics_start(d, s->step, s->damping, PART_OF(worker->system, s->u),
                          PART_OF(worker->system, s->v), s->count, f);
}

int saamg_dynamics_start(saamg_dynamics *dynamics, double step, double damping, const double *u,
                         const double *v, int count, const double *f)
{
    return ON_TEAM(dynamics, start, &(Start){step, damping, u, v, f, count});
}

typedef struct Steps {
    int count;
    const double *weights;
} Steps;

static int advance(const Worker *worker, const void *call)
{
    const Steps *steps = call;
    Dynamics *d = worker->state;
    TRY(require_count(d->pool.env, steps->count));
    return dynamics_advance(d, steps->count, steps->weights);
}

int saamg_dynamics_advance(saamg_dynamics *dynamics, int steps, const double *weights)
{
    return ON_TEAM(dynamics, advance, &(Steps){steps, weights});
}

static int get(const Worker *worker, const void *call)
{
    double *const *outputs = call;
    return dynamics_get(worker->state, PART_OF(worker->system, outputs[0]),
                        PART_OF(worker->system, outputs[1]));
}

int saamg_dynamics_get(saamg_dynamics *dynamics, double *u, double *v)
{
    double *const outputs[] = {u, v};
    return ON_TEAM(dynamics, get, outputs);
}

static int report(const Worker *worker, const void *call)
{
    double *const *outputs = call;
    Dynamics *d = worker->state;
    Energies energies;
    TRY(dynamics_energy(d, &energies));
    const double values[] = {(double)d->steps * d->step, energies.kinetic, energies.strain,
                             energies.external};
    for (int k = 0; k < LENGTH(values); k++)
        if (outputs[k] && comm_thread(d->system->comm) == 0)
            *outputs[k] = values[k];
    return SAAMG_OK;
}

int saamg_dynamics_energy(saamg_dynamics *dynamics, double *time, double *kinetic, double *strain,
                          double *external)
{
    double *const outputs[] = {time, kinetic, strain, external};
    return ON_TEAM(dynamics, report, outputs);
}
