#include "partition/share.h"

#include "base/idmap.h"

#include <string.h>

static int rank_of_part(const MeshSplit *split, const Comm *comm, int32_t part)
{
    return (int)((int64_t)part * comm->size / split->parts);
}

static int lay_out_nodes(Share *share, Pool *pool, Comm *comm, const MeshSplit *split)
{
    SCOPED Pool scratch = {comm->env};
    int64_t *owned;
    TRY(NEW_ZEROED(&scratch, owned, comm->size));
    for (int32_t node = 0; node < split->nodes; node++)
        owned[rank_of_part(split, comm, split->node_part[node])]++;
    TRY(comm_reduce_integers(comm, REDUCE_SUM, comm->size, owned));
    return layout_create(&share->layout, pool, comm, owned[comm->rank]);
}

static int route_to_root(Route *route, Pool *pool, Comm *comm, int32_t count)
{
    SCOPED Pool scratch = {comm->env};
    int *root;
    TRY(NEW_ZEROED(&scratch, root, count));
    return route_plan(route, pool, comm, count, root);
}

/* Tells each rank which elements are its own. */
static int deal_elements(Share *share, Pool *pool, Comm *comm, const MeshSplit *split)
{
    SCOPED Pool scratch = {comm->env};
    int64_t *count;
    int32_t *place;
    TRY(NEW_ZEROED(&scratch, count, comm->size));
    TRY(NEW(&scratch, place, split->elements));
    TRY(NEW(pool, share->arrived_element, split->elements));
    TRY(places_by_part(comm->env, split->parts, split->elements, split->element_part, place));
    for (int32_t e = 0; e < split->elements; e++) {
        share->arrived_element[place[e]] = e;
        count[rank_of_part(split, comm, split->element_part[e])]++;
    }
    TRY(comm_reduce_integers(comm, REDUCE_SUM, comm->size, count));
    share->mesh.rows = (int32_t)count[comm->rank];
    TRY(route_to_root(&share->element_route, pool, comm, share->mesh.rows));
    TRY(NEW(pool, share->element, share->mesh.rows));
    return route_reply(&share->element_route, sizeof *share->element, share->arrived_element,
                       share->element);
}

/* Fills share->mesh, as yet with the nodes' global numbers. */
static int deal_corners(Share *share, Pool *pool, const Bsr *whole, const MeshSplit *split)
{
    SCOPED Pool scratch = {pool->env};
    Bsr *mesh = &share->mesh;
    Route corner_route;
    int64_t *start;
    int32_t *size, *own_size, *corner;
    TRY(NEW_ZEROED(&scratch, start, whole->rows + 1));
    TRY(NEW(&scratch, size, whole->rows));
    TRY(NEW(&scratch, corner, bsr_blocks(whole)));
    for (int32_t k = 0; k < whole->rows; k++) {
        int32_t e = share->arrived_element[k];
        size[k] = (int32_t)(whole->start[e + 1] - whole->start[e]);
        start[k + 1] = start[k] + size[k];
        for (int32_t c = 0; c < size[k]; c++)
            corner[start[k] + c] = split->number[whole->column[whole->start[e] + c]];
    }
    TRY(NEW(&scratch, own_size, mesh->rows));
    TRY(route_reply(&share->element_route, sizeof *size, size, own_size));
    TRY(NEW_ZEROED(pool, mesh->start, mesh->rows + 1));
    for (int32_t e = 0; e < mesh->rows; e++)
        mesh->start[e + 1] = mesh->start[e] + own_size[e];
    TRY(NEW(pool, mesh->column, bsr_blocks(mesh)));
    TRY(route_of_parts(&corner_route, &scratch, &share->element_route, mesh->start, start));
    return route_reply(&corner_route, sizeof *corner, corner, mesh->column);
}

static int localize_corners(Share *share, Pool *pool, Comm *comm)
{
    SCOPED Pool scratch = {comm->env};
    const Layout *layout = &share->layout;
    int32_t *corner = share->mesh.column;
    IdMap ghosts = {&scratch};
    for (int64_t k = 0; k < bsr_blocks(&share->mesh); k++)
        if (!layout_owns(layout, corner[k]))
            TRY(idmap_add(&ghosts, corner[k], NULL));
    idmap_sort(&ghosts);
    for (int64_t k = 0; k < bsr_blocks(&share->mesh); k++)
        corner[k] = (int32_t)(layout_owns(layout, corner[k])
                                  ? corner[k] - layout->first
                                  : layout->count + idmap_find(&ghosts, corner[k]));
    share->mesh.columns = (int32_t)layout->count + ghosts.count;
    return halo_create(&share->halo, pool, comm, layout, ghosts.count, ghosts.id);
}

/* Each rank asks which node of the whole mesh has each of its numbers. */
static int identify_nodes(Share *share, Pool *pool, Comm *comm, const MeshSplit *split)
{
    SCOPED Pool scratch = {comm->env};
    Route *route = &share->node_route;
    int32_t count = share->mesh.columns, *node_of;
    TRY(NEW(&scratch, node_of, split->nodes));
    for (int32_t node = 0; node < split->nodes; node++)
        node_of[split->number[node]] = node;
    TRY(NEW(pool, share->node, count));
    for (int32_t i = 0; i < count; i++)
        share->node[i] = (int32_t)halo_global(&share->halo, i);
    TRY(route_to_root(route, pool, comm, count));
    TRY(NEW(pool, share->arrived_node, route->arrivals));
    TRY(route_send(route, sizeof *share->node, share->node, share->arrived_node));
    for (int64_t k = 0; k < route->arrivals; k++)
        share->arrived_node[k] = node_of[share->arrived_node[k]];
    return route_reply(route, sizeof *share->node, share->arrived_node, share->node);
}

int share_create(Share *share, Pool *pool, Comm *comm, const Bsr *whole, const MeshSplit *split)
{
    *share = (Share){0};
    TRY(lay_out_nodes(share, pool, comm, split));
    TRY(deal_elements(share, pool, comm, split));
    TRY(deal_corners(share, pool, whole, split));
    TRY(localize_corners(share, pool, comm));
    return identify_nodes(share, pool, comm, split);
}

int share_scatter(const Share *share, bool of_nodes, int width, const double *whole, double *own)
{
    const Route *route = of_nodes ? &share->node_route : &share->element_route;
    const int32_t *index = of_nodes ? share->arrived_node : share->arrived_element;
    SCOPED Pool scratch = {route->comm->env};
    size_t bytes = (size_t)width * sizeof *whole;
    double *answers;
    TRY(NEW(&scratch, answers, route->arrivals * width));
    for (int64_t k = 0; k < route->arrivals; k++)
        memcpy(answers + k * width, whole + (int64_t)index[k] * width, bytes);
    return route_reply(route, bytes, answers, own);
}
