#include "arguments.h"

#include "world.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char usage[] =
    "Usage: saamg solve K [--rhs F] [--coords XYZ] [--dofs MAP] [--nullspace B] [--block N]\n"
    "                     [--dim D] [--constraints C [--gaps G] [--multipliers OUT]]\n"
    "                     [--kind KIND] [--out U] [--set KEY=VALUE]... [--json]\n"
    "       saamg modes K (--mass M | --geometric KG) --count N [--start X] [--out X] ...\n"
    "       saamg devices\n"
    "       saamg --help | --version\n"
    "\n"
    "`solve` solves the stiffness system K U = F, alone or under mpiexec. `modes` finds natural\n"
    "frequencies or buckling loads, and takes the same flags but for --rhs, --gaps and\n"
    "--multipliers. Files are Matrix Market, PETSc binary, or columns of numbers, and may be\n"
    "gzipped. `devices` lists this host's OpenCL devices.\n"
    "\n"
    "  --rhs F          Loads, a column for each case; without it, K times ones\n"
    "  --coords XYZ     A row for each node; gives the rigid-body modes that make the solve fast\n"
    "  --dofs MAP       A row for each unknown: its node and its component, both from 1; or 0 0\n"
    "                   for an unknown of no node, such as a Lagrange multiplier\n"
    "  --nullspace B    Vectors of little energy, a column each, in place of the rigid-body modes\n"
    "  --block N        Unknowns a node, 1 to 12, where the files leave it open\n"
    "  --dim D          Coordinates a node, 2 or 3, where the files leave it open\n"
    "  --kind KIND      What K may be: definite (the default), indefinite or general\n"
    "  --constraints C  A sparse matrix with a row for each constraint C U = G\n"
    "  --gaps G         A number for each constraint; without it, zeros\n"
    "  --multipliers OUT\n"
    "                   Writes the constraints' multipliers L, for which K U + C' L = F\n"
    "  --mass M         A sparse matrix, or a column of its diagonal, for K X = L M X\n"
    "  --geometric KG   The geometric stiffness, for the positive load factors of (K + L KG) X = "
    "0\n"
    "  --count N        How many of the lowest modes to find\n"
    "  --start X        Modes of a similar model to start from, a column each\n"
    "  --out U          Writes the solution or the modes; the name ends in .mtx or .petsc\n"
    "  --set KEY=VALUE  Sets one of the options below\n"
    "  --json           Prints one JSON object and nothing else\n"
    "\n"
    "Exit status: 0 solved, 1 not solved, 2 bad input or usage.\n"
    "\n"
    "Options for --set, each with its default and its range:\n";

void print_help(void)
{
    const char *name, *fallback, *range, *help;
    fputs(usage, stdout);
    for (int k = 0; saamg_option_describe(k, &name, &fallback, &range, &help) == SAAMG_OK; k++)
        printf("  %s=%s  (%s)\n      %s\n", name, fallback, range, help);
}

bool has_word(int count, char **words, const char *word)
{
    for (int k = 0; k < count; k++)
        if (strcmp(words[k], word) == 0)
            return true;
    return false;
}

/* Ends the text at its first equals sign, and returns what followed, or NULL. */
static char *cut_at_equals(char *text)
{
    strsep(&text, "=");
    return text;
}

static int take_number(Job *job, const char *flag, const char *text, int low, int high, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < low || value > high)
        return FAIL(job, SAAMG_ERROR_ARGUMENT,
                    "%s must be a whole number from %d to %d, not \"%s\"", flag, low, high, text);
    *number = (int)value;
    return SAAMG_OK;
}

static int take_setting(Job *job, char *setting)
{
    const char *value = cut_at_equals(setting);
    if (!value)
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "--set takes KEY=VALUE, not \"%s\"", setting);
    TRY(job_check(job, saamg_options_set(job->options, setting, value)));
    if (strcmp(setting, "threads") != 0)
        return SAAMG_OK;
    return job_check(job, saamg_context_set_threads(job->context, (int)strtod(value, NULL)));
}

static int take_kind(Job *job, const char *text)
{
    static const char *const kinds[] = {[SAAMG_DEFINITE] = "definite",
                                        [SAAMG_INDEFINITE] = "indefinite",
                                        [SAAMG_GENERAL] = "general"};
    for (int kind = SAAMG_DEFINITE; kind <= SAAMG_GENERAL; kind++)
        if (strcmp(text, kinds[kind]) == 0) {
            job->arguments.kind = kind;
            return SAAMG_OK;
        }
    return FAIL(job, SAAMG_ERROR_ARGUMENT,
                "--kind must be definite, indefinite or general, not \"%s\"", text);
}

