#include "streaming/key_fields.h"

#include "base/big_endian.h"
#include "engine/partition.h"
#include "streaming/separator.h"

/* The first byte of a range's encoding. That of a positive number grows with its whole digits, and
 * a negative number is the reverse of its magnitude. */
#define MARK_MISSING 0x00
#define MARK_TEXT 0x01
#define MARK_ZERO 0x80
#define MARK_POSITIVE 0x81
#define MARK_HUGE 0xFE /* the count of digits follows */

#define REPLACEMENT_CHARACTER 0xFFFD

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool take_number(char **text, size_t *number)
{
    if (!is_digit(**text))
        return false;
    *number = strtoull(*text, text, 10);
    return *number <= INT32_MAX;
}

static void take_flags(char **text, struct key_range *range)
{
    for (; **text == 'n' || **text == 'r'; ++*text)
        *(**text == 'n' ? &range->numeric : &range->reverse) = true;
}

static bool take_position(char **text, size_t *field, size_t *byte, struct key_range *range)
{
    if (!take_number(text, field))
        return false;
    if (**text == '.') {
        ++*text;
        if (!take_number(text, byte))
            return false;
    }
    take_flags(text, range);
    return true;
}

static bool parse_range(char *text, struct key_range *range)
{
    *range = (struct key_range){ .first_byte = 1 };
    if (!text || !take_position(&text, &range->first_field, &range->first_byte, range))
        return false;
    if (*text == ',') {
        text++;
        if (!take_position(&text, &range->last_field, &range->last_byte, range))
            return false;
    }
    range->first_field += !range->first_field; /* Hadoop reads -k0 as -k1 */
    return !*text && range->first_byte;
}

int key_fields_parse(struct key_fields *fields, const char *options, const char *separator,
                     struct arena *arena, struct err *err)
{
    static const char blanks[] = " \t\r\n";
    *fields =
        (struct key_fields){ slice_of(separator),
                             arena_array(arena, struct key_range, strlen(options) / 3 + 1), 0 };
    struct key_range global = { .first_field = 1, .first_byte = 1 };
    char *rest, *word = strtok_r(arena_strdup(arena, options), blanks, &rest);
    bool has_options = word != NULL;
    for (; word; word = strtok_r(NULL, blanks, &rest)) {
        char *after = word + 1;
        bool valid = *word == '-' && *after;
        if (valid && *after == 'k') {
            valid = parse_range(after[1] ? after + 1 : strtok_r(NULL, blanks, &rest),
                                &fields->ranges[fields->count++]);
        } else if (valid) {
            take_flags(&after, &global);
            valid = !*after;
        }
        if (!valid)
            return err_set(err, ERR_INVALID,
                           "cannot read %s in '%s'; the options are -n, -r and "
                           "-kFIELD[.BYTE][nr][,FIELD[.BYTE][nr]], counted from 1",
                           word, options);
    }
    if (has_options && !fields->count)
        fields->ranges[fields->count++] = global;
    for (struct key_range *range = fields->ranges; range < fields->ranges + fields->count;
         range++) {
        if (!range->numeric && !range->reverse) {
            range->numeric = global.numeric;
            range->reverse = global.reverse;
        }
    }
    return 0;
}

static size_t field_start(struct slice key, struct slice separator, size_t field)
{
    if (field == 1)
        return 0;
    size_t before = separator_find(key, separator, field - 1);
    return before == SEPARATOR_MISSING ? key.size : before + separator.size;
}

/* False if the key ends before the range starts. As in Hadoop, a count of bytes may run on into
 * later fields. */
static bool find_range(const struct key_range *range, struct slice separator, struct slice key,
                       struct slice *found)
{
    size_t start = field_start(key, separator, range->first_field) + range->first_byte - 1;
    if (start >= key.size)
        return false;
    size_t end = !range->last_field ? key.size
                 : !range->last_byte
                     ? separator_find(key, separator, range->last_field)
                     : field_start(key, separator, range->last_field) + range->last_byte;
    *found = (struct slice){ key.data + start, clamp_u64(end, start, key.size) - start };
    return true;
}

