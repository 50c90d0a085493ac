/* What saamg.solve does, in C: bench_library THREADS CASES, in a folder of raw arrays from
 * bench_binding.py. It prints the seconds of each solve that a line of input asks for. */
#include "saamg.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct System {
    long unknowns;
    void *offsets, *columns, *values, *xyz, *f;
} System;

static void *load(const char *name, long *bytes)
{
    FILE *file = fopen(name, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0 || (*bytes = ftell(file)) <= 0)
        exit(EXIT_FAILURE);
    rewind(file);
    void *data = malloc((size_t)*bytes);
    if (!data || fread(data, (size_t)*bytes, 1, file) != 1)
        exit(EXIT_FAILURE);
    fclose(file);
    return data;
}

static int solve(const System *s, int threads, int cases)
{
    saamg_context *context = NULL;
    saamg_matrix *matrix = NULL;
    saamg_solver *solver = NULL;
    double *u = malloc((size_t)s->unknowns * (size_t)cases * sizeof *u);
    int failed = saamg_context_create(&context) || saamg_context_set_threads(context, threads) ||
                 saamg_matrix_create(context, s->unknowns, 3, &matrix) ||
                 saamg_matrix_set_csr(matrix, 0, s->offsets, s->columns, s->values) ||
                 saamg_matrix_set_coordinates(matrix, 3, s->xyz) ||
                 saamg_solver_create(matrix, NULL, &solver) ||
                 saamg_solver_solve_cases(solver, cases, s->f, u);
    if (failed)
        fprintf(stderr, "%s\n", saamg_context_message(context));
    saamg_solver_destroy(solver);
    saamg_matrix_destroy(matrix);
    saamg_context_destroy(context);
    free(u);
    return failed;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    long bytes;
    System s = {.offsets = load("offsets", &bytes)};
    s.unknowns = bytes / (long)sizeof(int32_t) - 1;
    s.columns = load("columns", &bytes);
    s.values = load("values", &bytes);
    s.xyz = load("xyz", &bytes);
    s.f = load("f", &bytes);
    int failed = 0;
    while (!failed && getchar() == '\n') {
        double start = omp_get_wtime();
        failed = solve(&s, (int)strtol(argv[1], NULL, 10), (int)strtol(argv[2], NULL, 10));
        if (!failed)
            printf("%.6f\n", omp_get_wtime() - start);
        fflush(stdout);
    }
    free(s.offsets);
    free(s.columns);
    free(s.values);
    free(s.xyz);
    free(s.f);
    return failed;
}
