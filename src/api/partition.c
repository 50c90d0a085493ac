#include "api/handles.h"
#include "comm/directory.h"
#include "partition/share.h"

enum { MAX_PARTS = 1 << 24 };

/* A node's number and a part then fit one integer together. */
#define MAX_NODES (INT64_MAX / MAX_PARTS)

struct saamg_partition {
    Handle handle;
    Quality quality;
    Share share;
};

/* ---- The caller's mesh ---- */

/* This rank's arguments. */
typedef struct Arguments {
    int format;
    int64_t nodes, elements;
    int size;
    const void *ids, *offsets, *corners;
    int common, parts;
} Arguments;

static int check_arguments(Env *env, const Arguments *a)
{
    if (a->parts < 0 || a->parts > MAX_PARTS)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "%d parts are not from 0 to %d", a->parts,
                    MAX_PARTS);
    TRY(require_format(env, a->format));
    TRY(require_count(env, a->nodes));
    TRY(require_count(env, a->elements));
    if (MAX(a->nodes, a->elements) > MAX_LOCAL)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "32-bit indices allow one rank at most %d elements and nodes; spread the mesh "
                    "over more ranks, with saamg_partition_create_distributed",
                    MAX_LOCAL);
    if (a->size < 0 || a->common < 1)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "elements cannot have %d nodes each and %d in common", a->size, a->common);
    TRY(require_array(env, a->offsets, a->size ? 0 : a->elements, "offsets"));
    return require_array(env, a->corners, a->elements, "corners");
}

static int64_t offset_of(const Arguments *a, int64_t element)
{
    return a->size ? element * a->size
                   : read_integer(a->offsets, a->format & SAAMG_OFFSETS_64, format_base(a->format),
                                  element);
}

static int read_offsets(GivenMesh *given, Pool *pool, const Arguments *a)
{
    Bsr *elements = &given->piece.rows;
    int base = format_base(a->format);
    if (elements->rows > 0 && offset_of(a, 0) != 0)
        return FAIL(pool->env, SAAMG_ERROR_INPUT, "the first offset is %lld, and must be %d",
                    as_given(offset_of(a, 0), base), base);
    TRY(NEW(pool, elements->start, elements->rows + 1));
    elements->start[0] = 0;
    for (int32_t e = 0; e < elements->rows; e++) {
        int64_t begin = elements->start[e], end = elements->start[e + 1] = offset_of(a, e + 1);
        if (end <= begin || end - begin > MAX_LOCAL)
            return FAIL(pool->env, SAAMG_ERROR_INPUT,
                        "the offsets of element %lld run from %lld to %lld; they must rise",
                        as_given(given->element_layout.first + e, base), as_given(begin, base),
                        as_given(end, base));
    }
    return SAAMG_OK;
}

static int read_corners(GivenMesh *given, Pool *pool, const Arguments *a)
{
    Bsr *elements = &given->piece.rows;
    SCOPED Pool scratch = {pool->env};
    const Layout layout = given->node_layout;
    IdMap ghosts = {&scratch};
    int64_t nodes = a->ids ? a->nodes : layout.total;
    int base = format_base(a->format);
    TRY(NEW(pool, elements->column, bsr_blocks(elements)));
    for (int32_t e = 0; e < elements->rows; e++)
        for (int64_t k = elements->start[e], end = elements->start[e + 1]; k < end; k++) {
            int64_t node = read_index(a->corners, a->format, k);
            if (node < 0 || node >= nodes)
                return FAIL(pool->env, SAAMG_ERROR_INPUT,
                            "element %lld has the node %lld, which is not from %d to %lld",
                            as_given(given->element_layout.first + e, base), as_given(node, base),
                            base, as_given(nodes - 1, base));
            TRY(halo_index(&layout, &ghosts, a->ids ? given->original[node] : node,
                           &elements->column[k]));
        }
    return piece_finish(&given->piece, pool, &layout, &ghosts);
}

static int read_nodes(GivenMesh *given, Pool *pool, const Arguments *a)
{
    int64_t has_ids = a->ids != NULL, first = given->node_layout.first;
    int base = format_base(a->format);
    TRY(comm_reduce_integers(given->comm, REDUCE_MAX, 1, &has_ids));
    TRY(require_array(pool->env, a->ids, has_ids ? a->nodes + a->elements : 0, "ids"));
    TRY(NEW(pool, given->id, a->nodes));
    TRY(NEW(pool, given->original, a->nodes));
    for (int32_t i = 0; i < a->nodes; i++) {
        given->original[i] = first + i;
        given->id[i] = a->ids ? read_index(a->ids, a->format, i) : first + i;
        if (given->id[i] < 0 || given->id[i] == INT64_MAX)
            return FAIL(pool->env, SAAMG_ERROR_INPUT,
                        "node %d of rank %d has the id %lld, which is not from %d to %lld",
                        i + base, given->comm->rank, as_given(given->id[i], base), base,
                        as_given(INT64_MAX - 1, base));
    }
    return has_ids ? directory_least(given->comm, a->nodes, given->id, 1, given->original)
                   : SAAMG_OK;
}

