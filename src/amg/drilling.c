#include "amg/drilling.h"

#include "matrix/misfit.h"

int modes_add_drilling(LevelMatrix *level)
{
    SCOPED Pool scratch = {level->value_pool.env};
    int64_t b = level->a.rows.block, k = level->modes.count;
    Misfit *misfits;
    double *wider;
    TRY(misfits_find(&misfits, &scratch, &level->structure, EVERY_NODE));
    TRY(values_create(&wider, &level->value_pool, matrix_dofs(&level->a) * (k + 1)));
    for (int64_t dof = 0; dof < matrix_dofs(&level->a); dof++) {
        for (int64_t m = 0; m < k; m++)
            wider[dof * (k + 1) + m] = level->modes.value[dof * k + m];
        wider[dof * (k + 1) + k] = dof % b < 3 ? 0 : misfits[dof / b].free_axis[dof % b - 3];
    }
    pool_free(&level->value_pool, level->modes.value);
    level->modes = (Modes){(int)k + 1, wider};
    return SAAMG_OK;
}
