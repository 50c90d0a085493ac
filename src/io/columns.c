/* Numbers in columns with no banner, as numpy, MATLAB and spreadsheets write them. Each line is a
 * row of a table or, in three columns of a matrix, a triplet. */
#include "io/syntax.h"
#include "io/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TRIPLET = 3, MOST_DIGITS = 15 /* of an index, so that a double holds it */ };

static bool is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

static const char *find(Text text, char c)
{
    return memchr(text.begin, c, (size_t)length_of(text));
}

static const char *skip_digits(const char *c, const char *end)
{
    while (c < end && is_digit(*c))
        c++;
    return c;
}

/* Takes the first field off the line, and gives it without its spaces and quotes. */
static Text next_field(Text *line, char separator)
{
    skip_spaces(line);
    Text field = {line->begin, line->begin};
    for (bool quoted = false; field.end < line->end; field.end++) {
        quoted ^= *field.end == '"';
        if (!quoted && (separator == ' ' ? is_space(*field.end) : *field.end == separator))
            break;
    }
    line->begin = field.end + (field.end < line->end);
    while (length_of(field) > 0 && is_space(field.end[-1]))
        field.end--;
    if (length_of(field) >= 2 && *field.begin == '"' && field.end[-1] == '"')
        return (Text){field.begin + 1, field.end - 1};
    return field;
}

static int64_t count_fields(Text line, char separator)
{
    int64_t count = 0;
    for (; !is_blank(line); count++)
        next_field(&line, separator);
    return count;
}

/* Beside semicolons, or between numbers that spaces part, a comma can only be a decimal one. */
static char separator_of(Text line)
{
    if (find(line, ';'))
        return ';';
    if (!find(line, ','))
        return ' ';
    while (!is_blank(line))
        if (count_fields(next_field(&line, ','), ' ') > 1)
            return ' ';
    return ',';
}

int columns_parse_value(const Lines *lines, Text *line, const Header *header, double *value)
{
    return parse_value(lines, next_field(line, header->separator), value);
}

/* Whether the digits stop short of the units, as in 1.2346e+05. */
static bool is_rounded(Text number)
{
    const char *point = find(number, '.');
    if (!point)
        return false;
    const char *letter = skip_digits(point + 1, number.end);
    char exponent[8] = {0};
    if (letter < number.end)
        memcpy(exponent, letter + 1, MIN((size_t)(number.end - letter - 1), sizeof exponent - 1));
    return strtol(exponent, NULL, 10) > letter - (point + 1);
}

static int parse_index(const Lines *lines, Text field, int64_t *index)
{
    *index = 0;
    if (length_of(field) == 0)
        return REFUSE_LINE(lines->source, lines->number, "an index is missing");
    if (length_of(field) <= MOST_DIGITS && skip_digits(field.begin, field.end) == field.end) {
        for (const char *c = field.begin; c < field.end; c++)
            *index = 10 * *index + (*c - '0');
        return SAAMG_OK;
    }
    double value;
    TRY(parse_value(lines, field, &value));
    if (value < 0 || value >= pow(10, MOST_DIGITS) || value != floor(value))
        return refuse_word(
            lines, field,
            "is no index; a matrix in three columns has a row, a column and a value on each line");
    if (is_rounded(field))
        return refuse_word(lines, field, "may be a rounded index; write it with all its digits");
    *index = (int64_t)value;
    return SAAMG_OK;
}

/* The position is as written. */
static int parse_triplet(const Lines *lines, Text line, const Header *header, bool with_value,
                         TextEntry *entry)
{
    TRY(parse_index(lines, next_field(&line, header->separator), &entry->row));
    TRY(parse_index(lines, next_field(&line, header->separator), &entry->column));
    return with_value ? columns_parse_value(lines, &line, header, &entry->value) : SAAMG_OK;
}

int columns_parse_triplet(const Lines *lines, Text line, const Header *header, bool with_value,
                          TextEntry *entry)
{
    TRY(parse_triplet(lines, line, header, with_value, entry));
    entry->row -= header->base;
    entry->column -= header->base;
    if (MIN(entry->row, entry->column) < 0 || entry->row >= header->rows ||
        entry->column >= header->columns)
        return REFUSE(lines->source, "the file changed while it was being read");
    return SAAMG_OK;
}

/* The third line of such a file has a type like RSA, and then the sizes. */
static int refuse_harwell_boeing(Lines *lines)
{
    Text line;
    for (int k = 0; k < 3; k++)
        TRY(lines_next(lines, &line));
    if (!line.begin)
        return SAAMG_OK;
    Text type = next_field(&line, ' '), size = next_field(&line, ' ');
    if (length_of(type) == 3 && is_one_of(type.begin[0], "RCPIQrcpiq") &&
        is_one_of(type.begin[1], "SUHZRsuhzr") && is_one_of(type.begin[2], "AEae") &&
        length_of(size) > 0 && is_digit(*size.begin))
        return REFUSE(
            lines->source,
            "this is a Harwell-Boeing file, which is not read; convert it to Matrix Market");
    return SAAMG_OK;
}

