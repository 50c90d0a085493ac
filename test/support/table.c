#include "support/table.h"

#include "support/must.h"
#include "support/team.h"

Table table_zeros(int64_t rows, int64_t columns)
{
    return (Table){(int)rows, (int)columns, must_alloc(rows * columns, sizeof(double))};
}

static void put_block(Table m, int64_t i, int64_t j, int h, int w, const double *block, bool mirror)
{
    for (int p = 0; p < h; p++)
        for (int q = 0; q < w; q++) {
            m.at[(i * h + p) * m.columns + j * w + q] = block[p * w + q];
            if (mirror)
                m.at[(j * w + q) * m.columns + i * h + p] = block[p * w + q];
        }
}

Table table_matrix(const Matrix *a)
{
    const Symmetric *s = &a->rows;
    int b = s->block;
    Table m = table_zeros(a->layout.total * b, a->layout.total * b);
    for (int32_t i = 0; i < s->nodes; i++) {
        int64_t row = a->layout.first + i;
        put_block(m, row, row, b, b, symmetric_block(s, i), false);
        for (int64_t k = s->lower[i]; k < s->lower[i + 1]; k++)
            put_block(m, row, a->layout.first + s->column[k], b, b, symmetric_block(s, k), true);
        for (int64_t k = s->remote[i]; k < s->remote[i + 1]; k++)
            put_block(m, row, halo_global(&a->halo, s->column[k]), b, b, symmetric_block(s, k),
                      false);
    }
    team_reduce(&world, MPI_SUM, m.rows * m.columns, m.at);
    return m;
}

Table table_prolongator(const LevelMatrix *level, const LevelMatrix *coarse)
{
    const Matrix *fine = &level->a;
    const Bsr *p = &level->p.extended;
    Table m = table_zeros(fine->layout.total * p->height, coarse->a.layout.total * p->width);
    for (int32_t i = 0; i < fine->rows.nodes; i++)
        for (int64_t k = p->start[i]; k < p->start[i + 1]; k++)
            put_block(m, fine->layout.first + i, halo_global(&level->p.halo, p->column[k]),
                      p->height, p->width, p->value + k * p->height * p->width, false);
    team_reduce(&world, MPI_SUM, m.rows * m.columns, m.at);
    return m;
}

Table table_product(Table a, Table b)
{
    Table c = table_zeros(a.columns, b.columns);
    for (int k = 0; k < a.rows; k++)
        for (int i = 0; i < a.columns; i++)
            for (int j = 0; j < b.columns && a.at[k * a.columns + i] != 0; j++)
                c.at[i * b.columns + j] += a.at[k * a.columns + i] * b.at[k * b.columns + j];
    return c;
}
