/* Borrowed bytes. */
#pragma once

#include <stdbool.h>
#include <string.h>

struct slice {
    const char *data;
    size_t size;
};

#define SLICE_EMPTY ((struct slice){ "", 0 })

static inline struct slice slice_of(const char *text)
{
    return (struct slice){ text, strlen(text) };
}

/* The bytes from `offset` on. */
static inline struct slice slice_from(struct slice slice, size_t offset)
{
    return (struct slice){ slice.data + offset, slice.size - offset };
}

/* Unsigned byte order, a prefix first. */
static inline int slice_compare(struct slice a, struct slice b)
{
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && slice_compare(a, b) == 0;
}

static inline bool slice_starts_with(struct slice slice, const char *prefix)
{
    size_t size = strlen(prefix);
    return slice.size >= size && memcmp(slice.data, prefix, size) == 0;
}

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}
