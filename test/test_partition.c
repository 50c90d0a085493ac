/* A mesh is split into connected, balanced parts, and each rank gets exactly its own. */
// ranks: 1 3
#include "support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST = 4096 }; /* nodes or elements */

typedef struct Mesh {
    int nodes, elements;
    int offsets[MOST + 1], corners[4 * MOST];
} Mesh;

typedef struct Whole {
    int element_part[MOST], node_part[MOST], number[MOST];
} Whole;

static Mesh mesh;

static void add_element(int size, const int *corners)
{
    int start = mesh.offsets[mesh.elements];
    for (int c = 0; c < size; c++)
        mesh.corners[start + c] = corners[c];
    mesh.offsets[++mesh.elements] = start + size;
}

/* A separate sheet of quadrilaterals; if `mixed`, every third is two triangles. */
static void add_sheet(int columns, int rows, bool mixed)
{
    for (int cell = 0; cell < columns * rows; cell++) {
        int a = mesh.nodes + cell + cell / columns, d = a + columns + 1;
        if (mixed && cell % 3 == 0) {
            add_element(3, (const int[]){a, a + 1, d + 1});
            add_element(3, (const int[]){a, d + 1, d});
        } else {
            add_element(4, (const int[]){a, a + 1, d + 1, d});
        }
    }
    mesh.nodes += (columns + 1) * (rows + 1);
}

static void start_mesh(int columns, int rows, bool mixed)
{
    mesh.nodes = mesh.elements = 0;
    add_sheet(columns, rows, mixed);
}

static int split(int parts, saamg_partition **partition)
{
    if (world.rank > 0)
        return saamg_partition_create(world.context, 0, 0, 0, 0, NULL, NULL, 0, 0, partition);
    return saamg_partition_create(world.context, 0, mesh.nodes, mesh.elements, 0, mesh.offsets,
                                  mesh.corners, 2, parts, partition);
}

static Whole whole_of(const saamg_partition *partition)
{
    Whole whole = {0};
    CHECK(
        saamg_partition_get_whole(partition, 0, whole.element_part, whole.node_part, whole.number));
    MPI_Bcast(&whole, sizeof whole, MPI_BYTE, 0, world.comm);
    return whole;
}

static bool are_neighbours(int a, int b)
{
    int shared = 0;
    for (int i = mesh.offsets[a]; i < mesh.offsets[a + 1]; i++)
        for (int j = mesh.offsets[b]; j < mesh.offsets[b + 1]; j++)
            shared += mesh.corners[i] == mesh.corners[j];
    return shared >= 2;
}

static int root_of(const int *parent, int k)
{
    while (parent[k] != k)
        k = parent[k];
    return k;
}

/* Counts the cut edges, and the connected pieces of all parts together. */
static void survey(const int *part, int *cut, int *pieces)
{
    int parent[MOST];
    *cut = 0;
    *pieces = mesh.elements;
    for (int a = 0; a < mesh.elements; a++) {
        parent[a] = a;
        for (int b = 0; b < a; b++) {
            if (!are_neighbours(a, b))
                continue;
            *cut += part[a] != part[b];
            if (part[a] == part[b] && root_of(parent, b) != a) {
                parent[root_of(parent, b)] = a;
                --*pieces;
            }
        }
    }
}

