/* The command line. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "job.h"

bool has_word(int count, char **words, const char *word);

/* Collective. Fills the job's arguments and options from the words that follow "solve". The words
 * are cut at their equals signs. */
int arguments_parse(Job *job, int count, char **words);

void print_help(void);

/* Collective. Whether both paths lead to one file, however they are spelt. */
bool is_same_file(const char *path, const char *other);

#endif
