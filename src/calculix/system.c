#include "system.h"

#include "job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void system_release(System *system)
{
    saamg_solver_destroy(system->solver);
    saamg_matrix_destroy(system->matrix);
    saamg_options_destroy(system->options);
    free(system->nodes);
    free(system->components);
    *system = (System){0};
}

static bool has_unknowns(const System *system, const Unknowns *unknowns)
{
    size_t bytes = (size_t)unknowns->count * sizeof(int);
    if (!system->matrix || system->count != unknowns->count || system->block != unknowns->block)
        return false;
    if (!system->nodes || !unknowns->nodes)
        return system->nodes == unknowns->nodes;
    return memcmp(system->nodes, unknowns->nodes, bytes) == 0 &&
           memcmp(system->components, unknowns->components, bytes) == 0;
}

/* Shift and invert wants the huge answers of a matrix that is all but singular, as a free body's.
 */
static int create_options(System *system, bool is_shifted)
{
    TRY(saamg_options_create(job_context(), &system->options));
    if (is_shifted)
        TRY(saamg_options_set(system->options, "accuracy", "backward"));
    job_set_options(system->options);
    system->is_shifted = is_shifted;
    return SAAMG_OK;
}

static int create_matrix(System *system, const Unknowns *unknowns)
{
    size_t bytes = (size_t)unknowns->count * sizeof(int);
    TRY(saamg_matrix_create(job_context(), unknowns->count, unknowns->block, &system->matrix));
    TRY(saamg_matrix_prepare(system->matrix, system->options));
    if (unknowns->nodes) {
        TRY(saamg_matrix_set_dofs(system->matrix, SAAMG_ONE_BASED, unknowns->nodes,
                                  unknowns->components));
        system->nodes = job_copy(unknowns->nodes, bytes);
        system->components = job_copy(unknowns->components, bytes);
    }
    system->count = unknowns->count;
    system->block = unknowns->block;
    return SAAMG_OK;
}

int system_set_matrix(System *system, const Columns *columns, const Unknowns *unknowns)
{
    bool is_shifted = columns->shift != 0;
    if (!has_unknowns(system, unknowns) || system->is_shifted != is_shifted) {
        system_release(system);
        TRY(create_options(system, is_shifted));
        TRY(create_matrix(system, unknowns));
    }
    system->has_new_entries = true;
    TRY(columns_give(columns, system->matrix));
    if (!unknowns->nodes)
        return SAAMG_OK;
    return saamg_matrix_set_node_coordinates(system->matrix, SAAMG_ONE_BASED, 3, unknowns->count,
                                             unknowns->nodes, unknowns->xyz);
}

static double number(const System *system, const char *name)
{
    double value = 0;
    saamg_statistics_get(saamg_solver_statistics(system->solver), name, 0, &value);
    return value;
}

static const char *text(const System *system, const char *name)
{
    const char *value = "";
    saamg_statistics_get_text(saamg_solver_statistics(system->solver), name, 0, &value);
    return value;
}

static void report(const System *system, bool is_first)
{
    printf(" saamg: %d unknowns, %s, %.0f iterations, residual %.1e, %s, %.0f threads, ",
           system->count, text(system, "method"), number(system, "iterations"),
           number(system, "residual"), text(system, "backend"), number(system, "threads"));
    if (system->has_new_entries)
        printf("%s %.3f s, ", is_first ? "set-up" : "update", number(system, "setup_s"));
    printf("solve %.3f s%s\n", number(system, "solve_s"),
           number(system, "singular") != 0 ? ", singular" : "");
}

/* The library renews the set-up as far as the new entries call for. */
int system_solve(System *system, double *b)
{
    bool is_first = !system->solver;
    job_write_system(system->matrix, b);
    if (is_first)
        TRY(saamg_solver_create(system->matrix, system->options, &system->solver));
    TRY(saamg_solver_solve(system->solver, b, b));
    report(system, is_first);
    system->has_new_entries = false;
    return SAAMG_OK;
}
