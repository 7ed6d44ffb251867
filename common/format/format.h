/* Input and output formats. A new format is one file and one row in format.c. */
#pragma once

#include "base/arena.h"
#include "base/io.h"
#include "base/settings.h"
#include "base/sink.h"
#include "proto/job.pb-c.h"

struct input_record {
    struct slice key; /* empty if the format has none */
    struct slice value;
    uint64_t offset; /* of the record in its file, after any decompression */
};

struct record_reader {
    /* Fills in up to `capacity` records, valid until the next call. Returns how many, which is 0
     * only at the end, or -1. The caller adds the file's name to errors. */
    ssize_t (*read)(struct record_reader *reader, struct input_record *records, size_t capacity,
                    struct err *err);
    /* Frees the reader. Fails if what was read cannot be trusted. */
    int (*close)(struct record_reader *reader, struct err *err);
    uint64_t bytes_read; /* of the range, as stored */
};

struct input_format {
    const char *name;
    const char *hadoop_class; /* without its package */
    /* Reads the records that belong to `range`, which it borrows. However a file is cut into
     * ranges, each record belongs to exactly one. */
    struct record_reader *(*open)(const Pb__FileRange *range, const struct settings *settings,
                                  struct err *err);
};

struct record_writer {
    struct record_sink sink;
    /* Closes the file as byte_sink does, and frees the writer. */
    int (*close)(struct record_writer *writer, bool keep, struct err *err);
};

struct output_format {
    const char *name;
    const char *hadoop_class;
    /* Takes over `file`. */
    struct record_writer *(*open)(struct byte_sink *file, const struct settings *settings);
};

extern const struct input_format input_format_text;
extern const struct output_format output_format_text;

/* The format that the settings name. Returns NULL and lists the choices if there is none. */
const struct input_format *input_format_find(const struct settings *settings, struct err *err);
const struct output_format *output_format_find(const struct settings *settings, struct err *err);
