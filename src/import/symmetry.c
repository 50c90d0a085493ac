#include "import/symmetry.h"

#include "matrix/block_list.h"
#include "matrix/skew.h"
#include "space/format.h"
#include "sparse/block.h"

#include <math.h>
#include <stdlib.h>

enum { BLOCKS_AHEAD = 16 };

int symmetry_note(SymmetryCheck *check, Skew skew, int area, const double *difference)
{
    TRY(RESERVE(check->pool, check->skew, check->capacity, check->count + 1));
    TRY(RESERVE(check->pool, check->difference, check->room, (check->count + 1) * area));
    memcpy(check->difference + check->count * area, difference, (size_t)area * sizeof *difference);
    check->skew[check->count++] = skew;
    return SAAMG_OK;
}

static int sum_over_ranks(const Halo *off_process, int b, double *array)
{
    TRY(halo_add(off_process, b, array));
    return halo_fill(off_process, (size_t)b * sizeof *array, array);
}

/* The stored mean is half of the column's entry, and the difference is all of it. */
static void complete_unit_rows(SymmetryCheck *check, const Symmetric *part)
{
    int b = part->block;
    for (int64_t k = 0; k < check->count; k++) {
        Skew skew = check->skew[k];
        double *stored = symmetric_block(part, skew.block);
        double *difference = check->difference + k * b * b;
        for (int e = 0; e < b * b; e++) {
            bool row_is_unit = check->coupled[(int64_t)skew.row * b + e / b] == 0;
            if (row_is_unit || check->coupled[(int64_t)skew.column * b + e % b] == 0) {
                stored[e] += (row_is_unit ? -0.5 : 0.5) * difference[e];
                difference[e] = 0;
            }
        }
    }
    for (int64_t p = (int64_t)check->first_unnoted * b; p < (int64_t)part->nodes * b; p++)
        for (int64_t k = part->lower[p / b]; check->coupled[p] == 0 && k < part->lower[p / b + 1];
             k++)
            for (int q = 0; q < b; q++)
                symmetric_block(part, k)[p % b * b + q] *= 2;
}

typedef struct Key {
    int64_t row, column, index;
} Key;

