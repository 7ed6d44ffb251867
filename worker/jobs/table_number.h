/* Exact decimal numbers for the table jobs. Adding them is associative, so no result depends on how
 * the input was cut. */
#pragma once

#include <weft/job.h>

/* whole + fraction / 10^26, where `whole` is rounded down. Packed, as one travels with each key.
 * A zeroed one is NULL, which every operation passes over. */
struct table_number {
    uint64_t whole_low, fraction_low;
    uint32_t whole_high; /* 96 bits in two's complement: room for 2^32 of the largest numbers */
    uint32_t fraction_high : 24;
    uint32_t places : 7; /* decimals to print */
    uint32_t present : 1;
} __attribute__((packed, may_alias));

/* Reads digits with an optional sign, point and exponent, between optional spaces; nothing is NULL.
 * Returns NULL, or what is wrong with the text, to follow it in a message. */
const char *table_number_parse(struct weft_bytes text, struct table_number *number);

/* The same for the common case of one to eight digits, or else returns false. The eight bytes
 * before the end of `text` must be readable. */
static inline bool table_number_parse_short(struct weft_bytes text, struct table_number *number)
{
    if (text.size - 1 >= 8)
        return false;
    uint64_t digits = (uint64_t)weft_load_int64(text.data + text.size - 8) ^ 0x3030303030303030;
    digits &= UINT64_MAX << (64 - 8 * text.size);
    if ((digits | (digits + 0x7676767676767676)) & 0x8080808080808080)
        return false;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
    *number = (struct table_number){ .whole_low = (uint32_t)(digits * 10000 + (digits >> 32)),
                                     .present = 1 };
    return true;
}

/* These three are folds over table_numbers. */
void table_number_add(void *into, const void *from);
void table_number_keep_least(void *into, const void *from);
void table_number_keep_greatest(void *into, const void *from);

/* -1, 0 or 1, by value. Neither is NULL. */
int table_number_compare(const struct table_number *a, const struct table_number *b);
/* Whether the part before the point is an int64_t, as that of a parsed number is. */
bool table_number_fits(const struct table_number *number);
/* Rounded half away from zero to 15 more decimals, at most 25, and without trailing zeros. */
struct table_number table_number_divide(const struct table_number *number, uint64_t divisor);

/* For numbers that fit. NULL prints as nothing. */
void table_number_print(const struct table_number *number, struct weft_buffer *out);
#define TABLE_NUMBER_KEY_SIZE 24
void table_number_add_to_key(const struct table_number *number, enum weft_order order,
                             struct weft_buffer *key);
