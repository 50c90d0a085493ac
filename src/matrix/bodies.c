/* Each rank joins its own nodes into pieces, by union and find. The pieces then take the least
 * number that they see across the borders, until none changes. */
#include "matrix/bodies.h"

static bool is_held(const Symmetric *a, const uint32_t *mask, int32_t node)
{
    return mask[node] == (1U << a->block) - 1;
}

static int32_t find(int32_t *parent, int32_t i)
{
    while (parent[i] != i)
        i = parent[i] = parent[parent[i]];
    return i;
}

/* A piece goes by its first node. */
static void join_pieces(int32_t *piece, const Symmetric *a, const uint32_t *mask)
{
    for (int32_t i = 0; i < a->nodes; i++) {
        int32_t own = piece[i] = i;
        for (int64_t k = a->lower[i]; k < a->lower[i + 1] && !is_held(a, mask, i); k++) {
            if (is_held(a, mask, a->column[k]))
                continue;
            int32_t other = find(piece, a->column[k]);
            piece[MAX(own, other)] = MIN(own, other);
            own = MIN(own, other);
        }
    }
    for (int32_t i = 0; i < a->nodes; i++)
        piece[i] = piece[piece[i]];
}

static int64_t look_across(int64_t *least, const int32_t *piece, const Symmetric *a,
                           const uint32_t *mask)
{
    int64_t changes = 0;
    for (int32_t i = 0; i < a->nodes; i++)
        for (int64_t k = a->remote[i]; k < a->remote[i + 1] && !is_held(a, mask, i); k++)
            if (!is_held(a, mask, a->column[k]) && least[a->column[k]] < least[piece[i]]) {
                least[piece[i]] = least[a->column[k]];
                changes++;
            }
    return changes;
}

/* The least comes first. */
static int64_t priority(const Matrix *a, const uint32_t *mask, int32_t node)
{
    return a->layout.first + node + (mask[node] ? a->layout.total : 0);
}

int bodies_mark_first(bool *is_first, const Matrix *a, const uint32_t *mask)
{
    SCOPED Pool scratch = {a->comm->env};
    const Halo *halo = &a->halo;
    int32_t *piece;
    int64_t *least;
    TRY(NEW(&scratch, piece, halo->owned));
    TRY(NEW(&scratch, least, halo_extent(halo)));
    join_pieces(piece, &a->rows, mask);
    for (int32_t i = 0; i < halo->owned; i++)
        least[i] = priority(a, mask, i);
    for (int32_t i = 0; i < halo->owned; i++)
        least[piece[i]] = MIN(least[piece[i]], least[i]);
    for (int64_t changes = 1; changes > 0;) {
        for (int32_t i = 0; i < halo->owned; i++)
            least[i] = least[piece[i]];
        TRY(halo_fill(halo, sizeof *least, least));
        changes = look_across(least, piece, &a->rows, mask);
        TRY(comm_reduce_integers(a->comm, REDUCE_SUM, 1, &changes));
    }
    for (int32_t i = 0; i < halo->owned; i++)
        is_first[i] = least[i] == priority(a, mask, i);
    return SAAMG_OK;
}
