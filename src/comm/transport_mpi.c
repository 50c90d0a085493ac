/* The library's only calls to MPI. */
#include "comm/transport.h"

#include <mpi.h>
#include <sched.h>

_Static_assert(sizeof(MPI_Request) <= sizeof(void *), "an MPI_Request must fit in a Request");

/* Each channel has a tag, from TAG_DATA on. MPI promises those up to 32767. */
enum { TAG_ANNOUNCE, TAG_DATA };
_Static_assert(TAG_DATA + MAX_THREADS * MAX_THREADS <= 32767, "a tag for each pair of threads");

typedef struct Mpi {
    Transport transport;
    MPI_Comm ranks;
} Mpi;

static MPI_Comm ranks_of(const Comm *comm)
{
    return ((const Mpi *)comm->transport)->ranks;
}

static bool succeeded(Comm *comm, int code)
{
    if (code == MPI_SUCCESS)
        return true;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    env_record(comm->env, SAAMG_ERROR_MPI, "MPI failed on rank %d: %s", comm->rank, text);
    return false;
}

static bool is_complete(Comm *comm, Request *request)
{
    int done = 0;
    return !succeeded(comm, MPI_Test((MPI_Request *)&request->mpi, &done, MPI_STATUS_IGNORE)) ||
           done;
}

/* The MPI_Request in `request`, such that waiting for it returns even if it is never started. */
static MPI_Request *fresh(Request *request)
{
    *(MPI_Request *)&request->mpi = MPI_REQUEST_NULL;
    return (MPI_Request *)&request->mpi;
}

static void reduce(Comm *comm, Reduction how, bool integers, int count, void *values)
{
    MPI_Op op = how == REDUCE_SUM ? MPI_SUM : how == REDUCE_MIN ? MPI_MIN : MPI_MAX;
    Request request;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_IN_PLACE
    succeeded(comm, MPI_Iallreduce(MPI_IN_PLACE, values, count, integers ? MPI_INT64_T : MPI_DOUBLE,
                                   op, ranks_of(comm), fresh(&request)));
    transport_wait(comm, 1, &request);
}

static void broadcast(Comm *comm, int root, int bytes, void *data)
{
    Request request;
    succeeded(comm, MPI_Ibcast(data, bytes, MPI_BYTE, root, ranks_of(comm), fresh(&request)));
    transport_wait(comm, 1, &request);
}

static void post(Comm *comm, Request *r)
{
    int words = (int)(r->bytes / WORD_BYTES), tag = TAG_DATA + r->channel;
    MPI_Comm ranks = ranks_of(comm);
    succeeded(comm, r->is_send
                        ? MPI_Isend(r->data, words, MPI_UINT32_T, r->peer, tag, ranks, fresh(r))
                        : MPI_Irecv(r->data, words, MPI_UINT32_T, r->peer, tag, ranks, fresh(r)));
}

static void receive_announcement(Comm *comm, int64_t *in)
{
    MPI_Comm ranks = ranks_of(comm);
    MPI_Status from;
    int arrived = 0;
    if (succeeded(comm, MPI_Iprobe(MPI_ANY_SOURCE, TAG_ANNOUNCE, ranks, &arrived, &from)) &&
        arrived)
        succeeded(comm, MPI_Recv(&in[from.MPI_SOURCE], 1, MPI_INT64_T, from.MPI_SOURCE,
                                 TAG_ANNOUNCE, ranks, MPI_STATUS_IGNORE));
    else
        sched_yield();
}

/* A rank enters the barrier once its synchronous sends have been received, so the barrier ends
 * when every announcement has. */
static void announce(Comm *comm, const int64_t *out, int64_t *in, Request *requests)
{
    MPI_Comm ranks = ranks_of(comm);
    int sent = 0;
    for (int rank = 0; rank < comm->size; rank++)
        if (out[rank] && rank != comm->rank)
            succeeded(comm, MPI_Issend(&out[rank], 1, MPI_INT64_T, rank, TAG_ANNOUNCE, ranks,
                                       fresh(&requests[sent++])));
    for (int k = 0; k < sent; k++)
        while (!is_complete(comm, &requests[k]))
            receive_announcement(comm, in);
    Request barrier;
    succeeded(comm, MPI_Ibarrier(ranks, fresh(&barrier)));
    while (!is_complete(comm, &barrier))
        receive_announcement(comm, in);
}

static void close_transport(void *object)
{
    Mpi *mpi = object;
    int finalized;
    MPI_Finalized(&finalized);
    if (!finalized && mpi->ranks != MPI_COMM_NULL)
        MPI_Comm_free(&mpi->ranks);
}

static bool is_usable(MPI_Comm communicator)
{
    int initialized, finalized, is_inter = 1;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (initialized && !finalized && communicator != MPI_COMM_NULL)
        MPI_Comm_test_inter(communicator, &is_inter);
    return !is_inter;
}

/* A host's ranks count from 0. Other communicators may share it, and cannot be asked, so one that
 * is only a part of the job counts from where its first rank there stands in the whole. */
static void find_turn(Comm *comm)
{
    MPI_Comm host;
    int job_size, first;
    if (!succeeded(comm, MPI_Comm_split_type(ranks_of(comm), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL,
                                             &host)))
        return;
    MPI_Comm_size(MPI_COMM_WORLD, &job_size);
    MPI_Comm_rank(MPI_COMM_WORLD, &first);
    succeeded(comm, MPI_Bcast(&first, 1, MPI_INT, 0, host));
    MPI_Comm_rank(host, &comm->turn);
    comm->turn += comm->size < job_size ? first : 0;
    MPI_Comm_free(&host);
}

int transport_open(Comm *comm, Pool *pool, const void *communicator)
{
    Mpi callers = {{reduce, broadcast, announce, post, is_complete},
                   *(const MPI_Comm *)communicator};
    if (!is_usable(callers.ranks))
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "MPI is not running on this communicator");
    MPI_Comm_rank(callers.ranks, &comm->rank);
    MPI_Comm_size(callers.ranks, &comm->size);
    Mpi *own = pool_alloc_resource(pool, sizeof *own, close_transport);
    if (own)
        *own = (Mpi){callers.transport, MPI_COMM_NULL};
    comm->transport = &callers.transport;
    int status = comm_agree(comm);
    comm->transport = (Transport *)own;
    if (status != SAAMG_OK || !own)
        return status;
    Request request;
    succeeded(comm, MPI_Comm_idup(callers.ranks, &own->ranks, fresh(&request)));
    transport_wait(comm, 1, &request);
    TRY(comm->env->status);
    MPI_Comm_set_errhandler(own->ranks, MPI_ERRORS_RETURN);
    find_turn(comm);
    return comm_agree(comm);
}
