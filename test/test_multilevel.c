/* The steps of the graph partitioner, on a grid whose points are numbered in rows or at random. */
// ranks: 1 3
#include "support/harness.h"

#include "api/context.h"
#include "partition/contract.h"
#include "partition/move.h"
#include "partition/multilevel.h"
#include "partition/refine.h"
#include "support/prng.h"

#include <stdio.h>

enum { WIDTH = 120, HEIGHT = 40, POINTS = WIDTH * HEIGHT };

static int point_of[POINTS]; /* of each vertex: HEIGHT x + y */

static SpreadGraph grid(Pool *pool, bool is_shuffled)
{
    static int vertex_of[POINTS];
    static int64_t number[4 * POINTS];
    SpreadGraph graph = {&world.context->comm};
    int count = 0;
    for (int v = 0; v < POINTS; v++)
        point_of[v] = v;
    if (is_shuffled)
        prng_shuffle(&(Prng){1}, POINTS, point_of);
    for (int v = 0; v < POINTS; v++)
        vertex_of[point_of[v]] = v;
    CHECK(layout_even(&graph.layout, pool, graph.comm, POINTS));
    CHECK(NEW_ZEROED(pool, graph.start, graph.layout.count + 1));
    for (int v = 0; v < graph.layout.count; graph.start[++v] = count) {
        int point = point_of[graph.layout.first + v];
        const int others[] = {point - HEIGHT, point + HEIGHT, point % HEIGHT ? point - 1 : -1,
                              (point + 1) % HEIGHT ? point + 1 : -1};
        for (int k = 0; k < LENGTH(others); k++)
            if (others[k] >= 0 && others[k] < POINTS)
                number[count++] = vertex_of[others[k]];
    }
    CHECK(NEW(pool, graph.neighbour, count));
    CHECK(halo_of_numbers(&graph.halo, pool, graph.comm, &graph.layout, count, number,
                          graph.neighbour));
    return graph;
}

static double cut_of(const SpreadGraph *graph, const int32_t *part)
{
    int64_t cut;
    CHECK(graph_edge_cut(graph, part, &cut));
    return (double)cut;
}

static double weight_of(const SpreadGraph *graph, const int32_t *part, int p)
{
    double weight = 0;
    for (int32_t v = 0; v < graph->halo.owned; v++)
        weight += part[v] == p ? vertex_weight(graph, v) : 0;
    return team_sum(&world, weight);
}

TEST(contraction_keeps_the_cut_and_the_weights_of_any_split)
{
    static int32_t coarse_part[POINTS], part[POINTS];
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        SCOPED Pool pool = {&world.context->env};
        SpreadGraph fine = grid(&pool, is_shuffled), coarse;
        for (int full = 6; full < 200; full *= 5, fine = coarse) {
            Clusters clusters;
            int32_t *image;
            check_label("clusters of %d, shuffled %d", full, is_shuffled);
            CHECK(clusters_create(&clusters, &pool, &fine, full));
            CHECK(contract(&coarse, &image, &pool, &fine, &clusters));
            CHECK_AT_MOST((double)coarse.layout.total, (double)fine.layout.total / 2);
            for (int32_t c = 0; c < coarse.halo.owned; c++)
                CHECK_AT_MOST(coarse.vertex_weight[c], 1.5 * full);
            for (int32_t c = 0; c < halo_extent(&coarse.halo); c++)
                coarse_part[c] = (int32_t)(scramble((uint64_t)halo_global(&coarse.halo, c)) % 3);
            for (int32_t v = 0; v < halo_extent(&fine.halo); v++)
                part[v] = coarse_part[image[v]];
            CHECK_EQUAL(cut_of(&coarse, coarse_part), cut_of(&fine, part));
            for (int p = 0; p < 3; p++)
                CHECK_EQUAL(weight_of(&coarse, coarse_part, p), weight_of(&fine, part, p));
        }
    }
}

/* No single move shortens a border of teeth three wide and three deep. */
TEST(refinement_straightens_a_toothed_border)
{
    static int32_t part[POINTS];
    for (int is_shuffled = 0; is_shuffled < 2; is_shuffled++) {
        SCOPED Pool pool = {&world.context->env};
        SpreadGraph graph = grid(&pool, is_shuffled);
        for (int32_t v = 0; v < halo_extent(&graph.halo); v++) {
            int point = point_of[halo_global(&graph.halo, v)];
            part[v] = point / HEIGHT > WIDTH / 2 - 2 + 3 * (point % HEIGHT / 3 % 2);
        }
        CHECK_EQUAL(cut_of(&graph, part), HEIGHT + 39);
        CHECK(refine_borders(&graph, 2, part));
        CHECK_AT_MOST(cut_of(&graph, part), 1.15 * HEIGHT);
        CHECK_NEAR(weight_of(&graph, part, 0), POINTS / 2.0, 0.03 * POINTS / 2);
    }
}

/* As on a coarse level of a mesh of 2³² elements. The edges across the grid's length are light. */
TEST(weights_may_add_up_to_more_than_32_bits)
{
    static int32_t part[POINTS], of_edges[4 * POINTS], of_vertices[POINTS];
    SCOPED Pool pool = {&world.context->env};
    SpreadGraph graph = grid(&pool, false);
    graph.edge_weight = of_edges;
    graph.vertex_weight = of_vertices;
    for (int32_t v = 0; v < graph.halo.owned; v++) {
        of_vertices[v] = 1 << 20;
        for (int64_t k = graph.start[v]; k < graph.start[v + 1]; k++) {
            int64_t step = halo_global(&graph.halo, graph.neighbour[k]) - graph.halo.first - v;
            of_edges[k] = step * step == 1 ? 1 << 16 : 1 << 22;
        }
    }
    CHECK(graph_partition(&graph, 2, part));
    CHECK_AT_MOST(cut_of(&graph, part), 0.25 * HEIGHT * (1 << 22));
    CHECK_NEAR(weight_of(&graph, part, 0) / (1 << 20), POINTS / 2.0, 0.03 * POINTS / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(contraction_keeps_the_cut_and_the_weights_of_any_split),
        cmocka_unit_test(refinement_straightens_a_toothed_border),
        cmocka_unit_test(weights_may_add_up_to_more_than_32_bits),
    };
    if (!HAVE_METIS)
        return puts("skipped: built with METIS=0") < 0;
    return harness_run(argc, argv, tests, LENGTH(tests));
}
