/* How far the host runs ahead of a device. */
// wraps: clEnqueueNDRangeKernel clWaitForEvents
#include "support/harness.h"
#include "support/problem.h"

#include "base/env.h"

#include <stdio.h>
#include <stdlib.h>

#if HAVE_OPENCL
#include <CL/cl.h>

/* Counts of launches. The host knows that those up to `ended` have, as it waited for them. */
static struct {
    long launched, ended, most_ahead, least_left;
    struct {
        cl_event event;
        long launch;
    } marked[2]; /* the latest that gave events */
} seen;

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(clEnqueueNDRangeKernel) __real_clEnqueueNDRangeKernel, __wrap_clEnqueueNDRangeKernel;
cl_int __wrap_clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                     const size_t *offset, const size_t *items, const size_t *group,
                                     cl_uint count, const cl_event *after, cl_event *event)
{
    cl_int code = __real_clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, items, group,
                                                count, after, event);
    seen.launched++;
    seen.most_ahead = MAX(seen.most_ahead, seen.launched - seen.ended);
    if (event) {
        seen.marked[0] = seen.marked[1];
        seen.marked[1].event = *event;
        seen.marked[1].launch = seen.launched;
    }
    return code;
}

__typeof__(clWaitForEvents) __real_clWaitForEvents, __wrap_clWaitForEvents;
cl_int __wrap_clWaitForEvents(cl_uint count, const cl_event *events)
{
    for (int k = 0; k < LENGTH(seen.marked); k++)
        seen.ended = seen.marked[k].event == *events ? seen.marked[k].launch : seen.ended;
    seen.least_left = MIN(seen.least_left, seen.launched - seen.ended);
    return __real_clWaitForEvents(count, events);
}
// NOLINTEND(bugprone-reserved-identifier)

TEST(dynamics_keeps_the_queue_short_but_never_empty)
{
    enum { STEPS = 2000 };
    Model model = model_beam2d(200);
    Problem problem = problem_create(&world, &model, (Form){0});
    saamg_options *options = team_options(&world, "backend=opencl");
    saamg_dynamics *dynamics;
    double step, *masses = must_alloc(problem.count, sizeof *masses);
    for (int k = 0; k < problem.count; k++)
        masses[k] = 1;
    seen.least_left = STEPS;
    CHECK(saamg_dynamics_create(problem.matrix, options, masses, &dynamics));
    CHECK(saamg_dynamics_stable_step(dynamics, &step));
    CHECK(saamg_dynamics_start(dynamics, step, 0, NULL, NULL, 1, problem.f));
    CHECK(saamg_dynamics_advance(dynamics, STEPS, NULL));
    CHECK_AT_LEAST(seen.launched, 2 * STEPS);
    CHECK_AT_MOST(seen.most_ahead, 512);
    if (world.size == 1) /* ranks wait for their halos too */
        CHECK_AT_LEAST(seen.least_left, 256);
    saamg_dynamics_destroy(dynamics);
    saamg_options_destroy(options);
    free(masses);
    problem_free(&problem);
    model_free(&model);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dynamics_keeps_the_queue_short_but_never_empty)};
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#else
int main(void)
{
    return puts("skipped: built with OPENCL=0") < 0;
}
#endif
