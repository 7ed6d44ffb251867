#include "table_number.h"

#define PLACES 26
#define HALF_ONE 10000000000000ULL /* 10^(PLACES / 2) */
#define ONE ((uint128)HALF_ONE * HALF_ONE)
#define MEAN_PLACES 15
#define LARGEST_EXPONENT 100000

__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

static int128 whole_of(const struct table_number *number)
{
    return (int128)((uint128)(int32_t)number->whole_high << 64 | number->whole_low);
}

static uint128 fraction_of(const struct table_number *number)
{
    return (uint128)number->fraction_high << 64 | number->fraction_low;
}

/* Carries a `fraction` of one or more. */
static struct table_number pack(int128 whole, uint128 fraction, unsigned places)
{
    if (fraction >= ONE) {
        fraction -= ONE;
        whole++;
    }
    return (struct table_number){ .whole_low = (uint64_t)whole,
                                  .whole_high = (uint32_t)((uint128)whole >> 64),
                                  .fraction_low = (uint64_t)fraction,
                                  .fraction_high = (uint32_t)(fraction >> 64),
                                  .places = places,
                                  .present = 1 };
}

static struct table_number negated_if(bool negate, struct table_number number)
{
    return negate ? pack(-whole_of(&number) - 1, ONE - fraction_of(&number), number.places)
                  : number;
}

static uint128 power_of_ten(unsigned exponent)
{
    static const uint64_t powers[] = {
        1,        10,        100,        1000,        10000,        100000,        1000000,
        10000000, 100000000, 1000000000, 10000000000, 100000000000, 1000000000000, HALF_ONE
    };
    return (uint128)powers[exponent / 2] * powers[exponent - exponent / 2];
}

static const char *skip_digits(const char *at, const char *end)
{
    while (at < end && *at >= '0' && *at <= '9')
        at++;
    return at;
}

