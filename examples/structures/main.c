/* Three structures, from the mesh to a file for ParaView.
 *
 *     mpiexec -n 2 structures lbeam --div 8 --vtk lbeam.vtk
 *
 * Each rank makes a slice of the mesh, as if it had read a stretch of a file, and the partition
 * turns the slices into compact parts. No rank ever has the whole. */
#include "report.h"
#include "vtk.h"
#include "world.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Share mesh_and_partition(const Structure *structure, int div, Results *results)
{
    Mesh slice = {structure->dim, structure->corners};
    structure->generate(&slice, div);
    results->elements = world_reduce((double)slice.elements, MPI_SUM);
    results->mesh_s = world_lap();
    Share share = share_create(&slice);
    mesh_free(&slice);
    results->partition_s = world_lap();
    return share;
}

static void support(saamg_matrix *matrix, const Mesh *mesh)
{
    int32_t *held = allocate(mesh->nodes * mesh->dim, sizeof *held), count = 0;
    for (int32_t k = 0; k < mesh->nodes * mesh->dim; k++)
        if (mesh->held[k] != 0)
            held[count++] = k;
    check(saamg_matrix_prescribe(matrix, 0, count, held, NULL));
    free(held);
}

static saamg_matrix *stiffness(const Arguments *arguments, const Share *share)
{
    const Structure *structure = arguments->structure;
    const Mesh *mesh = &share->mesh;
    saamg_matrix *matrix;
    check(saamg_matrix_create(world.context, mesh->nodes * mesh->dim, mesh->dim, &matrix));
    check(saamg_matrix_prepare(matrix, arguments->options));
    check(saamg_matrix_set_ids(matrix, 0, share->id));
    check(saamg_matrix_set_coordinates(matrix, mesh->dim, mesh->xyz));
    support(matrix, mesh);
    check_local(saamg_matrix_add_mesh(matrix, 0, structure->element, mesh->elements, mesh->cell, 1,
                                      structure->properties));
    check(saamg_matrix_use_mesh(matrix, arguments->storage));
    return matrix;
}

/* A solve that runs out of iterations still has figures to report. */
static void solve(saamg_solver *solver, const Mesh *mesh, double *u, Results *results)
{
    results->status = saamg_solver_solve(solver, mesh->load, u);
    snprintf(results->message, sizeof results->message, "%s", saamg_context_message(world.context));
    if (results->status != SAAMG_NOT_CONVERGED)
        check(results->status);
}

/* Forces on a shared node add up over the ranks, so each rank sums over all its nodes. */
static void sum_over_nodes(saamg_matrix *matrix, const Mesh *mesh, const double *u,
                           Results *results)
{
    double *reactions = allocate(mesh->nodes * mesh->dim, sizeof *reactions);
    double work = 0, farthest = 0, load[3] = {0}, reaction[3] = {0};
    check(saamg_matrix_reactions(matrix, mesh->load, u, reactions));
    for (int64_t node = 0, k = 0; node < mesh->nodes; node++) {
        double square = 0;
        for (int d = 0; d < mesh->dim; d++, k++) {
            work += mesh->load[k] * u[k];
            load[d] += mesh->load[k];
            reaction[d] += reactions[k];
            square += u[k] * u[k];
        }
        farthest = fmax(farthest, square);
    }
    free(reactions);
    results->compliance = world_reduce(work, MPI_SUM);
    results->max_displacement = sqrt(world_reduce(farthest, MPI_MAX));
    MPI_Allreduce(load, results->load, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Allreduce(reaction, results->reaction, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* One value an element, for the caller to free. */
static double *von_mises_stress(saamg_matrix *matrix, const Mesh *mesh, const double *u,
                                Results *results)
{
    double *stresses = allocate(6 * mesh->elements, sizeof *stresses), largest = 0;
    double *von_mises = allocate(mesh->elements, sizeof *von_mises);
    check_local(saamg_matrix_stresses(matrix, u, NULL, stresses));
    for (int64_t e = 0; e < mesh->elements; e++) {
        const double *normal = &stresses[6 * e], *shear = normal + 3;
        double square = 0;
        for (int d = 0; d < 3; d++)
            square += pow(normal[d] - normal[(d + 1) % 3], 2) / 2 + 3 * pow(shear[d], 2);
        von_mises[e] = sqrt(square);
        largest = fmax(largest, von_mises[e]);
    }
    free(stresses);
    results->max_von_mises = world_reduce(largest, MPI_MAX);
    return von_mises;
}

/* One shape after another, for the caller to free. */
static double *natural_modes(const Arguments *arguments, saamg_matrix *matrix, const Mesh *mesh,
                             Results *results)
{
    int count = arguments->modes;
    double *shapes = allocate(count * mesh->nodes * mesh->dim, sizeof *shapes);
    double *values = results->frequencies = allocate(count, sizeof *values);
    saamg_matrix *mass;
    saamg_eigensolver *eigensolver;
    world_lap();
    check(saamg_matrix_create_like(matrix, &mass));
    check(saamg_matrix_set_lumped_mass(mass, NULL));
    check(saamg_eigensolver_create(matrix, arguments->options, &eigensolver));
    check(saamg_eigensolver_modes(eigensolver, mass, count, values, shapes));
    results->modes_s = world_lap();
    for (int k = 0; k < count; k++)
        values[k] = sqrt(values[k]) / (2 * M_PI);
    saamg_eigensolver_destroy(eigensolver);
    saamg_matrix_destroy(mass);
    return shapes;
}

/* getrusage would tell the parent's peak if that is higher. */
static double peak_bytes(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    double kibibytes = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", strlen("VmHWM:")) == 0)
            kibibytes = strtod(line + strlen("VmHWM:"), NULL);
    if (status)
        fclose(status);
    return world_reduce(1024 * kibibytes, MPI_SUM);
}

int main(int argc, char **argv)
{
    world_open(&argc, &argv);
    Arguments arguments = arguments_parse(argc, argv);
    Results results = {0};
    Share share = mesh_and_partition(arguments.structure, arguments.div, &results);
    const Mesh *mesh = &share.mesh;

    saamg_matrix *matrix = stiffness(&arguments, &share);
    saamg_solver *solver;
    check(saamg_solver_create(matrix, arguments.options, &solver));
    results.setup_s = world_lap();
    double *u = allocate(mesh->nodes * mesh->dim, sizeof *u);
    solve(solver, mesh, u, &results);

    sum_over_nodes(matrix, mesh, u, &results);
    double *von_mises = von_mises_stress(matrix, mesh, u, &results);
    double *shapes = arguments.modes ? natural_modes(&arguments, matrix, mesh, &results) : NULL;
    results.peak_bytes = peak_bytes();
    if (world.rank == 0)
        report(&arguments, &share, &results, saamg_solver_statistics(solver));
    if (arguments.vtk)
        vtk_write(arguments.vtk, &share, &(Fields){u, von_mises, arguments.modes, shapes});

    free(results.frequencies);
    free(shapes);
    free(von_mises);
    free(u);
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    saamg_options_destroy(arguments.options);
    share_free(&share);
    world_close();
    return results.status == SAAMG_OK ? EXIT_SOLVED : EXIT_NOT_SOLVED;
}
