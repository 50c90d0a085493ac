#include "shape.h"

#include <stdio.h>

typedef struct InputShape {
    int block, dim;
} InputShape;

/* For each dim, the blocks are in ascending order. */
static const InputShape shapes[] = {{1, 2}, {2, 2}, {3, 2}, {1, 3}, {3, 3}, {6, 3}};
enum { SHAPES = sizeof shapes / sizeof *shapes };

typedef enum Fit { FIT_NONE, FIT_LOOSE /* the last nodes are not in the map */, FIT_EXACT } Fit;

static Fit fit_of(const Job *job, const Evidence *evidence, InputShape shape)
{
    const Arguments *arguments = &job->arguments;
    bool flat = evidence->coords_columns == 1;
    if ((arguments->block && arguments->block != shape.block) ||
        (arguments->dim && arguments->dim != shape.dim) ||
        (flat ? evidence->coords_rows % shape.dim != 0 : evidence->coords_columns != shape.dim))
        return FIT_NONE;
    int64_t nodes = evidence->coords_rows / (flat ? shape.dim : 1), unknowns = job->input.unknowns;
    if (!arguments->dofs)
        return unknowns % shape.block == 0 && unknowns / shape.block == nodes ? FIT_EXACT
                                                                              : FIT_NONE;
    if (shape.block < evidence->last_component || nodes < evidence->last_node)
        return FIT_NONE;
    return nodes == evidence->last_node ? FIT_EXACT : FIT_LOOSE;
}

/* Lists the shapes that fit best; of those with one dim, only the smallest block. */
static int best_shapes(const Job *job, const Evidence *evidence, InputShape *found)
{
    int count = 0;
    for (Fit wanted = FIT_EXACT; wanted != FIT_NONE && count == 0; wanted--)
        for (int k = 0; k < SHAPES; k++)
            if (fit_of(job, evidence, shapes[k]) == wanted &&
                (count == 0 || found[count - 1].dim != shapes[k].dim))
                found[count++] = shapes[k];
    return count;
}

static int refuse_misfit(Job *job, const Evidence *evidence)
{
    const Arguments *arguments = &job->arguments;
    char wanted[100], block[30] = "", dim[30] = "";
    if (arguments->dofs)
        snprintf(wanted, sizeof wanted, "a map up to node %" PRId64 " and component %" PRId64,
                 evidence->last_node, evidence->last_component);
    else
        snprintf(wanted, sizeof wanted, "%" PRId64 " unknowns", job->input.unknowns);
    if (arguments->block)
        snprintf(block, sizeof block, ", --block %d", arguments->block);
    if (arguments->dim)
        snprintf(dim, sizeof dim, ", --dim %d", arguments->dim);
    return FAIL(
        job, SAAMG_ERROR_INPUT,
        "%s: %" PRId64 " by %" PRId64 " coordinates do not fit %s%s%s. Each node needs a "
        "row, and has 1, 2 or 3 unknowns in 2D, or 1, 3 or 6 in 3D%s",
        arguments->coords, evidence->coords_rows, evidence->coords_columns, wanted, block, dim,
        arguments->dofs ? "" : "; if some unknowns are deleted or have no node, give --dofs");
}

int shape_infer(Job *job, const Evidence *evidence)
{
    const Arguments *arguments = &job->arguments;
    Input *input = &job->input;
    if (arguments->block && evidence->last_component > arguments->block)
        return FAIL(job, SAAMG_ERROR_INPUT, "%s: component %" PRId64 " does not fit --block %d",
                    arguments->dofs, evidence->last_component, arguments->block);
    if (!arguments->coords) {
        int least = evidence->last_component ? (int)evidence->last_component : 1;
        input->block = arguments->block ? arguments->block : least;
        return SAAMG_OK;
    }
    InputShape found[SHAPES];
    int count = best_shapes(job, evidence, found);
    if (count == 0)
        return refuse_misfit(job, evidence);
    if (count > 1)
        return FAIL(job, SAAMG_ERROR_ARGUMENT,
                    "%s: a vector of %" PRId64 " coordinates fits both --block %d --dim %d and "
                    "--block %d --dim %d; say which",
                    arguments->coords, evidence->coords_rows, found[0].block, found[0].dim,
                    found[1].block, found[1].dim);
    input->block = found[0].block;
    input->dim = found[0].dim;
    return SAAMG_OK;
}
