/* Fiduccia and Mattheyses's method, for nodes. A node that leaves the separator for one side pulls
 * its neighbours on the other side in. A pass moves nodes one way, always the one that pulls in the
 * fewest, even at a loss, and then goes back to the best split that it has met. */
#include "direct/separator.h"

#include <string.h>

enum { NONE = -1, BUCKETS = 64 };

/* A pass gives up after as many fruitless moves as the separator has nodes, or this many. */
enum { MOST_FRUITLESS = 300, MOST_PASSES = 12 };

typedef struct Pass {
    Separator *s;
    int to;
    int32_t entered, moves; /* the lengths of `between`, which keeps those that left, and `moved` */
    int32_t first[BUCKETS]; /* of those with so many opposed */
    int least;
} Pass;

static int bucket_of(const Mover *mover)
{
    return MIN(mover->opposed, BUCKETS - 1);
}

static void enqueue(Pass *pass, int32_t i)
{
    Mover *mover = pass->s->mover;
    int bucket = bucket_of(&mover[i]);
    mover[i].previous = NONE;
    mover[i].next = pass->first[bucket];
    if (mover[i].next != NONE)
        mover[mover[i].next].previous = i;
    pass->first[bucket] = i;
    pass->least = MIN(pass->least, bucket);
}

static void dequeue(Pass *pass, int32_t i)
{
    Mover *mover = pass->s->mover;
    if (mover[i].next != NONE)
        mover[mover[i].next].previous = mover[i].previous;
    if (mover[i].previous != NONE)
        mover[mover[i].previous].next = mover[i].next;
    else
        pass->first[bucket_of(&mover[i])] = mover[i].next;
}

/* Queues a node of the separator. If it was pulled in, it opposes its neighbours there no more. */
static void admit(Pass *pass, int32_t i, bool was_pulled)
{
    Separator *s = pass->s;
    int32_t opposed = 0;
    for (int64_t at = s->graph->start[i]; at < s->graph->start[i + 1]; at++) {
        int32_t j = s->graph->column[at];
        opposed += s->side[j] == !pass->to;
        if (was_pulled && s->side[j] == BETWEEN) {
            dequeue(pass, j);
            s->mover[j].opposed--;
            enqueue(pass, j);
        }
    }
    s->side[i] = BETWEEN;
    s->mover[i].opposed = opposed;
    s->between[pass->entered++] = i;
    enqueue(pass, i);
}

static void move(Pass *pass, int32_t i)
{
    Separator *s = pass->s;
    int32_t *count = s->split.count, opposed = s->mover[i].opposed;
    dequeue(pass, i);
    s->side[i] = (uint8_t)pass->to;
    s->moved[pass->moves++] = i;
    count[pass->to]++;
    count[!pass->to] -= opposed;
    count[BETWEEN] += opposed - 1;
    for (const int32_t *j = s->graph->column + s->graph->start[i]; opposed > 0; j++)
        if (s->side[*j] == !pass->to) {
            admit(pass, *j, true);
            opposed--;
        }
}

static void take_back(const Pass *pass, int32_t moves, int32_t entered)
{
    Separator *s = pass->s;
    for (int32_t k = moves; k < pass->moves; k++)
        s->side[s->moved[k]] = BETWEEN;
    for (int32_t k = entered; k < pass->entered; k++)
        s->side[s->between[k]] = (uint8_t)!pass->to;
    for (int32_t k = 0, kept = 0; k < entered; k++)
        if (s->side[s->between[k]] == BETWEEN)
            s->between[kept++] = s->between[k];
}

/* Whether it gained anything. */
static bool run_pass(Separator *s, int to)
{
    Pass pass = {s, to};
    Split best = s->split;
    int32_t entered = best.count[BETWEEN], moves = 0, patience = MIN(entered, MOST_FRUITLESS);
    memset(pass.first, NONE, sizeof pass.first);
    for (int32_t k = 0; k < entered; k++)
        admit(&pass, s->between[k], false);
    while (s->split.count[BETWEEN] > 0 && pass.moves < moves + patience) {
        while (pass.first[pass.least] == NONE)
            pass.least++;
        move(&pass, pass.first[pass.least]);
        if (split_cost(s->split) < split_cost(best))
            best = s->split, moves = pass.moves, entered = pass.entered;
    }
    take_back(&pass, moves, entered);
    s->split = best;
    return moves > 0;
}

void separator_refine(Separator *s)
{
    for (int pass = 0, idle = 0; pass < MOST_PASSES && idle < 2; pass++)
        idle = run_pass(s, pass % 2 ? RIGHT : LEFT) ? 0 : idle + 1;
}
