/* The saamg command; docs/command.md is its manual. */
#include "arguments.h"
#include "commands.h"
#include "report.h"
#include "world.h"

#include <stdio.h>
#include <string.h>

enum { EXIT_SOLVED, EXIT_NOT_SOLVED, EXIT_BAD_INPUT };

static int exit_status(int status)
{
    switch (status) {
    case SAAMG_OK:
        return EXIT_SOLVED;
    case SAAMG_NOT_CONVERGED:
    case SAAMG_STOPPED:
    case SAAMG_ERROR_INDEFINITE:
    case SAAMG_ERROR_SINGULAR:
    case SAAMG_ERROR_MEMORY:
    case SAAMG_ERROR_DEVICE:
    case SAAMG_ERROR_MPI:
        return EXIT_NOT_SOLVED;
    default:
        return EXIT_BAD_INPUT;
    }
}

static int list_devices(saamg_context *context)
{
    int count;
    TRY(saamg_device_count(context, &count));
    if (count == 0)
        puts("This host has no OpenCL device");
    for (int k = 0; k < count; k++) {
        const char *text;
        TRY(saamg_device_describe(context, k, &text));
        printf("%d: %s\n", k, text);
    }
    return SAAMG_OK;
}

static bool asks_for_help(int count, char **words)
{
    return has_word(count, words, "--help") || has_word(count, words, "-h");
}

/* Everything but `solve` and `modes` is the work of one rank. */
static int run_alone(saamg_context *context, int count, char **words)
{
    int status = SAAMG_OK;
    if (asks_for_help(count, words)) {
        print_help();
    } else if (count == 1 && strcmp(words[0], "--version") == 0) {
        printf("saamg %s\n", saamg_version());
    } else if (count == 1 && strcmp(words[0], "devices") == 0) {
        status = list_devices(context);
        if (status != SAAMG_OK)
            report_error(saamg_context_message(context));
    } else {
        status = SAAMG_ERROR_ARGUMENT;
        report_error("expected \"solve K ...\", \"modes K ...\", \"devices\" or \"--version\"; see "
                     "saamg --help");
    }
    return status;
}

static int run(saamg_context *context, int count, char **words)
{
    int status = SAAMG_OK;
    const char *command = count > 0 && !asks_for_help(count, words) ? words[0] : "";
    if (strcmp(command, "solve") == 0)
        status = solve_command(context, count - 1, words + 1);
    else if (strcmp(command, "modes") == 0)
        status = modes_command(context, count - 1, words + 1);
    else if (world_rank() == 0)
        status = run_alone(context, count, words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report_error("cannot write to standard output");
        status = SAAMG_ERROR_FILE;
    }
    return status;
}

int main(int argc, char **argv)
{
    saamg_context *context;
    int status = world_open(&argc, &argv, &context);
    if (status == SAAMG_OK)
        status = run(context, argc - 1, argv + 1);
    else if (world_rank() == 0)
        report_error(saamg_status_text(status));
    int result = (int)world_max(exit_status(status));
    world_close(context);
    return result;
}
