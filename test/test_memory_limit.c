/* The limits of control groups, from files that the wrapper makes up. */
// wraps: fopen
#include "support/harness.h"
#include "support/problem.h"

#include "base/env.h"
#include "base/memory_limit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define GROUPS "/proc/self/cgroup"
#define MOUNT "/sys/fs/cgroup"

typedef struct File {
    const char *path, *text;
} File;

static const File *files; /* all that there are, up to one without a path */

#define FILES(...) (files = (const File[]){__VA_ARGS__, {0}})

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(fopen) __real_fopen, __wrap_fopen;
FILE *__wrap_fopen(const char *path, const char *mode)
{
    for (const File *file = files; file && file->path; file++)
        if (strcmp(file->path, path) == 0)
            return fmemopen((void *)file->text, strlen(file->text), "r");
    return files ? NULL : __real_fopen(path, mode);
}
// NOLINTEND(bugprone-reserved-identifier)

static int forget_files(void **state)
{
    (void)state;
    files = NULL;
    return 0;
}

TEST(without_a_limit_the_host_sets_it)
{
    double physical = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    FILES({"/elsewhere", "1\n"});
    CHECK_EQUAL(memory_limit(), physical);
    FILES({GROUPS, "nonsense\n4:memory:/\n0::/job\n"}, {MOUNT "/job/memory.max", "max\n"},
          {MOUNT "/memory/memory.limit_in_bytes", "9223372036854771712\n"});
    CHECK_EQUAL(memory_limit(), physical);
}

TEST(the_lowest_limit_among_the_ancestors_counts)
{
    FILES({GROUPS, "0::/batch/job:7/step\n"}, {MOUNT "/batch/job:7/step/memory.max", "max\n"},
          {MOUNT "/batch/job:7/memory.max", "5000\n"}, {MOUNT "/batch/memory.max", "9000\n"});
    CHECK_EQUAL(memory_limit(), 5000);
    FILES({GROUPS, "5:cpu:/other\n4:blkio,memory:/batch/job\n0::/\n"},
          {MOUNT "/memory/other/memory.limit_in_bytes", "1000\n"},
          {MOUNT "/memory/batch/job/memory.limit_in_bytes", "9000\n"},
          {MOUNT "/memory/batch/memory.limit_in_bytes", "6000\n"});
    CHECK_EQUAL(memory_limit(), 6000);
}

TEST(a_container_sees_its_limit_at_the_root)
{
    FILES({GROUPS, "0::/\n"}, {MOUNT "/memory.max", "7000\n"});
    CHECK_EQUAL(memory_limit(), 7000);
    FILES({GROUPS, "4:memory:/docker/4bc3\n"}, {MOUNT "/memory/memory.limit_in_bytes", "8000\n"});
    CHECK_EQUAL(memory_limit(), 8000);
}

TEST(a_factor_beyond_the_limit_is_refused)
{
    Model model = model_beam2d(500);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_options *options = team_options(&world, "method=direct");
    saamg_solver *solver;
    FILES({GROUPS, "0::/\n"}, {MOUNT "/memory.max", "4096\n"});
    CHECK_REFUSED(SAAMG_ERROR_MEMORY, saamg_solver_create(problem.matrix, options, &solver));
    CHECK_MESSAGE("has 4096");
    saamg_options_destroy(options);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(without_a_limit_the_host_sets_it, forget_files),
        cmocka_unit_test_teardown(the_lowest_limit_among_the_ancestors_counts, forget_files),
        cmocka_unit_test_teardown(a_container_sees_its_limit_at_the_root, forget_files),
        cmocka_unit_test_teardown(a_factor_beyond_the_limit_is_refused, forget_files),
    };
    return harness_run(argc, argv, tests, LENGTH(tests));
}
