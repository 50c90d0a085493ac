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

static int choose_for_stall(Remedy *remedy, const Preconditioner *pc)
{
    const Options *options = &pc->options;
    bool is_uneven, wants_factor = false;
    *remedy = REMEDY_REBUILD;
    if (pc->rebuilt_version != pc->value_version)
        return SAAMG_OK;
    TRY(has_contrast(pc->system, &is_uneven));
    *remedy = REMEDY_THRESHOLD;
    if (is_uneven && options->strength_threshold == 0)
        return SAAMG_OK;
    if (options->method == METHOD_AUTO)
        TRY(factor_beats_slow_multigrid(&pc->hierarchy, &wants_factor));
    /* In floats, a penalty swallows the structure beside it. */
    *remedy = wants_factor                                         ? REMEDY_DIRECT
              : is_uneven && options->precision == PRECISION_MIXED ? REMEDY_DOUBLE
                                                                   : NO_REMEDY;
    return SAAMG_OK;
}

int remedy_choose(Remedy *remedy, Preconditioner *pc, const Verdict *verdict)
{
    const Options *options = &pc->options;
    bool has_stalled = verdict->progress.ending == STALLED,
         is_stuck = verdict->reason == REASON_STAGNATION;
    bool is_slow = has_stalled && verdict->reason == REASON_MAX_ITERATIONS;
    /* Floats can make a slender part look loose, though the set-up found it held. */
    bool looks_loose =
        verdict->reason == REASON_SINGULAR && !pc->statistics.singular && !verdict->is_loose_body;
    *remedy = NO_REMEDY;
    if (pc->hierarchy.method != METHOD_AMG) {
        *remedy = preconditioner_is_kept(pc) && (is_stuck || is_slow || looks_loose)
                      ? REMEDY_REBUILD
                      : NO_REMEDY;
        return SAAMG_OK;
    }
    if (options->precision == PRECISION_MIXED &&
        (is_stuck || looks_loose || (has_stalled && verdict->energy < FLOAT_ENERGY))) {
        *remedy = REMEDY_DOUBLE;
    } else if (is_stuck && verdict->progress.ending == BROKE_OFF && !options->is_cautious) {
        *remedy = REMEDY_SAFER_SMOOTHER;
    } else if ((is_stuck || is_slow) && !pc->is_just_slow) {
        TRY(choose_for_stall(remedy, pc));
        pc->is_just_slow = *remedy == NO_REMEDY;
    }
    return SAAMG_OK;
}

/* The phases' times stay those of the caller's set-up. */
static int set_up_again(Preconditioner *pc, bool refresh, const Operator *exact)
{
    Statistics *s = &pc->statistics, before = *s;
    int status = preconditioner_set_up(pc, refresh, exact);
    s->aggregate_s = before.aggregate_s;
    s->prolongator_s = before.prolongator_s;
    s->galerkin_s = before.galerkin_s;
    s->smoother_s = before.smoother_s;
    s->upload_s = before.upload_s;
    TRY(status);
    return preconditioner_measure(pc);
}

int remedy_apply(Remedy remedy, Preconditioner *pc, const Operator *exact)
{
    static const char *const names[] = {[REMEDY_DOUBLE] = "double",
                                        [REMEDY_SAFER_SMOOTHER] = "safer_smoother",
                                        [REMEDY_REBUILD] = "rebuild",
                                        [REMEDY_THRESHOLD] = "threshold",
                                        [REMEDY_DIRECT] = "direct"};
    Options *options = &pc->options;
    env_log(pc->pool.env, "the solve stalled, and tries the remedy %s", names[remedy]);
    pc->statistics.recoveries++;
    pc->statistics.recovery = names[remedy];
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
    return set_up_again(pc, remedy == REMEDY_DOUBLE && !pc->system->matrix.source, exact);
}

const char *advice_after(const Preconditioner *pc, double iterations, bool is_mostly_rigid)
{
    if (is_mostly_rigid)
        return "check the supports: the solution is nearly all rigid motion, which next to nothing "
               "resists";
    if (iterations < MANY_ITERATIONS || pc->hierarchy.method != METHOD_AMG ||
        strcmp(pc->statistics.near_nullspace, "constants") != 0)
        return "none";
    if (pc->system->unknowns.block > 1)
        return "give the nodes' coordinates, without which multigrid knows no rotations";
    return "if this is a structure, give its block size (the unknowns a node) and its coordinates";
}
