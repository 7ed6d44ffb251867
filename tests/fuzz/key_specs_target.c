/* The -k options of streaming and of sort, and FieldSelectionMapReduce. The bytes that stand for
 * two keys must sort as a plain comparison of the keys does. */
#include <ctype.h>

#include "job/context.h"
#include "streaming/classes.h"
#include "streaming/key_fields.h"
#include "tests/fuzz/fuzz.h"
#include "worker/jobs/sort_key.h"

#define DIGITS "0123456789"

/* The number that starts `text`, without its sign, in columns wide enough for any other. */
static const char *aligned_digits(struct slice text, const char *signs, size_t width, int *sign)
{
    const char *at = arena_copy(&fuzz_arena, text);
    at += strspn(at, " \t");
    *sign = *at == '-' ? -1 : 1;
    at += *at && strchr(signs, *at);
    size_t whole = strspn(at, DIGITS);
    char *digits = arena_printf(&fuzz_arena, "%0*d", (int)(2 * width), 0);
    memcpy(digits + width - whole, at, whole);
    if (at[whole] == '.')
        memcpy(digits + width, at + whole + 1, strspn(at + whole + 1, DIGITS));
    *sign *= digits[strspn(digits, "0")] != '\0';
    return digits;
}

static int compare_numbers(struct slice a, struct slice b, const char *signs)
{
    int a_sign, b_sign;
    const char *x = aligned_digits(a, signs, a.size + b.size, &a_sign);
    const char *y = aligned_digits(b, signs, a.size + b.size, &b_sign);
    return a_sign != b_sign ? sign_of(a_sign - b_sign) : a_sign * sign_of(strcmp(x, y));
}

static size_t field_end(struct slice key, struct slice separator, size_t from)
{
    const char *found = memmem(key.data + from, key.size - from, separator.data, separator.size);
    return found ? (size_t)(found - key.data) : key.size;
}

/* An empty separator stands for sort's runs of blanks, which belong to the next field. */
static size_t end_of_field_at(struct slice key, struct slice separator, size_t at)
{
    if (separator.size)
        return field_end(key, separator, at);
    while (at < key.size && isblank((uint8_t)key.data[at]))
        at++;
    while (at < key.size && !isblank((uint8_t)key.data[at]))
        at++;
    return at;
}

static size_t position_in(struct slice key, struct slice separator, size_t field, size_t bytes,
                          bool after_blanks)
{
    size_t at = 0;
    for (; field > 1 && at < key.size; field--)
        at = min_u64(end_of_field_at(key, separator, at) + separator.size, key.size);
    while (after_blanks && at < key.size && isblank((uint8_t)key.data[at]))
        at++;
    return at + min_u64(bytes, key.size - at);
}

static struct slice cut(struct slice key, struct slice separator, const struct sort_key *range)
{
    size_t start = position_in(key, separator, range->start_field, range->start_byte - 1,
                               range->flags & SORT_START_AFTER_BLANKS);
    size_t end = position_in(key, separator, range->end_field, range->end_byte,
                             range->end_byte && range->flags & SORT_END_AFTER_BLANKS);
    if (!range->end_field)
        end = key.size;
    else if (!range->end_byte)
        end = end_of_field_at(key, separator, end);
    return (struct slice){ key.data + start, max_u64(end, start) - start };
}

static int compare_as_hadoop(const struct key_fields *fields, struct slice a, struct slice b)
{
    for (const struct key_range *r = fields->ranges; r < fields->ranges + fields->count; r++) {
        struct sort_key range = { r->first_field, r->first_byte, r->last_field, r->last_byte, 0 };
        struct slice x = cut(a, fields->separator, &range), y = cut(b, fields->separator, &range);
        bool has_x = x.data < a.data + a.size, has_y = y.data < b.data + b.size;
        int order = !has_x || !has_y ? has_x - has_y
                    : r->numeric     ? compare_numbers(x, y, "+-")
                                     : sign_of(slice_compare(x, y));
        if (order)
            return r->reverse ? -order : order;
    }
    return 0;
}

