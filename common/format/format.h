/* Input and output formats. A new format is one file and one row in format.c. */
#pragma once

#include "base/arena.h"
#include "base/big_endian.h"
#include "base/io.h"
#include "base/settings.h"
#include "base/sink.h"
#include "codec/codec.h"
#include "format/writable.h"
#include "proto/job.pb-c.h"

struct input_record {
    struct slice key; /* empty if the format has none */
    struct slice value;
    /* Of the record in its file, after any decompression. A later range of a bzip2 file counts on
     * from its own start, and the records of a SequenceFile's block share the block's. */
    uint64_t offset;
};

struct record_reader {
    /* Fills in up to `capacity` records, valid until the next call. Returns how many, which is 0
     * only at the end, or -1. The caller adds the file's name to errors. */
    ssize_t (*read)(struct record_reader *reader, struct input_record *records, size_t capacity,
                    struct err *err);
    /* Frees the reader, which need not be at its end. Fails if what was read cannot be trusted. */
    int (*close)(struct record_reader *reader, struct err *err);
    uint64_t bytes_read; /* of the range, as stored */
    enum writable_type key_type, value_type;
    bool is_no_text;    /* by its first bytes, yet read as text, as Hadoop's rules ask */
    bool key_is_offset; /* `key` is empty, and Hadoop's key is `offset` as a WRITABLE_LONG */
};

/* The key as a value of `key_type`, whether or not it is the offset. May point into `scratch`. */
static inline struct slice input_record_key(const struct record_reader *reader,
                                            const struct input_record *record, char scratch[8])
{
    if (!reader->key_is_offset)
        return record->key;
    store_big_endian(scratch, record->offset, 8);
    return (struct slice){ scratch, 8 };
}

/* Where the records of a file let a range begin. */
enum cutting {
    CUT_NOWHERE,
    CUT_AT_BLOCKS, /* a range of less than about a megabyte may well own no record */
    CUT_ANYWHERE,
};

enum split_rule {
    SPLIT_BY_SIZE,
    SPLIT_BY_LINES,
    SPLIT_COMBINING_FILES,
};

struct input_format {
    const char *name;
    const char *hadoop_class; /* without its package */
    /* Reads the records that belong to `range`, which it borrows, as it does `settings`. However a
     * file is cut into ranges, within what `cutting` allows, each record belongs to exactly one. */
    struct record_reader *(*open)(const Pb__FileRange *range, const struct settings *settings,
                                  struct err *err);
    enum cutting (*cutting)(const char *path, const struct settings *settings);
    /* Refuses settings that the format cannot work with. May be NULL. */
    int (*check)(const struct settings *settings, struct err *err);
    enum split_rule split_rule;
    uint64_t least_split; /* under Hadoop's rules */
};

struct record_writer {
    struct record_sink sink;
    /* Closes the file as byte_sink does, and frees the writer. */
    int (*close)(struct record_writer *writer, bool keep, struct err *err);
    enum writable_type key_type, value_type; /* Text, unless changed before the first record */
};

struct output_format {
    const char *name;
    const char *hadoop_class;
    /* Takes over `file`. Tasks use output_part.h, which adds compression. */
    struct record_writer *(*open)(struct byte_sink *file, const struct settings *settings);
    bool compresses_itself; /* the file has no codec around it */
    const char *suffix;     /* of such a file's name; may be NULL */
};

/* Of those whose key is the offset, streaming hides the key for input_format_text alone. */
extern const struct input_format input_format_text, input_format_combined, input_format_nline,
    input_format_key_value, input_format_fixed, input_format_sequence,
    input_format_sequence_as_text, input_format_xml, input_format_auto, input_format_csv;
extern const struct output_format output_format_text, output_format_sequence, output_format_null,
    output_format_raw;
/* For steps of a job: step_lines.h, and text that refuses a record which is not one plain line. */
extern const struct output_format output_format_step_lines, output_format_checked_lines;

/* Whether the format, with these settings, takes each line for a record. */
bool input_format_reads_lines(const struct input_format *format, const struct settings *settings);

/* The format that the settings name. Returns NULL and lists the choices if there is none, and for
 * input also if the format's own settings are wrong. */
const struct input_format *input_format_find(const struct settings *settings, struct err *err);
const struct output_format *output_format_find(const struct settings *settings, struct err *err);
/* Sets `*codec` to that of the job's output, or to NULL if it is not compressed. */
int output_codec_find(const struct settings *settings, const struct codec **codec, struct err *err);
/* The same for intermediate data. */
int map_output_codec_find(const struct settings *settings, const struct codec **codec,
                          struct err *err);

/* For submission: refuses formats and codecs, that of map output too, that no task could use. */
int formats_check(const struct settings *settings, struct err *err);
