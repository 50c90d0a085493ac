#include "matrix/contrast.h"

#include "matrix/attachment.h"

#include <float.h>
#include <math.h>

/* Above this contrast it pays to leave out penalty supports and scalings, which hide nothing. */
#define SUSPECT 1e4

/* The caller's first vectors are the translations, as a rule. Their entries then undo any scaling.
 */
static double unit_of(const System *system, int64_t dof)
{
    int component = numbering_component(&system->space->numbering, dof);
    return system->space->modes[component * numbering_dofs(&system->space->numbering) + dof];
}

/* Zero for a support. `attached` may be NULL. */
static double stiffness_of(const System *system, const double *attached, bool by_modes, int64_t dof)
{
    double diagonal = matrix_diagonal(&system->matrix, dof);
    if (system->supports.held[dof] || (attached && is_penalty(attached[dof], diagonal)))
        return 0;
    return by_modes ? fmax(diagonal * unit_of(system, dof) * unit_of(system, dof), DBL_MIN)
                    : diagonal;
}

/* Translations are one kind of unknown, and rotations another. Only a node's stiffest rotation
 * counts, so that a shell's soft drilling does not. */
static int scan(Contrast *contrast, const System *system, const double *attached, bool by_modes)
{
    enum { TRANSLATION, ROTATION, KINDS };
    const Numbering *numbering = &system->space->numbering;
    int b = numbering->block, translations = space_translations(system->space);
    double largest[2][KINDS] = {{0, 0}, {-INFINITY, -INFINITY}}; /* and minus the least */
    for (int64_t dof = 0; dof < numbering_dofs(numbering); dof += b) {
        int first = numbering_component(numbering, dof);
        for (int c = 0, end; c < b; c = end) {
            int kind = first + c < translations ? TRANSLATION : ROTATION;
            double stiffness = 0;
            for (end = c; end < (kind == ROTATION ? b : c + 1); end++)
                stiffness = fmax(stiffness, stiffness_of(system, attached, by_modes, dof + end));
            largest[0][kind] = MAX(largest[0][kind], stiffness);
            largest[1][kind] = stiffness > 0 ? MAX(largest[1][kind], -stiffness) : largest[1][kind];
        }
    }
    TRY(comm_reduce(system->comm, REDUCE_MAX, 2 * KINDS, *largest));
    *contrast = (Contrast){1, true};
    for (int kind = 0; kind < KINDS; kind++) {
        contrast->ratio = fmax(contrast->ratio, largest[0][kind] / -largest[1][kind]);
        contrast->is_equilibrated &= largest[0][kind] < 2 && -largest[1][kind] >= 0.5;
    }
    return SAAMG_OK;
}

int contrast_measure(Contrast *contrast, const System *system)
{
    SCOPED Pool scratch = {system->comm->env};
    double *attached = NULL;
    Contrast unscaled;
    TRY(scan(contrast, system, NULL, false));
    if (contrast->ratio >= SUSPECT && !system->matrix.matrix_free) {
        TRY(attachment_measure(
            &attached, &scratch,
            (AttachmentQuery){&system->matrix, &system->supports, .enough = PENALTY_SHARE}));
        TRY(scan(contrast, system, attached, false));
    }
    if (contrast->ratio < SUSPECT || system->space->mode_count < system->space->unknowns.block)
        return SAAMG_OK;
    TRY(scan(&unscaled, system, attached, true));
    contrast->ratio = fmin(contrast->ratio, unscaled.ratio);
    return SAAMG_OK;
}
