/* Reading the values of the caller's rows into a known pattern, in one pass. */
#include "import/import.h"

#include "base/finite.h"
#include "import/symmetry.h"
#include "sparse/block.h"

#include <math.h>

enum { NODES_AHEAD = 3, EDGES_AHEAD = 128, NODES_A_DISCARD = 1024 };

/* The state of one thread's pass over the values. */
typedef struct Pass {
    const Reader *reader;
    const Adjacency *rows;
    Symmetric part;
    bool is_triangle;
    SymmetryCheck check;
    double *allowance; /* [extended dofs] an entry and its mirror image may differ by the product of
                          two */
    int32_t *slot;     /* [nodes] a node's edge in the current row, or -1 */
    int32_t *local;    /* of a scalar row; then, where in `row` each entry goes */
    int64_t known;     /* how many, if they are those of the current node's first row; or -1 */
    double *copy;      /* of a scalar row's values */
    double *row;       /* the current node's row as the caller gave it, a block for each edge */
    RowStream stream;
    bool discards; /* the caller's rows behind it */
    const void *ends[2];
} Pass;

KERNEL int add_entries(int b, Pass *pass, int32_t i)
{
    const Reader *reader = pass->reader;
    int32_t *restrict at = pass->local;
    int64_t length = 0;
    for (int64_t k = reader->node_start[i]; k < reader->node_start[i + 1]; k++) {
        int32_t row = reader->row_of[k];
        if (!reader_repeats(reader, reader->node_start[i], k)) {
            bool is_known = k == reader->node_start[i] && pass->known >= 0;
            length = is_known ? pass->known : reader_localize(reader, row, at);
            for (int64_t m = 0; m < length; m++) {
                uint32_t local = (uint32_t)at[m];
                int32_t slot = pass->slot[local / b];
                if (slot < 0)
                    return reader_refuse(reader, SAAMG_ERROR_MISMATCH, row, m, OUTSIDE_PATTERN);
                at[m] = slot * b * b + (int32_t)(local % b);
            }
        }
        const double *restrict values = reader_values(reader, row, pass->copy);
        double *restrict out = pass->row + reader_local_row(reader, row) % b * b;
        for (int64_t m = are_finite(length, values) ? length : 0; m < length; m++)
            if (!isfinite(values[m]))
                return reader_refuse(reader, SAAMG_ERROR_INPUT, row, m,
                                     reader->input.ids ? "is a sum that overflows"
                                                       : "is not a finite number");
        for (int64_t m = 0; m < length; m++)
            out[at[m]] += values[m];
    }
    return SAAMG_OK;
}

static int gather_row(Pass *pass, int32_t i, const Edge *edge, int64_t edges)
{
    int b = pass->part.block;
    memset(pass->row, 0, (size_t)(edges * b * b) * sizeof *pass->row);
    for (int64_t e = 0; e < edges; e++)
        pass->slot[edge[e].node] = (int32_t)e;
    TRY(WITH_SIZE(b, add_entries, pass, i));
    for (int64_t e = 0; e < edges; e++)
        pass->slot[edge[e].node] = -1;
    return SAAMG_OK;
}

/* The usual node: each of its rows has whole blocks, just those of its edges and in their order.
 * Says whether it is one, with finite values; if not, `row` is undefined. */
KERNEL bool copy_tidy_row(int b, Pass *pass, int32_t i, const Edge *edge, int64_t edges)
{
    const Reader *reader = pass->reader;
    int64_t first = reader->node_start[i];
    int32_t wrong = reader->node_start[i + 1] - first != b;
    for (int p = 1; p < b && !wrong; p++)
        wrong = !reader_repeats(reader, first, first + p);
    pass->known = wrong ? -1 : reader_localize(reader, reader->row_of[first], pass->local);
    if (pass->known != edges * b)
        return false;
    for (int64_t e = 0; e < edges; e++)
        UNROLLED_FOR (int q = 0; q < b; q++)
            wrong |= pass->local[e * b + q] ^ (edge[e].node * b + q);
    for (int k = 0; k < b && !wrong; k++) {
        int32_t row = reader->row_of[first + k];
        int p = reader_local_row(reader, row) % b;
        const double *restrict values = reader_values(reader, row, pass->copy);
        for (int64_t e = 0; e < edges; e++)
            memcpy(pass->row + (e * b + p) * b, values + e * b, (size_t)b * sizeof *values);
        wrong = p != k || !are_finite(edges * b, values);
    }
    return !wrong;
}

