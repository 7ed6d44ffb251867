/* groupby: a row for each distinct key, with counts, sums, extremes and means of its rows. */
#include "table_survey.h"

enum kind {
    COUNT,
    SUM,
    MIN,
    MAX,
    MEAN,
    KINDS
};

/* A value has a part for each result: a count, a table_number, or for a mean both. */
#define LARGEST_PART (sizeof(struct table_number) + sizeof(int64_t))

static void add_to_mean(void *into, const void *from)
{
    table_number_add(into, from);
    weft_add_int64((char *)into + sizeof(struct table_number),
                   (const char *)from + sizeof(struct table_number));
}

static const struct {
    const char *option;
    size_t size;
    void (*fold)(void *into, const void *from);
} kinds[KINDS] = {
    [COUNT] = { "--count", sizeof(int64_t), weft_add_int64 },
    [SUM] = { "--sum", sizeof(struct table_number), table_number_add },
    [MIN] = { "--min", sizeof(struct table_number), table_number_keep_least },
    [MAX] = { "--max", sizeof(struct table_number), table_number_keep_greatest },
    [MEAN] = { "--mean", LARGEST_PART, add_to_mean },
};

static struct table table;
static struct table_columns keys;
static struct table_columns sources; /* of each result */
static struct {
    enum kind kind;
    size_t offset; /* in a value */
} results[TABLE_MOST_COLUMNS];
static size_t value_size;
static struct weft_buffer line;

static void fold(void *into, const void *from)
{
    for (size_t i = 0; i < sources.count; i++)
        kinds[results[i].kind].fold((char *)into + results[i].offset,
                                    (const char *)from + results[i].offset);
}

static void map(struct weft_task *task, const struct weft_record *record)
{
    if (!table_read_row(task, &table, record))
        return;
    char value[TABLE_MOST_COLUMNS * LARGEST_PART];
    for (size_t i = 0; i < sources.count; i++) {
        char *part = value + results[i].offset;
        int64_t count = 1;
        if (results[i].kind != COUNT) {
            struct table_number *number = (struct table_number *)part;
            if (!table_read_number(task, &table, record, sources.at[i], number))
                return;
            count = number->present;
            part += sizeof *number;
        }
        if (results[i].kind == COUNT || results[i].kind == MEAN)
            memcpy(part, &count, sizeof count);
    }
    weft_emit(task, table_key(&table, &keys, &line), (struct weft_bytes){ value, value_size });
}

/* Returns false for a sum that overflows. */
static bool print_result(enum kind kind, const char *part)
{
    struct weft_digits digits;
    if (kind == COUNT) {
        weft_append(&line, weft_decimal(weft_load_int64(part), &digits));
        return true;
    }
    struct table_number number = *(const struct table_number *)part;
    if (kind == MEAN && number.present)
        number = table_number_divide(&number, (uint64_t)weft_load_int64(part + sizeof number));
    table_number_print(&number, &line);
    return table_number_fits(&number);
}

static void reduce(struct weft_task *task, struct weft_bytes key)
{
    char total[TABLE_MOST_COLUMNS * LARGEST_PART];
    struct weft_bytes value;
    if (!weft_next_value(task, &value))
        return;
    memcpy(total, value.data, value_size);
    while (weft_next_value(task, &value))
        fold(total, value.data);
    line.size = 0;
    weft_append(&line, key);
    for (size_t i = 0; i < sources.count; i++) {
        if (i || keys.count)
            table_append_separator(&table, &line);
        if (!print_result(results[i].kind, total + results[i].offset))
            weft_reject(task,
                        "the sum of column %zu for the key '%.*s' overflows a 64-bit integer; use "
                        "a larger unit, or --mean with --count",
                        sources.at[i] + 1, TABLE_SHOWN(key));
    }
    weft_emit(task, weft_contents(&line), WEFT_EMPTY);
}

/* Like sum(price). The brackets go inside a name's quotes. */
static void append_result_name(enum kind kind, struct weft_bytes source)
{
    size_t quote = kind != COUNT && table_is_quoted(&table, source);
    weft_append(&line, (struct weft_bytes){ "\"", quote });
    weft_append(&line, weft_text(kinds[kind].option + 2));
    if (kind == COUNT)
        return;
    weft_append(&line, weft_text("("));
    weft_append(&line, (struct weft_bytes){ source.data + quote, source.size - 2 * quote });
    weft_append(&line, (struct weft_bytes){ ")\"", 1 + quote });
}

static void write_header(struct weft_task *task)
{
    line.size = 0;
    table_append_cells(&table, table.names, &keys, &line);
    for (size_t i = 0; i < sources.count; i++) {
        if (i || keys.count)
            table_append_separator(&table, &line);
        append_result_name(results[i].kind, table.names[sources.at[i]]);
    }
    weft_emit(task, weft_contents(&line), WEFT_EMPTY);
}

static bool add_results(struct weft_task *task, enum kind kind, const char *list)
{
    size_t first = sources.count;
    if (kind == COUNT && first < TABLE_MOST_COLUMNS)
        sources.at[sources.count++] = 0;
    else if (!table_find_columns(task, &table, kinds[kind].option, list, &sources))
        return false;
    for (size_t i = first; i < sources.count; i++) {
        results[i].kind = kind;
        results[i].offset = value_size;
        value_size += kinds[kind].size;
    }
    return true;
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    keys.count = sources.count = value_size = 0;
    if (!table_open(task, &table, 0, weft_input_count(task)) ||
        !table_option_columns(task, &table, "--key", &keys))
        return;
    const char *option, *list;
    for (size_t i = 0; weft_option_at(task, i, &option, &list); i++)
        for (enum kind kind = 0; kind < KINDS; kind++)
            if (strcmp(option, kinds[kind].option) == 0 && !add_results(task, kind, list))
                return;
    if (!sources.count) {
        weft_reject(task, "say what to work out: --count, --sum N, --min N, --max N or --mean N");
        return;
    }
    table_survey(task, &(struct table_source){ &table, &keys, .inputs = weft_input_count(task) },
                 1);
    if (!keys.count)
        weft_default(task, "mapreduce.job.reduces", "1");
    /* One record for each row leaves room for a long split, in which more keys repeat. */
    weft_default(task, "weft.split.size", "128m");
    job->fold = sources.count == 1 ? kinds[results[0].kind].fold : fold;
    job->fold_size = value_size;
    if (table.width && weft_option(task, "--output-header"))
        job->reduce_setup = write_header;
}

static const struct weft_option options[] = {
    { "--key", "N,...", "the columns to group by: numbers from 1, or names with --header" },
    { "--count", NULL, "the number of rows" },
    { "--sum", "N,...", "the exact sum of a column" },
    { "--min", "N,...", "its smallest number" },
    { "--max", "N,...", "its largest number" },
    { "--mean", "N,...", "its mean" },
    { "--ragged", NULL, "rows may differ in length; missing cells are empty" },
    TABLE_OPTIONS,
    { 0 },
};

WEFT_JOB(.name = "groupby", .summary = "count, sum and average a table's rows by key",
         .example = "weft run groupby --separator , --header --key city --sum price sales.csv out",
         .options = options, .configure = configure, .map = map, .reduce = reduce);
