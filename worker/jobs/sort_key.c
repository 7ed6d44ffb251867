#include "sort_key.h"

#include <stdlib.h>

/* The first byte of a number: zero, or for a positive one its count of whole digits. */
#define NUMBER_ZERO 0x80
#define NUMBER_SHORT 0x81 /* plus the count */
#define NUMBER_LONG 0xff  /* followed by the count */

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n';
}

static bool parse_count(const char **text, size_t *count)
{
    if (!is_digit(**text))
        return false;
    *count = strtoul(*text, (char **)text, 10); /* one too large becomes the largest */
    return true;
}

/* FIELD[.BYTE][FLAGS]. `blanks` is what the flag b means at this end of the key. */
static bool parse_position(const char **text, size_t *field, size_t *byte, unsigned blanks,
                           unsigned *flags)
{
    if (!parse_count(text, field))
        return false;
    if (**text == '.') {
        ++*text;
        if (!parse_count(text, byte))
            return false;
    }
    for (; **text && strchr("bfnr", **text); ++*text)
        *flags |= **text == 'b'   ? blanks
                  : **text == 'f' ? SORT_FOLD_CASE
                  : **text == 'n' ? SORT_NUMERIC
                                  : SORT_REVERSE;
    return true;
}

const char *sort_key_parse(struct sort_key *key, const char *text)
{
    *key = (struct sort_key){ .start_byte = 1 };
    bool parsed = parse_position(&text, &key->start_field, &key->start_byte,
                                 SORT_START_AFTER_BLANKS, &key->flags);
    bool has_end = parsed && *text == ',';
    if (has_end) {
        text++;
        parsed = parse_position(&text, &key->end_field, &key->end_byte, SORT_END_AFTER_BLANKS,
                                &key->flags);
    }
    if (!parsed || *text)
        return "write FIELD[.CHAR][FLAGS][,FIELD[.CHAR][FLAGS]], with flags from b, f, n and r";
    if (!key->start_field || !key->start_byte || (has_end && !key->end_field))
        return "fields and characters are counted from 1";
    return NULL;
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && is_blank(*at))
        at++;
    return at;
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

static const char *end_of_field(const char *at, const char *end, int separator)
{
    if (separator != SORT_BY_BLANKS) {
        const char *found = memchr(at, separator, (size_t)(end - at));
        return found ? found : end;
    }
    for (at = skip_blanks(at, end); at < end && !is_blank(*at);)
        at++;
    return at;
}

static const char *skip_fields(const char *at, const char *end, int separator, size_t count)
{
    for (; count && at < end; count--) {
        at = end_of_field(at, end, separator);
        at += at < end && separator != SORT_BY_BLANKS;
    }
    return at;
}

/* A position may lie beyond its field, but not beyond the line. */
static const char *skip_bytes(const char *field, const char *end, bool after_blanks, size_t count)
{
    const char *at = after_blanks ? skip_blanks(field, end) : field;
    return count < (size_t)(end - at) ? at + count : end;
}

static struct weft_bytes cut_key(const struct sort_key *key, int separator, struct weft_bytes line)
{
    const char *end = line.data + line.size;
    const char *field = skip_fields(line.data, end, separator, key->start_field - 1);
    const char *start =
        skip_bytes(field, end, key->flags & SORT_START_AFTER_BLANKS, key->start_byte - 1);
    if (key->end_field) {
        field = key->end_field >= key->start_field
                    ? skip_fields(field, end, separator, key->end_field - key->start_field)
                    : skip_fields(line.data, end, separator, key->end_field - 1);
        end = key->end_byte
                  ? skip_bytes(field, end, key->flags & SORT_END_AFTER_BLANKS, key->end_byte)
                  : end_of_field(field, end, separator);
    }
    return (struct weft_bytes){ start, end > start ? (size_t)(end - start) : 0 };
}

/* Each digit becomes half a byte from 1 to 10, and a 0 ends them. The point is left out. */
static char *pack_digits(char *to, const char *digit, const char *end)
{
    unsigned high = 0;
    for (; digit < end; digit++) {
        if (*digit == '.')
            continue;
        unsigned half = (unsigned)(*digit - '0' + 1);
        if (high)
            *to++ = (char)(high | half);
        high = high ? 0 : half << 4;
    }
    *to++ = (char)high;
    return to;
}

/* The number that the text starts with, however long, or 0. A negative one has its bits flipped. */
static void append_number(struct weft_buffer *out, struct weft_bytes text, bool reverse)
{
    const char *end = text.data + text.size, *first = skip_blanks(text.data, end);
    bool negative = first < end && *first == '-';
    for (first += negative; first < end && *first == '0';)
        first++;
    const char *point = skip_digits(first, end), *last = point;
    if (point < end && *point == '.') {
        for (last = skip_digits(point + 1, end); last[-1] == '0';)
            last--;
        last -= last == point + 1;
    }

    size_t whole_digits = (size_t)(point - first);
    char *start = weft_extend(out, (size_t)(last - first) / 2 + 2 + sizeof(uint32_t)), *to = start;
    if (first == last) {
        *to++ = (char)NUMBER_ZERO;
        negative = false;
    } else if (whole_digits < NUMBER_LONG - NUMBER_SHORT) {
        *to++ = (char)(NUMBER_SHORT + whole_digits);
    } else {
        *to++ = (char)NUMBER_LONG;
        for (int shift = 24; shift >= 0; shift -= 8)
            *to++ = (char)(whole_digits >> shift);
    }
    if (first != last)
        to = pack_digits(to, first, last);
    for (char *at = start; negative != reverse && at < to; at++)
        *at = (char)~*at;
    out->size = (size_t)(to - out->data);
}

static struct weft_bytes in_upper_case(struct weft_bytes text)
{
    static struct weft_buffer upper;
    upper.size = 0;
    char *to = weft_extend(&upper, text.size);
    for (size_t i = 0; i < text.size; i++)
        to[i] = (char)(text.data[i] - ((unsigned char)(text.data[i] - 'a') < 26) * ('a' - 'A'));
    return weft_contents(&upper);
}

void sort_key_append(struct weft_buffer *out, const struct sort_key *key, int separator,
                     struct weft_bytes line)
{
    struct weft_bytes text = cut_key(key, separator, line);
    if (key->flags & SORT_NUMERIC)
        append_number(out, text, key->flags & SORT_REVERSE);
    else
        weft_key_add_text(out, key->flags & SORT_FOLD_CASE ? in_upper_case(text) : text,
                          key->flags & SORT_REVERSE ? WEFT_DESCENDING : WEFT_ASCENDING);
}
