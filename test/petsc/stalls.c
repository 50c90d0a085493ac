/* Stiff bars at random among soft ones stall multigrid. The safety net should end that where it
 * can, and leave the KSP alone where it cannot. */
#include "driver.h"

enum { SMALL = 10, LARGE = 16 }; /* nodes a side; method=auto would factor the small one at once */
enum { FEW = 130 };              /* three periods of the watch, and a few steps with a factor */

static PetscErrorCode begin_hard(Run *run, int side, const char *options)
{
    PetscCall(begin(run, (Shape){3, .side = side, .contrast = 1e4}, RIGID_BODY));
    PetscCall(VecSet(run->u, 1));
    PetscCall(set_options(run, "-my_pc_saamg_method auto -my_ksp_max_it 300"));
    return set_options(run, options);
}

static PetscErrorCode expect_reason(Run *run, KSPConvergedReason expected)
{
    KSPConvergedReason reason;
    PetscCall(solve_to_reason(run, &reason));
    PetscCheck(reason == expected, PETSC_COMM_SELF, PETSC_ERR_PLIB, "%s in the place of %s",
               KSPConvergedReasons[reason], KSPConvergedReasons[expected]);
    return 0;
}

/* The factor then stays for other loads. */
static PetscErrorCode test_factor(const char *options)
{
    Run run;
    PetscCall(begin_hard(&run, LARGE, options));
    PetscCall(solve(&run, "stalls: 1, the last with remedy direct"));
    EXPECT(run.iterations > 0 && run.iterations < FEW);
    PetscCall(VecSetRandom(run.truss.load, NULL));
    PetscCall(solve(&run, "method: direct"));
    EXPECT(run.iterations <= 2);
    return end(&run);
}

static PetscErrorCode test_new_values(void)
{
    Run run;
    PetscCall(begin_hard(&run, LARGE, "-my_pc_saamg_safety_net 0"));
    PetscCall(expect_reason(&run, KSP_DIVERGED_ITS));
    PetscCall(set_options(&run, "-my_pc_saamg_safety_net 1"));
    PetscCall(solve(&run, "remedy direct"));
    PetscCall(MatShift(run.truss.stiffness, 0.01));
    PetscCall(solve(&run, "1 built, 1 refreshed"));
    EXPECT(run.iterations <= 2);

    PetscCall(MatShift(run.truss.stiffness, 1e4));
    PetscCall(set_options(&run, "-my_pc_saamg_cycle v"));
    PetscCall(solve(&run, "method: amg"));
    return end(&run);
}

/* The solver's answer is then no solution, and the KSP goes on with the factor alone. */
static PetscErrorCode test_other_operator(void)
{
    Run run;
    Mat shifted;
    PetscCall(begin_hard(&run, LARGE, "-my_ksp_type gmres"));
    PetscCall(MatDuplicate(run.truss.stiffness, MAT_COPY_VALUES, &shifted));
    PetscCall(MatShift(shifted, 0.1));
    PetscCall(KSPSetOperators(run.ksp, shifted, run.truss.stiffness));
    PetscCall(MatDestroy(&shifted));
    PetscCall(solve(&run, "remedy direct"));
    EXPECT(run.iterations < FEW);
    return end(&run);
}

/* Restarted GMRES gets nowhere, and the solver's CG does without a factor. */
static PetscErrorCode test_without_factor(void)
{
    Run run;
    PetscCall(
        begin_hard(&run, SMALL, "-my_pc_saamg_method amg -my_ksp_type gmres -my_ksp_max_it 2000"));
    PetscCall(solve(&run, "stalls: 1, the last with remedy"));
    PetscCall(expect_view(&run, "method: amg on", PETSC_TRUE));
    EXPECT(run.iterations < FEW);
    return end(&run);
}

/* A rescue that fails changes no bit, and is not tried again for the same values. */
static PetscErrorCode test_in_vain(void)
{
    Run run;
    Vec alone;
    PetscBool same;
    PetscCall(begin_hard(&run, SMALL,
                         "-my_pc_saamg_method amg -my_ksp_max_it 120 -my_pc_saamg_safety_net 0"));
    PetscCall(expect_reason(&run, KSP_DIVERGED_ITS));
    PetscCall(VecDuplicate(run.u, &alone));
    PetscCall(VecCopy(run.u, alone));
    PetscCall(set_options(&run, "-my_pc_saamg_safety_net 1"));
    for (int round = 0; round < 2; round++) {
        PetscCall(expect_reason(&run, KSP_DIVERGED_ITS));
        PetscCall(expect_view(&run, "stalls: 1, the last with no solution", PETSC_TRUE));
        PetscCall(VecEqual(run.u, alone, &same));
        EXPECT(same && run.iterations == 120);
    }
    PetscCall(VecDestroy(&alone));
    return end(&run);
}

typedef struct Judge {
    PetscInt starts;
    PetscReal first;
} Judge;

static PetscErrorCode judge(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                            void *context)
{
    Judge *memory = context;
    (void)ksp;
    if (iteration == 0)
        *memory = (Judge){memory->starts + 1, norm};
    *reason = norm < 1e-8 * memory->first ? KSP_CONVERGED_RTOL : KSP_CONVERGED_ITERATING;
    return 0;
}

/* The program's own test has the last word, and does not see the restart. */
static PetscErrorCode test_own_test(void)
{
    Run run;
    Judge memory = {0};
    PetscErrorCode (*after)(KSP, PetscInt, PetscReal, KSPConvergedReason *, void *);
    PetscCall(begin_hard(&run, LARGE, "-my_ksp_type cg"));
    PetscCall(KSPSetConvergenceTest(run.ksp, judge, &memory, NULL));
    PetscCall(solve(&run, "remedy direct"));
    PetscCall(KSPGetConvergenceTest(run.ksp, &after, NULL, NULL));
    EXPECT(memory.starts == 1 && after == judge);
    return end(&run);
}

int main(int argc, char **argv)
{
    const char *const methods[] = {
        "-my_ksp_type cg -my_pc_saamg_threads 2",
        "-my_ksp_type bcgs -my_ksp_initial_guess_nonzero",
        "-my_ksp_type cg -my_ksp_divtol 1.001", /* CG's first steps raise the residual */
        "-my_ksp_type gmres -my_ksp_norm_type preconditioned",
        "-my_ksp_type fgmres -my_pc_saamg_precision mixed",
        "-my_ksp_type minres -my_ksp_norm_type preconditioned",
        "-my_ksp_type bcgs",
        "-my_ksp_type fcg",
        "-my_ksp_type pipecg",
        "-my_ksp_type lgmres",
        "-my_ksp_type gcr"};
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(methods); k++)
        PetscCall(test_factor(methods[k]));
    PetscCall(test_new_values());
    PetscCall(test_other_operator());
    PetscCall(test_without_factor());
    PetscCall(test_in_vain());
    PetscCall(test_own_test());
    PetscCall(PetscOptionsClear(NULL));
    return PetscFinalize();
}
