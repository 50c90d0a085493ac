/* The command, given what saamg_write_system wrote, repeats the caller's solve. */
// ranks: 1 3
// wraps: pwrite
#include "support/folder.h"
#include "support/harness.h"
#include "support/problem.h"
#include "support/reference.h"
#include "support/saddle.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SMALL = 600, CASES = 2 };

static char command[PATH_MAX];
static long room_on_disk = LONG_MAX;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
__typeof__(pwrite) __real_pwrite, __wrap_pwrite;

ssize_t __wrap_pwrite(int descriptor, const void *data, size_t bytes, off_t at)
{
    room_on_disk -= (long)bytes;
    errno = ENOSPC;
    return room_on_disk < 0 ? -1 : __real_pwrite(descriptor, data, bytes, at);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Returns the iterations. The command must not see the variables by which mpiexec claims this
 * process for its own job. */
static double replay(const char *flags)
{
    char line[2 * PATH_MAX];
    snprintf(
        line, sizeof line,
        "env -i PATH=\"$PATH\" LD_LIBRARY_PATH=\"$LD_LIBRARY_PATH\" "
        "LSAN_OPTIONS=\"$LSAN_OPTIONS\" HWLOC_PLUGINS_PATH=/nonexistent '%s' solve K.mtx "
        "--rhs f.mtx --dofs dofs.mtx %s %s %s --out u.mtx --set method=amg --set coarse_size=40 "
        "--json >report",
        command, flags, access("xyz.mtx", F_OK) == 0 ? "--coords xyz.mtx" : "",
        access("nullspace.mtx", F_OK) == 0 ? "--nullspace nullspace.mtx" : "");
    double iterations = 0;
    if (world.rank == 0) {
        assert_int_equal(system(line), 0);
        const char key[] = "\"iterations\":";
        char *report = folder_get("report");
        iterations = strtod(strstr(report, key) + strlen(key), NULL);
        free(report);
    }
    return team_max(&world, iterations);
}

/* The files list the ranks' unknowns in turn. A shared one is there once, for its lowest rank. */
static void check_solution(const Problem *problem, const double *u)
{
    int unknowns = problem->model->unknowns, rows = 0;
    double *lowest = must_alloc(unknowns, sizeof *lowest);
    for (int row = 0; row < unknowns; row++)
        lowest[row] = problem->place[row] < 0 ? world.size : world.rank;
    team_reduce(&world, MPI_MIN, unknowns, lowest);
    for (int k = 0; k < problem->count; k++)
        rows += lowest[problem->unknown[k]] == world.rank;

    saamg_arrays *arrays;
    const double *replayed;
    CHECK(saamg_read_dense(world.context, "u.mtx", rows, CASES, &arrays));
    CHECK(saamg_arrays_get_dense(arrays, &replayed));
    for (int c = 0; c < CASES; c++, u += problem->count) {
        double size = team_max(&world, reference_largest(problem->count, u));
        for (int k = 0; k < problem->count; k++)
            if (lowest[problem->unknown[k]] == world.rank)
                CHECK_NEAR(*replayed++, u[k], 1e-6 * size);
    }
    saamg_arrays_destroy(arrays);
    free(lowest);
}

static void check_replay(Problem *problem)
{
    int count = problem->count;
    double *f = must_alloc(count, CASES * sizeof *f), *u = must_alloc(count, CASES * sizeof *u);
    for (int k = 0; k < count; k++) {
        f[k] = problem->f[k];
        f[count + k] = problem->f[k] * (problem->unknown[k] % 5 - 1);
    }
    saamg_solver *solver = team_solver(&world, problem->matrix, "method=amg coarse_size=40");
    CHECK(saamg_solver_solve_cases(solver, CASES, f, u));
    CHECK_AT_MOST(problem_error(problem, u), 1e-6);
    CHECK(saamg_write_system(problem->matrix, ".", CASES, f));
    double iterations = figure_of(solver, "iterations");
    CHECK_NEAR(replay(""), iterations, world.size == 1 ? 0 : 0.3 * iterations + 2);
    check_solution(problem, u);
    saamg_solver_destroy(solver);
    free(u);
    free(f);
}

/* Collective. Whether the file was there to remove. */
static bool take_away(const char *name)
{
    team_sum(&world, 0);
    return team_max(&world, world.rank == 0 && unlink(name) == 0) > 0;
}

TEST(every_form_is_replayed)
{
    struct {
        Model model;
        Form form;
    } systems[] = {
        {model_lbeam(SMALL), {.held = HELD_UNIT_ROWS, .settlement = 1e-5}},
        {model_poisson(SMALL), {.split = SPLIT_FIRST_EMPTY}},
        {model_dam(SMALL), {.held = HELD_DELETED, .order = ORDER_SHUFFLED, .part = PART_UPPER}},
        {model_ribbed_box(SMALL), {.held = HELD_DELETED, .storage = BY_ELEMENTS}},
        {model_beam2d(SMALL), {.held = HELD_PENALTY, .penalty = 1e20, .settlement = 1e-5}},
        {model_plane_frame(SMALL),
         {.held = HELD_PRESCRIBED,
          .settlement = 1e-5,
          .share = SHARE_BORDERS,
          .format = SAAMG_INDICES_64,
          .own_ids = true}},
    };
    for (int k = 0; k < LENGTH(systems); k++) {
        check_label("%s", systems[k].model.name);
        Problem problem = problem_create(&world, &systems[k].model, systems[k].form);
        if (k == 0) {
            double *modes = must_alloc(problem.count, MODEL_MAX_MODES * sizeof *modes);
            model_modes(problem.model, problem.unknown[0] / 3, problem.count / 3, modes);
            CHECK(saamg_matrix_set_near_nullspace(problem.matrix, 4, modes));
            free(modes);
        }
        check_replay(&problem);
        CHECK_EQUAL(take_away("nullspace.mtx"), k == 0);
        CHECK_EQUAL(take_away("xyz.mtx"), k != 1);
        problem_free(&problem);
        model_free(&systems[k].model);
    }
}

TEST(constraints_and_friction_are_replayed)
{
    const char *const flags[] = {"--kind general --constraints constraints.mtx --gaps gaps.mtx",
                                 "--kind general"};
    for (Way way = AS_CONSTRAINTS; way <= AS_MULTIPLIERS; way++) {
        Saddle *s = saddle_create(tied_named("spider", SMALL));
        for (int i = 100; i < s->dense.order - 20; i += 7)
            s->dense.k[i * s->dense.order + i + 4] += 1e9;
        s->tied.gaps[1] = 1e-4;
        saddle_give(s, way, SAAMG_GENERAL);
        saddle_solve(s, "threads=2");
        CHECK(saamg_write_system(s->matrix, ".", 1, s->f));
        saddle_solve(s, "");
        replay(flags[way]);
        saamg_arrays *arrays;
        const double *replayed;
        CHECK(saamg_read_dense(world.context, "u.mtx",
                               s->dense.count + (way == AS_MULTIPLIERS) * s->rows, 1, &arrays));
        CHECK(saamg_arrays_get_dense(arrays, &replayed));
        memcpy(s->u, replayed, (size_t)s->dense.count * sizeof *s->u);
        saddle_check(s, 1e-6);
        CHECK_EQUAL(take_away("constraints.mtx"), way == AS_CONSTRAINTS);
        saamg_arrays_destroy(arrays);
        saddle_free(s);
    }
}

TEST(a_file_that_the_system_lacks_is_left_alone)
{
    const char *const names[] = {"xyz.mtx", "nullspace.mtx", "constraints.mtx"};
    Model model = model_poisson(SMALL);
    Problem problem = problem_create(&world, &model, (Form){0});
    for (int k = 0; k < LENGTH(names); k++) {
        folder_put(names[k], "mine");
        CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_write_system(problem.matrix, ".", 1, problem.f));
        CHECK_MESSAGE("./%s would pass for", names[k]);
        char *text = folder_get(names[k]);
        assert_string_equal(text, "mine");
        free(text);
        assert_false(take_away("f.mtx") || take_away("K.mtx") || take_away("dofs.mtx"));
        take_away(names[k]);
    }
    CHECK(saamg_write_system(problem.matrix, ".", 1, problem.f));
    problem_free(&problem);
    model_free(&model);
}

