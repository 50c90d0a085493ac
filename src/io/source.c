#include "io/source.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { LONGEST_NAME = 200, BUFFER_BYTES = 1 << 16 };

const char *path_for_message(const char *path)
{
    size_t length = strlen(path);
    return length > LONGEST_NAME ? path + length - LONGEST_NAME : path;
}

void source_record(const Source *source, int64_t line, const char *format, ...)
{
    char cause[MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    env_format_list(source->env, cause, sizeof cause, format, values);
    va_end(values);
    if (line > 0)
        env_record(source->env, SAAMG_ERROR_FILE, "%s, line %" PRId64 ": %s", source->name, line,
                   cause);
    else
        env_record(source->env, SAAMG_ERROR_FILE, "%s: %s", source->name, cause);
}

static void close_source(void *object)
{
    const Source *source = object;
    if (source->file)
        gzclose(source->file);
}

/* Fails if zlib has. */
static int check_stream(const Source *source)
{
    int error;
    gzerror(source->file, &error);
    switch (error) {
    case Z_OK:
        return SAAMG_OK;
    case Z_ERRNO:
        return REFUSE(source, "cannot read it: %s", strerror_l(errno, source->env->c_locale));
    case Z_MEM_ERROR:
        return FAIL(source->env, SAAMG_ERROR_MEMORY, "%s: out of memory for zlib's buffers",
                    source->name);
    case Z_BUF_ERROR:
        return REFUSE(source, "the gzip data is cut short; copy or compress the file again");
    default:
        return REFUSE(source, "the gzip data is corrupt; copy or compress the file again");
    }
}

static int open_stream(Source *source, const char *path)
{
    /* Opening a named pipe would wait for a writer. */
    struct stat facts;
    bool found = stat(path, &facts) == 0;
    if (found && !S_ISREG(facts.st_mode))
        return REFUSE(source, "this is a folder, a pipe or a device; give a regular file");
    if (!found || !(source->file = gzopen(path, "rbe"))) {
        const char *cause = strerror_l(errno, source->env->c_locale);
        if (source->comm->rank > 0)
            return REFUSE(source, "rank %d cannot open it: %s", source->comm->rank, cause);
        return REFUSE(source, "cannot open it: %s", cause);
    }
    source->bytes = facts.st_size;
    return SAAMG_OK;
}

/* gzip records its length only modulo 2³². Reading to the end also verifies the checksum. */
static int measure_contents(Source *source)
{
    SCOPED Pool scratch = {source->env};
    char *buffer;
    TRY(NEW(&scratch, buffer, BUFFER_BYTES));
    source->bytes = 0;
    for (int got; (got = gzread(source->file, buffer, BUFFER_BYTES)) > 0;)
        source->bytes += got;
    return check_stream(source);
}

int source_open(Source **opened, Pool *pool, Comm *comm, const char *path)
{
    Source *source = *opened = pool_alloc_resource(pool, sizeof *source, close_source);
    TRY(pool_status(source));
    *source = (Source){comm, comm->env, path_for_message(path)};
    TRY(open_stream(source, path));
    TRY(comm_require_same(comm, "the size of the file", (double)source->bytes));
    /* Until zlib has seen that a file is plain, it seeks by reading. */
    bool plain = gzdirect(source->file);
    TRY(check_stream(source));
    if (!plain && comm->rank == 0)
        TRY(measure_contents(source));
    return comm_broadcast(comm, 0, sizeof source->bytes, &source->bytes);
}

int source_read(const Source *source, int64_t at, int64_t bytes, void *data)
{
    if (gzseek(source->file, at, SEEK_SET) == at &&
        gzread(source->file, data, (unsigned)bytes) == bytes)
        return SAAMG_OK;
    TRY(check_stream(source));
    return REFUSE(source, "the file ends early, before byte %" PRId64, at + bytes);
}

int lines_create(Lines *lines, Pool *pool, const Source *source)
{
    *lines = (Lines){source};
    return NEW(pool, lines->buffer, BUFFER_BYTES + LONGEST_LINE);
}

void lines_select(Lines *lines, int64_t at, int64_t stop, int64_t before)
{
    lines->at = at;
    lines->stop = stop;
    lines->number = before;
    lines->unread = (Text){lines->buffer, lines->buffer};
}

static int refill(Lines *lines)
{
    int64_t bytes = MIN(BUFFER_BYTES, lines->source->bytes - lines->at);
    lines->unread = (Text){lines->buffer, lines->buffer + bytes};
    return source_read(lines->source, lines->at, bytes, lines->buffer);
}

/* Consumes the buffer through its next newline, and tells whether that ended the line. */
static bool consume(Lines *lines, Text *piece)
{
    Text *unread = &lines->unread;
    const char *newline = memchr(unread->begin, '\n', (size_t)(unread->end - unread->begin));
    *piece = (Text){unread->begin, newline ? newline : unread->end};
    unread->begin = newline ? newline + 1 : unread->end;
    lines->at += unread->begin - piece->begin;
    return newline || lines->at == lines->source->bytes;
}

/* Reads a line that runs past the buffer, and keeps its start behind the buffer. */
static int gather(Lines *lines, Text piece, Text *line)
{
    char *kept = lines->buffer + BUFFER_BYTES;
    ptrdiff_t length = 0;
    for (bool ended = false;; ended = consume(lines, &piece)) {
        ptrdiff_t more = MIN(piece.end - piece.begin, LONGEST_LINE - length);
        memcpy(kept + length, piece.begin, (size_t)more);
        length += more;
        if (ended)
            break;
        TRY(refill(lines));
    }
    *line = (Text){kept, kept + length};
    return SAAMG_OK;
}

int lines_next(Lines *lines, Text *line)
{
    *line = (Text){NULL, NULL};
    if (lines->at >= lines->stop)
        return SAAMG_OK;
    lines->number++;
    if (!consume(lines, line))
        return gather(lines, *line, line);
    if (line->end - line->begin > LONGEST_LINE)
        line->end = line->begin + LONGEST_LINE;
    return SAAMG_OK;
}

int lines_align(Lines *lines)
{
    Text rest;
    lines_select(lines, lines->at - 1, lines->stop, lines->number - 1);
    return lines_next(lines, &rest);
}
