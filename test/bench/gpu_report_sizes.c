/* One model at growing sizes on each party: set-up, solve and memory, scaling, and the crossover.
 */
#include "gpu_report.h"

#include "base/env.h"
#include "support/model_mesh.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { SMALLEST = 10000, MOST_ON_ONE_CORE = 400000, MOST_SIZES = 9, STEPS = 100 };

/* The detail comes at each power of ten. */
static double size_at(int index)
{
    int decades = index / 2;
    return SMALLEST * pow(10, decades) * (index % 2 ? 3 : 1);
}

typedef struct Run {
    bool is_done;
    double iterations, setup, refresh, solve, solve_buffers;
    double answer; /* the compliance, or the energy of the motion */
    double host_peak, device_bytes, device_peak;
} Run;

/* One size of a study. */
typedef struct Trial {
    const Report *report;
    const Study *study;
    bool in_detail;
    Model model;
    Run run[MOST_PARTIES];
    double fixed_s; /* spent on detail that takes no longer at the next size */
} Trial;

static double lap(double *clock)
{
    return team_max(&world, clock_lap(clock));
}

static bool succeeds(const Party *party, int status)
{
    if (status != SAAMG_OK)
        SAY("%10s %-10s %s\n", "", party->name, saamg_context_message(world.context));
    return status == SAAMG_OK;
}

static void show_heading(const Study *study)
{
    SAY("\n%s\n%10s %-10s %5s %8s %9s %8s %9s %7s %9s %7s %5s %5s %8s\n", study->title, "unknowns",
        "on", study->job == DYNAMICS ? "steps" : "iter.", "set-up s", "refresh s", "solve s",
        "M unk./s", "in all", "buffers s", "scaling", "B/unk", "peak", "answer");
}

/* The scaling is over one device, and the answer is its distance from that of all cores. */
static void show_run(const Trial *t, int index)
{
    const Run *run = &t->run[index], *cores = &t->run[ALL_CORES];
    double n = t->model.unknowns, work = 1e-6 * n * (t->study->job == DYNAMICS ? STEPS : 1);
    SAY("%10.0f %-10s %5.0f %8.3f ", n, t->report->party[index].name, run->iterations, run->setup);
    SAY(run->refresh > 0 ? "%9.3f" : "        -", run->refresh);
    SAY(" %8.4f %9.2f %7.2f", run->solve, work / run->solve, work / (run->setup + run->solve));
    if (index >= ONE_DEVICE) {
        SAY(run->solve_buffers > 0 ? " %9.4f" : "         -", run->solve_buffers);
        SAY(t->run[ONE_DEVICE].is_done ? " %7.2f" : "       -",
            t->run[ONE_DEVICE].solve / run->solve);
        SAY(run->device_bytes > 0 ? " %5.0f %5.0f" : "     -     -", run->device_bytes / n,
            run->device_peak / n);
        SAY(cores->is_done ? " %8.0e" : "        -", fabs(run->answer / cores->answer - 1));
    }
    SAY("\n");
}

static void show_phases(const char *what, const saamg_solver *solver)
{
    static const char *const phases[] = {"convert_s",  "aggregate_s", "prolongator_s",
                                         "galerkin_s", "smoother_s",  "upload_s"};
    SAY("    %s:", what);
    for (int k = 0; k < LENGTH(phases); k++)
        SAY(" %s %.3f", phases[k], figure_of(solver, phases[k]));
    SAY("\n");
}

static int give_rows(saamg_matrix *matrix, const CsrRows *rows)
{
    return saamg_matrix_set_csr(matrix, SAAMG_OFFSETS_64, rows->offsets, rows->columns,
                                rows->values);
}

/* The better of two solves, since a driver may do some of its work at the first launch. */
static int time_solve(Run *run, saamg_solver *solver, int count, const double *f)
{
    double *u = must_alloc(count, sizeof *u), work = 0;
    int status = saamg_solver_solve(solver, f, u);
    run->solve = team_max(&world, figure_of(solver, "solve_s"));
    if (status == SAAMG_OK && run->solve < 2)
        status = saamg_solver_solve(solver, f, u);
    run->solve = fmin(run->solve, team_max(&world, figure_of(solver, "solve_s")));
    for (int k = 0; k < count; k++)
        work += f[k] * u[k];
    free(u);
    run->answer = team_sum(&world, work);
    run->iterations = figure_of(solver, "iterations");
    run->host_peak = figure_of(solver, "host_peak_bytes");
    run->device_bytes = figure_of(solver, "device_bytes");
    run->device_peak = figure_of(solver, "device_peak_bytes");
    return status;
}

