#include "space/regroup.h"

#include <math.h>
#include <string.h>

/* A smaller matrix is solved at once in any blocks, and most of its rows may touch a support. */
enum { FEWEST_UNKNOWNS = 1000 };

/* Coordinates or modes at this stage are a scalar field's, and constraints can follow only where
 * their dofs are ids. */
bool space_may_regroup(const Space *space)
{
    return space->unknowns.block == 1 && !space->unknowns.node &&
           !(space->has_matrix && space->unknowns.id) && !space->coordinates && !space->modes &&
           space->numbering.nodes.total >= FEWEST_UNKNOWNS;
}

/* `to` holds no memory, and `from` is left so. */
static void move_space(Space *to, Space *from)
{
    *to = *from;
    to->numbering.given = &to->unknowns;
    to->pool = to->numbering_pool = (Pool){from->comm->env};
    pool_absorb(&to->pool, &from->pool);
    pool_absorb(&to->numbering_pool, &from->numbering_pool);
}

static int take_prescribed(Space *space, const Space *former)
{
    SCOPED Pool scratch = {space->comm->env};
    int64_t dofs = numbering_dofs(&space->numbering);
    double *callers;
    TRY(NEW(&scratch, callers, space->unknowns.count));
    TRY(NEW(&space->pool, space->prescribed, dofs));
    TRY(numbering_scatter(&former->numbering, DISPLACEMENT, former->prescribed, callers));
    TRY(numbering_gather(&space->numbering, DISPLACEMENT, callers, space->prescribed));
    for (int64_t dof = 0; dof < dofs; dof++)
        if (space->numbering.name[dof] < 0)
            space->prescribed[dof] = NAN;
    return SAAMG_OK;
}

int space_regroup(Space *space, Space *former, const Unknowns *found, Pool *pool)
{
    move_space(former, space);
    *space = (Space){former->comm,
                     former->base,
                     *found,
                     .has_matrix = former->has_matrix,
                     .has_found_nodes = true,
                     .version = former->version + 1};
    space->pool = space->numbering_pool = (Pool){pool->env};
    pool_absorb(&space->pool, pool);
    if (former->unknowns.id) {
        TRY(NEW(&space->pool, space->unknowns.id, found->count));
        memcpy(space->unknowns.id, former->unknowns.id, (size_t)found->count * sizeof(int64_t));
    }
    TRY(space_number(space));
    return former->prescribed ? take_prescribed(space, former) : SAAMG_OK;
}

void space_end_regrouping(Space *space, Space *former, bool is_kept)
{
    if (!former->comm)
        return;
    space_release(is_kept ? former : space);
    if (!is_kept)
        move_space(space, former);
}
