#include "policy/remedy.h"

#include <math.h>

/* A motion with less energy than this, over that of the diagonal, is at the mercy of floats. */
#define FLOAT_ENERGY 1e-8

/* Where the diagonal spans more than the first, the second parts the soft nodes from the stiff. */
#define HIGH_CONTRAST 1e4
#define PARTING_THRESHOLD 0.01

/* With its rotations, multigrid takes fewer on an ordinary solid. */
enum { MANY_ITERATIONS = 50 };

/* Each component by itself, since translations and rotations have different units. */
static int has_contrast(const System *system, bool *has)
{
    const Symmetric *a = &system->matrix.rows;
    int b = a->block;
    double largest[2][MAX_BLOCK] = {{0}}; /* of the diagonal, and of its inverse */
    for (int64_t dof = 0; dof < (int64_t)a->nodes * b; dof++) {
        double entry = a->value[dof * b + dof % b];
        if (!system->supports.constrained[dof] && entry > 0) {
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

static int choose_for_stall(Remedy *remedy, const System *system, const LevelStatistics *size,
                            const Options *options)
{
    bool is_uneven, wants_factor = false;
    TRY(has_contrast(system, &is_uneven));
    *remedy = REMEDY_THRESHOLD;
    if (is_uneven && options->strength_threshold == 0)
        return SAAMG_OK;
    if (options->method == METHOD_AUTO)
        TRY(factor_beats_slow_multigrid(&wants_factor, system, size, options));
    /* In floats, a penalty swallows the structure beside it. */
    *remedy = wants_factor                                         ? REMEDY_DIRECT
              : is_uneven && options->precision == PRECISION_MIXED ? REMEDY_DOUBLE
                                                                   : NO_REMEDY;
    return SAAMG_OK;
}

int remedy_choose(Remedy *remedy, Symptoms s, const System *system, const LevelStatistics *size,
                  const Options *options)
{
    bool is_multigrid = s.method == METHOD_AMG;
    *remedy = NO_REMEDY;
    /* Floats can make a slender part look loose. */
    if (is_multigrid && options->precision == PRECISION_MIXED &&
        (s.is_stuck || s.looks_loose || (s.is_slow && s.energy < FLOAT_ENERGY))) {
        *remedy = REMEDY_DOUBLE;
    } else if (is_multigrid && s.broke_down && !options->is_cautious) {
        *remedy = REMEDY_SAFER_SMOOTHER;
    } else if (s.is_outdated && !*s.is_just_slow && (s.is_stuck || s.is_slow || s.looks_loose)) {
        *remedy = REMEDY_REBUILD;
    } else if (is_multigrid && (s.is_stuck || s.is_slow) && !*s.is_just_slow) {
        TRY(choose_for_stall(remedy, system, size, options));
        *s.is_just_slow = *remedy == NO_REMEDY;
    }
    return SAAMG_OK;
}

const char *remedy_prescribe(Remedy remedy, Options *options)
{
    switch (remedy) {
    case REMEDY_DOUBLE:
        options->precision = PRECISION_DOUBLE;
        return "double";
    case REMEDY_SAFER_SMOOTHER:
        options->smoother = SMOOTHER_AUTO;
        options->is_cautious = true;
        return "safer_smoother";
    case REMEDY_THRESHOLD:
        options->strength_threshold = PARTING_THRESHOLD;
        return "threshold";
    case REMEDY_DIRECT:
        options->method = METHOD_DIRECT;
        return "direct";
    default:
        return "rebuild";
    }
}

const char *advice_after(const System *system, int method, double iterations, bool is_mostly_rigid)
{
    if (is_mostly_rigid)
        return "check the supports: the solution is nearly all rigid motion, which next to nothing "
               "resists";
    if (iterations < MANY_ITERATIONS || method != METHOD_AMG || !modes_are_constants(system))
        return "none";
    if (system->space->unknowns.block > 1)
        return "give the nodes' coordinates, without which multigrid knows no rotations";
    return "if this is a structure, give its block size (the unknowns a node) and its coordinates";
}
