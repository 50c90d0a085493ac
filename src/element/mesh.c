#include "element/mesh.h"

#include "base/finite.h"
#include "element/scalar.h"
#include "import/symmetry.h"
#include "space/format.h"

#include <string.h>

/* What is wrong with a built-in element's properties, or NULL. */
static const char *fault_of_properties(int type, const double *property)
{
    int positive_end = type == SAAMG_BEAM ? BEAM_Y : shape_of(type).width;
    double nu = property[POISSON];
    if (!(property[YOUNG] > 0))
        return "a Young's modulus that is not positive";
    if (!(nu > -1 &&
          (nu < 0.5 || (nu == 0.5 && (type == SAAMG_TRIANGLE_PLANE_STRESS || type == SAAMG_BEAM)))))
        return "a Poisson's ratio that is not between -1 and 0.5";
    if (property[DENSITY] < 0)
        return "a negative density";
    for (int k = DENSITY + 1; k < positive_end; k++)
        if (!(property[k] > 0))
            return type == SAAMG_BEAM ? "an area, inertia or torsion constant that is not positive"
                                      : "a depth that is not positive";
    return NULL;
}

/* Likewise for a given matrix, which it makes exactly symmetric. */
static const char *fault_of_matrix(int order, double *k)
{
    for (int p = 0; p < order; p++)
        for (int q = 0; q < p; q++) {
            double *lower = &k[p * order + q], *upper = &k[q * order + p];
            double size = sqrt(fabs(k[p * order + p])) * sqrt(fabs(k[q * order + q]));
            if (fabs(*lower - *upper) > SYMMETRY_TOLERANCE * size)
                return "a matrix that is not symmetric";
            *lower = *upper = 0.5 * *lower + 0.5 * *upper;
        }
    return NULL;
}

static int refuse(const Mesh *mesh, Env *env, int status, int64_t element, const char *fault)
{
    return FAIL(env, status, "element %lld of rank %d has %s",
                as_given(mesh->elements + element, mesh->base), mesh->rank, fault);
}

typedef struct Copying {
    const Mesh *mesh;
    const Addition *addition;
    int32_t nodes, *node;
    double *set;
} Copying;

static int copy_sets(const Range *sets, void *data)
{
    const Copying *c = data;
    const Addition *a = c->addition;
    Env *env = sets->pool->env;
    int64_t width = a->shape.width;
    bool is_given = a->type == GIVEN_MATRICES;
    for (int64_t k = sets->first; k < sets->end; k++) {
        double *set = c->set + k * width;
        memcpy(set, a->values + k * width, (size_t)width * sizeof *set);
        if (!are_finite(width, set))
            return refuse(c->mesh, env, SAAMG_ERROR_INPUT, k, "a number that is not finite");
        const char *fault = is_given ? fault_of_matrix(a->shape.corners * a->shape.dofs, set)
                                     : fault_of_properties(a->type, set);
        if (fault)
            return refuse(c->mesh, env, is_given ? SAAMG_ERROR_NOT_SYMMETRIC : SAAMG_ERROR_INPUT, k,
                          fault);
    }
    return SAAMG_OK;
}

static int copy_nodes(const Range *corners, void *data)
{
    Copying c = *(Copying *)data;
    const Mesh *mesh = c.mesh;
    Addition a = *c.addition;
    for (int64_t k = corners->first, end = corners->end; k < end; k++) {
        int64_t node = read_index(a.nodes, a.format, k);
        if (node < 0 || node >= c.nodes)
            return FAIL(corners->pool->env, SAAMG_ERROR_INPUT,
                        "element %lld of rank %d has node %lld, which is not from %d to %lld",
                        as_given(mesh->elements + k / a.shape.corners, mesh->base), mesh->rank,
                        as_given(node, mesh->base), mesh->base, as_given(c.nodes - 1, mesh->base));
        c.node[k] = (int32_t)node;
    }
    return SAAMG_OK;
}

/* Elements often come a few at a time, which is not worth waking the threads for. */
static int copy_all(Pool *pool, int64_t count, int (*copy)(const Range *, void *), Copying *c)
{
    enum { FEWEST = 4096 };
    return count < FEWEST ? copy(&(Range){0, 0, (int32_t)count, pool}, c)
                          : parallel_for(pool, (int32_t)count, copy, c);
}

static int copy_factors(const Mesh *mesh, Env *env, const Addition *a, double *factor)
{
    for (int64_t k = 0; k < a->count; k++) {
        factor[k] = a->factors ? a->factors[k] : 1;
        if (!(factor[k] >= 0 && isfinite(factor[k])))
            return refuse(mesh, env, SAAMG_ERROR_INPUT, k,
                          "a factor that is negative or not finite");
    }
    return SAAMG_OK;
}

/* Elements that come one by one end up in one group, which is what the kernels need to be fast. */
static int find_group(Group **found, Mesh *mesh, Pool *pool, const Addition *a)
{
    bool is_shared = a->sets < a->count;
    Group *last = *found = mesh->groups ? &mesh->group[mesh->groups - 1] : NULL;
    if (last && !is_shared && !last->is_shared && last->type == a->type &&
        memcmp(&last->shape, &a->shape, sizeof a->shape) == 0)
        return SAAMG_OK;
    TRY(RESERVE(pool, mesh->group, mesh->capacity, mesh->groups + 1));
    *found = &mesh->group[mesh->groups++];
    **found = (Group){a->type, a->shape, .is_shared = is_shared};
    return SAAMG_OK;
}

int mesh_add(Mesh *mesh, Pool *pool, const Addition *a, int32_t nodes)
{
    Env *env = pool->env;
    Shape shape = a->shape;
    mesh->base = format_base(a->format);
    if (a->count == 0)
        return SAAMG_OK;
    if (a->sets != 1 && a->sets != a->count)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "%lld elements need one set or as many, not %lld",
                    (long long)a->count, (long long)a->sets);
    Group *group;
    TRY(find_group(&group, mesh, pool, a));
    int64_t old = group->count;
    if (a->count > MAX_LOCAL / shape.corners - old)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "one rank's elements of a kind may have %d corners in all; use more ranks",
                    MAX_LOCAL);
    TRY(RESERVE(pool, group->node, group->node_capacity, (old + a->count) * shape.corners));
    TRY(RESERVE(pool, group->set, group->set_capacity, (old + a->sets) * shape.width));
    Copying c = {mesh, a, nodes, group->node + old * shape.corners, group->set + old * shape.width};
    TRY(copy_all(pool, a->count * shape.corners, copy_nodes, &c));
    TRY(copy_all(pool, a->sets, copy_sets, &c));
    if (a->type == GIVEN_MATRICES) {
        TRY(RESERVE(pool, group->factor, group->factor_capacity, old + a->count));
        TRY(copy_factors(mesh, env, a, group->factor + old));
    }
    group->count += a->count;
    mesh->elements += a->count;
    return SAAMG_OK;
}

bool mesh_has_same_elements(const Mesh *mesh, const Mesh *other)
{
    if (mesh->elements != other->elements)
        return false;
    const Group *b = other->group;
    int64_t at = 0;
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *a = &mesh->group[g];
        /* The two may be grouped differently. */
        for (int64_t k = 0, corners = a->shape.corners, run; k < a->count; k += run, at += run) {
            if (at == b->count)
                b++, at = 0;
            run = MIN(a->count - k, b->count - at);
            if (b->shape.corners != corners ||
                memcmp(a->node + k * corners, b->node + at * corners,
                       (size_t)(run * corners) * sizeof *a->node) != 0)
                return false;
        }
    }
    return true;
}