/* Likewise, with f and u on the device already. */
static int time_buffers(Run *run, cl_command_queue queue, saamg_solver *solver, int count,
                        const double *f)
{
    cl_mem in = own_buffer(queue, CL_MEM_READ_ONLY, count, f);
    cl_mem out = own_buffer(queue, CL_MEM_READ_WRITE, count, f);
    int status = SAAMG_OK;
    run->solve_buffers = INFINITY;
    for (int k = 0; k < (run->solve < 2 ? 2 : 1) && status == SAAMG_OK; k++) {
        double clock = clock_seconds();
        status = saamg_solver_solve_buffers(solver, in, out);
        clFinish(queue);
        run->solve_buffers = fmin(run->solve_buffers, lap(&clock));
    }
    own_buffer_take(queue, in, count, NULL);
    own_buffer_take(queue, out, count, NULL);
    return status;
}

/* `rows`, unless NULL, are the matrix's, to refresh with. */
static void run_solver(Trial *t, int index, saamg_matrix *matrix, const CsrRows *rows, int count,
                       const double *f)
{
    const Party *party = &t->report->party[index];
    Run *run = &t->run[index];
    bool in_detail = t->in_detail && index == ONE_DEVICE;
    saamg_options *options = team_options(&world, party->settings);
    saamg_solver *solver;
    run->is_done = succeeds(party, saamg_solver_create(matrix, options, &solver));
    if (run->is_done) {
        run->setup = team_max(&world, figure_of(solver, "setup_s"));
        if (in_detail)
            show_phases("set-up", solver);
        run->is_done = succeeds(party, time_solve(run, solver, count, f));
    }
    if (run->is_done && rows && party->on_device)
        run->is_done = succeeds(party, time_buffers(run, party->queue, solver, count, f));
    if (run->is_done && rows && t->in_detail) {
        CHECK(give_rows(matrix, rows));
        run->is_done = succeeds(party, saamg_solver_update(solver, SAAMG_REFRESH));
        run->refresh = team_max(&world, figure_of(solver, "setup_s"));
        if (in_detail)
            show_phases("refresh", solver);
    }
    if (run->is_done)
        show_run(t, index);
    if (run->is_done && in_detail)
        t->fixed_s += kernels_time(solver);
    saamg_solver_destroy(solver);
    saamg_options_destroy(options);
}

static void run_assembled(Trial *t, int index, const CsrRows *rows)
{
    const Model *model = &t->model;
    const double *xyz = model->xyz + (int64_t)(rows->first / model->block) * model->dim;
    saamg_matrix *matrix;
    CHECK(saamg_matrix_create(world.context, rows->count, model->block, &matrix));
    CHECK(saamg_matrix_set_coordinates(matrix, model->dim, xyz));
    team_prepare(&world, matrix, t->report->party[index].settings);
    CHECK(give_rows(matrix, rows));
    run_solver(t, index, matrix, rows, rows->count, model->load + rows->first);
    saamg_matrix_destroy(matrix);
    if (t->in_detail && index == ONE_DEVICE)
        t->fixed_s += cusparse_compare(rows, model->load, t->report->cusparse_s);
}

static void run_dynamics(Trial *t, int index, const MeshShare *s)
{
    const Party *party = &t->report->party[index];
    Run *run = &t->run[index];
    saamg_options *options = team_options(&world, party->settings);
    saamg_dynamics *dynamics;
    double clock = clock_seconds(), step, time;
    run->is_done = succeeds(party, saamg_dynamics_create(s->matrix, options, NULL, &dynamics));
    if (run->is_done) {
        CHECK(saamg_dynamics_stable_step(dynamics, &step));
        /* The estimates differ a little between the parties, and the motions must not. */
        step = exp2(floor(log2(step)));
        CHECK(saamg_dynamics_start(dynamics, step, 0, NULL, NULL, 1, s->f));
        run->setup = lap(&clock);
        CHECK(saamg_dynamics_advance(dynamics, STEPS, NULL));
        run->solve = lap(&clock);
        run->iterations = STEPS;
        CHECK(saamg_dynamics_energy(dynamics, &time, NULL, NULL, &run->answer));
        show_run(t, index);
    }
    saamg_dynamics_destroy(dynamics);
    saamg_options_destroy(options);
}