/* `value` is NULL if the command line ends with the flag. */
static int take_flag(Job *job, const char *flag, char *value)
{
    enum { RHS, GAPS, MULTIPLIERS, PATHS = 11, COUNT = PATHS, BLOCK, DIM, KIND, SET, FLAGS };
    enum { MASS = PATHS - 3 };
    static const char *const flags[FLAGS] = {"--rhs",   "--gaps",      "--multipliers", "--coords",
                                             "--dofs",  "--nullspace", "--constraints", "--out",
                                             "--mass",  "--geometric", "--start",       "--count",
                                             "--block", "--dim",       "--kind",        "--set"};
    Arguments *arguments = &job->arguments;
    const char **paths[PATHS] = {&arguments->rhs,         &arguments->gaps, &arguments->multipliers,
                                 &arguments->coords,      &arguments->dofs, &arguments->nullspace,
                                 &arguments->constraints, &arguments->out,  &arguments->mass,
                                 &arguments->geometric,   &arguments->start};
    int k = 0;
    while (k < FLAGS && strcmp(flag, flags[k]) != 0)
        k++;
    if (k == FLAGS)
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "unknown flag \"%s\"; see saamg --help", flag);
    if (job->finds_modes ? k <= MULTIPLIERS : k >= MASS && k <= COUNT)
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s is a flag of saamg %s", flag,
                    job->finds_modes ? "solve" : "modes");
    if (!value || !*value || strncmp(value, "--", 2) == 0)
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s needs a value; see saamg --help", flag);
    if (k == SET)
        return take_setting(job, value);
    if (k == KIND)
        return take_kind(job, value);
    if (k == COUNT)
        return take_number(job, flag, value, 1, INT_MAX, &arguments->count);
    if (k == BLOCK)
        return take_number(job, flag, value, 1, MAX_BLOCK, &arguments->block);
    if (k == DIM)
        return take_number(job, flag, value, 2, 3, &arguments->dim);
    if (*paths[k])
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s is given twice", flag);
    *paths[k] = value;
    return SAAMG_OK;
}

bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return world_max(stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
                     a.st_ino == b.st_ino);
}

static int protect_inputs(Job *job, const char *flag, const char *out)
{
    const Arguments *arguments = &job->arguments;
    const char *inputs[] = {arguments->matrix, arguments->rhs,       arguments->coords,
                            arguments->dofs,   arguments->nullspace, arguments->constraints,
                            arguments->gaps,   other_path(arguments)};
    for (size_t k = 0; k < sizeof inputs / sizeof *inputs; k++)
        if (inputs[k] && is_same_file(out, inputs[k]))
            return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s %s is the input %s; choose another name",
                        flag, out, inputs[k]);
    return SAAMG_OK;
}

/* A mistake in an output is found now, and not after a long solve. `path` may be NULL. */
static int check_output(Job *job, const char *flag, const char *path)
{
    if (!path)
        return SAAMG_OK;
    TRY(protect_inputs(job, flag, path));
    const char *ending = strrchr(path, '.');
    if (!ending || (strcmp(ending, ".mtx") != 0 && strcmp(ending, ".petsc") != 0))
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s %s: the name must end in .mtx or .petsc", flag,
                    path);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int cause = (int)world_max(access(dirname(copy), W_OK) == 0 ? 0 : errno);
    if (cause != 0)
        return FAIL(job, SAAMG_ERROR_FILE, "%s: cannot write in its folder: %s", path,
                    strerror(cause));
    return SAAMG_OK;
}

/* Neither file need exist yet. */
static bool is_same_output(const char *path, const char *other)
{
    char copies[2][PATH_MAX];
    snprintf(copies[0], PATH_MAX, "%s", path);
    snprintf(copies[1], PATH_MAX, "%s", other);
    bool has_same_name = strcmp(basename(copies[0]), basename(copies[1])) == 0;
    return is_same_file(path, other) ||
           (has_same_name && is_same_file(dirname(copies[0]), dirname(copies[1])));
}

static int check_outputs(Job *job)
{
    const char *out = job->arguments.out, *multipliers = job->arguments.multipliers;
    TRY(check_output(job, "--out", out));
    TRY(check_output(job, "--multipliers", multipliers));
    if (out && multipliers && is_same_output(out, multipliers))
        return FAIL(job, SAAMG_ERROR_ARGUMENT,
                    "--out %s and --multipliers %s are the same file; choose another name", out,
                    multipliers);
    return SAAMG_OK;
}

static int take_words(Job *job, int count, char **words)
{
    Arguments *arguments = &job->arguments;
    for (int k = 0; k < count; k++) {
        char *word = words[k];
        if (strcmp(word, "--json") == 0)
            continue;
        if (word[0] == '-') {
            char *value = cut_at_equals(word);
            TRY(take_flag(job, word, value || k + 1 == count ? value : words[++k]));
        } else if (arguments->matrix) {
            return FAIL(job, SAAMG_ERROR_ARGUMENT, "\"%s\" is a second matrix; %s", word,
                        job->finds_modes ? "a mass follows --mass" : "a load follows --rhs");
        } else {
            arguments->matrix = word;
        }
    }
    if (!arguments->matrix)
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s needs a matrix file; see saamg --help",
                    job->finds_modes ? "modes" : "solve");
    if (job->finds_modes && (!arguments->mass == !arguments->geometric || !arguments->count))
        return FAIL(job, SAAMG_ERROR_ARGUMENT,
                    "modes needs --count, and either --mass or --geometric; see saamg --help");
    if (!arguments->constraints && (arguments->gaps || arguments->multipliers))
        return FAIL(job, SAAMG_ERROR_ARGUMENT, "%s needs --constraints; see saamg --help",
                    arguments->gaps ? "--gaps" : "--multipliers");
    return SAAMG_OK;
}

int arguments_parse(Job *job, int count, char **words)
{
    job->arguments.json = has_word(count, words, "--json");
    int created = (int)world_max(saamg_options_create(job->context, &job->options));
    if (created != SAAMG_OK)
        return FAIL(job, created, "%s", saamg_status_text(created));
    TRY(take_words(job, count, words));
    return check_outputs(job);
}
