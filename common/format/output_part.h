/* The part file that one attempt writes, in the format and compression that the settings ask for.
 */
#pragma once

#include "format/format.h"

/* Set the first group and leave the rest zero. It must not move while it is open. */
struct output_part {
    const char *staging, *attempt;
    const char *name;                        /* "part" unless set */
    uint32_t number;                         /* 3 makes part-00003 */
    enum writable_type key_type, value_type; /* Text unless set */
    bool may_feed_step;

    struct record_sink *sink; /* takes the records while the part is open */
    uint64_t bytes_written;   /* as stored; final once it is closed */

    struct record_writer *writer;
    struct byte_sink *file;
    struct byte_sink counter; /* `file`, adding to `bytes_written` */
    bool lazy;
};

/* Borrows `settings` until the part is closed. After a failure there is nothing to close. */
int output_part_open(struct output_part *part, const struct settings *settings, struct err *err);
/* As byte_sink's close. With lazy output, a part without records leaves no file. */
int output_part_close(struct output_part *part, bool keep, struct err *err);
