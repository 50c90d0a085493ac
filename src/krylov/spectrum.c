#include "krylov/spectrum.h"

#include "sparse/cholesky.h"

#include <math.h>

/* A vector that began at random, and has come within this of an eigenvalue, would have shown a
 * lower one by then. So many times its error must part it from the wanted values. */
#define SETTLED 1e-2
#define CLEARANCE 3

/* In buckling, a value that is not negative marks the end of the load factors once its residual is
 * below the first share of it, or the second of the largest value of either sign. */
#define VOID_OF_VALUE 1e-2
#define VOID_OF_SPREAD 1e-7

enum {
    FEWEST_GUARDS = 2,
    MOST_GUARDS = 12,
    FEWEST_WINDOW = 4,
    MODES_A_PANEL = 32,
    BARREN_STEPS = 2
};

/* A pair converges by its gap to the first value beyond the window, and values crowd as they rise.
 */
static int guards_for(int count)
{
    return MIN(MAX(count / 5, FEWEST_GUARDS), MOST_GUARDS);
}

int spectrum_panels(int count)
{
    return panels_of(count + guards_for(count));
}

int spectrum_create(Spectrum *s, Pool *pool, Eigenproblem problem, int count, double tolerance)
{
    int widest = MIN(MAX(count / MODES_A_PANEL, FEWEST_WINDOW), MOST_WINDOW);
    *s = (Spectrum){.count = count, tolerance, .wanted = count, .probed = INFINITY};
    TRY(NEW(pool, s->given, problem.guesses));
    return lobpcg_create(&s->lobpcg, pool, problem, MIN(spectrum_panels(count), widest));
}

/* ---- One pair ---- */

static bool is_void(const Spectrum *s, const Eigenpair *pair)
{
    const Lobpcg *l = &s->lobpcg;
    double size = fabs(pair->value), residual = size > 0 ? sqrt(pair->change * size) : 0;
    return l->problem.is_buckling && pair->standing == RITZ_VECTOR &&
           pair->value >= -VOID_OF_SPREAD * VOID_OF_SPREAD * l->spread &&
           residual <= fmax(VOID_OF_VALUE * size, VOID_OF_SPREAD * l->spread);
}

bool spectrum_accepts(const Spectrum *s, const Eigenpair *pair)
{
    return eigenpair_is_within(pair, s->tolerance) &&
           (!s->lobpcg.problem.is_buckling || (pair->value < 0 && !is_void(s, pair)));
}

double spectrum_residual(const Spectrum *s, const Eigenpair *pair)
{
    return pair->change == 0 ? 0 : sqrt(pair->change / eigenpair_size(pair, s->tolerance));
}

static int check_stiffness(const Spectrum *s, const Eigenpair *pair)
{
    const Eigenproblem *e = &s->lobpcg.problem;
    Env *env = e->backend->comm->env;
    if (pair->standing != RITZ_VECTOR)
        return SAAMG_OK;
    if (!e->is_buckling && pair->value < -NEGATIVE_ENERGY * pair->stiffness)
        return lobpcg_refuse_stiffness(env);
    if (e->is_buckling && fabs(pair->value) < FREE_ENERGY * pair->stiffness)
        return spectrum_refuse_free_body(env);
    return SAAMG_OK;
}

int spectrum_refuse_free_body(Env *env)
{
    return FAIL(env, SAAMG_ERROR_SINGULAR,
                "some part can move freely, so that it buckles under no load; add supports");
}

/* ---- The window ---- */

static int locked_columns(const Spectrum *s)
{
    return s->lobpcg.locked * PANEL_WIDTH;
}

/* A value may turn up below some that are locked, and then takes the place of the highest. */
static int count_wanted(const Spectrum *s)
{
    const Lobpcg *l = &s->lobpcg;
    int wanted = MAX(s->count - locked_columns(s), 0);
    for (; wanted < s->rank; wanted++) {
        const Eigenpair *pair = &lobpcg_window(l)[wanted];
        double limit = pair->value + s->tolerance * eigenpair_size(pair, s->tolerance);
        int below = wanted;
        for (int j = 0; j < locked_columns(s); j++)
            below += l->pair[j].value <= limit;
        if (below >= s->count)
            break;
    }
    return wanted;
}

static double highest_wanted(const Spectrum *s)
{
    double highest = -INFINITY;
    for (int j = 0; j < locked_columns(s) + MIN(s->wanted, s->rank); j++)
        highest = fmax(highest, s->lobpcg.pair[j].value);
    return highest;
}

static bool is_settled(const Spectrum *s, const Eigenpair *guard)
{
    return is_void(s, guard) || eigenpair_is_within(guard, s->tolerance) ||
           (eigenpair_error(guard) <= SETTLED * fabs(guard->value) &&
            guard->value - CLEARANCE * eigenpair_error(guard) >= highest_wanted(s));
}

/* Given vectors that are exact hide nothing of the modes that they lack, so only the random ones
 * find those. If all of these have displaced a given one there may be more, and the guards start
 * again until they bring nothing new. */
