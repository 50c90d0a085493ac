#include "matrix/placement.h"

#include <math.h>

enum { LAYERS = 2 };

typedef struct Mean {
    double sum, count;
} Mean;

static void add_known(int b, Mean *mean, const double *point)
{
    for (int p = 0; p < b; p++)
        if (!isnan(point[p]))
            mean[p] = (Mean){mean[p].sum + point[p], mean[p].count + 1};
}

static void add_neighbours(Mean *mean, const Symmetric *a, const int64_t *start,
                           const bool *is_lost, const double *x)
{
    int b = a->block;
    for (int64_t i = 0; i < a->nodes; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            int64_t j = a->column[k];
            if (is_lost[i])
                add_known(b, mean + i * b, x + j * b);
            if (j < i && is_lost[j])
                add_known(b, mean + j * b, x + i * b);
        }
}

static int place_layer(const Matrix *a, double *x)
{
    SCOPED Pool scratch = {a->comm->env};
    const Symmetric *rows = &a->rows;
    bool *is_lost;
    Mean *mean;
    TRY(NEW_ZEROED(&scratch, mean, matrix_dofs(a)));
    TRY(NEW_ZEROED(&scratch, is_lost, rows->nodes));
    TRY(halo_fill(&a->halo, (size_t)rows->block * sizeof *x, x));
    for (int32_t dof = 0; dof < matrix_dofs(a); dof++)
        if (isnan(x[dof]))
            is_lost[dof / rows->block] = true;
    add_neighbours(mean, rows, rows->lower, is_lost, x);
    add_neighbours(mean, rows, rows->remote, is_lost, x);
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        if (isnan(x[dof]) && mean[dof].count > 0)
            x[dof] = mean[dof].sum / mean[dof].count;
    return SAAMG_OK;
}

int placement_complete(const Matrix *a, double *x)
{
    for (int layer = 0; layer < LAYERS; layer++)
        TRY(place_layer(a, x));
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++)
        x[dof] = isnan(x[dof]) ? 0 : x[dof];
    return SAAMG_OK;
}
