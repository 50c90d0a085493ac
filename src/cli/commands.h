/* The commands that all ranks run. Each takes the words after its name, and returns a saamg_status.
 */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include <saamg.h>

int solve_command(saamg_context *context, int count, char **words);
int modes_command(saamg_context *context, int count, char **words);

#endif
