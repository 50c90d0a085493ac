#include "amg/choice.h"

/* Multigrid takes a time in proportion to the matrix's nonzeros, so a factor is faster up to some
 * number of flops for each. An ordering is wasted if that is exceeded, and is only tried up to a
 * number of unknowns. */
typedef struct Limits {
    double unknowns, flops_per_nonzero;
} Limits;

static const Limits with_modes = {50000, 300};

/* Constants alone leave a structure's rotations out, and multigrid then needs several times the
 * iterations on a solid, and may never converge on a shell. */
static const Limits without_modes = {500000, 4000};

/* A factor of this many flops takes a few milliseconds, and cannot fail to converge. */
#define TRIFLING_FLOPS 5e7

/* Up to this size, a matrix of one unknown a node is taken for a structure whose blocks were not
 * declared. Little is lost if it is a scalar field. */
#define SMALL_UNKNOWNS 20000

static bool lacks_modes(const System *system, double unknowns)
{
    if (system->space->modes)
        return false;
    return system->space->numbering.block > 1 ? !system->space->coordinates
                                              : unknowns <= SMALL_UNKNOWNS;
}

static int choose(Hierarchy *h, const Matrix *a, const LevelStatistics *finest)
{
    Limits limits = without_modes;
    if (!lacks_modes(h->system, finest->unknowns)) {
        limits = with_modes;
        /* Ranks and threads share in multigrid alone. */
        limits.flops_per_nonzero /= MAX(1, finest->ranks * a->comm->threads);
    }
    double flops = TRIFLING_FLOPS + limits.flops_per_nonzero * finest->nonzeros;
    bool is_coarse = finest->unknowns <= h->options->coarse_size;
    /* Whoever goes without the matrix does not want its factor. */
    if (!is_coarse && !a->source && finest->unknowns <= limits.unknowns)
        TRY(coarsest_plan(&h->coarsest_plan, &h->coarsening_pool, a, h->options->ordering, flops));
    h->method = is_coarse || h->coarsest_plan.is_made ? METHOD_DIRECT : METHOD_AMG;
    return SAAMG_OK;
}

int choose_method(Hierarchy *h, const Matrix *a, const LevelStatistics *finest)
{
    static const char *const names[] = {[METHOD_AMG] = "amg",
                                        [METHOD_JACOBI] = "jacobi",
                                        [METHOD_DIRECT] = "direct",
                                        [METHOD_RELAXATION] = "relaxation"};
    if (h->method == METHOD_AUTO && h->system->origin == FROM_DIAGONAL)
        h->method = METHOD_JACOBI;
    if (h->method == METHOD_AUTO)
        TRY(choose(h, a, finest));
    h->statistics->method = names[h->method];
    return SAAMG_OK;
}

int factor_beats_slow_multigrid(const Hierarchy *h, bool *beats)
{
    SCOPED Pool scratch = {h->cycle_pool.env};
    const Matrix *a = &h->system->matrix;
    const LevelStatistics *finest = h->statistics->level;
    CoarsestPlan plan = {0};
    if (!a->source && finest->unknowns <= without_modes.unknowns)
        TRY(coarsest_plan(&plan, &scratch, a, h->options->ordering,
                          TRIFLING_FLOPS + without_modes.flops_per_nonzero * finest->nonzeros));
    *beats = plan.is_made;
    return SAAMG_OK;
}
