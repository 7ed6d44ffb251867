/* Reads SequenceFiles. A range owns the records after each sync that begins at start <= p < end,
 * and the first range also those after the header. */
#include <inttypes.h>

#include "base/task_memory.h"
#include "base/text.h"
#include "codec/coder.h"
#include "format/sequence.h"
#include "format/typed_bytes.h"
#include "format/window.h"

struct sequence_reader {
    struct window window;
    enum writable_type key_type, value_type; /* as stored */
    char sync[SEQUENCE_SYNC_SIZE];
    struct coder *decoder; /* or NULL */
    bool in_blocks, finished;
    uint64_t offset; /* of the record or block at hand */
    struct buf decoded;
    struct slice columns[COLUMN_COUNT]; /* what is left of the block, in `decoded` */
    int64_t records_left;
    struct buf printed;
};

static int refuse(const struct sequence_reader *reader, const char *reason, struct err *err)
{
    return err_set(err, ERR_INVALID,
                   "the SequenceFile is damaged at byte %" PRIu64 " (%s); replace it",
                   reader->offset, reason);
}

/* `*bytes` is valid until the window is filled. */
static int take_bytes(struct sequence_reader *reader, uint64_t size, struct slice *bytes,
                      struct err *err)
{
    struct window *window = &reader->window;
    bool fits = size <= window->range->file->size - window_position(window);
    int whole = fits ? window_need(window, size, err) : 0;
    if (whole <= 0)
        return whole < 0 ? -1 : refuse(reader, "it is cut short", err);
    *bytes = window_advance(window, size);
    return 0;
}

static int take_number(struct sequence_reader *reader, size_t size, uint64_t *number,
                       struct err *err)
{
    struct slice bytes;
    if (take_bytes(reader, size, &bytes, err) < 0)
        return -1;
    *number = load_big_endian(bytes.data, size);
    return 0;
}

static int take_count(struct sequence_reader *reader, int64_t *count, struct err *err)
{
    if (window_need(&reader->window, VINT_MAX_SIZE, err) < 0)
        return -1;
    if (!vint_take(&reader->window.rest, count))
        return refuse(reader, "it is cut short", err);
    return *count < 0 ? refuse(reader, "a size is negative", err) : 0;
}

static int take_sized(struct sequence_reader *reader, struct slice *bytes, struct err *err)
{
    int64_t size;
    return take_count(reader, &size, err) < 0 ? -1 : take_bytes(reader, (uint64_t)size, bytes, err);
}

/* Valid until the next name is taken. */
static const char *take_class_name(struct sequence_reader *reader, struct err *err)
{
    struct slice name;
    if (take_sized(reader, &name, err) < 0)
        return NULL;
    reader->printed.size = 0;
    text_append_printable(&reader->printed, name);
    return buf_text(&reader->printed);
}

static int take_type(struct sequence_reader *reader, enum writable_type *type, struct err *err)
{
    const char *name = take_class_name(reader, err);
    return name ? writable_find(name, type, err) : -1;
}

static int take_compression(struct sequence_reader *reader, struct err *err)
{
    uint64_t compressed, in_blocks;
    if (take_number(reader, 1, &compressed, err) < 0 || take_number(reader, 1, &in_blocks, err) < 0)
        return -1;
    if (compressed > 1 || in_blocks > compressed)
        return refuse(reader, "an unknown kind of compression", err);
    reader->in_blocks = in_blocks;
    if (!compressed)
        return 0;
    const char *name = take_class_name(reader, err);
    const struct codec *codec = name ? codec_by_name(name, err) : NULL;
    reader->decoder = codec ? codec->new_decoder(err) : NULL;
    return reader->decoder ? 0 : -1;
}

static int take_header(struct sequence_reader *reader, struct err *err)
{
    struct window *window = &reader->window;
    if (window_need(window, strlen(SEQUENCE_MAGIC), err) < 0)
        return -1;
    if (!slice_starts_with(window->rest, SEQUENCE_MAGIC))
        return err_set(err, ERR_INVALID,
                       "not a SequenceFile of version 6; check the input paths and the format");
    window_advance(window, strlen(SEQUENCE_MAGIC));
    uint64_t pairs;
    struct slice bytes;
    if (take_type(reader, &reader->key_type, err) < 0 ||
        take_type(reader, &reader->value_type, err) < 0 || take_compression(reader, err) < 0 ||
        take_number(reader, SEQUENCE_INT_SIZE, &pairs, err) < 0)
        return -1;
    for (uint64_t i = 0; i < 2 * pairs; i++)
        if (take_sized(reader, &bytes, err) < 0)
            return -1;
    if (take_bytes(reader, SEQUENCE_MARKER_SIZE, &bytes, err) < 0)
        return -1;
    memcpy(mempcpy(reader->sync, SEQUENCE_ESCAPE, SEQUENCE_INT_SIZE), bytes.data, bytes.size);
    return 0;
}

