/* An ordinary PETSc program, which knows the preconditioner only by its name and its options. */
#include "driver.h"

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

/* Threads change the cycle a little, and a refresh with the same values changes no bit. */
static PetscErrorCode test_threads(Shape shape, Hint hint)
{
    Run run;
    Vec first;
    PetscBool same;
    PetscCall(begin(&run, shape, hint));
    PetscCall(VecDuplicate(run.u, &first));
    PetscCall(solve(&run, "threads a rank: 1"));
    PetscCall(VecCopy(run.u, first));
    PetscInt alone = run.iterations;

    PetscCall(set_options(&run, "-my_pc_saamg_threads 2"));
    PetscCall(add_entry(run.truss.stiffness, 0, 0, 0));
    PetscCall(solve(&run, "threads a rank: 2"));
    EXPECT(run.iterations < 2 * alone);

    PetscCall(VecCopy(run.u, first));
    PetscCall(add_entry(run.truss.stiffness, 0, 0, 0));
    PetscCall(solve(&run, "2 built, 1 refreshed"));
    PetscCall(VecEqual(run.u, first, &same));
    EXPECT(same);
    PetscCall(VecDestroy(&first));
    return end(&run);
}

int main(int argc, char **argv)
{
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(test_forms(2));
    PetscCall(test_forms(3));
    PetscCall(test_reuse());
    PetscCall(test_zeroed_rows());
    PetscCall(test_threads((Shape){3}, RIGID_BODY));
    PetscCall(test_threads((Shape){3, MATSBAIJ, .skips_rank = PETSC_TRUE}, NODE_POINTS));
    PetscCall(test_threads((Shape){3, .hides_block = PETSC_TRUE}, NOTHING));
    PetscCall(PetscOptionsClear(NULL));
    return PetscFinalize();
}
