/* The words and numbers on a line of a text file. `lines` has last given that line. */
#ifndef IO_WORDS_H
#define IO_WORDS_H

#include "io/source.h"

static inline bool is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline ptrdiff_t length_of(Text text)
{
    return text.end - text.begin;
}

static inline void skip_spaces(Text *line)
{
    while (line->begin < line->end && is_space(*line->begin))
        line->begin++;
}

/* Whether there is nothing but spaces and separators, as in a spreadsheet's empty cells. */
static inline bool is_blank(Text text)
{
    while (text.begin < text.end &&
           (is_space(*text.begin) || *text.begin == ',' || *text.begin == ';'))
        text.begin++;
    return text.begin == text.end;
}

/* Like lines_next, but passes over comments and blank lines. */
int next_data_line(Lines *lines, Text *line);

/* Fails if the line was too long to be given whole. */
static inline int require_whole(const Lines *lines, Text line)
{
    if (length_of(line) == LONGEST_LINE)
        return REFUSE_LINE(lines->source, lines->number,
                           "the line is longer than %d bytes, which only a comment may be",
                           LONGEST_LINE - 1);
    return SAAMG_OK;
}

/* In any letter case. */
bool word_is(const Lines *lines, Text word, const char *known);

/* Fails with the word, made fit to print, and a complaint about it. */
int refuse_word(const Lines *lines, Text word, const char *complaint);

/* Likewise, but a comma in the word is the greater fault. */
int refuse_number(const Lines *lines, Text word, const char *complaint);

/* A finite decimal number, as C or Fortran writes it. */
int parse_value(const Lines *lines, Text word, double *value);

#endif
