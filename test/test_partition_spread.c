/* A mesh may come spread over the ranks in any way. Everything that a partition says of it is
 * checked against the whole mesh, which each rank has here. */
// ranks: 1 3
#include "support/harness.h"

#include "api/context.h"
#include "partition/kway.h"
#include "support/prng.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST = 1 << 15, MOST_CORNERS = 8 * MOST, MOST_PARTS = 32, COMMON = 3 };

typedef struct Cells {
    int nodes, elements;
    int offsets[MOST + 1], corners[MOST_CORNERS];
} Cells;

static Cells mesh;

/* ---- Meshes ---- */

static void add_element(Cells *to, int size, const int *corners)
{
    memcpy(&to->corners[to->offsets[to->elements]], corners, (size_t)size * sizeof *corners);
    to->offsets[to->elements + 1] = to->offsets[to->elements] + size;
    to->elements++;
}

typedef enum Filling { HEXAHEDRA, TETRAHEDRA, MIXED } Filling;

/* A separate block. A mixed one has both kinds, collapsed hexahedra, and beams. */
static void add_block(int x, int y, int z, Filling filling, Prng *prng)
{
    static const int belt[] = {1, 2, 3, 7, 4, 5, 1};
    int dy = z + 1, dx = dy * (y + 1);
    for (int cell = 0; cell < x * y * z; cell++) {
        int a = mesh.nodes + cell / (y * z) * dx + cell / z % y * dy + cell % z;
        int box[] = {a,     a + dx,     a + dx + dy,     a + dy,
                     a + 1, a + dx + 1, a + dx + dy + 1, a + dy + 1};
        int lot = filling == MIXED ? prng_below(prng, 20) : -1;
        if (lot == 0)
            add_element(&mesh, 2, box);
        if (lot == 1)
            box[7] = box[6];
        if (filling == TETRAHEDRA || lot > 15)
            for (int k = 0; k < 6; k++)
                add_element(&mesh, 4, (const int[]){a, box[belt[k]], box[belt[k + 1]], box[6]});
        else
            add_element(&mesh, 8, box);
    }
    mesh.nodes += (x + 1) * dx;
}

static int size_of(int element)
{
    return mesh.offsets[element + 1] - mesh.offsets[element];
}

static Bsr dual_graph(Pool *pool)
{
    Bsr rows = {mesh.elements, mesh.nodes, .column = mesh.corners}, around, dual;
    PatternBuilder builder;
    int *met_by, *shared;
    CHECK(NEW(pool, rows.start, rows.rows + 1));
    CHECK(NEW_ZEROED(pool, met_by, rows.rows));
    CHECK(NEW_ZEROED(pool, shared, rows.rows));
    for (int e = 0; e <= rows.rows; e++)
        rows.start[e] = mesh.offsets[e];
    CHECK(pattern_transpose(&around, NULL, pool, &rows));
    CHECK(builder_start(&builder, &dual, pool, rows.rows, rows.rows, 1));
    for (int e = 0; e < rows.rows; e++, builder_end_row(&builder))
        for (int k = mesh.offsets[e]; k < mesh.offsets[e + 1]; k++)
            for (int64_t at = around.start[mesh.corners[k]]; at < around.start[mesh.corners[k] + 1];
                 at++) {
                int other = around.column[at];
                shared[other] = met_by[other] == e ? shared[other] + 1 : 1;
                met_by[other] = e;
                if (other != e && shared[other] >= MIN(COMMON, MIN(size_of(e), size_of(other)) - 1))
                    CHECK(builder_add(&builder, &other, 1));
            }
    return dual;
}

/* ---- Deals ---- */

typedef enum Deal {
    IN_RUNS,
    ALL_ON_LAST,
    SHUFFLED, /* the elements and the nodes' numbers; the first rank has none of the elements */
    WITH_IDS, /* the elements at random, each with all its nodes */
    DEALS
} Deal;

