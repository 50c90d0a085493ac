/* A near null space that hangs on the first field of a DM, as in PETSc's elasticity tutorials. */
#include "driver.h"

#include <petscdmshell.h>

typedef enum Owner { OF_KSP, OF_MAT } Owner;

/* The rigid-body modes of the points, or the constant if there are none. */
static PetscErrorCode attach(const Run *run, Owner owner, const char *name, Vec xyz)
{
    DM dm;
    PetscContainer field;
    MatNullSpace space;
    PetscCall(xyz ? MatNullSpaceCreateRigidBody(xyz, &space)
                  : MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 0, NULL, &space));
    PetscCall(PetscContainerCreate(PETSC_COMM_WORLD, &field));
    PetscCall(PetscObjectCompose((PetscObject)field, name, (PetscObject)space));
    PetscCall(DMShellCreate(PETSC_COMM_WORLD, &dm));
    PetscCall(DMSetField(dm, 0, NULL, (PetscObject)field));
    PetscCall(owner == OF_MAT ? MatSetDM(run->truss.stiffness, dm) : PCSetDM(run->pc, dm));
    PetscCall(MatNullSpaceDestroy(&space));
    PetscCall(PetscContainerDestroy(&field));
    return DMDestroy(&dm);
}

/* It serves as it would on the Mat, block size included, and a new one calls for a new build. */
static PetscErrorCode test_found(Owner owner, const char *name)
{
    Run run;
    PetscInt reference;
    Shape shape = {2, .hides_block = PETSC_TRUE};
    PetscCall(count_iterations(shape, RIGID_BODY, "block size: 2", &reference));
    PetscCall(begin(&run, shape, NOTHING));
    PetscCall(attach(&run, owner, name, run.truss.xyz));
    PetscCall(solve(&run, "recovered from the near null space of the DM"));
    EXPECT(run.iterations == reference);
    PetscCall(MatScale(run.truss.stiffness, 2));
    PetscCall(solve(&run, "1 built, 1 refreshed"));
    PetscCall(MatScale(run.truss.stiffness, 2));
    PetscCall(attach(&run, owner, name, run.truss.xyz));
    PetscCall(solve(&run, "2 built, 1 refreshed"));
    return end(&run);
}

static PetscErrorCode test_outranked(Hint hint, const char *words)
{
    Run run;
    PetscCall(begin(&run, (Shape){3}, hint));
    PetscCall(attach(&run, OF_KSP, "nearnullspace", run.truss.xyz));
    PetscCall(solve(&run, words));
    PetscCall(expect_view(&run, "of the DM", PETSC_FALSE));
    return end(&run);
}

static PetscErrorCode test_useless(void)
{
    Run run;
    Truss other;
    PetscCall(begin(&run, (Shape){3}, NOTHING));
    PetscCall(truss_create((Shape){2}, &other));
    PetscCall(attach(&run, OF_KSP, "nearnullspace", other.xyz));
    PetscCall(attach(&run, OF_MAT, "nullspace", NULL));
    PetscCall(solve(&run, "recovered from the matrix"));
    PetscCall(truss_destroy(&other));
    return end(&run);
}

int main(int argc, char **argv)
{
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(test_found(OF_KSP, "nearnullspace"));
    PetscCall(test_found(OF_MAT, "nearnullspace"));
    PetscCall(test_found(OF_KSP, "nullspace"));
    PetscCall(test_outranked(FIVE_MODES, "from the vectors"));
    PetscCall(test_outranked(NODE_POINTS, "from PCSetCoordinates"));
    PetscCall(test_useless());
    PetscCall(PetscOptionsClear(NULL));
    return PetscFinalize();
}
