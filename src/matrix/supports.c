#include "matrix/supports.h"

#include "base/idmap.h"
#include "matrix/attachment.h"
#include "matrix/skew.h"
#include "space/format.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* A row is constrained if it is attached by no more than this share of its diagonal, as it is under
 * a penalty of 1e9 times that. */
#define NEGLIGIBLE 1e-8

static bool is_dirichlet_row(uint8_t constrained)
{
    return constrained && !(constrained & PRESCRIBED_ROW);
}

int supports_given_diagonal(const double **blocks, Pool *pool, const Supports *supports,
                            const Matrix *a)
{
    int64_t entries = (int64_t)a->rows.nodes * a->rows.block * a->rows.block;
    double *copy;
    TRY(NEW(pool, copy, entries));
    memcpy(copy, a->rows.value, (size_t)entries * sizeof *copy);
    for (int64_t k = 0; k < supports->count; k++)
        if (supports->eliminated[k].at < entries)
            copy[supports->eliminated[k].at] = supports->eliminated[k].value;
    *blocks = copy;
    return SAAMG_OK;
}

/* At a unit diagonal, a constrained row's couplings come to about the root of NEGLIGIBLE. */
int supports_check_operator(const Supports *supports, const Matrix *a, const Space *space)
{
    SCOPED Pool scratch = {a->comm->env};
    int b = a->rows.block;
    const double *blocks;
    double *x, *y;
    TRY(supports_given_diagonal(&blocks, &scratch, supports, a));
    TRY(NEW(&scratch, x, a->rows.nodes * b));
    TRY(NEW(&scratch, y, a->rows.nodes * b));
    for (int64_t dof = 0; dof < (int64_t)a->rows.nodes * b; dof++) {
        double diagonal = blocks[dof * b + dof % b];
        x[dof] = (1.5 + random_unit((uint64_t)(a->layout.first * b + dof)) / 2) /
                 (diagonal > 0 ? sqrt(diagonal) : 1);
    }
    TRY(a->matrix_free->apply(a->matrix_free, x, y));
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row == entry.column && is_dirichlet_row(supports->constrained[entry.row]) &&
            fabs(y[entry.row] - entry.value * x[entry.row]) > 100 * sqrt(NEGLIGIBLE * entry.value))
            return FAIL(scratch.env, SAAMG_ERROR_MISMATCH,
                        "row %lld is coupled to no other in the entries, but differs in the "
                        "operator; keep its couplings, or give the operator's diagonal",
                        space_row_name(space, entry.row));
    }
    return SAAMG_OK;
}

static int refuse_diagonal(Env *env, double diagonal, long long row)
{
    if (!isfinite(diagonal))
        return FAIL(env, SAAMG_ERROR_INPUT, "the sum on the diagonal of row %lld overflows", row);
    return FAIL(env, SAAMG_ERROR_INDEFINITE,
                "row %lld has the diagonal entry %g, so the matrix is not positive definite; %s",
                row, diagonal,
                diagonal < 0
                    ? "look for inverted elements or negative moduli there, or say SAAMG_INDEFINITE"
                    : "for Lagrange multipliers, say SAAMG_INDEFINITE");
}

typedef struct Finding {
    const Symmetric *a;
    const double *attached; /* or NULL */
    RowFacts facts;
    const int64_t *name;
    int base;
    uint8_t *constrained;
} Finding;

static int classify_rows(const Range *nodes, void *data)
{
    Finding f = *(Finding *)data;
    int b = f.a->block;
    for (int64_t i = nodes->first, dof = i * b; i < nodes->end; i++)
        for (int p = 0; p < b; p++, dof++) {
            double diagonal = f.a->value[dof * b + p];
            bool is_one_sided = f.attached && f.facts.one_sided && f.facts.one_sided[dof];
            bool is_free = f.attached
                               ? !is_one_sided && !(f.attached[dof] <= NEGLIGIBLE * fabs(diagonal))
                               : diagonal != 0;
            is_free |= f.facts.is_tied && f.facts.is_tied[dof];
            bool is_positive = diagonal > 0 || (diagonal == 0 && !is_free);
            if (!isfinite(diagonal) || (!is_positive && f.facts.kind == SAAMG_DEFINITE))
                return refuse_diagonal(nodes->pool->env, diagonal, as_given(f.name[dof], f.base));
            f.constrained[dof] = is_free ? 0 : DIRICHLET_ROW | (is_one_sided ? ONE_SIDED : 0);
            f.constrained[dof] |= !is_free && is_one_sided && f.attached[dof] > 0 ? HAS_COLUMN : 0;
        }
    return SAAMG_OK;
}

int supports_find(const Matrix *a, bool has_rows, RowFacts facts, const int64_t *name, int base,
                  uint8_t *constrained)
{
    SCOPED Pool scratch = {a->comm->env};
    double *attached = NULL;
    if (has_rows) {
        TRY(attachment_measure(&attached, &scratch,
                               (AttachmentQuery){a, NULL, facts.one_sided, NEGLIGIBLE,
                                                 .by_products = a->source != NULL}));
        skew_add_sizes(a, attached);
    }
    return parallel_for(&scratch, a->rows.nodes, classify_rows,
                        &(Finding){&a->rows, attached, facts, name, base, constrained});
}

