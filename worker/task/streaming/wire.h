/* Records as a command reads and writes them. */
#pragma once

#include "engine/stream.h"
#include "format/lines.h"
#include "streaming/job.h"

enum wire_format {
    WIRE_TEXT,
    WIRE_KEY_ONLY,
    WIRE_RAW_BYTES,
    WIRE_TYPED_BYTES,
};

struct wire_writer {
    enum wire_format format;
    struct slice separator;
    bool hides_key;
};

/* A line's key ends at this separator. */
struct line_cut {
    struct slice separator;
    size_t nth;
};

struct wire_reader {
    enum wire_format format;
    struct line_cut cuts[3]; /* the first that finds its separator is used */
    size_t n_cuts;
    struct slice spare_end; /* dropped from the end of a line that none of them cuts */
    struct line_finder finder;
};

/* Both borrow from `settings`. */
struct wire_writer wire_writer_for(enum step_kind step, const struct settings *settings);
struct wire_reader wire_reader_for(enum step_kind step, const struct settings *settings);
struct record_types wire_types(const struct wire_reader *reader);

void wire_write_batch(const struct wire_writer *writer, const struct record_reader *source,
                      const struct input_record *records, size_t count, struct buf *out);
/* Stops at the end, or once `out` has `size` bytes. The next call goes on from there. */
void wire_write_groups(const struct wire_writer *writer, struct record_types types,
                       struct groups *in, size_t size, struct buf *out);
/* Takes whole records from the front of `rest`, as lines_take() does. Fails with ERR_USER_CODE, and
 * a text that goes on from the name of the command, for bytes that are no records. */
int wire_read(struct wire_reader *reader, struct slice *rest, bool last, struct record_sink *out,
              struct err *err);
