/* partition [MODEL [UNKNOWNS [DEAL [PARTS...]]]]
 *
 * The distributed partitioner beside serial METIS with its default options, whose cut is the mean
 * of three seeds'. It splits the model's mesh, and the graph of its nodes as partition=metis does.
 * Times are the best of three, and are also given over the set-up's, from CSR arrays to a ready
 * solver. DEAL is how the ranks get the mesh:
 *
 *     runs       a run of the elements and of the nodes each
 *     root       all on rank 0
 *     random     the elements at random
 *     shuffled   the elements at random, and the nodes numbered at random */
#include "api/context.h"
#include "bench/bench.h"
#include "partition/dual.h"
#include "partition/multilevel.h"
#include "support/prng.h"
#include "support/renumber.h"

#if HAVE_METIS
#include <metis.h>

enum { TURNS = 3, MOST_COUNTS = 16 };

typedef struct Run {
    int first, count;
} Run;

typedef struct Outcome {
    double cut, imbalance, seconds, bytes;
} Outcome;

static bool is_on_root;

static Run run_of(int total)
{
    if (is_on_root)
        return (Run){world.rank ? total : 0, world.rank ? 0 : total};
    int first = (int)((int64_t)total * world.rank / world.size);
    return (Run){first, (int)((int64_t)total * (world.rank + 1) / world.size) - first};
}

static void shuffle_elements(Model *model)
{
    int *order = prng_permutation(&(Prng){1}, model->elements);
    int *cells = must_alloc((size_t)model->elements, (size_t)model->corners * sizeof *cells);
    for (int64_t k = 0; k < (int64_t)model->elements * model->corners; k++)
        cells[k] = model->cells[order[k / model->corners] * model->corners + k % model->corners];
    free(model->cells);
    free(order);
    model->cells = cells;
}

/* ---- Graphs ---- */

/* Not by the library's own dual graph, on which the comparison is to be a check. */
static Bsr whole_graph(const Model *model, bool of_nodes, Pool *pool)
{
    Bsr mesh = {model->elements, model->nodes, .column = model->cells}, around, graph;
    CHECK(NEW(pool, mesh.start, mesh.rows + 1));
    for (int e = 0; e <= mesh.rows; e++)
        mesh.start[e] = (int64_t)e * model->corners;
    CHECK(pattern_transpose(&around, NULL, pool, &mesh));
    const Bsr *out = of_nodes ? &around : &mesh, *back = of_nodes ? &mesh : &around;
    int common = of_nodes ? 1 : MIN(model->dim, model->corners - 1), *met_by, *shared;
    PatternBuilder builder;
    CHECK(NEW_ZEROED(pool, met_by, out->rows));
    CHECK(NEW_ZEROED(pool, shared, out->rows));
    CHECK(builder_start(&builder, &graph, pool, out->rows, out->rows, bsr_blocks(out)));
    for (int i = 0; i < out->rows; i++, builder_end_row(&builder))
        for (int64_t k = out->start[i]; k < out->start[i + 1]; k++)
            for (int64_t at = back->start[out->column[k]]; at < back->start[out->column[k] + 1];
                 at++) {
                int j = back->column[at];
                shared[j] = met_by[j] == i ? shared[j] + 1 : 1;
                met_by[j] = i;
                if (j != i && shared[j] == common)
                    CHECK(builder_add(&builder, &j, 1));
            }
    return graph;
}

static SpreadGraph own_rows(const Bsr *whole, Pool *pool)
{
    Run own = run_of(whole->rows);
    SpreadGraph graph = {&world.context->comm};
    int64_t begin = whole->start[own.first], count = whole->start[own.first + own.count] - begin;
    int64_t *number;
    CHECK(layout_create(&graph.layout, pool, graph.comm, own.count));
    CHECK(NEW(pool, graph.start, own.count + 1));
    CHECK(NEW(pool, graph.neighbour, count));
    CHECK(NEW(pool, number, count));
    for (int v = 0; v <= own.count; v++)
        graph.start[v] = whole->start[own.first + v] - begin;
    for (int64_t k = 0; k < count; k++)
        number[k] = whole->column[begin + k];
    CHECK(halo_of_numbers(&graph.halo, pool, graph.comm, &graph.layout, count, number,
                          graph.neighbour));
    return graph;
}

/* ---- Measurements ---- */

/* The ranks share the seeds out. */
static Outcome by_metis(const Bsr *graph, idx_t parts)
{
    idx_t vertices = graph->rows, one = 1, cut, options[METIS_NOPTIONS];
    idx_t *start = must_alloc((size_t)vertices + 1, sizeof *start);
    idx_t *neighbour = must_alloc((size_t)bsr_blocks(graph), sizeof *neighbour);
    idx_t *part = must_alloc((size_t)vertices, sizeof *part);
    double cuts = 0, seconds = 0;
    for (idx_t v = 0; v <= vertices; v++)
        start[v] = (idx_t)graph->start[v];
    for (int64_t k = 0; k < bsr_blocks(graph); k++)
        neighbour[k] = graph->column[k];
    for (int seed = world.rank; seed < TURNS; seed += world.size) {
        METIS_SetDefaultOptions(options);
        options[METIS_OPTION_SEED] = seed + 1;
        seconds -= clock_seconds();
        if (METIS_PartGraphKway(&vertices, &one, start, neighbour, NULL, NULL, NULL, &parts, NULL,
                                NULL, options, &cut, part) != METIS_OK)
            give_up("METIS failed");
        seconds += clock_seconds();
        cuts += (double)cut;
    }
    free(start);
    free(neighbour);
    free(part);
    return (Outcome){team_sum(&world, cuts) / TURNS, .seconds = team_sum(&world, seconds) / TURNS};
}

