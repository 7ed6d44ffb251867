/* Lines of text. A range from `start` to `end` owns the lines that begin at start < p <= end, and
 * the first range also the one at 0. LF ends a line; a CR before it and a leading BOM are dropped.
 */
#include <inttypes.h>

#include "base/buf.h"
#include "base/scan.h"
#include "base/task_memory.h"
#include "base/text.h"
#include "format/format.h"
#include "storage/storage.h"

#define READ_SIZE (128 * KIB) /* stays in cache until the records are used */

struct line_reader {
    struct record_reader reader;
    struct byte_source *source;
    uint64_t range_start, range_end, line_limit;
    struct buf window;
    uint64_t window_offset; /* of the window in the file */
    size_t line_start;      /* in the window */
    size_t scanned;         /* there is no line end between line_start and here */
    bool at_end_of_file;
};

static uint64_t position(const struct line_reader *lines)
{
    return lines->window_offset + lines->line_start;
}

/* Drops the lines already handed out and reads on. */
static int refill(struct line_reader *lines, struct err *err)
{
    buf_consume(&lines->window, lines->line_start);
    lines->window_offset += lines->line_start;
    lines->scanned -= lines->line_start;
    lines->line_start = 0;
    if (lines->window.size > lines->line_limit) {
        (void)task_refuse_record(lines->line_limit, err);
        return err_wrap(err, "at byte %" PRIu64, lines->window_offset);
    }
    char *into = buf_reserve(&lines->window, READ_SIZE);
    ssize_t got = lines->source->read(lines->source, into, READ_SIZE, err);
    if (got < 0)
        return -1;
    lines->window.size += (size_t)got;
    lines->at_end_of_file = got == 0;
    return 0;
}

static size_t take_whole_lines(struct line_reader *lines, struct input_record *records,
                               size_t capacity)
{
    const char *window = lines->window.data;
    size_t count = 0, start = lines->line_start, at = lines->scanned, size = lines->window.size;
    uint64_t offset = lines->window_offset;
    for (; at < size; at += SCAN_WIDTH) {
        for (uint64_t ends = scan_match(window + at, size - at, "\n"); ends; ends &= ends - 1) {
            if (count == capacity || offset + start > lines->range_end) {
                lines->line_start = lines->scanned = start;
                return count;
            }
            size_t end = at + (size_t)__builtin_ctzll(ends);
            size_t length = end - start;
            length -= (length != 0) & (window[end - (length != 0)] == '\r');
            records[count++] =
                (struct input_record){ SLICE_EMPTY, { window + start, length }, offset + start };
            start = end + 1;
        }
    }
    lines->line_start = start;
    lines->scanned = size;
    return count;
}

static ssize_t read_lines(struct record_reader *reader, struct input_record *records,
                          size_t capacity, struct err *err)
{
    struct line_reader *lines = CONTAINER_OF(reader, struct line_reader, reader);
    size_t count = 0;
    while (position(lines) <= lines->range_end &&
           (count = take_whole_lines(lines, records, capacity)) == 0) {
        if (lines->at_end_of_file) {
            struct slice last = slice_from(buf_slice(&lines->window), lines->line_start);
            records[0] = (struct input_record){ SLICE_EMPTY, last, position(lines) };
            count = last.size != 0;
            lines->line_start += last.size;
            break;
        }
        if (refill(lines, err) < 0)
            return -1;
    }
    reader->bytes_read = min_u64(position(lines), lines->range_end) - lines->range_start;
    return (ssize_t)count;
}

/* The line that straddles the start belongs to an earlier range. */
static int skip_first_line(struct line_reader *lines, struct err *err)
{
    while (!lines->at_end_of_file && position(lines) <= lines->range_end) {
        if (refill(lines, err) < 0)
            return -1;
        const char *end = memchr(lines->window.data, '\n', lines->window.size);
        lines->line_start = end ? (size_t)(end + 1 - lines->window.data) : lines->window.size;
        lines->scanned = lines->line_start;
        if (end)
            break;
    }
    return 0;
}

static int skip_byte_order_mark(struct line_reader *lines, struct err *err)
{
    while (!lines->at_end_of_file && lines->window.size < strlen(UTF8_BOM))
        if (refill(lines, err) < 0)
            return -1;
    struct slice start = buf_slice(&lines->window);
    if (slice_starts_with(start, "\xFF\xFE") || slice_starts_with(start, "\xFE\xFF"))
        return err_set(err, ERR_INVALID,
                       "the file is UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`");
    if (slice_starts_with(start, UTF8_BOM)) {
        lines->line_start = lines->scanned = strlen(UTF8_BOM);
        /* The first line is this range's even if the range ends inside the mark. */
        lines->range_end = max_u64(lines->range_end, lines->line_start);
    }
    return 0;
}

static int close_lines(struct record_reader *reader, struct err *err)
{
    struct line_reader *lines = CONTAINER_OF(reader, struct line_reader, reader);
    int rc = lines->source->close(lines->source, err);
    buf_free(&lines->window);
    free(lines);
    return rc;
}

static struct record_reader *open_lines(const Pb__FileRange *range, const struct settings *settings,
                                        struct err *err)
{
    struct byte_source *source =
        storage_of(range->file->path)->open(range->file, range->start, err);
    if (!source)
        return NULL;
    struct line_reader *lines = xmalloc(sizeof *lines);
    *lines = (struct line_reader){
        .reader = { .read = read_lines, .close = close_lines },
        .source = source,
        .range_start = range->start,
        .range_end = range->start + range->length,
        .line_limit = task_record_limit(settings),
        .window_offset = range->start,
    };
    if ((range->start ? skip_first_line(lines, err) : skip_byte_order_mark(lines, err)) == 0)
        return &lines->reader;
    struct err later;
    (void)close_lines(&lines->reader, &later);
    return NULL;
}

const struct input_format input_format_text = {
    .name = "text",
    .hadoop_class = "TextInputFormat",
    .open = open_lines,
};
