/* Makes the mistake that -mistake names, which should end the program with an error. */
#include "driver.h"

#include <math.h>
#include <string.h>

static PetscErrorCode use_shell(const Run *run)
{
    Mat shell;
    PetscInt rows;
    PetscCall(VecGetLocalSize(run->u, &rows));
    PetscCall(MatCreateShell(PETSC_COMM_WORLD, rows, rows, PETSC_DETERMINE, PETSC_DETERMINE, NULL,
                             &shell));
    return KSPSetOperators(run->ksp, shell, shell);
}

static PetscErrorCode give_foreign_space(const Run *run)
{
    Truss other;
    MatNullSpace space;
    PetscCall(truss_create((Shape){3}, &other));
    PetscCall(MatNullSpaceCreateRigidBody(other.xyz, &space));
    return MatSetNearNullSpace(run->truss.stiffness, space);
}

static PetscErrorCode make_mistake(const Run *run, const char *mistake)
{
    char options[256];
    if (strcmp(mistake, "points") == 0)
        return give_points(run, 1, PetscGlobalRank == 0);
    if (strcmp(mistake, "shell") == 0)
        return use_shell(run);
    if (strcmp(mistake, "space") == 0)
        return give_foreign_space(run);
    if (strcmp(mistake, "skew") == 0) {
        PetscCall(add_entry(run->truss.stiffness, 2, 3, 1));
        return set_options(run, "-my_ksp_error_if_not_converged");
    }
    /* The device opens before the entries are read, or the NaN would end the set-up in silence. */
    if (strcmp(mistake, "device") == 0) {
        PetscCall(add_entry(run->truss.stiffness, 2, 2, NAN));
        return set_options(run, "-my_pc_saamg_backend opencl -my_pc_saamg_device 1023");
    }
    PetscCall(PetscSNPrintf(options, sizeof options, "-my_pc_saamg_%s", mistake));
    return set_options(run, options);
}

int main(int argc, char **argv)
{
    char mistake[128] = "";
    Run run;
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscOptionsGetString(NULL, NULL, "-mistake", mistake, sizeof mistake, NULL));
    PetscCall(begin(&run, (Shape){2}, NOTHING));
    PetscCall(make_mistake(&run, mistake));
    PetscCall(KSPSetUp(run.ksp));
    PetscCall(end(&run));
    return PetscFinalize();
}
