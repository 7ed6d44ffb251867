#include "base/utf16.h"

#include "base/text.h"

#define LATIN_JUDGED_BYTES 256
#define TEXT_PER_RARITY 16
#define HIVE_SEPARATOR '\1'

/* What the pairs of bytes are, if read as UTF-16 in one order. */
enum kind {
    BLANK,
    LATIN,
    LETTER, /* of another alphabet */
    SIGN,   /* punctuation, symbols, kana, ideographs and Hangul */
    RARITY,
    NO_TEXT,
    KIND_COUNT
};

struct census {
    size_t units, of_kind[KIND_COUNT];
    size_t signs_beyond_ascii; /* which cannot be two characters of ASCII text */
    bool has_stray_lf;         /* a byte that would end a line, in a unit that does not */
};

static bool is_blank(unsigned code)
{
    return code == ' ' || (code >= '\t' && code <= '\r');
}

static bool is_ascii_text(unsigned code)
{
    return is_blank(code) || (code > ' ' && code < 0x7F);
}

static enum kind kind_of(unsigned unit)
{
    static const struct {
        unsigned last;
        enum kind kind;
    } blocks[] = {
        { 0x001F, NO_TEXT }, { 0x00FF, LATIN }, { 0x1FFF, LETTER },  { 0x205F, SIGN },
        { 0x209F, RARITY },  { 0x27FF, SIGN },  { 0x2FFF, RARITY },  { 0x30FF, SIGN },
        { 0x4DFF, RARITY },  { 0x9FFF, SIGN },  { 0xABFF, RARITY },  { 0xDFFF, SIGN },
        { 0xFDFF, RARITY },  { 0xFFFD, SIGN },  { 0xFFFF, NO_TEXT },
    };
    size_t at = 0;
    while (unit > blocks[at].last)
        at++;
    return is_blank(unit) ? BLANK : blocks[at].kind;
}

/* `low_at` is the index of the low byte in a unit. */
static struct census take_census(struct slice bytes, size_t low_at)
{
    struct census census = { .units = bytes.size / 2 };
    for (const char *unit = bytes.data; unit < bytes.data + 2 * census.units; unit += 2) {
        unsigned low = (uint8_t)unit[low_at], high = (uint8_t)unit[!low_at];
        enum kind kind = kind_of(high << 8 | low);
        census.of_kind[kind]++;
        census.signs_beyond_ascii += kind == SIGN && low && !(is_ascii_text(low) && high < 0x80);
        census.has_stray_lf |= high == '\n' || (high && low == '\n');
    }
    return census;
}

static bool is_mostly_latin(struct slice start, size_t low_at)
{
    start.size = min_u64(start.size, LATIN_JUDGED_BYTES);
    struct census census = take_census(start, low_at);
    size_t latin = census.of_kind[BLANK] + census.of_kind[LATIN];
    return !census.has_stray_lf && latin > 1 && latin > census.units / 2;
}

/* The last character may be cut short. */
static bool is_utf8_with_nuls(struct slice bytes)
{
    for (size_t size; bytes.size > 3; bytes = slice_from(bytes, size)) {
        uint8_t first = (uint8_t)*bytes.data;
        size = first <= HIVE_SEPARATOR || is_blank(first) ? 1 : text_printable_size(bytes);
        if (!size)
            return false;
    }
    return true;
}

/* Any two small letters make an ideograph, so those count only with other bytes among them. */
static bool is_in_other_script(struct slice start, size_t low_at)
{
    struct census census = take_census(start, low_at);
    const size_t *count = census.of_kind;
    if (!count[BLANK] || count[NO_TEXT] || count[RARITY] > census.units / TEXT_PER_RARITY)
        return false;
    if (count[SIGN] <= census.units / 4)
        return count[LETTER] + count[SIGN] > 1;
    return census.signs_beyond_ascii > count[SIGN] / 8 && !is_utf8_with_nuls(start);
}

enum utf16 utf16_find(struct slice start)
{
    if (slice_starts_with(start, "\xFF\xFE") || slice_starts_with(start, "\xFE\xFF"))
        return UTF16_MARKED;
    start.size = min_u64(start.size, UTF16_JUDGED_BYTES);
    if (start.size < 4 || !memchr(start.data, '\0', start.size))
        return UTF16_NOT;
    return is_mostly_latin(start, 0)      ? UTF16_LITTLE_ENDIAN
           : is_mostly_latin(start, 1)    ? UTF16_BIG_ENDIAN
           : is_in_other_script(start, 0) ? UTF16_LITTLE_ENDIAN
           : is_in_other_script(start, 1) ? UTF16_BIG_ENDIAN
                                          : UTF16_NOT;
}