static bool starts_as_number(const Lines *lines, Text field)
{
    return length_of(field) == 0 || is_one_of(*field.begin, "0123456789+-.") ||
           word_is(lines, field, "nan") || word_is(lines, field, "inf");
}

/* A title, a comment or the columns' names: a line that starts with a word. But cells like n/a,2.5
 * are a row with a fault, which must not be passed over. */
static bool is_heading(const Lines *lines, Text line)
{
    char separator = separator_of(line);
    Text first = next_field(&line, separator);
    if (starts_as_number(lines, first))
        return false;
    if (separator == ' ' || is_one_of(*first.begin, "#%") || is_blank(line))
        return true;
    while (!is_blank(line))
        if (!starts_as_number(lines, next_field(&line, separator)))
            return true;
    return false;
}

/* Whether a heading is like "x,y". In prose, a space follows the comma. */
static bool names_two_columns(Text heading)
{
    const char *comma = find(heading, ',');
    return count_fields(heading, ',') == 2 && !is_space(comma[1]);
}

/* Finds the first line of numbers, whose columns all others must have. */
static int find_body(Lines *lines, Header *header)
{
    bool named = false;
    for (;;) {
        Text line;
        header->body = lines->at;
        header->lines_before = lines->number;
        TRY(lines_next(lines, &line));
        if (!line.begin)
            return REFUSE(lines->source,
                          "the file has neither a Matrix Market banner nor a line of numbers");
        if (is_blank(line))
            continue;
        if (is_heading(lines, line)) {
            named = names_two_columns(line);
            continue;
        }
        header->separator = separator_of(line);
        header->columns = count_fields(line, header->separator);
        if (header->columns == 2 && header->separator == ',' && !named)
            header->doubt = DOUBT_DECIMAL_COMMAS;
        if (header->columns == TRIPLET)
            header->doubt = DOUBT_TRIPLETS;
        lines_select(lines, header->body, lines->stop, header->lines_before);
        return SAAMG_OK;
    }
}

static int next_row(Lines *lines, const Header *header, Text *line)
{
    TRY(next_data_line(lines, line));
    if (!line->begin)
        return SAAMG_OK;
    TRY(require_whole(lines, *line));
    int64_t count = count_fields(*line, header->separator);
    if (count != header->columns)
        return REFUSE_LINE(lines->source, lines->number,
                           "the number of columns changes from %" PRId64 " to %" PRId64
                           "; look for empty cells, stray text and decimal commas",
                           header->columns, count);
    return SAAMG_OK;
}

/* Whether the line is like -12,5 or 1,25E+03. */
static bool may_have_decimal_comma(Text line)
{
    skip_spaces(&line);
    const char *comma = skip_digits(line.begin + is_one_of(*line.begin, "+-"), line.end);
    return line.end - comma > 1 && *comma == ',' && is_digit(comma[1]) && !find(line, '.');
}

/* Keeps the doubt only if this line is the triplet for its own row of a single column. */
static int weigh_triplet(const Lines *lines, Text line, Header *header, bool *has_value)
{
    double numbers[TRIPLET];
    for (int k = 0; k < TRIPLET; k++)
        TRY(columns_parse_value(lines, &line, header, &numbers[k]));
    if ((numbers[1] != 0 && numbers[1] != 1) || numbers[0] != numbers[1] + (double)header->rows)
        header->doubt = DOUBT_NONE;
    *has_value |= numbers[2] != 0;
    return SAAMG_OK;
}

static int survey_table(Lines *lines, Header *header)
{
    bool has_value = false;
    for (Text line;; header->rows++) {
        TRY(next_row(lines, header, &line));
        if (!line.begin)
            break;
        if (header->doubt == DOUBT_TRIPLETS)
            TRY(weigh_triplet(lines, line, header, &has_value));
        if (header->doubt == DOUBT_DECIMAL_COMMAS && !may_have_decimal_comma(line))
            header->doubt = DOUBT_NONE;
    }
    if (header->doubt == DOUBT_TRIPLETS && !has_value) /* but nodes along the x axis */
        header->doubt = DOUBT_NONE;
    header->entries = header->rows * header->columns;
    return SAAMG_OK;
}

/* What one pass over triplets finds. Indices are as written. */
typedef struct Survey {
    TextEntry first;
    int64_t last_row, last_column, line_of_last_column;
    int64_t line_of_zero; /* the first with an index of 0, or 0 */
    bool has_row_zero, has_origin;
} Survey;

