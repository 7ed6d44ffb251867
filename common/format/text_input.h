/* What the formats that read text share. */
#pragma once

#include "format/window.h"

/* Opens the window at `offset`, through the codec that the file's suffix names. Under weft's rules
 * it refuses a file whose first bytes show that it is not text; under Hadoop's it only notes that.
 */
int text_open(struct window *window, uint64_t offset, const struct settings *settings,
              struct err *err);
/* For a window just opened at 0. Under weft's rules such a file would pass for one long line. */
int text_refuse_cr_line_ends(struct window *window, const struct settings *settings,
                             struct err *err);
enum cutting text_cutting(const char *path, const struct settings *settings);
/* Drops a byte order mark from the record at offset 0, if the first of `records` is that one.
 * Returns `count`, or 0 if the mark was all there is in the file. */
size_t text_drop_bom(const struct window *window, struct input_record *records, size_t count);

/* Text whose records end at SETTING_RECORD_DELIMITER. */
struct record_reader *delimited_open(const Pb__FileRange *range, const struct settings *settings,
                                     struct err *err);
