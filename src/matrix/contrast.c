#include "matrix/contrast.h"

#include "matrix/attachment.h"
#include "sparse/block.h"

#include <float.h>
#include <math.h>

/* Above this contrast it pays to leave out penalty supports and scalings, which hide nothing. */
#define SUSPECT 1e4

/* Any of the usual scalings leaves a contrast below this. */
#define LEVEL 100

/* The caller's first vectors are the translations, as a rule. Their entries then undo any scaling.
 */
static double unit_of(const System *system, int64_t dof)
{
    int component = numbering_component(&system->space->numbering, dof);
    return system->space->modes[component * numbering_dofs(&system->space->numbering) + dof];
}

/* Of entry c of its node; zero for a support. `attached` may be NULL. */
static inline double stiffness_of(const System *system, const double *attached, bool by_modes,
                                  int64_t dof, int c)
{
    double diagonal = system->matrix.rows.value[dof * system->matrix.rows.block + c];
    if (system->supports.constrained[dof] || (attached && is_penalty(attached[dof], diagonal)))
        return 0;
    return by_modes ? fmax(diagonal * unit_of(system, dof) * unit_of(system, dof), DBL_MIN)
                    : diagonal;
}

/* Translations are one kind of unknown, and rotations another. Only a node's stiffest rotation
 * counts, so that a shell's soft drilling does not. */
static int scan(double *contrast, const System *system, const double *attached, bool by_modes)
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
            for (end = c; end < (kind == ROTATION ? b : c + 1); end++) {
                double own = stiffness_of(system, attached, by_modes, dof + end, end);
                stiffness = MAX(stiffness, own);
            }
            largest[0][kind] = MAX(largest[0][kind], stiffness);
            largest[1][kind] = stiffness > 0 ? MAX(largest[1][kind], -stiffness) : largest[1][kind];
        }
    }
    TRY(comm_reduce(system->comm, REDUCE_MAX, 2 * KINDS, *largest));
    *contrast = fmax(1, fmax(largest[0][TRANSLATION] / -largest[1][TRANSLATION],
                             largest[0][ROTATION] / -largest[1][ROTATION]));
    return SAAMG_OK;
}

/* At a unit diagonal, a row with a penalty of k has couplings whose squares are about MODERATE / k,
 * to all nodes but those of its tie. Squares below NOISE are zeros that cancellation left. */
#define MODERATE 1e-2
#define FAINT 1e-7
#define NOISE 1e-26

/* A translation takes no force if the square of that is below this share of theirs. */
#define UNSCALED 1e-4

static double penalty_in_row(const Matrix *a, int32_t i, int p)
{
    int b = a->rows.block, faint = 0, others = 0;
    double strongest = 0, own = symmetric_block(&a->rows, i)[p * b + p];
    for (int64_t k = a->rows.lower[i]; k < a->rows.lower[i + 1]; k++) {
        const double *entry = symmetric_block(&a->rows, k) + p * b;
        const double *other = symmetric_block(&a->rows, a->rows.column[k]);
        double square = 0;
        for (int q = 0; q < b; q++)
            square += entry[q] / own * entry[q] / other[q * b + q];
        others += square >= FAINT;
        faint += square > NOISE && square < FAINT;
        strongest = square < FAINT ? fmax(strongest, square) : strongest;
    }
    return faint > others ? MODERATE / strongest : 1;
}

/* Every step-th row. */
static int fetch_samples(const Matrix *a, int32_t step)
{
    SCOPED Pool scratch = {a->comm->env};
    bool *is_sample;
    TRY(NEW_ZEROED(&scratch, is_sample, a->rows.nodes));
    for (int32_t i = 0; i < a->rows.nodes; i += step)
        is_sample[i] = true;
    a->deferred->fetch(a->deferred, is_sample);
    return SAAMG_OK;
}

/* Faint entries also come from the small weights of constraints that the caller has eliminated. No
 * scaling has touched a row in which a translation takes no force. */
