#include "element/rows.h"

#include "element/element_kernels.h"

/* An element at a node. */
typedef struct Incident {
    int32_t group, element;
} Incident;

typedef struct Incidence {
    const Mesh *mesh;
    const int64_t *start; /* [nodes + 1] */
    const Incident *incident;
} Incidence;

static int add_earlier_nodes(PatternBuilder *builder, int32_t i, const void *incidence)
{
    const Incidence *in = incidence;
    int32_t earlier[MAX_ORDER];
    for (int64_t k = in->start[i]; k < in->start[i + 1]; k++) {
        const Group *group = &in->mesh->group[in->incident[k].group];
        int corners = group->shape.corners, count = 0;
        for (int a = 0; a < corners; a++) {
            earlier[count] = group->node[in->incident[k].element * corners + a];
            count += earlier[count] < i;
        }
        TRY(builder_add(builder, earlier, count));
    }
    return SAAMG_OK;
}

int mesh_pattern(Bsr *pattern, Pool *pool, const Mesh *mesh)
{
    SCOPED Pool scratch = {pool->env};
    int32_t nodes = halo_extent(mesh->halo);
    int64_t *start;
    Incident *incident;
    TRY(NEW_ZEROED(&scratch, start, nodes + 1));
    for (int32_t g = 0; g < mesh->groups; g++)
        for (int64_t k = 0; k < mesh->group[g].count * mesh->group[g].shape.corners; k++)
            start[mesh->group[g].node[k] + 1]++;
    TRY(NEW(&scratch, incident, offsets_for_filling(start, nodes)));
    for (int32_t g = 0; g < mesh->groups; g++)
        for (int32_t e = 0, corners = mesh->group[g].shape.corners; e < mesh->group[g].count; e++)
            for (int a = 0; a < corners; a++)
                incident[start[mesh->group[g].node[e * corners + a] + 1]++] = (Incident){g, e};
    return pattern_build(pattern, pool, nodes, nodes, 14 * (int64_t)nodes, add_earlier_nodes,
                         &(Incidence){mesh, start, incident});
}

/* An element's matrix, whose rows are `pitch` apart. */
typedef struct Stiffness {
    const double *k;
    int pitch;
    double factor;
} Stiffness;

typedef struct Summing {
    const Mesh *mesh;
    const Symmetric *part;
    ElementSums sums;
} Summing;

KERNEL void add_element(int dofs, const Group *group, const int32_t *node, Stiffness s,
                        const Summing *summing, int32_t first, int32_t end)
{
    const Symmetric *part = summing->part;
    const ElementSums *sums = &summing->sums;
    int b = part->block, corners = group->shape.corners;
    for (int r = 0; r < corners; r++)
        for (int c = 0; c < corners && node[r] >= first && node[r] < end; c++) {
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

/* An element on the border of two ranges is worked out for both, so that each sum has its terms
 * in the same order on any number of threads. */
static int add_to_range(const Range *rows, void *data)
{
    const Summing *summing = data;
    const Mesh *mesh = summing->mesh;
    int32_t offset = summing->sums.diagonal ? 0 : summing->sums.first;
    int32_t first = offset + rows->first, end = offset + rows->end;
    const ElementKernels *kernels = ISA_PICK(element_kernels, isa_available(ISA_AUTO));
    double computed[BUILT_IN_ORDER * BUILT_IN_ORDER];
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        int corners = group->shape.corners;
        for (int64_t e = 0; e < group->count; e++) {
            const int32_t *node = group->node + e * corners;
            bool has_part = false;
            for (int a = 0; a < corners; a++)
                has_part |= (node[a] >= first) & (node[a] < end);
            if (!has_part)
                continue;
            Stiffness s = {computed, BUILT_IN_ORDER, 1};
            if (group->type == GIVEN_MATRICES)
                s = (Stiffness){group_set(group, e), corners * group->shape.dofs, group->factor[e]};
            else
                kernels->stiffness(group, e, mesh->xyz, computed);
            WITH_SIZE(group->shape.dofs, add_element, group, node, s, summing, first, end);
        }
    }
    return SAAMG_OK;
}

void mesh_add_to_rows(const Mesh *mesh, const Symmetric *part, ElementSums sums)
{
    parallel_for(&(Pool){mesh->halo->route.comm->env},
                 sums.diagonal ? part->nodes : sums.end - sums.first, add_to_range,
                 &(Summing){mesh, part, sums});
}
