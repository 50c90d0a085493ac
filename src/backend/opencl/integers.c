#include "backend/opencl/integers.h"

enum { SHORTEST_RUN = 16, TALLIES = 2 };

void ints_count_up(Opencl *cl, cl_mem x, int64_t count, int first, int step)
{
    RUN(cl, PATTERNS, "count_up", count, INTEGER(first), INTEGER(step), BUFFER(x));
}

void ints_copy(Opencl *cl, int64_t count, cl_mem from, int64_t from_first, int64_t added, cl_mem to,
               int64_t to_first)
{
    RUN(cl, PATTERNS, "copy_ints", count, BUFFER(from), INTEGER(from_first), INTEGER(added),
        BUFFER(to), INTEGER(to_first));
}

int32_t ints_read(Opencl *cl, cl_mem x, int64_t at)
{
    cl_int value = 0;
    queue_read(cl, x, (size_t)at * sizeof value, sizeof value, &value);
    return value;
}

cl_mem tally_start(Opencl *cl)
{
    ints_count_up(cl, cl->result, TALLIES, 0, 0);
    return cl->result;
}

int ints_scan(Totals *totals, Opencl *cl, int64_t count, cl_mem terms, cl_mem offsets)
{
    const Program *program;
    cl_long found[2] = {0};
    TRY(device_program(cl->device, PATTERNS, &program));
    cl_kernel scan = kernel_named(program, "scan_runs");
    int64_t run =
        MAX(SHORTEST_RUN, count / (MOST_SUMS / LENGTH(found) * kernel_group(cl, scan)) + 1);
    int64_t items = count / run + 1;
    if (items > kernel_group(cl, scan))
        LAUNCH(cl, kernel_named(program, "sum_runs"), items, LONG(count), INTEGER(run),
               BUFFER(terms), BUFFER(cl->partial_sums));
    LAUNCH(cl, scan, items, LONG(count), INTEGER(run), BUFFER(terms), BUFFER(cl->partial_sums),
           BUFFER(offsets), BUFFER(cl->result));
    queue_read(cl, cl->result, 0, sizeof found, found);
    *totals = (Totals){(int32_t)found[0], (int32_t)found[1]};
    return found[0] > MAX_LOCAL ? queue_refuse_size(cl, "a pattern") : queue_status(cl);
}

int list_create(List *list, Opencl *cl, Pool *pool, int64_t count, cl_mem flags)
{
    Totals totals;
    TRY(ints_scan(&totals, cl, count, flags, flags));
    list->count = totals.sum;
    TRY(ints_create(&list->at, cl, pool, list->count));
    RUN(cl, PATTERNS, "list_flagged", count, BUFFER(flags), BUFFER(list->at));
    return queue_status(cl);
}

static int move(Opencl *cl, const char *kernel, List list, size_t size, cl_mem from, cl_mem to)
{
    int64_t words = (int64_t)(size / sizeof(cl_int));
    RUN(cl, PATTERNS, kernel, list.count * words, INTEGER(words), BUFFER(list.at), BUFFER(from),
        BUFFER(to));
    return queue_status(cl);
}

int list_take(cl_mem *taken, Opencl *cl, Pool *pool, List list, size_t size, cl_mem from)
{
    TRY(buffer_create(taken, cl, pool, list.count, size, NULL));
    return move(cl, "take", list, size, from, *taken);
}

int list_read(Opencl *cl, List list, size_t size, cl_mem from, void *host)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    cl_mem packed;
    if (list.count > 0) {
        TRY(list_take(&packed, cl, &scratch, list, size, from));
        queue_read(cl, packed, 0, (size_t)list.count * size, host);
    }
    return queue_status(cl);
}

int list_write(Opencl *cl, List list, size_t size, cl_mem to, const void *host)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    cl_mem packed = NULL;
    if (list.count > 0)
        TRY(buffer_create(&packed, cl, &scratch, list.count, size, host));
    return move(cl, "put", list, size, packed, to);
}

int ghosts_fill(Opencl *cl, const Halo *halo, List shared, size_t size, cl_mem extended)
{
    SCOPED Pool scratch = {cl->backend.comm->env};
    char *sent = pool_alloc(&scratch, (int64_t)shared.count + halo->ghosts, size);
    TRY(pool_status(sent));
    char *ghosts = sent + (size_t)shared.count * size;
    TRY(list_read(cl, shared, size, extended, sent));
    TRY(route_reply(&halo->route, size, sent, ghosts));
    queue_write(cl, AT_ONCE, extended, (size_t)halo->owned * size, (size_t)halo->ghosts * size,
                ghosts);
    return queue_status(cl);
}