static void check_share(const saamg_partition *partition, int parts)
{
    static int element[MOST], offsets[MOST + 1], corners[4 * MOST];
    static int node[MOST], owner[MOST], ids[2 * MOST];
    Whole whole = whole_of(partition);
    int64_t elements, entries, nodes, owned = 0, first = 0;
    CHECK(saamg_partition_get_sizes(partition, &elements, &entries, &nodes));
    CHECK(saamg_partition_get_elements(partition, 0, element, offsets, corners));
    CHECK(saamg_partition_get_nodes(partition, 0, node, owner, 2, ids));
    CHECK_EQUAL(team_sum(&world, (double)elements), mesh.elements);
    CHECK_EQUAL(offsets[elements], (double)entries);
    for (int e = 0; e < elements; e++) {
        assert_int_equal(whole.element_part[element[e]] * world.size / parts, world.rank);
        const int *given = &mesh.offsets[element[e]];
        CHECK_EQUAL(offsets[e + 1] - offsets[e], given[1] - given[0]);
        for (int c = 0; c < given[1] - given[0]; c++)
            CHECK_EQUAL(node[corners[offsets[e] + c]], mesh.corners[given[0] + c]);
    }
    for (int k = 0; k < mesh.nodes; k++)
        first += whole.node_part[k] * world.size / parts < world.rank;
    for (int i = 0; i < nodes; i++) {
        assert_int_equal(owner[i], whole.node_part[node[i]] * world.size / parts);
        CHECK_AT_MOST(owner[i], world.rank);
        CHECK_EQUAL(ids[2 * i + 1], 2 * whole.number[node[i]] + 1);
        if (owner[i] == world.rank)
            assert_int_equal(ids[2 * owned++], 2 * (first + i));
    }
    CHECK_EQUAL(team_sum(&world, (double)owned), mesh.nodes);
}

TEST(parts_are_connected_balanced_and_compact)
{
    const int counts[] = {1, 2, 3, 7, 16};
    start_mesh(40, 20, true);
    for (int k = 0; k < LENGTH(counts); k++) {
        saamg_partition *partition;
        int64_t edge_cut, halo;
        double imbalance;
        int parts = counts[k], cut, pieces;
        check_label("%d parts", parts);
        CHECK(split(parts == world.size ? 0 : parts, &partition));
        check_share(partition, parts);
        survey(whole_of(partition).element_part, &cut, &pieces);
        CHECK(saamg_partition_get_quality(partition, &edge_cut, &imbalance, &halo));
        CHECK_EQUAL(pieces, parts);
        CHECK_EQUAL((double)edge_cut, cut);
        CHECK_AT_MOST(cut, 28 * (parts - 1)); /* strips would cut 20 each */
        CHECK_NEAR(imbalance, 1.02, 0.021);
        CHECK_AT_LEAST((double)halo, cut);
        CHECK_AT_MOST((double)halo, cut + 2 * (parts - 1));
        saamg_partition_destroy(partition);
    }
}

TEST(every_format_gives_the_same_answer)
{
    static int64_t corners[4 * MOST], part[MOST], number[MOST];
    int format = SAAMG_ONE_BASED | SAAMG_INDICES_64;
    saamg_partition *plain, *other;
    start_mesh(20, 10, false);
    for (int k = 0; k < 4 * mesh.elements; k++)
        corners[k] = mesh.corners[k] + 1;
    CHECK(split(4, &plain));
    CHECK(saamg_partition_create(world.context, format, mesh.nodes, mesh.elements, 4, NULL, corners,
                                 2, 4, &other));
    Whole whole = whole_of(plain);
    CHECK(saamg_partition_get_whole(other, format, part, NULL, number));
    for (int e = 0; world.rank == 0 && e < mesh.elements; e++) {
        assert_int_equal(part[e], whole.element_part[e]);
        assert_int_equal(number[e], whole.number[e] + 1);
    }
    saamg_partition_destroy(plain);
    saamg_partition_destroy(other);
}

TEST(data_follows_its_elements_and_nodes)
{
    static double whole[2 * MOST], share[2 * MOST];
    static int index[2][MOST];
    int64_t count[2];
    saamg_partition *partition;
    start_mesh(20, 10, true);
    for (int k = 0; k < 2 * MOST; k++)
        whole[k] = k;
    CHECK(split(0, &partition));
    CHECK(saamg_partition_get_sizes(partition, &count[SAAMG_ELEMENTS], NULL, &count[SAAMG_NODES]));
    CHECK(saamg_partition_get_elements(partition, 0, index[SAAMG_ELEMENTS], NULL, NULL));
    CHECK(saamg_partition_get_nodes(partition, 0, index[SAAMG_NODES], NULL, 0, NULL));
    for (int entity = SAAMG_ELEMENTS; entity <= SAAMG_NODES; entity++) {
        CHECK(saamg_partition_scatter(partition, entity, 2, world.rank ? NULL : whole, share));
        for (int k = 0; k < 2 * count[entity]; k++)
            assert_int_equal(share[k], 2 * index[entity][k / 2] + k % 2);
    }
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, saamg_partition_scatter(partition, 2, 1, whole, share));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_partition_scatter(partition, SAAMG_NODES, 1, NULL, share));
    if (world.size > 1)
        CHECK_REFUSED(SAAMG_ERROR_MISMATCH, saamg_partition_scatter(partition, SAAMG_NODES,
                                                                    1 + !world.rank, whole, share));
    saamg_partition_destroy(partition);
}

