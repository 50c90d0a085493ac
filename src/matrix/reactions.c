#include "matrix/reactions.h"

#include "matrix/attachment.h"
#include "matrix/skew.h"
#include "space/format.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A row resists a translation if that takes this share of its diagonal: above a file's rounding. */
#define RESISTANCE 1e-5

/* Beside a penalty that is attached by more than this, others may be too soft to be told. */
#define NEARLY_SOFT (PENALTY_SHARE / 10)

/* What is lost of a reaction may be this share of the largest. */
#define TOLERANCE 1e-4

typedef enum RowKind { FREE, PRESCRIBED, UNIT, PENALTY, INCLINED, ZEROED, UNUSED } RowKind;

typedef struct Reactions {
    const System *system;
    int block;
    int64_t dofs;
    uint8_t *kind;        /* [owned dofs] a RowKind */
    const double *blocks; /* on the diagonal, as given */
    double *attached;     /* [owned dofs] about what is lost of the diagonal */
    double *motion;       /* [extended dofs] u less the translation of all supports */
    double *doubt;        /* [owned dofs] about what is lost of the force */
    double *x, *y;        /* work; x is extended */
} Reactions;

static bool is_support(RowKind kind)
{
    return kind == UNIT || kind == PENALTY || kind == INCLINED;
}

static double diagonal_of(const Reactions *r, int64_t dof)
{
    return fabs(r->blocks[dof * r->block + dof % r->block]);
}

static RowKind classify(const Reactions *r, int64_t dof)
{
    uint8_t constrained = r->system->supports.constrained[dof];
    if (constrained & PRESCRIBED_ROW)
        return PRESCRIBED;
    if (!constrained)
        return is_penalty(r->attached[dof], diagonal_of(r, dof)) ? PENALTY : FREE;
    if (r->system->space->numbering.name[dof] < 0 || diagonal_of(r, dof) == 0)
        return UNUSED;
    return r->attached[dof] == 0 ? ZEROED : constrained & ONE_SIDED ? UNIT : PENALTY;
}

static int prepare(Reactions *r, Pool *pool, const System *system)
{
    const Matrix *a = &system->matrix;
    *r = (Reactions){system, a->rows.block, numbering_dofs(&system->space->numbering)};
    TRY(supports_given_diagonal(&r->blocks, pool, &system->supports, a));
    TRY(attachment_measure(&r->attached, pool,
                           (AttachmentQuery){a, &system->supports, NULL, PENALTY_SHARE,
                                             .skips_own_node = true, a->matrix_free != NULL}));
    TRY(NEW(pool, r->kind, r->dofs));
    for (int64_t dof = 0; dof < r->dofs; dof++)
        r->kind[dof] = (uint8_t)classify(r, dof);
    TRY(NEW(pool, r->motion, system_extent(system)));
    TRY(NEW(pool, r->doubt, r->dofs));
    TRY(NEW(pool, r->x, system_extent(system)));
    return NEW(pool, r->y, r->dofs);
}

/* y = K x, less the entries among the supports of each node. Unit rows have their columns'. */
static int multiply_known(const Reactions *r, double *x, double *y)
{
    const Matrix *a = &r->system->matrix;
    const Supports *supports = &r->system->supports;
    int b = r->block;
    TRY(a->matrix_free ? a->matrix_free->apply(a->matrix_free, x, y)
                       : matrix_multiply(a, BETWEEN_NODES, NULL, x, y));
    if (!a->matrix_free)
        skew_add_product(a, 1, x, NULL, y);
    for (int64_t k = 0; !a->matrix_free && k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row / b != entry.column / b)
            y[entry.row] += entry.value * x[entry.column];
    }
    for (int64_t row = 0; row < r->dofs; row++)
        for (int64_t q = 0, column = row - row % b; q < b; q++, column++) {
            bool is_lost = is_support(r->kind[row]) && is_support(r->kind[column]);
            y[row] += (!is_lost - (a->matrix_free != NULL)) * r->blocks[row * b + q] * x[column];
        }
    return SAAMG_OK;
}

/* What all ranks have in the rows of one component, as maxima. */
typedef struct Translation {
    double resisting_row, zeroed_row, soft_row; /* an id, or -1 */
    double resistance;                          /* of the free rows, over their diagonal */
    double highest, negated_lowest;             /* of the supports' displacements */
} Translation;