static int survey_triplets(Lines *lines, Header *header, Survey *survey)
{
    TextEntry entry;
    *survey = (Survey){.last_column = -1};
    header->form = COLUMNS_TRIPLETS;
    for (Text line;; header->entries++) {
        TRY(next_row(lines, header, &line));
        if (!line.begin)
            return SAAMG_OK;
        TRY(parse_triplet(lines, line, header, header->entries == 0, &entry));
        if (header->entries == 0)
            survey->first = entry;
        survey->has_row_zero |= entry.row == 0;
        survey->has_origin |= entry.row == 0 && entry.column == 0;
        if (MIN(entry.row, entry.column) == 0 && survey->line_of_zero == 0)
            survey->line_of_zero = lines->number;
        if (entry.column > survey->last_column)
            survey->line_of_last_column = lines->number;
        survey->last_row = MAX(survey->last_row, entry.row);
        survey->last_column = MAX(survey->last_column, entry.column);
    }
}

/* Refuses a first line that may as well be a heading, or the size of `rows` by `columns`. */
static int check_first_triplet(const Source *source, const Header *header, TextEntry first,
                               int64_t rows, int64_t columns)
{
    int64_t line = header->lines_before + 1;
    if (first.row == rows && first.column == columns &&
        first.value == (double)(header->entries - 1))
        return REFUSE_LINE(source, line,
                           "this may be an entry, or the size of the matrix; remove a size, or "
                           "start the file with a Matrix Market banner");
    if (first.row == 0 && first.column == 1 && first.value == 2)
        return REFUSE_LINE(source, line,
                           "this may be an entry, or the numbers of the columns; put a header row "
                           "of words in their place, or another entry first");
    return SAAMG_OK;
}

/* The indices count from 0 if the file has `sign`, and may otherwise not be 0. */
static int choose_base(const Source *source, Header *header, const Survey *survey, bool has_sign,
                       const char *sign)
{
    header->base = has_sign ? 0 : 1;
    if (!has_sign && survey->line_of_zero > 0)
        return REFUSE_LINE(source, survey->line_of_zero,
                           "an index is 0, but there is no %s; count all rows and columns from 0, "
                           "or all from 1",
                           sign);
    return SAAMG_OK;
}

/* A stiffness matrix has its first and last diagonal entries, which give the base and the size. */
static int measure_matrix(Lines *lines, Header *header)
{
    const Source *source = lines->source;
    Survey survey;
    TRY(survey_triplets(lines, header, &survey));
    int64_t largest = MAX(survey.last_row, survey.last_column);
    TRY(check_first_triplet(source, header, survey.first, largest, largest));
    if (header->entries == TRIPLET)
        return REFUSE(source, "three lines of three numbers may be triplets or a dense matrix; "
                              "write a Matrix Market file, whose banner says which");
    TRY(choose_base(source, header, &survey, survey.has_origin, "entry (0, 0)"));
    header->rows = header->columns = largest + 1 - header->base;
    return SAAMG_OK;
}

/* Constraints have entries in their first and last rows, but not in every column. */
static int measure_constraints(Lines *lines, int64_t unknowns, Header *header)
{
    const Source *source = lines->source;
    Survey survey;
    if (unknowns == TRIPLET)
        return REFUSE(source, "lines of three numbers may be triplets or constraints on three "
                              "unknowns; write a Matrix Market file, whose banner says which");
    TRY(survey_triplets(lines, header, &survey));
    TRY(check_first_triplet(source, header, survey.first, survey.last_row, unknowns));
    TRY(choose_base(source, header, &survey, survey.has_row_zero, "row 0"));
    if (survey.last_column - header->base >= unknowns)
        return REFUSE_LINE(source, survey.line_of_last_column,
                           "column %" PRId64 " is outside %d to %" PRId64 ", the unknowns",
                           survey.last_column, header->base, unknowns - 1 + header->base);
    header->rows = survey.last_row + 1 - header->base;
    header->columns = unknowns;
    return SAAMG_OK;
}

int columns_read_header(Lines *lines, Role role, int64_t unknowns, Header *header)
{
    int64_t start = lines->at;
    TRY(refuse_harwell_boeing(lines));
    lines_select(lines, start, lines->stop, 0);
    *header = (Header){COLUMNS_TABLE};
    TRY(find_body(lines, header));
    if (header->columns == TRIPLET && role == AS_MATRIX)
        return measure_matrix(lines, header);
    if (header->columns == TRIPLET && role == AS_CONSTRAINTS)
        return measure_constraints(lines, unknowns, header);
    return survey_table(lines, header);
}
