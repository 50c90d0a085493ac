#include "support/readback.h"

#include "api/context.h"
#include "support/team.h"

#include <string.h>

int64_t sum_before(int64_t count)
{
    int64_t sum;
    MPI_Scan(&count, &sum, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    return sum - count;
}

int64_t share_of(int64_t rows)
{
    if (world.rank == world.size - 1)
        return world.size > 2 ? rows - 1 : rows;
    return world.rank == 1;
}

void expect_size(const char *name, int64_t rows, int64_t columns)
{
    int64_t size[2];
    CHECK(saamg_read_size(world.context, name, &size[0], &size[1]));
    CHECK_EQUAL((double)size[0], (double)rows);
    CHECK_EQUAL((double)size[1], (double)columns);
}

const double stiffness[4][4] = {{4, -1, 0, 0.5}, {-1, 5, -2, 0}, {0, -2, 6, 0}, {0.5, 0, 0, 7e100}};

void expect_stiffness(const char *name, int block)
{
    saamg_arrays *arrays;
    int64_t rows;
    int format;
    const void *offsets, *columns;
    const double *values;
    CHECK(saamg_read_size(world.context, name, &rows, NULL));
    CHECK_EQUAL((double)rows, 4);
    CHECK(saamg_read_sparse(world.context, name, block, &arrays));
    CHECK(saamg_arrays_get_csr(arrays, &rows, &format, &offsets, &columns, &values));
    CHECK_EQUAL(format & ~SAAMG_TRIANGLE, SAAMG_ONE_BASED | SAAMG_OFFSETS_64);
    CHECK_EQUAL(rows % block == 0 && rows <= 4 / world.size + block, true);
    double mine[4][4] = {{0}}, sum[4][4];
    const int64_t *offset = offsets, first = sum_before(rows);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = offset[i] - 1; k < offset[i + 1] - 1; k++) {
            int j = ((const int32_t *)columns)[k] - 1;
            mine[first + i][j] += values[k];
            if (format & SAAMG_TRIANGLE && j != first + i)
                mine[j][first + i] += values[k];
        }
    saamg_arrays_destroy(arrays);
    MPI_Allreduce(mine, sum, 16, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int k = 0; k < 16; k++)
        CHECK_EQUAL(sum[k / 4][k % 4], stiffness[k / 4][k % 4]);
}

void expect_table(const char *name, int64_t total, int columns, const double *expected)
{
    saamg_arrays *arrays;
    const double *values;
    int64_t rows = share_of(total), first = sum_before(rows);
    CHECK(saamg_read_dense(world.context, name, rows, columns, &arrays));
    CHECK(saamg_arrays_get_dense(arrays, &values));
    for (int j = 0; j < columns; j++)
        CHECK_EQUAL(memcmp(values + j * rows, expected + j * total + first,
                           (size_t)rows * sizeof *values) == 0,
                    true);
    saamg_arrays_destroy(arrays);
}

void expect_refusal(const char *name, const char *words)
{
    saamg_arrays *arrays;
    world.context->env.host_peak = 0;
    CHECK_REFUSED(SAAMG_ERROR_FILE, saamg_read_sparse(world.context, name, 1, &arrays));
    CHECK_MESSAGE("%s", words);
    CHECK_EQUAL(arrays == NULL, true);
    CHECK_AT_MOST((double)world.context->env.host_peak, 8 << 20);
}