static bool probes_again(Spectrum *s)
{
    double highest = highest_wanted(s), margin = s->tolerance * fabs(highest);
    int displaced = 0;
    for (int k = 0; k < s->givens; k++)
        displaced += s->given[k] > highest + margin;
    if (displaced < spectrum_panels(s->count) * PANEL_WIDTH - s->count ||
        s->rank < s->lobpcg.active * PANEL_WIDTH || highest >= s->probed - margin ||
        !eigenpair_is_within(&lobpcg_window(&s->lobpcg)[s->rank - 1], SETTLED))
        return false;
    s->probed = highest;
    return s->is_probing = true;
}

/* The window reaches as far as its values are sure to lie. One with empty columns has all. */
static void measure_crowding(const Spectrum *s)
{
    Eigenpair *pair = lobpcg_window(&s->lobpcg);
    double reach = -INFINITY;
    for (int j = 0; j < s->rank; j++) {
        pair[j].blindness = s->blindness;
        pair[j].crowding = 0;
        reach = fmax(reach, pair[j].value - eigenpair_error(&pair[j]));
    }
    for (int j = 0; s->barren == 0 && j < MIN(s->wanted, s->rank); j++)
        pair[j].crowding =
            reach > pair[j].value ? fabs(pair[j].value) / (reach - pair[j].value) : INFINITY;
}

static bool may_lock(const Spectrum *s)
{
    bool may = s->wanted >= PANEL_WIDTH && s->rank >= PANEL_WIDTH && !s->lobpcg.skewed;
    for (int k = 0; may && k < PANEL_WIDTH; k++)
        may = spectrum_accepts(s, &lobpcg_window(&s->lobpcg)[k]);
    return may;
}

/* A free motion proves itself, and the trial's load must wait until it can be balanced. */
static bool rests_on_preconditioner(const Spectrum *s, bool is_done)
{
    const Eigenpair *last =
        &lobpcg_window(&s->lobpcg)[MIN(is_done ? s->wanted : PANEL_WIDTH, s->rank) - 1];
    return s->rank > 0 && (is_done || may_lock(s)) &&
           fabs(last->value) > FREE_ENERGY * last->stiffness;
}

static void take_stock(Spectrum *s)
{
    const Eigenpair *pair = lobpcg_window(&s->lobpcg);
    int columns = s->lobpcg.active * PANEL_WIDTH, finite = 0;
    while (finite < s->rank && !is_void(s, &pair[finite]))
        finite++;
    bool has_ended = finite < s->rank || s->barren >= BARREN_STEPS;
    s->wanted = count_wanted(s);
    measure_crowding(s);
    int due = has_ended ? MIN(s->wanted, finite) : s->wanted, accepted = 0;
    double gained = s->count - s->wanted;
    s->residual = 0;
    for (int j = 0; j < MIN(due, columns); j++) {
        double residual = spectrum_residual(s, &pair[j]);
        accepted += spectrum_accepts(s, &pair[j]);
        s->residual = fmax(s->residual, residual);
        gained += fmin(fmax(2 * log(residual) / log(s->tolerance / fmax(s->blindness, 1)), 0), 1);
    }
    s->converged = s->count - s->wanted + accepted;
    s->existing = s->count - s->wanted + due;
    s->progress = gained / s->count;
    bool is_done = accepted == due && !s->lobpcg.skewed &&
                   (due < s->rank ? is_settled(s, &pair[due]) : has_ended);
    s->needs_trial = s->blindness == 0 && rests_on_preconditioner(s, is_done);
    s->is_done = is_done && !s->needs_trial && !probes_again(s);
}

void spectrum_take_trial(Spectrum *s, double blindness)
{
    s->blindness = blindness;
    take_stock(s);
}

int spectrum_assess(Spectrum *s)
{
    Lobpcg *l = &s->lobpcg;
    int stepped = l->moved * PANEL_WIDTH;
    TRY(lobpcg_fill(l, MIN(panels_of(s->wanted + guards_for(s->count)), l->capacity)));
    TRY(lobpcg_assess(l));
    TRY(check_stiffness(s, lobpcg_window(l)));
    for (int j = 0; j < l->active * PANEL_WIDTH; j++)
        if (lobpcg_window(l)[j].standing == GIVEN)
            s->given[s->givens++] = lobpcg_window(l)[j].value;
    int rank = lobpcg_rank(l);
    s->barren = rank < stepped && rank <= s->rank ? s->barren + 1 : 0;
    s->rank = rank;
    s->steps += l->active;
    take_stock(s);
    return SAAMG_OK;
}

int spectrum_advance(Spectrum *s)
{
    Lobpcg *l = &s->lobpcg;
    s->iterations++;
    if (s->is_probing) {
        lobpcg_forget(l, s->rank = s->wanted);
        s->is_probing = false;
        return SAAMG_OK;
    }
    for (; may_lock(s); s->wanted -= PANEL_WIDTH, s->rank -= PANEL_WIDTH) {
        lobpcg_lock(l);
        s->locked_at = s->iterations;
        s->barren = 0;
    }
    return l->active > 0 ? lobpcg_descend(l) : SAAMG_OK;
}
