/* Who has which unknown, the supports and the load, and how right an answer is. */
#include "support/problem.h"

#include "support/must.h"
#include "support/prng.h"
#include "support/reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool needs_map(const Form *form)
{
    return form->order != ORDER_NODE_MAJOR || form->held == HELD_DELETED;
}

static bool needs_ids(const Form *form)
{
    return form->own_ids || form->share != SHARE_NOTHING;
}

bool form_is_valid(const Form *form)
{
    bool local_columns = form->format & SAAMG_LOCAL_COLUMNS;
    if (form->part != PART_FULL && (form->held == HELD_UNIT_ROWS || form->storage == BY_ELEMENTS))
        return false;
    if (local_columns && (form->share == SHARE_NOTHING || form->storage > BY_BSR))
        return false;
    if (form->storage == BY_BSR && (needs_map(form) || (needs_ids(form) && !local_columns)))
        return false;
    return form->order != ORDER_SCATTERED || form->share == SHARE_NOTHING;
}

static void choose_owners(Problem *problem, Prng *prng)
{
    const Model *model = problem->model;
    const Form *form = &problem->form;
    int ranks = problem->team->size, row = 0;
    for (int rank = 0; rank < ranks; rank++) {
        double reach = (rank + 1.0) / ranks;
        if (rank == ranks - 1 || form->split == SPLIT_ALL_ON_FIRST)
            reach = 1;
        else if (form->split == SPLIT_FIRST_EMPTY)
            reach = rank / (ranks - 1.0);
        else if (form->split == SPLIT_RANDOM)
            reach = fmin(1, prng_uniform(prng, 0, 2 * reach));
        for (; row < (int)(reach * model->nodes) * model->block + (form->cuts_nodes && reach < 1);
             row++)
            problem->owner[row] = form->order == ORDER_SCATTERED ? prng_below(prng, ranks) : rank;
    }
}

/* Which nodes this rank has on account of its elements. */
static bool *shared_nodes(const Problem *problem)
{
    const Model *model = problem->model;
    int claimants =
        problem->form.share == SHARE_HALO ? model->corners : problem->form.share == SHARE_BORDERS;
    bool *has = must_alloc(model->nodes, sizeof *has);
    for (int element = 0; element < model->elements; element++) {
        const int *cell = &model->cells[element * model->corners];
        for (int a = 0; a < claimants; a++)
            for (int b = 0; b < model->corners; b++)
                has[cell[b]] |= problem->owner[cell[a] * model->block] == problem->team->rank;
    }
    return has;
}

static int *unknowns_in_order(const Problem *problem, Prng *prng)
{
    const Model *model = problem->model;
    int *order = prng_permutation(prng, model->unknowns);
    for (int k = 0; k < model->unknowns; k++)
        if (problem->form.order == ORDER_NODE_MAJOR)
            order[k] = k;
        else if (problem->form.order == ORDER_COMPONENT_MAJOR)
            order[k] = k % model->nodes * model->block + k / model->nodes;
    return order;
}

static int64_t far_apart(const Form *form, int number)
{
    return 7 + number * (form->format & SAAMG_INDICES_64 ? INT64_C(5000000029) : 1009);
}

static void number_unknowns(Problem *problem, Prng *prng)
{
    const Model *model = problem->model;
    const Form *form = &problem->form;
    int *order = unknowns_in_order(problem, prng), *label = prng_permutation(prng, model->unknowns);
    bool *has = shared_nodes(problem);
    for (int row = 0; row < model->unknowns; row++)
        problem->id[row] = problem->place[row] = -1;
    for (int rank = 0, next = 0; rank < problem->team->size; rank++)
        for (int k = 0; k < model->unknowns; k++) {
            int row = order[k];
            if (problem->owner[row] == rank && !(form->held == HELD_DELETED && model->fixed[row]))
                problem->id[row] = form->own_ids ? far_apart(form, label[row]) : next++;
        }
    for (int k = 0; k < model->unknowns; k++) {
        int row = order[k];
        bool owned = problem->owner[row] == problem->team->rank;
        if (problem->id[row] < 0 || !(owned || has[row / model->block]))
            continue;
        problem->place[row] = problem->count;
        problem->unknown[problem->count++] = row;
        problem->weight[row] = owned || form->share == SHARE_BORDERS;
    }
    double *sharers = must_copy(problem->weight, model->unknowns, sizeof *sharers);
    team_reduce(problem->team, MPI_SUM, model->unknowns, sharers);
    for (int row = 0; row < model->unknowns; row++)
        problem->weight[row] /= fmax(sharers[row], 1);
    free(sharers);
    free(has);
    free(label);
    free(order);
}

void *form_integers(int format, bool wide, int count, const int64_t *values)
{
    if (count == 0)
        return NULL;
    void *copy = must_alloc(count, wide ? sizeof(int64_t) : sizeof(int32_t));
    int base = format & SAAMG_ONE_BASED ? 1 : 0;
    for (int k = 0; k < count; k++)
        if (wide)
            ((int64_t *)copy)[k] = values[k] + base;
        else
            ((int32_t *)copy)[k] = (int32_t)(values[k] + base);
    return copy;
}

