#include "import/import.h"

#include "base/isa.h"
#include "import/nodes.h"
#include "space/regroup.h"

enum { NODES_AHEAD = 8 };

KERNEL int find_rows(int b, Bsr *given, const Range *rows, const Reader *reader)
{
    int32_t count = rows->end - rows->first;
    PatternBuilder builder;
    int32_t *local;
    TRY(NEW(rows->pool, local, reader->longest));
    TRY(builder_start(&builder, given, rows->pool, count, reader->nodes, 32 * (int64_t)count));
    for (int32_t i = rows->first; i < rows->end; i++) {
        for (int64_t k = reader->node_start[i]; k < reader->node_start[i + 1]; k++) {
            if (k + NODES_AHEAD * b < reader->rows)
                reader_prefetch_columns(reader, reader->row_of[k + NODES_AHEAD * b]);
            if (reader_repeats(reader, reader->node_start[i], k))
                continue;
            int64_t length = reader_localize(reader, reader->row_of[k], local), nodes = 0;
            for (int64_t m = 0, previous = -1; m < length; m++) {
                int32_t node = local[m] / b;
                local[nodes] = node;
                nodes += node != previous;
                previous = node;
            }
            TRY(builder_add(&builder, local, nodes));
        }
        builder_end_row(&builder);
    }
    return builder_finish(&builder);
}

static int find_pattern(Bsr *given, const Range *rows, const void *data)
{
    const Reader *reader = data;
    return WITH_SIZE(reader->numbering->block, find_rows, given, rows, reader);
}

static int start_import(System *system, Reader *reader, Pool *reader_pool,
                        const CompressedRows *input)
{
    Pool *pool = &system->pattern_pool;
    const Numbering *numbering = &system->space->numbering;
    TRY(NEW(pool, system->import, 1));
    Import *import = system->import;
    IdMap *off_process = &import->off_process_map;
    *off_process = (IdMap){pool};
    for (int32_t k = 0; k < numbering->halo.ghosts; k++)
        TRY(idmap_add(off_process, numbering->halo.ghost_id[k], NULL));
    TRY(reader_open(reader, reader_pool, input, numbering, off_process, false));
    return halo_create(&import->off_process, pool, system->comm, &numbering->nodes,
                       off_process->count, off_process->id);
}

/* Starts anew if there are any. */
static int look_for_nodes(System *system, Space *former, Reader *reader, Pool *reader_pool,
                          const CompressedRows *input)
{
    SCOPED Pool pool = {system->comm->env};
    Unknowns found;
    TRY(nodes_find(&found, &pool, reader, &system->import->off_process));
    if (found.block == 1)
        return SAAMG_OK;
    env_log(pool.env, "the matrix shows nodes of up to %d unknowns", found.block);
    pool_release(reader_pool);
    pool_release(&system->pattern_pool);
    TRY(space_regroup(system->space, former, &found, &pool));
    return start_import(system, reader, reader_pool, input);
}

/* Finds the pattern of the system's matrix, and leaves `reader` open on the entries. Unless
 * `former` is NULL, the space may be regrouped. */
static int plan_import(System *system, Space *former, Reader *reader, Pool *reader_pool,
                       const CompressedRows *input)
{
    Pool *pool = &system->pattern_pool;
    SCOPED Pool scratch = {pool->env};
    const Numbering *numbering = &system->space->numbering;
    TRY(start_import(system, reader, reader_pool, input));
    if (former && space_may_regroup(system->space))
        TRY(look_for_nodes(system, former, reader, reader_pool, input));

    Import *import = system->import;
    Bsr given;
    system->matrix = (Matrix){system->comm, numbering->nodes, .rows.block = numbering->block};
    TRY(pattern_from_pieces(&given, &scratch, reader->nodes, find_pattern, reader));
    return assembly_plan(&import->assembly, &system->matrix, pool, &given,
                         import->off_process_map.id);
}

static int take_entries(System *system, Space *former, Origin origin, const CompressedRows *input,
                        bool has_plan, double start)
{
    SCOPED Pool scratch = {system->comm->env}, value_pool = {system->comm->env};
    Reader reader;
    bool *one_sided;
    if (has_plan)
        TRY(reader_open(&reader, &scratch, input, &system->space->numbering,
                        &system->import->off_process_map, true));
    else
        TRY(plan_import(system, origin == FROM_ENTRIES && !system->is_companion ? former : NULL,
                        &reader, &scratch, input));
    Adjacency rows; /* which is quickly made, and too large to keep */
    TRY(adjacency_create(&rows, &scratch, &system->import->assembly.part));
    Matrix a = system->matrix;
    a.replica = NULL;
    if (system->sink.device && origin == FROM_ENTRIES)
        TRY(system->sink.open(&system->sink, &value_pool, &system->import->assembly, &a.replica));
    TRY(import_values(system->import, &rows, &reader, system->next_kind, &a, &value_pool,
                      &one_sided));
    pool_keep_only(&scratch, has_plan ? NULL : (system->import->full_start = rows.start));
    pool_absorb(&system->pattern_pool, &scratch);
    return system_end_values(system, origin, &a, (RowFacts){.one_sided = one_sided}, &value_pool,
                             input->base, start);
}

/* The old pattern is set aside until the new one has its values. */
static int replace_pattern(System *system, const CompressedRows *input, double start)
{
    SCOPED Pool old_pool = {system->comm->env};
    Import *old_import = system->import;
    Matrix old = system->matrix;
    pool_absorb(&old_pool, &system->pattern_pool);
    int status = take_entries(system, NULL, FROM_ENTRIES, input, false, start);
    if (status == SAAMG_OK) {
        system->pattern_version++;
        return SAAMG_OK;
    }
    pool_replace(&system->pattern_pool, &old_pool);
    system->import = old_import;
    system->matrix = old;
    return status;
}

int system_set_entries(System *system, Origin origin, const CompressedRows *input)
{
    double start = clock_seconds();
    TRY(system_begin_values(system, origin, input->base));
    TRY(comm_require_same(system->comm, "the flag SAAMG_TRIANGLE",
                          !!(input->format & SAAMG_TRIANGLE)));
    Space former = {0};
    CompressedRows first_try = *input; /* which may have to leave them for a new pattern */
    first_try.format &= system->takes_new_pattern ? ~SAAMG_EXPENDABLE : ~0;
    int status =
        take_entries(system, &former, origin, &first_try, system->value_version > 0, start);
    space_end_regrouping(system->space, &former, status == SAAMG_OK);
    if (status != SAAMG_OK && system->takes_new_pattern && !system->matrix.matrix_free &&
        (status = comm_agree(system->comm)) == SAAMG_ERROR_MISMATCH) {
        env_clear(system->comm->env);
        status = replace_pattern(system, input, start);
    }
    system->takes_new_pattern &= status != SAAMG_OK;
    return status;
}

int system_set_diagonal(System *system, Origin origin, const double *diagonal)
{
    SCOPED Pool scratch = {system->comm->env};
    int32_t *counting;
    TRY(NEW(&scratch, counting, system->space->unknowns.count + 1));
    for (int32_t k = 0; k <= system->space->unknowns.count; k++)
        counting[k] = k;
    return system_set_entries(system, origin,
                              &(CompressedRows){SAAMG_LOCAL_COLUMNS | SAAMG_TRIANGLE, 1,
                                                system->space->base, counting, counting, diagonal});
}
