#include "io/words.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_QUOTE = 40, LONGEST_NUMBER = 1024 };

int next_data_line(Lines *lines, Text *line)
{
    for (;;) {
        TRY(lines_next(lines, line));
        if (!line->begin)
            return SAAMG_OK;
        Text rest = *line;
        skip_spaces(&rest);
        bool comment = length_of(rest) > 0 && (*rest.begin == '%' || *rest.begin == '#');
        if (!comment && (!is_blank(rest) || length_of(*line) == LONGEST_LINE))
            return SAAMG_OK;
    }
}

bool word_is(const Lines *lines, Text word, const char *known)
{
    size_t length = strlen(known);
    return (size_t)length_of(word) == length &&
           strncasecmp_l(word.begin, known, length, lines->source->env->c_locale) == 0;
}

int refuse_word(const Lines *lines, Text word, const char *complaint)
{
    char quote[LONGEST_QUOTE + 1] = {0};
    for (int k = 0; k < MIN(length_of(word), LONGEST_QUOTE); k++)
        quote[k] = (char)(word.begin[k] >= ' ' && word.begin[k] <= '~' ? word.begin[k] : '?');
    return REFUSE_LINE(lines->source, lines->number, "\"%s\" %s", quote, complaint);
}

int refuse_number(const Lines *lines, Text word, const char *complaint)
{
    if (memchr(word.begin, ',', (size_t)length_of(word)))
        complaint = "has a comma; write a decimal point, not a decimal comma, and put spaces "
                    "between numbers";
    return refuse_word(lines, word, complaint);
}

/* Fortran writes D for the exponent's letter, and no letter before three digits: 0.1-100. */
int parse_value(const Lines *lines, Text word, double *value)
{
    if (length_of(word) == 0)
        return REFUSE_LINE(lines->source, lines->number, "the value is missing");
    if (length_of(word) > LONGEST_NUMBER)
        return refuse_word(lines, word, "is too long for a number");
    char text[LONGEST_NUMBER + 2], *to = text, *end;
    bool decimal = true, point = false;
    for (const char *c = word.begin; c < word.end; c++) {
        if (point && word.end - c == 4 && (*c == '+' || *c == '-') && is_digit(c[-1]))
            *to++ = 'e';
        point = point || *c == '.';
        decimal = decimal && *c != 'x' && *c != 'X';
        *to++ = (char)(*c == 'D' || *c == 'd' ? 'e' : *c);
    }
    *to = '\0';
    *value = env_parse(lines->source->env, text, &end);
    if (end != to || !decimal)
        return refuse_number(lines, word, "is not a number");
    return isfinite(*value) ? SAAMG_OK : refuse_word(lines, word, "is not a finite number");
}
