#include "element/mesh_system.h"

#include "element/element_kernels.h"
#include "element/inspection.h"
#include "element/stored.h"
#include "matrix/overflow.h"

#include <math.h>
#include <string.h>

typedef struct MeshRows {
    RowSource source;
    const Mesh *mesh;
    const Assembly *assembly;
    double *arrived; /* the blocks that other ranks' elements add to this one's rows */
} MeshRows;

static int apply_mesh(const MatrixFree *matrix_free, const double *x, double *y)
{
    const Mesh *mesh = matrix_free->mesh;
    const Halo *halo = mesh->halo;
    SCOPED Pool scratch = {halo->route.comm->env};
    double *u, *f;
    TRY(NEW_ZEROED(&scratch, f, (int64_t)halo_extent(halo) * mesh->block));
    TRY(HALO_EXTEND(halo, &scratch, u, x, mesh->block));
    for (int64_t g = 0; g < mesh->groups; g++)
        ISA_PICK(element_kernels, isa_available(ISA_AUTO))
            ->add_forces(&mesh->group[g], mesh->xyz, mesh->block, u, f);
    TRY(halo_add(halo, mesh->block, f));
    memcpy(y, f, (size_t)halo->owned * (size_t)mesh->block * sizeof *y);
    return SAAMG_OK;
}

static void add_rows(const RowSource *source, const Symmetric *a, int32_t first, int32_t end,
                     double *lower, double *remote)
{
    const MeshRows *rows = (const MeshRows *)source;
    mesh_add_to_rows(rows->mesh, &rows->assembly->part, (ElementSums){first, end, lower});
    assembly_add_arrivals(rows->assembly, rows->arrived, a->lower[first], a->lower[end], lower);
    assembly_add_arrivals(rows->assembly, rows->arrived, a->remote[first], a->remote[end], remote);
}

static int check_kinds(const System *system, const Mesh *mesh)
{
    Env *env = system->comm->env;
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        if (group->type != GIVEN_MATRICES && group->shape.dim != system->space->dim)
            return FAIL(env, SAAMG_ERROR_ARGUMENT,
                        "elements of type %d need coordinates in %d dimensions; give them to "
                        "saamg_matrix_set_coordinates first",
                        group->type, group->shape.dim);
    }
    return SAAMG_OK;
}

typedef struct Localizing {
    const Numbering *numbering;
    int32_t *node;
} Localizing;

static int localize_corners(const Range *corners, void *data)
{
    Localizing l = *(Localizing *)data;
    int b = l.numbering->block;
    for (int32_t k = corners->first, end = corners->end; k < end; k++)
        l.node[k] = numbering_local(l.numbering, l.node[k] * b) / b;
    return SAAMG_OK;
}

static int localize_mesh(Mesh *mesh, Pool *pool, const System *system)
{
    const Numbering *numbering = &system->space->numbering;
    mesh->block = numbering->block;
    for (int64_t g = 0; g < mesh->groups && numbering->local; g++)
        TRY(parallel_for(pool, (int32_t)mesh->group[g].count * mesh->group[g].shape.corners,
                         localize_corners, &(Localizing){numbering, mesh->group[g].node}));
    mesh->halo = &numbering->halo;
    if (!system->space->coordinates)
        return SAAMG_OK;
    mesh->dim = system->space->dim;
    TRY(HALO_EXTEND(mesh->halo, pool, mesh->xyz, system->space->coordinates, mesh->dim));
    return mesh_check_shapes(mesh, pool->env);
}

/* Later elements are on the nodes of the first, and keep their pattern. The incidence is left in
 * `pool`, unless that is NULL. */
static int find_pattern(System *system, Mesh *mesh, Pool *pool, Incidence *incidence)
{
    SCOPED Pool scratch = {system->comm->env}, lists = {system->comm->env};
    Bsr given;
    Assembly *assembly;
    if (pool || !system->mesh)
        TRY(mesh_incidence(incidence, pool ? pool : &lists, mesh));
    if (system->mesh) {
        mesh->assembly = system->mesh->assembly;
        return SAAMG_OK;
    }
    TRY(NEW(&system->pattern_pool, assembly, 1));
    mesh->assembly = assembly;
    TRY(mesh_pattern(&given, &scratch, incidence));
    pool_release(&lists);
    system->matrix =
        (Matrix){system->comm, system->space->numbering.nodes, .rows.block = mesh->block};
    return assembly_plan(assembly, &system->matrix, &system->pattern_pool, &given,
                         mesh->halo->ghost_id);
}

