/* Creating a matrix and describing it: all but its entries. */
#include "api/handles.h"

#include "matrix/reactions.h"

static int create(saamg_context *context, int64_t unknowns, int block, saamg_matrix **matrix)
{
    Env *env = &context->env;
    TRY(require_array(env, matrix, 1, "matrix"));
    *matrix = NULL;
    if (unknowns < 0 || block < 1)
        return FAIL(env, SAAMG_ERROR_ARGUMENT, "a matrix cannot have %lld unknowns in blocks of %d",
                    (long long)unknowns, block);
    if (unknowns > MAX_LOCAL)
        return FAIL(env, SAAMG_ERROR_LIMIT,
                    "one rank may have at most %d unknowns, not %lld; use more ranks", MAX_LOCAL,
                    (long long)unknowns);
    if (block > MAX_BLOCK)
        return FAIL(env, SAAMG_ERROR_LIMIT, "a node may have at most %d unknowns, not %d",
                    MAX_BLOCK, block);
    TRY(pool_status(*matrix = handle_create(context, sizeof **matrix)));
    (*matrix)->references = 1;
    space_init(&(*matrix)->space, &context->comm, (int32_t)unknowns, block);
    system_init(&(*matrix)->system, &(*matrix)->space);
    (*matrix)->mesh_pool = (Pool){env};
    additions_reset(&(*matrix)->additions, env);
    return comm_require_same(&context->comm, "the block size", block);
}

int saamg_matrix_create(saamg_context *context, int64_t unknowns, int block, saamg_matrix **matrix)
{
    if (!context)
        return SAAMG_ERROR_ARGUMENT;
    int status = COLLECTIVE(context, create(context, unknowns, block, matrix));
    if (status != SAAMG_OK && matrix) {
        saamg_matrix_destroy(*matrix);
        *matrix = NULL;
    }
    return status;
}

void saamg_matrix_destroy(saamg_matrix *matrix)
{
    if (!matrix || --matrix->references > 0)
        return;
    pool_release(&matrix->additions.pool);
    pool_release(&matrix->mesh_pool);
    system_release(&matrix->system);
    space_release(&matrix->space);
    handle_destroy(&matrix->handle);
}

static int set_ids(System *system, int format, const void *ids)
{
    TRY(require_format(system->comm->env, format));
    TRY(require_vector(system, ids, "ids"));
    return space_set_ids(system->space, format, ids);
}

int saamg_matrix_set_ids(saamg_matrix *matrix, int format, const void *ids)
{
    return ON_HANDLE(matrix, set_ids(&matrix->system, format, ids));
}

static int set_dofs(System *system, int format, const void *nodes, const void *components)
{
    TRY(require_format(system->comm->env, format));
    TRY(require_vector(system, nodes, "nodes"));
    TRY(require_vector(system, components, "components"));
    return space_set_dofs(system->space, format, nodes, components);
}

int saamg_matrix_set_dofs(saamg_matrix *matrix, int format, const void *nodes,
                          const void *components)
{
    return ON_HANDLE(matrix, set_dofs(&matrix->system, format, nodes, components));
}

static int set_coordinates(System *system, int dim, const double *xyz)
{
    TRY(require_vector(system, xyz, "xyz"));
    return space_set_coordinates(system->space, dim, xyz);
}

int saamg_matrix_set_coordinates(saamg_matrix *matrix, int dim, const double *xyz)
{
    return ON_HANDLE(matrix, set_coordinates(&matrix->system, dim, xyz));
}

static int set_node_coordinates(System *system, int format, int dim, int64_t count,
                                const void *nodes, const double *xyz)
{
    Env *env = system->comm->env;
    TRY(require_format(env, format));
    TRY(require_count(env, count));
    TRY(require_array(env, nodes, count, "nodes"));
    TRY(require_array(env, xyz, count, "xyz"));
    return space_set_node_coordinates(system->space, format, dim, count, nodes, xyz);
}

int saamg_matrix_set_node_coordinates(saamg_matrix *matrix, int format, int dim, int64_t count,
                                      const void *nodes, const double *xyz)
{
    return ON_HANDLE(matrix, set_node_coordinates(&matrix->system, format, dim, count, nodes, xyz));
}

static int set_near_nullspace(System *system, int count, const double *vectors)
{
    TRY(require_vector(system, vectors, "vectors"));
    return space_set_modes(system->space, count, vectors);
}

int saamg_matrix_set_near_nullspace(saamg_matrix *matrix, int count, const double *vectors)
{
    return ON_HANDLE(matrix, set_near_nullspace(&matrix->system, count, vectors));
}

static int prescribe(System *system, int format, int64_t count, const void *unknowns,
                     const double *values)
{
    Env *env = system->comm->env;
    TRY(require_format(env, format));
    TRY(require_count(env, count));
    TRY(require_array(env, unknowns, count, "unknowns"));
    return system_prescribe(system, format, count, unknowns, values);
}

int saamg_matrix_prescribe(saamg_matrix *matrix, int format, int64_t count, const void *unknowns,
                           const double *values)
{
    return ON_HANDLE(matrix, prescribe(&matrix->system, format, count, unknowns, values));
}

/* y = K x, or if there is an f, the reactions to x. */
static int find_forces(const System *system, bool reactions, const double *f, const double *x,
                       double *y)
{
    SCOPED Pool scratch = {system->comm->env};
    double *motion, *force;
    TRY(system_require_entries(system));
    TRY(require_vector(system, x, reactions ? "u" : "x"));
    TRY(require_vector(system, y, reactions ? "reactions" : "y"));
    TRY(NEW(&scratch, motion, system_extent(system)));
    TRY(NEW(&scratch, force, numbering_dofs(&system->space->numbering)));
    TRY(space_gather(system->space, DISPLACEMENT, reactions ? "u" : "x", x, motion));
    if (reactions) {
        TRY(require_vector(system, f, "f"));
        TRY(space_gather(system->space, FORCE, "f", f, force));
        TRY(reactions_find(system, motion, force));
    } else {
        TRY(supports_multiply(&system->supports, &system->matrix, motion, force));
    }
    return numbering_scatter(&system->space->numbering, FORCE, force, y);
}

int saamg_matrix_multiply(saamg_matrix *matrix, const double *x, double *y)
{
    return ON_HANDLE(matrix, find_forces(&matrix->system, false, NULL, x, y));
}

int saamg_matrix_reactions(saamg_matrix *matrix, const double *f, const double *u,
                           double *reactions)
{
    return ON_HANDLE(matrix, find_forces(&matrix->system, true, f, u, reactions));
}
