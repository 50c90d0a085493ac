/* The lines of thin walls on a device: the same that matrix/lines.h finds on the host. */
#include "matrix/lines.h"
#include "backend/opencl/level.h"

#define EDGE_LENGTHS(d, longest)                                                                   \
    INTEGER((d)->level.system->space->dim), BUFFER((d)->point), FLOAT(SHORT_EDGE *SHORT_EDGE),     \
        BUFFER(longest)

/* Each block between owned nodes, for a kernel that goes by them. */
#define LOWER_BLOCKS(d)                                                                            \
    (d)->triangle.lowers, INTEGER((d)->triangle.first_lower), BUFFER((d)->row),                    \
        BUFFER((d)->triangle.column)

/* Collective. Flags those blocks, or leaves *is_anisotropic NULL if the model is bulky. */
static int find_anisotropy(cl_mem *is_anisotropic, const DeviceLevel *d, Pool *pool)
{
    Opencl *cl = opencl_of(&d->level);
    const Matrix *a = &d->level.a;
    cl_mem longest, is_hub, is_thin, tally;
    bool is_rare;
    TRY(buffer_create(&longest, cl, pool, halo_extent(&a->halo), sizeof(cl_float), NULL));
    TRY(ints_create(&is_hub, cl, pool, halo_extent(&a->halo)));
    RUN(cl, PATTERNS, "find_hubs", a->rows.nodes, BUFFER(d->graph.start), ROWS_OF(d->lines),
        INTEGER(MOST_EDGES), BUFFER(is_hub));
    TRY(device_fill_ghosts(d, sizeof(cl_int), is_hub));
    tally = tally_start(cl);
    RUN(cl, PATTERNS, "measure_edges", a->rows.nodes, ROWS_OF(d->graph), BUFFER(is_hub),
        EDGE_LENGTHS(d, longest), BUFFER(tally));
    TRY(anisotropy_is_rare(a, ints_read(cl, tally, 0), &is_rare));
    if (is_rare)
        return SAAMG_OK;
    TRY(device_fill_ghosts(d, sizeof(cl_float), longest));
    TRY(ints_create(&is_thin, cl, pool, a->rows.nodes));
    tally = tally_start(cl);
    RUN(cl, PATTERNS, "find_thin_nodes", a->rows.nodes, EDGES_OF(d->graph),
        EDGE_LENGTHS(d, longest), INTEGER(a->rows.block), BUFFER(d->values), BUFFER(d->constrained),
        FACTOR(LEFT_OVER), BUFFER(is_thin), BUFFER(tally));
    TRY(anisotropy_is_rare(a, ints_read(cl, tally, 0), &is_rare));
    if (is_rare)
        return SAAMG_OK;
    TRY(ints_create(is_anisotropic, cl, pool, d->triangle.lowers));
    RUN(cl, PATTERNS, "flag_anisotropic", LOWER_BLOCKS(d), EDGE_LENGTHS(d, longest),
        BUFFER(is_thin), BUFFER(*is_anisotropic));
    return queue_status(cl);
}

/* The sets of nodes that those blocks connect. */
static int connect_nodes(Pattern *sets, const DeviceLevel *d, Pool *pool, cl_mem is_anisotropic)
{
    Opencl *cl = opencl_of(&d->level);
    int32_t nodes = d->triangle.nodes;
    cl_mem label, parent, tally;
    TRY(ints_create(&label, cl, pool, nodes));
    TRY(ints_create(&parent, cl, pool, nodes));
    ints_count_up(cl, parent, nodes, 0, 1);
    do {
        RUN(cl, PATTERNS, "shorten_paths", nodes, BUFFER(parent), BUFFER(label));
        tally = tally_start(cl);
        RUN(cl, PATTERNS, "hook_labels", LOWER_BLOCKS(d), BUFFER(is_anisotropic), BUFFER(label),
            BUFFER(parent), BUFFER(tally));
    } while (ints_read(cl, tally, 0) > 0);
    return pattern_group(sets, cl, pool, nodes, label, 0, nodes);
}

int device_find_lines(LevelMatrix *level, Pool *pool)
{
    enum { USUAL_SIZE = 6 };
    SCOPED Pool scratch = {pool->env};
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    int32_t nodes = d->triangle.nodes;
    cl_mem is_anisotropic = NULL, leader, size;
    Pattern sets, lines;
    d->lines = (Pattern){0};
    if (level->system->space->coordinates)
        TRY(find_anisotropy(&is_anisotropic, d, &scratch));
    level->has_lines = is_anisotropic != NULL;
    if (!level->has_lines)
        return SAAMG_OK;
    TRY(connect_nodes(&sets, d, &scratch, is_anisotropic));
    TRY(ints_create(&leader, cl, &scratch, nodes));
    TRY(ints_create(&size, cl, &scratch, nodes));
    RUN(cl, PATTERNS, "grow_lines", sets.rows, ROWS_OF(sets), BUFFER(d->triangle.lower),
        BUFFER(d->triangle.column), BUFFER(is_anisotropic), INTEGER(MAX_LINE), BUFFER(leader),
        BUFFER(size));
    TRY(pattern_group(&lines, cl, &scratch, nodes, leader, 0, nodes));
    return COLLECT(&d->lines, cl, pool, nodes, USUAL_SIZE, "add_picked_rows", nodes, BUFFER(leader),
                   ROWS_OF(lines));
}

static int invert_lines(DeviceLevel *d)
{
    SCOPED Pool scratch = {d->level.pool.env};
    Opencl *cl = opencl_of(&d->level);
    int b = d->level.a.rows.block;
    int64_t entries = (int64_t)d->lines.count * b * b;
    cl_mem work, w, row;
    TRY(buffer_create(&d->line_inverse, cl, &d->level.value_pool, entries, sizeof(double), NULL));
    TRY(buffer_create(&w, cl, &scratch, entries, sizeof(double), NULL));
    TRY(buffer_create(&work, cl, &scratch, matrix_dofs(&d->level.a), sizeof(double), NULL));
    TRY(pattern_mark_rows(&row, cl, &scratch, &d->lines));
    RUN(cl, squares_of(&d->level), "factor_lines", d->lines.rows, ROWS_OF(d->lines),
        BUFFER(d->triangle.lower), BUFFER(d->triangle.column), BUFFER(d->values), BUFFER(d->weight),
        FACTOR(FREE_ENERGY), BUFFER(work), BUFFER(w));
    RUN(cl, squares_of(&d->level), "square_lines", entries, ROWS_OF(d->lines), BUFFER(row),
        BUFFER(w), BUFFER(d->line_inverse));
    return queue_status(cl);
}

int device_line_jacobi(LevelMatrix *level, Pool *pool, Operator **created)
{
    SCOPED Pool scratch = {pool->env};
    DeviceLevel *d = (DeviceLevel *)level;
    Opencl *cl = opencl_of(level);
    General lines = {&d->lines, .columns = d->lines.rows};
    DeviceOperator *m;
    cl_mem root;
    TRY(invert_lines(d));
    TRY(buffer_create(&root, cl, &scratch, matrix_dofs(&level->a), sizeof(double), NULL));
    RUN(cl, squares_of(level), "find_roots", matrix_dofs(&level->a), BUFFER(d->weight),
        BUFFER(root));
    TRY(general_create(&m, cl, pool, squares_of(level), lines));
    *created = &m->op;
    general_fill(m, cl, lines, (Blocks){d->line_inverse, 0, INT32_MAX, 1, {root, root}});
    return queue_status(cl);
}