/* Adds to `decoded`. */
static int decode(struct sequence_reader *reader, struct slice packed, struct err *err)
{
    uint64_t limit = reader->window.record_limit;
    int rc = coder_decode(reader->decoder, packed, limit, &reader->decoded, err);
    if (rc > 0)
        (void)task_refuse_record(limit, err);
    return rc ? err_wrap(err, "at byte %" PRIu64, reader->offset) : 0;
}

static int unpack_one(const struct sequence_reader *reader, enum writable_type type,
                      struct slice packed, struct slice *value, struct err *err)
{
    if (writable_unpack(type, packed, value))
        return 0;
    if (type != WRITABLE_TYPED_BYTES || typed_bytes_measure(*value) != TYPED_BYTES_TOO_DEEP)
        return refuse(reader, "a key or value is not of its type", err);
    (void)typed_bytes_refuse_depth(err);
    return err_wrap(err, "at byte %" PRIu64, reader->offset);
}

static int unpack(struct sequence_reader *reader, struct slice key, struct slice value,
                  struct input_record *record, struct err *err)
{
    record->offset = reader->offset;
    if (unpack_one(reader, reader->key_type, key, &record->key, err) < 0)
        return -1;
    return unpack_one(reader, reader->value_type, value, &record->value, err);
}

/* Returns 1 if a record or block of this range is next, 0 if none is left, or -1. A range checks
 * the sync that ends it, as the next range would just not find a damaged one. */
static int pass_syncs(struct sequence_reader *reader, struct err *err)
{
    struct window *window = &reader->window;
    for (bool synced = false; !reader->finished; synced = true) {
        reader->offset = window_position(window);
        if (window_need(window, SEQUENCE_INT_SIZE, err) < 0)
            return -1;
        if (!window->rest.size)
            return synced && reader->in_blocks ? refuse(reader, "it is cut short", err) : 0;
        if (!slice_starts_with(window->rest, SEQUENCE_ESCAPE))
            return synced || !reader->in_blocks ? 1 : refuse(reader, "a block has no sync", err);
        struct slice sync;
        if (take_bytes(reader, sizeof reader->sync, &sync, err) < 0)
            return -1;
        if (memcmp(sync.data, reader->sync, sync.size) != 0)
            return refuse(reader, "a sync marker is wrong", err);
        reader->finished = reader->offset >= window->end;
    }
    return 0;
}

static int take_record(struct sequence_reader *reader, struct input_record *record, struct err *err)
{
    uint64_t size, key_size;
    struct slice both;
    if (take_number(reader, SEQUENCE_INT_SIZE, &size, err) < 0 ||
        take_number(reader, SEQUENCE_INT_SIZE, &key_size, err) < 0)
        return -1;
    if (key_size > size)
        return refuse(reader, "a key is longer than its record", err);
    if (take_bytes(reader, size, &both, err) < 0)
        return -1;
    struct slice value = slice_from(both, key_size);
    if (reader->decoder) {
        reader->decoded.size = 0;
        if (decode(reader, value, err) < 0)
            return -1;
        value = buf_slice(&reader->decoded);
    }
    return unpack(reader, (struct slice){ both.data, key_size }, value, record, err);
}

/* Whether a record can be taken without moving those taken before it. A sync reads as too long. */
static bool has_record_at_hand(const struct sequence_reader *reader)
{
    struct slice rest = reader->window.rest;
    return !reader->decoder && rest.size >= 2 * SEQUENCE_INT_SIZE &&
           load_big_endian(rest.data, SEQUENCE_INT_SIZE) <= rest.size - 2 * SEQUENCE_INT_SIZE;
}

static ssize_t take_records(struct sequence_reader *reader, struct input_record *records,
                            size_t capacity, struct err *err)
{
    int more = pass_syncs(reader, err);
    size_t count = 0;
    for (; more > 0; more = count < capacity && has_record_at_hand(reader)) {
        reader->offset = window_position(&reader->window);
        if (take_record(reader, &records[count++], err) < 0)
            return -1;
    }
    return more < 0 ? -1 : (ssize_t)count;
}

static int take_block(struct sequence_reader *reader, struct err *err)
{
    size_t starts[COLUMN_COUNT + 1] = { 0 };
    reader->decoded.size = 0;
    if (take_count(reader, &reader->records_left, err) < 0)
        return -1;
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        struct slice packed;
        if (take_sized(reader, &packed, err) < 0 || decode(reader, packed, err) < 0)
            return -1;
        starts[i + 1] = reader->decoded.size;
    }
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        reader->columns[i] =
            (struct slice){ reader->decoded.data + starts[i], starts[i + 1] - starts[i] };
    return 0;
}

