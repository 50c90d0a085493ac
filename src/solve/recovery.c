#include "solve/recovery.h"

#include "amg/choice.h"

#include <math.h>
#include <string.h>

/* A motion with less energy than this, over that of the diagonal, is at the mercy of floats. */
#define FLOAT_ENERGY 1e-8

/* Where the diagonal spans more than the first, the second parts the soft nodes from the stiff. */
#define HIGH_CONTRAST 1e4
#define PARTING_THRESHOLD 0.01

enum { MANY_ITERATIONS = 50 };

/* Each component by itself, since translations and rotations have different units. */
static int has_contrast(const System *system, bool *has)
{
    const Symmetric *a = &system->matrix.rows;
    int b = a->block;
    double largest[2][MAX_BLOCK] = {{0}}; /* of the diagonal, and of its inverse */
    for (int64_t dof = 0; dof < (int64_t)a->nodes * b; dof++) {
        double entry = a->value[dof * b + dof % b];
        if (!system->supports.held[dof] && entry > 0) {
            largest[0][dof % b] = fmax(largest[0][dof % b], entry);
            largest[1][dof % b] = fmax(largest[1][dof % b], 1 / entry);
        }
    }
    TRY(comm_reduce(system->comm, REDUCE_MAX, 2 * MAX_BLOCK, *largest));
    *has = false;
    for (int c = 0; c < b; c++)
        *has |= largest[0][c] * largest[1][c] > HIGH_CONTRAST;
    return SAAMG_OK;
}

static int choose_for_stall(Remedy *remedy, const Setup *setup)
{
    const Options *options = &setup->options;
    bool is_uneven, wants_factor = false;
    *remedy = REMEDY_REBUILD;
    if (setup->rebuilt_version != setup->value_version)
        return SAAMG_OK;
    TRY(has_contrast(setup->system, &is_uneven));
    *remedy = REMEDY_THRESHOLD;
    if (is_uneven && options->strength_threshold == 0)
        return SAAMG_OK;
    if (options->method == METHOD_AUTO)
        TRY(factor_beats_slow_multigrid(&setup->hierarchy, &wants_factor));
    /* In floats, a penalty swallows the structure beside it. */
    *remedy = wants_factor                                         ? REMEDY_DIRECT
              : is_uneven && options->precision == PRECISION_MIXED ? REMEDY_DOUBLE
                                                                   : NO_REMEDY;
    return SAAMG_OK;
}

int remedy_choose(Remedy *remedy, Setup *setup, const Verdict *verdict)
{
    const Options *options = &setup->options;
    bool has_stalled = verdict->progress.ending == STALLED,
         is_stuck = verdict->reason == REASON_STAGNATION;
    bool is_slow = has_stalled && verdict->reason == REASON_MAX_ITERATIONS;
    /* Floats can make a slender part look loose, though the set-up found it held. */
    bool looks_loose = verdict->reason == REASON_SINGULAR && !setup->statistics.singular &&
                       !verdict->is_loose_body;
    *remedy = NO_REMEDY;
    if (setup->hierarchy.method != METHOD_AMG) {
        *remedy = setup_is_kept(setup) && (is_stuck || is_slow || looks_loose) ? REMEDY_REBUILD
                                                                               : NO_REMEDY;
        return SAAMG_OK;
    }
    if (options->precision == PRECISION_MIXED &&
        (is_stuck || looks_loose || (has_stalled && verdict->energy < FLOAT_ENERGY))) {
        *remedy = REMEDY_DOUBLE;
    } else if (is_stuck && verdict->progress.ending == BREAKDOWN && !options->is_cautious) {
        *remedy = REMEDY_SAFER_SMOOTHER;
    } else if ((is_stuck || is_slow) && !setup->is_just_slow) {
        TRY(choose_for_stall(remedy, setup));
        setup->is_just_slow = *remedy == NO_REMEDY;
    }
    return SAAMG_OK;
}

/* The phases' times stay those of the caller's set-up. */
static int set_up_again(Setup *setup, bool refresh, const Operator *exact)
{
    Statistics *s = &setup->statistics, before = *s;
    int status = setup_compute(setup, refresh, exact);
    s->aggregate_s = before.aggregate_s;
    s->prolongator_s = before.prolongator_s;
    s->galerkin_s = before.galerkin_s;
    s->smoother_s = before.smoother_s;
    s->upload_s = before.upload_s;
    TRY(status);
    return setup_measure(setup);
}

int remedy_apply(Remedy remedy, Setup *setup, const Operator *exact)
{
    static const char *const names[] = {[REMEDY_DOUBLE] = "double",
                                        [REMEDY_SAFER_SMOOTHER] = "safer_smoother",
                                        [REMEDY_REBUILD] = "rebuild",
                                        [REMEDY_THRESHOLD] = "threshold",
                                        [REMEDY_DIRECT] = "direct"};
    Options *options = &setup->options;
    env_log(setup->pool.env, "the solve stalled, and tries the remedy %s", names[remedy]);
    setup->statistics.recoveries++;
    setup->statistics.recovery = names[remedy];
    if (remedy == REMEDY_DOUBLE) {
        options->precision = PRECISION_DOUBLE;
    } else if (remedy == REMEDY_SAFER_SMOOTHER) {
        options->smoother = SMOOTHER_AUTO;
        options->is_cautious = true;
    } else if (remedy == REMEDY_THRESHOLD) {
        options->strength_threshold = PARTING_THRESHOLD;
    } else if (remedy == REMEDY_DIRECT) {
        options->method = METHOD_DIRECT;
    }
    return set_up_again(setup, remedy == REMEDY_DOUBLE && !setup->system->matrix.source, exact);
}

const char *advice_after(const Setup *setup, double iterations, bool is_mostly_rigid)
{
    if (is_mostly_rigid)
        return "check the supports: the solution is nearly all rigid motion, which next to nothing "
               "resists";
    if (iterations < MANY_ITERATIONS || setup->hierarchy.method != METHOD_AMG ||
        strcmp(setup->statistics.near_nullspace, "constants") != 0)
        return "none";
    if (setup->system->space->unknowns.block > 1)
        return "give the nodes' coordinates, without which multigrid knows no rotations";
    return "if this is a structure, give its block size (the unknowns a node) and its coordinates";
}