/* The disk fills up at once, and then after the loads, within the matrix. */
TEST(a_full_disk_leaves_the_old_file)
{
    const char *const names[] = {"f.mtx", "K.mtx"};
    Model model = model_dam(SMALL);
    Problem problem = problem_create(&world, &model, (Form){0});
    for (int k = 0; k < LENGTH(names); k++) {
        folder_put(names[k], "old");
        room_on_disk = world.rank == world.size - 1 ? k * 40 * model.unknowns : LONG_MAX;
        CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_write_system(problem.matrix, ".", 1, problem.f));
        room_on_disk = LONG_MAX;
        CHECK_MESSAGE("%s", names[k]);
        CHECK_MESSAGE("No space left");
        char *text = folder_get(names[k]);
        assert_string_equal(text, "old");
        free(text);
    }
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_write_system(problem.matrix, "absent", 1, problem.f));
    problem_solve(&problem, "", 2);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(every_form_is_replayed),
        IN_A_FOLDER(constraints_and_friction_are_replayed),
        IN_A_FOLDER(a_file_that_the_system_lacks_is_left_alone),
        IN_A_FOLDER(a_full_disk_leaves_the_old_file),
    };
    char path[PATH_MAX];
    const char *build = getenv("BUILD");
    snprintf(path, sizeof path, "%s/bin/saamg", build ? build : "build");
    if (!realpath(path, command))
        give_up("there is no %s", path);
    return harness_run(argc, argv, tests, LENGTH(tests));
}
