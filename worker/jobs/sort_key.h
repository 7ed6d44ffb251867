/* The keys of GNU sort in the C locale, turned into bytes that sort the same way. */
#pragma once

#include <weft/job.h>

#define SORT_BY_BLANKS (-1) /* as a separator: a field is blanks and then other bytes */

enum sort_flag {
    SORT_START_AFTER_BLANKS = 1,
    SORT_END_AFTER_BLANKS = 2,
    SORT_FOLD_CASE = 4,
    SORT_NUMERIC = 8,
    SORT_REVERSE = 16,
};

/* Fields and bytes are counted from 1. */
struct sort_key {
    size_t start_field, start_byte;
    size_t end_field; /* 0 for the end of the line */
    size_t end_byte;  /* the last that belongs to the key; 0 for the end of the field */
    unsigned flags;
};

/* Parses the argument of -k. Returns NULL, or what is wrong with it. */
const char *sort_key_parse(struct sort_key *key, const char *text);
/* What this appends is never the start of what it appends for a line that compares differently. */
void sort_key_append(struct weft_buffer *out, const struct sort_key *key, int separator,
                     struct weft_bytes line);
