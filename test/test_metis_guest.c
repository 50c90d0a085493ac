/* METIS leaves the host program its signals and its random numbers. The wrappers act once it has
 * set its own handlers. */
// wraps: METIS_NodeND METIS_PartGraphKway
#include "support/harness.h"

#include "api/context.h"
#include "direct/ordering.h"
#include "partition/kway.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#if HAVE_METIS
#include <metis.h>

enum { VERTICES = 200 };

static void (*meanwhile)(void);
static pid_t program;
static atomic_int terminations;

/* What METIS calls first and last; its header leaves them out. */
int gk_sigtrap(void), gk_siguntrap(void);

static void interrupt(void)
{
    if (!meanwhile)
        return;
    gk_sigtrap();
    meanwhile();
    gk_siguntrap();
}

// NOLINTBEGIN(bugprone-reserved-identifier)
__typeof__(METIS_NodeND) __real_METIS_NodeND, __wrap_METIS_NodeND;
int __wrap_METIS_NodeND(idx_t *n, idx_t *start, idx_t *neighbour, idx_t *weight, idx_t *options,
                        idx_t *order, idx_t *inverse)
{
    interrupt();
    return __real_METIS_NodeND(n, start, neighbour, weight, options, order, inverse);
}

__typeof__(METIS_PartGraphKway) __real_METIS_PartGraphKway, __wrap_METIS_PartGraphKway;
int __wrap_METIS_PartGraphKway(idx_t *n, idx_t *constraints, idx_t *start, idx_t *neighbour,
                               idx_t *weight, idx_t *size, idx_t *edge_weight, idx_t *parts,
                               real_t *shares, real_t *slack, idx_t *options, idx_t *cut,
                               idx_t *part)
{
    interrupt();
    return __real_METIS_PartGraphKway(n, constraints, start, neighbour, weight, size, edge_weight,
                                      parts, shares, slack, options, cut, part);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Orders a ring and splits it. */
static void call_metis(void (*interruption)(void), int expected)
{
    int64_t start[VERTICES + 1] = {0};
    int32_t neighbour[2 * VERTICES], answer[VERTICES], ones[2 * VERTICES];
    for (int i = 0; i < VERTICES; i++) {
        neighbour[2 * i] = (i + 1) % VERTICES;
        neighbour[2 * i + 1] = (i + VERTICES - 1) % VERTICES;
        ones[2 * i] = ones[2 * i + 1] = 1;
        start[i + 1] = 2 * i + 2;
    }
    Bsr ring = {.rows = VERTICES, .columns = VERTICES, .start = start, .column = neighbour};
    Env *env = &world.context->env;
    meanwhile = interruption;
    CHECK_STATUS(expected, LOCAL(world.context, order_by_metis(answer, env, &ring)));
    CHECK_STATUS(expected, LOCAL(world.context, kway_split(env, &(WholeGraph){ring, ones, ones},
                                                           true, 2, answer)));
    if (expected != SAAMG_OK)
        return;
    int cut = 0;
    for (int i = 0; i < VERTICES; i++)
        cut += answer[i] != answer[(i + 1) % VERTICES];
    CHECK_EQUAL(cut, 2);
}

static void count(int signal, siginfo_t *info, void *context)
{
    (void)context;
    terminations += signal == SIGTERM && info->si_signo == SIGTERM;
}

static void handle(int signal)
{
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGUSR1);
    assert_int_equal(sigaction(signal, &action, NULL), 0);
}

static void check_handler(int signal)
{
    struct sigaction action;
    assert_int_equal(sigaction(signal, NULL, &action), 0);
    assert_true(action.sa_sigaction == count);
    assert_int_equal(action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_RESETHAND | SA_NODEFER),
                     SA_SIGINFO | SA_RESTART);
    assert_true(sigismember(&action.sa_mask, SIGUSR1));
}

TEST(handlers_keep_their_flags_and_masks)
{
    handle(SIGTERM);
    handle(SIGABRT);
    call_metis(NULL, SAAMG_OK);
    check_handler(SIGTERM);
    check_handler(SIGABRT);
    signal(SIGABRT, SIG_DFL);
}

static void terminate_program(void)
{
    kill(program, SIGTERM);
}

/* A signal that never comes ends in the test's time-out. */
static void check_terminations(int expected)
{
    while (terminations < expected)
        sched_yield();
    CHECK_EQUAL(atomic_exchange(&terminations, 0), expected);
}

TEST(a_sigterm_reaches_the_handler)
{
    handle(SIGTERM);
    call_metis(terminate_program, SAAMG_OK);
    check_terminations(2);
}

static atomic_int bystanders_id;

static void *stand_by(void *unused)
{
    bystanders_id = gettid();
    while (bystanders_id)
        sched_yield();
    return unused;
}

static void terminate_bystander(void)
{
    int before = terminations;
    tgkill(program, bystanders_id, SIGTERM);
    while (terminations == before)
        sched_yield();
}

TEST(another_thread_handles_a_sigterm_at_once)
{
    handle(SIGTERM);
    pthread_t bystander;
    assert_int_equal(pthread_create(&bystander, NULL, stand_by, NULL), 0);
    while (!bystanders_id)
        sched_yield();
    call_metis(terminate_bystander, SAAMG_OK);
    bystanders_id = 0;
    pthread_join(bystander, NULL);
    check_terminations(2);
}

static void fail_as_metis_does(void)
{
    raise(SIGTERM);
}

TEST(a_sigterm_that_metis_raises_is_an_error)
{
    handle(SIGTERM);
    call_metis(fail_as_metis_does, SAAMG_ERROR_UNAVAILABLE);
    CHECK_MESSAGE("METIS");
    check_terminations(0);
}

TEST(rand_goes_on_where_it_was)
{
    srand(7);
    int first = rand(), second = rand();
    srand(7);
    assert_int_equal(rand(), first);
    call_metis(NULL, SAAMG_OK);
    assert_int_equal(rand(), second);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(handlers_keep_their_flags_and_masks),
        cmocka_unit_test(a_sigterm_reaches_the_handler),
        cmocka_unit_test(another_thread_handles_a_sigterm_at_once),
        cmocka_unit_test(a_sigterm_that_metis_raises_is_an_error),
        cmocka_unit_test(rand_goes_on_where_it_was),
    };
    program = getpid();
    return harness_run(argc, argv, tests, LENGTH(tests));
}
#else
int main(void)
{
    return puts("skipped: built with METIS=0") < 0;
}
#endif
