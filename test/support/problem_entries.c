/* A problem's matrix, written out in its form. */
#include "support/problem.h"

#include "support/must.h"
#include "support/prng.h"

#include <stdlib.h>
#include <string.h>

/* A square block of the model's matrix, or a fraction of one, on its way out. */
typedef struct Piece {
    int column; /* the model's first unknown in it */
    int offset; /* where it starts in each of its rows */
    double fraction;
} Piece;

/* Rows of tiles of `size` by `size`, in the caller's numbering from 0. */
typedef struct Tiles {
    int size, count;
    int64_t *offsets, *rows, *columns;
    double *values;
    double *diagonal; /* of each row, if the form keeps it apart */
} Tiles;

double problem_spring(const Problem *problem, int row)
{
    const Form *form = &problem->form;
    const ModelRows *whole = &problem->whole;
    if (!problem->model->fixed[row] || form->held == HELD_DELETED || form->held == HELD_PRESCRIBED)
        return 0;
    if (form->held == HELD_UNIT || form->held == HELD_UNIT_ROWS)
        return 1;
    int k = whole->offsets[row];
    while (whole->columns[k] != row)
        k++;
    return whole->values[k] * (form->held == HELD_PENALTY ? form->penalty : 1);
}

static bool is_zeroed(const Problem *problem, int row, int column)
{
    const bool *fixed = problem->model->fixed;
    if (problem->form.held == HELD_ZEROED || problem->form.held == HELD_UNIT)
        return fixed[row] || fixed[column];
    return problem->form.held == HELD_UNIT_ROWS && fixed[row];
}

static int slot_of(const Form *form, int order, int i, int j)
{
    return form->format & SAAMG_COLUMN_MAJOR ? j * order + i : i * order + j;
}

static bool gives_element(const Problem *problem, int element)
{
    const Model *model = problem->model;
    if (problem->form.share != SHARE_BORDERS)
        return element % problem->team->size == problem->team->rank;
    int first_corner = model->cells[element * model->corners];
    return problem->owner[first_corner * model->block] == problem->team->rank;
}

static int add_element(const Problem *problem, int order, const int64_t *ids, const double *k)
{
    int format = problem->form.format;
    void *given = form_integers(format, format & SAAMG_INDICES_64, order, ids);
    int status = saamg_matrix_add_element(problem->matrix, format, order, given, k);
    free(given);
    return status;
}

static int add_model_element(const Problem *problem, int element)
{
    const Model *model = problem->model;
    int block = model->block, order = model->corners * block, rows[MODEL_MAX_ELEMENT];
    int64_t ids[MODEL_MAX_ELEMENT];
    double k[MODEL_MAX_ELEMENT * MODEL_MAX_ELEMENT], laid[LENGTH(k)];
    model->stiffness(model, element, k);
    for (int i = 0; i < order; i++) {
        rows[i] = model->cells[element * model->corners + i / block] * block + i % block;
        ids[i] = problem->id[rows[i]];
    }
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            laid[slot_of(&problem->form, order, i, j)] =
                is_zeroed(problem, rows[i], rows[j]) ? 0 : k[i * order + j];
    return add_element(problem, order, ids, laid);
}

/* An addition that fails shows in the status of the assembly, on all ranks. */
static int give_elements(const Problem *problem)
{
    for (int element = 0; element < problem->model->elements; element++)
        if (gives_element(problem, element))
            add_model_element(problem, element);
    for (int row = 0; row < problem->model->unknowns; row++) {
        double spring = problem->weight[row] * problem_spring(problem, row);
        if (spring != 0)
            add_element(problem, 1, &problem->id[row], &spring);
    }
    return saamg_matrix_assemble(problem->matrix);
}

/* All rows of the sum of this rank's elements. */
static ModelRows subdomain_rows(const Problem *problem)
{
    const Model *model = problem->model;
    Model part = *model;
    part.cells = must_alloc(model->elements, model->corners * sizeof(int));
    part.young = must_alloc(model->elements, sizeof(double));
    part.elements = 0;
    for (int element = 0; element < model->elements; element++)
        if (gives_element(problem, element)) {
            memcpy(&part.cells[part.elements * model->corners],
                   &model->cells[element * model->corners], model->corners * sizeof(int));
            part.young[part.elements++] = model->young[element];
        }
    ModelRows rows = model_rows(&part, 0, model->nodes, false);
    free(part.cells);
    free(part.young);
    return rows;
}

static bool is_stored(const Problem *problem, int row, int column)
{
    int64_t rise = problem->id[column] - problem->id[row];
    if (problem->id[column] < 0 || problem->id[row] < 0)
        return false;
    if (problem->form.format & SAAMG_LOCAL_COLUMNS && problem->place[column] < 0)
        return false;
    return problem->form.part == PART_UPPER ? rise >= 0
                                            : problem->form.part == PART_FULL || rise <= 0;
}

static void swap_pieces(Piece *a, Piece *b)
{
    Piece kept = *a;
    *a = *b;
    *b = kept;
}

