#include "constraint/congruence.h"

#include "matrix/block_list.h"
#include "matrix/skew.h"
#include "sparse/block.h"

#include <math.h>

/* An entry of the product is rounding if it is below this share of the diagonal that went into it.
 */
#define CANCELLED 1e-12

/* ---- T ---- */

/* Padding goes with the slaves of its node, so that a multiplier's node drops out whole. */
static int mark_slaves(Congruence *c, Pool *pool, const System *system, const Slaves *s)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    const Echelon *e = &s->echelon;
    int b = a->rows.block;
    int32_t *is_slave, *arrived;
    TRY(NEW(&scratch, is_slave, e->c.columns));
    TRY(NEW(&scratch, arrived, s->route.arrivals));
    TRY(NEW_ZEROED(pool, c->slaves, halo_extent(&a->halo)));
    for (int32_t column = 0; column < e->c.columns; column++)
        is_slave[column] = echelon_has_slave(e, column) || e->role[column] == MULTIPLIER;
    TRY(route_send(&s->route, sizeof *is_slave, is_slave, arrived));
    for (int64_t k = 0; k < s->route.arrivals; k++)
        for (int32_t node = s->own[k] / b, p = 0; arrived[k] && p < b; p++)
            if (node * b + p == s->own[k] || system->space->numbering.name[node * b + p] < 0)
                c->slaves[node] |= 1u << p;
    return halo_fill(&a->halo, sizeof *c->slaves, c->slaves);
}

/* On the keeper. A question's row goes back with each of the masters of its dof. */
static int answer(TermList *masters, int **asker, Pool *pool, const Slaves *s, const Route *route,
                  const Term *questions)
{
    const Echelon *e = &s->echelon;
    IdMap columns = {pool};
    int64_t capacity = 0;
    for (int32_t column = 0; column < e->c.columns; column++)
        TRY(idmap_add(&columns, s->dof[column], NULL));
    for (int peer = 0; peer < route->in.count; peer++)
        for (int64_t q = route->in.start[peer]; q < route->in.start[peer + 1]; q++) {
            int32_t column = idmap_find(&columns, questions[q].dof);
            if (column < 0 || !echelon_has_slave(e, column))
                continue;
            int32_t i = echelon_t_row(e, column);
            for (int64_t k = e->t.start[i]; k < e->t.start[i + 1]; k++) {
                TRY(RESERVE(pool, *asker, capacity, masters->count + 1));
                (*asker)[masters->count] = route->in.rank[peer];
                TRY(terms_add(masters, pool,
                              (Term){questions[q].row, s->dof[e->t.column[k]], e->t.value[k]}));
            }
        }
    return SAAMG_OK;
}

/* The masters of the slaves among the extended dofs, with those as their rows, in order. */
static int ask_for_masters(TermList *masters, Pool *pool, const Congruence *c, const Matrix *a,
                           const Slaves *s)
{
    int b = a->rows.block, *asker = NULL;
    TermList own = {0}, answers = {0};
    Route route;
    Term *questions;
    void *arrived;
    for (int32_t i = 0; i < halo_extent(&a->halo); i++)
        for (int p = 0; c->slaves[i] >> p; p++)
            if (c->slaves[i] >> p & 1)
                TRY(terms_add(&own, pool, (Term){i * b + p, halo_global(&a->halo, i) * b + p}));
    TRY(route_to_keeper(&route, pool, a->comm, own.count));
    TRY(NEW(pool, questions, route.arrivals));
    TRY(route_send(&route, sizeof *questions, own.term, questions));
    TRY(answer(&answers, &asker, pool, s, &route, questions));
    TRY(route_deliver(&route, pool, a->comm, answers.count, asker, sizeof(Term), answers.term,
                      &arrived));
    *masters = (TermList){route.arrivals, .term = arrived};
    return SAAMG_OK;
}

/* To row i, which is the last so far. */
static void add_to_t(Bsr *t, int32_t i, int32_t column, int entry, double value)
{
    int64_t k = t->start[i], area = t->height * t->width;
    while (k < t->start[i + 1] && t->column[k] != column)
        k++;
    if (k == t->start[i + 1]) {
        t->column[t->start[i + 1]++] = column;
        memset(t->value + k * area, 0, (size_t)area * sizeof *t->value);
    }
    t->value[k * area + entry] += value;
}