/* What this rank gives, and which of the mesh's elements and nodes those are. */
typedef struct Hand {
    Deal deal;
    Cells mesh;
    int element[MOST], node[MOST];
    int64_t id[MOST], corners[MOST_CORNERS];
} Hand;

static Hand hand;

/* A rank from `lowest` on. */
static int rank_in_runs(int k, int count, int lowest)
{
    return hand.deal == ALL_ON_LAST ? world.size - 1 : lowest + k * (world.size - lowest) / count;
}

static int64_t id_of(int node)
{
    return (int64_t)(mesh.nodes - node) * 3000000019;
}

static int take_node(int node)
{
    hand.node[hand.mesh.nodes] = node;
    hand.id[hand.mesh.nodes] = id_of(node);
    return hand.mesh.nodes++;
}

static void deal_out(Deal deal, Prng *prng)
{
    static int order[MOST], label[MOST];
    hand.deal = deal;
    hand.mesh.nodes = hand.mesh.elements = 0;
    for (int k = 0; k < MOST; k++)
        order[k] = k, label[k] = -1;
    if (deal >= SHUFFLED)
        prng_shuffle(prng, mesh.nodes, order);
    for (int k = 0; k < mesh.nodes; k++) {
        int index = rank_in_runs(k, mesh.nodes, 0) == world.rank ? take_node(order[k]) : -1;
        label[order[k]] = deal == WITH_IDS ? index : k;
    }
    for (int k = 0; k < MOST; k++)
        order[k] = k;
    if (deal >= SHUFFLED)
        prng_shuffle(prng, mesh.elements, order);
    for (int k = 0; k < mesh.elements; k++) {
        if (rank_in_runs(k, mesh.elements, deal == SHUFFLED && world.size > 1) != world.rank)
            continue;
        int e = hand.element[hand.mesh.elements] = order[k];
        int64_t *corner = &hand.corners[hand.mesh.offsets[hand.mesh.elements]];
        add_element(&hand.mesh, size_of(e), &mesh.corners[mesh.offsets[e]]);
        for (int c = 0; c < size_of(e); c++) {
            int node = mesh.corners[mesh.offsets[e] + c];
            corner[c] = label[node] = label[node] < 0 ? take_node(node) : label[node];
        }
    }
}

static int split_with(int common, int parts, saamg_partition **partition)
{
    return saamg_partition_create_distributed(
        world.context, SAAMG_INDICES_64, hand.mesh.nodes, hand.deal == WITH_IDS ? hand.id : NULL,
        hand.mesh.elements, 0, hand.mesh.offsets, hand.corners, common, parts, partition);
}

/* ---- Checks ---- */

typedef struct Whole {
    int element_part[MOST], node_part[MOST], number[MOST];
} Whole;

static Whole whole;

/* All who gave a thing must be told the same of it. */
static void collect(int count, const int *index, const int *told, int total, int *all)
{
    memset(all, -1, MOST * sizeof *all);
    for (int k = 0; k < count; k++)
        all[index[k]] = told[k];
    double *merged = must_alloc((size_t)total + 1, sizeof *merged);
    for (int k = 0; k < total; k++)
        merged[k] = all[k];
    team_reduce(&world, MPI_MAX, total, merged);
    for (int k = 0; k < total; k++)
        all[k] = (int)merged[k];
    for (int k = 0; k < count; k++)
        assert_int_equal(all[index[k]], told[k]);
    free(merged);
}

static void collect_whole(const saamg_partition *partition)
{
    static Whole told;
    CHECK(saamg_partition_get_whole(partition, 0, told.element_part, told.node_part, told.number));
    collect(hand.mesh.elements, hand.element, told.element_part, mesh.elements, whole.element_part);
    collect(hand.mesh.nodes, hand.node, told.node_part, mesh.nodes, whole.node_part);
    collect(hand.mesh.nodes, hand.node, told.number, mesh.nodes, whole.number);
}

