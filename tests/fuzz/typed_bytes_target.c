/* Typed bytes, Hadoop's types, and all else that a streaming command writes. */

#include "format/java_number.h"
#include "format/typed_bytes.h"
#include "tests/fuzz/records.h"
#include "worker/task/streaming/reporter.h"
#include "worker/task/streaming/wire.h"

static struct slice sample_values(void)
{
    struct buf out = { 0 };
    buf_append_byte(&out, 9); /* a list */
    typed_bytes_append(WRITABLE_TEXT, slice_of("text"), &out);
    typed_bytes_append(WRITABLE_DOUBLE, slice_of("@abcdefg"), &out);
    buf_append_byte(&out, 10); /* a map */
    buf_append_big_endian(&out, 1, 4);
    typed_bytes_append(WRITABLE_INT, slice_of("1234"), &out);
    typed_bytes_append(WRITABLE_SHORT, slice_of("12"), &out);
    buf_append_byte(&out, (char)255);
    typed_bytes_append(WRITABLE_BOOLEAN, slice_of("1"), &out);
    return fuzz_keep(&out);
}

static void run_value(struct slice input)
{
    size_t place = draw_place(&input, UINT16_MAX);
    ssize_t size = typed_bytes_measure(input);
    if (size <= 0)
        return;
    REQUIRE((size_t)size <= input.size);
    struct slice value = fuzz_copy((struct slice){ input.data, (size_t)size });
    REQUIRE(typed_bytes_measure(value) == size);
    REQUIRE(typed_bytes_measure(fuzz_copy((struct slice){ input.data, place % value.size })) == 0);
    struct buf text = { 0 };
    typed_bytes_print(value, &text);
    REQUIRE(fuzz_keep(&text).size <= 8 * value.size);
}

static void seed_value(void)
{
    fuzz_seed("07", sample_values());
}

static void check_printed_number(enum writable_type type, struct slice value, const char *text)
{
    uint64_t bits = 0;
    if (type == WRITABLE_DOUBLE)
        memcpy(&bits, &(double){ strtod(text, NULL) }, sizeof(double));
    else if (type == WRITABLE_FLOAT)
        bits = load_u32(&(float){ strtof(text, NULL) });
    if (type == WRITABLE_DOUBLE || type == WRITABLE_FLOAT)
        REQUIRE(strcmp(text, "NaN") == 0 || bits == load_big_endian(value.data, value.size));
    else if (writable_is_integer(type) && type != WRITABLE_BOOLEAN)
        REQUIRE(strtoll(text, NULL, 10) == writable_integer(type, value));
}

static void run_writable(struct slice input)
{
    enum writable_type type = draw_below(&input, WRITABLE_TYPED_BYTES + 1);
    struct slice value, again;
    if (!writable_unpack(type, input, &value))
        return;
    struct buf out = { 0 };
    writable_pack(type, value, &out);
    REQUIRE(writable_unpack(type, fuzz_keep(&out), &again) && slice_equal(value, again));
    typed_bytes_append(type, value, &out);
    struct slice typed = fuzz_keep(&out);
    REQUIRE(typed_bytes_measure(typed) == (ssize_t)typed.size);
    writable_print(type, value, &out);
    check_printed_number(type, value, arena_copy(&fuzz_arena, fuzz_keep(&out)));
}

static void seed_writable(void)
{
    SEED("0", "\3abc");
    SEED("9", "\206ab");
    SEED(":", "Aabc");
    SEED(";", "@abcdefg");
}

struct listing_sink {
    struct record_sink sink;
    struct buf listed;
};

static void list_record(struct record_sink *sink, struct slice key, struct slice value)
{
    append_record(&CONTAINER_OF(sink, struct listing_sink, sink)->listed, key, value);
    sink->records++;
}

static struct slice read_output(enum step_kind step, struct slice output, struct cuts cuts)
{
    struct wire_reader reader = wire_reader_for(step, &fuzz_settings);
    struct listing_sink out = { .sink.put = list_record };
    size_t borders[CUTS + 2], count = cuts_to_borders(cuts, output.size, borders), taken = 0;
    struct err err;
    int rc = 0;
    for (size_t i = 1; rc == 0 && i <= count; i++) {
        struct slice rest = fuzz_copy((struct slice){ output.data + taken, borders[i] - taken });
        rc = wire_read(&reader, &rest, i == count, &out.sink, &err);
        taken = borders[i] - rest.size;
    }
    if (rc < 0)
        REQUIRE_KIND(&err, (strstr(err.text, "past the limit") ? ERR_INVALID : ERR_USER_CODE));
    else
        REQUIRE(taken == output.size);
    buf_printf(&out.listed, "%d", rc);
    return fuzz_keep(&out.listed);
}

