#include "arguments.h"

#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_MODES = 10000 };

static const char usage[] = "usage: structures beam|dam|lbeam --div N [--matrix-free] "
                            "[--modes N] [--vtk FILE.vtk] [--set KEY=VALUE]... [--json]";

static _Noreturn void help(void)
{
    if (world.rank == 0)
        puts(usage);
    world_close();
    exit(EXIT_SUCCESS);
}

static const Structure *find_structure(const char *name)
{
    const Structure *const all[] = {&beam, &dam, &lbeam, NULL};
    for (int k = 0; all[k]; k++)
        if (strcmp(name, all[k]->name) == 0)
            return all[k];
    quit(EXIT_USAGE, "there is no structure \"%s\"\n%s", name, usage);
}

static int parse_count(const char *flag, const char *text, int most)
{
    char *rest;
    long count = strtol(text, &rest, 10);
    if (*rest || count < 1 || count > most)
        quit(EXIT_USAGE, "%s must be a whole number from 1 to %d, not \"%s\"", flag, most, text);
    return (int)count;
}

static const char *parse_vtk(const char *path)
{
    const char *ending = strrchr(path, '.');
    if (!ending || strcmp(ending, ".vtk") != 0)
        quit(EXIT_USAGE, "%s must end in .vtk, by which ParaView knows its format", path);
    return path;
}

static void set_option(saamg_options *options, char *setting)
{
    char *equals = strchr(setting, '=');
    if (!equals)
        quit(EXIT_USAGE, "--set needs KEY=VALUE, not \"%s\"", setting);
    *equals = '\0';
    check(saamg_options_set(options, setting, equals + 1));
    if (strcmp(setting, "threads") == 0)
        check(saamg_context_set_threads(world.context, (int)strtod(equals + 1, NULL)));
}

Arguments arguments_parse(int argc, char **argv)
{
    Arguments arguments = {.storage = SAAMG_ASSEMBLED};
    const char *div = NULL;
    if (argc == 2 && strcmp(argv[1], "--help") == 0)
        help();
    check_local(saamg_options_create(world.context, &arguments.options));
    for (int k = 1; k < argc; k++) {
        const char *word = argv[k];
        bool has_value = k + 1 < argc;
        if (strcmp(word, "--json") == 0)
            arguments.json = true;
        else if (strcmp(word, "--matrix-free") == 0)
            arguments.storage = SAAMG_MATRIX_FREE;
        else if (strcmp(word, "--div") == 0 && has_value)
            div = argv[++k];
        else if (strcmp(word, "--modes") == 0 && has_value)
            arguments.modes = parse_count(word, argv[++k], MOST_MODES);
        else if (strcmp(word, "--vtk") == 0 && has_value)
            arguments.vtk = parse_vtk(argv[++k]);
        else if (strcmp(word, "--set") == 0 && has_value)
            set_option(arguments.options, argv[++k]);
        else if (*word != '-' && !arguments.structure)
            arguments.structure = find_structure(word);
        else
            quit(EXIT_USAGE, "\"%s\" is unknown, or lacks its value\n%s", word, usage);
    }
    if (!arguments.structure || !div)
        quit(EXIT_USAGE, "a structure and --div are needed\n%s", usage);
    arguments.div = parse_count("--div", div, arguments.structure->finest);
    return arguments;
}