static int cut_of(const Bsr *dual, const int *part)
{
    int ends = 0;
    for (int e = 0; e < dual->rows; e++)
        for (int64_t k = dual->start[e]; k < dual->start[e + 1]; k++)
            ends += part[e] != part[dual->column[k]];
    return ends / 2;
}

/* Also checks each node's part, and that the numbers run on from part to part. */
static void check_quality(const saamg_partition *partition, const Bsr *dual, int parts)
{
    static uint32_t sharers[MOST];
    static int part_at[MOST];
    int size[MOST_PARTS] = {0}, largest = 0, halo = 0;
    memset(sharers, 0, sizeof sharers);
    memset(part_at, -1, sizeof part_at);
    for (int e = 0; e < mesh.elements; e++) {
        size[whole.element_part[e]]++;
        largest = MAX(largest, size[whole.element_part[e]]);
        for (int k = mesh.offsets[e]; k < mesh.offsets[e + 1]; k++)
            sharers[mesh.corners[k]] |= 1U << whole.element_part[e];
    }
    for (int node = 0; node < mesh.nodes; node++) {
        halo += MAX(__builtin_popcount(sharers[node]) - 1, 0);
        assert_int_equal(whole.node_part[node], sharers[node] ? __builtin_ctz(sharers[node]) : 0);
        part_at[whole.number[node]] = whole.node_part[node];
    }
    for (int k = 0; k < mesh.nodes; k++)
        assert_true(part_at[k] >= (k ? part_at[k - 1] : 0));

    int64_t edge_cut, halo_nodes;
    double imbalance;
    CHECK(saamg_partition_get_quality(partition, &edge_cut, &imbalance, &halo_nodes));
    assert_int_equal(edge_cut, cut_of(dual, whole.element_part));
    assert_int_equal(halo_nodes, halo);
    CHECK_NEAR(imbalance, (double)largest * parts / mesh.elements, 1e-12);
    CHECK_AT_MOST(imbalance, 1.05);
}

/* Learns which of the mesh's elements or nodes this rank has now, as data that follows them. */
static void follow(const saamg_partition *partition, int entity, int64_t count, int *index)
{
    static double given[2 * MOST], moved[2 * MOST];
    for (int k = 0; k < MOST; k++)
        given[2 * k + 1] = -(given[2 * k] = entity == SAAMG_NODES ? hand.node[k] : hand.element[k]);
    CHECK(saamg_partition_scatter(partition, entity, 2, given, moved));
    for (int k = 0; k < count; k++) {
        index[k] = (int)moved[2 * k];
        assert_int_equal(index[k], (int)-moved[2 * k + 1]);
    }
}

static void check_share(const saamg_partition *partition, int parts)
{
    static int element[MOST], node[MOST], index[MOST], offsets[MOST + 1], corners[MOST_CORNERS];
    static int64_t name[MOST], owner[MOST], number[MOST];
    int64_t elements, nodes, owned = 0;
    CHECK(saamg_partition_get_sizes(partition, &elements, NULL, &nodes));
    CHECK(saamg_partition_get_elements(partition, 0, index, offsets, corners));
    CHECK(saamg_partition_get_nodes(partition, SAAMG_INDICES_64, name, owner, 1, number));
    follow(partition, SAAMG_ELEMENTS, elements, element);
    follow(partition, SAAMG_NODES, nodes, node);
    for (int e = 0; e < elements; e++) {
        int part = whole.element_part[element[e]];
        assert_int_equal(part * world.size / parts, world.rank);
        assert_true(!e || part > whole.element_part[element[e - 1]] || index[e] > index[e - 1]);
        assert_true(hand.deal >= SHUFFLED || index[e] == element[e]);
        assert_int_equal(offsets[e + 1] - offsets[e], size_of(element[e]));
        for (int c = 0; c < size_of(element[e]); c++)
            assert_int_equal(node[corners[offsets[e] + c]],
                             mesh.corners[mesh.offsets[element[e]] + c]);
    }
    for (int i = 0; i < nodes; i++) {
        assert_int_equal(number[i], whole.number[node[i]]);
        assert_int_equal(owner[i], whole.node_part[node[i]] * world.size / parts);
        if (hand.deal != SHUFFLED)
            assert_int_equal(name[i], hand.deal == WITH_IDS ? id_of(node[i]) : node[i]);
        if (owner[i] == world.rank)
            assert_int_equal(number[i], number[0] + owned++);
    }
    CHECK_EQUAL(team_sum(&world, (double)elements), mesh.elements);
    CHECK_EQUAL(team_sum(&world, (double)owned), mesh.nodes);
}