static void run_output(struct slice input)
{
    static const char *const formats[] = { "typedbytes", "rawbytes", "text", "keyonlytext" };
    static const char *const separators[] = { "\t", ",", "::" };
    fuzz_set(SETTING_MAP_OUTPUT, DRAW_FROM(&input, formats));
    fuzz_set(SETTING_MAP_OUTPUT_SEPARATOR, DRAW_FROM(&input, separators));
    fuzz_set(SETTING_REDUCE_INPUT_SEPARATOR, DRAW_FROM(&input, separators));
    settings_put(&fuzz_settings, SETTING_MAP_KEY_FIELDS, "%u", draw_below(&input, 4));
    enum step_kind step = draw_below(&input, STEP_COUNT);
    struct cuts cuts = draw_cuts(&input);
    REQUIRE(
        slice_equal(read_output(step, input, cuts), read_output(step, input, (struct cuts){ 0 })));
}

static void seed_output(void)
{
    fuzz_seed("00010" SOME_CUTS, sample_values());
    fuzz_seed("10010" SOME_CUTS, (struct slice){ "\0\0\0\1k\0\0\0\2va", 11 });
    SEED("22121" SOME_CUTS, "a::b::c\r\nd,\re\tf");
}

static struct slice counters_reported(struct slice errors, struct cuts cuts)
{
    struct reporter reporter = { .prefix = "reporter:" };
    size_t borders[CUTS + 2], count = cuts_to_borders(cuts, errors.size, borders);
    for (size_t i = 0; i < count; i++)
        reporter_take(&reporter, fuzz_copy((struct slice){ errors.data + borders[i],
                                                           borders[i + 1] - borders[i] }));
    reporter_end_line(&reporter);
    struct buf listed = { 0 };
    VEC_EACH (counter, &reporter.counters.named) {
        append_record(&listed, slice_of(counter->group), slice_of(counter->name));
        java_print_long(counter->value, &listed);
    }
    reporter_free(&reporter);
    return fuzz_keep(&listed);
}

static void run_reports(struct slice input)
{
    struct cuts cuts = draw_cuts(&input);
    REQUIRE(
        slice_equal(counters_reported(input, cuts), counters_reported(input, (struct cuts){ 0 })));
}

static void seed_reports(void)
{
    SEED(SOME_CUTS, "reporter:counter:g,n,-2\r\nlog\rreporter:status: half\nreporter:counter:g,,1");
}

/* One key's records, as append_record() lists them. */
struct value_stream {
    struct record_stream stream;
    struct slice rest;
    bool started;
};

static struct slice take_listed(struct slice *list)
{
    int64_t size = 0;
    REQUIRE(vint_take(list, &size));
    struct slice item = { list->data, (size_t)size };
    *list = slice_from(*list, item.size);
    return fuzz_copy(item);
}

static bool next_value(struct record_stream *stream)
{
    struct value_stream *values = CONTAINER_OF(stream, struct value_stream, stream);
    if (!values->rest.size)
        return false;
    stream->record.same_key = values->started;
    stream->record.suffix = take_listed(&values->rest);
    stream->record.value = take_listed(&values->rest);
    return values->started = true;
}

/* Takes and returns records of one key, as append_record() lists them; nothing if it refuses. */
static struct slice reduce_with(const struct library_class *class, struct slice records)
{
    struct value_stream values = { .stream.next = next_value, .rest = records };
    struct groups in = { .stream = &values.stream };
    struct listing_sink out = { .sink.put = list_record };
    struct class_call call = { .out = &out.sink };
    struct err err;
    if (groups_next_key(&in) && class->reduce(&call, &in, &err) < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    for (size_t i = 0; i < COUNT_OF(call.scratch); i++)
        buf_free(&call.scratch[i]);
    groups_free(&in);
    return fuzz_keep(&out.listed);
}

static void run_aggregate(struct slice input)
{
    struct slice key = slice_of(draw_text(&input));
    struct buf listed = { 0 };
    while (input.size)
        append_record(&listed, key, slice_of(draw_text(&input)));
    struct slice records = fuzz_keep(&listed), combined = reduce_with(&aggregate_combiner, records);
    REQUIRE(slice_equal(reduce_with(&aggregate_reducer, combined),
                        reduce_with(&aggregate_reducer, records)));
}

static void seed_aggregate(void)
{
    SEED("", "LongValueSum:k", "-3", "+9223372036854775807");
    SEED("", "DoubleValueSum:k", "1e-3f", " 2.5");
    SEED("", "StringValueMax:k", "\xEE\x80\x80", "\xF0\x90\x80\x80");
    SEED("", "UniqValueCount:k", "a", "b", "a");
    SEED("", "ValueHistogram:k", "a\t3", "b", "a");
}

FUZZ_TARGET("typed_bytes",
            "reporter: counter: status: LongValueMin: \r\n \x09\xFF \x7F\xFF\xFF\xFF",
            { run_value, seed_value }, { run_writable, seed_writable }, { run_output, seed_output },
            { run_reports, seed_reports }, { run_aggregate, seed_aggregate })
