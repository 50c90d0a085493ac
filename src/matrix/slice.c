#include "matrix/slice.h"

#include "sparse/block.h"

/* Two walks over the blocks that leave the run: one counts, and the other stores them. */
typedef struct Walk {
    const RowSlice *slice;
    Symmetric *rows;
    const Halo *halo; /* the whole's */
    int64_t *number;  /* [its extended nodes] the global one of a ghost, or -1 */
    int32_t *local;   /* and the ghost's local index */
    bool is_filling;
} Walk;

static void visit(const Walk *walk, int32_t i, int32_t j, int64_t source)
{
    Symmetric *rows = walk->rows;
    int64_t at = rows->remote[i - walk->slice->first + 1]++;
    if (walk->is_filling) {
        rows->column[rows->lower[rows->nodes] + at] = walk->local[j];
        walk->slice->source[at] = (int32_t)source;
    } else {
        walk->number[j] = halo_global(walk->halo, j);
    }
}

/* Each row meets its ghosts in the order of their global numbers: earlier ranks, earlier threads,
 * later threads, later ranks. */
static void walk_border(const Walk *walk, const Matrix *whole)
{
    const Symmetric *a = &whole->rows;
    int32_t first = walk->slice->first, end = walk->slice->end;
    for (int32_t i = first; i < end; i++) {
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            if (halo_global(&whole->halo, a->column[k]) < whole->layout.first)
                visit(walk, i, a->column[k], k);
        for (int64_t k = a->lower[i]; k < a->lower[i + 1] && a->column[k] < first; k++)
            visit(walk, i, a->column[k], k);
    }
    for (int32_t j = end; j < a->nodes; j++)
        for (int64_t k = a->lower[j]; k < a->lower[j + 1] && a->column[k] < end; k++)
            if (a->column[k] >= first)
                visit(walk, a->column[k], j, ~k);
    for (int32_t i = first; i < end; i++)
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            if (halo_global(&whole->halo, a->column[k]) >= whole->layout.first)
                visit(walk, i, a->column[k], k);
}

/* The blocks of a row that stay within the run are the last of its lower ones. */
static int64_t first_kept(const RowSlice *slice, const Symmetric *a, const Symmetric *rows,
                          int32_t i)
{
    return a->lower[slice->first + i + 1] - (rows->lower[i + 1] - rows->lower[i]);
}

int slice_plan(RowSlice *slice, Matrix *part, Pool *pool, const Matrix *whole)
{
    SCOPED Pool scratch = {pool->env};
    const Symmetric *a = &whole->rows;
    Symmetric *rows = &part->rows;
    int32_t first = slice->first, n = rows->nodes = slice->end - first;
    int32_t extent = halo_extent(&whole->halo);
    Walk walk = {slice, rows, &whole->halo};
    TRY(NEW(&scratch, walk.number, extent));
    TRY(NEW(&scratch, walk.local, extent));
    memset(walk.number, -1, (size_t)extent * sizeof *walk.number);
    TRY(NEW(pool, rows->lower, n + 1));
    TRY(NEW_ZEROED(pool, rows->remote, n + 1));
    rows->lower[0] = n;
    for (int32_t i = 0; i < n; i++) {
        int64_t k = a->lower[first + i], end = a->lower[first + i + 1];
        while (k < end && a->column[k] < first)
            k++;
        rows->lower[i + 1] = rows->lower[i] + end - k;
    }
    walk_border(&walk, whole);
    int64_t remote = offsets_for_filling(rows->remote, n);
    rows->blocks = rows->lower[n] + remote;
    TRY(require_block_count(pool->env, rows->blocks));
    TRY(NEW(pool, rows->column, rows->blocks));
    TRY(NEW(pool, slice->source, remote));
    TRY(halo_of_numbers(&part->halo, pool, part->comm, &part->layout, extent, walk.number,
                        walk.local));

    walk.is_filling = true;
    walk_border(&walk, whole);
    for (int32_t i = 0; i <= n; i++)
        rows->remote[i] += rows->lower[n];
    for (int32_t i = 0; i < n; i++) {
        const int32_t *kept = a->column + first_kept(slice, a, rows, i);
        rows->column[i] = i;
        for (int64_t k = rows->lower[i]; k < rows->lower[i + 1]; k++)
            rows->column[k] = *kept++ - first;
    }
    return SAAMG_OK;
}

void slice_copy_values(const RowSlice *slice, const Matrix *part, const Matrix *whole)
{
    const Symmetric *a = &whole->rows, *rows = &part->rows;
    int b = rows->block;
    size_t bytes = (size_t)(b * b) * sizeof *a->value;
    memcpy(rows->value, symmetric_block(a, slice->first), (size_t)rows->nodes * bytes);
    if (whole->source)
        return;
    for (int32_t i = 0; i < rows->nodes; i++)
        memcpy(symmetric_block(rows, rows->lower[i]),
               symmetric_block(a, first_kept(slice, a, rows, i)),
               (size_t)(rows->lower[i + 1] - rows->lower[i]) * bytes);
    for (int64_t k = rows->remote[0]; k < rows->blocks; k++) {
        int32_t source = slice->source[k - rows->remote[0]];
        if (source >= 0)
            memcpy(symmetric_block(rows, k), symmetric_block(a, source), bytes);
        else
            block_transpose(b, b, symmetric_block(a, ~source), symmetric_block(rows, k));
    }
}