static bool take_cell(struct slice *sizes, struct slice *cells, struct slice *cell)
{
    int64_t size;
    if (!vint_take(sizes, &size) || (uint64_t)size > cells->size)
        return false;
    *cell = (struct slice){ cells->data, (size_t)size };
    *cells = slice_from(*cells, cell->size);
    return true;
}

static ssize_t take_from_blocks(struct sequence_reader *reader, struct input_record *records,
                                size_t capacity, struct err *err)
{
    struct slice *columns = reader->columns;
    while (!reader->records_left) {
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            if (columns[i].size)
                return refuse(reader, "a block has more records than it says", err);
        int more = pass_syncs(reader, err);
        if (more <= 0 || take_block(reader, err) < 0)
            return more ? -1 : 0;
    }
    size_t count = min_u64(capacity, (uint64_t)reader->records_left);
    for (size_t i = 0; i < count; i++) {
        struct slice key, value;
        if (!take_cell(&columns[COLUMN_KEY_SIZES], &columns[COLUMN_KEYS], &key) ||
            !take_cell(&columns[COLUMN_VALUE_SIZES], &columns[COLUMN_VALUES], &value))
            return refuse(reader, "a block has fewer records than it says", err);
        if (unpack(reader, key, value, &records[i], err) < 0)
            return -1;
    }
    reader->records_left -= (int64_t)count;
    return (ssize_t)count;
}

static ssize_t take_stored(struct window *window, struct input_record *records, size_t capacity,
                           struct err *err)
{
    struct sequence_reader *reader = CONTAINER_OF(window, struct sequence_reader, window);
    return (reader->in_blocks ? take_from_blocks : take_records)(reader, records, capacity, err);
}

/* Leaves the size in `*cell`; where it is, is known only once `out` has stopped growing. */
static void print_cell(enum writable_type type, struct slice *cell, struct buf *out)
{
    size_t start = out->size;
    writable_print(type, *cell, out);
    cell->size = out->size - start;
}

static ssize_t take_as_text(struct window *window, struct input_record *records, size_t capacity,
                            struct err *err)
{
    struct sequence_reader *reader = CONTAINER_OF(window, struct sequence_reader, window);
    ssize_t count = take_stored(window, records, capacity, err);
    reader->printed.size = 0;
    for (ssize_t i = 0; i < count; i++) {
        print_cell(reader->key_type, &records[i].key, &reader->printed);
        print_cell(reader->value_type, &records[i].value, &reader->printed);
    }
    const char *next = reader->printed.data;
    for (ssize_t i = 0; i < count; i++) {
        records[i].key.data = next;
        records[i].value.data = next + records[i].key.size;
        next = records[i].value.data + records[i].value.size;
    }
    return count;
}

static void release(struct window *window)
{
    struct sequence_reader *reader = CONTAINER_OF(window, struct sequence_reader, window);
    coder_free(reader->decoder);
    buf_free(&reader->decoded);
    buf_free(&reader->printed);
}

static int start_reading(struct sequence_reader *reader, struct err *err)
{
    struct window *window = &reader->window;
    uint64_t start = window->range->start;
    window->release = release;
    if (window_open(window, NULL, 0, err) < 0 || take_header(reader, err) < 0)
        return -1;
    if (!start)
        return 0;
    if (start > window_position(window) && window_open(window, NULL, start, err) < 0)
        return -1;
    struct slice sync = { reader->sync, sizeof reader->sync };
    int found = window_skip_to(window, sync, window->end, err);
    reader->finished = !found;
    return found;
}

static struct record_reader *open_stored(const Pb__FileRange *range,
                                         const struct settings *settings, struct err *err)
{
    struct sequence_reader *reader = window_new(sizeof *reader, range, settings, take_stored);
    int rc = start_reading(reader, err);
    reader->window.reader.key_type = reader->key_type;
    reader->window.reader.value_type = reader->value_type;
    return window_reader(&reader->window, rc);
}

static struct record_reader *open_as_text(const Pb__FileRange *range,
                                          const struct settings *settings, struct err *err)
{
    struct sequence_reader *reader = window_new(sizeof *reader, range, settings, take_as_text);
    return window_reader(&reader->window, start_reading(reader, err));
}

static enum cutting sequence_cutting(const char *path, const struct settings *settings)
{
    (void)path;
    (void)settings;
    return CUT_AT_BLOCKS;
}

const struct input_format input_format_sequence = {
    .name = "sequence",
    .hadoop_class = "SequenceFileInputFormat",
    .open = open_stored,
    .cutting = sequence_cutting,
    .least_split = SEQUENCE_SYNC_INTERVAL,
};

const struct input_format input_format_sequence_as_text = {
    .name = "sequence-as-text",
    .hadoop_class = "SequenceFileAsTextInputFormat",
    .open = open_as_text,
    .cutting = sequence_cutting,
    .least_split = SEQUENCE_SYNC_INTERVAL,
};
