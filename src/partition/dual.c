/* A copy of each element goes to the home of each of its nodes. Two neighbours therefore meet at
 * the home of the lowest node that they share, which tells their ranks. */
#include "partition/dual.h"

#include <string.h>

/* The elements around this rank's nodes. */
typedef struct Meeting {
    Piece piece;
    int64_t *number; /* [elements] */
    Bsr earlier;     /* of each element, its neighbours before it that this rank is to report */
} Meeting;

static int plan_visits(Move *move, Pool *pool, Comm *comm, const Piece *piece, const Layout *homes)
{
    SCOPED Pool scratch = {pool->env};
    const Bsr rows = piece->rows;
    int64_t count = 0, most = MIN(bsr_blocks(&rows), (int64_t)rows.rows * comm->size);
    int32_t *visitor, *last_visitor;
    int *destination, *home, rank = 0;
    TRY(NEW(&scratch, visitor, most));
    TRY(NEW(&scratch, destination, most));
    TRY(NEW(&scratch, home, rows.columns));
    TRY(NEW(&scratch, last_visitor, comm->size));
    memset(last_visitor, -1, (size_t)comm->size * sizeof *last_visitor);
    for (int32_t node = 0; node < rows.columns; node++)
        home[node] = rank = layout_owner_near(homes, piece->number[node], rank);
    for (int32_t e = 0; e < rows.rows; e++)
        for (int64_t k = rows.start[e]; k < rows.start[e + 1]; k++) {
            rank = home[rows.column[k]];
            if (last_visitor[rank] == e)
                continue;
            last_visitor[rank] = visitor[count] = e;
            destination[count++] = rank;
        }
    return move_plan(move, pool, comm, count, visitor, destination);
}

static int convene(Meeting *meeting, Pool *pool, const SpreadGraph *dual, const Piece *piece,
                   const Layout *homes)
{
    SCOPED Pool scratch = {pool->env};
    Move move;
    TRY(plan_visits(&move, &scratch, dual->comm, piece, homes));
    TRY(move_origins(&move, pool, dual->layout.first, &meeting->number));
    return piece_move(&meeting->piece, pool, &move, piece, homes);
}

/* ---- Pairs ---- */

/* Places in the list of the elements around all nodes. */
typedef struct Span {
    int32_t begin, end;
} Span;

/* The elements are added one by one, each after a look at those around its nodes so far. */
typedef struct Search {
    const Piece *piece;
    int common;
    Span *span; /* [nodes] */
    int32_t *around;
    int64_t longest; /* of the spans */
    int64_t floor;   /* no tally is above it between looks, so none needs to be cleared */
    int64_t *tally;  /* [elements] above the floor, the nodes shared with the one that looks */
    int32_t fewest;  /* shared nodes, below which no two elements are neighbours */
} Search;

/* An element is a neighbour of any other with which it shares so many nodes. */
static int32_t enough_for(const Search *s, int32_t e)
{
    return MAX(1, MIN(s->common, piece_corners(s->piece, e) - 1));
}

static int start_search(Search *s, Pool *pool, const Piece *piece, int common)
{
    const Bsr *rows = &piece->rows;
    *s = (Search){piece, common, .fewest = common};
    TRY(require_block_count(pool->env, bsr_blocks(rows)));
    TRY(NEW_ZEROED(pool, s->span, rows->columns));
    TRY(NEW(pool, s->around, bsr_blocks(rows)));
    TRY(NEW(pool, s->tally, rows->rows));
    for (int64_t k = 0; k < bsr_blocks(rows); k++)
        s->span[rows->column[k]].end++;
    for (int32_t node = 0, begin = 0; node < rows->columns; node++) {
        int32_t length = s->span[node].end;
        s->span[node] = (Span){begin, begin};
        s->longest = MAX(s->longest, length);
        begin += length;
    }
    for (int32_t e = 0; e < rows->rows; e++)
        s->fewest = MIN(s->fewest, enough_for(s, e));
    return SAAMG_OK;
}