/* `own` is the edge of the diagonal block. */
KERNEL void describe_rows(int b, Pass *pass, int32_t i, int64_t own, int64_t edges)
{
    for (int p = 0; p < b; p++) {
        const double *row = pass->row + p * b;
        bool coupled = false;
        for (int64_t e = 0; e < edges && !coupled; e++)
            for (int q = 0; q < b; q++)
                coupled |= row[e * b * b + q] != 0 && (e != own || q != p);
        pass->check.diagonal[(int64_t)i * b + p] = row[own * b * b + p];
        pass->check.coupled[(int64_t)i * b + p] = coupled;
        pass->allowance[(int64_t)i * b + p] =
            coupled ? sqrt(symmetry_tolerance(&pass->check) * fabs(row[own * b * b + p])) : 0;
    }
}

/* Joins the stored block (j, i) of full rows with the transpose of the given block (i, j). */
KERNEL int average_blocks(int b, Pass *pass, Skew at, const double *restrict given)
{
    double *restrict stored = symmetric_block(&pass->part, at.block);
    bool differs = false;
    UNROLLED_FOR (int p = 0; p < b; p++)
        UNROLLED_FOR (int q = 0; q < b; q++)
            differs |= stored[p * b + q] != given[q * b + p];
    if (!differs)
        return SAAMG_OK;

    const double *ap = pass->allowance + (int64_t)at.row * b;
    const double *aq = pass->allowance + (int64_t)at.column * b;
    double difference[MAX_AREA];
    bool matters = false;
    UNROLLED_FOR (int p = 0; p < b; p++)
        UNROLLED_FOR (int q = 0; q < b; q++) {
            double d = difference[p * b + q] = stored[p * b + q] - given[q * b + p];
            stored[p * b + q] = 0.5 * (stored[p * b + q] + given[q * b + p]);
            matters |= fabs(d) > ap[p] * aq[q];
        }
    return matters ? symmetry_note(&pass->check, at, b * b, difference) : SAAMG_OK;
}

static int refuse_both_triangles(const Pass *pass, int32_t local)
{
    const Reader *reader = pass->reader;
    int32_t row = 0;
    while (reader_local_row(reader, row) != local)
        row++;
    return FAIL(reader->env, SAAMG_ERROR_INPUT,
                "row %lld has an entry whose mirror image is given too, but the flag "
                "SAAMG_TRIANGLE says that only one of them is",
                as_given(numbering_id(reader->numbering, row), reader->base));
}

/* Likewise for a triangle, where each entry is in one of the two. */
KERNEL int add_mirror_image(int b, Pass *pass, Skew at, const double *given)
{
    double *stored = symmetric_block(&pass->part, at.block);
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++) {
            if (at.row == at.column && p == q)
                continue;
            if (stored[p * b + q] != 0 && given[q * b + p] != 0)
                return refuse_both_triangles(pass, at.column * b + q);
            stored[p * b + q] += given[q * b + p];
        }
    return SAAMG_OK;
}

/* Where no rank gives an off-process row, a block in one has nothing else to it. */
KERNEL void store_mirror_image(int b, const Pass *pass, int32_t block, const double *restrict given)
{
    double *restrict stored = symmetric_block(&pass->part, block);
    double share = pass->is_triangle ? 1 : 0.5;
    UNROLLED_FOR (int p = 0; p < b; p++)
        UNROLLED_FOR (int q = 0; q < b; q++)
            stored[p * b + q] = share * given[q * b + p];
}

static void clear_unnoted_nodes(const Pass *pass)
{
    int64_t b = pass->part.block, first = pass->check.first_unnoted;
    size_t bytes = (size_t)((pass->part.nodes - first) * b) * sizeof(double);
    memset(pass->check.diagonal + first * b, 0, bytes);
    memset(pass->check.coupled + first * b, 0, bytes);
    memset(symmetric_block(&pass->part, first), 0, bytes * (size_t)b);
}

/* The hardware does not foresee rows that are taken backwards and each read forwards. */
KERNEL void prefetch_node(int b, const Pass *pass, int32_t i)
{
    const Reader *reader = pass->reader;
    for (int64_t k = reader->node_start[i]; k < reader->node_start[i + 1]; k++)
        reader_prefetch(reader, reader->row_of[k]);
    for (int64_t k = pass->part.lower[i] * b * b; k < pass->part.lower[i + 1] * b * b; k += 8)
        __builtin_prefetch(pass->part.value + k, 1);
    const Edge *first = pass->rows->edge + pass->rows->start[i];
    const Edge *end = pass->rows->edge + pass->rows->start[i + 1];
    for (const Edge *edge = first; edge < end; edge += 8)
        __builtin_prefetch(edge - EDGES_AHEAD);
    for (const Edge *edge = end - 1; edge->node > i; edge--)
        block_prefetch(b * b, pass->part.value + (int64_t)edge->block * b * b);
}

