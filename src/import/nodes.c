#include "import/nodes.h"

#include "import/components.h"

enum { SAMPLES = 1000 }; /* rows that judge a guess */

/* A row is balanced if it sums to the first share of its diagonal over its own component, where
 * mass and springs add to it, and cancels to the second share over another. The third, of all its
 * couplings, is for a component that has nothing but rounding errors. */
#define OWN_BALANCE 0.3
#define OTHER_BALANCE 1e-3
#define NOISE 1e-12

/* Of the samples. Rows beside supports are not balanced, so few need be where the runs agree. A
 * block that is half the true one balances half of the rows. */
#define QUORUM_WITH_RUNS 0.25
#define QUORUM 0.6

/* Runs of six rotate if they have the first share of the rows, and theirs are out of balance more
 * often than the others by the second. It would be by a half, but for the supports. */
#define FEW_ROTATING 0.02
#define ROTATING_EXCESS 0.25

typedef struct Search {
    Runs runs;
    Subset samples;
    bool is_by_component; /* each rank has all its nodes' x first, then their y, and so on */
} Search;

/* ---- The verdict ---- */

static int choose_samples(Search *s, Pool *pool)
{
    SCOPED Pool scratch = {s->runs.comm->env};
    uint64_t odds = UINT64_MAX / (uint64_t)MAX(s->runs.rows->total / SAMPLES, 1);
    bool *is_sample;
    TRY(NEW(&scratch, is_sample, s->runs.rows->count));
    for (int64_t k = 0; k < s->runs.rows->count; k++)
        is_sample[k] = scramble((uint64_t)(s->runs.rows->first + k)) <= odds;
    return subset_create(&s->samples, pool, s->runs.halo, is_sample);
}

/* Of the samples that are a free x or y: those are translations in every kind of node. */
typedef struct Votes {
    double all, balanced;
    double crossed;                   /* balanced, and coupled to the other of the two */
    double in_six, unbalanced_in_six; /* whose runs are whole nodes of that size */
} Votes;

static bool is_balanced(const RowSums *row, int own)
{
    return fabs(row->diagonal + row->sum[own]) <= OWN_BALANCE * fabs(row->diagonal) &&
           fabs(row->sum[1 - own]) <= OTHER_BALANCE * row->size[1 - own] + NOISE * row->couplings;
}

static int take_votes(Votes *votes, const Search *s)
{
    SCOPED Pool scratch = {s->runs.comm->env};
    RowSums *sums;
    TRY(rows_sum(&sums, &scratch, s->runs.reader, s->runs.halo, &s->samples, s->runs.label));
    *votes = (Votes){0};
    for (int64_t k = 0; k < s->runs.rows->count; k++) {
        if (s->samples.index[k] < 0 || s->runs.label[k].component < 0 ||
            s->runs.label[k].component > 1)
            continue;
        const RowSums *row = &sums[s->samples.index[k]];
        if (row_is_detached(row))
            continue;
        bool is_for = is_balanced(row, s->runs.label[k].component),
             is_in_six = run_is_whole(s->runs.run[k], 6);
        votes->all++;
        votes->balanced += is_for;
        votes->crossed += is_for && row->size[1 - s->runs.label[k].component] > 0;
        votes->in_six += is_in_six;
        votes->unbalanced_in_six += is_in_six && !is_for;
    }
    return comm_reduce(s->runs.comm, REDUCE_SUM, sizeof *votes / sizeof(double), (double *)votes);
}

/* A run of six is two nodes of a solid, or one that rotates. */
static bool do_rotate(const Votes *v, double least_share)
{
    double unbalanced_others = v->all - v->balanced - v->unbalanced_in_six;
    double usual = unbalanced_others / fmax(v->all - v->in_six, FEW_ROTATING * SAMPLES);
    return v->in_six > least_share * v->all &&
           v->unbalanced_in_six > fmin(usual + ROTATING_EXCESS, 0.5) * v->in_six;
}

/* Sets *block to 1 unless the runs of that size hold up. */
static int try_runs(const Search *s, int *block)
{
    Votes votes;
    TRY(components_by_runs(&s->runs, *block));
    TRY(take_votes(&votes, s));
    if (*block == 3 && do_rotate(&votes, s->runs.are_loose ? 0.5 : FEW_ROTATING)) {
        *block = 6;
        return try_runs(s, block);
    }
    *block = votes.balanced > QUORUM_WITH_RUNS * votes.all ? *block : 1;
    return SAAMG_OK;
}

/* Where many zeros were left out, as in a frame, the runs fall apart, but whole nodes still show in
 * the sums. */
