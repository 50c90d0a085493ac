#include "element/rows.h"

#include "element/element_kernels.h"

#include <string.h>

typedef struct Listing {
    const Mesh *mesh;
    Bsr *corners;
} Listing;

static int list_corners(const Range *elements, void *data)
{
    const Mesh *mesh = ((Listing *)data)->mesh;
    Bsr *list = ((Listing *)data)->corners;
    for (int64_t g = 0, first = 0, at = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        int64_t corners = group->shape.corners, from = MAX(0, elements->first - first),
                to = MIN(group->count, elements->end - first);
        for (int64_t e = from; e < to; e++)
            list->start[first + e + 1] = at + (e + 1) * corners;
        if (from < to)
            memcpy(list->column + at + from * corners, group->node + from * corners,
                   (size_t)((to - from) * corners) * sizeof *group->node);
        first += group->count;
        at += group->count * corners;
    }
    return SAAMG_OK;
}

int mesh_incidence(Incidence *in, Pool *pool, const Mesh *mesh)
{
    int64_t corners = 0;
    for (int64_t g = 0; g < mesh->groups; g++)
        corners += mesh->group[g].count * mesh->group[g].shape.corners;
    TRY(require_block_count(pool->env, corners));
    in->corners = (Bsr){(int32_t)mesh->elements, halo_extent(mesh->halo)};
    TRY(NEW(pool, in->corners.start, mesh->elements + 1));
    TRY(NEW(pool, in->corners.column, corners));
    in->corners.start[0] = 0;
    TRY(parallel_for(pool, in->corners.rows, list_corners, &(Listing){mesh, &in->corners}));
    return pattern_transpose(&in->elements, NULL, pool, &in->corners);
}

static int add_earlier_nodes(PatternBuilder *builder, int32_t i, const void *incidence)
{
    const Bsr *corners = &((const Incidence *)incidence)->corners;
    const Bsr *elements = &((const Incidence *)incidence)->elements;
    int32_t earlier[2 * MAX_ORDER];
    int count = 0;
    for (int64_t k = elements->start[i]; k < elements->start[i + 1]; k++) {
        const int64_t *own = corners->start + elements->column[k];
        for (int64_t a = own[0]; a < own[1]; a++) {
            earlier[count] = corners->column[a];
            count += earlier[count] < i;
        }
        if (count >= MAX_ORDER) {
            TRY(builder_add(builder, earlier, count));
            count = 0;
        }
    }
    return builder_add(builder, earlier, count);
}

int mesh_pattern(Bsr *pattern, Pool *pool, const Incidence *incidence)
{
    int32_t nodes = incidence->elements.rows;
    return pattern_build(pattern, pool, nodes, nodes, 14 * (int64_t)nodes, add_earlier_nodes,
                         incidence);
}

/* An element's matrix, whose rows are `pitch` apart. */
typedef struct Stiffness {
    const double *k;
    int pitch;
    double factor;
} Stiffness;

/* The elements lie in so many batches, most of which a range of rows can pass over. */
enum { BATCHES = 2048 };

typedef struct Summing {
    const Mesh *mesh;
    const Symmetric *part;
    ElementSums sums;
    int64_t batch_size;
    int32_t least[BATCHES], most[BATCHES]; /* of a batch's wanted nodes */
} Summing;

KERNEL bool is_summed(const ElementSums *sums, int32_t i, int32_t first, int32_t end)
{
    return (i >= first) & (i < end) & (!sums->is_wanted || sums->is_wanted[i]);
}

KERNEL void add_element(int dofs, const Group *group, const int32_t *node, Stiffness s,
                        const Summing *summing, int32_t first, int32_t end)
{
    const Symmetric *part = summing->part;
    const ElementSums *sums = &summing->sums;
    int b = part->block, corners = group->shape.corners;
    for (int r = 0; r < corners; r++)
        for (int c = 0; c < corners && is_summed(sums, node[r], first, end); c++) {
            int32_t i = node[r], j = node[c];
            const double *from = s.k + r * dofs * s.pitch + c * dofs;
            if (j == i && sums->diagonal) {
                /* Rounding must not make the block differ from its transpose. */
                double *to = sums->diagonal + (int64_t)i * b * b;
                UNROLLED_FOR (int p = 0; p < dofs; p++)
                    UNROLLED_FOR (int q = 0; q <= p; q++)
                        to[q * b + p] = to[p * b + q] += s.factor * from[p * s.pitch + q];
            } else if (j < i && i >= sums->first && i < sums->end) {
                int64_t at = column_search(part->column, part->lower[i], part->lower[i + 1], j);
                double *to = sums->lower + (at - part->lower[sums->first]) * b * b;
                UNROLLED_FOR (int p = 0; p < dofs; p++)
                    UNROLLED_FOR (int q = 0; q < dofs; q++)
                        to[p * b + q] += s.factor * from[p * s.pitch + q];
            }
        }
}

