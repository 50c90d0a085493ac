/* The caller's integer arrays, in the width and base that its saamg_format gives. */
#ifndef SPACE_FORMAT_H
#define SPACE_FORMAT_H

#include "base/env.h"

/* Leaves two bits of an int64_t free for the library's own use. */
#define MAX_ID (INT64_MAX / 4)

static inline int format_base(int format)
{
    return format & SAAMG_ONE_BASED ? 1 : 0;
}

/* Entry k, counted from 0. The least int64_t wraps round to one that is past every limit. */
static inline int64_t read_integer(const void *array, bool wide, int base, int64_t k)
{
    int64_t given = wide ? ((const int64_t *)array)[k] : ((const int32_t *)array)[k];
    return (int64_t)((uint64_t)given - (uint64_t)base);
}

static inline int64_t read_index(const void *array, int format, int64_t k)
{
    return read_integer(array, format & SAAMG_INDICES_64, format_base(format), k);
}

static inline void write_integer(void *array, bool wide, int64_t k, int64_t value)
{
    if (wide)
        ((int64_t *)array)[k] = value;
    else
        ((int32_t *)array)[k] = (int32_t)value;
}

/* Undoes the base, for a message. */
static inline long long as_given(int64_t index, int base)
{
    uint64_t given = (uint64_t)index + (uint64_t)base;
    return (long long)given;
}

#endif
