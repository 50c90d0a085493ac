/* Keeping METIS from the host program's signals and random numbers.
 *
 * METIS reports its failures by raising SIGABRT or SIGTERM, and while it runs it catches both for
 * the whole process, with a longjmp into the calling thread. Saving and restoring the handlers
 * would not do: a SIGTERM meanwhile is lost, or crashes any other thread that it reaches. So it
 * runs as posix_spawn's child does, in the caller's memory but with signal handlers of its own. */
#ifndef PARTITION_ISOLATION_H
#define PARTITION_ISOLATION_H

#include "base/env.h"

/* Local. Has `work` fill `bytes` bytes, which are then copied to `answer`,
 * and gives what it returned in *outcome. The calling thread waits meanwhile. Fails if the work is
 * cut short. */
typedef int IsolatedWork(void *data, void *answer);
int isolation_run(Env *env, IsolatedWork *work, void *data, size_t bytes, void *answer,
                  int *outcome);

#endif
