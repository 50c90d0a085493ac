/* The file is a series of headings, each followed by an array of big-endian words. The nodes'
 * numbers run on from rank to rank, so each rank writes one stretch of each array. */
#include "vtk.h"

#include "world.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { VTK_TRIANGLE = 5, VTK_TETRA = 10, VTK_HEXAHEDRON = 12 };

typedef union Word {
    float real;
    int32_t integer;
    uint32_t bits;
} Word;

typedef struct Writer {
    MPI_File file;
    MPI_Offset end;
    Word *word; /* this rank's stretch of the next array */
    int count;
    bool has_failed;
} Writer;

static void write_at(Writer *out, MPI_Offset at, const void *data, int count, MPI_Datatype type)
{
    out->has_failed |=
        MPI_File_write_at(out->file, at, data, count, type, MPI_STATUS_IGNORE) != MPI_SUCCESS;
}

__attribute__((format(printf, 2, 3))) static void write_text(Writer *out, const char *format, ...)
{
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (world.rank == 0)
        write_at(out, out->end, text, length, MPI_CHAR);
    out->end += length;
}

static void put(Writer *out, Word word)
{
    out->word[out->count++].bits = htonl(word.bits);
}

static void end_array(Writer *out)
{
    int64_t bytes = out->count * (int64_t)sizeof(Word), so_far;
    MPI_Scan(&bytes, &so_far, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    write_at(out, out->end + so_far - bytes, out->word, out->count, MPI_UINT32_T);
    out->end += (MPI_Offset)world_reduce((double)bytes, MPI_SUM);
    out->count = 0;
    write_text(out, "\n");
}

static void write_vectors(Writer *out, const Share *share, const double *vectors)
{
    int dim = share->mesh.dim;
    for (int64_t node = 0; node < share->owned; node++)
        for (int d = 0; d < 3; d++)
            put(out, (Word){.real = d < dim ? (float)vectors[node * dim + d] : 0});
    end_array(out);
}

static void write_cells(Writer *out, const Share *share)
{
    const Mesh *mesh = &share->mesh;
    for (int64_t k = 0; k < mesh->elements * mesh->corners; k++) {
        if (k % mesh->corners == 0)
            put(out, (Word){.integer = mesh->corners});
        put(out, (Word){.integer = share->id[mesh->cell[k] * mesh->dim] / mesh->dim});
    }
    end_array(out);
}

static void write_repeated(Writer *out, int64_t count, int value)
{
    for (int64_t k = 0; k < count; k++)
        put(out, (Word){.integer = value});
    end_array(out);
}

static void write_grid(Writer *out, const Share *share, const Fields *fields)
{
    const Mesh *mesh = &share->mesh;
    double nodes = world_reduce((double)share->owned, MPI_SUM);
    double elements = world_reduce((double)mesh->elements, MPI_SUM);
    int type = mesh->corners == 3 ? VTK_TRIANGLE : mesh->corners == 4 ? VTK_TETRA : VTK_HEXAHEDRON;
    write_text(out, "# vtk DataFile Version 3.0\nlibsaamg\nBINARY\nDATASET UNSTRUCTURED_GRID\n");
    write_text(out, "POINTS %.0f float\n", nodes);
    write_vectors(out, share, mesh->xyz);
    write_text(out, "CELLS %.0f %.0f\n", elements, elements * (mesh->corners + 1));
    write_cells(out, share);
    write_text(out, "CELL_TYPES %.0f\n", elements);
    write_repeated(out, mesh->elements, type);
    write_text(out, "POINT_DATA %.0f\nVECTORS displacement float\n", nodes);
    write_vectors(out, share, fields->u);
    if (fields->modes > 0)
        write_text(out, "FIELD modes %d\n", fields->modes);
    for (int k = 0; k < fields->modes; k++) {
        write_text(out, "mode_%d 3 %.0f float\n", k + 1, nodes);
        write_vectors(out, share, fields->shapes + k * mesh->nodes * mesh->dim);
    }
    write_text(out, "CELL_DATA %.0f\nSCALARS von_mises float\nLOOKUP_TABLE default\n", elements);
    for (int64_t e = 0; e < mesh->elements; e++)
        put(out, (Word){.real = (float)fields->von_mises[e]});
    end_array(out);
    /* Unless told otherwise, VTK's reader would skip a second set of SCALARS. */
    write_text(out, "FIELD partition 1\nrank 1 %.0f int\n", elements);
    write_repeated(out, mesh->elements, world.rank);
}

void vtk_write(const char *path, const Share *share, const Fields *fields)
{
    const Mesh *mesh = &share->mesh;
    Writer out = {0};
    if (MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL,
                      &out.file) != MPI_SUCCESS)
        quit(EXIT_USAGE, "cannot open %s for writing", path);
    out.word = allocate(3 * share->owned + mesh->elements * (mesh->corners + 1), sizeof(Word));
    write_grid(&out, share, fields);
    free(out.word);
    out.has_failed |= MPI_File_set_size(out.file, out.end) != MPI_SUCCESS;
    out.has_failed |= MPI_File_close(&out.file) != MPI_SUCCESS;
    if (world_reduce(out.has_failed, MPI_MAX) > 0)
        quit(EXIT_USAGE, "cannot write %s", path);
}
