#include "matrix/structure.h"

int structure_find_translations(Structure *s, Pool *pool, const System *system)
{
    const Numbering *numbering = &system->space->numbering;
    uint32_t *moves, all = (1u << MIN(numbering->block, space_translations(system->space))) - 1;
    TRY(NEW(pool, moves, halo_extent(&s->a->halo)));
    for (int64_t i = 0; i < s->a->rows.nodes; i++) {
        bool translates = numbering_component(numbering, i * numbering->block) == 0 &&
                          !numbering_is_nodeless(numbering, i);
        moves[i] = translates ? all & ~s->held[i] : 0;
    }
    s->moves = moves;
    return halo_fill(&s->a->halo, sizeof *moves, moves);
}
