/* Each rank parses the lines that start in its own part of the bytes, and sends the entries to the
 * owners of their rows, a batch at a time. Going through the file more than once, to count and then
 * to fill, leaves no rank with more than the final arrays and a batch from each of the others. */
#include "base/idmap.h"
#include "comm/route.h"
#include "io/syntax.h"
#include "io/words.h"

#include <stdlib.h>
#include <string.h>

enum { BATCH = 1 << 15 };

/* This rank's part of the file. */
typedef struct FilePart {
    const Source *source;
    const Header *header;
    const Layout *rows;
    Lines lines;
    Text line; /* what is left of the one last given */
    int64_t start, stop, lines_before;
    Layout entries;
    int64_t batches; /* of the rank that has most */
    TextEntry *batch;
    int *owner;
} FilePart;

typedef enum Cargo {
    POSITIONS,    /* every entry, without its value */
    VALUES,       /* every entry */
    BOTH_HALVES,  /* every entry, and the mirror images of those off the diagonal */
    NONZEROS,     /* those that are not zero, with their mirror images if the file is symmetric */
    UPPER_MIRRORS /* the mirror images of the entries above the diagonal, without values */
} Cargo;

/* Takes an entry of one of this rank's rows, which it counts from this rank's first. */
typedef int (*Take)(const FilePart *part, TextEntry entry, void *data);

/* The first line that is not blank. */
static int first_line(Lines *lines, Text *line)
{
    do {
        TRY(lines_next(lines, line));
        if (!line->begin)
            return REFUSE(lines->source, "the file is blank");
        skip_spaces(line);
    } while (length_of(*line) == 0);
    if (memchr(line->begin, '\0', (size_t)length_of(*line)))
        return REFUSE(lines->source, "this is neither PETSc binary nor text in ASCII or UTF-8; "
                                     "unpack an archive, or save the file as plain text");
    if (memchr(line->begin, '\r', (size_t)MAX(length_of(*line) - 2, 0)))
        return REFUSE_LINE(lines->source, lines->number, "lines must end with LF or CRLF, not CR");
    return SAAMG_OK;
}

int text_read_header(const Source *source, const unsigned char *start, Role role, int64_t unknowns,
                     Header *header)
{
    static const unsigned char byte_order_mark[] = {0xef, 0xbb, 0xbf};
    SCOPED Pool scratch = {source->env};
    Lines lines;
    Text line;
    int64_t at =
        memcmp(start, byte_order_mark, sizeof byte_order_mark) == 0 ? sizeof byte_order_mark : 0;
    TRY(lines_create(&lines, &scratch, source));
    lines_select(&lines, at, source->bytes, 0);
    TRY(first_line(&lines, &line));
    if (market_recognise(&lines, line))
        return market_read_header(&lines, line, header);
    lines_select(&lines, at, source->bytes, 0);
    return columns_read_header(&lines, role, unknowns, header);
}

static int count_lines(FilePart *part, int64_t *entries)
{
    const Comm *comm = part->source->comm;
    int64_t body = part->header->body, end = part->source->bytes;
    int64_t share = (end - body + comm->size - 1) / comm->size;
    part->stop = MIN(body + share * (comm->rank + 1), end);
    lines_select(&part->lines, MIN(body + share * comm->rank, end), part->stop, 0);
    if (comm->rank > 0)
        TRY(lines_align(&part->lines));
    part->start = part->lines.at;
    part->lines.number = 0;
    int64_t per_line = part->header->form == COLUMNS_TABLE ? part->header->columns : 1;
    for (*entries = 0;; *entries += per_line) {
        Text line;
        TRY(next_data_line(&part->lines, &line));
        if (!line.begin)
            return SAAMG_OK;
    }
}

static int part_create(FilePart *part, Pool *pool, const Source *source, const Header *header,
                       const Layout *rows)
{
    Comm *comm = source->comm;
    Layout lines;
    int64_t entries;
    *part = (FilePart){source, header, rows};
    TRY(lines_create(&part->lines, pool, source));
    TRY(count_lines(part, &entries));
    TRY(layout_create(&lines, pool, comm, part->lines.number));
    TRY(layout_create(&part->entries, pool, comm, entries));
    part->lines_before = header->lines_before + lines.first;
    if (part->entries.total < header->entries)
        return REFUSE_LINE(source, header->size_line,
                           "the header promises %" PRId64 " entries, one a line, but the file ends "
                           "after %" PRId64,
                           header->entries, part->entries.total);
    part->batches = (entries + BATCH - 1) / BATCH;
    TRY(comm_reduce_integers(comm, REDUCE_MAX, 1, &part->batches));
    TRY(NEW(pool, part->batch, 2 * MIN(entries, BATCH)));
    return NEW(pool, part->owner, 2 * MIN(entries, BATCH));
}