static int try_turns(const Search *s, int *block)
{
    Votes votes = {0};
    if (s->runs.rows->total % *block == 0) {
        components_in_turn(&s->runs, *block);
        TRY(take_votes(&votes, s));
    }
    *block = votes.balanced > QUORUM * votes.all ? *block : 1;
    return SAAMG_OK;
}

/* The parts of a scalar field's rows would balance too, but hardly meet. */
static int try_by_component(const Search *s, int *block)
{
    Votes votes = {0};
    int64_t nodes = s->runs.rows->count / *block, is_uneven = s->runs.rows->count % *block;
    TRY(comm_reduce_integers(s->runs.comm, REDUCE_MAX, 1, &is_uneven));
    for (int c = 0; c < *block && !is_uneven; c++)
        for (int64_t i = 0; i < nodes; i++)
            s->runs.label[c * nodes + i] = (Label){(int16_t)c};
    if (!is_uneven)
        TRY(take_votes(&votes, s));
    *block = votes.crossed > QUORUM * votes.all ? *block : 1;
    return SAAMG_OK;
}

/* Leaves the components of that block in the search. A size comes before its multiples, which would
 * take two of its nodes for one. */
static int find_block(Search *s, int *block)
{
    static const int sizes[] = {3, 2, 6};
    *block = 1;
    for (int loosely = 0; loosely < 2 && *block == 1; loosely++) {
        double share = 0;
        TRY(runs_find(&s->runs, loosely));
        for (int k = 0; sizes[k] < 6 && share <= 0.5; k++)
            TRY(runs_measure(&share, &s->runs, *block = sizes[k]));
        if (share > 0.5)
            TRY(try_runs(s, block));
        else
            *block = 1;
    }
    for (int k = 0; k < LENGTH(sizes) && *block == 1; k++) {
        *block = sizes[k];
        TRY(try_turns(s, block));
    }
    for (int k = 0; sizes[k] < 6 && *block == 1; k++) {
        *block = sizes[k];
        TRY(try_by_component(s, block));
        s->is_by_component = *block > 1;
    }
    return SAAMG_OK;
}

/* ---- The map ---- */

static int needs_map(bool *needs, const Search *s, int block)
{
    int64_t is_uneven = s->runs.reader->numbering->local || s->runs.rows->count % block;
    bool is_in_turn;
    TRY(components_are_in_turn(&is_in_turn, &s->runs, block, 0));
    TRY(comm_reduce_integers(s->runs.comm, REDUCE_MAX, 1, &is_uneven));
    *needs = is_uneven || !is_in_turn;
    return SAAMG_OK;
}

/* Of a row's node, which otherwise lasts for as long as the components ascend. */
static int64_t first_row(const Search *s, int block, int64_t k)
{
    if (s->is_by_component)
        return k % (s->runs.rows->count / block);
    while (s->runs.label[k - 1].component >= 0 &&
           s->runs.label[k - 1].component < s->runs.label[k].component)
        k--;
    return k;
}

/* A node goes by the number of its first row. */
static int write_map(Unknowns *found, Pool *pool, const Search *s)
{
    SCOPED Pool scratch = {pool->env};
    const Numbering *numbering = s->runs.reader->numbering;
    struct {
        int64_t node, component;
    } * dof;
    TRY(NEW(&scratch, dof, halo_extent(&numbering->halo)));
    TRY(NEW(pool, found->node, found->count));
    TRY(NEW(pool, found->component, found->count));
    TRY(runs_fill_margins(&s->runs, sizeof *s->runs.label, s->runs.label));
    for (int64_t k = 0; k < s->runs.rows->count; k++) {
        int64_t first = s->runs.rows->first + first_row(s, found->block, k);
        dof[k].node = s->runs.label[k].component == NO_NODE ? NO_NODE : first;
        dof[k].component = s->runs.label[k].component;
    }
    TRY(halo_fill(&numbering->halo, sizeof *dof, dof));
    for (int32_t k = 0; k < found->count; k++) {
        found->node[k] = dof[numbering_local(numbering, k)].node;
        found->component[k] = dof[numbering_local(numbering, k)].component;
    }
    return SAAMG_OK;
}

int nodes_find(Unknowns *found, Pool *pool, const Reader *reader, const Halo *halo)
{
    SCOPED Pool scratch = {pool->env};
    Search s = {0};
    bool is_mapped = false;
    *found = (Unknowns){reader->numbering->given->count, 1};
    TRY(runs_start(&s.runs, &scratch, reader, halo));
    TRY(choose_samples(&s, &scratch));
    TRY(find_block(&s, &found->block));
    if (found->block > 1)
        TRY(needs_map(&is_mapped, &s, found->block));
    return is_mapped ? write_map(found, pool, &s) : SAAMG_OK;
}
