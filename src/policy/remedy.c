#include "policy/remedy.h"

#include "matrix/modes.h"
#include "sparse/cholesky.h"

#include <math.h>
#include <string.h>

/* A motion with less energy than this, over that of the diagonal, is at the mercy of floats. */
#define FLOAT_ENERGY 1e-8

/* Within one node no other entry can make up for the rounding, which swamps this much already. */
#define FLOAT_PIVOT 1e-6

/* Where the diagonal spans more than the first, the second parts the soft nodes from the stiff. */
#define HIGH_CONTRAST 1e4
#define PARTING_THRESHOLD 0.01

/* A remedy on trial makes an iteration dearer, and has helped if it gains this many times more. */
#define HELP 1.25

/* With its rotations, multigrid takes fewer on an ordinary solid. So does a cure, as a rule. */
enum { MANY_ITERATIONS = 50 };

/* ---- Symptoms in the matrix ---- */

typedef struct Signs {
    bool is_uneven;     /* the diagonal has a high contrast */
    bool has_soft_node; /* one that moves by itself with an energy that floats lose */
} Signs;

/* Of a diagonal block, each over its entry. Those of free modes are regularised, and come out as 1.
 */
static double least_pivot(const Symmetric *a, int32_t node)
{
    int b = a->block;
    double w[MAX_BLOCK * MAX_BLOCK], diagonal[MAX_BLOCK], shifts[MAX_BLOCK], work[MAX_BLOCK];
    double least = 1;
    memcpy(w, symmetric_block(a, node), (size_t)(b * b) * sizeof *w);
    for (int c = 0; c < b; c++)
        diagonal[c] = w[c * b + c];
    cholesky_invert(b, w, diagonal, shifts, work);
    for (int c = 0; c < b; c++)
        least = fmin(least, 1 / (w[c * b + c] * diagonal[c] * w[c * b + c]));
    return least;
}

/* Each translation by itself, and the stiffest rotation, as a shell's drilling is soft anyway. */
static int look_for_signs(Signs *signs, const System *system)
{
    const Matrix *a = &system->matrix;
    int b = a->rows.block, translations = MIN(b, space_translations(system->space));
    double largest[2][MAX_BLOCK] = {{0}}, pivot = 1; /* of the diagonal, and of its inverse */
    for (int32_t i = 0; i < a->rows.nodes; i++) {
        double entry[MAX_BLOCK] = {0};
        for (int c = 0; c < b; c++)
            if (!system->supports.constrained[(int64_t)i * b + c])
                entry[MIN(c, translations)] =
                    fmax(entry[MIN(c, translations)], matrix_diagonal(a, (int64_t)i * b + c));
        for (int c = 0; c < b; c++) {
            largest[0][c] = fmax(largest[0][c], entry[c]);
            largest[1][c] = fmax(largest[1][c], entry[c] > 0 ? 1 / entry[c] : 0);
        }
        pivot = fmin(pivot, least_pivot(&a->rows, i));
    }
    TRY(comm_reduce(system->comm, REDUCE_MAX, 2 * MAX_BLOCK, *largest));
    TRY(comm_reduce(system->comm, REDUCE_MIN, 1, &pivot));
    *signs = (Signs){.has_soft_node = pivot < FLOAT_PIVOT};
    for (int c = 0; c < b; c++)
        signs->is_uneven |= largest[0][c] * largest[1][c] > HIGH_CONTRAST;
    return SAAMG_OK;
}

/* ---- The choice ---- */

/* The remedy that a symptom calls for by name. Floats can make a slender part look loose. */
static Remedy indicated(Symptoms s, Signs signs, const Treatment *t, const Options *options)
{
    bool is_multigrid = s.method == METHOD_AMG;
    bool needs_digits = s.energy < FLOAT_ENERGY || signs.has_soft_node;
    if (is_multigrid && options->precision == PRECISION_MIXED &&
        (s.is_stuck || s.looks_loose || (s.is_slow && needs_digits)))
        return REMEDY_DOUBLE;
    if (is_multigrid && s.broke_down && !options->is_cautious)
        return REMEDY_SAFER_SMOOTHER;
    if (s.is_outdated && !t->is_just_slow && (s.is_stuck || s.is_slow || s.looks_loose))
        return REMEDY_REBUILD;
    return NO_REMEDY;
}

/* A contrast may be that of stiff islands, or of a penalty that swallows its structure in floats.
 */
static Remedy worth_a_trial(Signs signs, const Treatment *t, const Options *options)
{
    if (signs.is_uneven && options->strength_threshold == 0 && !t->has_tried[REMEDY_THRESHOLD])
        return REMEDY_THRESHOLD;
    if (signs.is_uneven && options->precision == PRECISION_MIXED && !t->has_tried[REMEDY_DOUBLE])
        return REMEDY_DOUBLE;
    return NO_REMEDY;
}

