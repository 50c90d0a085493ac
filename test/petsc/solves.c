/* An ordinary PETSc program, which knows the preconditioner only by its name and its options. */
#include "truss.h"

#include <math.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_PLIB, "not true: %s", #condition)

typedef enum Hint { NOTHING, RIGID_BODY, FIVE_MODES, NODE_POINTS, UNKNOWN_POINTS } Hint;

typedef struct Run {
    Truss truss;
    KSP ksp;
    PC pc;
    Vec u;
    PetscInt iterations;
} Run;

static PetscErrorCode give_points(const Run *run, PetscInt repeats, PetscInt missing)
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

static PetscErrorCode give_modes(const Run *run, Hint hint)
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

static PetscErrorCode begin(Run *run, Shape shape, Hint hint)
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

static PetscErrorCode end(Run *run)
{
    PetscCall(KSPDestroy(&run->ksp));
    PetscCall(VecDestroy(&run->u));
    return truss_destroy(&run->truss);
}

/* Solves, checks the true residual, and finds `words` in the KSP's view. */
static PetscErrorCode solve(Run *run, const char *words)
{
    char view[8192] = "";
    Vec residual;
    PetscReal error, load;
    PetscViewer viewer;
    PetscCall(KSPSolve(run->ksp, run->truss.load, run->u));
    PetscCall(KSPGetIterationNumber(run->ksp, &run->iterations));
    PetscCall(VecDuplicate(run->u, &residual));
    PetscCall(MatResidual(run->truss.stiffness, run->truss.load, run->u, residual));
    PetscCall(VecNorm(residual, NORM_2, &error));
    PetscCall(VecNorm(run->truss.load, NORM_2, &load));
    PetscCall(VecDestroy(&residual));
    EXPECT(error < 2e-8 * load);

    FILE *file = tmpfile();
    EXPECT(file);
    PetscCall(PetscViewerASCIIOpenWithFILE(PETSC_COMM_WORLD, file, &viewer));
    PetscCall(KSPView(run->ksp, viewer));
    PetscCall(PetscViewerDestroy(&viewer));
    rewind(file);
    view[fread(view, 1, sizeof view - 1, file)] = 0;
    fclose(file);
    PetscCheck(PetscGlobalRank > 0 || strstr(view, words), PETSC_COMM_SELF, PETSC_ERR_PLIB,
               "no \"%s\" in\n%s", words, view);
    return 0;
}

static PetscErrorCode count_iterations(Shape shape, Hint hint, const char *words, PetscInt *count)
{
    Run run;
    PetscCall(begin(&run, shape, hint));
    PetscCall(solve(&run, words));
    *count = run.iterations;
    return end(&run);
}

/* Each way to say the same thing gives the same preconditioner. */
static PetscErrorCode test_forms(int dim)
{
    const char *block = dim == 2 ? "block size: 2" : "block size: 3";
    const struct {
        Shape shape;
        Hint hint;
        const char *words;
    } forms[] = {
        {{dim}, RIGID_BODY, "coordinates recovered"},
        {{dim}, UNKNOWN_POINTS, "from PCSetCoordinates"},
        {{dim, MATBAIJ}, RIGID_BODY, block},
        {{dim, MATSBAIJ}, NODE_POINTS, block},
        {{dim, .hides_block = PETSC_TRUE}, NODE_POINTS, block},
        {{dim, .hides_block = PETSC_TRUE}, RIGID_BODY, block},
    };
    PetscInt reference, count;
    PetscCall(count_iterations((Shape){dim}, NODE_POINTS, "option coarse_size: 60", &reference));
    EXPECT(reference > 2 && reference < 30);
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(forms); k++) {
        PetscCall(count_iterations(forms[k].shape, forms[k].hint, forms[k].words, &count));
        EXPECT(PetscAbsInt(count - reference) <= 1);
    }
    PetscCall(count_iterations((Shape){dim, .skips_rank = PETSC_TRUE}, RIGID_BODY, block, &count));
    EXPECT(count < 30);

    Shape bare = {dim, .hides_block = dim == 3}; /* the plane one is too small to be searched */
    PetscCall(count_iterations(bare, NOTHING, "recovered from the matrix", &count));
    EXPECT(count <= reference + 5);
    if (dim == 3) {
        PetscCall(count_iterations((Shape){dim}, FIVE_MODES, "from the vectors", &count));
        EXPECT(count < 3 * reference);
    }
    return 0;
}