/* Keeps only the diagonal blocks, and what other ranks contribute. */
static int leave_unassembled(Matrix *a, Pool *pool, const Mesh *mesh, const Assembly *assembly,
                             bool with_diagonal)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *part = &assembly->part;
    int area = part->block * part->block;
    ElementSums sums = {assembly->owned, part->nodes};
    MeshRows *rows;
    MatrixFree *matrix_free;
    TRY(NEW(pool, rows, 1));
    TRY(NEW(pool, matrix_free, 1));
    TRY(NEW_ZEROED(pool, a->rows.value, (int64_t)part->nodes * area + VALUE_SLACK));
    TRY(NEW_ZEROED(&scratch, sums.lower, (part->lower[sums.end] - part->lower[sums.first]) * area));
    *rows = (MeshRows){{add_rows}, mesh, assembly};
    *matrix_free = (MatrixFree){apply_mesh, mesh};
    sums.diagonal = with_diagonal ? a->rows.value : NULL;
    mesh_add_to_rows(mesh, part, sums);
    TRY(assembly_exchange(assembly, a->rows.value, sums.lower, pool, &rows->arrived));
    assembly_add_arrivals(assembly, rows->arrived, 0, assembly->owned, a->rows.value);
    a->source = &rows->source;
    a->matrix_free = matrix_free;
    return SAAMG_OK;
}

/* Bounds what the caller's own element matrices add to any entry. Built-in ones need no bound, as
 * their largest entries are on the diagonal. */
static double bound_given_entries(const Mesh *mesh)
{
    double bound = 0, size = 0;
    for (int64_t g = 0; g < mesh->groups; g++) {
        const Group *group = &mesh->group[g];
        for (int64_t e = 0; e < group->count && group->type == GIVEN_MATRICES; e++) {
            if (e == 0 || !group->is_shared) {
                const double *set = group_set(group, e);
                size = 0;
#pragma omp simd reduction(+ : size)
                for (int m = 0; m < group->shape.width; m++)
                    size += fabs(set[m]);
            }
            bound += group->factor[e] * size;
        }
    }
    return bound;
}

int system_set_mesh(System *system, const Mesh *added, Pool *pool, bool assembled)
{
    SCOPED Pool scratch = {pool->env};
    double start = clock_seconds();
    Origin origin = assembled ? FROM_ASSEMBLED_MESH : FROM_MESH;
    if (system->space->unknowns.node)
        return FAIL(pool->env, SAAMG_ERROR_ARGUMENT,
                    "a mesh needs whole nodes, not a map of dofs; prescribe unknowns instead of "
                    "deleting them");
    int64_t base = added->base; /* a rank without elements knows none */
    TRY(comm_reduce_integers(system->comm, REDUCE_MAX, 1, &base));
    TRY(system_begin_values(system, origin, (int)base));
    TRY(check_kinds(system, added));
    Mesh *mesh;
    TRY(NEW(pool, mesh, 1));
    *mesh = *added;
    TRY(localize_mesh(mesh, pool, system));
    Incidence incidence;
    TRY(find_pattern(system, mesh, assembled && system->sink.device ? &scratch : NULL, &incidence));
    if (system->mesh && !mesh_has_same_elements(mesh, system->mesh))
        return FAIL(pool->env, SAAMG_ERROR_MISMATCH,
                    "the elements of rank %d are not on the nodes of its first ones; a new mesh "
                    "needs a new matrix",
                    system->comm->rank);

    Matrix a = system->matrix;
    TRY(assembled ? mesh_assemble(&a, pool, mesh, &incidence, &system->sink)
                  : leave_unassembled(&a, pool, mesh, mesh->assembly, true));
    pool_release(&scratch);
    if (!assembled)
        overflow_foresee(bound_given_entries(mesh), system->comm);
    TRY(system_end_values(system, origin, &a, (RowFacts){0}, pool, (int)base, start));
    system->mesh = mesh;
    return SAAMG_OK;
}

int system_take_mesh(System *system, const System *whole)
{
    SCOPED Pool pool = {system->comm->env};
    Mesh *mesh;
    TRY(NEW(&pool, mesh, 1));
    TRY(submesh_create(mesh, &pool, system->comm, &system->space->numbering.nodes, whole->mesh));
    if (whole->matrix.source) {
        TRY(find_pattern(system, mesh, NULL, &(Incidence){0}));
        TRY(leave_unassembled(&system->matrix, &pool, mesh, mesh->assembly, false));
    }
    pool_replace(&system->value_pool, &pool);
    system->mesh = mesh;
    return SAAMG_OK;
}