static void *indices(const Problem *problem, int count, const int64_t *values)
{
    int format = problem->form.format;
    return form_integers(format, format & SAAMG_INDICES_64, count, values);
}

static void give_ids(const Problem *problem)
{
    int64_t *ids = must_alloc(problem->count, sizeof *ids);
    for (int k = 0; k < problem->count; k++)
        ids[k] = problem->id[problem->unknown[k]];
    void *given = indices(problem, problem->count, ids);
    CHECK_ON(problem->team->context,
             saamg_matrix_set_ids(problem->matrix, problem->form.format, given));
    free(given);
    free(ids);
}

static int64_t node_id(const Problem *problem, int node)
{
    return problem->form.own_ids ? far_apart(&problem->form, problem->model->nodes - node) : node;
}

static void give_map(const Problem *problem)
{
    int count = problem->count, block = problem->model->block;
    int64_t *map = must_alloc(count, 2 * sizeof *map);
    for (int k = 0; k < count; k++) {
        map[k] = node_id(problem, problem->unknown[k] / block);
        map[count + k] = problem->unknown[k] % block;
    }
    void *nodes = indices(problem, count, map), *components = indices(problem, count, map + count);
    CHECK_ON(problem->team->context,
             saamg_matrix_set_dofs(problem->matrix, problem->form.format, nodes, components));
    free(components);
    free(nodes);
    free(map);
}

/* With a map, the nodes are dealt out with no regard to who has them, and all give the last. */
static void give_coordinates(const Problem *problem)
{
    const Model *model = problem->model;
    const Team *team = problem->team;
    bool mapped = needs_map(&problem->form);
    int count = 0, dim = model->dim;
    int64_t *ids = must_alloc(model->nodes, sizeof *ids);
    double *xyz = must_alloc(model->nodes, dim * sizeof *xyz);
    for (int node = 0; node < model->nodes; node++) {
        bool dealt = node % team->size == team->rank || node == model->nodes - 1;
        if (mapped ? !dealt : problem->place[node * model->block] < 0)
            continue;
        for (int i = 0; i < dim; i++)
            xyz[count * dim + i] = model->xyz[node * dim + i];
        ids[count++] = node_id(problem, node);
    }
    void *nodes = indices(problem, count, ids);
    if (mapped)
        CHECK_ON(team->context, saamg_matrix_set_node_coordinates(
                                    problem->matrix, problem->form.format, dim, count, nodes, xyz));
    else
        CHECK_ON(team->context,
                 saamg_matrix_set_coordinates(problem->matrix, dim, count ? xyz : NULL));
    free(nodes);
    free(xyz);
    free(ids);
}

static void give_prescribed(const Problem *problem)
{
    int64_t *places = must_alloc(problem->count, sizeof *places);
    double *values = must_alloc(problem->count, sizeof *values);
    int count = 0;
    for (int k = 0; k < problem->count; k++)
        if (problem->model->fixed[problem->unknown[k]]) {
            values[count] = problem->settled[problem->unknown[k]];
            places[count++] = k;
        }
    void *given = indices(problem, count, places);
    CHECK_ON(problem->team->context,
             saamg_matrix_prescribe(problem->matrix, problem->form.format, count, given,
                                    problem->form.settlement != 0 ? values : NULL));
    free(given);
    free(values);
    free(places);
}

void problem_restate(Problem *problem)
{
    const Model *model = problem->model;
    const Form *form = &problem->form;
    for (int row = 0; row < model->unknowns; row++)
        problem->settled[row] = model->fixed[row] * form->settlement * (1 + 0.3 * sin(row));
    reference_multiply(&problem->whole, problem->settled, problem->reduced);
    for (int row = 0; row < model->unknowns; row++)
        problem->reduced[row] = model->fixed[row] ? 0 : model->load[row] - problem->reduced[row];

    bool moved = form->held == HELD_ZEROED || form->held == HELD_UNIT || form->held == HELD_DELETED;
    for (int k = 0; k < problem->count; k++) {
        int row = problem->unknown[k];
        double force = moved ? problem->reduced[row] : model->load[row];
        force += problem_spring(problem, row) * problem->settled[row];
        problem->f[k] = problem->weight[row] * force;
    }
    if (form->held == HELD_PRESCRIBED)
        give_prescribed(problem);
    free(problem->exact);
    problem->exact = NULL;
}

void problem_update(Problem *problem)
{
    model_rows_free(&problem->whole);
    problem->whole = model_rows(problem->model, 0, problem->model->nodes, false);
    CHECK_ON(problem->team->context, problem_give_entries(problem));
    problem_restate(problem);
}

