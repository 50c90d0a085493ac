/* How much memory the process can fill before it is killed. */
#ifndef BASE_MEMORY_LIMIT_H
#define BASE_MEMORY_LIMIT_H

/* In bytes: the host's physical memory, or the lowest limit of the control groups around the
 * process, which is how containers and batch systems set theirs. */
double memory_limit(void);

#endif
