#include "policy/multigrid.h"

/* Gauss-Seidel gets its residual for nothing. Chebyshev needs two products to smooth as well. */
int choose_smoother(int asked, bool can_sweep)
{
    return asked != SMOOTHER_AUTO ? asked : can_sweep ? SMOOTHER_GAUSS_SEIDEL : SMOOTHER_CHEBYSHEV;
}

int choose_sweeps(int asked, int smoother)
{
    return asked ? asked : smoother == SMOOTHER_CHEBYSHEV ? 2 : 1;
}

/* Without a stored matrix, P is most of the memory. Where nodes have as many neighbours as those of
 * hexahedra, larger aggregates make it smaller for few more iterations. */
int choose_distance(const Options *options, int index, const LevelStatistics *level, bool is_stored)
{
    bool is_dense = level->nonzeros > 20 * level->unknowns * level->block;
    return index < options->aggressive_levels || (!is_stored && is_dense) ? 3 : 2;
}

/* With 0.4 of the entries, two visits cost less than the level above, and the sum stays bounded. */
bool visits_twice(const Options *options, const LevelStatistics *level,
                  const LevelStatistics *above)
{
    return options->cycle == CYCLE_W && 2.5 * level->nonzeros <= above->nonzeros;
}

/* The coarsest level goes to one rank. Others shrink by steps, so that no rank hears from many. */
void choose_owners(Layout *nodes, const Comm *comm, int block, const Options *options)
{
    enum { MOST_MERGED = 8 };
    int64_t unknowns = nodes->total * block, ranks = 1;
    int64_t fewest = (layout_ranks_in_use(nodes, comm) + MOST_MERGED - 1) / MOST_MERGED;
    if (unknowns > options->coarse_size)
        ranks = MAX(fewest, unknowns / options->gather_size);
    if (ranks < comm->size)
        layout_merge(nodes, comm->rank, (int)((comm->size + ranks - 1) / ranks));
}