static PetscErrorCode add_entry(Mat mat, PetscInt row, PetscInt column, PetscScalar value)
{
    if (PetscGlobalRank == 0)
        PetscCall(MatSetValue(mat, row, column, value, ADD_VALUES));
    PetscCall(MatAssemblyBegin(mat, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(mat, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode set_options(const Run *run, const char *options)
{
    PetscCall(PetscOptionsInsertString(NULL, options));
    return KSPSetFromOptions(run->ksp);
}

static PetscErrorCode test_reuse(void)
{
    Run run;
    PetscCall(begin(&run, (Shape){3}, NODE_POINTS));
    Mat stiffness = run.truss.stiffness;
    PetscCall(solve(&run, "1 built, 0 refreshed"));
    PetscCall(solve(&run, "1 built, 0 refreshed"));

    /* The old preconditioner would be far off for these values. */
    PetscInt first = run.iterations;
    PetscCall(MatShift(stiffness, 5));
    PetscCall(give_points(&run, 1, 0));
    PetscCall(KSPSetFromOptions(run.ksp));
    PetscCall(solve(&run, "1 built, 1 refreshed"));
    EXPECT(run.iterations < first);

    PetscCall(add_entry(stiffness, 0, 2999, -0.1));
    PetscCall(add_entry(stiffness, 2999, 0, -0.1));
    PetscCall(solve(&run, "2 built, 1 refreshed"));
    PetscCall(MatScale(stiffness, 2));
    PetscCall(give_modes(&run, FIVE_MODES));
    PetscCall(solve(&run, "3 built, 1 refreshed"));
    PetscCall(MatScale(stiffness, 2));
    PetscCall(set_options(&run, "-my_pc_saamg_smoother chebyshev"));
    PetscCall(solve(&run, " 1 chebyshev"));
    PetscCall(MatScale(stiffness, 2));
    PetscCall(set_options(&run, "-my_pc_saamg_rebuild"));
    PetscCall(solve(&run, "5 built, 1 refreshed"));
    PetscCall(MatScale(stiffness, 2));
    PetscCall(set_options(&run, "-my_pc_saamg_precision mixed"));
    PetscCall(solve(&run, "option precision: mixed"));

    PetscCall(KSPReset(run.ksp));
    PetscCall(truss_destroy(&run.truss));
    PetscCall(VecDestroy(&run.u));
    PetscCall(truss_create((Shape){2}, &run.truss));
    PetscCall(VecDuplicate(run.truss.load, &run.u));
    PetscCall(KSPSetOperators(run.ksp, run.truss.stiffness, run.truss.stiffness));
    PetscCall(solve(&run, "recovered from the matrix"));
    return end(&run);
}

/* MatZeroRows leaves the columns, and so a matrix that is not symmetric. GMRES reaches the
 * true residual only if the cycle is in double. */
static PetscErrorCode test_zeroed_rows(void)
{
    Run run;
    const PetscInt rows[] = {0, 1, 2, 1501};
    PetscCall(begin(&run, (Shape){3}, RIGID_BODY));
    PetscCall(MatZeroRows(run.truss.stiffness, PetscGlobalRank == 0 ? 4 : 0, rows, 1, NULL, NULL));
    PetscCall(set_options(&run, "-my_ksp_type gmres"));
    PetscCall(solve(&run, "coordinates recovered"));
    EXPECT(run.iterations <= 30);
    return end(&run);
}

static PetscErrorCode test_not_a_number(void)
{
    Run run;
    KSPConvergedReason reason;
    PetscCall(begin(&run, (Shape){2}, RIGID_BODY));
    PetscCall(set_options(&run, "-my_ksp_norm_type preconditioned"));
    PetscCall(VecShift(run.truss.load, NAN));
    PetscCall(KSPSolve(run.ksp, run.truss.load, run.u));
    PetscCall(KSPGetConvergedReason(run.ksp, &reason));
    EXPECT(reason == KSP_DIVERGED_NANORINF);
    return end(&run);
}

/* Makes the named mistake, which should end the program with an error. */
static PetscErrorCode make_mistake(const char *mistake)
{
    Run run;
    PetscCall(begin(&run, (Shape){2}, NOTHING));
    if (strcmp(mistake, "skew") == 0) {
        PetscCall(add_entry(run.truss.stiffness, 2, 3, 1));
    } else if (strcmp(mistake, "points") == 0) {
        PetscCall(give_points(&run, 1, PetscGlobalRank == 0));
    } else if (strcmp(mistake, "shell") == 0) {
        Mat shell;
        PetscInt rows;
        PetscCall(VecGetLocalSize(run.u, &rows));
        PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE,
                                 NULL, &shell));
        PetscCall(KSPSetOperators(run.ksp, shell, shell));
    } else {
        char options[256];
        PetscCall(PetscSNPrintf(options, sizeof options, "-my_pc_saamg_%s", mistake));
        PetscCall(set_options(&run, options));
    }
    PetscCall(KSPSetUp(run.ksp));
    return end(&run);
}

int main(int argc, char **argv)
{
    char mistake[128] = "";
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-mistake", mistake, sizeof mistake, NULL));
    if (*mistake) {
        PetscCall(make_mistake(mistake));
    } else {
        PetscCall(test_forms(2));
        PetscCall(test_forms(3));
        PetscCall(test_reuse());
        PetscCall(test_zeroed_rows());
        PetscCall(test_not_a_number());
    }
    PetscCall(PetscOptionsClear(NULL));
    return PetscFinalize();
}