/* Leaves the answer in `whole`. */
static void check_split(const Bsr *dual, Deal deal, int parts, Prng *prng)
{
    saamg_partition *partition;
    check_label("%d elements in deal %d and %d parts", mesh.elements, deal, parts);
    deal_out(deal, prng);
    CHECK(split_with(COMMON, parts, &partition));
    collect_whole(partition);
    check_quality(partition, dual, parts);
    check_share(partition, parts);
    saamg_partition_destroy(partition);
}

static int cut_by_metis(const Bsr *dual, int parts, Pool *pool)
{
    int32_t *ones, *part;
    CHECK(NEW(pool, ones, bsr_blocks(dual)));
    CHECK(NEW(pool, part, dual->rows));
    for (int64_t k = 0; k < bsr_blocks(dual); k++)
        ones[k] = 1;
    if (world.rank == 0)
        CHECK(kway_split(pool->env, &(WholeGraph){*dual, ones, ones}, true, parts, part));
    return (int)team_sum(&world, world.rank == 0 ? cut_of(dual, part) : 0);
}

static int count_pieces(const Bsr *dual, const int *part)
{
    static int32_t ancestor[MOST];
    int pieces = dual->rows;
    for (int e = 0; e < dual->rows; e++) {
        ancestor[e] = e;
        for (int64_t k = dual->start[e]; k < dual->start[e + 1]; k++) {
            int other = dual->column[k];
            if (other < e && part[other] == part[e] && find_root(ancestor, other) != e) {
                ancestor[find_root(ancestor, other)] = e;
                pieces--;
            }
        }
    }
    return pieces;
}

/* ---- Tests ---- */

TEST(any_deal_gives_connected_parts_about_as_good_as_metis)
{
    const int counts[] = {3, 7, 20};
    Prng prng = {1};
    for (int k = 0; k < LENGTH(counts); k++) {
        SCOPED Pool pool = {&world.context->env};
        mesh.nodes = mesh.elements = 0;
        add_block(k % 2 ? 40 : 25, k % 2 ? 25 : 12, 10, k % 2 ? HEXAHEDRA : TETRAHEDRA, NULL);
        Bsr dual = dual_graph(&pool);
        int reference = cut_by_metis(&dual, counts[k], &pool);
        for (int deal = 0; deal < DEALS; deal++) {
            check_split(&dual, deal, counts[k], &prng);
            CHECK_AT_MOST(cut_of(&dual, whole.element_part), 1.15 * reference);
            CHECK_EQUAL(count_pieces(&dual, whole.element_part), counts[k]);
        }
    }
}

TEST(mixed_meshes_in_many_pieces_are_split)
{
    for (int seed = 0; seed < 2 * DEALS; seed++) {
        SCOPED Pool pool = {&world.context->env};
        Prng prng = {(uint64_t)seed};
        mesh.nodes = mesh.elements = 0;
        for (int side = seed < DEALS ? 12 : 1; mesh.elements < 4000;) {
            add_block(1 + prng_below(&prng, side), 1 + prng_below(&prng, side),
                      1 + prng_below(&prng, side), MIXED, &prng);
            mesh.nodes += prng_below(&prng, 2); /* in no element */
        }
        Bsr dual = dual_graph(&pool);
        check_split(&dual, seed % DEALS, 1 + prng_below(&prng, 9), &prng);
    }
}

