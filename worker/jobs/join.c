/* join: pairs the rows of two tables that have equal keys. One side is held while the other streams
 * past: all of it in each map if it is small, or else one key's rows at a time in the reducers. */
#include <stdlib.h>
#include <strings.h>

#include "join_rows.h"
#include "join_skew.h"
#include "table_survey.h"

#define BROADCAST_SETTING "join.broadcast"
#define BROADCAST_SHARE 64 /* of a map's memory; short rows grow twentyfold in the index */
#define SHARES_OF_A_COMMON_KEY 64

enum {
    LEFT,
    RIGHT
};

static struct side {
    struct table table;
    struct table_columns keys;
    bool *is_key;              /* of each column */
    struct weft_bytes missing; /* stands for the rest of a row that is not there */
    bool keeps_unmatched;
} sides[2];
static uint32_t held, streamed;

static struct weft_bytes key; /* of the rows being paired */
static struct weft_buffer joined_key, rest, line;
static struct join_group group;
static struct join_index index_of_held;
static bool index_is_whole;

/* The cells besides the key, with a separator before each. Valid until the next call. */
static struct weft_bytes rest_of(const struct side *side, const struct weft_bytes *cells)
{
    rest.size = 0;
    for (size_t i = 0; i < side->table.width; i++) {
        if (!side->is_key[i]) {
            table_append_separator(&side->table, &rest);
            weft_append(&rest, cells[i]);
        }
    }
    return weft_contents(&rest);
}

static struct weft_bytes rest_of_row(uint32_t input)
{
    return rest_of(&sides[input], sides[input].table.cells);
}

static void emit_row(struct weft_task *task, struct weft_bytes held_rest,
                     struct weft_bytes streamed_rest)
{
    line.size = 0;
    weft_append(&line, key);
    weft_append(&line, held == LEFT ? held_rest : streamed_rest);
    weft_append(&line, held == LEFT ? streamed_rest : held_rest);
    weft_emit(task, weft_contents(&line), WEFT_EMPTY);
}

/* As in SQL, a key with an empty cell matches nothing. */
static bool has_null_key(const struct side *side)
{
    for (size_t i = 0; i < side->keys.count; i++)
        if (!side->table.cells[side->keys.at[i]].size)
            return true;
    return false;
}

/* Sets `key`. Returns false if there is no row that could reach the output. */
static bool read_row(struct weft_task *task, const struct weft_record *record)
{
    struct side *side = &sides[record->input];
    if (!table_read_row(task, &side->table, record) ||
        (!side->keeps_unmatched && has_null_key(side)))
        return false;
    key = table_key(&side->table, &side->keys, &joined_key);
    return true;
}

static void write_header(struct weft_task *task)
{
    if (!weft_option(task, "--output-header") ||
        (!sides[LEFT].table.width && !sides[RIGHT].table.width))
        return;
    const struct side *first = &sides[sides[LEFT].table.width ? LEFT : RIGHT];
    line.size = 0;
    table_append_cells(&first->table, first->table.names, &first->keys, &line);
    for (const struct side *side = first; side <= &sides[RIGHT] && side->table.width; side++)
        weft_append(&line, rest_of(side, side->table.names));
    weft_emit(task, weft_contents(&line), WEFT_EMPTY);
}

/* In the maps. */

static bool add_to_index(struct weft_task *task, const struct weft_record *record)
{
    if (read_row(task, record))
        join_index_add(&index_of_held, key, rest_of_row(held));
    return true;
}

static void load_index(struct weft_task *task)
{
    write_header(task);
    if (index_is_whole)
        return;
    join_index_clear(&index_of_held);
    weft_read_input(task, held, add_to_index);
    if (!join_index_finish(&index_of_held))
        weft_reject(task, "the broadcast side does not fit in memory; give --broadcast none");
}

/* Runs only if nothing failed, so the next task of this process can trust the index. */
static void keep_index(struct weft_task *task)
{
    (void)task;
    index_is_whole = true;
}

static void map_with_index(struct weft_task *task, const struct weft_record *record)
{
    if (!read_row(task, record))
        return;
    size_t cursor = join_index_find(&index_of_held, key);
    struct weft_bytes match = sides[held].missing;
    if (!join_index_next(&index_of_held, key, &cursor, &match) && !sides[streamed].keeps_unmatched)
        return;
    struct weft_bytes own = rest_of_row(streamed);
    do
        emit_row(task, match, own);
    while (join_index_next(&index_of_held, key, &cursor, &match));
}

