#include "format/java_number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#define LOWEST_PLAIN_EXPONENT (-3)
#define HIGHEST_PLAIN_EXPONENT 6

/* This runs for each record, where printf would take longer than the rest of the work. */
void java_print_long(int64_t number, struct buf *out)
{
    char text[24], *end = text + sizeof text, *start = end;
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--start = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (number < 0)
        *--start = '-';
    size_t size = (size_t)(end - start);
    memcpy(buf_reserve(out, size), start, size);
    out->size += size;
}

/* Leaves the digits without a point or trailing zeros, and returns the first one's power of ten. */
static int shortest_digits(double number, bool is_float, char digits[32])
{
    /* A normal number that has a shorter form prints as that and zeros. */
    int count = number < (is_float ? FLT_MIN : DBL_MIN) ? 2 : is_float ? FLT_DIG : DBL_DIG;
    do
        (void)snprintf(digits, 32, "%.*e", count++ - 1, number);
    while (count <= DBL_DECIMAL_DIG &&
           (is_float ? strtof(digits, NULL) : strtod(digits, NULL)) != number);
    char *end = strchr(digits, 'e');
    int exponent = (int)strtol(end + 1, NULL, 10);
    while (end[-1] == '0')
        end--;
    *end = '\0';
    memmove(digits + 1, digits + 2, (size_t)(end - digits) - 1);
    return exponent;
}

static void print_real(double number, bool is_float, struct buf *out)
{
    if (signbit(number) && !isnan(number))
        buf_append_byte(out, '-');
    if (!isfinite(number)) {
        buf_printf(out, "%s", isnan(number) ? "NaN" : "Infinity");
        return;
    }
    char digits[32];
    int exponent = shortest_digits(fabs(number), is_float, digits), count = (int)strlen(digits);
    if (exponent < LOWEST_PLAIN_EXPONENT || exponent > HIGHEST_PLAIN_EXPONENT)
        buf_printf(out, "%c.%sE%d", digits[0], count > 1 ? digits + 1 : "0", exponent);
    else if (exponent < 0)
        buf_printf(out, "0.%.*s%s", -exponent - 1, "00", digits);
    else if (count > exponent + 1)
        buf_printf(out, "%.*s.%s", exponent + 1, digits, digits + exponent + 1);
    else
        buf_printf(out, "%s%.*s.0", digits, exponent + 1 - count, "000000");
}

void java_print_double(double number, struct buf *out)
{
    print_real(number, false, out);
}

void java_print_float(float number, struct buf *out)
{
    print_real(number, true, out);
}
