#include "matrix/quality.h"

#include <string.h>

/* The ghosts that other ranks keep of this thread's nodes, however many of their threads do. */
static int count_copies(const Matrix *a, int64_t *copies)
{
    SCOPED Pool scratch = {a->comm->env};
    const Peers *readers = &a->halo.route.in;
    int threads = a->comm->threads, *last_reader;
    TRY(NEW(&scratch, last_reader, a->halo.owned));
    memset(last_reader, -1, (size_t)a->halo.owned * sizeof *last_reader);
    for (int p = 0; p < readers->count; p++) {
        int rank = readers->rank[p] / threads;
        for (int64_t k = readers->start[p]; k < readers->start[p + 1]; k++) {
            *copies += rank != a->comm->rank / threads && rank != last_reader[a->halo.shared[k]];
            last_reader[a->halo.shared[k]] = rank;
        }
    }
    return SAAMG_OK;
}

int quality_measure(const Matrix *a, Quality *quality)
{
    const Comm *comm = a->comm;
    const int64_t *remote = a->rows.remote, *start = a->layout.start;
    const int64_t *own = start + comm->rank - comm_thread(comm);
    int64_t sums[2] = {0}, largest = 0;
    for (int64_t k = remote ? remote[0] : 0; remote && k < remote[a->rows.nodes]; k++) {
        int64_t node = halo_global(&a->halo, a->rows.column[k]);
        sums[0] += node < own[0] || node >= own[comm->threads];
    }
    TRY(count_copies(a, &sums[1]));
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, LENGTH(sums), sums));
    for (int rank = 0; rank < comm->size; rank += comm->threads)
        largest = MAX(largest, start[rank + comm->threads] - start[rank]);
    *quality = (Quality){sums[0] / 2, sums[1], 1};
    if (largest > 0)
        quality->imbalance = (double)largest * comm_ranks(comm) / (double)a->layout.total;
    return SAAMG_OK;
}