/* In the reducers. A shuffled key is the row's key, then perhaps a tag, then a byte that puts the
 * held side first. A NULL key's tag keeps it from matching, and spreads it. A very common key's tag
 * is one byte, which deals its streamed rows into shares that each get all of its held rows. */

static void emit_tagged(struct weft_task *task, uint32_t input, struct weft_bytes tag,
                        struct weft_bytes row)
{
    line.size = 0;
    weft_key_add_text(&line, key, WEFT_ASCENDING);
    weft_append(&line, tag);
    bool is_streamed = input == streamed;
    weft_append(&line, WEFT_BYTES_OF(is_streamed));
    weft_emit(task, weft_contents(&line), row);
}

static void map_to_reducers(struct weft_task *task, const struct weft_record *record)
{
    if (!read_row(task, record))
        return;
    struct weft_bytes row = rest_of_row(record->input);
    uint64_t unique = record->offset << 1 | record->input;
    uint8_t share = (unique * 0x9E3779B97F4A7C15 >> 32) % SHARES_OF_A_COMMON_KEY;
    if (has_null_key(&sides[record->input]))
        emit_tagged(task, record->input, WEFT_BYTES_OF(unique), row);
    else if (!join_skew_has(key))
        emit_tagged(task, record->input, WEFT_EMPTY, row);
    else if (record->input == streamed)
        emit_tagged(task, streamed, WEFT_BYTES_OF(share), row);
    else
        for (share = 0; share < SHARES_OF_A_COMMON_KEY; share++)
            emit_tagged(task, held, WEFT_BYTES_OF(share), row);
}

static bool sample_key(struct weft_task *task, const struct weft_record *record)
{
    struct side *side = &sides[streamed];
    return !table_read_row(task, &side->table, record) ||
           join_skew_note(task, table_key(&side->table, &side->keys, &joined_key));
}

static size_t group_size(struct weft_bytes shuffled)
{
    return shuffled.size - 1;
}

static void emit_with_group(struct weft_task *task, struct weft_bytes streamed_rest)
{
    join_group_rewind(task, &group);
    for (struct weft_bytes held_rest; join_group_next(task, &group, &held_rest);)
        emit_row(task, held_rest, streamed_rest);
}

static void reduce(struct weft_task *task, struct weft_bytes name)
{
    joined_key.size = 0;
    weft_key_take_text(&name, WEFT_ASCENDING, &joined_key);
    key = weft_contents(&joined_key);
    join_group_clear(&group);
    bool matched = false;
    for (struct weft_bytes row; weft_next_value(task, &row);) {
        struct weft_bytes shuffled = weft_whole_key(task);
        matched = shuffled.data[shuffled.size - 1];
        if (!matched)
            join_group_add(task, &group, row);
        else if (group.count)
            emit_with_group(task, row);
        else if (sides[streamed].keeps_unmatched)
            emit_row(task, sides[held].missing, row);
    }
    bool is_share =
        name.size == 1; /* of a key that has streamed rows in other shares, if not here */
    if (!matched && !is_share && sides[held].keeps_unmatched)
        emit_with_group(task, sides[streamed].missing);
}

/* Choosing between them. */

static uint64_t stored_size(const struct weft_task *task, uint32_t input)
{
    uint64_t total = 0, size;
    for (size_t i = 0; weft_input_file(task, input, i, &size); i++)
        total += size;
    return total;
}

static bool can_broadcast(struct weft_task *task, uint32_t input)
{
    const char *memory_mb = weft_setting(task, "mapreduce.map.memory.mb"), *path;
    uint64_t limit = ((memory_mb ? strtoull(memory_mb, NULL, 10) : 1024) << 20) / BROADCAST_SHARE;
    if (sides[input].keeps_unmatched || stored_size(task, input) > limit)
        return false;
    uint64_t size = 0; /* only reading tells how far a compressed file unpacks */
    for (size_t i = 0; size <= limit && (path = weft_input_file(task, input, i, NULL)); i++) {
        char block[1 << 16];
        struct weft_file *file = weft_open(task, path, 0);
        for (size_t got = 1; got && size <= limit; size += got)
            got = weft_read(file, block, sizeof block);
        weft_close(file);
    }
    return size <= limit;
}