/* A unit translation in r->x, and its forces in r->y. */
static int try_translation(const Reactions *r, int component)
{
    const Numbering *numbering = &r->system->space->numbering;
    for (int64_t dof = 0; dof < r->dofs; dof++)
        r->x[dof] = numbering_component(numbering, dof) == component &&
                    !numbering_is_nodeless(numbering, dof / numbering->block);
    return multiply_known(r, r->x, r->y);
}

/* A penalty that is only a little inclined adds too little to a row's diagonal to be told by that.
 * But the row resists the translation of the penalty's main direction. */
static int find_inclined_rows(const Reactions *r, int component)
{
    int translations = space_translations(r->system->space);
    TRY(try_translation(r, component));
    for (int64_t dof = 0; dof < r->dofs; dof++)
        if (r->x[dof] != 0 && r->kind[dof] == PENALTY)
            for (int64_t row = dof - component; row < dof - component + translations; row++)
                if (r->kind[row] == FREE && fabs(r->y[row]) > RESISTANCE * diagonal_of(r, row))
                    r->kind[row] = INCLINED;
    return SAAMG_OK;
}

static int survey_translation(Translation *s, const Reactions *r, int component, const double *u)
{
    const Numbering *numbering = &r->system->space->numbering;
    TRY(try_translation(r, component));
    *s = (Translation){-1, -1, -1, 0, -INFINITY, -INFINITY};
    for (int64_t dof = 0; dof < r->dofs; dof++) {
        double id = (double)numbering->name[dof];
        if (r->x[dof] == 0)
            continue;
        if (r->kind[dof] == FREE && fabs(r->y[dof]) > RESISTANCE * diagonal_of(r, dof))
            s->resisting_row = id;
        s->zeroed_row = r->kind[dof] == ZEROED ? id : s->zeroed_row;
        if (r->kind[dof] == FREE)
            s->resistance = fmax(s->resistance, fabs(r->y[dof]) / diagonal_of(r, dof));
        if (r->kind[dof] == PENALTY && r->attached[dof] > NEARLY_SOFT * diagonal_of(r, dof))
            s->soft_row = id;
        if (is_support(r->kind[dof])) {
            s->highest = fmax(s->highest, u[dof]);
            s->negated_lowest = fmax(s->negated_lowest, -u[dof]);
        }
    }
    return comm_reduce(r->system->comm, REDUCE_MAX, sizeof *s / sizeof(double), (double *)s);
}

static int refuse(const Reactions *r, double id, const char *why)
{
    return FAIL(r->system->comm->env, SAAMG_ERROR_UNAVAILABLE,
                "the matrix does not hold the reactions: row %lld %s; give the matrix without "
                "supports, and hold them with saamg_matrix_prescribe",
                as_given((int64_t)id, r->system->space->base), why);
}

/* Takes the supports' middle displacement out of the motion, and what each penalty has left of its
 * own out of its node's forces. */
static void translate(const Reactions *r, int component, const Translation *s, double *force)
{
    double middle = (s->highest - s->negated_lowest) / 2;
    for (int64_t dof = 0; dof < r->dofs; dof++) {
        if (r->x[dof] == 0)
            continue;
        double rest = r->motion[dof] - middle;
        rest = fabs(rest) > 4 * DBL_EPSILON * fabs(middle) ? rest : 0;
        /* A product that is matrix-free has the penalty in it, and leaves its rounding behind. */
        double lost = r->kind[dof] == UNIT            ? r->attached[dof]
                      : r->system->matrix.matrix_free ? DBL_EPSILON * diagonal_of(r, dof)
                                                      : 0;
        r->doubt[dof] = s->resistance * r->doubt[dof] + lost * fabs(rest);
        r->motion[dof] = rest;
        if (r->kind[dof] == PENALTY || r->kind[dof] == INCLINED)
            for (int64_t row = dof - component; row < dof - component + r->block; row++)
                force[row] -= is_support(r->kind[row]) ? r->y[row] * rest : 0;
    }
}