Problem problem_create(const Team *team, const Model *model, Form form)
{
    if (!form_is_valid(&form))
        give_up("the choices of this form do not go together");
    int unknowns = model->unknowns;
    Problem problem = {.team = team,
                       .model = model,
                       .form = form,
                       .owner = must_alloc(unknowns, sizeof(int)),
                       .place = must_alloc(unknowns, sizeof(int)),
                       .id = must_alloc(unknowns, sizeof(int64_t)),
                       .weight = must_alloc(unknowns, sizeof(double)),
                       .settled = must_alloc(unknowns, sizeof(double)),
                       .reduced = must_alloc(unknowns, sizeof(double)),
                       .unknown = must_alloc(unknowns, sizeof(int))};
    Prng prng = {form.seed};
    choose_owners(&problem, &prng);
    number_unknowns(&problem, &prng);
    if (problem.count > 0) {
        problem.f = must_alloc(problem.count, sizeof(double));
        problem.u = must_alloc(problem.count, sizeof(double));
    }
    saamg_matrix *matrix;
    CHECK_ON(team->context, saamg_matrix_create(team->context, problem.count,
                                                form.is_bare ? 1 : model->block, &matrix));
    problem.matrix = matrix;
    if (form.prepared)
        team_prepare(team, matrix, form.prepared);
    if (needs_ids(&form))
        give_ids(&problem);
    if (needs_map(&form) && !form.is_bare)
        give_map(&problem);
    problem_update(&problem);
    if (model->stiffness != model_diffusion_stiffness && !form.is_bare)
        give_coordinates(&problem);
    return problem;
}

void problem_free(Problem *problem)
{
    void *arrays[] = {problem->owner,   problem->place,   problem->id,    problem->weight,
                      problem->settled, problem->reduced, problem->exact, problem->unknown,
                      problem->f,       problem->u};
    for (int k = 0; k < LENGTH(arrays); k++)
        free(arrays[k]);
    model_rows_free(&problem->whole);
    saamg_matrix_destroy(problem->matrix);
}

static double *gather(const Problem *problem, const double *local, bool sum)
{
    double *whole = must_alloc(problem->model->unknowns, sizeof *whole);
    for (int k = 0; k < problem->count; k++)
        if (sum || problem->owner[problem->unknown[k]] == problem->team->rank)
            whole[problem->unknown[k]] = local[k];
    team_reduce(problem->team, MPI_SUM, problem->model->unknowns, whole);
    return whole;
}

double *problem_gather_motion(const Problem *problem, const double *u)
{
    return gather(problem, u, false);
}

double *problem_gather_force(const Problem *problem, const double *f)
{
    return gather(problem, f, true);
}

double *problem_pick(const Problem *problem, const double *whole)
{
    double *local = must_alloc(problem->count, sizeof *local);
    for (int k = 0; k < problem->count; k++)
        local[k] = whole[problem->unknown[k]];
    return local;
}

const double *problem_exact(Problem *problem)
{
    if (problem->exact)
        return problem->exact;
    ModelRows supported = model_share(problem->model, 0, 1);
    problem->exact = reference_solve(&supported, problem->reduced);
    for (int row = 0; row < supported.count; row++)
        problem->exact[row] += problem->settled[row];
    model_rows_free(&supported);
    return problem->exact;
}

double problem_error(Problem *problem, const double *u)
{
    const double *exact = problem_exact(problem);
    double *own = problem_pick(problem, exact), error = reference_distance(problem->count, u, own);
    free(own);
    return error / reference_largest(problem->model->unknowns, exact);
}

double problem_residual(const Problem *problem, const double *u)
{
    const Model *model = problem->model;
    double *motion = problem_gather_motion(problem, u), squares = 0;
    double *force = must_alloc(model->unknowns, sizeof *force);
    for (int row = 0; row < model->unknowns; row++)
        if (model->fixed[row])
            motion[row] = 0;
    reference_multiply(&problem->whole, motion, force);
    for (int row = 0; row < model->unknowns; row++)
        if (!model->fixed[row])
            squares += pow(problem->reduced[row] - force[row], 2);
    free(force);
    free(motion);
    return sqrt(squares / reference_dot(model->unknowns, problem->reduced, problem->reduced));
}

int problem_solve_with(Problem *problem, saamg_solver *solver)
{
    for (int k = 0; k < problem->count; k++)
        problem->u[k] = NAN;
    CHECK_ON(problem->team->context, saamg_solver_solve(solver, problem->f, problem->u));
    CHECK_EQUAL(figure_of(solver, "converged"), 1);
    CHECK_AT_MOST(problem_error(problem, problem->u), 1e-6);
    return (int)figure_of(solver, "iterations");
}

int problem_solve(Problem *problem, const char *settings, int levels)
{
    char all[256];
    snprintf(all, sizeof all, DEEP "%s", settings);
    saamg_solver *solver = team_solver(problem->team, problem->matrix, all);
    CHECK_AT_LEAST(figure_of(solver, "levels"), levels);
    int iterations = problem_solve_with(problem, solver);
    saamg_solver_destroy(solver);
    return iterations;
}
