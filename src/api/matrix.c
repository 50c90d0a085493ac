/* Creating a matrix and describing it: all but its entries. */
#include "api/decomposition.h"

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
    reduction_init(&(*matrix)->reduced, &(*matrix)->system);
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

/* The import would refuse a definite one for its signs, and advise on a stiffness. */
static int create_like(saamg_matrix *stiffness, saamg_matrix **matrix)
{
    TRY(require_own_space(stiffness));
    TRY(system_require_entries(&stiffness->system));
    TRY(create(stiffness->handle.context, 0, 1, matrix));
    System *system = &(*matrix)->system;
    (*matrix)->stiffness = stiffness;
    stiffness->references++;
    system->space = &stiffness->space;
    system->is_companion = true;
    system->next_kind = SAAMG_INDEFINITE;
    return SAAMG_OK;
}

int saamg_matrix_create_like(saamg_matrix *stiffness, saamg_matrix **matrix)
{
    if (matrix)
        *matrix = NULL;
    int status = ON_HANDLE(stiffness, create_like(stiffness, matrix));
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
    reduction_release(&matrix->reduced);
    system_release(&matrix->system);
    space_release(&matrix->space);
    saamg_matrix_destroy(matrix->stiffness);
    handle_destroy(&matrix->handle);
}

static int set_kind(saamg_matrix *matrix, int kind)
{
    System *system = &matrix->system;
    if (kind < SAAMG_DEFINITE || kind > SAAMG_GENERAL)
        return FAIL(system->comm->env, SAAMG_ERROR_ARGUMENT, "%d is not a saamg_kind", kind);
    TRY(comm_require_same(system->comm, "the kind of matrix", kind));
    if (system->value_version && kind > (int)system->kind) {
        TRY(matrix_recall_values(matrix, system));
        system->kind = (saamg_kind)kind;
        system->value_version++;
    }
    system->next_kind = (saamg_kind)kind;
    return SAAMG_OK;
}

int saamg_matrix_set_kind(saamg_matrix *matrix, int kind)
{
    return ON_HANDLE(matrix, set_kind(matrix, kind));
}

static int ask_for_pattern(System *system)
{
    if (system->value_version && (system->origin != FROM_ENTRIES || system->matrix.matrix_free))
        return FAIL(system->comm->env, SAAMG_ERROR_UNAVAILABLE,
                    "a mesh or an operator cannot take a new pattern; create a new matrix");
    TRY(comm_agree(system->comm));
    system->takes_new_pattern = true;
    return SAAMG_OK;
}

int saamg_matrix_new_pattern(saamg_matrix *matrix)
{
    return ON_HANDLE(matrix, ask_for_pattern(&matrix->system));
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

static int prescribe(saamg_matrix *matrix, int format, int64_t count, const void *unknowns,
                     const double *values)
{
    System *system = &matrix->system;
    Env *env = system->comm->env;
    SCOPED Pool pool = {env};
    double *prescribed;
    bool needs_values = false;
    TRY(require_own_space(matrix));
    TRY(require_format(env, format));
    TRY(require_count(env, count));
    TRY(require_array(env, unknowns, count, "unknowns"));
    TRY(space_read_prescribed(system->space, format, count, unknowns, values, &pool, &prescribed));
    TRY(reduction_foresee_supports(&matrix->reduced, prescribed));
    if (matrix_keeper(matrix, system))
        TRY(system_needs_elimination(system, prescribed, &needs_values));
    if (needs_values)
        TRY(matrix_recall_values(matrix, system));
    TRY(system->value_version ? system_prescribe(system, prescribed) : comm_agree(system->comm));
    SPACE_REPLACE(system->space, prescribed, &pool, prescribed);
    return SAAMG_OK;
}

int saamg_matrix_prescribe(saamg_matrix *matrix, int format, int64_t count, const void *unknowns,
                           const double *values)
{
    return ON_HANDLE(matrix, prescribe(matrix, format, count, unknowns, values));
}

/* y = K x, or the reactions to x under the load f. */
typedef struct ForceCall {
    saamg_matrix *matrix;
    bool are_reactions;
    const double *f, *x;
    double *y;
} ForceCall;

static int find_own_forces(int thread, void *data)
{
    const ForceCall *call = data;
    const Decomposition *keeper = matrix_keeper(call->matrix, &call->matrix->system);
    const System *system = keeper ? decomposition_system(keeper, thread) : &call->matrix->system;
    const Space *space = system->space;
    const char *x_name = call->are_reactions ? "u" : "x";
    SCOPED Pool scratch = {system->comm->env};
    double *motion, *force, *ties = NULL;
    TRY(require_vector(system, call->x, x_name));
    TRY(require_vector(system, call->y, call->are_reactions ? "reactions" : "y"));
    TRY(NEW(&scratch, motion, system_extent(system)));
    TRY(NEW(&scratch, force, numbering_dofs(&space->numbering)));
    TRY(space_gather(space, DISPLACEMENT, x_name, PART_OF(system, call->x), motion));
    if (call->are_reactions) {
        TRY(require_vector(system, call->f, "f"));
        TRY(space_gather(space, FORCE, "f", PART_OF(system, call->f), force));
        if (call->matrix->reduced.is_active) {
            TRY(NEW(&scratch, ties, numbering_dofs(&space->numbering)));
            TRY(reduction_forces(&call->matrix->reduced, force, motion, NULL, ties));
        }
        TRY(reactions_find(system, motion, ties, force));
    } else {
        TRY(supports_multiply(&system->supports, &system->matrix, NULL, motion, force));
    }
    return numbering_scatter(&space->numbering, FORCE, force, PART_OF(system, call->y));
}

/* Wherever the values are. */
static int find_forces(ForceCall call)
{
    TRY(call.are_reactions ? matrix_catch_up(call.matrix)
                           : system_require_entries(&call.matrix->system));
    Decomposition *keeper = matrix_keeper(call.matrix, &call.matrix->system);
    return keeper ? decomposition_run(keeper, find_own_forces, &call) : find_own_forces(0, &call);
}

int saamg_matrix_multiply(saamg_matrix *matrix, const double *x, double *y)
{
    return ON_HANDLE(matrix, find_forces((ForceCall){matrix, false, NULL, x, y}));
}

int saamg_matrix_reactions(saamg_matrix *matrix, const double *f, const double *u,
                           double *reactions)
{
    return ON_HANDLE(matrix, find_forces((ForceCall){matrix, true, f, u, reactions}));
}
