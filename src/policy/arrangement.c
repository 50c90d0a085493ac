#include "policy/arrangement.h"

#include "matrix/lines.h"
#include "partition/band.h"
#include "partition/bisection.h"
#include "partition/landmarks.h"
#include "partition/multilevel.h"

/* With fewer nodes a rank, any order fits the caches, and any split is mostly border. */
enum { FEWEST_NODES = 500 };

/* Of the blocks within the ranks. A numbering by rows or layers has next to no strays and a random
 * one little else, so any share between them tells the two apart. */
#define MOST_STRAYS 0.25

/* Of the blocks of the full rows. Compact parts of FEWEST_NODES have about this share on their
 * border, and larger ones less; a random split between two ranks has half. */
#define MOST_REMOTE 0.2

/* Of a rank's nodes, gained by making lines whole. Every iteration waits for that rank, so beyond
 * this it pays to deal all lines out anew. */
#define MOST_SURPLUS 0.1

/* ---- METIS ---- */

/* It borrows the matrix's layout and halo. */
static int graph_of_nodes(SpreadGraph *graph, Pool *pool, const Matrix *a)
{
    SCOPED Pool scratch = {pool->env};
    Adjacency rows;
    int64_t count = 0;
    *graph = (SpreadGraph){a->comm, a->layout, a->halo};
    TRY(adjacency_create(&rows, &scratch, &a->rows));
    TRY(NEW_ZEROED(pool, graph->start, rows.nodes + 1));
    TRY(NEW(pool, graph->neighbour, rows.start[rows.nodes]));
    for (int32_t i = 0; i < rows.nodes; graph->start[++i] = count)
        FOR_EDGES (e, &rows, i)
            if (e->node != i)
                graph->neighbour[count++] = e->node;
    return SAAMG_OK;
}

static int deal_by_metis(const Matrix *a, int *owner)
{
    SCOPED Pool scratch = {a->comm->env};
    SpreadGraph graph;
    TRY(graph_of_nodes(&graph, &scratch, a));
    return graph_partition(&graph, a->comm->size, owner);
}

/* ---- Coordinates ---- */

static int64_t remote_blocks(const Symmetric *a)
{
    return a->remote[a->nodes] - a->remote[0];
}

/* Whether `owner`, whose ghosts are filled here, leaves under half as many blocks remote. */
static int halves_the_cut(const Matrix *a, int *owner, bool *does)
{
    const Symmetric *rows = &a->rows;
    int64_t cut = 0;
    TRY(halo_fill(&a->halo, sizeof *owner, owner));
    for (int32_t i = 0; i < rows->nodes; i++) {
        for (int64_t k = rows->lower[i]; k < rows->lower[i + 1]; k++)
            cut += 2 * (int64_t)(owner[rows->column[k]] != owner[i]);
        for (int64_t k = rows->remote[i]; k < rows->remote[i + 1]; k++)
            cut += owner[rows->column[k]] != owner[i];
    }
    int64_t gain = remote_blocks(rows) - 2 * cut;
    TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &gain));
    *does = gain > 0;
    return SAAMG_OK;
}

/* ---- The choice ---- */

typedef struct Faults {
    bool has_strays, is_scattered;
} Faults;

static int find_faults(Faults *faults, const Matrix *a)
{
    Strays sample = band_count_strays(&a->rows);
    double sums[] = {(double)sample.strays - MOST_STRAYS * (double)sample.blocks,
                     (double)remote_blocks(&a->rows) -
                         MOST_REMOTE * (double)symmetric_full_blocks(&a->rows),
                     a->rows.nodes ? a->rows.nodes - FEWEST_NODES : 0};
    TRY(comm_reduce(a->comm, REDUCE_SUM, LENGTH(sums), sums));
    *faults = (Faults){sums[0] > 0 && sums[2] >= 0, sums[1] > 0 && sums[2] >= 0};
    return SAAMG_OK;
}

/* Sets *is_dealt unless the caller's owners are to be kept. */
static int deal_by_points(const System *system, const LineSpans *lines, Faults faults, int *owner,
                          bool *is_dealt)
{
    const Matrix *a = &system->matrix;
    *is_dealt = lines->surplus > MOST_SURPLUS;
    if (!*is_dealt && !faults.is_scattered)
        return SAAMG_OK;
    SCOPED Pool scratch = {a->comm->env};
    double *points = lines->centre ? lines->centre : system->space->coordinates;
    int dim = points ? system->space->dim : LANDMARKS;
    if (!points) {
        TRY(NEW(&scratch, points, (int64_t)a->rows.nodes * LANDMARKS));
        TRY(landmarks_measure(points, &a->rows, &a->layout, &a->halo));
    }
    TRY(bisection_deal(a->comm, &a->layout, dim, points, owner));
    return *is_dealt ? SAAMG_OK : halves_the_cut(a, owner, is_dealt);
}

int arrangement_choose(Arrangement *arrangement, Pool *pool, const System *system,
                       bool is_automatic, bool by_metis)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    Comm *comm = system->comm;
    bool by_points = false;
    Faults faults = {0};
    LineSpans lines = {0};
    int *owner;
    *arrangement = (Arrangement){0};
    if (a->matrix_free && by_metis)
        return FAIL(pool->env, SAAMG_ERROR_OPTION,
                    "partition=metis cannot move a matrix-free matrix or a callback; split the "
                    "mesh with saamg_partition_create instead");
    if (a->matrix_free)
        return SAAMG_OK;
    by_metis &= comm->size > 1;
    if (is_automatic)
        TRY(find_faults(&faults, a));
    if (is_automatic && comm->size > 1)
        TRY(lines_find_spans(&lines, &scratch, system));

    TRY(NEW(pool, owner, halo_extent(&a->halo) + lines.halo.ghosts));
    TRY(by_metis ? deal_by_metis(a, owner)
                 : deal_by_points(system, &lines, faults, owner, &by_points));
    arrangement->is_banded = faults.has_strays || by_points;
    if (!by_metis && !arrangement->is_banded && !lines.are_cut)
        return SAAMG_OK;
    for (int32_t i = 0; !by_metis && !by_points && i < a->rows.nodes; i++)
        owner[i] = comm->rank;
    if (lines.anchor)
        TRY(halo_fill(&lines.halo, sizeof *owner, owner));
    for (int32_t i = a->rows.nodes - 1; lines.anchor && i >= 0; i--)
        owner[i] = owner[lines.anchor[i]];
    arrangement->owner = owner;
    return halo_fill(&a->halo, sizeof *owner, owner);
}
