#include "partition/isolation.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { STACK_BYTES = 8 << 20, RANDOM_WORDS = 32 /* as in the C library's own state */ };

/* At the top of the child's stack. It is mapped as shared, since Valgrind forks instead. */
typedef struct Errand {
    IsolatedWork *work;
    void *data;
    bool is_done;
    int outcome;
    max_align_t answer[];
} Errand;

/* A SIGTERM from outside is one for the whole job, and the host program has its own. */
static bool has_raised_sigterm(void)
{
    sigset_t term;
    siginfo_t from;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    return sigtimedwait(&term, &from, &(struct timespec){0}) == SIGTERM && from.si_pid == getpid();
}

static int be_child(void *data)
{
    Errand *errand = data;
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGABRT);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    errand->outcome = errand->work(errand->data, errand->answer);
    errand->is_done = !has_raised_sigterm();
    return 0;
}

/* Returns an errno. The child sends no SIGCHLD, and the host program's `wait` does not see it. */
static int run_child(Errand *errand)
{
    pid_t child = clone(be_child, errand, CLONE_VM | CLONE_VFORK, errand);
    if (child < 0)
        return errno;
    while (waitpid(child, NULL, __WALL) < 0 && errno == EINTR)
        continue;
    return 0;
}

/* METIS seeds `rand`, which draws on the state of `random`. The process has only one, so the
 * threads of independent contexts take turns. */
static int run_with_own_rand(Errand *errand)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int32_t state[RANDOM_WORDS];
    pthread_mutex_lock(&turn);
    char *hosts = initstate(1, (char *)state, sizeof state);
    int error = run_child(errand);
    setstate(hosts);
    pthread_mutex_unlock(&turn);
    return error;
}

static int run_errand(Env *env, Errand *errand, size_t bytes, void *answer, int *outcome)
{
    int error = run_with_own_rand(errand);
    if (error)
        return FAIL(env, SAAMG_ERROR_UNAVAILABLE, "METIS cannot be started: %s",
                    strerror_l(error, env->c_locale));
    if (!errand->is_done)
        return FAIL(env, SAAMG_ERROR_UNAVAILABLE, "METIS was ended by a signal");
    memcpy(answer, errand->answer, bytes);
    *outcome = errand->outcome;
    return SAAMG_OK;
}

int isolation_run(Env *env, IsolatedWork *work, void *data, size_t bytes, void *answer,
                  int *outcome)
{
    size_t size = STACK_BYTES + sizeof(Errand) + bytes;
    char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED)
        return FAIL(env, SAAMG_ERROR_MEMORY, "out of memory in METIS");
    Errand *errand = (Errand *)(stack + STACK_BYTES);
    *errand = (Errand){work, data};
    int status = run_errand(env, errand, bytes, answer, outcome);
    munmap(stack, size);
    return status;
}
