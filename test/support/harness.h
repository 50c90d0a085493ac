/* cmocka under MPI. A test program ends with
 *
 *     int main(int argc, char **argv)
 *     {
 *         const struct CMUnitTest tests[] = {cmocka_unit_test(first), cmocka_unit_test(second)};
 *         return harness_run(argc, argv, tests, LENGTH(tests));
 *     }
 */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include "support/must.h"
#include "support/team.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test that has no use for cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Leaves a test unless it has what it needs, and tells test/run. All ranks must do alike. */
#define NEEDS(condition, what)                                                                     \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_message("skipped: %s needs %s\n", __func__, what);                               \
            return;                                                                                \
        }                                                                                          \
    } while (0)

/* Settings that choose a backend. Only the first BACKENDS are in this build. */
enum { BACKENDS = 1 + HAVE_OPENCL };
extern const char *const backend_settings[2];

/* Starts MPI, sets `world` and runs the tests, or those whose names match the pattern in argv[1].
 * The first assertion that fails, on any rank, prints its message and ends the run. */
int harness_run(int argc, char **argv, const struct CMUnitTest *tests, int count);

#endif