typedef struct EliminatedList {
    Supports *supports;
    Pool *pool;
    int64_t capacity;
} EliminatedList;

static int cut_block(EliminatedList *list, const Symmetric *a, int32_t i, int64_t k)
{
    int b = a->block;
    int32_t j = a->column[k];
    Supports *supports = list->supports;
    for (int p = 0; p < b; p++)
        for (int q = 0; q < b; q++) {
            Eliminated entry = {i * b + p, j * b + q, (k * b + p) * b + q, 0};
            entry.value = a->value[entry.at];
            bool is_constrained = (supports->mask[i] >> p | supports->mask[j] >> q) & 1;
            if (!is_constrained || (entry.value == 0 && entry.row != entry.column))
                continue;
            TRY(RESERVE(list->pool, supports->eliminated, list->capacity, supports->count + 2));
            supports->eliminated[supports->count++] = entry;
            if (j < i)
                supports->eliminated[supports->count++] =
                    (Eliminated){entry.column, entry.row, entry.at, entry.value};
        }
    return SAAMG_OK;
}

static inline int cut_run(EliminatedList *list, const Symmetric *a, int32_t i, int64_t first,
                          int64_t end)
{
    const uint32_t *mask = list->supports->mask;
    for (int64_t k = first; k < end; k++)
        if (mask[i] | mask[a->column[k]])
            TRY(cut_block(list, a, i, k));
    return SAAMG_OK;
}

typedef struct Touching {
    const Matrix *a;
    const Supports *supports;
} Touching;

static int find_masks(const Range *nodes, void *data)
{
    const Touching *t = data;
    int b = t->a->rows.block;
    for (int64_t i = nodes->first; i < nodes->end; i++) {
        uint32_t mask = 0;
        for (int p = 0; p < b; p++)
            mask |= (uint32_t)(t->supports->constrained[i * b + p] != 0) << p;
        t->supports->mask[i] = mask;
    }
    return SAAMG_OK;
}

static int find_touched_rows(const Range *rows, void *data)
{
    const Touching *t = data;
    const Symmetric *a = &t->a->rows;
    const uint32_t *mask = t->supports->mask;
    for (int32_t i = rows->first; i < rows->end; i++) {
        uint32_t any = mask[i];
        if (!t->a->source) {
            for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
                any |= mask[a->column[k]];
            for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
                any |= mask[a->column[k]];
        }
        t->supports->is_touched[i] = any;
    }
    return SAAMG_OK;
}

int supports_plan(Supports *supports, Pool *pool, const Matrix *a)
{
    const Symmetric *rows = &a->rows;
    TRY(NEW(pool, supports->mask, halo_extent(&a->halo)));
    TRY(parallel_for(pool, rows->nodes, find_masks, &(Touching){a, supports}));
    TRY(halo_fill(&a->halo, sizeof *supports->mask, supports->mask));
    EliminatedList list = {supports, pool};
    supports->count = 0;
    supports->eliminated = NULL;
    TRY(NEW(pool, supports->is_touched, rows->nodes));
    TRY(parallel_for(pool, rows->nodes, find_touched_rows, &(Touching){a, supports}));
    if (a->deferred)
        a->deferred->fetch(a->deferred, supports->is_touched);
    for (int32_t i = 0; i < rows->nodes; i++) {
        if (!supports->is_touched[i])
            continue;
        TRY(cut_run(&list, rows, i, i, i + 1));
        if (a->source)
            continue;
        TRY(cut_run(&list, rows, i, rows->lower[i], rows->lower[i + 1]));
        TRY(cut_run(&list, rows, i, rows->remote[i], rows->remote[i + 1]));
    }
    return SAAMG_OK;
}

void supports_eliminate(const Supports *supports, const Matrix *a)
{
    for (const Eliminated *entry = supports->eliminated;
         entry && entry < supports->eliminated + supports->count; entry++)
        a->rows.value[entry->at] = entry->row == entry->column;
    if (a->source)
        a->source->constrained = supports->mask;
}

void supports_restore(const Supports *supports, const Matrix *a)
{
    for (int64_t k = 0; k < supports->count; k++)
        a->rows.value[supports->eliminated[k].at] = supports->eliminated[k].value;
}

static int subtract_product(const Supports *supports, const Matrix *a, const double *u, double *f)
{
    SCOPED Pool scratch = {a->comm->env};
    int32_t dofs = a->rows.nodes * a->rows.block;
    int64_t moves = 0;
    for (int32_t dof = 0; dof < dofs; dof++)
        moves |= u[dof] != 0;
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &moves));
    if (!moves)
        return SAAMG_OK;
    double *pull;
    TRY(NEW(&scratch, pull, dofs));
    TRY(a->matrix_free->apply(a->matrix_free, u, pull));
    for (int32_t dof = 0; dof < dofs; dof++)
        f[dof] -= supports->constrained[dof] ? 0 : pull[dof];
    return SAAMG_OK;
}

