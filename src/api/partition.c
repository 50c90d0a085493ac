#include "api/handles.h"
#include "partition/graph.h"
#include "partition/share.h"

enum { MAX_PARTS = 1 << 24 };

struct saamg_partition {
    Handle handle;
    MeshSplit split; /* has elements and nodes on rank 0 alone */
    Share share;
};

/* ---- The caller's mesh ---- */

typedef struct GivenMesh {
    int format;
    int64_t nodes, elements;
    int size;
    const void *offsets, *corners;
    int common;
} GivenMesh;

static int check_counts(Env *env, const GivenMesh *given)
{
    TRY(require_format(env, given->format));
    TRY(require_count(env, given->nodes));
    TRY(require_count(env, given->elements));
    TRY(graph_require_size(env, MAX(given->nodes, given->elements), 0));
    if (given->size < 0 || given->common < 1)
        return FAIL(env, SAAMG_ERROR_ARGUMENT,
                    "elements cannot have %d nodes each and %d in common", given->size,
                    given->common);
    TRY(require_array(env, given->offsets, given->size ? 0 : given->elements, "offsets"));
    return require_array(env, given->corners, given->elements, "corners");
}

static int64_t offset_of(const GivenMesh *given, int64_t element)
{
    return given->size ? element * given->size
                       : read_integer(given->offsets, given->format & SAAMG_OFFSETS_64,
                                      format_base(given->format), element);
}

static int read_offsets(Bsr *mesh, Pool *pool, const GivenMesh *given)
{
    int base = format_base(given->format);
    if (mesh->rows > 0 && offset_of(given, 0) != 0)
        return FAIL(pool->env, SAAMG_ERROR_INPUT, "the first offset is %lld, and must be %d",
                    as_given(offset_of(given, 0), base), base);
    TRY(NEW_ZEROED(pool, mesh->start, mesh->rows + 1));
    for (int32_t e = 0; e < mesh->rows; e++) {
        int64_t end = mesh->start[e + 1] = offset_of(given, e + 1);
        if (end <= mesh->start[e] || end - mesh->start[e] > MAX_LOCAL)
            return FAIL(pool->env, SAAMG_ERROR_INPUT,
                        "the offsets of element %d run from %lld to %lld; they must rise", e + base,
                        as_given(mesh->start[e], base), as_given(end, base));
    }
    return SAAMG_OK;
}

static int read_mesh(Bsr *mesh, Pool *pool, const GivenMesh *given)
{
    int base = format_base(given->format);
    TRY(check_counts(pool->env, given));
    *mesh = (Bsr){.rows = (int32_t)given->elements, .columns = (int32_t)given->nodes};
    TRY(read_offsets(mesh, pool, given));
    TRY(NEW(pool, mesh->column, bsr_blocks(mesh)));
    for (int32_t e = 0; e < mesh->rows; e++)
        for (int64_t k = mesh->start[e]; k < mesh->start[e + 1]; k++) {
            int64_t node = read_index(given->corners, given->format, k);
            if (node < 0 || node >= given->nodes)
                return FAIL(pool->env, SAAMG_ERROR_INPUT,
                            "element %d has the node %lld, which is not from %d to %lld", e + base,
                            as_given(node, base), base, as_given(given->nodes - 1, base));
            mesh->column[k] = (int32_t)node;
        }
    return SAAMG_OK;
}

static int create(saamg_context *context, GivenMesh given, int parts, saamg_partition **created)
{
    SCOPED Pool scratch = {&context->env};
    Comm *comm = &context->comm;
    Bsr whole;
    TRY(require_array(comm->env, created, 1, "partition"));
    saamg_partition *partition = *created = handle_create(context, sizeof *partition);
    TRY(pool_status(partition));
    Pool *pool = &partition->handle.pool;
    MeshSplit *split = &partition->split;
    if (comm->rank == 0) {
        if (parts < 0 || parts > MAX_PARTS)
            return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "%d parts are not from 0 to %d", parts,
                        MAX_PARTS);
        TRY(read_mesh(&whole, &scratch, &given));
        TRY(split_create(split, pool, &whole, given.common, parts ? parts : comm->size));
    } else {
        TRY(read_mesh(&whole, &scratch, &(GivenMesh){.common = 1}));
    }
    TRY(comm_broadcast(comm, 0, sizeof split->quality, &split->quality));
    return share_create(&partition->share, pool, comm, &whole, split);
}

int saamg_partition_create(saamg_context *context, int format, int64_t nodes, int64_t elements,
                           int size, const void *offsets, const void *corners, int common,
                           int parts, saamg_partition **partition)
{
    if (partition)
        *partition = NULL;
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    GivenMesh given = {format, nodes, elements, size, offsets, corners, common};
    int status = COLLECTIVE(context, create(context, given, parts, partition));
    if (status != SAAMG_OK && partition) {
        saamg_partition_destroy(*partition);
        *partition = NULL;
    }
    return status;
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
    bool wide = format & SAAMG_OFFSETS_64;
    if (offsets && !wide && bsr_blocks(mesh) >= INT32_MAX)
        return FAIL(&partition->handle.context->env, SAAMG_ERROR_LIMIT,
                    "these offsets need SAAMG_OFFSETS_64");
    write_indices(elements, format, mesh->rows, partition->share.element);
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
    write_indices(nodes, format, share->mesh.columns, share->node);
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
    const MeshSplit *split = &partition->split;
    write_indices(element_parts, without_base(format), split->elements, split->element_part);
    write_indices(node_parts, without_base(format), split->nodes, split->node_part);
    write_indices(numbers, format, split->nodes, split->number);
    return SAAMG_OK;
}

int saamg_partition_get_quality(const saamg_partition *partition, int64_t *edge_cut,
                                double *imbalance, int64_t *halo_nodes)
{
    TRY(begin_answer(partition, 0));
    const Quality *quality = &partition->split.quality;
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
    const MeshSplit *split = &partition->split;
    const Bsr *mesh = &partition->share.mesh;
    bool of_nodes = entity == SAAMG_NODES;
    if (!of_nodes && entity != SAAMG_ELEMENTS)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_entity", entity);
    if (width < 1)
        return FAIL(comm->env, SAAMG_ERROR_ARGUMENT, "the width is %d, not 1 or more", width);
    TRY(require_array(comm->env, whole, of_nodes ? split->nodes : split->elements, "whole"));
    TRY(require_array(comm->env, share, of_nodes ? mesh->columns : mesh->rows, "share"));
    TRY(comm_require_same(comm, "the entity", entity));
    TRY(comm_require_same(comm, "the width", width));
    return share_scatter(&partition->share, of_nodes, width, whole, share);
}

int saamg_partition_scatter(const saamg_partition *partition, int entity, int width,
                            const double *whole, double *share)
{
    return ON_HANDLE(partition, scatter(partition, entity, width, whole, share));
}
