#include "format/step_lines.h"

#include "base/scan.h"

#define ESCAPE '\x10'
#define SHIFT 0x40

bool step_lines_need_escapes(struct slice bytes)
{
    static const char escaped[] = { '\n', '\r', ESCAPE, '\0' };
    for (size_t at = 0; at < bytes.size; at += SCAN_WIDTH)
        if (scan_match(bytes.data + at, bytes.size - at, escaped))
            return true;
    return false;
}

void step_lines_escape(struct slice bytes, struct buf *out)
{
    char *to = buf_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        char byte = bytes.data[i];
        bool is_escaped = byte == '\n' || byte == '\r' || byte == ESCAPE;
        if (is_escaped)
            *to++ = ESCAPE;
        *to++ = (char)(is_escaped ? byte + SHIFT : byte);
    }
    out->size = (size_t)(to - out->data);
}

static void unescape(struct slice *line)
{
    const char *end = line->data + line->size;
    char *to = (char *)line->data;
    for (const char *from = to; from < end; from++)
        *to++ = (char)(*from == ESCAPE && from + 1 < end ? *++from - SHIFT : *from);
    line->size = (size_t)(to - line->data);
}

void step_lines_unescape(struct input_record *lines, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (memchr(lines[i].value.data, ESCAPE, lines[i].value.size))
            unescape(&lines[i].value);
}
