/* topk: the rows with the largest or smallest numbers in a column. A map passes on only its own
 * best, and one reducer takes the first of those. A key is the number, then the row. */
#include <stdlib.h>

#include "table_survey.h"

#define MOST_HELD_ROWS 65536
#define MOST_HELD_BYTES (4 << 20)
#define LEAST_BATCH 256

static struct table table;
static size_t column;
static enum weft_order order;
static uint64_t wanted, written;

/* The keys of the rows that may be among the best. */
static struct weft_buffer held, spare;
static struct candidate {
    size_t start, size;
    struct table_number number;
} * candidates;
static size_t candidate_count, capacity;
static struct weft_buffer worst; /* once `wanted` rows are as good as this key, it is the bar */
static struct table_number worst_number;

static int compare_bytes(struct weft_bytes a, struct weft_bytes b)
{
    int sign = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return sign ? sign : (a.size > b.size) - (a.size < b.size);
}

static struct weft_bytes key_of(const struct candidate *candidate)
{
    return (struct weft_bytes){ held.data + candidate->start, candidate->size };
}

static int compare_candidates(const void *a, const void *b)
{
    return compare_bytes(key_of(a), key_of(b));
}

static void keep_best(void)
{
    if (candidate_count <= wanted)
        return;
    qsort(candidates, candidate_count, sizeof *candidates, compare_candidates);
    candidate_count = wanted;
    worst.size = spare.size = 0;
    weft_append(&worst, key_of(&candidates[wanted - 1]));
    worst_number = candidates[wanted - 1].number;
    for (size_t i = 0; i < candidate_count; i++) {
        weft_append(&spare, key_of(&candidates[i]));
        candidates[i].start = spare.size - candidates[i].size;
    }
    struct weft_buffer old = held;
    held = spare;
    spare = old;
}

static void emit_best(struct weft_task *task)
{
    keep_best();
    for (size_t i = 0; i < candidate_count; i++)
        weft_emit(task, key_of(&candidates[i]), WEFT_EMPTY);
    candidate_count = held.size = 0;
}

static void append_row(const struct weft_bytes *cells, struct weft_buffer *out)
{
    for (size_t i = 0; i < table.width; i++) {
        if (i)
            table_append_separator(&table, out);
        weft_append(out, cells[i]);
    }
}

static void start_map(struct weft_task *task)
{
    capacity = wanted < MOST_HELD_ROWS / 4 ? 2 * wanted + LEAST_BATCH : MOST_HELD_ROWS;
    candidates = weft_alloc(task, capacity * sizeof *candidates);
    candidate_count = held.size = worst.size = 0;
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct table_number number;
    if (!table_read_row(task, &table, record) ||
        !table_read_number(task, &table, record, column, &number) || !number.present)
        return;
    int worse = order == WEFT_ASCENDING ? 1 : -1;
    if (worst.size && table_number_compare(&number, &worst_number) == worse)
        return;
    struct candidate *candidate = &candidates[candidate_count];
    *candidate = (struct candidate){ .start = held.size, .number = number };
    table_number_add_to_key(&number, order, &held);
    append_row(table.cells, &held);
    candidate->size = held.size - candidate->start;
    if (worst.size && compare_bytes(key_of(candidate), weft_contents(&worst)) >= 0) {
        held.size = candidate->start;
        return;
    }
    if (++candidate_count < capacity && held.size < MOST_HELD_BYTES)
        return;
    keep_best();
    if (candidate_count > capacity / 2 || held.size > MOST_HELD_BYTES / 2)
        emit_best(task); /* too many to hold: the shuffle sorts them */
}

static void start_reduce(struct weft_task *task)
{
    written = held.size = 0;
    if (table.width && weft_option(task, "--output-header")) {
        append_row(table.names, &held);
        weft_emit(task, weft_contents(&held), WEFT_EMPTY);
    }
}

static void reduce(struct weft_task *task, struct weft_bytes key)
{
    struct weft_bytes row = { key.data + TABLE_NUMBER_KEY_SIZE, key.size - TABLE_NUMBER_KEY_SIZE };
    for (struct weft_bytes value; written < wanted && weft_next_value(task, &value); written++)
        weft_emit(task, row, WEFT_EMPTY);
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    (void)job;
    const char *top = weft_option(task, "--top");
    char *end;
    long long count = strtoll(top ? top : "10", &end, 10);
    if (*end || count < 1)
        weft_reject(task, "--top is '%s' but must be a whole number from 1 up", top);
    wanted = (uint64_t)count;
    order = weft_option(task, "--smallest") ? WEFT_ASCENDING : WEFT_DESCENDING;

    struct table_columns keys = { 0 };
    if (table_open(task, &table, 0, weft_input_count(task)) &&
        table_option_columns(task, &table, "--key", &keys) && keys.count != 1)
        weft_reject(task, "give one --key: the column of numbers to rank the rows by");
    column = keys.at[0];
    keys.count = 0; /* numbers are equal however they are written */
    table_survey(task, &(struct table_source){ &table, &keys, .inputs = weft_input_count(task) },
                 1);

    weft_default(task, "mapreduce.job.reduces", "1");
    const char *reduces = weft_setting(task, "mapreduce.job.reduces");
    if (reduces && strtol(reduces, NULL, 10) != 1)
        weft_reject(task, "the output is one sorted part; leave out mapreduce.job.reduces");
}

static const struct weft_option options[] = {
    { "--key", "N", "the column to rank by: a number from 1, or a name with --header" },
    { "--top", "K", "how many rows; default: 10" },
    { "--smallest", NULL, "the smallest numbers rather than the largest" },
    TABLE_OPTIONS,
    { 0 },
};

WEFT_JOB(.name = "topk", .summary = "the rows of a table with the largest numbers in a column",
         .example = "weft run topk --key 4 --top 100 weblog.tsv out", .options = options,
         .configure = configure, .map_setup = start_map, .map = map, .map_cleanup = emit_best,
         .reduce_setup = start_reduce, .reduce = reduce);
