#include "import/runs.h"

#include <string.h>

int runs_start(Runs *runs, Pool *pool, const Reader *reader, const Halo *halo)
{
    *runs = (Runs){reader, halo, &reader->numbering->nodes, reader->numbering->comm};
    int64_t id[2 * LONGEST_RUN], first = runs->rows->first, end = first + runs->rows->count;
    int32_t count = 0;
    for (int64_t k = MAX(first - LONGEST_RUN, 0); k < first; k++)
        id[count++] = k;
    for (int64_t k = end; k < MIN(end + LONGEST_RUN, runs->rows->total); k++)
        id[count++] = k;
    TRY(NEW(pool, runs->run, runs->rows->count));
    TRY(NEW(pool, runs->label, runs->rows->count + 2 * (int64_t)LONGEST_RUN));
    runs->label += LONGEST_RUN;
    for (int k = 0; k < LONGEST_RUN; k++)
        runs->label[-1 - k] = runs->label[runs->rows->count + k] = (Label){UNTOLD};
    return halo_create(&runs->margins, pool, runs->comm, runs->rows, count, id);
}

int runs_fill_margins(const Runs *runs, size_t size, void *owned)
{
    double ghosts[2 * LONGEST_RUN];
    size_t before = size * (size_t)MIN(runs->rows->first, LONGEST_RUN);
    TRY(halo_fetch(&runs->margins, size, owned, ghosts));
    memcpy((char *)owned - before, ghosts, before);
    memcpy((char *)owned + size * (size_t)runs->rows->count, (char *)ghosts + before,
           size * (size_t)runs->margins.ghosts - before);
    return SAAMG_OK;
}

int runs_find(Runs *runs, bool loosely)
{
    SCOPED Pool scratch = {runs->comm->env};
    int64_t count = runs->rows->count, last = count + LONGEST_RUN;
    double *signature;
    TRY(NEW(&scratch, signature, count + 2 * (int64_t)LONGEST_RUN));
    signature += LONGEST_RUN;
    for (int k = 0; k < LONGEST_RUN; k++)
        signature[-1 - k] = signature[count + k] = -1;
    runs->are_loose = loosely;
    TRY(loosely ? rows_sign_loosely(signature, runs->reader)
                : rows_sign(signature, runs->reader, runs->halo));
    TRY(runs_fill_margins(runs, sizeof *signature, signature));
    for (int64_t first = -LONGEST_RUN, end; first < count; first = end) {
        for (end = first + 1; end < last && signature[end] == signature[first];)
            end++;
        for (int64_t k = MAX(first, 0); k < MIN(end, count); k++)
            runs->run[k] = end - first > LONGEST_RUN
                               ? (Run){0}
                               : (Run){(uint8_t)(end - first), (uint8_t)(k - first)};
    }
    return SAAMG_OK;
}

int runs_measure(double *share, const Runs *runs, int block)
{
    int64_t whole = 0;
    for (int64_t k = 0; k < runs->rows->count; k++)
        whole += run_is_whole(runs->run[k], block);
    TRY(comm_reduce_integers(runs->comm, REDUCE_SUM, 1, &whole));
    *share = (double)whole / (double)runs->rows->total;
    return SAAMG_OK;
}
