/* The lines that one step of a job writes for the next, which must get every byte back.
 * LF, CR and DLE (0x10) are stored as DLE and then that byte plus 0x40. A reader knows such a file
 * by its suffix, and takes none of its bytes for a byte order mark or a signature. */
#pragma once

#include "format/format.h"

#define STEP_LINES_SUFFIX ".weft-step"

bool step_lines_need_escapes(struct slice bytes);
void step_lines_escape(struct slice bytes, struct buf *out);
/* Rewrites the values where they lie. */
void step_lines_unescape(struct input_record *lines, size_t count);
