/* Text whose records end at a delimiter of the user's, matched from left to right.
 *
 * One range hands over to the next after the first delimiter that begins at or past their border.
 * Where delimiters can overlap, as two newlines do in a run of three, a reader that starts in the
 * middle cannot tell which occurrences count. So the handover waits for one that no earlier
 * occurrence overlaps, far enough past the border for both readers to see that. */
#include "format/text_input.h"

struct delimited_reader {
    struct window window; /* its history is that distance, or 0 if no overlap can be */
    struct slice delimiter;
    bool handed_over;
};

/* For the occurrence at the front of the window. */
static bool is_handover(const struct delimited_reader *reader, uint64_t border)
{
    const struct window *window = &reader->window;
    uint64_t position = window_position(window);
    if (position < border || position - border < window->history)
        return false;
    for (size_t back = 1; back <= window->history; back++)
        if (memcmp(window->rest.data - back, reader->delimiter.data, reader->delimiter.size) == 0)
            return false;
    return true;
}

static ssize_t take_records(struct window *window, struct input_record *records, size_t capacity,
                            struct err *err)
{
    struct delimited_reader *reader = CONTAINER_OF(window, struct delimited_reader, window);
    struct slice delimiter = reader->delimiter;
    if (reader->handed_over)
        return 0;
    size_t count = 0, size;
    int found = window_find(window, delimiter, 0, &size, err);
    if (found < 0)
        return -1;
    for (const char *end = window->rest.data + size; found; found = end != NULL) {
        uint64_t offset = window_position(window);
        struct slice record = window_advance(window, (size_t)(end - window->rest.data));
        records[count++] = (struct input_record){ SLICE_EMPTY, record, offset };
        reader->handed_over = is_handover(reader, window->end);
        window_advance(window, delimiter.size);
        if (count == capacity || reader->handed_over)
            break;
        end = memmem(window->rest.data, window->rest.size, delimiter.data, delimiter.size);
    }
    if (!count && window->rest.size) {
        records[count++] =
            (struct input_record){ SLICE_EMPTY, window->rest, window_position(window) };
        window_advance(window, window->rest.size);
    }
    return (ssize_t)text_drop_bom(window, records, count);
}

static int skip_to_handover(struct delimited_reader *reader, struct err *err)
{
    struct window *window = &reader->window;
    for (;; window_advance(window, 1)) {
        uint64_t before = window->codec ? UINT64_MAX : window->end + window->history;
        int found = window_skip_to(window, reader->delimiter, before, err);
        if (found > 0 && !is_handover(reader, window->range->start))
            continue;
        reader->handed_over = found <= 0 || is_handover(reader, window->end);
        window_advance(window, found > 0 ? reader->delimiter.size : 0);
        return found;
    }
}

struct record_reader *delimited_open(const Pb__FileRange *range, const struct settings *settings,
                                     struct err *err)
{
    struct delimited_reader *reader = window_new(sizeof *reader, range, settings, take_records);
    struct window *window = &reader->window;
    window->reader.key_type = WRITABLE_LONG;
    window->reader.key_is_offset = true;
    reader->delimiter = slice_of(settings_text(settings, SETTING_RECORD_DELIMITER));
    if (mark_can_begin_inside(reader->delimiter, reader->delimiter))
        window->history = reader->delimiter.size - 1;
    int rc = text_open(window, range->start, settings, err);
    return window_reader(window, rc == 0 && range->start ? skip_to_handover(reader, err) : rc);
}
