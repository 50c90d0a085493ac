/* The approximate minimum degree of Amestoy, Davis and Duff.
 *
 * Eliminating a node joins its neighbours into a clique, the front. The quotient graph keeps that
 * clique as a list under the pivot's name, so a node's links never grow. Nodes with the same links
 * merge, and are eliminated together. */
#include "direct/ordering.h"

#include <math.h>
#include <string.h>

enum { NONE = -1 };

typedef struct Node {
    int32_t *link; /* its cliques, then the nodes that it meets outside them */
    int32_t cliques, links;
    int32_t weight;                   /* the nodes that it stands for; 0 once out of the graph */
    int32_t degree;                   /* at least the weight of its neighbours */
    int32_t front;                    /* the latest pivot that it was a neighbour of */
    int32_t previous, next;           /* among those of its degree, or in a front of its hash */
    int32_t next_member, last_member; /* of those that it stands for */
    int32_t hash;
} Node;

typedef struct Clique {
    int64_t start; /* in `member` */
    int32_t length;
    int32_t weight;  /* 0 once a later clique has absorbed it */
    int32_t outside; /* its weight outside the front of the pivot `measured_at` */
    int32_t measured_at;
} Clique;

typedef struct Quotient {
    int32_t nodes, remaining, least_degree;
    Node *node;
    Clique *clique;
    int32_t *of_degree, *of_hash; /* the heads of lists */
    int32_t *member;
    int64_t members, capacity;
    bool *is_marked; /* all false between uses */
    int32_t *order;  /* where the next node to be eliminated goes */
} Quotient;

static void enqueue(Quotient *q, int32_t i)
{
    Node *node = &q->node[i];
    node->previous = NONE;
    node->next = q->of_degree[node->degree];
    if (node->next != NONE)
        q->node[node->next].previous = i;
    q->of_degree[node->degree] = i;
    q->least_degree = MIN(q->least_degree, node->degree);
}

static void dequeue(Quotient *q, int32_t i)
{
    const Node *node = &q->node[i];
    if (node->next != NONE)
        q->node[node->next].previous = node->previous;
    if (node->previous != NONE)
        q->node[node->previous].next = node->next;
    else
        q->of_degree[node->degree] = node->next;
}

/* Appends node i, and all that it stands for, to the order. */
static void retire(Quotient *q, int32_t i)
{
    q->remaining -= q->node[i].weight;
    q->node[i].weight = 0;
    for (; i != NONE; i = q->node[i].next_member)
        *q->order++ = i;
}

static void add_to_front(Quotient *q, int32_t pivot, const int32_t *nodes, int32_t count)
{
    for (int32_t k = 0; k < count; k++) {
        Node *node = &q->node[nodes[k]];
        if (node->weight > 0 && node->front != pivot) {
            node->front = pivot;
            dequeue(q, nodes[k]);
            q->member[q->members++] = nodes[k];
        }
    }
}

/* Lists the pivot's neighbours as a new clique, which absorbs the pivot's own. */
static void form_front(Quotient *q, int32_t pivot)
{
    const Node *node = &q->node[pivot];
    int64_t start = q->members;
    for (int32_t k = 0; k < node->cliques; k++) {
        Clique *clique = &q->clique[node->link[k]];
        add_to_front(q, pivot, q->member + clique->start, clique->length);
        clique->weight = 0;
    }
    add_to_front(q, pivot, node->link + node->cliques, node->links - node->cliques);
    q->clique[pivot] = (Clique){start, (int32_t)(q->members - start), .measured_at = NONE};
}

/* Takes a node of the front off the weight that its cliques have outside it. */
static void measure_cliques(Quotient *q, int32_t pivot, const Node *node)
{
    for (int32_t k = 0; k < node->cliques; k++) {
        Clique *clique = &q->clique[node->link[k]];
        int32_t outside = clique->measured_at == pivot ? clique->outside : clique->weight;
        clique->outside = outside - node->weight;
        clique->measured_at = pivot;
    }
}

/* Trades the links that the front makes redundant, of which there is at least one, for a link to
 * the front. Returns a bound on the weight of the node's neighbours outside it. */
static int64_t relink(Quotient *q, int32_t pivot, Node *node)
{
    int32_t *link = node->link, kept = 0;
    int64_t outside = 0;
    uint32_t sum = 0;
    for (int32_t k = 0; k < node->cliques; k++)
        if (q->clique[link[k]].outside > 0) {
            outside += q->clique[link[k]].outside;
            sum += (uint32_t)link[k];
            link[kept++] = link[k];
        }
    int32_t cliques = kept;
    for (int32_t k = node->cliques; k < node->links; k++) {
        const Node *other = &q->node[link[k]];
        if (other->weight > 0 && other->front != pivot) {
            outside += other->weight;
            sum += (uint32_t)link[k];
            link[kept++] = link[k];
        }
    }
    link[kept] = link[cliques];
    link[cliques] = pivot;
    node->cliques = cliques + 1;
    node->links = kept + 1;
    node->hash = (int32_t)(sum % (uint32_t)q->nodes);
    return outside;
}