static int build_t(Congruence *c, Pool *pool, const Matrix *a, const TermList *masters)
{
    SCOPED Pool scratch = {pool->env};
    int b = a->rows.block;
    Bsr *t = &c->t;
    IdMap others = {&scratch};
    for (int32_t k = 0; k < a->halo.ghosts; k++)
        TRY(idmap_add(&others, a->halo.ghost_id[k], NULL));
    *t = (Bsr){halo_extent(&a->halo), 0, b, b};
    TRY(NEW_ZEROED(pool, t->start, t->rows + 1));
    TRY(NEW(pool, t->column, t->rows + masters->count));
    TRY(NEW(pool, t->value, (t->rows + masters->count) * b * b));
    for (int64_t i = 0, k = 0; i < t->rows; i++) {
        t->start[i + 1] = t->start[i];
        for (int p = 0; p < b; p++)
            if (!(c->slaves[i] >> p & 1))
                add_to_t(t, (int32_t)i, (int32_t)i, p * b + p, 1);
        for (; k < masters->count && masters->term[k].row / b == i; k++) {
            Term term = masters->term[k];
            int32_t node;
            TRY(halo_index(&a->layout, &others, term.dof / b, &node));
            add_to_t(t, (int32_t)i, node, (int)(term.row % b * b + term.dof % b), term.value);
        }
    }
    t->columns = a->rows.nodes + others.count;
    return halo_create(&c->off_process, pool, a->comm, &a->layout, others.count, others.id);
}

/* ---- The pattern ---- */

/* Two ranks store a remote block, and the later one takes it. */
static bool is_own_share(const Matrix *a, int64_t k)
{
    return halo_global(&a->halo, a->rows.column[k]) < a->halo.first;
}

typedef struct Operands {
    const Matrix *a;
    const Bsr *t, *transposed;
} Operands;

static int add_masters(PatternBuilder *builder, const Bsr *t, int32_t i)
{
    return builder_add(builder, t->column + t->start[i], t->start[i + 1] - t->start[i]);
}

static int add_row(PatternBuilder *builder, int32_t master, const void *data)
{
    const Operands *o = data;
    const Symmetric *a = &o->a->rows;
    for (int64_t m = o->transposed->start[master]; m < o->transposed->start[master + 1]; m++) {
        int32_t i = o->transposed->column[m];
        for (int64_t k = a->lower[i]; k < a->lower[i + 1]; k++)
            TRY(add_masters(builder, o->t, a->column[k]));
        TRY(add_masters(builder, o->t, i));
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            if (is_own_share(o->a, k))
                TRY(add_masters(builder, o->t, a->column[k]));
    }
    return SAAMG_OK;
}

int congruence_plan(Congruence *c, Matrix *product, Pool *pool, const System *system,
                    const Slaves *slaves)
{
    SCOPED Pool scratch = {pool->env};
    const Matrix *a = &system->matrix;
    TermList masters;
    TRY(mark_slaves(c, pool, system, slaves));
    TRY(ask_for_masters(&masters, &scratch, c, a, slaves));
    TRY(build_t(c, pool, a, &masters));

    Bsr own = c->t, transposed, pattern;
    own.rows = a->rows.nodes;
    TRY(pattern_transpose(&transposed, NULL, &scratch, &own));
    TRY(pattern_build(&pattern, &scratch, own.columns, own.columns, a->rows.blocks, add_row,
                      &(Operands){a, &c->t, &transposed}));
    *product = (Matrix){a->comm, a->layout, .rows.block = a->rows.block};
    return assembly_plan(&c->assembly, product, pool, &pattern, c->off_process.ghost_id);
}

/* ---- The values ---- */

/* Block m of T transposed, times `block`, times block n of T. */
KERNEL void transform(int b, const Bsr *t, int64_t m, const double *block, int64_t n,
                      double *result)
{
    double right[MAX_AREA];
    block_multiply(b, block, t->value + n * b * b, right);
    memset(result, 0, (size_t)(b * b) * sizeof *result);
    block_add_transposed_product(b, b, b, t->value + m * b * b, right, result);
}

/* Adds what block k of row i and its mirror image make. A diagonal block is its own. */
KERNEL void add_transformed(int b, const Bsr *t, const Symmetric *a, int32_t i, int64_t k,
                            const Symmetric *sum)
{
    int32_t j = a->column[k];
    double x[MAX_AREA], share = j == i ? 0.5 : 1;
    for (int64_t m = t->start[i]; m < t->start[i + 1]; m++)
        for (int64_t n = t->start[j]; n < t->start[j + 1]; n++) {
            int32_t row = t->column[m], column = t->column[n], later = MAX(row, column);
            double *out = symmetric_block(
                sum, row == column ? row
                                   : column_search(sum->column, sum->lower[later],
                                                   sum->lower[later + 1], MIN(row, column)));
            transform(b, t, m, symmetric_block(a, k), n, x);
            for (int p = 0; p < b; p++)
                for (int q = 0; q < b; q++)
                    out[p * b + q] += share * ((row >= column ? x[p * b + q] : 0) +
                                               (row <= column ? x[q * b + p] : 0));
        }
}