/* Splits the mesh while standard output and error go to a file, which must stay empty. */
static void split_in_silence(int parts)
{
    saamg_partition *partition;
    FILE *file = tmpfile();
    int out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO);
    check_label("%d elements in %d parts", mesh.elements, parts);
    fflush(NULL);
    dup2(fileno(file), STDOUT_FILENO);
    dup2(fileno(file), STDERR_FILENO);
    int status = split(parts, &partition);
    fflush(NULL);
    dup2(out, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);
    CHECK(status);
    assert_int_equal(lseek(fileno(file), 0, SEEK_END), 0);
    close(out);
    close(error);
    fclose(file);
    check_share(partition, parts);
    saamg_partition_destroy(partition);
}

TEST(awkward_meshes_are_split_in_silence)
{
    const int counts[] = {2, 9, 64, 500};
    for (int k = 0; k < LENGTH(counts); k++) {
        start_mesh(27, 11, false);
        split_in_silence(counts[k]);
        add_sheet(9, 9, true); /* apart from the first */
        mesh.nodes += 2;       /* in no element */
        split_in_silence(counts[k]);
        start_mesh(0, 0, false);
        split_in_silence(counts[k]);
        while (mesh.elements < 300)
            add_sheet(1, 1, false);
        split_in_silence(counts[k]);
    }
}

TEST(bad_meshes_are_refused)
{
    saamg_partition *partition;
    start_mesh(4, 4, false);
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, split(-1, &partition));
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT, split(2, NULL));
    mesh.corners[9] = mesh.nodes;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, split(2, &partition));
    CHECK_MESSAGE("element 2 has the node 25");
    assert_null(partition);
    mesh.offsets[2] = 1;
    CHECK_REFUSED(SAAMG_ERROR_INPUT, split(2, &partition));
    CHECK_MESSAGE("offsets of element 1");
    CHECK_REFUSED(SAAMG_ERROR_ARGUMENT,
                  saamg_partition_create(world.context, 0, 9, 4, 4, NULL, NULL, 2, 0, &partition));
    CHECK_MESSAGE("corners");
    CHECK_REFUSED(SAAMG_ERROR_LIMIT, saamg_partition_create(world.context, 0, 9, INT32_MAX, 4, NULL,
                                                            mesh.corners, 2, 0, &partition));
    CHECK_MESSAGE("32-bit indices");
}

TEST(without_metis_there_is_only_one_part)
{
    saamg_partition *partition;
    start_mesh(4, 4, true);
    CHECK_REFUSED(SAAMG_ERROR_UNAVAILABLE, split(2, &partition));
    CHECK_MESSAGE("METIS=0");
    split_in_silence(1);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_are_connected_balanced_and_compact),
        cmocka_unit_test(every_format_gives_the_same_answer),
        cmocka_unit_test(data_follows_its_elements_and_nodes),
        cmocka_unit_test(awkward_meshes_are_split_in_silence),
        cmocka_unit_test(bad_meshes_are_refused),
    };
    const struct CMUnitTest absent[] = {cmocka_unit_test(without_metis_there_is_only_one_part)};
    if (!HAVE_METIS)
        puts("skipped: all but the refusal, since this is built with METIS=0");
    return HAVE_METIS ? harness_run(argc, argv, tests, LENGTH(tests))
                      : harness_run(argc, argv, absent, LENGTH(absent));
}