static void run_mesh(Trial *t, int index)
{
    MeshShare s = mesh_share_in_use(&world, &t->model, SAAMG_MATRIX_FREE);
    if (t->study->job == DYNAMICS)
        run_dynamics(t, index, &s);
    else
        run_solver(t, index, s.matrix, NULL, s.count, s.f);
    mesh_share_free(&s);
}

/* Only the first rank, which is in every party, ends with all the runs. */
static Trial run_trial(const Report *report, const Study *study, double unknowns, bool in_detail)
{
    Trial t = {report, study, in_detail, study->make((int)unknowns)};
    bool has_rows = study->job == ASSEMBLED;
    ModelRows share = has_rows ? model_share(&t.model, world.rank, world.size) : (ModelRows){0};
    for (int k = 0; k < report->parties; k++) {
        const Party *party = &report->party[k];
        if (k == ONE_CORE && unknowns > MOST_ON_ONE_CORE)
            continue;
        CsrRows rows = has_rows ? rows_collect(&world, &share, party->ranks) : (CsrRows){0};
        if (party_begin(party))
            has_rows ? run_assembled(&t, k, &rows) : run_mesh(&t, k);
        rows_free(&rows);
        party_end(report);
    }
    model_rows_free(&share);
    model_free(&t.model);
    return t;
}

void study_one_size(const Report *report, const Study *study, int unknowns)
{
    show_heading(study);
    run_trial(report, study, unknowns, true);
}

/* The size from which one device was faster than the party at every size that both ran. */
static void show_crossover(const Trial *trials, int count, int party, bool with_setup)
{
    int from = 0;
    for (int k = 0; k < count; k++) {
        const Run *device = &trials[k].run[ONE_DEVICE], *cpu = &trials[k].run[party];
        if (!device->is_done || !cpu->is_done)
            continue;
        bool wins =
            device->solve + with_setup * device->setup < cpu->solve + with_setup * cpu->setup;
        from = !wins ? 0 : from ? from : trials[k].model.unknowns;
    }
    SAY(" %s", with_setup ? "with the set-up" : "in the solve");
    SAY(from ? " from %d unknowns" : " at no size up to the last", from);
}

static void summarise(const Trial *trials, int count, const char *limit)
{
    const Report *report = trials->report;
    for (int party = ALL_CORES; party <= ONE_CORE; party++) {
        SAY("  one device beats %s", report->party[party].name);
        show_crossover(trials, count, party, false);
        SAY(", and");
        show_crossover(trials, count, party, true);
        SAY("%s\n", party == ONE_CORE ? " (the crossover of backend=auto)" : "");
    }
    for (int party = ONE_DEVICE; party < report->parties; party++) {
        const Trial *t = trials + count - 1;
        while (t > trials && !t->run[party].is_done)
            t--;
        if (!t->run[party].is_done)
            continue;
        SAY("  the largest that ran on %s has %d unknowns", report->party[party].name,
            t->model.unknowns);
        if (party == ONE_DEVICE && t->run[party].device_peak > 0)
            SAY("; at its rate, an estimated %.2g would fit",
                report->device_memory / t->run[party].device_peak * t->model.unknowns);
        SAY("\n");
    }
    SAY("  the growth was ended by %s\n", limit);
}

/* What forbids a size that is `growth` times that of the last trial, or NULL. The rows that the
 * library is given, twice over while they are collected, take about twice what it does. */
static const char *find_limit(const Trial *t, double growth, double seconds, double left)
{
    const Run *widest = &t->run[t->report->parties - 1];
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    double host = 3 * fmax(t->run[ALL_CORES].host_peak, widest->host_peak) +
                  50.0 * t->model.unknowns * world.size;
    int limit = !widest->is_done                ? 1
                : growth * host > memory        ? 2
                : 1.1 * growth * seconds > left ? 3
                                                : 0;
    MPI_Bcast(&limit, 1, MPI_INT, 0, world.comm);
    return (const char *[]){NULL, "the failure above", "the host's memory", "the time"}[limit];
}

void study_sizes(const Report *report, const Study *study, double seconds)
{
    Trial trials[MOST_SIZES];
    double end = clock_seconds() + seconds, clock = clock_seconds();
    const char *limit = NULL;
    int count = 0;
    show_heading(study);
    for (; !limit && count < MOST_SIZES; count++) {
        trials[count] = run_trial(report, study, size_at(count), count % 2 == 0);
        double taken = clock_lap(&clock) - trials[count].fixed_s;
        limit = find_limit(&trials[count], size_at(count + 1) / size_at(count), taken, end - clock);
    }
    summarise(trials, count, limit ? limit : "the list of sizes");
}