/* Nearly all blocks lie between nodes without slaves, and are only copied. */
KERNEL void add_rows(int b, const Congruence *c, const Matrix *matrix, const Symmetric *sum)
{
    const Symmetric *a = &matrix->rows;
    for (int32_t i = 0; i < a->nodes; i++) {
        add_transformed(b, &c->t, a, i, i, sum);
        for (int64_t k = a->lower[i], at = sum->lower[i]; k < a->lower[i + 1]; k++) {
            if (c->slaves[i] | c->slaves[a->column[k]]) {
                add_transformed(b, &c->t, a, i, k, sum);
                continue;
            }
            while (sum->column[at] != a->column[k])
                at++;
            UNROLLED_FOR (int e = 0; e < b * b; e++)
                sum->value[at * b * b + e] += a->value[k * b * b + e];
        }
        for (int64_t k = a->remote[i]; k < a->remote[i + 1]; k++)
            if (is_own_share(matrix, k))
                add_transformed(b, &c->t, a, i, k, sum);
    }
}

static int multiply_skew(const Congruence *c, Matrix *product, Pool *pool, const Bsr *skew)
{
    SCOPED Pool scratch = {pool->env};
    const Bsr *t = &c->t;
    int b = t->height;
    BlockList list = {&scratch, b, b};
    double x[MAX_AREA];
    for (int32_t i = 0; i < skew->rows; i++)
        for (int64_t k = skew->start[i]; k < skew->start[i + 1]; k++)
            for (int64_t m = t->start[i]; m < t->start[i + 1]; m++)
                for (int64_t j = skew->column[k], n = t->start[j]; n < t->start[j + 1]; n++) {
                    transform(b, t, m, skew->value + k * b * b, n, x);
                    TRY(block_list_add(&list,
                                       (NodePair){halo_global(&c->off_process, t->column[m]),
                                                  halo_global(&c->off_process, t->column[n])},
                                       x));
                }
    return block_list_sum(&product->skew, pool, &list, product, 0);
}

/* `noise` is negative at the unknowns that have no stiffness left. */
static void clear_block(const Symmetric *a, int32_t i, int64_t k, const double *noise)
{
    int64_t b = a->block;
    double *block = symmetric_block(a, k);
    for (int64_t e = 0; e < b * b; e++) {
        double one = noise[i * b + e / b], other = noise[a->column[k] * b + e % b];
        if (MIN(one, other) < 0 && fabs(block[e]) <= fabs(one * other))
            block[e] = 0;
    }
}

/* A part that constraints make wholly rigid has no stiffness left, but for rounding that would pass
 * for some. */
static int clear_cancelled(const Congruence *c, const Matrix *product, const Matrix *k)
{
    SCOPED Pool scratch = {k->comm->env};
    const Bsr *t = &c->t;
    const Symmetric *a = &product->rows;
    int64_t b = a->block, found = false;
    double *size, *noise;
    TRY(NEW_ZEROED(&scratch, size, t->columns * b));
    for (int64_t i = 0; i < a->nodes; i++)
        for (int64_t e = t->start[i] * b * b; c->slaves[i] && e < t->start[i + 1] * b * b; e++)
            size[t->column[e / (b * b)] * b + e % b] +=
                t->value[e] * t->value[e] * fabs(matrix_diagonal(k, i * b + e / b % b));
    TRY(halo_add(&c->off_process, (int)b, size));
    for (int64_t dof = 0; dof < matrix_dofs(product); dof++) {
        bool is_void =
            size[dof] > 0 && fabs(matrix_diagonal(product, dof)) <= CANCELLED * size[dof];
        size[dof] = is_void ? -sqrt(CANCELLED * size[dof])
                            : sqrt(size[dof] + fabs(matrix_diagonal(product, dof)));
        found |= is_void;
    }
    TRY(comm_reduce_integers(k->comm, REDUCE_MAX, 1, &found));
    if (!found)
        return SAAMG_OK;
    TRY(HALO_EXTEND(&product->halo, &scratch, noise, size, b));
    for (int32_t i = 0; i < a->nodes; i++) {
        clear_block(a, i, i, noise);
        for (int64_t at = a->lower[i]; at < a->lower[i + 1]; at++)
            clear_block(a, i, at, noise);
        for (int64_t at = a->remote[i]; at < a->remote[i + 1]; at++)
            clear_block(a, i, at, noise);
    }
    return SAAMG_OK;
}

int congruence_multiply(const Congruence *c, Matrix *product, Pool *pool, const Matrix *k)
{
    Symmetric sum = c->assembly.part;
    TRY(NEW_ZEROED(pool, sum.value, symmetric_entries(&sum) + VALUE_SLACK));
    WITH_SIZE(sum.block, add_rows, c, k, &sum);
    TRY(assembly_finish(&c->assembly, sum.value));
    product->rows.value = sum.value;
    product->skew = (Bsr){0};
    if (matrix_has_skew(k))
        TRY(multiply_skew(c, product, pool, &k->skew));
    return clear_cancelled(c, product, k);
}
