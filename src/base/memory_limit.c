#include "base/memory_limit.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A group without a limit has no such file, or the word "max" in it. */
static double read_limit(const char *mount, const char *group, const char *name)
{
    char path[PATH_MAX];
    unsigned long long bytes;
    snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    bool is_limited = fscanf(file, "%llu", &bytes) == 1;
    fclose(file);
    return is_limited ? (double)bytes : INFINITY;
}

/* Cuts `group` back to the root, which is where a container may see its own limit. */
static double lowest_limit(const char *mount, char *group, const char *name)
{
    double limit = read_limit(mount, group, name);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        limit = fmin(limit, read_limit(mount, group, name));
    }
    return limit;
}

/* The line is "number:controllers:group", with no controllers in version 2. */
static double limit_of_line(char *line)
{
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (group && !*controllers)
        return lowest_limit("/sys/fs/cgroup", group, "memory.max");
    if (group && strstr(controllers, "memory"))
        return lowest_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    return INFINITY;
}

double memory_limit(void)
{
    long pages = sysconf(_SC_PHYS_PAGES);
    double limit = pages > 0 ? (double)pages * (double)sysconf(_SC_PAGESIZE) : INFINITY;
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups)
        return limit;
    for (char line[PATH_MAX]; fgets(line, sizeof line, groups);)
        limit = fmin(limit, limit_of_line(line));
    fclose(groups);
    return limit;
}
