/* The `aggregate` reducer and its combiner: a key "LongValueSum:k" asks for the sum of k's values.
 * A combiner emits what, read again as values, gives the same result. */
#include <math.h>
#include <search.h>
#include <strings.h>

#include "base/text.h"
#include "base/vec.h"
#include "format/java_number.h"
#include "streaming/classes.h"

/* The work on one key. */
struct aggregation {
    struct class_call *call;
    struct groups *in;
    struct slice key; /* to emit */
    bool combines;
    int sign; /* 1 for a maximum, -1 for a minimum, else 0 */
    struct buf *result;
};

static void emit_result(struct aggregation *work)
{
    class_emit(work->call, work->key, buf_slice(work->result));
    work->result->size = 0;
}

static int refuse(const struct aggregation *work, struct slice value, const char *what,
                  struct err *err)
{
    return class_refuse_value(buf_slice(&work->in->key), value, what, err);
}

static int fold_longs(struct aggregation *work, struct err *err)
{
    long_sum total = work->sign > 0 ? INT64_MIN : work->sign < 0 ? INT64_MAX : 0;
    for (struct slice value; groups_next_value(work->in, &value);) {
        int64_t number;
        if (!class_parse_long(value, &number))
            return refuse(work, value, "a whole number of 64 bits", err);
        if (!work->sign)
            total += number;
        else if (work->sign > 0 ? number > total : number < total)
            total = number;
    }
    if (class_check_sum(buf_slice(&work->in->key), total, err) < 0)
        return -1;
    java_print_long((int64_t)total, work->result);
    emit_result(work);
    return 0;
}

static int sum_doubles(struct aggregation *work, struct err *err)
{
    double total = 0;
    for (struct slice value; groups_next_value(work->in, &value);) {
        buf_append(work->result, value);
        char *text = text_trim(buf_text(work->result)), *end;
        total += strtod(text, &end);
        if (end == text || (*end && (end[1] || !strchr("dDfF", *end)))) /* Java allows a suffix */
            return refuse(work, value, "a number", err);
        work->result->size = 0;
    }
    java_print_double(total, work->result);
    emit_result(work);
    return 0;
}

/* Java compares UTF-16, where characters from U+10000 on come before U+E000 to U+FFFF. */
static int compare_as_java(struct slice a, struct slice b)
{
    size_t at = 0, common = min_u64(a.size, b.size);
    while (at < common && a.data[at] == b.data[at])
        at++;
    bool swapped = at < common && (uint8_t)a.data[at] >= 0xEE && (uint8_t)b.data[at] >= 0xEE &&
                   ((uint8_t)a.data[at] >= 0xF0) != ((uint8_t)b.data[at] >= 0xF0);
    return swapped ? slice_compare(b, a) : slice_compare(a, b);
}

static int choose_string(struct aggregation *work, struct err *err)
{
    (void)err;
    struct slice value;
    for (bool first = true; groups_next_value(work->in, &value); first = false) {
        int order = compare_as_java(value, buf_slice(work->result));
        if (first || (work->sign > 0 ? order > 0 : order < 0)) {
            work->result->size = 0;
            buf_append(work->result, value);
        }
    }
    emit_result(work);
    return 0;
}

struct distinct_value {
    struct slice value;
    uint64_t count;
};

struct distinct_values {
    void *tree;
    VEC(struct distinct_value *) list;
    struct arena arena;
};

static int compare_values(const void *a, const void *b)
{
    return slice_compare(((const struct distinct_value *)a)->value,
                         ((const struct distinct_value *)b)->value);
}

static void count_value(struct distinct_values *values, struct slice value, uint64_t count)
{
    struct distinct_value probe = { value, 0 };
    struct distinct_value **node = tsearch(&probe, &values->tree, compare_values);
    if (!node)
        abort();
    if (*node == &probe) {
        *node = arena_array(&values->arena, struct distinct_value, 1);
        (*node)->value = (struct slice){ arena_copy(&values->arena, value), value.size };
        vec_push(&values->list, *node);
    }
    (*node)->count += count;
}

static void leave_to_arena(void *value)
{
    (void)value;
}

static void free_values(struct distinct_values *values)
{
    tdestroy(values->tree, leave_to_arena);
    vec_free(&values->list);
    arena_free(&values->arena);
}

