#include "matrix/recall.h"

#include "space/subspace.h"
#include "sparse/block.h"

/* A parcel is a block after its global row and column, which doubles hold exactly. */
enum { HEADER = 2 };

typedef struct Recall {
    const Matrix *whole;
    Pool *pool;
    int threads;
    double *parcel;
    int *destination;
    int64_t count, parcel_room, destination_room;
} Recall;

static void store(const Matrix *whole, int64_t row, int64_t column, const double *block)
{
    const Symmetric *a = &whole->rows;
    int64_t i = row - whole->layout.first, k = i;
    if (!layout_owns(&whole->layout, column))
        for (k = a->remote[i]; halo_global(&whole->halo, a->column[k]) != column;)
            k++;
    else if (column != row)
        k = column_search(a->column, a->lower[i], a->lower[i + 1], (int32_t)(column - row + i));
    memcpy(symmetric_block(a, k), block, (size_t)(a->block * a->block) * sizeof *block);
}

/* Unless the row's rank stores only the transpose. */
static int hand_back(Recall *r, int64_t row, int64_t column, const double *block)
{
    const Layout *layout = &r->whole->layout;
    int rank = layout_owner(layout, row), area = r->whole->rows.block * r->whole->rows.block;
    if (column > row && column < layout->start[rank + 1])
        return SAAMG_OK;
    if (layout_owns(layout, row)) {
        store(r->whole, row, column, block);
        return SAAMG_OK;
    }
    TRY(RESERVE(r->pool, r->parcel, r->parcel_room, (r->count + 1) * (HEADER + area)));
    TRY(RESERVE(r->pool, r->destination, r->destination_room, r->count + 1));
    double *parcel = r->parcel + r->count * (HEADER + area);
    parcel[0] = (double)row;
    parcel[1] = (double)column;
    memcpy(parcel + HEADER, block, (size_t)area * sizeof *block);
    r->destination[r->count++] = rank * r->threads;
    return SAAMG_OK;
}

/* Two parts have a remote block, and each hands it back to its own row. */
static int hand_back_rows(Recall *r, const Symmetric *a, const int64_t *number)
{
    double transposed[MAX_AREA];
    for (int32_t i = 0; i < a->nodes; i++) {
        TRY(hand_back(r, number[i], number[i], symmetric_block(a, i)));
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++) {
            block_transpose(a->block, a->block, symmetric_block(a, k), transposed);
            TRY(hand_back(r, number[i], number[a->column[k]], symmetric_block(a, k)));
            TRY(hand_back(r, number[a->column[k]], number[i], transposed));
        }
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            TRY(hand_back(r, number[i], number[a->column[k]], symmetric_block(a, k)));
    }
    return SAAMG_OK;
}

int recall_values(const Matrix *whole, const System *part)
{
    SCOPED Pool scratch = {part->comm->env};
    const Matrix *a = &part->matrix;
    int64_t *all, *own, *number, size = HEADER + a->rows.block * a->rows.block;
    TRY(NEW(&scratch, all, whole->rows.nodes));
    for (int32_t i = 0; i < whole->rows.nodes; i++)
        all[i] = whole->layout.first + i;
    TRY(SUBSPACE_TAKE(part->space, &scratch, own, all, 1));
    TRY(HALO_EXTEND(&a->halo, &scratch, number, own, 1));

    Recall r = {whole, &scratch, part->comm->threads};
    Route route;
    void *arrived;
    TRY(hand_back_rows(&r, &a->rows, number));
    TRY(route_deliver(&route, &scratch, part->comm, r.count, r.destination,
                      (size_t)size * sizeof(double), r.parcel, &arrived));
    for (const double *parcel = arrived; route.arrivals-- > 0; parcel += size)
        store(whole, (int64_t)parcel[0], (int64_t)parcel[1], parcel + HEADER);
    return SAAMG_OK;
}