static void run_key_fields(struct slice input)
{
    const char *options = draw_text(&input), *separator = draw_text(&input);
    struct slice a = draw_piece(&input), b = input;
    struct key_fields fields;
    struct err err;
    if (key_fields_parse(&fields, options, *separator ? separator : "\t", &fuzz_arena, &err) < 0) {
        REQUIRE_KIND(&err, ERR_INVALID);
        return;
    }
    struct buf x = { 0 }, y = { 0 };
    key_fields_encode(&fields, a, &x);
    key_fields_encode(&fields, b, &y);
    int order = sign_of(slice_compare(fuzz_keep(&x), fuzz_keep(&y)));
    REQUIRE(order == compare_as_hadoop(&fields, a, b));
    bool same_hash = key_fields_hash(&fields, a) == key_fields_hash(&fields, b);
    REQUIRE(same_hash || order || !fields.count || strchr(options, 'n'));
}

static void seed_key_fields(void)
{
    SEED("", "-k2,2nr -k 1.2,1.3", "", "9abc\t-1.50abd\t-01.5");
    SEED("", "-n -r", "::", "512::312.01");
    SEED("", "", "", "6\xC3\xA9\xF0\x9F\x98\x80\xE2\x82");
}

static struct slice in_upper_case(struct slice text)
{
    char *upper = arena_copy(&fuzz_arena, text);
    for (size_t i = 0; i < text.size; i++)
        upper[i] = (char)toupper((uint8_t)upper[i]);
    return (struct slice){ upper, text.size };
}

static int compare_as_sort(const struct sort_key *key, struct slice separator, struct slice a,
                           struct slice b)
{
    struct slice x = cut(a, separator, key), y = cut(b, separator, key);
    int order = key->flags & SORT_NUMERIC     ? compare_numbers(x, y, "-")
                : key->flags & SORT_FOLD_CASE ? slice_compare(in_upper_case(x), in_upper_case(y))
                                              : slice_compare(x, y);
    return sign_of(key->flags & SORT_REVERSE ? -order : order);
}

/* `tail` stands for a later key, which must count only between equals. */
static struct slice sort_bytes(const struct sort_key *key, struct slice separator,
                               struct slice line, const char *tail)
{
    struct weft_buffer out = { 0 };
    sort_key_append(&out, key, separator.size ? *separator.data : SORT_BY_BLANKS,
                    bytes_of_slice(line));
    weft_append(&out, weft_text(tail));
    struct slice kept = fuzz_copy(slice_of_bytes(weft_contents(&out)));
    weft_buffer_free(&out);
    return kept;
}

static void run_sort_key(struct slice input)
{
    static const char *const separators[] = { "", ",", " " };
    struct slice separator = slice_of(DRAW_FROM(&input, separators));
    struct sort_key key;
    if (sort_key_parse(&key, draw_text(&input)) || memchr(input.data, '\n', input.size))
        return;
    struct slice a = draw_piece(&input), b = input;
    int order = compare_as_sort(&key, separator, a, b);
    REQUIRE(sign_of(slice_compare(sort_bytes(&key, separator, a, "\xFF"),
                                  sort_bytes(&key, separator, b, "\x01"))) == (order ? order : 1));
}

static void seed_sort_key(void)
{
    SEED("0", "2.2b,3.1bf", "8a  bC  da BcD");
    SEED("1", "2,2nr", "7a,-0.50b, 12.,c");
}

static void take_selected(struct record_sink *sink, struct slice key, struct slice value)
{
    REQUIRE(key.data && value.data);
    sink->records++;
}

static void run_selection(struct slice input)
{
    fuzz_set(SETTING_MAP_SELECTION, draw_text(&input));
    const char *separator = draw_text(&input);
    if (strlen(settings_text(&fuzz_settings, SETTING_MAP_SELECTION)) > 40 ||
        !fuzz_set(SETTING_SELECTION_SEPARATOR, *separator ? separator : "\t"))
        return;
    struct err err;
    struct record_sink out = { .put = take_selected };
    struct class_call call = { .out = &out };
    call.options = field_selection_mapper.configure(&fuzz_settings, &fuzz_arena, &err);
    if (!call.options) {
        REQUIRE_KIND(&err, ERR_INVALID);
        return;
    }
    struct slice key = draw_piece(&input);
    field_selection_mapper.map(&call, key, input);
    REQUIRE(out.records == 1);
    for (size_t i = 0; i < COUNT_OF(call.scratch); i++)
        buf_free(&call.scratch[i]);
}

static void seed_selection(void)
{
    SEED("", "2,0-1:1,3-", ",", "3a,bc,d,e,,");
}

FUZZ_TARGET("key_specs", "-k -n -r ,2 .1 -0.0 2147483647 18446744073709551615",
            { run_key_fields, seed_key_fields }, { run_sort_key, seed_sort_key },
            { run_selection, seed_selection })