/* Takes one character from the front of `text`, which is not empty. */
static uint32_t take_character(struct slice *text)
{
    uint8_t first = (uint8_t)text->data[0];
    size_t size = first < 0xC2 || first > 0xF4 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4;
    uint32_t code = first & (0x7FU >> size);
    size_t taken = 1;
    for (; taken < min_u64(size, text->size) && (text->data[taken] & 0xC0) == 0x80; taken++)
        code = code << 6 | (text->data[taken] & 0x3F);
    *text = slice_from(*text, taken);
    return first < 0x80 ? first : size > 1 && taken == size ? code : REPLACEMENT_CHARACTER;
}

/* Java hashes a string's UTF-16 units. */
static uint32_t java_string_hash(struct slice text)
{
    uint32_t hash = 0;
    while (text.size) {
        uint32_t code = take_character(&text);
        if (code > 0xFFFF) {
            hash = 31 * hash + 0xD800 + ((code - 0x10000) >> 10);
            code = 0xDC00 + (code & 0x3FF);
        }
        hash = 31 * hash + code;
    }
    return hash;
}

uint32_t key_fields_hash(const struct key_fields *fields, struct slice key)
{
    if (!fields->count)
        return java_string_hash(key);
    uint32_t hash = 0;
    struct slice found;
    for (size_t i = 0; i < fields->count; i++)
        if (find_range(&fields->ranges[i], fields->separator, key, &found))
            hash = hadoop_hash(hash, found);
    return hash;
}

/* Byte 0 ends the text, so bytes 0 and 1 within it take two bytes each. */
static void encode_text(struct slice text, struct buf *out)
{
    char *to = buf_reserve(out, 2 * text.size + 2);
    *to++ = MARK_TEXT;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (UNLIKELY((uint8_t)byte <= 1)) {
            *to++ = 1;
            byte++;
        }
        *to++ = byte;
    }
    *to++ = 0;
    out->size = (size_t)(to - out->data);
}

/* The digits that count: no zero leads `whole` or ends `fraction`. */
struct decimal {
    bool negative;
    struct slice whole, fraction;
};

static struct slice digits_at(const char *at, const char *end)
{
    struct slice digits = { at, 0 };
    while (at + digits.size < end && is_digit(at[digits.size]))
        digits.size++;
    return digits;
}

static struct decimal read_decimal(struct slice text)
{
    const char *at = text.data, *end = at + text.size;
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    struct decimal number = { .negative = at < end && *at == '-' };
    at += at < end && (*at == '-' || *at == '+');
    while (at < end && *at == '0')
        at++;
    number.whole = digits_at(at, end);
    at += number.whole.size;
    if (at < end && *at == '.')
        number.fraction = digits_at(at + 1, end);
    while (number.fraction.size && number.fraction.data[number.fraction.size - 1] == '0')
        number.fraction.size--;
    return number;
}

/* One more than the digit, as 0 marks the end. */
static unsigned digit_code(const struct decimal *number, size_t index)
{
    if (index < number->whole.size)
        return (unsigned)(number->whole.data[index] - '0' + 1);
    index -= number->whole.size;
    return index < number->fraction.size ? (unsigned)(number->fraction.data[index] - '0' + 1) : 0;
}

static void encode_number(struct slice text, struct buf *out)
{
    struct decimal number = read_decimal(text);
    size_t start = out->size, digits = number.whole.size + number.fraction.size;
    if (!digits) {
        buf_append_byte(out, (char)MARK_ZERO);
        return;
    }
    buf_append_byte(out, (char)min_u64(MARK_POSITIVE + number.whole.size, MARK_HUGE));
    if (MARK_POSITIVE + number.whole.size >= MARK_HUGE)
        buf_append_big_endian(out, number.whole.size, sizeof(uint32_t));
    char *to = buf_reserve(out, digits / 2 + 1);
    for (size_t i = 0; i <= digits; i += 2)
        *to++ = (char)(digit_code(&number, i) << 4 | digit_code(&number, i + 1));
    out->size += digits / 2 + 1;
    if (number.negative)
        sort_key_reverse(out, start);
}

void key_fields_encode(const struct key_fields *fields, struct slice key, struct buf *out)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct key_range *range = &fields->ranges[i];
        size_t start = out->size;
        struct slice found;
        if (!find_range(range, fields->separator, key, &found))
            buf_append_byte(out, MARK_MISSING);
        else if (range->numeric)
            encode_number(found, out);
        else
            encode_text(found, out);
        if (range->reverse)
            sort_key_reverse(out, start);
    }
}
