#include "format/lines.h"

#include "base/scan.h"

/* Inlined for each value of `lone_cr`, so that the loop for LF alone has no test for it. */
__attribute__((always_inline)) static inline size_t
take_ended(struct line_finder *finder, struct slice *rest, bool lone_cr, uint64_t offset,
           struct input_record *lines, size_t capacity)
{
    const char *data = rest->data;
    /* A CR at the very end may be the first half of CR LF. */
    size_t size = rest->size - (lone_cr && rest->size && data[rest->size - 1] == '\r');
    size_t count = 0, start = 0, scanned = size;
    for (size_t at = finder->scanned; at < size; at += SCAN_FIND_BYTES) {
        uint16_t ends[SCAN_FIND_ROOM];
        size_t found = scan_find(data + at, min_u64(size - at, SCAN_FIND_BYTES), lone_cr, ends);
        for (size_t i = 0; i < found; i++) {
            if (count == capacity) {
                scanned = start;
                goto full;
            }
            size_t end = at + ends[i];
            if (lone_cr && UNLIKELY(data[end] == '\r') && data[end + 1] == '\n')
                continue;
            size_t length = end - start;
            length -= (length != 0) & (data[end - (length != 0)] == '\r');
            lines[count++] =
                (struct input_record){ SLICE_EMPTY, { data + start, length }, offset + start };
            start = end + 1;
        }
    }
full:
    finder->scanned = scanned - start;
    *rest = slice_from(*rest, start);
    return count;
}

size_t lines_take(struct line_finder *finder, struct slice *rest, bool last, uint64_t offset,
                  struct input_record *lines, size_t capacity)
{
    size_t count = finder->lone_cr_ends_line
                       ? take_ended(finder, rest, true, offset, lines, capacity)
                       : take_ended(finder, rest, false, offset, lines, capacity);
    if (count || !last || !rest->size)
        return count;
    lines[0] = (struct input_record){ SLICE_EMPTY, *rest, offset };
    lines[0].value.size -= finder->lone_cr_ends_line && rest->data[rest->size - 1] == '\r';
    *rest = slice_from(*rest, rest->size);
    finder->scanned = 0;
    return 1;
}