static double start_turn(Outcome *outcome)
{
    Env *env = &world.context->env;
    env->host_peak = env->host_bytes;
    outcome->bytes = (double)env->host_bytes;
    team_sum(&world, 0);
    return clock_seconds();
}

static void end_turn(Outcome *outcome, double start)
{
    outcome->seconds = fmin(outcome->seconds, team_max(&world, clock_seconds() - start));
    outcome->bytes = team_max(&world, (double)world.context->env.host_peak - outcome->bytes);
}

static saamg_partition *partition_of(const Model *model, int parts)
{
    Run elements = run_of(model->elements);
    saamg_partition *partition;
    CHECK(saamg_partition_create_distributed(
        world.context, 0, run_of(model->nodes).count, NULL, elements.count, model->corners, NULL,
        model->cells + (int64_t)elements.first * model->corners, model->dim, parts, &partition));
    return partition;
}

static Outcome split_mesh(const Model *model, int parts)
{
    Outcome outcome = {.seconds = INFINITY};
    for (int turn = 0; turn < TURNS; turn++) {
        int64_t cut;
        double start = start_turn(&outcome);
        saamg_partition *partition = partition_of(model, parts);
        end_turn(&outcome, start);
        CHECK(saamg_partition_get_quality(partition, &cut, &outcome.imbalance, NULL));
        outcome.cut = (double)cut;
        saamg_partition_destroy(partition);
    }
    return outcome;
}

static Outcome split_graph(const SpreadGraph *graph, int parts)
{
    Outcome outcome = {.seconds = INFINITY};
    int32_t *part = must_alloc((size_t)halo_extent(&graph->halo), sizeof *part);
    double *size = must_alloc((size_t)parts, sizeof *size);
    int64_t cut;
    for (int turn = 0; turn < TURNS; turn++) {
        double start = start_turn(&outcome);
        CHECK(graph_partition(graph, parts, part));
        end_turn(&outcome, start);
    }
    CHECK(graph_edge_cut(graph, part, &cut));
    outcome.cut = (double)cut;
    for (int32_t v = 0; v < graph->halo.owned; v++)
        size[part[v]]++;
    team_reduce(&world, MPI_SUM, parts, size);
    for (int p = 0; p < parts; p++)
        outcome.imbalance = fmax(outcome.imbalance, size[p] * parts / (double)graph->layout.total);
    free(size);
    free(part);
    return outcome;
}

/* From CSR arrays in the model's own order, which is the quickest set-up there is. */
static double setup_seconds(const Model *model)
{
    ModelRows rows = model_share(model, world.rank, world.size);
    Outcome outcome = {.seconds = INFINITY};
    for (int turn = 0; turn < TURNS; turn++) {
        saamg_matrix *matrix;
        double start = start_turn(&outcome);
        CHECK(model_matrix(world.context, model, &rows, &matrix));
        saamg_solver *solver = team_solver(&world, matrix, "method=amg");
        end_turn(&outcome, start);
        saamg_solver_destroy(solver);
        saamg_matrix_destroy(matrix);
    }
    model_rows_free(&rows);
    return outcome.seconds;
}

static void compare(const Model *model, bool of_nodes, const int *counts, double setup)
{
    SCOPED Pool pool = {&world.context->env};
    Bsr whole = whole_graph(model, of_nodes, &pool);
    SpreadGraph graph = of_nodes ? own_rows(&whole, &pool) : (SpreadGraph){0};
    for (const int *parts = counts; *parts; parts++) {
        Outcome ours = of_nodes ? split_graph(&graph, *parts) : split_mesh(model, *parts);
        Outcome theirs = by_metis(&whole, *parts);
        SAY("%-6s %5d %9.0f %8.3f %9.3f %8.3f %9.3f %9.3f %8.1f\n", of_nodes ? "nodes" : "mesh",
            *parts, ours.cut, ours.cut / theirs.cut, ours.imbalance, ours.seconds,
            ours.seconds / setup, theirs.seconds, ours.bytes / 1e6);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    world = team_create(MPI_COMM_WORLD);
    Model model = bench_model(argc, argv);
    const char *deal = argc > 3 ? argv[3] : "runs";
    int counts[MOST_COUNTS + 1] = {2, 8, 64};
    for (int k = 4; k < MIN(argc, 4 + MOST_COUNTS); k++) {
        counts[k - 4] = (int)strtol(argv[k], NULL, 10);
        counts[k - 3] = 0;
    }
    double setup = setup_seconds(&model);
    bool is_shuffled = strcmp(deal, "shuffled") == 0;
    is_on_root = strcmp(deal, "root") == 0;
    if (is_shuffled || strcmp(deal, "random") == 0)
        shuffle_elements(&model);
    else if (!is_on_root && strcmp(deal, "runs") != 0)
        give_up("the deals are runs, root, random and shuffled, not %s", deal);
    if (is_shuffled)
        free(model_shuffle(&model, 1));

    SAY("%s, %d elements, %d unknowns, dealt to %d ranks as \"%s\"; the set-up takes %.3f s\n",
        model.name, model.elements, model.unknowns, world.size, deal, setup);
    SAY("%-6s %5s %9s %8s %9s %8s %9s %9s %8s\n", "", "parts", "cut", "/ METIS", "imbalance",
        "seconds", "/ set-up", "METIS, s", "peak MB");
    compare(&model, false, counts, setup);
    compare(&model, true, counts, setup);
    model_free(&model);
    saamg_context_destroy(world.context);
    MPI_Finalize();
    return 0;
}
#else
int main(void)
{
    return puts("skipped: built with METIS=0") < 0;
}
#endif