/* Takes from the free unknowns' f the pull of u, which is extended, and zero at them. */
static int subtract_pull(const Supports *supports, const Matrix *a, double *u, double *f)
{
    if (a->matrix_free)
        return subtract_product(supports, a, u, f);
    TRY(halo_fill(&a->halo, (size_t)a->rows.block * sizeof *u, u));
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (!supports->constrained[entry.row])
            f[entry.row] -= entry.value * u[entry.column];
    }
    skew_add_product(a, -1, u, supports->constrained, f);
    return SAAMG_OK;
}

int supports_reduce_load(const Supports *supports, const Matrix *a, const Space *space, double *f,
                         double *u)
{
    memset(u, 0, (size_t)matrix_dofs(a) * sizeof *u);
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row != entry.column)
            continue;
        if (supports->constrained[entry.row] & PRESCRIBED_ROW)
            u[entry.row] = space->prescribed[entry.row];
        else if (f[entry.row] != 0 && !isfinite(u[entry.row] = f[entry.row] / entry.value))
            return FAIL(a->comm->env, SAAMG_ERROR_SINGULAR,
                        "row %lld is empty but carries the load %g; hold that unknown, or connect "
                        "it",
                        space_row_name(space, entry.row), f[entry.row]);
        f[entry.row] = 0;
    }
    return subtract_pull(supports, a, u, f);
}

/* ---- Rows that were guessed to be supports ---- */

static bool is_guess(const Supports *supports, int32_t dof)
{
    return supports->constrained[dof] == DIRICHLET_ROW;
}

int supports_have_guesses(const Supports *supports, const Matrix *a, bool *have)
{
    int64_t found = false;
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        found |= is_guess(supports, entry.row) && entry.value != 0 &&
                 (a->matrix_free || entry.row != entry.column);
    }
    TRY(comm_reduce_integers(a->comm, REDUCE_MAX, 1, &found));
    *have = found;
    return SAAMG_OK;
}

/* y = K u, in the constrained rows at least. */
static int multiply_constrained_rows(const Supports *supports, const Matrix *a, double *u,
                                     double *y)
{
    if (a->matrix_free)
        return a->matrix_free->apply(a->matrix_free, u, y);
    TRY(halo_fill(&a->halo, (size_t)a->rows.block * sizeof *u, u));
    memset(y, 0, (size_t)matrix_dofs(a) * sizeof *y);
    for (int64_t k = 0; k < supports->count; k++)
        y[supports->eliminated[k].row] +=
            supports->eliminated[k].value * u[supports->eliminated[k].column];
    skew_add_product(a, 1, u, NULL, y);
    return SAAMG_OK;
}

int supports_relax(const Supports *supports, const Matrix *a, const double *uncoupled, double *u,
                   double *f)
{
    enum { SWEEPS = 2 }; /* each leaves at most NEGLIGIBLE of the coupling between such rows */
    SCOPED Pool scratch = {a->comm->env};
    double *change;
    TRY(NEW_ZEROED(&scratch, change, (int64_t)halo_extent(&a->halo) * a->rows.block));
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        TRY(multiply_constrained_rows(supports, a, u, f));
        for (int64_t k = 0; k < supports->count; k++) {
            Eliminated entry = supports->eliminated[k];
            if (entry.row != entry.column || entry.value == 0 || !is_guess(supports, entry.row))
                continue;
            double step = uncoupled[entry.row] - f[entry.row] / entry.value;
            if (fabs(step) > 2 * DBL_EPSILON * fabs(u[entry.row])) {
                u[entry.row] += step;
                change[entry.row] += step;
            }
        }
    }
    memset(f, 0, (size_t)matrix_dofs(a) * sizeof *f);
    return subtract_pull(supports, a, change, f);
}

/* ---- The caller's view ---- */

int supports_multiply(const Supports *supports, const Matrix *a, const bool *near, double *x,
                      double *y)
{
    if (a->matrix_free)
        return a->matrix_free->apply(a->matrix_free, x, y);
    TRY(matrix_multiply(a, WHOLE, near, x, y));
    for (int32_t dof = 0; dof < a->rows.nodes * a->rows.block; dof++)
        if (supports->constrained[dof])
            y[dof] = 0;
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row == entry.column || !(supports->constrained[entry.row] & ONE_SIDED))
            y[entry.row] += entry.value * x[entry.column];
    }
    skew_add_product(a, 1, x, NULL, y);
    return SAAMG_OK;
}

void supports_copy(const Supports *supports, const double *from, double *to)
{
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row == entry.column)
            to[entry.row] = from ? from[entry.row] : 0;
    }
}

void supports_divide(const Supports *supports, const double *r, double *z)
{
    for (int64_t k = 0; k < supports->count; k++) {
        Eliminated entry = supports->eliminated[k];
        if (entry.row == entry.column)
            z[entry.row] = r[entry.row] / (entry.value > 0 ? entry.value : 1);
    }
}
