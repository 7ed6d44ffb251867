#include "base/text.h"

#include <ctype.h>
#include <errno.h>

#include "base/file.h"

bool text_to_integer(const char *text, int64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t size = strlen(text); size && isspace((unsigned char)text[size - 1]); size--)
        text[size - 1] = '\0';
    return text;
}

size_t text_printable_size(struct slice bytes)
{
    static const uint32_t lowest[] = { 0, 0, 0xA0, 0x800, 0x10000 };
    uint8_t first = (uint8_t)bytes.data[0];
    if (first < 0x80)
        return (first >= ' ' && first != 0x7F) || first == '\t';
    size_t size = first >= 0xF8 ? 0 : first >= 0xF0 ? 4 : first >= 0xE0 ? 3 : first >= 0xC0 ? 2 : 0;
    if (!size || size > bytes.size)
        return 0;
    uint32_t code = first & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes.data[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes.data[i] & 0x3F);
    }
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    /* Line separators, and the marks that reverse the order of the text after them. */
    bool steers = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code >= lowest[size] && code <= 0x10FFFF && !surrogate && !steers ? size : 0;
}

void text_append_printable(struct buf *out, struct slice bytes)
{
    while (bytes.size) {
        size_t size = text_printable_size(bytes);
        if (size)
            buf_append(out, (struct slice){ bytes.data, size });
        else
            buf_printf(out, "\\x%02x", (uint8_t)bytes.data[0]);
        bytes = slice_from(bytes, size ? size : 1);
    }
}

void text_append_lines(struct buf *out, struct slice bytes, const char *indent)
{
    while (bytes.size) {
        const char *end = memchr(bytes.data, '\n', bytes.size);
        struct slice line = { bytes.data, end ? (size_t)(end - bytes.data) : bytes.size };
        buf_append(out, slice_of(indent));
        text_append_printable(out, line);
        if (end)
            buf_append_byte(out, '\n');
        bytes = slice_from(bytes, line.size + (end != NULL));
    }
}

void text_append_shell_word(struct buf *out, const char *word)
{
    bool plain = *word;
    for (const char *at = word; *at; at++)
        plain &= isalnum((unsigned char)*at) || strchr("_-./:=@,+", *at);
    buf_printf(out, "%s", plain ? word : "'");
    for (; !plain && *word; word++)
        buf_append(out, *word == '\'' ? slice_of("'\\''") : (struct slice){ word, 1 });
    if (!plain)
        buf_append_byte(out, '\'');
}

static bool within_edits(const char *a, const char *b, int edits)
{
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++)
        b++;
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits-- == 0)
        return false;
    bool swapped = a[0] == b[1] && a[1] == b[0];
    return within_edits(a + 1, b, edits) || within_edits(a, b + 1, edits) ||
           within_edits(a + 1, b + 1, edits) || (swapped && within_edits(a + 2, b + 2, edits));
}

bool text_is_near(const char *typed, const char *known)
{
    return within_edits(typed, known, strlen(known) > 6 ? 2 : 1);
}

bool text_ends_like_secret(const char *text)
{
    enum {
        DIGITS = 64
    };
    size_t size = strlen(text);
    return size >= DIGITS && strspn(text + size - DIGITS, "0123456789abcdef") == DIGITS;
}

int text_read_file(const char *path, size_t limit, struct buf *out, struct err *err)
{
    struct buf file = { 0 };
    int rc = file_read(path, limit, &file, err);
    const char *text = buf_text(&file);
    if (rc == 0 && strlen(text) != file.size)
        rc = err_set(err, ERR_INVALID, "%s is UTF-16 or binary: save it as UTF-8", path);
    if (text_starts_with(text, UTF8_BOM))
        text += strlen(UTF8_BOM);
    for (; rc == 0 && *text; text++)
        if (!text_starts_with(text, "\r\n"))
            buf_append_byte(out, *text == '\r' ? '\n' : *text);
    buf_free(&file);
    return rc;
}
