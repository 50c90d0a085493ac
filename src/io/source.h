/* A file that is being read: by position, or line by line. Positions count the bytes after
 * decompression, and going back in a gzipped file means decompressing it again from its start. */
#ifndef IO_SOURCE_H
#define IO_SOURCE_H

#include "comm/comm.h"

#include <inttypes.h>
#include <zlib.h>

typedef struct Source {
    Comm *comm;
    Env *env;
    const char *name; /* for messages */
    gzFile file;
    int64_t bytes;
} Source;

/* Record SAAMG_ERROR_FILE, with the name of a source and one of its lines before the cause. */
#define REFUSE(source, ...) REFUSE_LINE(source, 0, __VA_ARGS__)
#define REFUSE_LINE(source, line, ...) (source_record(source, line, __VA_ARGS__), SAAMG_ERROR_FILE)
void source_record(const Source *source, int64_t line, const char *format, ...) PRINTF_LIKE(3);

/* A path, or the end of a long one, so that a message has room for the cause. */
const char *path_for_message(const char *path);

/* Collective. Every rank opens the file, and `pool` closes it. */
int source_open(Source **source, Pool *pool, Comm *comm, const char *path);

/* Reads exactly `bytes` bytes, fewer than 2³¹, from position `at`. */
int source_read(const Source *source, int64_t at, int64_t bytes, void *data);

typedef struct Text {
    const char *begin, *end;
} Text;

typedef struct Lines {
    const Source *source;
    int64_t at, stop; /* the next line starts at `at`; those from `stop` on are not wanted */
    int64_t number;   /* of the line last given */
    char *buffer;
    Text unread;
} Lines;

int lines_create(Lines *lines, Pool *pool, const Source *source);

/* Selects the lines that start in [at, stop). `before` lines precede the one at `at`. */
void lines_select(Lines *lines, int64_t at, int64_t stop, int64_t before);

/* Moves on to the next line's start, unless `at` is one already. `at` is not zero. */
int lines_align(Lines *lines);

/* Gives the next line without its newline; line->begin is NULL after the last. The text lives until
 * the next call. Of a line longer than LONGEST_LINE, only that much is given. */
enum { LONGEST_LINE = 1 << 16 };
int lines_next(Lines *lines, Text *line);

#endif