static void prescribe(Remedy remedy, Options *options)
{
    if (remedy == REMEDY_DOUBLE) {
        options->precision = PRECISION_DOUBLE;
    } else if (remedy == REMEDY_THRESHOLD) {
        options->strength_threshold = PARTING_THRESHOLD;
    } else if (remedy == REMEDY_SAFER_SMOOTHER) {
        options->smoother = SMOOTHER_AUTO;
        options->is_cautious = true;
    }
}

/* Returns whether that has undone a remedy. */
static bool end_trial(Treatment *t, Symptoms s, Options *options)
{
    Remedy tried = t->on_trial;
    t->on_trial = NO_REMEDY;
    if (tried == NO_REMEDY || !s.is_slow || s.progress.rate > HELP * fmax(t->rate, 0))
        return false;
    if (tried == REMEDY_THRESHOLD)
        options->strength_threshold = 0;
    else
        options->precision = PRECISION_MIXED;
    return true;
}

/* Whether the factor beats going on, or else beats a new start under a remedy. */
static int prefer_factor(Remedy *remedy, bool is_outpaced, Symptoms s, Forecast *forecast)
{
    bool pays = is_outpaced;
    if (*remedy != NO_REMEDY && !forecast_is_last_chance(forecast, &s.progress))
        TRY(forecast_switch_pays(&pays, forecast, cost_of_set_up(&forecast->work, false),
                                 MANY_ITERATIONS));
    if (pays) {
        *remedy = REMEDY_DIRECT;
        forecast_note_switch(forecast, &s.progress);
    }
    return SAAMG_OK;
}

int remedy_choose(Remedy *remedy, Symptoms s, Treatment *t, Forecast *forecast, Options *options)
{
    bool is_multigrid = s.method == METHOD_AMG, is_outpaced = false;
    bool is_searching = is_multigrid && (s.is_slow || s.is_stuck) && !t->is_just_slow;
    bool is_undone = end_trial(t, s, options);
    Signs signs = {0};
    if (is_searching)
        TRY(look_for_signs(&signs, forecast->system));
    if (is_multigrid && s.progress.ending == STALLED)
        TRY(forecast_is_outpaced(&is_outpaced, forecast, &s.progress));
    *remedy = indicated(s, signs, t, options);
    if (*remedy == NO_REMEDY && is_searching && !is_outpaced) {
        *remedy = t->on_trial = worth_a_trial(signs, t, options);
        t->has_tried[t->on_trial] = true;
        t->rate = is_undone ? t->rate : s.is_slow ? s.progress.rate : 0;
        t->is_just_slow = *remedy == NO_REMEDY;
    }
    if (is_multigrid)
        TRY(prefer_factor(remedy, is_outpaced, s, forecast));
    if (*remedy == REMEDY_DIRECT)
        t->on_trial = NO_REMEDY;
    if (*remedy == NO_REMEDY && is_undone)
        *remedy = REMEDY_UNDO;
    prescribe(*remedy, options);
    return SAAMG_OK;
}

int remedy_of_last_resort(Remedy *remedy, Forecast *forecast)
{
    bool fits;
    TRY(forecast_factor_pays(&fits, forecast, INFINITY, 1));
    *remedy = fits ? REMEDY_DIRECT : NO_REMEDY;
    if (fits)
        forecast_note_failure(forecast);
    return SAAMG_OK;
}

const char *remedy_name(Remedy remedy)
{
    static const char *const names[] = {"none",      "double", "safer_smoother", "rebuild",
                                        "threshold", "undo",   "direct"};
    return names[remedy];
}

/* ---- Drift ---- */

void drift_add(Drift *drift, double iterations, double digits, bool is_outdated)
{
    if (!(digits > 0) || iterations < 2)
        return;
    /* A run's first iteration shows no gain yet. */
    if (!is_outdated || drift->rate == 0)
        drift->rate = digits / (iterations - 1);
    drift->excess = fmax(0, drift->excess + iterations - 1 - digits / drift->rate);
}

bool drift_wants_rebuild(const Drift *drift, const Workload *work)
{
    return drift->excess * cost_of_iteration(work) >
           cost_of_set_up(work, false) - cost_of_set_up(work, true);
}

const char *advice_after(const System *system, int method, double iterations, bool is_mostly_rigid)
{
    if (is_mostly_rigid)
        return "check the supports: the solution is nearly all rigid motion, which next to nothing "
               "resists";
    if (iterations < MANY_ITERATIONS || method != METHOD_AMG)
        return "none";
    if (system->space->are_recovered)
        return "give the nodes' coordinates, which may serve better than those recovered from K";
    if (!modes_are_constants(system))
        return "none";
    if (system->space->unknowns.block > 1 && !system->space->has_found_nodes)
        return "give the nodes' coordinates, without which multigrid knows no rotations";
    return "if this is a structure, give its block size (the unknowns a node) and its coordinates";
}

bool advice_may_blame_modes(const System *system, int method, double iterations)
{
    const Matrix *a = &system->matrix;
    return iterations >= MANY_ITERATIONS && method == METHOD_AMG && !modes_are_constants(system) &&
           !a->source && !a->deferred && system->origin != FROM_DIAGONAL;
}
