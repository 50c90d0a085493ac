/* Values that the library refuses end the KSP with a reason, and the program carries on. */
#include "driver.h"

#include <math.h>
#include <petscts.h>

typedef struct Fault {
    PetscInt row, column;
    PetscScalar value;
    PCFailedReason reason;
    const char *words;
} Fault;

static PetscErrorCode expect_failure(Run *run, const Fault *fault)
{
    KSPConvergedReason reason;
    PCFailedReason cause;
    PetscCall(solve_to_reason(run, &reason));
    PetscCall(PCGetFailedReason(run->pc, &cause));
    EXPECT(reason == KSP_DIVERGED_PC_FAILED && cause == fault->reason);
    return expect_view(run, fault->words, PETSC_TRUE);
}

/* The fault meets a build, and then a refresh. */
static PetscErrorCode test_fault(const Fault *fault, const char *options)
{
    Run run;
    Mat sound;
    PetscCall(begin(&run, (Shape){2}, RIGID_BODY));
    PetscCall(set_options(&run, options));
    PetscCall(MatDuplicate(run.truss.stiffness, MAT_COPY_VALUES, &sound));
    for (int round = 0; round < 2; round++) {
        PetscCall(add_entry(run.truss.stiffness, fault->row, fault->column, fault->value));
        PetscCall(expect_failure(&run, fault));
        PetscCall(expect_failure(&run, fault));
        PetscCall(MatCopy(sound, run.truss.stiffness, SAME_NONZERO_PATTERN));
        PetscCall(solve(&run, "modes: from"));
        PetscCall(expect_view(&run, "failed", PETSC_FALSE));
    }
    PetscCall(MatDestroy(&sound));
    return end(&run);
}

static PetscErrorCode test_load_is_not_a_number(void)
{
    Run run;
    KSPConvergedReason reason;
    PetscCall(begin(&run, (Shape){2}, RIGID_BODY));
    PetscCall(set_options(&run, "-my_ksp_norm_type preconditioned"));
    PetscCall(VecShift(run.truss.load, NAN));
    PetscCall(solve_to_reason(&run, &reason));
    EXPECT(reason == KSP_DIVERGED_NANORINF);
    return end(&run);
}

/* u' = f - K u, where K has negative eigenvalues down to -1. Backward Euler's matrix is definite
 * only for steps below 1, and its diagonal gives nothing away. */
static PetscErrorCode residual(TS ts, PetscReal time, Vec u, Vec rate, Vec result, void *truss)
{
    (void)ts, (void)time;
    PetscCall(MatMultAdd(((Truss *)truss)->stiffness, u, rate, result));
    return VecAXPY(result, -1, ((Truss *)truss)->load);
}

static PetscErrorCode jacobian(TS ts, PetscReal time, Vec u, Vec rate, PetscReal shift, Mat a,
                               Mat p, void *truss)
{
    (void)ts, (void)time, (void)u, (void)rate, (void)a;
    PetscCall(MatCopy(((Truss *)truss)->stiffness, p, SAME_NONZERO_PATTERN));
    return MatShift(p, shift);
}

static PetscErrorCode test_step_is_cut(void)
{
    Run run;
    TS ts;
    Mat tangent;
    PetscInt failures, steps;
    PetscReal time;
    PetscCall(begin(&run, (Shape){3}, RIGID_BODY));
    PetscCall(MatShift(run.truss.stiffness, -1));
    PetscCall(MatDuplicate(run.truss.stiffness, MAT_COPY_VALUES, &tangent));
    PetscCall(TSCreate(PETSC_COMM_WORLD, &ts));
    PetscCall(TSSetIFunction(ts, NULL, residual, &run.truss));
    PetscCall(TSSetIJacobian(ts, tangent, tangent, jacobian, &run.truss));
    PetscCall(PetscOptionsInsertString(
        NULL, "-ts_type beuler -ts_max_steps 1 -ts_exact_final_time stepover "
              "-ts_max_snes_failures 10 -ksp_type cg -pc_type saamg -pc_saamg_method amg"));
    PetscCall(TSSetTimeStep(ts, 8));
    PetscCall(TSSetFromOptions(ts));
    PetscCall(VecZeroEntries(run.u));
    PetscCall(TSSolve(ts, run.u));
    PetscCall(TSGetSNESFailures(ts, &failures));
    PetscCall(TSGetStepNumber(ts, &steps));
    PetscCall(TSGetTime(ts, &time));
    EXPECT(failures > 0 && steps == 1 && time > 0 && time < 1);
    PetscCall(TSDestroy(&ts));
    PetscCall(MatDestroy(&tangent));
    return end(&run);
}

int main(int argc, char **argv)
{
    const Fault faults[] = {{398, 398, -1e3, PC_FACTOR_NUMERIC_ZEROPIVOT, "negative"},
                            {398, 398, NAN, PC_FACTOR_OTHER, "finite"},
                            {2, 3, 1, PC_FACTOR_OTHER, "symmetric"}};
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(faults); k++)
        PetscCall(test_fault(&faults[k], "-my_ksp_type cg"));
    PetscCall(test_fault(faults, "-my_ksp_type gmres"));
    PetscCall(test_fault(faults, "-my_ksp_type preonly -my_ksp_norm_type none "
                                 "-my_pc_saamg_method direct"));
    PetscCall(test_load_is_not_a_number());
    PetscCall(test_step_is_cut());
    PetscCall(PetscOptionsClear(NULL));
    return PetscFinalize();
}
