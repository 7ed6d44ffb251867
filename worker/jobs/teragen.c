/* The records of Hadoop's TeraGen and gensort 1.2. Row i is made from number i + 1 of a 128-bit
 * linear congruential generator that starts at 0. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tera.h"

#define MULTIPLIER ((uint128)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645)
#define INCREMENT ((uint128)0x4a696d4772617952 << 64 | 0x4950202020202001)

#define ROWS_PER_MAP 1000000
#define MOST_DEFAULT_MAPS 10000
#define ROWS_PER_STATUS (1 << 22)

static const struct weft_option options[] = {
    { "--rows", "N", "how many records to write. Default: the first operand" },
    { 0 },
};

struct record {
    unsigned char key[TERA_KEY_SIZE], after_key[2];
    char row[32];
    unsigned char after_row[4];
    char filler[12][4];
    unsigned char end[4];
};
_Static_assert(sizeof(struct record) == TERA_RECORD_SIZE, "a record has no padding");

static uint64_t rows;

/* Doubles the stride at each bit of `steps`, so that a map can start anywhere. */
static uint128 random_after(uint64_t steps)
{
    uint128 random = 0, multiplier = MULTIPLIER, increment = INCREMENT;
    for (; steps; steps >>= 1) {
        if (steps & 1)
            random = random * multiplier + increment;
        increment *= multiplier + 1;
        multiplier *= multiplier;
    }
    return random;
}

static void fill_record(struct record *record, uint64_t row, uint128 random)
{
    static const char hex[] = "0123456789ABCDEF";
#pragma GCC unroll 10
    for (int i = 0; i < TERA_KEY_SIZE; i++)
        record->key[i] = (unsigned char)(random >> (120 - 8 * i));
    for (char *digit = record->row + sizeof record->row; row; row >>= 4)
        *--digit = hex[row & 15];
#pragma GCC unroll 12
    for (int i = 0; i < 12; i++)
        memset(record->filler[i], hex[(uint64_t)random >> (44 - 4 * i) & 15], 4);
}

static uint64_t first_row(const struct weft_task *task, uint32_t map)
{
    return (uint64_t)((uint128)rows * map / weft_task_count(task));
}

static void generate(struct weft_task *task)
{
    struct record record = { .after_key = { 0x00, 0x11 },
                             .after_row = { 0x88, 0x99, 0xaa, 0xbb },
                             .end = { 0xcc, 0xdd, 0xee, 0xff } };
    memset(record.row, '0', sizeof record.row);
    uint64_t first = first_row(task, weft_task_number(task));
    uint64_t end = first_row(task, weft_task_number(task) + 1);
    uint128 random = random_after(first);
    for (uint64_t row = first; row < end; row++) {
        random = random * MULTIPLIER + INCREMENT;
        fill_record(&record, row, random);
        weft_emit(task, WEFT_BYTES_OF(record), WEFT_EMPTY);
        if ((row + 1 - first) % ROWS_PER_STATUS == 0)
            weft_status(task, "%" PRIu64 " of %" PRIu64 " rows", row + 1 - first, end - first);
    }
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    const char *text = weft_option(task, "--rows");
    errno = 0;
    rows = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno)
        weft_fail(task, "--rows is '%s' but must be a whole number, as in --rows 1000000", text);
    const char *asked = weft_setting(task, "mapreduce.job.maps");
    uint64_t maps = asked ? strtoull(asked, NULL, 10) : 0;
    if (!maps)
        maps = rows / ROWS_PER_MAP < MOST_DEFAULT_MAPS ? (rows + ROWS_PER_MAP - 1) / ROWS_PER_MAP
                                                       : MOST_DEFAULT_MAPS;
    job->generating_maps = maps ? (uint32_t)maps : 1;
    tera_write_records(task);
}

WEFT_JOB(.name = "teragen", .summary = "write the Sort Benchmark's 100-byte records",
         .example = "weft run teragen --rows 10000000 unsorted", .options = options,
         .operand_option = "--rows", .configure = configure, .map_setup = generate,
         .map_only = true);
