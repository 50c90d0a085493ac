/* The lines of a Matrix Market file. */
#include "io/syntax.h"
#include "io/words.h"

enum { MOST_DIGITS = 18 };

/* Takes the first word off the line. It is empty if only spaces or a comment are left. */
static inline Text next_word(Text *line)
{
    skip_spaces(line);
    if (line->begin < line->end && *line->begin == '%')
        line->begin = line->end;
    Text word = {line->begin, line->begin};
    while (word.end < line->end && !is_space(*word.end))
        word.end++;
    line->begin = word.end;
    return word;
}

static inline int parse_count(const Lines *lines, Text *line, const char *what, int64_t *count)
{
    Text word = next_word(line);
    if (length_of(word) == 0)
        return REFUSE_LINE(lines->source, lines->number, "the %s is missing", what);
    *count = 0;
    for (const char *c = word.begin; c < word.end; c++) {
        if (!is_digit(*c))
            return refuse_number(lines, word, "is not a whole number without a sign");
        if (c - word.begin == MOST_DIGITS)
            return refuse_word(lines, word, "is too large");
        *count = 10 * *count + (*c - '0');
    }
    return SAAMG_OK;
}

static inline int parse_index(const Lines *lines, Text *line, const char *what, int64_t size,
                              int64_t *index)
{
    TRY(parse_count(lines, line, what, index));
    if (*index < 1 || *index > size)
        return REFUSE_LINE(lines->source, lines->number, "%s %" PRId64 " is outside 1 to %" PRId64,
                           what, *index, size);
    --*index;
    return SAAMG_OK;
}

static int require_end(const Lines *lines, Text line, const char *complaint)
{
    Text word = next_word(&line);
    return length_of(word) == 0 ? SAAMG_OK : refuse_word(lines, word, complaint);
}

int market_parse_entry(const Lines *lines, Text line, const Header *header, bool with_value,
                       TextEntry *entry)
{
    if (header->form == MARKET_COORDINATE) {
        TRY(parse_index(lines, &line, "row", header->rows, &entry->row));
        TRY(parse_index(lines, &line, "column", header->columns, &entry->column));
    }
    if (!with_value)
        return SAAMG_OK;
    TRY(parse_value(lines, next_word(&line), &entry->value));
    return require_end(lines, line, "follows the value; a line holds one real entry");
}

/* Finds the line's next word among the `known`, which end with NULL. */
static int parse_keyword(const Lines *lines, Text *line, const char *const *known,
                         const char *complaint, int *index)
{
    Text word = next_word(line);
    if (length_of(word) == 0)
        return REFUSE_LINE(lines->source, lines->number,
                           "the banner is not complete; it is like \"%%%%MatrixMarket matrix "
                           "coordinate real general\"");
    for (*index = 0; known[*index]; ++*index)
        if (word_is(lines, word, known[*index]))
            return SAAMG_OK;
    return refuse_word(lines, word, complaint);
}

/* Takes the banner's first word off the line, however many per cent signs it has. */
static Text take_marker(Text *line)
{
    while (line->begin < line->end && *line->begin == '%')
        line->begin++;
    return next_word(line);
}

bool market_recognise(const Lines *lines, Text first_line)
{
    return word_is(lines, take_marker(&first_line), "MatrixMarket");
}

static int parse_banner(const Lines *lines, Text line, Header *header)
{
    static const char *const objects[] = {"matrix", NULL};
    static const char *const forms[] = {"coordinate", "array", NULL};
    static const char *const fields[] = {"real", "integer", "double", "unsigned-integer", NULL};
    static const char *const symmetries[] = {"general", "symmetric", NULL};
    take_marker(&line);
    int unused, form, symmetry;
    TRY(parse_keyword(lines, &line, objects, "is not read; the object must be matrix", &unused));
    TRY(parse_keyword(lines, &line, forms, "is not read; the form must be coordinate or array",
                      &form));
    TRY(parse_keyword(lines, &line, fields, "is not read; the values must be real or integer",
                      &unused));
    TRY(parse_keyword(lines, &line, symmetries,
                      "is not read; the symmetry must be general or symmetric", &symmetry));
    *header = (Header){.form = form == 0 ? MARKET_COORDINATE : MARKET_ARRAY, .symmetric = symmetry};
    return require_end(lines, line, "follows the four words of the banner");
}

static int parse_size(const Lines *lines, Text line, Header *header)
{
    const Source *source = lines->source;
    bool array = header->form == MARKET_ARRAY;
    header->size_line = header->lines_before = lines->number;
    header->body = lines->at;
    TRY(require_whole(lines, line));
    TRY(parse_count(lines, &line, "number of rows", &header->rows));
    TRY(parse_count(lines, &line, "number of columns", &header->columns));
    if (!array)
        TRY(parse_count(lines, &line, "number of entries", &header->entries));
    TRY(require_end(lines, line,
                    array ? "follows the rows and columns, which are all of an array's size"
                          : "follows the numbers of rows, columns and entries"));
    if (header->symmetric && header->rows != header->columns)
        return REFUSE_LINE(source, lines->number,
                           "a symmetric matrix must be square, not %" PRId64 " by %" PRId64,
                           header->rows, header->columns);

    double rows = (double)header->rows, entries = (double)header->entries;
    if (array)
        entries = header->symmetric ? rows * (rows + 1) / 2 : rows * (double)header->columns;
    double shortest_line = array ? sizeof "1" : sizeof "1 1 1";
    if (entries * shortest_line - 1 > (double)(source->bytes - header->body))
        return REFUSE_LINE(source, lines->number,
                           "the header promises %.0f entries, but only %" PRId64 " bytes follow",
                           entries, source->bytes - header->body);
    header->entries = (int64_t)entries;
    return SAAMG_OK;
}

int market_read_header(Lines *lines, Text banner, Header *header)
{
    Text line;
    TRY(parse_banner(lines, banner, header));
    TRY(next_data_line(lines, &line));
    if (!line.begin)
        return REFUSE_LINE(lines->source, lines->number,
                           "the file ends before the line with its size");
    return parse_size(lines, line, header);
}
