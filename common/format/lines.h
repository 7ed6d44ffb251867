/* Finds the lines in a buffer that fills bit by bit: a file's, or a program's output. */
#pragma once

#include "format/format.h"

/* LF ends a line, and a CR before it is dropped. Set `lone_cr_ends_line`; leave the rest zero. */
struct line_finder {
    bool lone_cr_ends_line; /* as under Hadoop's rules */
    size_t scanned;         /* bytes of the unfinished line that need no second look */
};

/* Takes up to `capacity` whole lines from the front of `*rest`, as the values of `lines`, and
 * returns how many. The next call's `rest` must begin with the bytes that this one left, wherever
 * they have moved to. With `last`, nothing follows `rest`, so its end also ends a line.
 * `offset` is that of the first byte of `rest`. */
size_t lines_take(struct line_finder *finder, struct slice *rest, bool last, uint64_t offset,
                  struct input_record *lines, size_t capacity);