static int read_mesh(GivenMesh *given, Pool *pool, Comm *comm, const Arguments *a)
{
    *given = (GivenMesh){comm, .piece.rows.rows = (int32_t)a->elements};
    TRY(layout_create(&given->element_layout, pool, comm, a->elements));
    TRY(layout_create(&given->node_layout, pool, comm, a->nodes));
    if (given->node_layout.total > MAX_NODES)
        return FAIL(comm->env, SAAMG_ERROR_LIMIT, "a mesh may have at most %lld nodes",
                    (long long)MAX_NODES);
    TRY(read_nodes(given, pool, a));
    TRY(read_offsets(given, pool, a));
    TRY(read_corners(given, pool, a));
    return piece_connect(&given->piece, &given->halo, pool, comm, &given->node_layout);
}

static int create(saamg_context *context, const Arguments *a, saamg_partition **created)
{
    SCOPED Pool scratch = {&context->env};
    Comm *comm = &context->comm;
    GivenMesh given;
    MeshSplit split;
    TRY(require_array(comm->env, created, 1, "partition"));
    TRY(check_arguments(comm->env, a));
    int parts = a->parts ? a->parts : comm->size;
    TRY(comm_require_same(comm, "the number of parts", parts));
    TRY(comm_require_same(comm, "the number of nodes in common", a->common));
    saamg_partition *partition = *created = handle_create(context, sizeof *partition);
    TRY(pool_status(partition));
    TRY(read_mesh(&given, &scratch, comm, a));
    TRY(split_create(&split, &scratch, &given, a->common, parts));
    partition->quality = split.quality;
    return share_create(&partition->share, &partition->handle.pool, &given, &split);
}

/* The other ranks give nothing, and take rank 0's settings. */
static int create_from_root(saamg_context *context, const Arguments *a, saamg_partition **created)
{
    int settings[] = {a->common, a->parts};
    if (context->comm.rank == 0)
        TRY(check_arguments(&context->env, a));
    TRY(comm_broadcast(&context->comm, 0, sizeof settings, settings));
    Arguments nothing = {.common = settings[0], .parts = settings[1]};
    return create(context, context->comm.rank == 0 ? a : &nothing, created);
}

typedef int Creator(saamg_context *context, const Arguments *a, saamg_partition **created);

static int call_creator(Creator *creator, saamg_context *context, Arguments a,
                        saamg_partition **partition)
{
    if (partition)
        *partition = NULL;
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    int status = COLLECTIVE(context, creator(context, &a, partition));
    if (status != SAAMG_OK && partition) {
        saamg_partition_destroy(*partition);
        *partition = NULL;
    }
    return status;
}

int saamg_partition_create(saamg_context *context, int format, int64_t nodes, int64_t elements,
                           int size, const void *offsets, const void *corners, int common,
                           int parts, saamg_partition **partition)
{
    Arguments a = {format, nodes, elements, size, NULL, offsets, corners, common, parts};
    return call_creator(create_from_root, context, a, partition);
}

int saamg_partition_create_distributed(saamg_context *context, int format, int64_t nodes,
                                       const void *ids, int64_t elements, int size,
                                       const void *offsets, const void *corners, int common,
                                       int parts, saamg_partition **partition)
{
    Arguments a = {format, nodes, elements, size, ids, offsets, corners, common, parts};
    return call_creator(create, context, a, partition);
}

void saamg_partition_destroy(saamg_partition *partition)
{
    if (partition)
        handle_destroy(&partition->handle);
}

/* ---- The answers ---- */

static void write_index(void *array, int format, int64_t k, int64_t index)
{
    write_integer(array, format & SAAMG_INDICES_64, k, index + format_base(format));
}

static void write_indices(void *array, int format, int64_t count, const int32_t *indices)
{
    for (int64_t k = 0; array && k < count; k++)
        write_index(array, format, k, indices[k]);
}

/* The same for global numbers or ids, which may not fit. */
static int write_numbers(Env *env, void *array, int format, int64_t count, const int64_t *numbers,
                         const char *what)
{
    for (int64_t k = 0; array && k < count; k++) {
        if (!(format & SAAMG_INDICES_64) && numbers[k] > INT32_MAX - format_base(format))
            return FAIL(env, SAAMG_ERROR_LIMIT, "these %s need SAAMG_INDICES_64", what);
        write_index(array, format, k, numbers[k]);
    }
    return SAAMG_OK;
}

/* Parts and ranks count from 0 in every format, as MPI's do. */
static int without_base(int format)
{
    return format & ~SAAMG_ONE_BASED;
}