/* Moves `steps` entries on in an array, which goes column by column, from the diagonal down if it
 * is symmetric. */
static void advance(const Header *header, int64_t steps, TextEntry *entry)
{
    entry->row += steps;
    while (entry->row >= header->rows && entry->column < header->columns) {
        entry->column++;
        entry->row -= header->rows - (header->symmetric ? entry->column : 0);
    }
}

static int refuse_change(const FilePart *part)
{
    return REFUSE(part->source, "the file changed while it was being read");
}

static int next_line(FilePart *part)
{
    TRY(next_data_line(&part->lines, &part->line));
    return part->line.begin ? require_whole(&part->lines, part->line) : refuse_change(part);
}

/* A table goes row by row, and each is a line. */
static int parse_cell(FilePart *part, int64_t k, bool with_value, TextEntry *entry)
{
    entry->row = (part->entries.first + k) / part->header->columns;
    entry->column = k % part->header->columns;
    if (entry->column == 0)
        TRY(next_line(part));
    return with_value ? columns_parse_value(&part->lines, &part->line, part->header, &entry->value)
                      : SAAMG_OK;
}

static int parse_line(FilePart *part, bool with_value, TextEntry *entry)
{
    TRY(next_line(part));
    if (part->header->form == COLUMNS_TRIPLETS)
        return columns_parse_triplet(&part->lines, part->line, part->header, with_value, entry);
    return market_parse_entry(&part->lines, part->line, part->header, with_value, entry);
}

/* Parses this rank's entry number k. */
static int parse_next(FilePart *part, int64_t k, Cargo cargo, TextEntry *entry)
{
    const Header *header = part->header;
    bool with_value = cargo != POSITIONS && cargo != UPPER_MIRRORS;
    TRY(header->form == COLUMNS_TABLE ? parse_cell(part, k, with_value, entry)
                                      : parse_line(part, with_value, entry));
    entry->line = part->lines.number;
    if (part->entries.first + k >= header->entries)
        return REFUSE_LINE(part->source, entry->line,
                           "the file has %" PRId64 " entries, but line %" PRId64
                           " promises only %" PRId64,
                           part->entries.total, header->size_line, header->entries);
    if (header->form == MARKET_ARRAY)
        advance(header, k == 0 ? part->entries.first : 1, entry);
    return SAAMG_OK;
}

static int send_batch(const FilePart *part, int64_t count, Take take, void *data)
{
    SCOPED Pool scratch = {part->source->env};
    Route route;
    void *delivered;
    for (int64_t k = 0; k < count; k++)
        part->owner[k] = layout_owner(part->rows, part->batch[k].row);
    TRY(route_deliver(&route, &scratch, part->source->comm, count, part->owner, sizeof *part->batch,
                      part->batch, &delivered));
    TextEntry *arrivals = delivered;
    for (int64_t k = 0; k < route.arrivals; k++) {
        arrivals[k].row -= part->rows->first;
        TRY(take(part, arrivals[k], data));
    }
    return SAAMG_OK;
}

/* Collective. Goes through the file once. */
static int deliver(FilePart *part, Cargo cargo, Take take, void *data)
{
    TextEntry entry = {0};
    bool has_mirrors = cargo == BOTH_HALVES || (cargo == NONZEROS && part->header->symmetric);
    lines_select(&part->lines, part->start, part->stop, part->lines_before);
    for (int64_t first = 0; first < part->batches * BATCH; first += BATCH) {
        int64_t count = 0;
        for (int64_t k = first; k < MIN(first + BATCH, part->entries.count); k++) {
            TRY(parse_next(part, k, cargo, &entry));
            if (cargo == NONZEROS && entry.value == 0)
                continue;
            if (cargo != UPPER_MIRRORS)
                part->batch[count++] = entry;
            if ((has_mirrors && entry.row != entry.column) ||
                (cargo == UPPER_MIRRORS && entry.row < entry.column))
                part->batch[count++] =
                    (TextEntry){entry.column, entry.row, entry.value, entry.line};
        }
        TRY(send_batch(part, count, take, data));
    }
    return SAAMG_OK;
}

static int add_to_table(const FilePart *part, TextEntry entry, void *data)
{
    double *value = (double *)data + entry.column * part->rows->count + entry.row;
    /* A sum would lose the sign of a zero. */
    *value = *value == 0 ? entry.value : *value + entry.value;
    return SAAMG_OK;
}

typedef struct CsrFilling {
    CsrArrays *csr;
    int64_t *next; /* [rows] the place of each row's next entry */
    int64_t filled;
    int64_t halves[2]; /* whether there are entries below the diagonal, and above it */
    int64_t *sorted;   /* the columns, in ascending order within each row */
} CsrFilling;

static int count_entry(const FilePart *part, TextEntry entry, void *data)
{
    CsrFilling *filling = data;
    int64_t row = part->rows->first + entry.row;
    filling->csr->offsets[entry.row + 1]++;
    if (row != entry.column)
        filling->halves[row < entry.column] = true;
    return SAAMG_OK;
}

