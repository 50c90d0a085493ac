/* The two kinds of text file: Matrix Market, and numbers in columns with no banner. */
#ifndef IO_SYNTAX_H
#define IO_SYNTAX_H

#include "io/format.h"

typedef struct TextEntry {
    int64_t row, column; /* from 0 */
    double value;
    int64_t line;
} TextEntry;

bool market_recognise(const Lines *lines, Text first_line);

/* Goes on from the banner, which is the line last given. */
int market_read_header(Lines *lines, Text banner, Header *header);

/* Reads all the lines selected, as nothing else tells such a file's size. */
int columns_read_header(Lines *lines, Role role, int64_t unknowns, Header *header);

/* These parse the line last given. An array's line has no position, which stays as it is. The
 * value, by far the dearest part, is neither read nor checked unless `with_value`. */
int market_parse_entry(const Lines *lines, Text line, const Header *header, bool with_value,
                       TextEntry *entry);
int columns_parse_triplet(const Lines *lines, Text line, const Header *header, bool with_value,
                          TextEntry *entry);

/* Takes the next value off a table's line. */
int columns_parse_value(const Lines *lines, Text *line, const Header *header, double *value);

#endif