KERNEL int read_row(int b, Pass *pass, int32_t i, const Edge *edge, int64_t edges)
{
    return copy_tidy_row(b, pass, i, edge, edges) ? SAAMG_OK : gather_row(pass, i, edge, edges);
}

/* Joins the row's blocks from `first` up to `end` with their stored mirror images. */
KERNEL int join_mirror_images(int b, Pass *pass, int32_t i, const Edge *edge, int64_t first,
                              int64_t end)
{
    for (int64_t e = first; e < end; e++) {
        Skew at = {edge[e].node, i, edge[e].block};
        TRY(pass->is_triangle ? add_mirror_image(b, pass, at, pass->row + e * b * b)
                              : average_blocks(b, pass, at, pass->row + e * b * b));
    }
    return SAAMG_OK;
}

/* How many of a row's edges lead to nodes before `end`; its own does. */
static int64_t edges_before(const Edge *edge, int64_t edges, int32_t end)
{
    while (edge[edges - 1].node >= end)
        edges--;
    return edges;
}

/* From the last node to the first, so that each block of an upper triangle finds its mirror image
 * stored, and still in the cache. */
KERNEL int read_values(int b, Pass *pass, const Range *nodes)
{
    int area = b * b;
    size_t bytes = (size_t)area * sizeof(double);
    for (int32_t i = nodes->end - 1; i >= nodes->first; i--) {
        const Edge *edge = pass->rows->edge + pass->rows->start[i];
        int64_t edges = pass->rows->start[i + 1] - pass->rows->start[i];
        int64_t own = pass->part.lower[i + 1] - pass->part.lower[i];
        int64_t within = edges_before(edge, edges, nodes->end);
        if (i >= nodes->first + NODES_AHEAD)
            prefetch_node(b, pass, i - NODES_AHEAD);
        TRY(read_row(b, pass, i, edge, edges));
        describe_rows(b, pass, i, own, edges);
        memcpy(symmetric_block(&pass->part, pass->part.lower[i]), pass->row, (size_t)own * bytes);
        memcpy(symmetric_block(&pass->part, i), pass->row + own * area, bytes);
        TRY(join_mirror_images(b, pass, i, edge, own, within));
        for (int64_t e = edges_before(edge, edges, pass->check.first_unnoted); e < edges; e++)
            store_mirror_image(b, pass, edge[e].block, pass->row + e * area);
        stream_follow(&pass->stream, i);
        if (pass->discards && i % NODES_A_DISCARD == 0)
            reader_discard(pass->reader, i, pass->ends);
    }
    return SAAMG_OK;
}

/* The rows that reach into later ranges are read again once those are stored. */
KERNEL int read_border(int b, Pass *pass, const Range *nodes)
{
    int32_t last_end = pass->check.first_unnoted;
    for (int32_t i = nodes->first; i < nodes->end && nodes->end < last_end; i++) {
        const Edge *edge = pass->rows->edge + pass->rows->start[i];
        int64_t edges = pass->rows->start[i + 1] - pass->rows->start[i];
        int64_t within = edges_before(edge, edges, nodes->end);
        int64_t noted = edges_before(edge, edges, last_end);
        if (within == noted)
            continue;
        TRY(read_row(b, pass, i, edge, edges));
        TRY(join_mirror_images(b, pass, i, edge, within, noted));
    }
    return SAAMG_OK;
}

/* What the threads' passes have in common. */
typedef struct Reading {
    Pass common;
    int64_t longest; /* row, in blocks */
    bool is_border;
    Replica *replica;
    SymmetryCheck *checks; /* [threads] */
    RowStream *streams;    /* [threads] */
} Reading;

static int read_range(const Range *nodes, void *data)
{
    SCOPED Pool scratch = {nodes->pool->env};
    const Reading *reading = data;
    Pass pass = reading->common;
    Reader reader = *pass.reader;
    int b = pass.part.block;
    reader.env = scratch.env;
    pass.reader = &reader;
    pass.check.pool = nodes->pool;
    pass.stream = stream_start(reading->replica, &reading->common.part, nodes);
    TRY(NEW(&scratch, pass.slot, pass.part.nodes));
    TRY(NEW(&scratch, pass.local, reader.longest));
    TRY(NEW(&scratch, pass.copy, reader.longest));
    TRY(NEW(&scratch, pass.row, reading->longest * b * b));
    memset(pass.slot, -1, (size_t)pass.part.nodes * sizeof *pass.slot);
    TRY(reading->is_border ? WITH_SIZE(b, read_border, &pass, nodes)
                           : WITH_SIZE(b, read_values, &pass, nodes));
    reading->checks[nodes->index] = pass.check;
    if (!reading->is_border)
        reading->streams[nodes->index] = pass.stream;
    return SAAMG_OK;
}

