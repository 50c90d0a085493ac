#include "driver.h"

#include <string.h>

PetscErrorCode give_points(const Run *run, PetscInt repeats, PetscInt missing)
{
    const PetscScalar *xyz;
    PetscReal *points;
    PetscInt length, dim;
    PetscCall(VecGetLocalSize(run->truss.xyz, &length));
    PetscCall(VecGetBlockSize(run->truss.xyz, &dim));
    PetscCall(PetscMalloc1(length * repeats + 1, &points));
    PetscCall(VecGetArrayRead(run->truss.xyz, &xyz));
    for (PetscInt k = 0; k < length * repeats; k++)
        points[k] = xyz[k / (dim * repeats) * dim + k % dim];
    PetscCall(VecRestoreArrayRead(run->truss.xyz, &xyz));
    PetscCall(PCSetCoordinates(run->pc, dim, length / dim * repeats - missing, points));
    return PetscFree(points);
}

PetscErrorCode give_modes(const Run *run, Hint hint)
{
    MatNullSpace all, some = NULL;
    const Vec *modes;
    PetscCall(MatNullSpaceCreateRigidBody(run->truss.xyz, &all));
    PetscCall(MatNullSpaceGetVecs(all, NULL, NULL, &modes));
    if (hint == FIVE_MODES)
        PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_FALSE, 5, modes, &some));
    PetscCall(MatSetNearNullSpace(run->truss.stiffness, some ? some : all));
    PetscCall(MatNullSpaceDestroy(&some));
    return MatNullSpaceDestroy(&all);
}

PetscErrorCode begin(Run *run, Shape shape, Hint hint)
{
    PetscCall(PetscOptionsClear(NULL));
    PetscCall(PetscOptionsInsertString(NULL,
                                       "-my_ksp_type cg -my_ksp_rtol 1e-8 -my_pc_type saamg "
                                       "-my_ksp_norm_type unpreconditioned "
                                       "-my_pc_saamg_method amg -my_pc_saamg_coarse_size 60"));
    PetscCall(truss_create(shape, &run->truss));
    PetscCall(VecDuplicate(run->truss.load, &run->u));
    PetscCall(KSPCreate(PETSC_COMM_WORLD, &run->ksp));
    PetscCall(KSPSetOptionsPrefix(run->ksp, "my_"));
    PetscCall(KSPSetOperators(run->ksp, run->truss.stiffness, run->truss.stiffness));
    PetscCall(KSPSetFromOptions(run->ksp));
    PetscCall(KSPGetPC(run->ksp, &run->pc));
    if (hint == RIGID_BODY || hint == FIVE_MODES)
        PetscCall(give_modes(run, hint));
    else if (hint != NOTHING)
        PetscCall(give_points(run, hint == NODE_POINTS ? 1 : shape.dim, 0));
    return 0;
}

PetscErrorCode end(Run *run)
{
    PetscCall(KSPDestroy(&run->ksp));
    PetscCall(VecDestroy(&run->u));
    return truss_destroy(&run->truss);
}

PetscErrorCode expect_view(const Run *run, const char *words, PetscBool is_there)
{
    char view[8192] = "";
    PetscViewer viewer;
    FILE *file = tmpfile();
    EXPECT(file);
    PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
    PetscCall(KSPView(run->ksp, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    rewind(file);
    view[fread(view, 1, sizeof view - 1, file)] = 0;
    fclose(file);
    PetscCheck(PetscGlobalRank > 0 || !strstr(view, words) == !is_there, PETSC_COMM_SELF,
               PETSC_ERR_PLIB, "\"%s\" should%s be in\n%s", words, is_there ? "" : " not", view);
    return 0;
}

PetscErrorCode solve_to_reason(Run *run, KSPConvergedReason *reason)
{
    PetscCall(KSPSolve(run->ksp, run->truss.load, run->u));
    PetscCall(KSPGetIterationNumber(run->ksp, &run->iterations));
    return KSPGetConvergedReason(run->ksp, reason);
}

PetscErrorCode solve(Run *run, const char *words)
{
    KSPConvergedReason reason;
    Mat mat;
    Vec residual;
    PetscReal error, load;
    PetscCall(solve_to_reason(run, &reason));
    PetscCall(KSPGetOperators(run->ksp, &mat, NULL));
    PetscCall(VecDuplicate(run->u, &residual));
    PetscCall(MatResidual(mat, run->truss.load, run->u, residual));
    PetscCall(VecNorm(residual, NORM_2, &error));
    PetscCall(VecNorm(run->truss.load, NORM_2, &load));
    PetscCall(VecDestroy(&residual));
    PetscCheck(reason > 0 && error < 2e-8 * load, PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "%s after %" PetscInt_FMT " iterations, at a residual of %g",
               KSPConvergedReasons[reason], run->iterations, (double)(error / load));
    return expect_view(run, words, PETSC_TRUE);
}

PetscErrorCode count_iterations(Shape shape, Hint hint, const char *words, PetscInt *count)
{
    Run run;
    PetscCall(begin(&run, shape, hint));
    PetscCall(solve(&run, words));
    *count = run.iterations;
    return end(&run);
}

PetscErrorCode add_entry(Mat mat, PetscInt row, PetscInt column, PetscScalar value)
{
    if (PetscGlobalRank == 0)
        PetscCall(MatSetValue(mat, row, column, value, ADD_VALUES));
    PetscCall(MatAssemblyBegin(mat, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(mat, MAT_FINAL_ASSEMBLY);
}

PetscErrorCode set_options(const Run *run, const char *options)
{
    PetscCall(PetscOptionsInsertString(NULL, options));
    return KSPSetFromOptions(run->ksp);
}