static int compare_keys(const void *left, const void *right)
{
    const Key *a = left, *b = right;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Of the blocks with one key, the first becomes their sum and the others zero. */
static void sum_equal_keys(int64_t count, Key *keys, int area, double *blocks)
{
    for (int64_t k = 0; k < count; k++)
        keys[k].index = k;
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    for (int64_t begin = 0, end; begin < count; begin = end) {
        double *sum = blocks + keys[begin].index * area;
        for (end = begin + 1; end < count && keys[end].row == keys[begin].row &&
                              keys[end].column == keys[begin].column;
             end++)
            for (int e = 0; e < area; e++)
                sum[e] += blocks[keys[end].index * area + e];
        for (int64_t k = begin + 1; k < end; k++)
            memset(blocks + keys[k].index * area, 0, (size_t)area * sizeof *sum);
    }
}

/* Makes the row of a difference the globally later node. */
static void turn_downwards(Skew *skew, int b, double *difference, const Halo *off_process)
{
    if (halo_global(off_process, skew->row) >= halo_global(off_process, skew->column))
        return;
    double turned[MAX_AREA];
    block_transpose(b, b, difference, turned);
    for (int e = 0; e < b * b; e++)
        difference[e] = -turned[e];
    *skew = (Skew){skew->column, skew->row, skew->block};
}

/* Sums each difference over the ranks. */
static int sum_differences(SymmetryCheck *check, int b, const Halo *off_process,
                           const Layout *nodes)
{
    SCOPED Pool scratch = {check->pool->env};
    int area = b * b, *owner;
    Key *keys;
    TRY(NEW(&scratch, keys, check->count));
    TRY(NEW(&scratch, owner, check->count));
    for (int64_t k = 0; k < check->count; k++) {
        Skew *skew = &check->skew[k];
        turn_downwards(skew, b, check->difference + k * area, off_process);
        keys[k] =
            (Key){halo_global(off_process, skew->row), halo_global(off_process, skew->column), 0};
        owner[k] = layout_owner(nodes, keys[k].row);
    }
    Route route;
    void *arrived_keys;
    double *arrived;
    TRY(route_deliver(&route, &scratch, off_process->route.comm, check->count, owner, sizeof *keys,
                      keys, &arrived_keys));
    TRY(NEW(&scratch, arrived, route.arrivals * area));
    TRY(route_send(&route, (size_t)area * sizeof *arrived, check->difference, arrived));
    sum_equal_keys(route.arrivals, arrived_keys, area, arrived);
    return route_reply(&route, (size_t)area * sizeof *arrived, arrived, check->difference);
}

/* An off-process row has half of what this rank gave, and the assembled block the mean of that and
 * of what the other rank gave. */
KERNEL int note_border(int b, SymmetryCheck *check, const Assembly *assembly, const Symmetric *part,
                       const Halo *off_process, const double *allowance)
{
    int64_t first = part->lower[assembly->owned], end = part->lower[part->nodes];
    const int32_t *target = assembly->target + assembly->first_own;
    for (int32_t j = check->first_unnoted; j < part->nodes; j++)
        for (int64_t k = part->lower[j]; k < part->lower[j + 1]; k++) {
            Skew skew = {j, part->column[k], (int32_t)k};
            int32_t ahead = target[MIN(k + BLOCKS_AHEAD, end - 1) - first];
            block_prefetch(b * b, symmetric_block(part, ahead));
            const double *half = symmetric_block(part, k);
            const double *mean = symmetric_block(part, target[k - first]);
            bool differs = false, matters = false;
            UNROLLED_FOR (int p = 0; p < b; p++)
                UNROLLED_FOR (int q = 0; q < b; q++)
                    differs |= 2 * half[p * b + q] != mean[q * b + p];
            if (!differs)
                continue;
            double difference[MAX_AREA];
            UNROLLED_FOR (int p = 0; p < b; p++)
                UNROLLED_FOR (int q = 0; q < b; q++) {
                    double d = 2 * (mean[q * b + p] - 2 * half[p * b + q]);
                    bool is_large = fabs(d) > allowance[j * b + p] * allowance[skew.column * b + q];
                    difference[p * b + q] = is_large ? d : 0;
                    matters |= is_large;
                }
            if (!matters)
                continue;
            turn_downwards(&skew, b, difference, off_process);
            TRY(symmetry_note(check, skew, b * b, difference));
        }
    return SAAMG_OK;
}

static int check_border(SymmetryCheck *check, const Assembly *assembly, const Symmetric *part,
                        const Halo *off_process)
{
    SCOPED Pool scratch = {check->pool->env};
    int64_t extent = check->first_unnoted < part->nodes ? (int64_t)part->nodes * part->block : 0;
    double *allowance;
    TRY(NEW(&scratch, allowance, extent));
    for (int64_t p = 0; p < extent; p++)
        allowance[p] = check->coupled[p] != 0
                           ? sqrt(symmetry_tolerance(check) * fabs(check->diagonal[p]))
                           : INFINITY;
    return WITH_SIZE(part->block, note_border, check, assembly, part, off_process, allowance);
}

/* Faults are reported in the order in which one thread reads them. */
static bool is_read_before(Skew a, Skew b)
{
    int32_t first = MIN(a.row, a.column), second = MIN(b.row, b.column);
    return first != second ? first > second : MAX(a.row, a.column) < MAX(b.row, b.column);
}

/* Of entry e of a note's block. */
static double size_beside(const SymmetryCheck *check, int b, Skew skew, int64_t e)
{
    return sqrt(fabs(check->diagonal[(int64_t)skew.row * b + e / b])) *
           sqrt(fabs(check->diagonal[(int64_t)skew.column * b + e % b]));
}

/* At a zero diagonal an entry is its own measure. A definite matrix gets a clearer message there.
 */
static bool is_fault(const SymmetryCheck *check, const Symmetric *part, int64_t k)
{
    int b = part->block;
    int64_t e = k % (b * b);
    Skew skew = check->skew[k / (b * b)];
    const double *stored = symmetric_block(part, skew.block);
    double size = size_beside(check, b, skew, e);
    if (size == 0 && check->kind == SAAMG_DEFINITE)
        return false;
    size = size > 0 ? size : fmax(fabs(stored[e]), fabs(stored[e % b * b + e / b]));
    return fabs(check->difference[k]) > symmetry_tolerance(check) * size;
}

static int refuse_differences(const SymmetryCheck *check, const Symmetric *part,
                              const int64_t *name, int base)
{
    int64_t fault = -1, row = 0, column = 0, b = part->block;
    for (int64_t k = 0; k < check->count * b * b; k++) {
        Skew skew = check->skew[k / (b * b)];
        int64_t p = (int64_t)skew.row * b + k / b % b, q = (int64_t)skew.column * b + k % b;
        if (is_fault(check, part, k) &&
            (fault < 0 || is_read_before(skew, check->skew[fault / (b * b)])))
            fault = k, row = name[p], column = name[q];
    }
    if (fault < 0)
        return SAAMG_OK;
    return FAIL(check->pool->env, SAAMG_ERROR_NOT_SYMMETRIC,
                "the matrix is not symmetric: row %lld, column %lld differs by %g from row %lld, "
                "column %lld; if you gave one triangle, say SAAMG_TRIANGLE, and if it is meant so, "
                "say SAAMG_GENERAL",
                as_given(row, base), as_given(column, base), check->difference[fault],
                as_given(column, base), as_given(row, base));
}

typedef struct UnitRows {
    const double *coupled;
    bool *one_sided;
} UnitRows;

static int mark_unit_rows(const Range *dofs, void *data)
{
    UnitRows rows = *(UnitRows *)data;
    for (int32_t p = dofs->first, end = dofs->end; p < end; p++)
        rows.one_sided[p] = rows.coupled[p] == 0;
    return SAAMG_OK;
}

int symmetry_settle(SymmetryCheck *check, const Assembly *assembly, const Symmetric *part,
                    const Halo *off_process, const Layout *nodes, bool *one_sided)
{
    SCOPED Pool scratch = {check->pool->env};
    int b = part->block;
    TRY(sum_over_ranks(off_process, b, check->diagonal));
    TRY(sum_over_ranks(off_process, b, check->coupled));
    complete_unit_rows(check, part);
    TRY(sum_differences(check, b, off_process, nodes));
    TRY(assembly_finish(assembly, part->value));
    TRY(check_border(check, assembly, part, off_process));
    return parallel_for(&scratch, off_process->owned * b, mark_unit_rows,
                        &(UnitRows){check->coupled, one_sided});
}

int symmetry_require(const SymmetryCheck *check, const Symmetric *part, const Halo *off_process,
                     const int64_t *name, int base)
{
    SCOPED Pool scratch = {check->pool->env};
    int64_t notes = check->count, *names;
    TRY(comm_reduce_integers(off_process->route.comm, REDUCE_MAX, 1, &notes));
    if (notes == 0)
        return SAAMG_OK;
    TRY(HALO_EXTEND(off_process, &scratch, names, name, part->block));
    return refuse_differences(check, part, names, base);
}

int symmetry_keep_skew(const SymmetryCheck *check, const Halo *off_process, const bool *one_sided,
                       Matrix *a, Pool *pool)
{
    SCOPED Pool scratch = {pool->env};
    int b = a->rows.block;
    BlockList list = {&scratch, b, b};
    for (int64_t k = 0; k < check->count; k++) {
        Skew skew = check->skew[k];
        NodePair at = {halo_global(off_process, skew.row), halo_global(off_process, skew.column)};
        double half[MAX_AREA], mirrored[MAX_AREA];
        bool matters = false;
        for (int e = 0; e < b * b; e++) {
            double difference = check->difference[k * b * b + e];
            half[e] = difference / 2;
            mirrored[e % b * b + e / b] = -half[e];
            matters |=
                fabs(difference) > symmetry_tolerance(check) * size_beside(check, b, skew, e);
        }
        if (matters)
            TRY(block_list_add(&list, at, half));
        if (matters && at.row != at.column)
            TRY(block_list_add(&list, (NodePair){at.column, at.row}, mirrored));
    }
    TRY(block_list_sum(&a->skew, pool, &list, a, 0));
    return skew_refuse_triangle(a, one_sided);
}
