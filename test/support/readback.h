/* Checks on what the library reads from a file. All are collective over the world. */
#ifndef SUPPORT_READBACK_H
#define SUPPORT_READBACK_H

#include <stdint.h>

/* This rank's part of an uneven split, which leaves rank 0 of several without rows. */
int64_t share_of(int64_t rows);

/* The sum of the lower ranks' counts. */
int64_t sum_before(int64_t count);

void expect_size(const char *name, int64_t rows, int64_t columns);

/* The file holds this matrix. */
extern const double stiffness[4][4];
void expect_stiffness(const char *name, int block);

/* The file holds these very bits; `expected` is the whole table, column after column. */
void expect_table(const char *name, int64_t total, int columns, const double *expected);

/* Reading the file as a matrix fails with these words, and in little memory. */
void expect_refusal(const char *name, const char *words);

#endif
