/* All cores assemble a model, and pass their rows to the few ranks that have devices. */
#include "gpu_report.h"

#include <stdlib.h>

typedef struct Extent {
    int first, count, entries;
} Extent;

/* Of the shares from `first` up to `end`. */
static CsrRows receive(MPI_Comm comm, const Extent *extent, int first, int end)
{
    CsrRows rows = {extent[first].first};
    int64_t entries = 0;
    for (int k = first; k < end; k++) {
        rows.count += extent[k].count;
        entries += extent[k].entries;
    }
    rows.offsets = must_alloc(rows.count + 1, sizeof *rows.offsets);
    rows.columns = must_alloc(entries, sizeof *rows.columns);
    rows.values = must_alloc(entries, sizeof *rows.values);
    for (int k = first; k < end; k++) {
        Extent e = extent[k];
        int64_t *offsets = rows.offsets + e.first - rows.first;
        int *own = must_alloc(e.count + 1, sizeof *own);
        MPI_Recv(own, e.count + 1, MPI_INT, k, 0, comm, MPI_STATUS_IGNORE);
        MPI_Recv(rows.columns + *offsets, e.entries, MPI_INT, k, 0, comm, MPI_STATUS_IGNORE);
        MPI_Recv(rows.values + *offsets, e.entries, MPI_DOUBLE, k, 0, comm, MPI_STATUS_IGNORE);
        for (int i = 1; i <= e.count; i++)
            offsets[i] = *offsets + own[i];
        free(own);
    }
    return rows;
}

CsrRows rows_collect(const Team *everyone, const ModelRows *share, int ranks)
{
    MPI_Comm comm = everyone->comm;
    int rank = everyone->rank, size = everyone->size, to = ((rank + 1) * ranks - 1) / size;
    Extent own = {share->first, share->count, share->offsets[share->count]};
    Extent *extent = must_alloc(size, sizeof *extent);
    MPI_Allgather(&own, 3, MPI_INT, extent, 3, MPI_INT, comm);
    MPI_Request sent[3];
    MPI_Status statuses[3];
    MPI_Isend(share->offsets, own.count + 1, MPI_INT, to, 0, comm, &sent[0]);
    MPI_Isend(share->columns, own.entries, MPI_INT, to, 0, comm, &sent[1]);
    MPI_Isend(share->values, own.entries, MPI_DOUBLE, to, 0, comm, &sent[2]);
    CsrRows rows = {0};
    if (rank < ranks)
        rows = receive(comm, extent, rank * size / ranks, (rank + 1) * size / ranks);
    MPI_Waitall(LENGTH(sent), sent, statuses);
    free(extent);
    return rows;
}

void rows_free(CsrRows *rows)
{
    free(rows->offsets);
    free(rows->columns);
    free(rows->values);
}
