#include "matrix/survey.h"

#include "matrix/channels.h"
#include "matrix/misfit.h"

/* Up to so many nodes, all are checked. Fewer misfits than the second cost CG only a few
 * iterations. */
enum { FEW_NODES = 10000, FEWEST_MISFITS = 3 };

/* Unless one node in so many fits this well, the force is that of mass, and says nothing of the
 * modes. */
#define FIT 0.1
enum { ONE_THAT_FITS = 8 };

/* Of the nodes near rollers, one in so many may be dragged by a clamp beside them. */
enum { AT_A_CLAMP = 4 };

/* A seventh mode makes every coarse block larger. */
#define MANY_NODES 0.05

static int check_translations(Findings *f, const Structure *s)
{
    SCOPED Pool scratch = {s->a->comm->env};
    int stride = s->a->layout.total <= FEW_NODES ? EVERY_NODE : SOME_NODES;
    enum { SAMPLES, FITS, STILL, WRONG, NEAR_ROLLERS, DRAGGED, DRILLING, COUNTS };
    int64_t counts[COUNTS] = {0};
    Misfit *misfits;
    TRY(misfits_find(&misfits, &scratch, s, stride));
    for (int32_t k = 0; k < misfits_count(s, stride); k++) {
        counts[SAMPLES] += s->moves[k * stride] != 0;
        counts[FITS] += s->moves[k * stride] && misfits[k].size < FIT;
        counts[STILL] += misfits[k].is_still && misfits[k].is_coupled;
        counts[WRONG] += misfits[k].is_wrong;
        counts[NEAR_ROLLERS] += misfits[k].is_near_rollers;
        counts[DRAGGED] += misfits[k].is_dragged;
        counts[DRILLING] += misfits[k].free_axis[0] != 0 || misfits[k].free_axis[1] != 0 ||
                            misfits[k].free_axis[2] != 0;
    }
    TRY(comm_reduce_integers(s->a->comm, REDUCE_SUM, LENGTH(counts), counts));
    if (counts[FITS] * ONE_THAT_FITS < counts[SAMPLES])
        return SAAMG_OK;
    f->has_still_nodes = counts[STILL] >= FEWEST_MISFITS;
    f->has_wrong_modes = counts[WRONG] >= FEWEST_MISFITS ||
                         counts[DRAGGED] >= FEWEST_MISFITS + counts[NEAR_ROLLERS] / AT_A_CLAMP;
    f->drills_freely =
        (double)(counts[DRILLING] * stride) > MANY_NODES * (double)s->a->layout.total;
    return SAAMG_OK;
}

int survey_structure(Findings *f, Pool *pool, const Structure *s)
{
    *f = (Findings){0};
    TRY(s->a->rows.block == 1 ? channels_dominate(&f->is_anisotropic, s->a)
                              : check_translations(f, s));
    return f->has_still_nodes ? SAAMG_OK : ties_find(&f->ties, pool, s);
}