TEST(the_same_input_gives_the_same_parts)
{
    static Whole first;
    SCOPED Pool pool = {&world.context->env};
    mesh.nodes = mesh.elements = 0;
    add_block(16, 16, 16, HEXAHEDRA, NULL);
    Bsr dual = dual_graph(&pool);
    check_split(&dual, SHUFFLED, 4, &(Prng){2});
    first = whole;
    check_split(&dual, SHUFFLED, 4, &(Prng){2});
    assert_memory_equal(&first, &whole, sizeof whole);
}

/* The library's own peak while it splits the mesh, of which this rank gives an even run. */
static double peak_bytes(saamg_context *context, int rank, int ranks)
{
    saamg_partition *partition;
    int first = mesh.elements * rank / ranks, count = mesh.elements * (rank + 1) / ranks - first;
    int nodes = mesh.nodes * (rank + 1) / ranks - mesh.nodes * rank / ranks;
    int64_t before = context->env.host_peak = context->env.host_bytes;
    CHECK_ON(context,
             saamg_partition_create_distributed(context, 0, nodes, NULL, count, 4, NULL,
                                                &mesh.corners[4 * first], COMMON, 3, &partition));
    saamg_partition_destroy(partition);
    return (double)(context->env.host_peak - before);
}

TEST(the_ranks_share_the_memory)
{
    saamg_context *alone;
    mesh.nodes = mesh.elements = 0;
    add_block(80, 8, 8, TETRAHEDRA, NULL);
    CHECK(saamg_context_create(&alone));
    CHECK_AT_MOST(peak_bytes(world.context, world.rank, world.size),
                  1.6 * peak_bytes(alone, 0, 1) / world.size);
    saamg_context_destroy(alone);
}

TEST(one_ranks_mistake_is_refused_on_all)
{
    static int narrow[MOST];
    saamg_partition *partition;
    bool is_last = world.rank == world.size - 1;
    mesh.nodes = mesh.elements = 0;
    add_block(3, 2, 1, HEXAHEDRA, NULL);
    deal_out(IN_RUNS, NULL);
    if (world.size > 1) {
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, split_with(COMMON, 2 + is_last, &partition));
        CHECK_MESSAGE("parts");
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, split_with(2 + is_last, 2, &partition));
        CHECK_MESSAGE("in common");
        hand.deal = is_last ? IN_RUNS : WITH_IDS;
        CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, split_with(COMMON, 2, &partition));
        CHECK_MESSAGE("ids");
        hand.deal = IN_RUNS;
    }
    hand.corners[8 * hand.mesh.elements - 1] = is_last ? mesh.nodes : 0;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, split_with(COMMON, 2, &partition));
    CHECK_MESSAGE("element 5 has the node 24");
    assert_null(partition);

    deal_out(WITH_IDS, &(Prng){3});
    CHECK(split_with(COMMON, 1, &partition));
    CHECK_STATUS(world.rank ? SAAMG_OK : SAAMG_ERROR_LIMIT,
                 saamg_partition_get_nodes(partition, 0, narrow, NULL, 0, NULL));
    saamg_partition_destroy(partition);
    hand.corners[0] = is_last ? hand.mesh.nodes : 0;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, split_with(COMMON, 2, &partition));
    CHECK_MESSAGE("has the node");
    hand.id[1] = is_last ? -7 : 0;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, split_with(COMMON, 2, &partition));
    CHECK_MESSAGE("node 1 of rank %d has the id -7", world.size - 1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_deal_gives_connected_parts_about_as_good_as_metis),
        cmocka_unit_test(mixed_meshes_in_many_pieces_are_split),
        cmocka_unit_test(the_same_input_gives_the_same_parts),
        cmocka_unit_test(the_ranks_share_the_memory),
        cmocka_unit_test(one_ranks_mistake_is_refused_on_all),
    };
    if (!HAVE_METIS)
        return puts("skipped: built with METIS=0") < 0;
    return harness_run(argc, argv, tests, LENGTH(tests));
}
