#include "format/window.h"

#include <inttypes.h>

#include "base/read_ahead.h"
#include "base/task_memory.h"
#include "storage/storage.h"

#define READ_SIZE (128 * KIB) /* stays in cache until the records are used */
#define READ_PAST_END (4 * KIB)
#define WORTH_A_THREAD (2 * MIB) /* of a compressed file, which one map has to read alone */

static ssize_t read_counting(struct byte_source *counter, char *into, size_t capacity,
                             struct err *err)
{
    struct window *window = CONTAINER_OF(counter, struct window, counter);
    ssize_t got = window->file->read(window->file, into, capacity, err);
    window->file_offset += got > 0 ? (uint64_t)got : 0;
    return got;
}

static int close_counting(struct byte_source *counter, struct err *err)
{
    struct window *window = CONTAINER_OF(counter, struct window, counter);
    return window->file->close(window->file, err);
}

static int close_source(struct window *window, struct err *err)
{
    struct byte_source *source = window->source;
    const struct storage *storage = storage_of(window->range->file->path);
    if (source && storage->interrupt) /* a decoder's thread may be waiting for the file */
        storage->interrupt(window->file);
    window->source = NULL;
    return source ? source->close(source, err) : 0;
}

static ssize_t read_records(struct record_reader *reader, struct input_record *records,
                            size_t capacity, struct err *err)
{
    struct window *window = CONTAINER_OF(reader, struct window, reader);
    const Pb__FileRange *range = window->range;
    ssize_t count = window->take(window, records, capacity, err);
    uint64_t end = range->start + range->length;
    uint64_t reached = window->codec ? window->file_offset : window_position(window);
    reader->bytes_read = clamp_u64(count ? reached : end, range->start, end) - range->start;
    return count;
}

static int close_window(struct record_reader *reader, struct err *err)
{
    struct window *window = CONTAINER_OF(reader, struct window, reader);
    int rc = close_source(window, err);
    if (window->release)
        window->release(window);
    buf_free(&window->bytes);
    free(window);
    return rc;
}

void *window_new(size_t size, const Pb__FileRange *range, const struct settings *settings,
                 ssize_t (*take)(struct window *, struct input_record *, size_t, struct err *))
{
    struct window *window = xcalloc(1, size);
    *window = (struct window){
        .reader = { .read = read_records, .close = close_window },
        .take = take,
        .end = range->start + range->length,
        .record_limit = task_record_limit(settings),
        .range = range,
        .counter = { read_counting, close_counting },
    };
    return window;
}

static struct byte_source *decode(struct window *window, struct err *err)
{
    const Pb__FileRange *range = window->range;
    window->end = UINT64_MAX;
    if (range->length == range->file->size) {
        struct byte_source *plain = codec_decode(window->codec, &window->counter, err);
        return plain && range->length >= WORTH_A_THREAD ? read_ahead(plain) : plain;
    }
    if (window->codec->decode_range)
        return window->codec->decode_range(&window->counter, range->start,
                                           range->start + range->length, &window->end, err);
    (void)close_counting(&window->counter, err);
    err_format(err, ERR_INVALID, "a %s file can only be read whole", window->codec->name);
    return NULL;
}

int window_open(struct window *window, const struct codec *codec, uint64_t offset, struct err *err)
{
    if (close_source(window, err) < 0)
        return -1;
    window->codec = codec;
    window->file_offset = window->bytes_end = offset;
    window->bytes.size = 0;
    window->rest = buf_slice(&window->bytes);
    window->at_end_of_file = false;
    const Pb__FileRange *range = window->range;
    /* One who starts a later range at 0 is after a header. */
    uint64_t end = !offset && range->start > READ_SIZE ? 0 : range->start + range->length;
    window->file = storage_of(range->file->path)->open(range->file, offset, end, err);
    window->source = window->file && codec ? decode(window, err) : window->file;
    return window->source ? 0 : -1;
}

struct record_reader *window_reader(struct window *window, int rc)
{
    if (rc >= 0)
        return &window->reader;
    (void)close_window(&window->reader, &(struct err){ 0 });
    return NULL;
}

/* A short range, such as one of a sample, should not pay for a whole read. */
static size_t read_size(const struct window *window)
{
    if (window->bytes_end > window->end)
        return clamp_u64(window->bytes_end - window->end, READ_PAST_END, READ_SIZE);
    return min_u64(window->end - window->bytes_end, READ_SIZE - READ_PAST_END) + READ_PAST_END;
}

int window_fill(struct window *window, struct err *err)
{
    struct buf *bytes = &window->bytes;
    size_t unread = window->rest.size, size = read_size(window);
    if (unread > window->record_limit) {
        (void)task_refuse_record(window->record_limit, err);
        return err_wrap(err, "at byte %" PRIu64, window_position(window));
    }
    buf_consume(bytes, bytes->size - min_u64(unread + window->history, bytes->size));
    ssize_t got = window->source->read(window->source, buf_reserve(bytes, size), size, err);
    size_t added = got > 0 ? (size_t)got : 0;
    window->rest = (struct slice){ bytes->data + bytes->size - unread, unread + added };
    bytes->size += added;
    window->bytes_end += added;
    window->at_end_of_file = got == 0;
    return got < 0 ? -1 : 0;
}

int window_need(struct window *window, size_t size, struct err *err)
{
    while (window->rest.size < size && !window->at_end_of_file)
        if (window_fill(window, err) < 0)
            return -1;
    return window->rest.size >= size;
}

/* Moves `*from` to the mark, or else to the first place where more bytes could complete one. */
static bool search(struct slice bytes, struct slice mark, size_t *from)
{
    const char *found = memmem(bytes.data + *from, bytes.size - *from, mark.data, mark.size);
    *from = found ? (size_t)(found - bytes.data)
                  : max_u64(*from + mark.size, bytes.size + 1) - mark.size;
    return found != NULL;
}

int window_skip_to(struct window *window, struct slice mark, uint64_t before, struct err *err)
{
    for (;;) {
        size_t at = 0;
        bool found = search(window->rest, mark, &at);
        window_advance(window, at);
        if (found || window->at_end_of_file || window_position(window) >= before)
            return found && window_position(window) < before;
        if (window_fill(window, err) < 0)
            return -1;
    }
}

int window_find(struct window *window, struct slice mark, size_t from, size_t *at, struct err *err)
{
    for (*at = from; !search(window->rest, mark, at);) {
        if (window->at_end_of_file)
            return 0;
        if (window_fill(window, err) < 0)
            return -1;
    }
    return 1;
}

bool mark_can_begin_inside(struct slice first, struct slice second)
{
    for (size_t at = 1; at < first.size; at++)
        if (memcmp(first.data + at, second.data, min_u64(first.size - at, second.size)) == 0)
            return true;
    return false;
}