static int count_distinct(struct aggregation *work, struct err *err)
{
    (void)err;
    struct distinct_values values = { 0 };
    for (struct slice value; groups_next_value(work->in, &value);)
        count_value(&values, value, 1);
    if (work->combines) {
        VEC_EACH (each, &values.list)
            class_emit(work->call, work->key, (*each)->value);
    } else {
        java_print_long((int64_t)values.list.count, work->result);
        emit_result(work);
    }
    free_values(&values);
    return 0;
}

static int compare_counts(const void *left, const void *right)
{
    int64_t a = (int64_t)(*(struct distinct_value *const *)left)->count;
    int64_t b = (int64_t)(*(struct distinct_value *const *)right)->count;
    return (a > b) - (a < b);
}

static void describe_counts(struct distinct_value **values, size_t count, struct buf *out)
{
    qsort(values, count, sizeof *values, compare_counts);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += values[i]->count;
    double mean = (double)(int64_t)total / (double)count, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double deviation = (double)(int64_t)values[i]->count - mean;
        double square = deviation * deviation; /* rounded by itself, as in Java */
        squares += square;
    }
    uint64_t figures[] = { count, values[0]->count, values[count / 2]->count,
                           values[count - 1]->count };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        java_print_long((int64_t)figures[i], out);
        buf_append_byte(out, '\t');
    }
    java_print_double(mean, out);
    buf_append_byte(out, '\t');
    java_print_double(sqrt(squares / (double)count), out);
}

/* A value may end with a tab and how often it occurs. */
static int make_histogram(struct aggregation *work, struct err *err)
{
    struct distinct_values values = { 0 };
    for (struct slice value; groups_next_value(work->in, &value);) {
        const char *tab = memrchr(value.data, '\t', value.size);
        size_t size = tab ? (size_t)(tab - value.data) : value.size;
        int64_t count = 1;
        if (tab && !class_parse_long(slice_from(value, size + 1), &count)) {
            free_values(&values);
            return refuse(work, value, "a value, a tab and a count", err);
        }
        count_value(&values, (struct slice){ value.data, size }, (uint64_t)count);
    }
    if (work->combines) {
        VEC_EACH (each, &values.list) {
            buf_append(work->result, (*each)->value);
            buf_append_byte(work->result, '\t');
            java_print_long((int64_t)(*each)->count, work->result);
            emit_result(work);
        }
    } else if (values.list.count) {
        describe_counts(values.list.items, values.list.count, work->result);
        emit_result(work);
    }
    free_values(&values);
    return 0;
}

static const struct aggregator {
    const char *name;
    int (*run)(struct aggregation *work, struct err *err);
    int sign;
} aggregators[] = {
    { "LongValueSum", fold_longs, 0 },       { "LongValueMax", fold_longs, 1 },
    { "LongValueMin", fold_longs, -1 },      { "DoubleValueSum", sum_doubles, 0 },
    { "StringValueMax", choose_string, 1 },  { "StringValueMin", choose_string, -1 },
    { "UniqValueCount", count_distinct, 0 }, { "ValueHistogram", make_histogram, 0 },
};

static int aggregate(struct class_call *call, struct groups *in, bool combines, struct err *err)
{
    if (call->in.key != WRITABLE_TEXT || call->in.value != WRITABLE_TEXT)
        return err_set(err, ERR_INVALID, "it needs a mapper that writes keys and values as text");
    struct slice key = buf_slice(&in->key);
    for (const struct aggregator *a = aggregators; a < aggregators + COUNT_OF(aggregators); a++) {
        size_t size = strlen(a->name);
        if (key.size <= size || key.data[size] != ':' || strncasecmp(key.data, a->name, size) != 0)
            continue;
        struct aggregation work = {
            call, in, combines ? key : slice_from(key, size + 1), combines, a->sign, call->scratch,
        };
        work.result->size = 0;
        return a->run(&work, err);
    }
    struct buf *names = call->scratch;
    names->size = 0;
    for (size_t i = 0; i < COUNT_OF(aggregators); i++)
        buf_printf(names, " %s:", aggregators[i].name);
    return err_set(err, ERR_INVALID, "the key '%.*s' must start with one of%s",
                   (int)min_u64(key.size, 100), key.data, buf_text(names));
}

static int reduce_key(struct class_call *call, struct groups *in, struct err *err)
{
    return aggregate(call, in, false, err);
}

static int combine_key(struct class_call *call, struct groups *in, struct err *err)
{
    return aggregate(call, in, true, err);
}

const struct library_class aggregate_reducer = {
    .name = "ValueAggregatorReducer",
    .reduce = reduce_key,
};

const struct library_class aggregate_combiner = {
    .name = "ValueAggregatorCombiner",
    .reduce = combine_key,
};
