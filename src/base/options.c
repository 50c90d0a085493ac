#include "base/options.h"

#include "base/names.h"

#include <math.h>
#include <string.h>

#define FIELD(name) #name, offsetof(Options, name)

const OptionRow option_table[OPTION_COUNT] = {
    {FIELD(rtol), OPTION_REAL, "1e-8", "0 to 1",
     "Residual to reach, relative to the load; the error in u must also be within 1e4 times this"},
    {FIELD(atol), OPTION_REAL, "0", "0 to 1e300", "Residual that is enough whatever the load"},
    {FIELD(max_iterations), OPTION_INTEGER, "1000", "0 to 10000000",
     "Iterations after which a solve gives up; from 1000, method=auto ends in a factor if it fits"},
    {FIELD(first_guess), OPTION_WORD, "zero", "zero, given",
     "Start from zero, or from what u holds"},
    {FIELD(accuracy), OPTION_WORD, "forward", "forward, backward",
     "u must be right; or, as for inverse iteration on an indefinite or general matrix, only solve "
     "one within rounding of it"},
    {FIELD(backend), OPTION_WORD, "cpu", "cpu, opencl, auto",
     "Where to solve; auto takes a GPU if there is one and the system is large enough"},
    {FIELD(device), OPTION_INTEGER, "-1", "-1 to 1023",
     "This rank's OpenCL device; -1 deals a host's best devices out to its ranks, large cards "
     "first"},
    {FIELD(method), OPTION_WORD, "auto", "auto, amg, jacobi, direct, relaxation",
     "CG with multigrid or the block diagonal, a Cholesky factor, or dynamic relaxation; auto "
     "takes multigrid or the factor, whichever costs less"},
    {FIELD(ordering), OPTION_WORD, "auto", "auto, minimum_degree, coordinates, metis",
     "The order of a factor's nodes; the last two are nested dissection, and auto counts which is "
     "best"},
    {FIELD(smoother), OPTION_WORD, "auto",
     "auto, gauss_seidel, chebyshev, jacobi, spai0, ilu0, ilu0_jacobi",
     "auto is gauss_seidel, or chebyshev on OpenCL and in thin walls; gauss_seidel and ilu0 need "
     "the CPU"},
    {FIELD(sweeps), OPTION_INTEGER, "0", "0 to 16",
     "Sweeps before and after each coarse correction, or the Chebyshev degree; 0 chooses"},
    {FIELD(ilu_sweeps), OPTION_INTEGER, "2", "1 to 16",
     "Jacobi sweeps that stand in for each triangular solve of ilu0_jacobi"},
    {FIELD(cycle), OPTION_WORD, "w", "w, v", "Visit each coarser level twice, or once"},
    {FIELD(prolongation), OPTION_WORD, "smoothed", "smoothed, tentative",
     "Smooth the tentative prolongator by a Jacobi step, or use it as it is"},
    {FIELD(strength_threshold), OPTION_REAL, "0", "0 to 1",
     "Aggregation ignores blocks whose norm, scaled to a unit diagonal, is no more than this"},
    {FIELD(aggressive_levels), OPTION_INTEGER, "0", "0 to 24",
     "Levels, from the finest, that aggregate at distance three whatever the mesh"},
    {FIELD(coarse_size), OPTION_INTEGER, "500", "12 to 5000",
     "A level of at most this many unknowns is solved directly"},
    {FIELD(gather_size), OPTION_INTEGER, "1000", "1 to 1000000000",
     "A coarse level moves onto fewer ranks until each has about this many unknowns"},
    {FIELD(partition), OPTION_WORD, "none", "none, metis",
     "Whether METIS deals the nodes out to the ranks; without it, reorder may still move them"},
    {FIELD(reorder), OPTION_WORD, "auto", "auto, never",
     "Rearrange a badly numbered or badly split system for the solve"},
    {FIELD(threads), OPTION_INTEGER, "1", "1 to 128",
     "OpenMP threads of each rank in the set-up and the solve"},
    {FIELD(precision), OPTION_WORD, "mixed", "mixed, double",
     "Keep the hierarchy, or a factor where that pays, in float under a double CG; or all in "
     "double"},
    {FIELD(isa), OPTION_WORD, "auto", "auto, baseline, avx2, avx512",
     "The widest instruction set that the CPU kernels may use"},
    {FIELD(batches), OPTION_WORD, "auto", "auto, always",
     "Load cases go in batches unless there is a monitor; or with one too, which then sees a "
     "batch's largest residual"},
};

static bool parse_word(const OptionRow *row, const char *text, double *value)
{
    *value = 0;
    for (const char *word = row->range; *word; ++*value) {
        size_t length = strcspn(word, ",");
        if (strlen(text) == length && strncmp(text, word, length) == 0)
            return true;
        word += length + strspn(word + length, ", ");
    }
    return false;
}

static bool parse_number(const Env *env, const OptionRow *row, const char *text, double *value)
{
    char *end;
    double low = env_parse(env, row->range, &end);
    double high = env_parse(env, end + strlen(" to "), NULL);
    *value = env_parse(env, text, &end);
    return end != text && !*end && *value >= low && *value <= high &&
           (row->kind == OPTION_REAL || *value == floor(*value));
}

int options_set(Options *options, Env *env, int index, const char *text)
{
    static const char *const kinds[] = {"a number from", "a whole number from", "one of"};
    const OptionRow *row = &option_table[index];
    double value;
    if (!(row->kind == OPTION_WORD ? parse_word(row, text, &value)
                                   : parse_number(env, row, text, &value)))
        return FAIL(env, SAAMG_ERROR_OPTION, "option %s must be %s %s, not \"%.80s\"", row->name,
                    kinds[row->kind], row->range, text);
    void *field = (char *)options + row->offset;
    if (row->kind == OPTION_REAL)
        *(double *)field = value;
    else
        *(int *)field = (int)value;
    return SAAMG_OK;
}

double options_get(const Options *options, int index)
{
    const OptionRow *row = &option_table[index];
    const void *field = (const char *)options + row->offset;
    return row->kind == OPTION_REAL ? *(const double *)field : *(const int *)field;
}

void options_reset(Options *options, Env *env)
{
    *options = (Options){0};
    for (int k = 0; k < OPTION_COUNT; k++)
        options_set(options, env, k, option_table[k].fallback);
    options->threads = env->threads;
}

int options_find(Env *env, const char *name, int *index)
{
    return name_find(env, "option", name, option_table, OPTION_COUNT, sizeof *option_table, index);
}
