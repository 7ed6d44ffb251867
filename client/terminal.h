/* What the terminal on a descriptor can do, and how much room text takes on it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a line there can be rewritten: it is a terminal, and TERM is set and not "dumb". */
bool terminal_can_redraw(int fd);
/* The same, unless NO_COLOR is set to anything. */
bool terminal_has_color(int fd);
/* False for a job that the shell has put in the background. */
bool terminal_is_ours(int fd);
/* 80 if it does not say. */
size_t terminal_columns(int fd);

/* Both take valid UTF-8 without control characters. A wide character takes two columns, and a
 * combining one none. */
size_t text_columns(const char *text);
/* The size in bytes of the longest start of `text` that fits. */
size_t text_fitting(const char *text, size_t columns);