static void mark_links(Quotient *q, const Node *node, bool mark)
{
    for (int32_t k = 0; k < node->links; k++)
        q->is_marked[node->link[k]] = mark;
}

static bool links_are_marked(const Quotient *q, const Node *node)
{
    for (int32_t k = 0; k < node->links; k++)
        if (!q->is_marked[node->link[k]])
            return false;
    return true;
}

/* Merges the nodes that have the same links among those of one hash, and empties its list. */
static void merge_twins(Quotient *q, int32_t hash)
{
    for (int32_t i = q->of_hash[hash]; i != NONE; i = q->node[i].next) {
        Node *node = &q->node[i];
        if (node->weight == 0 || node->next == NONE)
            continue;
        mark_links(q, node, true);
        for (int32_t j = node->next; j != NONE; j = q->node[j].next) {
            Node *twin = &q->node[j];
            if (twin->weight > 0 && twin->links == node->links && links_are_marked(q, twin)) {
                node->weight += twin->weight;
                twin->weight = 0;
                q->node[node->last_member].next_member = j;
                node->last_member = twin->last_member;
            }
        }
        mark_links(q, node, false);
    }
    q->of_hash[hash] = NONE;
}

/* Leaves in each degree only what lies outside the front. A node with nothing there causes no fill,
 * and follows the pivot at once. */
static void relink_front(Quotient *q, int32_t pivot)
{
    Clique *front = &q->clique[pivot];
    const int32_t *member = q->member + front->start;
    for (int32_t k = 0; k < front->length; k++)
        measure_cliques(q, pivot, &q->node[member[k]]);
    for (int32_t k = 0; k < front->length; k++) {
        Node *node = &q->node[member[k]];
        int64_t outside = relink(q, pivot, node);
        if (outside == 0) {
            retire(q, member[k]);
            continue;
        }
        front->weight += node->weight;
        node->degree = (int32_t)MIN(node->degree, outside);
        node->next = q->of_hash[node->hash];
        q->of_hash[node->hash] = member[k];
    }
    for (int32_t k = 0; k < front->length; k++)
        merge_twins(q, q->node[member[k]].hash);
}

/* Completes the degrees of the nodes that are left in the front, and drops the others from it. */
static void requeue_front(Quotient *q, Clique *front)
{
    int32_t *member = q->member + front->start, kept = 0;
    for (int32_t k = 0; k < front->length; k++) {
        Node *node = &q->node[member[k]];
        if (node->weight == 0)
            continue;
        node->degree =
            MIN(node->degree, q->remaining - front->weight) + front->weight - node->weight;
        enqueue(q, member[k]);
        member[kept++] = member[k];
    }
    front->length = kept;
    q->members = front->start + kept;
}

/* A node with very many neighbours would be in most fronts, and make the time quadratic. It stays
 * out of the graph and goes to the end of the order. */
static int quotient_create(Quotient *q, Pool *pool, const Bsr *graph, int32_t *order)
{
    int32_t n = graph->rows, *links;
    *q = (Quotient){.nodes = n, .remaining = n, .order = order};
    TRY(NEW(pool, links, bsr_blocks(graph)));
    TRY(NEW(pool, q->node, n));
    TRY(NEW(pool, q->clique, n));
    TRY(NEW(pool, q->of_degree, n));
    TRY(NEW(pool, q->of_hash, n));
    TRY(NEW_ZEROED(pool, q->is_marked, n));
    memcpy(links, graph->column, (size_t)bsr_blocks(graph) * sizeof *links);
    memset(q->of_degree, NONE, (size_t)n * sizeof *q->of_degree);
    memset(q->of_hash, NONE, (size_t)n * sizeof *q->of_hash);
    double dense = 10 * sqrt(n);
    for (int32_t i = 0; i < n; i++) {
        int32_t degree = (int32_t)(graph->start[i + 1] - graph->start[i]);
        q->node[i] = (Node){.link = links + graph->start[i],
                            .links = degree,
                            .weight = degree <= dense,
                            .degree = degree,
                            .front = NONE,
                            .next_member = NONE,
                            .last_member = i};
        if (degree <= dense)
            enqueue(q, i);
        else
            order[--q->remaining] = i;
    }
    return SAAMG_OK;
}

int order_by_minimum_degree(int32_t *order, Env *env, const Bsr *graph)
{
    SCOPED Pool scratch = {env};
    Quotient q;
    TRY(quotient_create(&q, &scratch, graph, order));
    while (q.remaining > 0) {
        while (q.of_degree[q.least_degree] == NONE)
            q.least_degree++;
        int32_t pivot = q.of_degree[q.least_degree];
        TRY(RESERVE(&scratch, q.member, q.capacity, q.members + q.remaining));
        dequeue(&q, pivot);
        retire(&q, pivot);
        form_front(&q, pivot);
        relink_front(&q, pivot);
        requeue_front(&q, &q.clique[pivot]);
    }
    return SAAMG_OK;
}
