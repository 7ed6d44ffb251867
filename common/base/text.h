/* Text that people type or read. */
#pragma once

#include "base/buf.h"

#define UTF8_BOM "\xEF\xBB\xBF"

/* A whole decimal integer, with an optional sign. */
bool text_to_integer(const char *text, int64_t *value);
/* Drops blanks and line ends from both ends, in place. */
char *text_trim(char *text);
/* The length of the printable UTF-8 character that starts `bytes`, which are not empty; or 0. */
size_t text_printable_size(struct slice bytes);
/* Appends `bytes` as one line of valid UTF-8 that is safe on a terminal: control characters other
 * than tab, and bytes that are not UTF-8, become \xNN. */
void text_append_printable(struct buf *out, struct slice bytes);
/* The same, but keeps line breaks, and starts each line with `indent`. */
void text_append_lines(struct buf *out, struct slice bytes, const char *indent);
/* Appends `word`, quoted if a shell would not take it as it is. */
void text_append_shell_word(struct buf *out, const char *word);
/* Whether `typed` looks like a slip of the fingers for `known`. */
bool text_is_near(const char *typed, const char *known);
/* Whether it ends as a token and a generated secret do, so that no message should repeat it. */
bool text_ends_like_secret(const char *text);
/* Reads a small text file as editors save it: without its BOM, and with LF for every line end.
 * Refuses UTF-16. */
int text_read_file(const char *path, size_t limit, struct buf *out, struct err *err);