/* Lists the elements so far that share the `fewest` nodes or more with e, and returns how many.
 * This is the partitioner's hottest loop. */
static int64_t look_around(const Search *s, int32_t e, int32_t *restrict found)
{
    const Bsr *rows = &s->piece->rows;
    const int32_t *around = s->around;
    int64_t *restrict tally = s->tally;
    int64_t floor = s->floor, goal = floor + s->fewest, count = 0;
    for (int64_t k = rows->start[e], end = rows->start[e + 1]; k < end; k++) {
        Span span = s->span[rows->column[k]];
        for (int64_t at = span.begin; at < span.end; at++) {
            int32_t other = around[at];
            tally[other] = MAX(tally[other], floor) + 1;
            if (tally[other] == goal)
                found[count++] = other;
        }
    }
    return count;
}

/* Returns whether e has a node of another rank. */
static bool add_element(Search *s, int32_t e)
{
    const Bsr *rows = &s->piece->rows;
    int32_t highest = 0;
    for (int64_t k = rows->start[e], end = rows->start[e + 1]; k < end; k++) {
        s->around[s->span[rows->column[k]].end++] = e;
        highest = MAX(highest, rows->column[k]);
    }
    s->tally[e] = 0;
    return highest >= s->piece->owned;
}

static void set_tallies(const Search *s, int32_t node, int64_t value)
{
    for (int32_t at = s->span[node].begin; at < s->span[node].end; at++)
        s->tally[s->around[at]] = value;
}

/* Raises to the floor the tallies of just those elements whose lowest node in common with e is this
 * rank's. */
static void mark_own_pairs(const Search *s, int32_t e)
{
    const Piece *piece = s->piece;
    const int32_t *corner = piece->rows.column + piece->rows.start[e];
    for (int32_t c = 0; c < piece_corners(piece, e); c++)
        if (corner[c] < piece->owned)
            set_tallies(s, corner[c], s->floor);
    for (int32_t c = 0; c < piece_corners(piece, e); c++)
        if (piece->number[corner[c]] < piece->number[0])
            set_tallies(s, corner[c], 0);
}

/* Lists e's neighbours before it that this rank is to report, and returns how many. */
static int64_t find_earlier(Search *s, int32_t e, int32_t *found)
{
    int64_t count = look_around(s, e, found), kept = 0;
    int32_t enough = enough_for(s, e);
    if (enough > s->fewest) {
        for (int64_t k = 0; k < count; k++)
            if (s->tally[found[k]] - s->floor >= MIN(enough, enough_for(s, found[k])))
                found[kept++] = found[k];
        count = kept;
    }
    s->floor += s->longest * piece_corners(s->piece, e) + 1;
    if (!add_element(s, e))
        return count;
    mark_own_pairs(s, e);
    kept = 0;
    for (int64_t k = 0; k < count; k++)
        if (s->tally[found[k]] == s->floor)
            found[kept++] = found[k];
    return kept;
}

static int find_pairs(Meeting *meeting, Pool *pool, int common)
{
    SCOPED Pool scratch = {pool->env};
    const Piece *piece = &meeting->piece;
    Bsr *earlier = &meeting->earlier;
    Search search;
    int64_t count = 0, room = 0;
    *earlier = (Bsr){.rows = piece->rows.rows};
    TRY(start_search(&search, &scratch, piece, common));
    TRY(NEW(pool, earlier->start, earlier->rows + 1));
    TRY(RESERVE(pool, earlier->column, room, bsr_blocks(&piece->rows) * 3 / 5));
    earlier->start[0] = 0;
    for (int32_t e = 0; e < earlier->rows; e++) {
        int64_t most = MIN(search.longest * piece_corners(piece, e), e);
        TRY(RESERVE(pool, earlier->column, room, count + most));
        earlier->start[e + 1] = count += find_earlier(&search, e, earlier->column + count);
        if (count > MAX_LOCAL / 2)
            return FAIL(pool->env, SAAMG_ERROR_LIMIT,
                        "one rank may see at most %d pairs of neighbours; use more ranks",
                        MAX_LOCAL / 2);
    }
    return SAAMG_OK;
}