/* Decided at submission, and passed to the tasks as a setting. */
static const char *choose_broadcast(struct weft_task *task, uint32_t smaller)
{
    const char *choice = weft_setting(task, BROADCAST_SETTING);
    if (!choice)
        choice = weft_option(task, "--broadcast");
    if (!choice)
        choice = !can_broadcast(task, smaller) ? "none" : smaller == LEFT ? "left" : "right";
    weft_default(task, BROADCAST_SETTING, choice);
    return choice;
}

static void choose_method(struct weft_task *task, struct weft_job *job)
{
    held = stored_size(task, LEFT) < stored_size(task, RIGHT) ? LEFT : RIGHT;
    const char *broadcast = choose_broadcast(task, held);
    if (strcasecmp(broadcast, "left") == 0 || strcasecmp(broadcast, "right") == 0) {
        held = strcasecmp(broadcast, "left") == 0 ? LEFT : RIGHT;
        if (sides[held].keeps_unmatched)
            weft_reject(task,
                        "--broadcast %s: this join keeps that side's unmatched rows, which "
                        "no single map can know; leave the option out",
                        broadcast);
        job->side_inputs = 1U << held;
        job->map_only = true;
        job->map_setup = load_index;
        job->map = map_with_index;
        job->map_cleanup = keep_index;
    } else if (strcasecmp(broadcast, "none") != 0) {
        weft_reject(task, "--broadcast is '%s' but must be left, right or none", broadcast);
    }
    streamed = !held;
    if (!job->map_only)
        join_skew_find(task, streamed, sample_key);
}

static bool open_side(struct weft_task *task, uint32_t input, const char *own_option,
                      struct table_source *source)
{
    struct side *side = &sides[input];
    *side = (struct side){ 0 };
    const char *option = weft_option(task, own_option) ? own_option : "--key";
    if (!table_open(task, &side->table, input, 1) ||
        !table_option_columns(task, &side->table, option, &side->keys))
        return false;
    const char *list = weft_option(task, option);
    *source = (struct table_source){ &side->table, &side->keys, input, 1,
                                     .keys_are_named = list && list[strspn(list, "0123456789,")] };
    size_t width = side->table.width, others = width;
    side->is_key = weft_alloc(task, width + 1);
    for (size_t i = 0; width && i < side->keys.count; i++) {
        others -= !side->is_key[side->keys.at[i]];
        side->is_key[side->keys.at[i]] = true;
    }
    side->missing =
        (struct weft_bytes){ memset(weft_alloc(task, others + 1), side->table.separator, others),
                             others };
    return true;
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    if (weft_input_count(task) != 2) {
        weft_reject(task,
                    "give two inputs, each a file, directory or quoted glob: LEFT RIGHT OUTPUT");
        return;
    }
    struct table_source sources[2];
    if (!open_side(task, LEFT, "--left-key", &sources[LEFT]) ||
        !open_side(task, RIGHT, "--right-key", &sources[RIGHT]))
        return;
    if (!sides[LEFT].keys.count || sides[LEFT].keys.count != sides[RIGHT].keys.count)
        weft_reject(task, "give --key, or --left-key and --right-key with as many columns each");
    else
        table_survey(task, sources, 2);
    const char *type = weft_option(task, "--type");
    sides[RIGHT].keeps_unmatched = type && strcasecmp(type, "full") == 0;
    sides[LEFT].keeps_unmatched =
        sides[RIGHT].keeps_unmatched || (type && strcasecmp(type, "left") == 0);
    if (type && !sides[LEFT].keeps_unmatched && strcasecmp(type, "inner") != 0)
        weft_reject(task, "--type is '%s' but must be inner, left or full", type);
    choose_method(task, job);
}

static const struct weft_option options[] = {
    { "--key", "N,...", "the columns to match: numbers from 1, or names with --header" },
    { "--left-key", "N,...", "the same, for the first input alone" },
    { "--right-key", "N,...", "the same, for the second" },
    { "--type", "TYPE", "inner (default), left or full" },
    { "--broadcast", "SIDE", "left, right or none: what each map holds; default: by size" },
    TABLE_OPTIONS,
    { 0 },
};

WEFT_JOB(.name = "join", .summary = "pair the rows of two tables that have equal keys",
         .example = "weft run join --type left --key 1 orders.tsv customers.tsv out",
         .options = options, .configure = configure, .map = map_to_reducers,
         .group_size = group_size, .reduce_setup = write_header, .reduce = reduce);