static int take_out_translations(const Reactions *r, const double *u, double *force)
{
    int64_t has[UNUSED + 1] = {0};
    for (int64_t dof = 0; dof < r->dofs; dof++)
        has[r->kind[dof]] = true;
    TRY(comm_reduce_integers(r->system->comm, REDUCE_MAX, LENGTH(has), has));
    bool has_supports = has[PRESCRIBED] || has[UNIT] || has[PENALTY];
    if (has[PRESCRIBED] && !has[UNIT] && !has[PENALTY] && !has[ZEROED])
        return SAAMG_OK;
    for (int c = 0; has[PENALTY] && c < space_translations(r->system->space); c++)
        TRY(find_inclined_rows(r, c));
    for (int c = 0; c < space_translations(r->system->space); c++) {
        Translation s;
        TRY(survey_translation(&s, r, c, u));
        if (s.resisting_row < 0 && isfinite(s.highest))
            translate(r, c, &s, force);
        else if (s.resisting_row >= 0 && s.zeroed_row >= 0)
            return refuse(r, s.zeroed_row, "has lost its couplings");
        else if (s.resisting_row >= 0 && (s.soft_row >= 0 || !has_supports))
            return refuse(r, s.resisting_row, "is held by a deleted support or a soft spring");
    }
    return SAAMG_OK;
}

/* Forces of different components are compared as the roots of energies. */
static int require_certain(const Reactions *r, const double *force)
{
    double largest = 0;
    for (int64_t dof = 0; dof < r->dofs; dof++)
        if (r->attached[dof] > 0 && (is_support(r->kind[dof]) || r->kind[dof] == PRESCRIBED))
            largest = fmax(largest, fabs(force[dof]) / sqrt(r->attached[dof]));
    TRY(comm_reduce(r->system->comm, REDUCE_MAX, 1, &largest));
    for (int64_t dof = 0; dof < r->dofs; dof++)
        if (is_support(r->kind[dof]) &&
            r->doubt[dof] > TOLERANCE * largest * sqrt(r->attached[dof]))
            return refuse(r, (double)r->system->space->numbering.name[dof],
                          "is a support that moves and has lost its own stiffness");
    return SAAMG_OK;
}

/* A unit row's column stands in for it, which takes symmetry. */
static int require_symmetric_surroundings(const Reactions *r, Pool *pool)
{
    const Matrix *a = &r->system->matrix;
    const Supports *supports = &r->system->supports;
    int32_t *is_skew;
    TRY(NEW(pool, is_skew, halo_extent(&a->halo)));
    for (int32_t i = 0; i < a->rows.nodes; i++)
        is_skew[i] = a->skew.start[i + 1] > a->skew.start[i];
    TRY(halo_fill(&a->halo, sizeof *is_skew, is_skew));
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (r->kind[entry.row] == UNIT && is_skew[entry.column / r->block])
            return refuse(r, (double)r->system->space->numbering.name[entry.row],
                          "is a unit row where the matrix is not symmetric");
    }
    return SAAMG_OK;
}

int reactions_find(const System *system, const double *u, const double *ties, double *f)
{
    SCOPED Pool scratch = {system->comm->env};
    Reactions r;
    double *force;
    TRY(prepare(&r, &scratch, system));
    if (matrix_has_skew(&system->matrix))
        TRY(require_symmetric_surroundings(&r, &scratch));
    TRY(NEW_ZEROED(&scratch, force, r.dofs));
    memcpy(r.motion, u, (size_t)r.dofs * sizeof *u);
    for (int64_t dof = 0; dof < r.dofs; dof++)
        r.doubt[dof] = r.attached[dof] * fabs(u[dof]);
    TRY(take_out_translations(&r, u, force));

    TRY(multiply_known(&r, r.motion, r.y));
    memcpy(r.x, u, (size_t)r.dofs * sizeof *u);
    for (int64_t dof = 0; dof < r.dofs; dof++)
        force[dof] += r.y[dof];
    TRY(multiply_known(&r, r.x, r.y));
    for (int64_t dof = 0; dof < r.dofs; dof++)
        f[dof] = r.kind[dof] == PRESCRIBED ? r.y[dof] - f[dof]
                 : is_support(r.kind[dof]) ? force[dof]
                                           : 0;
    for (int64_t dof = 0; ties && dof < r.dofs; dof++)
        f[dof] += r.kind[dof] != FREE && r.kind[dof] != UNUSED ? ties[dof] : 0;
    return require_certain(&r, f);
}
