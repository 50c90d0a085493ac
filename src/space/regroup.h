/* Giving a space of one unknown a node the nodes that were found in its first matrix. Its caller
 * goes on speaking of single unknowns. */
#ifndef SPACE_REGROUP_H
#define SPACE_REGROUP_H

#include "space/space.h"

/* Whether a numbered space is one whose nodes are worth a search. */
bool space_may_regroup(const Space *space);

/* Collective. Takes over `found`, whose arrays are from `pool`, and keeps the ids and the
 * prescribed values. The space as it was moves to `former`, which comes zeroed. */
int space_regroup(Space *space, Space *former, const Unknowns *found, Pool *pool);

/* Local. Follows that, even if it failed or never came, and keeps one of the two spaces. */
void space_end_regrouping(Space *space, Space *former, bool is_kept);

#endif
