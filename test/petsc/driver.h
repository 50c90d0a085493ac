/* What the tests share: a truss, its KSP under the prefix "my_", and checks of a solve. */
#ifndef TEST_PETSC_DRIVER_H
#define TEST_PETSC_DRIVER_H

#include "truss.h"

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

/* CG to a true residual of 1e-8, on multigrid of several levels. */
PetscErrorCode begin(Run *run, Shape shape, Hint hint);
PetscErrorCode end(Run *run);

PetscErrorCode set_options(const Run *run, const char *options);
PetscErrorCode give_points(const Run *run, PetscInt repeats, PetscInt missing);
PetscErrorCode give_modes(const Run *run, Hint hint);
PetscErrorCode add_entry(Mat mat, PetscInt row, PetscInt column, PetscScalar value);

PetscErrorCode expect_view(const Run *run, const char *words, PetscBool is_there);
PetscErrorCode solve_to_reason(Run *run, KSPConvergedReason *reason);

/* These check the reason and the true residual, and find `words` in the KSP's view. */
PetscErrorCode solve(Run *run, const char *words);
PetscErrorCode count_iterations(Shape shape, Hint hint, const char *words, PetscInt *count);

#endif