/* Writes at most twice the row's length and one, and returns how many. */
static int list_pieces(const Problem *problem, const ModelRows *source, int row, int size,
                       Prng *prng, Piece *pieces)
{
    bool untidy = problem->form.rows == ROWS_UNTIDY;
    int count = 0, start = source->offsets[row];
    for (int k = start; k < source->offsets[row + 1]; k += size) {
        int column = source->columns[k];
        bool halved = untidy && prng_below(prng, 4) == 0;
        for (int copy = 0; copy <= halved && is_stored(problem, row, column); copy++) {
            pieces[count++] = (Piece){column, k - start, halved ? 0.5 : 1};
            if (column == row && problem->form.rows == ROWS_DIAGONAL_FIRST)
                swap_pieces(&pieces[0], &pieces[count - 1]);
        }
    }
    int stray = size * prng_below(prng, problem->model->unknowns / size);
    if (untidy && prng_below(prng, 20) == 0 && is_stored(problem, row, stray))
        pieces[count++] = (Piece){stray, 0, 0};
    for (int k = 1; untidy && k < count; k++)
        swap_pieces(&pieces[k], &pieces[prng_below(prng, k + 1)]);
    return count;
}

static void append_tile(Tiles *tiles, const Problem *problem, const ModelRows *source, int row,
                        Piece piece)
{
    const Form *form = &problem->form;
    int size = tiles->size;
    double *values = &tiles->values[tiles->count * size * size];
    bool all_zero = true;
    for (int i = 0; i < size; i++)
        for (int j = 0; j < size; j++) {
            double value = source->values[source->offsets[row + i] + piece.offset + j];
            if (is_zeroed(problem, row + i, piece.column + j))
                value = 0;
            if (row + i == piece.column + j)
                value += problem_spring(problem, row + i) *
                         (form->share == SHARE_BORDERS ? problem->weight[row + i] : 1);
            values[slot_of(form, size, i, j)] = piece.fraction * value;
            all_zero &= value == 0;
        }
    if (all_zero && form->rows == ROWS_WITHOUT_ZEROS)
        return;
    if (form->diagonal_apart && piece.column == row) {
        tiles->diagonal[problem->place[row]] += *values;
        return;
    }
    bool local = form->format & SAAMG_LOCAL_COLUMNS;
    tiles->rows[tiles->count] = problem->id[row];
    tiles->columns[tiles->count++] =
        (local ? problem->place[piece.column] : problem->id[piece.column]) / size;
}

/* Triplets are dealt out with no regard to who has their rows. */
static Tiles list_tiles(const Problem *problem, const ModelRows *source, int size)
{
    const Team *team = problem->team;
    bool dealt = problem->form.storage == BY_TRIPLETS && problem->form.share != SHARE_BORDERS;
    int lines = dealt ? source->count : problem->count / size;
    size_t most = 2 * source->offsets[source->count] / (size * size) + lines;
    Tiles tiles = {.size = size,
                   .offsets = must_alloc(lines + 1, sizeof(int64_t)),
                   .rows = must_alloc(most, sizeof(int64_t)),
                   .columns = must_alloc(most, sizeof(int64_t)),
                   .values = must_alloc(most, sizeof(double) * size * size),
                   .diagonal = must_alloc(lines, sizeof(double))};
    Piece *pieces = must_alloc(2 * source->count + 1, sizeof *pieces);
    Prng prng = {problem->form.seed + team->rank};
    for (int line = 0; line < lines; line++) {
        int row = dealt ? line : problem->unknown[line * size];
        bool gives = dealt ? row % team->size == team->rank : problem->weight[row] > 0;
        int count = gives ? list_pieces(problem, source, row, size, &prng, pieces) : 0;
        for (int k = 0; k < count; k++)
            append_tile(&tiles, problem, source, row, pieces[k]);
        tiles.offsets[line + 1] = tiles.count;
    }
    free(pieces);
    return tiles;
}

static int give_tiles(const Problem *problem, const Tiles *tiles)
{
    const Form *form = &problem->form;
    int format = form->format | (form->part == PART_FULL ? 0 : SAAMG_TRIANGLE), status;
    int lines = problem->count / tiles->size;
    void *columns = form_integers(format, format & SAAMG_INDICES_64, tiles->count, tiles->columns);
    const double *values = tiles->count ? tiles->values : NULL;
    if (form->storage == BY_TRIPLETS) {
        void *rows = form_integers(format, format & SAAMG_INDICES_64, tiles->count, tiles->rows);
        saamg_matrix_add_entries(problem->matrix, format, tiles->count, rows, columns, values);
        status = saamg_matrix_assemble(problem->matrix);
        free(rows);
    } else {
        void *offsets =
            form_integers(format, format & SAAMG_OFFSETS_64, lines ? lines + 1 : 0, tiles->offsets);
        if (form->diagonal_apart)
            status = saamg_matrix_set_split_csr(
                problem->matrix, format, lines ? tiles->diagonal : NULL, offsets, columns, values);
        else if (form->storage == BY_CSR)
            status = saamg_matrix_set_csr(problem->matrix, format, offsets, columns, values);
        else
            status = saamg_matrix_set_bsr(problem->matrix, format, tiles->size, offsets, columns,
                                          values);
        free(offsets);
    }
    free(columns);
    return status;
}

int problem_give_entries(const Problem *problem)
{
    const Form *form = &problem->form;
    if (form->storage == BY_ELEMENTS)
        return give_elements(problem);
    int size = form->storage != BY_BSR ? 1 : form->tile ? form->tile : problem->model->block;
    ModelRows source = form->share == SHARE_BORDERS ? subdomain_rows(problem) : problem->whole;
    Tiles tiles = list_tiles(problem, &source, size);
    int status = give_tiles(problem, &tiles);
    free(tiles.offsets);
    free(tiles.rows);
    free(tiles.columns);
    free(tiles.values);
    free(tiles.diagonal);
    if (form->share == SHARE_BORDERS)
        model_rows_free(&source);
    return status;
}