static int begin_answer(const saamg_partition *partition, int format)
{
    if (!partition)
        return SAAMG_ERROR_ARGUMENT;
    call_begin(partition->handle.context);
    return require_format(&partition->handle.context->env, format);
}

int saamg_partition_get_sizes(const saamg_partition *partition, int64_t *elements, int64_t *corners,
                              int64_t *nodes)
{
    TRY(begin_answer(partition, 0));
    const Bsr *mesh = &partition->share.mesh;
    if (elements)
        *elements = mesh->rows;
    if (corners)
        *corners = bsr_blocks(mesh);
    if (nodes)
        *nodes = mesh->columns;
    return SAAMG_OK;
}

int saamg_partition_get_elements(const saamg_partition *partition, int format, void *elements,
                                 void *offsets, void *corners)
{
    TRY(begin_answer(partition, format));
    const Bsr *mesh = &partition->share.mesh;
    Env *env = &partition->handle.context->env;
    bool wide = format & SAAMG_OFFSETS_64;
    if (offsets && !wide && bsr_blocks(mesh) >= INT32_MAX)
        return FAIL(env, SAAMG_ERROR_LIMIT, "these offsets need SAAMG_OFFSETS_64");
    TRY(write_numbers(env, elements, format, mesh->rows, partition->share.element, "elements"));
    write_indices(corners, format, bsr_blocks(mesh), mesh->column);
    for (int32_t e = 0; offsets && e <= mesh->rows; e++)
        write_integer(offsets, wide, e, mesh->start[e] + format_base(format));
    return SAAMG_OK;
}

int saamg_partition_get_nodes(const saamg_partition *partition, int format, void *nodes,
                              void *owners, int block, void *ids)
{
    TRY(begin_answer(partition, format));
    const Share *share = &partition->share;
    Env *env = &partition->handle.context->env;
    if (ids && (block < 1 || block > MAX_BLOCK))
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "the block size is %d, outside 1 to %d", block,
                    MAX_BLOCK);
    if (ids && !(format & SAAMG_INDICES_64) && share->layout.total * block > INT32_MAX)
        return FAIL(env, SAAMG_ERROR_LIMIT, "these ids need SAAMG_INDICES_64");
    TRY(write_numbers(env, nodes, format, share->mesh.columns, share->node, "nodes"));
    for (int32_t i = 0; i < share->mesh.columns; i++) {
        int64_t number = halo_global(&share->halo, i);
        if (owners)
            write_index(owners, without_base(format), i, layout_owner(&share->layout, number));
        for (int c = 0; ids && c < block; c++)
            write_index(ids, format, (int64_t)i * block + c, number * block + c);
    }
    return SAAMG_OK;
}

int saamg_partition_get_whole(const saamg_partition *partition, int format, void *element_parts,
                              void *node_parts, void *numbers)
{
    TRY(begin_answer(partition, format));
    const Fates *fates = &partition->share.fates;
    write_indices(element_parts, without_base(format), fates->elements, fates->element_part);
    write_indices(node_parts, without_base(format), fates->nodes, fates->node_part);
    return write_numbers(&partition->handle.context->env, numbers, format, fates->nodes,
                         fates->number, "numbers");
}

int saamg_partition_get_quality(const saamg_partition *partition, int64_t *edge_cut,
                                double *imbalance, int64_t *halo_nodes)
{
    TRY(begin_answer(partition, 0));
    const Quality *quality = &partition->quality;
    if (edge_cut)
        *edge_cut = quality->edge_cut;
    if (imbalance)
        *imbalance = quality->imbalance;
    if (halo_nodes)
        *halo_nodes = quality->halo;
    return SAAMG_OK;
}

static int scatter(const saamg_partition *partition, int entity, int width, const double *whole,
                   double *share)
{
    Comm *comm = &partition->handle.context->comm;
    const Fates *fates = &partition->share.fates;
    const Bsr *mesh = &partition->share.mesh;
    bool of_nodes = entity == SAAMG_NODES;
    if (!of_nodes && entity != SAAMG_ELEMENTS)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_entity", entity);
    if (width < 1)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "the width is %d, not 1 or more", width);
    TRY(require_array(comm->env, whole, of_nodes ? fates->nodes : fates->elements, "whole"));
    TRY(require_array(comm->env, share, of_nodes ? mesh->columns : mesh->rows, "share"));
    TRY(comm_require_same(comm, "the entity", entity));
    TRY(comm_require_same(comm, "the width", width));
    size_t size = (size_t)width * sizeof *whole;
    return of_nodes ? share_move_nodes(&partition->share, size, whole, share)
                    : move_forward(&partition->share.element_move, size, whole, share);
}

int saamg_partition_scatter(const saamg_partition *partition, int entity, int width,
                            const double *whole, double *share)
{
    return ON_HANDLE(partition, scatter(partition, entity, width, whole, share));
}
