/* The PETSc preconditioner "saamg": what its files share. All of these are collective. */
#ifndef PETSC_PLUGIN_H
#define PETSC_PLUGIN_H

#include <petsc/private/pcimpl.h>
#include <saamg_mpi.h>
#include <stdbool.h>

#if !defined(PETSC_USE_REAL_DOUBLE) || defined(PETSC_USE_COMPLEX)
#error "The plug-in needs a PETSc whose scalars are real doubles"
#endif
#if PETSC_VERSION_LT(3, 18, 0)
#error "The plug-in needs PETSc 3.18 or later"
#elif PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif
#if PETSC_VERSION_LT(3, 23, 0)
typedef PetscOptionItems *OptionItems;
#else
typedef PetscOptionItems OptionItems;
#endif

enum { SETTING_SIZE = 128, MESSAGE_SIZE = 1024 };

typedef struct Coordinates {
    PetscInt dim, count; /* dim is 0 if there are none */
    PetscReal *xyz;
} Coordinates;

/* Either may be NULL. */
typedef struct Rescue {
    Vec solution;
    saamg_solver *factor;
} Rescue;

typedef struct Plugin {
    MPI_Comm comm;
    saamg_context *context;
    saamg_options *options;
    saamg_matrix *matrix;
    saamg_hierarchy *hierarchy; /* the preconditioner; after a failure there is none */
    saamg_solver *factor;       /* takes its place after a stall */
    PCFailedReason failed_reason;
    char failure[MESSAGE_SIZE]; /* the library's message for that */

    int option_count;
    char (*settings)[SETTING_SIZE]; /* each option's text, or "" if it was never set */
    PetscBool always_rebuild, has_safety_net;
    Coordinates given; /* by PCSetCoordinates */

    bool is_stale;          /* an option or the coordinates have changed since the last build */
    PetscObjectId modes_id; /* of the near null space at the last build, or 0 */
    PetscInt block;
    const char *modes_source;
    bool modes_are_dms;
    int builds, refreshes;

    PetscErrorCode (*ksp_solve)(KSP); /* the KSP's own, while stall.c stands in for it */
    struct Watch *watch;              /* over the solve that is running */
    bool is_just_slow;                /* a rescue has been in vain for these values */
    int stalls;
    char outcome[MESSAGE_SIZE]; /* of the last of them */
} Plugin;

/* failure.c. plugin_check turns any failure of the library into a PETSc error with its message.
 * failure_note does so for a mistake in the program, but one that other values of the matrix may
 * cure only drops the set-up and sets the PC's failed reason. failure_flag then marks a result. */
PetscErrorCode plugin_check(const Plugin *plugin, int status);
PetscErrorCode failure_note(PC pc, int status);
PetscErrorCode failure_flag(PC pc, Vec z);

/* setup.c. The statistics are those of the preconditioner in use, or NULL if there is none. */
PetscErrorCode setup_update(PC pc);
void setup_release(Plugin *plugin);
const saamg_statistics *plugin_statistics(const Plugin *plugin);

/* stall.c: puts the safety net under the KSP's next solve, and takes it away if that never came. */
PetscErrorCode stall_arm(PC pc, KSP ksp);
void stall_disarm(PC pc, KSP ksp);

/* rescue.c. rescue_try has the library's solver cut the KSP's right side by `reduction`, in at most
 * `limit` iterations, and changes nothing that the KSP uses. rescue_adopt, between two of the KSP's
 * runs, makes what was found its iterate and its preconditioner. */
PetscErrorCode rescue_try(KSP ksp, PetscReal reduction, PetscInt limit, Rescue *rescue);
PetscErrorCode rescue_adopt(KSP ksp, Rescue *rescue);
PetscErrorCode rescue_release(Rescue *rescue);
PetscErrorCode rescue_residual(KSP ksp, Vec x, Vec *r); /* b - A x, in a new vector */

/* options.c */
PetscErrorCode options_create(Plugin *plugin);
PetscErrorCode options_read(PC pc, OptionItems PetscOptionsObject);

/* rows.c: gives the entries of `mat` to plugin->matrix; *status is the library's answer. */
PetscErrorCode rows_give(const Plugin *plugin, Mat mat, int *status);

/* space.c: the near null space of the preconditioning matrix, or else of a DM, or NULL. */
PetscErrorCode space_find(PC pc, MatNullSpace *space, bool *is_dms);

/* modes.c: the unknowns of a node, and the coordinates or vectors for plugin->matrix. `space` may
 * be NULL. */
PetscErrorCode modes_find_block(const Plugin *plugin, Mat mat, MatNullSpace space, PetscInt *block);
PetscErrorCode modes_give(Plugin *plugin, Mat mat, MatNullSpace space);

/* rigid_body.c: if `space` is spanned by the rigid-body modes of nodes with `dim` translations, in
 * any orthonormal basis, *xyz is their coordinates up to a shift and a factor, and you free it.
 * Otherwise *found is false. */
PetscErrorCode rigid_body_recover(MatNullSpace space, PetscInt dim, PetscReal **xyz, bool *found);

/* view.c. A statistic that does not exist is 0 or "". */
double statistic_number(const saamg_statistics *statistics, const char *name, int index);
const char *statistic_text(const saamg_statistics *statistics, const char *name, int index);
bool method_is(const saamg_statistics *statistics, const char *method);
PetscErrorCode plugin_view(PC pc, PetscViewer viewer);

#endif
