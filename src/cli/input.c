#include "input.h"

#include "arguments.h"
#include "shape.h"
#include "world.h"

#include <limits.h>
#include <math.h>

const double *values_of(const saamg_arrays *arrays)
{
    const double *values = NULL;
    saamg_arrays_get_dense(arrays, &values);
    return values;
}

SparseRows rows_of(const saamg_arrays *arrays)
{
    SparseRows rows = {0};
    saamg_arrays_get_csr(arrays, &rows.count, &rows.format, &rows.offsets, &rows.columns,
                         &rows.values);
    return rows;
}

static int count_unknowns(Job *job)
{
    const char *path = job->arguments.matrix;
    CALL(job, saamg_read_size(job->context, path, &job->input.unknowns, NULL));
    if (job->input.unknowns == 0)
        return FAIL(job, SAAMG_ERROR_INPUT, "%s: the matrix has no rows", path);
    return SAAMG_OK;
}

/* A PETSc file's vectors are its table, if they follow a matrix. */
static int measure_table(Job *job, const char *path, int64_t *rows, int64_t *columns)
{
    int64_t vectors;
    CALL(job, saamg_read_size(job->context, path, NULL, &vectors));
    if (vectors == 0 && is_same_file(path, job->arguments.matrix))
        return FAIL(job, SAAMG_ERROR_INPUT,
                    "%s is the matrix itself, and no vector follows it in that file", path);
    CALL(job, saamg_read_size(job->context, path, rows, columns));
    if (vectors > 0)
        *columns = vectors;
    return SAAMG_OK;
}

static int refuse_size(Job *job, const char *path, int64_t rows)
{
    return FAIL(job, SAAMG_ERROR_INPUT, "%s has %" PRId64 " rows, but %s has %" PRId64, path, rows,
                job->arguments.matrix, job->input.unknowns);
}

/* Counts the columns of a table that has a row for each unknown. */
static int count_columns(Job *job, const char *path, const char *what, int most, int *count)
{
    int64_t rows, columns;
    TRY(measure_table(job, path, &rows, &columns));
    if (rows != job->input.unknowns)
        return refuse_size(job, path, rows);
    if (columns < 1 || columns > most)
        return FAIL(job, SAAMG_ERROR_INPUT, "%s has %" PRId64 " %s, outside 1 to %d", path, columns,
                    what, most);
    *count = (int)columns;
    return SAAMG_OK;
}

static int read_matrix(Job *job, int block)
{
    Input *input = &job->input;
    CALL(job, saamg_read_sparse(job->context, job->arguments.matrix, block, &input->csr));
    input->rows = rows_of(input->csr).count;
    return SAAMG_OK;
}

static int read_constraints(Job *job)
{
    const Arguments *arguments = &job->arguments;
    Input *input = &job->input;
    CALL(job, saamg_read_constraints(job->context, arguments->constraints, input->unknowns,
                                     &input->constraints));
    input->constraint_rows = rows_of(input->constraints).count;
    if (!arguments->gaps)
        return SAAMG_OK;
    int64_t rows, columns, total = world_sum(input->constraint_rows);
    TRY(measure_table(job, arguments->gaps, &rows, &columns));
    if (rows != total || columns != 1)
        return FAIL(job, SAAMG_ERROR_INPUT,
                    "%s is %" PRId64 " by %" PRId64 ", but must be one column for the %" PRId64
                    " rows of %s",
                    arguments->gaps, rows, columns, total, arguments->constraints);
    return job_check(job, saamg_read_dense(job->context, arguments->gaps, input->constraint_rows, 1,
                                           &input->gaps));
}

/* Collective. The first row, from 1, at which any rank has stopped, or 0. This one has stopped at
 * its row k, unless that is past its last. */
static int64_t first_stop(const Input *input, int64_t k)
{
    int64_t first = world_sum_before(input->rows);
    int64_t least = -world_max(k < input->rows ? -(first + k) : -input->unknowns);
    return least < input->unknowns ? least + 1 : 0;
}

/* Turns one column of the map into whole numbers from 0 to `most`, and finds the largest. */
static int convert_column(Job *job, const char *what, int64_t most, const double *values,
                          int64_t *numbers, int64_t *largest)
{
    const Input *input = &job->input;
    int64_t k = 0;
    for (*largest = 0; k < input->rows; k++) {
        if (values[k] < 0 || values[k] > (double)most || values[k] != floor(values[k]))
            break;
        numbers[k] = (int64_t)values[k];
        *largest = numbers[k] > *largest ? numbers[k] : *largest;
    }
    int64_t bad_row = first_stop(input, k);
    if (bad_row)
        return FAIL(job, SAAMG_ERROR_INPUT,
                    "%s: the %s of row %" PRId64 " is not a whole number from 1 to %" PRId64,
                    job->arguments.dofs, what, bad_row, most);
    *largest = world_max(*largest);
    return SAAMG_OK;
}