static bool take_sign(const char **at, const char *end)
{
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

/* A number as written. */
struct numeral {
    bool negative;
    const char *digits, *point, *end; /* without a point, `point` is `end` */
    int64_t exponent;
};

static bool read_numeral(const char *at, const char *end, struct numeral *numeral)
{
    numeral->negative = take_sign(&at, end);
    numeral->digits = at;
    numeral->point = at = skip_digits(at, end);
    bool has_point = at < end && *at == '.';
    numeral->end = at = skip_digits(at + has_point, end);
    numeral->exponent = 0;
    if (at - numeral->digits == has_point)
        return false;
    if (at == end || (*at != 'e' && *at != 'E'))
        return at == end;
    at++;
    int sign = take_sign(&at, end) ? -1 : 1;
    if (at == end || skip_digits(at, end) != end)
        return false;
    for (; at < end && numeral->exponent < LARGEST_EXPONENT; at++)
        numeral->exponent = 10 * numeral->exponent + (*at - '0');
    numeral->exponent *= sign;
    return true;
}

const char *table_number_parse(struct weft_bytes text, struct table_number *number)
{
    static const char too_large[] = "overflows: numbers must fit in a 64-bit integer";
    const char *at = text.data, *end = at + text.size;
    while (at < end && *at == ' ')
        at++;
    while (at < end && end[-1] == ' ')
        end--;
    *number = (struct table_number){ 0 };
    if (at == end)
        return NULL;
    struct numeral numeral;
    if (!read_numeral(at, end, &numeral))
        return memchr(text.data, ',', text.size)
                   ? "is not a number; write a decimal point rather than a decimal comma, and no "
                     "thousands separators"
                   : "is not a number; leave a cell empty if it has no value, and give --header if "
                     "the first row names the columns";
    uint128 whole = 0, fraction = 0;
    int64_t power = numeral.point - numeral.digits + numeral.exponent;
    for (at = numeral.digits; at < numeral.end; at++) {
        power -= at != numeral.point;
        if (at == numeral.point || *at == '0')
            continue;
        if (power > 18)
            return too_large;
        if (power < -PLACES)
            return "has more than 26 decimals, which cannot be kept exactly; round it";
        if (power >= 0)
            whole += (unsigned)(*at - '0') * power_of_ten((unsigned)power);
        else
            fraction += (unsigned)(*at - '0') * power_of_ten((unsigned)(PLACES + power));
    }
    unsigned places = power > 0 ? 0 : power < -PLACES ? PLACES : (unsigned)-power;
    *number = negated_if(numeral.negative, pack((int128)whole, fraction, places));
    return table_number_fits(number) ? NULL : too_large;
}

void table_number_add(void *into, const void *from)
{
    struct table_number *sum = into;
    const struct table_number *term = from;
    if (sum->present && !term->places) { /* a whole number */
        uint64_t low = sum->whole_low + term->whole_low;
        sum->whole_high += term->whole_high + (low < term->whole_low);
        sum->whole_low = low;
    } else if (term->present) {
        *sum = pack(whole_of(sum) + whole_of(term), fraction_of(sum) + fraction_of(term),
                    sum->places > term->places ? sum->places : term->places);
    }
}

int table_number_compare(const struct table_number *a, const struct table_number *b)
{
    if (whole_of(a) != whole_of(b))
        return whole_of(a) < whole_of(b) ? -1 : 1;
    return (fraction_of(a) > fraction_of(b)) - (fraction_of(a) < fraction_of(b));
}

/* Of 1.5 and 1.50 the longer wins, whichever comes first. */
static void keep_extreme(struct table_number *kept, const struct table_number *other, int sign)
{
    if (!other->present)
        return;
    int order = kept->present ? sign * table_number_compare(other, kept) : 1;
    if (order > 0 || (order == 0 && other->places > kept->places))
        *kept = *other;
}

void table_number_keep_least(void *into, const void *from)
{
    keep_extreme(into, from, -1);
}

void table_number_keep_greatest(void *into, const void *from)
{
    keep_extreme(into, from, 1);
}

bool table_number_fits(const struct table_number *number)
{
    return whole_of(number) == (int64_t)number->whole_low;
}

struct table_number table_number_divide(const struct table_number *number, uint64_t divisor)
{
    bool negative = whole_of(number) < 0;
    struct table_number size = negated_if(negative, *number);
    uint128 whole = (uint128)whole_of(&size);
    /* In two halves, so that no product passes 128 bits. */
    uint128 upper = whole % divisor * HALF_ONE + fraction_of(&size) / HALF_ONE;
    uint128 lower = upper % divisor * HALF_ONE + fraction_of(&size) % HALF_ONE;
    uint128 fraction = upper / divisor * HALF_ONE + lower / divisor;

    unsigned places = size.places + MEAN_PLACES < PLACES ? size.places + MEAN_PLACES : PLACES - 1;
    uint128 unit = power_of_ten(PLACES - places), units = (fraction + unit / 2) / unit;
    fraction = units * unit;
    for (; places && units % 10 == 0; units /= 10)
        places--;
    return negated_if(negative, pack((int128)(whole / divisor), fraction, places));
}

void table_number_print(const struct table_number *number, struct weft_buffer *out)
{
    struct weft_digits digits;
    if (!number->places) {
        if (number->present)
            weft_append(out, weft_decimal((int64_t)number->whole_low, &digits));
        return;
    }
    bool negative = whole_of(number) < 0;
    struct table_number size = negated_if(negative, *number);
    if (negative && !size.whole_low)
        weft_append(out, weft_text("-"));
    weft_append(out, weft_decimal((int64_t)(negative ? -size.whole_low : size.whole_low), &digits));

    char decimals[1 + PLACES] = ".";
    uint128 halves[] = { fraction_of(&size) / HALF_ONE, fraction_of(&size) % HALF_ONE };
    for (size_t i = 0; i < 2; i++) /* a leading 1 keeps the zeros */
        memcpy(decimals + 1 + i * PLACES / 2,
               weft_decimal((int64_t)(HALF_ONE + halves[i]), &digits).data + 1, PLACES / 2);
    weft_append(out, (struct weft_bytes){ decimals, 1 + (size_t)number->places });
}

void table_number_add_to_key(const struct table_number *number, enum weft_order order,
                             struct weft_buffer *key)
{
    weft_key_add_int64(key, (int64_t)number->whole_low, order);
    weft_key_add_int64(key, number->fraction_high, order);
    weft_key_add_int64(key, (int64_t)(number->fraction_low ^ (uint64_t)INT64_MIN), order);
}