/* A batch's elements in one group. */
typedef struct Walk {
    const Group *group;
    int64_t first, end;
    int64_t before; /* the elements of earlier groups */
} Walk;

/* Goes on to a batch's next group. A walk starts as {mesh->group}, and takes batches in order. */
static bool walk_on(Walk *w, const Summing *s, int64_t batch)
{
    int64_t first = MAX(batch * s->batch_size, w->before + w->end);
    int64_t end = MIN((batch + 1) * s->batch_size, s->mesh->elements);
    if (first >= end)
        return false;
    for (; first >= w->before + w->group->count; w->group++)
        w->before += w->group->count;
    w->first = first - w->before;
    w->end = MIN(w->group->count, end - w->before);
    return true;
}

static int find_spans(const Range *batches, void *data)
{
    Summing *s = data;
    const bool *is_wanted = s->sums.is_wanted;
    Walk w = {s->mesh->group};
    for (int32_t batch = batches->first; batch < batches->end; batch++) {
        int32_t least = INT32_MAX, most = -1;
        while (walk_on(&w, s, batch)) {
            int corners = w.group->shape.corners;
            for (const int32_t *node = w.group->node + w.first * corners,
                               *end = w.group->node + w.end * corners;
                 node < end; node++)
                if (!is_wanted || is_wanted[*node])
                    least = MIN(least, *node), most = MAX(most, *node);
        }
        s->least[batch] = least;
        s->most[batch] = most;
    }
    return SAAMG_OK;
}

static void add_elements(const Summing *summing, Walk w, int32_t first, int32_t end)
{
    const ElementKernels *kernels = ISA_PICK(element_kernels, isa_available(ISA_AUTO));
    const Group *group = w.group;
    int corners = group->shape.corners;
    double computed[BUILT_IN_ORDER * BUILT_IN_ORDER];
    for (int64_t e = w.first; e < w.end; e++) {
        const int32_t *node = group->node + e * corners;
        bool has_part = false;
        for (int a = 0; a < corners; a++)
            has_part |= is_summed(&summing->sums, node[a], first, end);
        if (!has_part)
            continue;
        Stiffness s = {computed, BUILT_IN_ORDER, 1};
        if (group->type == GIVEN_MATRICES)
            s = (Stiffness){group_set(group, e), corners * group->shape.dofs, group->factor[e]};
        else
            kernels->stiffness(group, e, summing->mesh->xyz, computed);
        WITH_SIZE(group->shape.dofs, add_element, group, node, s, summing, first, end);
    }
}

/* An element on the border of two ranges is worked out for both, so that each sum has its terms
 * in the same order on any number of threads. */
static int add_to_range(const Range *rows, void *data)
{
    const Summing *s = data;
    int32_t offset = s->sums.diagonal ? 0 : s->sums.first;
    int32_t first = offset + rows->first, end = offset + rows->end;
    Walk w = {s->mesh->group};
    for (int batch = 0; batch < BATCHES; batch++)
        while (s->least[batch] < end && s->most[batch] >= first && walk_on(&w, s, batch))
            add_elements(s, w, first, end);
    return SAAMG_OK;
}

void mesh_add_to_rows(const Mesh *mesh, const Symmetric *part, ElementSums sums)
{
    Pool nothing = {mesh->halo->route.comm->env};
    Summing s = {mesh, part, sums, mesh->elements / BATCHES + 1};
    parallel_for(&nothing, BATCHES, find_spans, &s);
    parallel_for(&nothing, sums.diagonal ? part->nodes : sums.end - sums.first, add_to_range, &s);
}