/* Leaves all the notes of asymmetry in `check`. */
static int read_ranges(Reading *reading, SymmetryCheck *check)
{
    int area = reading->common.part.block * reading->common.part.block;
    Env *env = check->pool->env;
    for (int round = 0; round < MIN(2, env->threads); round++) {
        SCOPED Pool notes = {env};
        reading->is_border = round > 0;
        TRY(parallel_for(&notes, check->first_unnoted, read_range, reading));
        for (const SymmetryCheck *own = reading->checks; own < reading->checks + env->threads;
             own++)
            for (int64_t k = 0; k < own->count; k++)
                TRY(symmetry_note(check, own->skew[k], area, own->difference + k * area));
    }
    return SAAMG_OK;
}

/* Of several faults in the entries, threads must report the one that a single thread does. */
static int read_all(Reading *reading, SymmetryCheck *check)
{
    Env *env = check->pool->env;
    int threads = env->threads, status = read_ranges(reading, check);
    if (status == SAAMG_OK || status == SAAMG_ERROR_MEMORY || threads == 1)
        return status;
    env_clear(env);
    env->threads = 1;
    status = read_ranges(reading, check);
    env->threads = threads;
    return status;
}

static int start_reading(Reading *reading, Pool *scratch, const Import *import,
                         const Adjacency *rows, const Reader *reader, saamg_kind kind)
{
    const Symmetric *part = &import->assembly.part;
    int64_t b = part->block, extent = rows->nodes * b;
    Pass *pass = &reading->common;
    *reading =
        (Reading){{reader, rows, *part, reader->input.format & SAAMG_TRIANGLE, {scratch, kind}}};
    /* Threads read some rows twice. */
    pass->discards = reader->input.format & SAAMG_EXPENDABLE && scratch->env->threads == 1;
    for (int32_t i = 0; i < rows->nodes; i++)
        reading->longest = MAX(reading->longest, rows->start[i + 1] - rows->start[i]);
    TRY(require_block_count(scratch->env, reading->longest * b * b));
    TRY(NEW(scratch, reading->checks, scratch->env->threads));
    TRY(NEW(scratch, reading->streams, scratch->env->threads));
    TRY(NEW(scratch, pass->allowance, extent));
    TRY(NEW(scratch, pass->check.diagonal, extent));
    TRY(NEW(scratch, pass->check.coupled, extent));

    int64_t off_process_rows = reader->rows - reader->node_start[import->assembly.owned];
    TRY(comm_reduce_integers(reader->numbering->comm, REDUCE_MAX, 1, &off_process_rows));
    pass->check.first_unnoted = off_process_rows || import->assembly.joins_off_process ||
                                        (kind == SAAMG_GENERAL && !pass->is_triangle)
                                    ? rows->nodes
                                    : import->assembly.owned;
    return SAAMG_OK;
}

static int send_rest(const Range *nodes, void *streams)
{
    stream_send_rest((RowStream *)streams + nodes->index);
    return SAAMG_OK;
}

/* A block with a note may yet turn out to be in a unit row. */
static void finish_replica(const Reading *reading, const SymmetryCheck *check, int32_t owned)
{
    parallel_for(check->pool, check->first_unnoted, send_rest, reading->streams);
    reading->replica->close(reading->replica);
    for (int64_t k = 0; k < check->count; k++)
        if (check->skew[k].row < owned)
            reading->replica->is_stale[check->skew[k].row] = true;
}

int import_values(const Import *import, const Adjacency *rows, const Reader *reader,
                  saamg_kind kind, Matrix *a, Pool *pool, bool **one_sided)
{
    SCOPED Pool scratch = {pool->env};
    const Numbering *numbering = reader->numbering;
    int b = numbering->block;
    Reading reading;
    TRY(start_reading(&reading, &scratch, import, rows, reader, kind));
    Symmetric *part = &reading.common.part;
    SymmetryCheck check = reading.common.check;
    TRY(values_create(&a->rows.value, pool, part->blocks * b * b));
    TRY(NEW_ZEROED(pool, *one_sided, numbering_dofs(numbering)));
    part->value = a->rows.value;
    a->skew = (Bsr){0};
    clear_unnoted_nodes(&reading.common);
    reading.replica = a->replica;
    TRY(read_all(&reading, &check));
    if (a->replica)
        finish_replica(&reading, &check, import->assembly.owned);
    if (reading.common.is_triangle)
        return assembly_finish(&import->assembly, part->value);
    TRY(symmetry_settle(&check, &import->assembly, part, &import->off_process, &numbering->nodes,
                        *one_sided));
    return kind == SAAMG_GENERAL
               ? symmetry_keep_skew(&check, &import->off_process, *one_sided, a, pool)
               : symmetry_require(&check, part, &import->off_process, numbering->name,
                                  reader->base);
}
