/* A level below whose nodes are some of this one's, each on its own rank. */
#include "backend/border.h"
#include "backend/cpu/coarsening.h"

#include <string.h>

int selection_number(Coarsening *c, const bool *is_kept, int32_t **column_of)
{
    LevelMatrix *level = c->level;
    const Halo *halo = &level->a.halo;
    int64_t *number, count = 0;
    TRY(NEW(&c->scratch, number, halo_extent(halo)));
    TRY(NEW(&c->scratch, *column_of, halo_extent(halo)));
    for (int32_t i = 0; i < halo->owned; i++)
        number[i] = is_kept[i] ? count++ : -1;
    TRY(layout_create(&c->nodes, &c->kept, level->a.comm, count));
    for (int32_t i = 0; i < halo->owned; i++)
        number[i] += number[i] < 0 ? 0 : c->nodes.first;
    TRY(halo_fill(halo, sizeof *number, number));
    memset(*column_of, -1, (size_t)halo_extent(halo) * sizeof **column_of);
    return halo_of_numbers(&level->p.halo, &c->kept, level->a.comm, &c->nodes, halo_extent(halo),
                           number, *column_of);
}

static int extend_weights(Coarsening *c, const Bsr *weights)
{
    const Halo *halo = &c->level->a.halo;
    Prolongator *p = &c->level->p;
    Bsr e = {.height = weights->height, .width = weights->width};
    Route ghost_rows;
    level_drop_graph(c->level);
    TRY(border_extend_pattern(&e, &ghost_rows, halo, &c->kept, &c->scratch, weights));
    memcpy(e.value, weights->value,
           (size_t)(bsr_blocks(weights) * e.height * e.width) * sizeof *e.value);
    p->extended = e;
    return border_fetch_prolongator(p, &c->kept, halo, &ghost_rows, &c->nodes);
}

static int pick_modes(Coarsening *c, const int32_t *column_of)
{
    const LevelMatrix *level = c->level;
    double **coarse = &((CpuCoarsening *)c)->modes;
    int64_t each = level->a.rows.block * level->modes.count;
    TRY(values_create(coarse, &c->mode_pool, c->nodes.count * each));
    for (int32_t i = 0; i < level->a.rows.nodes; i++)
        if (column_of[i] >= 0)
            memcpy(*coarse + column_of[i] * each, level->modes.value + i * each,
                   (size_t)each * sizeof **coarse);
    return SAAMG_OK;
}

int selection_finish(Coarsening *c, const int32_t *column_of, const Bsr *weights)
{
    c->unit = c->level->unit;
    TRY(extend_weights(c, weights));
    return pick_modes(c, column_of);
}