static int spare_unscaled_rows(double *penalty, const System *system, int32_t step)
{
    SCOPED Pool scratch = {system->comm->env};
    const Matrix *a = &system->matrix;
    int b = a->rows.block;
    double *x, *force;
    TRY(NEW(&scratch, x, system_extent(system)));
    TRY(NEW(&scratch, force, matrix_dofs(a)));
    for (int64_t dof = 0; dof < matrix_dofs(a); dof++) {
        int component = numbering_component(&system->space->numbering, dof);
        x[dof] = component < space_translations(system->space) ? sqrt(component + 1) : 0;
    }
    TRY(supports_multiply(&system->supports, a, NULL, x, force));
    *penalty = 1;
    for (int32_t i = 0; i < a->rows.nodes; i += step)
        for (int64_t p = 0, dof = (int64_t)i * b; p < b; p++, dof++) {
            double own = penalty_in_row(a, i, (int)p), share = force[dof] / matrix_diagonal(a, dof);
            *penalty = share * share * own > UNSCALED * MODERATE ? fmax(*penalty, own) : *penalty;
        }
    return comm_reduce(system->comm, REDUCE_MAX, 1, penalty);
}

/* An operator shows no entries, so a unit diagonal is taken to hide all that doubles can bear. */
static int look_behind_scaling(double *contrast, const System *system)
{
    /* Of a rank's nodes, so that it costs a large model nothing; fewer if each must be assembled.
     */
    enum { SAMPLES = 10000, ASSEMBLED_SAMPLES = 500 };
    const Matrix *a = &system->matrix;
    double largest[] = {1, 0}; /* a penalty, and the diagonal's distance from 1 */
    int64_t majority = 0;
    int32_t step = a->rows.nodes / (a->deferred ? ASSEMBLED_SAMPLES : SAMPLES) + 1;
    if (a->deferred)
        TRY(fetch_samples(a, step));
    for (int32_t i = 0; i < a->rows.nodes; i += step)
        for (int p = 0; p < a->rows.block; p++) {
            double penalty = a->source ? 1 : penalty_in_row(a, i, p);
            majority += penalty > 1 ? 9 : -1;
            largest[0] = fmax(largest[0], penalty);
            largest[1] = fmax(largest[1], fabs(matrix_diagonal(a, i * a->rows.block + p) - 1));
        }
    TRY(comm_reduce(system->comm, REDUCE_MAX, LENGTH(largest), largest));
    TRY(comm_reduce_integers(system->comm, REDUCE_SUM, 1, &majority));
    /* If over a tenth have a penalty, all may have one, and that levels the diagonal too. */
    if (largest[0] > 1 && majority < 0 && !a->matrix_free)
        TRY(spare_unscaled_rows(&largest[0], system, step));
    *contrast =
        system->origin == FROM_DIAGONAL && largest[1] < 1e-3 ? 1e12 : fmax(*contrast, largest[0]);
    return SAAMG_OK;
}

int contrast_measure(double *contrast, const System *system)
{
    SCOPED Pool scratch = {system->comm->env};
    double *attached = NULL, unscaled;
    TRY(scan(contrast, system, NULL, false));
    if (*contrast < LEVEL)
        return look_behind_scaling(contrast, system);
    if (*contrast >= SUSPECT && !system->matrix.matrix_free && !system->matrix.deferred) {
        TRY(attachment_measure(
            &attached, &scratch,
            (AttachmentQuery){&system->matrix, &system->supports, .enough = PENALTY_SHARE}));
        TRY(scan(contrast, system, attached, false));
    }
    if (*contrast < SUSPECT || system->space->mode_count < system->space->unknowns.block)
        return SAAMG_OK;
    TRY(scan(&unscaled, system, attached, true));
    *contrast = fmin(*contrast, unscaled);
    return SAAMG_OK;
}

/* ---- Jumps ---- */

enum { SAMPLE_STRIDE = 29, JUMP = 10, RARE_JUMPS = 1000 };

int contrast_find_jumps(bool *has_jumps, const System *system)
{
    const Symmetric *a = &system->matrix.rows;
    const uint32_t *held = system->supports.mask;
    int64_t counts[2] = {0}; /* of edges without a jump, and with one */
    for (int32_t i = 0; i < a->nodes; i += SAMPLE_STRIDE)
        for (int64_t k = a->lower[i]; k < a->lower[i + 1] && !held[i]; k++) {
            double own = block_trace(a->block, symmetric_block(a, i));
            double other = block_trace(a->block, symmetric_block(a, a->column[k]));
            counts[fmax(own, other) / JUMP > fmin(own, other)] += !held[a->column[k]];
        }
    TRY(comm_reduce_integers(system->comm, REDUCE_SUM, LENGTH(counts), counts));
    *has_jumps = counts[1] * RARE_JUMPS > counts[0];
    return SAAMG_OK;
}