static int place_entry(const FilePart *part, TextEntry entry, void *data)
{
    CsrFilling *filling = data;
    int64_t k = filling->next[entry.row]++;
    if (k == filling->csr->offsets[entry.row + 1] - 1)
        return refuse_change(part);
    csr_arrays_set_column(filling->csr, k, entry.column + 1);
    filling->csr->values[k] = entry.value;
    filling->filled++;
    return SAAMG_OK;
}

static int refuse_if_stored(const FilePart *part, TextEntry mirror, void *data)
{
    const CsrFilling *filling = data;
    const int64_t *offset = &filling->csr->offsets[mirror.row];
    int64_t row = part->rows->first + mirror.row + 1, column = mirror.column + 1;
    if (bsearch(&column, filling->sorted + offset[0] - 1, (size_t)(offset[1] - offset[0]),
                sizeof column, compare_int64))
        return REFUSE_LINE(part->source, mirror.line,
                           "the file is symmetric, yet lists both (%" PRId64 ", %" PRId64
                           ") and (%" PRId64 ", %" PRId64
                           "); keep one of each such pair, or write \"general\" in the banner",
                           column, row, row, column);
    return SAAMG_OK;
}

/* Collective. In a symmetric file, an entry that came with its mirror image would count twice. */
static int check_pairs(FilePart *part, CsrFilling *filling)
{
    SCOPED Pool scratch = {part->source->env};
    const CsrArrays *csr = filling->csr;
    TRY(comm_reduce_integers(part->source->comm, REDUCE_MAX, 2, filling->halves));
    if (!filling->halves[0] || !filling->halves[1])
        return SAAMG_OK;
    TRY(NEW(&scratch, filling->sorted, filling->filled));
    for (int64_t k = 0; k < filling->filled; k++)
        filling->sorted[k] = csr_arrays_column(csr, k);
    for (int64_t i = 0; i < csr->rows; i++)
        qsort(filling->sorted + csr->offsets[i] - 1,
              (size_t)(csr->offsets[i + 1] - csr->offsets[i]), sizeof(int64_t), compare_int64);
    return deliver(part, UPPER_MIRRORS, refuse_if_stored, filling);
}

/* The cargo is VALUES or NONZEROS. */
static int fill_rows(FilePart *part, Cargo cargo, Pool *pool, CsrArrays *csr)
{
    SCOPED Pool scratch = {part->source->env};
    CsrFilling filling = {csr};
    TRY(csr_arrays_begin(csr, pool, part->header, part->rows->count));
    TRY(deliver(part, cargo == VALUES ? POSITIONS : cargo, count_entry, &filling));
    TRY(csr_arrays_allocate(csr, pool));
    TRY(NEW(&scratch, filling.next, csr->rows));
    for (int64_t i = 0; i < csr->rows; i++)
        filling.next[i] = csr->offsets[i] - 1;
    TRY(deliver(part, cargo, place_entry, &filling));
    if (filling.filled != csr->offsets[csr->rows] - 1)
        return refuse_change(part);
    return part->header->symmetric && cargo == VALUES ? check_pairs(part, &filling) : SAAMG_OK;
}

/* Collective. check_pairs, for a reader that mirrors the entries itself. */
static int check_before_mirroring(FilePart *part)
{
    SCOPED Pool scratch = {part->source->env};
    CsrArrays stored;
    bool may_have_pairs = part->header->symmetric && part->header->form == MARKET_COORDINATE;
    return may_have_pairs ? fill_rows(part, VALUES, &scratch, &stored) : SAAMG_OK;
}

int text_read_sparse(const Source *source, const Header *header, const Layout *rows, Pool *pool,
                     CsrArrays *csr)
{
    SCOPED Pool scratch = {source->env};
    FilePart part;
    TRY(part_create(&part, &scratch, source, header, rows));
    return fill_rows(&part, VALUES, pool, csr);
}

int text_read_nonzeros(const Source *source, const Header *header, const Layout *rows, Pool *pool,
                       CsrArrays *csr)
{
    SCOPED Pool scratch = {source->env};
    FilePart part;
    TRY(part_create(&part, &scratch, source, header, rows));
    TRY(check_before_mirroring(&part));
    TRY(fill_rows(&part, NONZEROS, pool, csr));
    csr->format &= ~SAAMG_TRIANGLE;
    return SAAMG_OK;
}

int text_read_dense(const Source *source, const Header *header, const Layout *rows, double *values)
{
    SCOPED Pool scratch = {source->env};
    FilePart part;
    TRY(part_create(&part, &scratch, source, header, rows));
    TRY(check_before_mirroring(&part));
    return deliver(&part, header->symmetric ? BOTH_HALVES : VALUES, add_to_table, values);
}