/* ---- The graph ---- */

/* Counts the pairs of this rank's elements into the rows. The others become arcs. */
static int count_pairs(SpreadGraph *dual, Arcs *arcs, const Meeting *meeting)
{
    const Layout layout = dual->layout;
    const Bsr *earlier = &meeting->earlier;
    for (int32_t e = 0; e < earlier->rows; e++)
        for (int64_t k = earlier->start[e]; k < earlier->start[e + 1]; k++) {
            int64_t a = meeting->number[e], b = meeting->number[earlier->column[k]];
            if (layout_owns(&layout, a) && layout_owns(&layout, b)) {
                dual->start[a - layout.first + 1]++;
                dual->start[b - layout.first + 1]++;
            } else {
                TRY(arcs_add(arcs, (Arc){a, b}));
                TRY(arcs_add(arcs, (Arc){b, a}));
            }
        }
    return SAAMG_OK;
}

static void fill_pairs(SpreadGraph *dual, const Meeting *meeting)
{
    const Layout layout = dual->layout;
    const Bsr *earlier = &meeting->earlier;
    for (int32_t e = 0; e < earlier->rows; e++)
        for (int64_t k = earlier->start[e]; k < earlier->start[e + 1]; k++) {
            int64_t a = meeting->number[e], b = meeting->number[earlier->column[k]];
            if (layout_owns(&layout, a) && layout_owns(&layout, b)) {
                dual->neighbour[dual->start[a - layout.first + 1]++] = (int32_t)(b - layout.first);
                dual->neighbour[dual->start[b - layout.first + 1]++] = (int32_t)(a - layout.first);
            }
        }
}

static int fill_arcs(SpreadGraph *dual, Pool *pool, const Arcs *arcs)
{
    SCOPED Pool scratch = {pool->env};
    int64_t *to;
    int32_t *index;
    TRY(NEW(&scratch, to, arcs->count));
    TRY(NEW(&scratch, index, arcs->count));
    for (int64_t k = 0; k < arcs->count; k++)
        to[k] = arcs->arc[k].to;
    TRY(halo_of_numbers(&dual->halo, pool, dual->comm, &dual->layout, arcs->count, to, index));
    for (int64_t k = 0; k < arcs->count; k++)
        dual->neighbour[dual->start[arcs->arc[k].from - dual->layout.first + 1]++] = index[k];
    return SAAMG_OK;
}

int dual_create(SpreadGraph *dual, Pool *pool, Comm *comm, const Piece *piece, const Layout *homes,
                int common)
{
    SCOPED Pool scratch = {pool->env};
    Meeting meeting;
    Arcs arcs = {&scratch};
    *dual = (SpreadGraph){comm};
    TRY(layout_create(&dual->layout, pool, comm, piece->rows.rows));
    TRY(convene(&meeting, &scratch, dual, piece, homes));
    TRY(find_pairs(&meeting, &scratch, common));
    pool_free(&scratch, meeting.piece.rows.start);
    pool_free(&scratch, meeting.piece.rows.column);

    TRY(NEW_ZEROED(pool, dual->start, piece->rows.rows + 1));
    TRY(count_pairs(dual, &arcs, &meeting));
    TRY(arcs_deliver(&arcs, comm, &dual->layout));
    for (int64_t k = 0; k < arcs.count; k++)
        dual->start[arcs.arc[k].from - dual->layout.first + 1]++;
    TRY(NEW(pool, dual->neighbour, offsets_for_filling(dual->start, piece->rows.rows)));
    fill_pairs(dual, &meeting);
    return fill_arcs(dual, pool, &arcs);
}