static int check_nodeless(Job *job)
{
    const Input *input = &job->input;
    int64_t k = 0;
    while (k < input->rows && (input->map[k] == 0) == (input->map[input->rows + k] == 0))
        k++;
    int64_t bad_row = first_stop(input, k);
    if (bad_row)
        return FAIL(job, SAAMG_ERROR_INPUT,
                    "%s: row %" PRId64 " has one 0; nodes and components count from 1, and an "
                    "unknown of no node has 0 for both",
                    job->arguments.dofs, bad_row);
    return SAAMG_OK;
}

static int convert_map(Job *job, const double *table, Evidence *evidence)
{
    Input *input = &job->input;
    const int64_t exact_in_double = INT64_C(1) << 53;
    TRY(NEW(job, input->map, 2 * input->rows));
    TRY(convert_column(job, "node", exact_in_double, table, input->map, &evidence->last_node));
    TRY(convert_column(job, "component", MAX_BLOCK, table + input->rows, input->map + input->rows,
                       &evidence->last_component));
    return check_nodeless(job);
}

static int read_map(Job *job, Evidence *evidence)
{
    saamg_arrays *table;
    CALL(job, saamg_read_dense(job->context, job->arguments.dofs, job->input.rows, 2, &table));
    int status = convert_map(job, values_of(table), evidence);
    saamg_arrays_destroy(table);
    return status;
}

/* Under a map the nodes are dealt out evenly, whoever has their unknowns. */
static int read_coordinates(Job *job, const Evidence *evidence)
{
    Input *input = &job->input;
    int64_t total = evidence->coords_rows / (evidence->coords_columns == 1 ? input->dim : 1);
    input->nodes = input->map ? total / world_size() + (world_rank() < total % world_size())
                              : input->rows / input->block;
    CALL(job, saamg_read_dense(job->context, job->arguments.coords, input->nodes, input->dim,
                               &input->coords));
    if (!input->map)
        return SAAMG_OK;
    int64_t first = world_sum_before(input->nodes);
    TRY(NEW(job, input->node_ids, input->nodes));
    for (int64_t k = 0; k < input->nodes; k++)
        input->node_ids[k] = first + k + 1;
    return SAAMG_OK;
}

/* The block size divides the rows among the ranks, unless there is a map: that must be read first,
 * to learn the block size, and it lets a node's unknowns lie anywhere. */
static int read_structure(Job *job)
{
    const Arguments *arguments = &job->arguments;
    Evidence evidence = {0};
    if (arguments->coords)
        TRY(measure_table(job, arguments->coords, &evidence.coords_rows, &evidence.coords_columns));
    if (arguments->dofs) {
        TRY(read_matrix(job, 1));
        TRY(read_map(job, &evidence));
        TRY(shape_infer(job, &evidence));
    } else {
        TRY(shape_infer(job, &evidence));
        TRY(read_matrix(job, job->input.block));
    }
    return arguments->coords ? read_coordinates(job, &evidence) : SAAMG_OK;
}

/* The rows go to the ranks as those of K have. A mass may be a column of its diagonal. */
static int read_other(Job *job)
{
    const char *path = other_path(&job->arguments);
    Input *input = &job->input;
    int64_t rows, columns;
    CALL(job, saamg_read_size(job->context, path, &rows, &columns));
    input->is_lumped = columns == 1;
    if (!input->is_lumped)
        CALL(job, saamg_read_size(job->context, path, &rows, NULL));
    if (rows != input->unknowns)
        return refuse_size(job, path, rows);
    return job_check(job, input->is_lumped
                              ? saamg_read_dense(job->context, path, input->rows, 1, &input->other)
                              : saamg_read_sparse(job->context, path, input->map ? 1 : input->block,
                                                  &input->other));
}

static int read_for_modes(Job *job)
{
    const char *start = job->arguments.start;
    Input *input = &job->input;
    input->cases = job->arguments.count;
    if (input->cases > input->unknowns)
        return FAIL(job, SAAMG_ERROR_INPUT, "--count is %d, but %s has only %" PRId64 " rows",
                    input->cases, job->arguments.matrix, input->unknowns);
    TRY(read_other(job));
    if (!start)
        return SAAMG_OK;
    TRY(count_columns(job, start, "modes", INT_MAX, &input->starts));
    return job_check(
        job, saamg_read_dense(job->context, start, input->rows, input->starts, &input->start));
}

int input_read(Job *job)
{
    const Arguments *arguments = &job->arguments;
    Input *input = &job->input;
    input->cases = 1;
    TRY(count_unknowns(job));
    if (arguments->rhs)
        TRY(count_columns(job, arguments->rhs, "load cases", INT_MAX, &input->cases));
    if (arguments->nullspace)
        TRY(count_columns(job, arguments->nullspace, "vectors", MAX_BLOCK, &input->modes));
    TRY(read_structure(job));
    if (arguments->rhs)
        CALL(job, saamg_read_dense(job->context, arguments->rhs, input->rows, input->cases,
                                   &input->rhs));
    if (arguments->nullspace)
        CALL(job, saamg_read_dense(job->context, arguments->nullspace, input->rows, input->modes,
                                   &input->nullspace));
    if (job->finds_modes)
        TRY(read_for_modes(job));
    return arguments->constraints ? read_constraints(job) : SAAMG_OK;
}
