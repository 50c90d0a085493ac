#include "import/components.h"

/* Over the doubtful rows, for each kind of evidence. */
enum { MOST_PASSES = 6 };

/* Of the doubtful rows. So many may seem sure by chance. */
#define BY_CHANCE 0.01

/* In units of the diagonal. A row that misses a translation's balance by less than the first is
 * surely of it, and one that misses each by the second is a rotation's. */
#define SURE_MISFIT 1e-4
#define ROTATION_MISFIT 0.8

/* A component wins with these shares of the misfit of the one whose turn it is, and of one that the
 * row has been told already. */
#define OUT_OF_TURN 0.95
#define OVERRULING 0.5

void components_in_turn(const Runs *runs, int block)
{
    for (int64_t k = 0, next = runs->rows->first % block; k < runs->rows->count; k++) {
        runs->label[k] = (Label){(int16_t)next};
        next = next + 1 < block ? next + 1 : 0;
    }
}

/* The nodes on one face of rollers have all lost the same components. So a row's untold
 * kin are taken for its own component. */
static double misfit_of(const RowSums *row, int component)
{
    if (component < 3)
        return fabs(1 + (row->sum[component] + row->untold_kin) / row->diagonal);
    /* A rotation holds on most to its own kind. */
    double rotations = row->size[3] + row->size[4] + row->size[5];
    double share = rotations > 0 ? row->size[component] / rotations : 0;
    return ROTATION_MISFIT * (1 - share / 4);
}

/* For a row at the rim of such a face, which another support keeps from balancing. */
static int component_of_kin(const RowSums *row)
{
    int best = 0;
    for (int c = 1; c < MOST_COMPONENTS; c++)
        best = row->kin[c] > row->kin[best] ? c : best;
    return row->kin[best] > 0 ? best : UNTOLD;
}

/* Where none of its neighbours is told, a row fits every translation. It then goes by its place if
 * its run is a solid's node. */
static int sure_component(const RowSums *row, int block, Run run)
{
    int best = UNTOLD, fits = 0;
    if (row_is_detached(row))
        return UNTOLD;
    if (row->diagonal == 0)
        return NO_NODE;
    for (int c = 0; c < MIN(block, 3); c++) {
        if (misfit_of(row, c) >= SURE_MISFIT)
            continue;
        best = fits++ && misfit_of(row, best) <= misfit_of(row, c) ? best : c;
    }
    if (fits < MIN(block, 3))
        return best;
    return run_is_whole(run, 3) ? run.place % 3 : UNTOLD;
}

static int likeliest_component(const RowSums *row, int block, int now, int in_turn)
{
    int best = now < 0 ? in_turn : now;
    if (row_is_detached(row))
        return in_turn;
    double least = misfit_of(row, best) * (now < 0 ? OUT_OF_TURN : OVERRULING);
    for (int c = 0; c < block; c++) {
        best = misfit_of(row, c) < least ? c : best;
        least = fmin(least, misfit_of(row, c));
    }
    return best;
}

int components_are_in_turn(bool *are, const Runs *runs, int block, double excused)
{
    double excess = -excused;
    for (int64_t k = 0, turn = runs->rows->first % block; k < runs->rows->count; k++) {
        excess += runs->label[k].component > UNTOLD && runs->label[k].component != turn;
        turn = turn + 1 < block ? turn + 1 : 0;
    }
    TRY(comm_reduce(runs->comm, REDUCE_SUM, 1, &excess));
    *are = excess <= 0 && runs->rows->total % block == 0;
    return SAAMG_OK;
}

/* The doubtful rows are told by ever weaker evidence. Those that are sure cease to be doubtful, and
 * so do those that have kin in exact runs. */
typedef enum Evidence { BY_BALANCE, BY_KIN, BY_LIKELIHOOD } Evidence;

static int relabel_once(int64_t *changes, const Runs *runs, int block, bool *is_doubtful,
                        Evidence evidence)
{
    SCOPED Pool scratch = {runs->comm->env};
    Subset rows;
    RowSums *sums;
    *changes = 0;
    TRY(subset_create(&rows, &scratch, runs->halo, is_doubtful));
    if (rows.layout.total == 0)
        return SAAMG_OK;
    TRY(rows_sum(&sums, &scratch, runs->reader, runs->halo, &rows, runs->label));
    TRY(runs_fill_margins(runs, sizeof *runs->label, runs->label));
    for (int64_t k = 0; k < runs->rows->count; k++) {
        if (!is_doubtful[k])
            continue;
        const RowSums *row = &sums[rows.index[k]];
        int before = runs->label[k - 1].component, now = runs->label[k].component;
        int64_t turn = before > UNTOLD ? before + 1 : runs->rows->first + k;
        int told = evidence == BY_LIKELIHOOD
                       ? likeliest_component(row, block, now, (int)(turn % block))
                       : sure_component(row, block, runs->run[k]);
        is_doubtful[k] = evidence == BY_LIKELIHOOD || told == UNTOLD;
        if (evidence == BY_KIN && told == UNTOLD && now == UNTOLD && runs->run[k].length > 1) {
            told = component_of_kin(row);
            is_doubtful[k] = told == UNTOLD || runs->are_loose;
        }
        if (told == UNTOLD)
            continue;
        *changes += told != now;
        runs->label[k].component = (int16_t)told;
    }
    return comm_reduce_integers(runs->comm, REDUCE_SUM, 1, changes);
}

static int relabel(const Runs *runs, int block, bool *is_doubtful, Evidence evidence)
{
    int64_t changes = 1;
    for (int pass = 0; pass < MOST_PASSES && changes > 0; pass++)
        TRY(relabel_once(&changes, runs, block, is_doubtful, evidence));
    return SAAMG_OK;
}

/* A loose run is doubtful even if it looks whole. */
int components_by_runs(const Runs *runs, int block)
{
    SCOPED Pool scratch = {runs->comm->env};
    bool *is_doubtful, none_is_missing;
    double excused = 0;
    TRY(NEW(&scratch, is_doubtful, runs->rows->count));
    for (int64_t k = 0; k < runs->rows->count; k++) {
        Run run = runs->run[k];
        bool is_told = run_is_whole(run, block);
        is_doubtful[k] = !is_told || runs->are_loose;
        excused += is_told ? 0 : BY_CHANCE;
        runs->label[k] = (Label){(int16_t)(is_told ? run.place % block : UNTOLD),
                                 (int16_t)(run.length * LONGEST_RUN + run.place)};
    }
    TRY(relabel(runs, block, is_doubtful, BY_BALANCE));
    TRY(components_are_in_turn(&none_is_missing, runs, block, excused));
    if (none_is_missing) {
        components_in_turn(runs, block);
        return SAAMG_OK;
    }
    TRY(relabel(runs, block, is_doubtful, BY_KIN));
    return relabel(runs, block, is_doubtful, BY_LIKELIHOOD);
}
