#include "worker/task/streaming/wire.h"

#include "format/typed_bytes.h"
#include "streaming/separator.h"

#define RAW_LENGTH_SIZE 4
#define LINE_BATCH 256

static const struct {
    const char *name;
    struct record_types types;
} formats[] = {
    [WIRE_TEXT] = { "text", { WRITABLE_TEXT, WRITABLE_TEXT } },
    [WIRE_KEY_ONLY] = { "keyonlytext", { WRITABLE_TEXT, WRITABLE_NULL } },
    [WIRE_RAW_BYTES] = { "rawbytes", { WRITABLE_BYTES, WRITABLE_BYTES } },
    [WIRE_TYPED_BYTES] = { "typedbytes", { WRITABLE_TYPED_BYTES, WRITABLE_TYPED_BYTES } },
};

static struct slice text_of(const struct settings *settings, enum setting_id id)
{
    return slice_of(settings_text(settings, id));
}

static enum wire_format format_of(const struct settings *settings, enum setting_id id)
{
    enum wire_format format = WIRE_TYPED_BYTES;
    while (format > WIRE_TEXT && strcmp(formats[format].name, settings_text(settings, id)) != 0)
        format--;
    return format;
}

struct wire_writer wire_writer_for(enum step_kind step, const struct settings *settings)
{
    if (step != STEP_MAP)
        return (struct wire_writer){ format_of(settings, SETTING_REDUCE_INPUT),
                                     text_of(settings, SETTING_REDUCE_INPUT_SEPARATOR), false };
    enum wire_format format = format_of(settings, SETTING_MAP_INPUT);
    bool hides_key = settings_has(settings, SETTING_IGNORE_KEY)
                         ? settings_flag(settings, SETTING_IGNORE_KEY)
                         : input_format_find(settings, &(struct err){ 0 }) == &input_format_text;
    return (struct wire_writer){ format, text_of(settings, SETTING_MAP_INPUT_SEPARATOR),
                                 hides_key && format == WIRE_TEXT };
}

static struct line_cut cut_of(const struct settings *settings, enum setting_id separator,
                              enum setting_id fields)
{
    return (struct line_cut){ text_of(settings, separator),
                              max_u64((uint64_t)settings_integer(settings, fields), 1) };
}

/* A combiner must give back the map's keys, and may write them as the mapper does, as the reducer
 * does, or as it read them. Where two of those share a separator, the map's count of fields holds.
 */
static void choose_combiner_cuts(struct wire_reader *reader, struct line_cut map,
                                 struct line_cut reduce, struct slice read)
{
    bool like_reduce = slice_equal(map.separator, reduce.separator);
    bool like_read = slice_equal(map.separator, read);
    if (like_reduce || like_read)
        reader->cuts[reader->n_cuts++] = map;
    if (!like_reduce)
        reader->cuts[reader->n_cuts++] = reduce;
    if (!like_read && read.size)
        reader->cuts[reader->n_cuts++] = (struct line_cut){ read, 1 };
    if (!like_reduce && !like_read)
        reader->cuts[reader->n_cuts++] = map;
    reader->spare_end = read;
}

struct wire_reader wire_reader_for(enum step_kind step, const struct settings *settings)
{
    struct line_cut map = cut_of(settings, SETTING_MAP_OUTPUT_SEPARATOR, SETTING_MAP_KEY_FIELDS);
    struct line_cut reduce =
        cut_of(settings, SETTING_REDUCE_OUTPUT_SEPARATOR, SETTING_REDUCE_KEY_FIELDS);
    struct wire_reader reader = {
        .format =
            format_of(settings, step == STEP_REDUCE ? SETTING_REDUCE_OUTPUT : SETTING_MAP_OUTPUT),
        .finder.lone_cr_ends_line = true,
    };
    if (reader.format != WIRE_TEXT)
        return reader;
    if (step == STEP_COMBINE)
        choose_combiner_cuts(&reader, map, reduce,
                             text_of(settings, SETTING_REDUCE_INPUT_SEPARATOR));
    else
        reader.cuts[reader.n_cuts++] = step == STEP_MAP ? map : reduce;
    return reader;
}

struct record_types wire_types(const struct wire_reader *reader)
{
    return formats[reader->format].types;
}

static void write_item(enum wire_format format, enum writable_type type, struct slice item,
                       struct buf *out)
{
    size_t start = out->size;
    if (format == WIRE_TYPED_BYTES) {
        typed_bytes_append(type, item, out);
    } else if (format != WIRE_RAW_BYTES) {
        writable_print(writable_is_bytes(type) ? WRITABLE_TEXT : type, item, out);
    } else if (writable_is_bytes(type)) {
        writable_pack(WRITABLE_BYTES, item, out);
    } else {
        buf_append_big_endian(out, 0, RAW_LENGTH_SIZE);
        writable_pack(type, item, out);
        store_big_endian(out->data + start, out->size - start - RAW_LENGTH_SIZE, RAW_LENGTH_SIZE);
    }
}

static void write_record(const struct wire_writer *writer, struct record_types types,
                         struct slice key, struct slice value, struct buf *out)
{
    if (!writer->hides_key)
        write_item(writer->format, types.key, key, out);
    if (!writer->hides_key && writer->format == WIRE_TEXT)
        buf_append(out, writer->separator);
    if (writer->format != WIRE_KEY_ONLY)
        write_item(writer->format, types.value, value, out);
    if (writer->format == WIRE_TEXT || writer->format == WIRE_KEY_ONLY)
        buf_append_byte(out, '\n');
}

/* Lines that lie in the reader's buffer with just LF between them are copied together. */
static void write_lines(const struct input_record *records, size_t count, struct buf *out)
{
    for (const struct input_record *end = records + count; records < end;) {
        struct slice run = records++->value;
        for (; records < end && records->value.data == run.data + run.size + 1 &&
               run.data[run.size] == '\n';
             records++)
            run.size += 1 + records->value.size;
        buf_append(out, run);
        buf_append_byte(out, '\n');
    }
}

void wire_write_batch(const struct wire_writer *writer, const struct record_reader *source,
                      const struct input_record *records, size_t count, struct buf *out)
{
    struct record_types types = { source->key_type, source->value_type };
    if (writer->hides_key && types.value == WRITABLE_TEXT) {
        write_lines(records, count, out);
        return;
    }
    char offset[8];
    for (size_t i = 0; i < count; i++)
        write_record(writer, types, input_record_key(source, &records[i], offset), records[i].value,
                     out);
}

void wire_write_groups(const struct wire_writer *writer, struct record_types types,
                       struct groups *in, size_t size, struct buf *out)
{
    bool plain = writer->format == WIRE_TEXT && record_types_equal(types, formats[WIRE_TEXT].types);
    struct slice separator = writer->separator, value;
    while (out->size < size) {
        if (!groups_next_value(in, &value)) {
            if (!groups_next_key(in))
                return;
        } else if (UNLIKELY(!plain)) {
            write_record(writer, types, buf_slice(&in->key), value, out);
        } else {
            char *to = buf_reserve(out, in->key.size + separator.size + value.size + 1);
            to = copy_to_padded(to, in->key.data, in->key.size);
            if (separator.size == 1)
                *to++ = separator.data[0];
            else
                to = copy_to_padded(to, separator.data, separator.size);
            to = copy_to_padded(to, value.data, value.size);
            *to++ = '\n';
            out->size = (size_t)(to - out->data);
        }
    }
}

static inline void put_line(const struct wire_reader *reader, struct slice line,
                            struct record_sink *out)
{
    for (const struct line_cut *cut = reader->cuts; cut < reader->cuts + reader->n_cuts; cut++) {
        size_t end = separator_find(line, cut->separator, cut->nth);
        if (end != SEPARATOR_MISSING) {
            out->put(out, (struct slice){ line.data, end },
                     slice_from(line, end + cut->separator.size));
            return;
        }
    }
    size_t spare = reader->spare_end.size;
    if (spare && line.size >= spare &&
        slice_equal(slice_from(line, line.size - spare), reader->spare_end))
        line.size -= spare;
    out->put(out, line, SLICE_EMPTY);
}

static void read_lines(struct wire_reader *reader, struct slice *rest, bool last,
                       struct record_sink *out)
{
    struct input_record lines[LINE_BATCH];
    for (size_t count; (count = lines_take(&reader->finder, rest, last, 0, lines, LINE_BATCH));)
        for (size_t i = 0; i < count; i++)
            put_line(reader, lines[i].value, out);
}

static ssize_t raw_bytes_measure(struct slice bytes)
{
    if (bytes.size < RAW_LENGTH_SIZE)
        return 0;
    uint64_t length = load_big_endian(bytes.data, RAW_LENGTH_SIZE);
    if (length > INT32_MAX)
        return -1;
    return length > bytes.size - RAW_LENGTH_SIZE ? 0 : (ssize_t)(RAW_LENGTH_SIZE + length);
}

int wire_read(struct wire_reader *reader, struct slice *rest, bool last, struct record_sink *out,
              struct err *err)
{
    if (reader->format == WIRE_TEXT || reader->format == WIRE_KEY_ONLY) {
        read_lines(reader, rest, last, out);
        return 0;
    }
    bool raw = reader->format == WIRE_RAW_BYTES;
    ssize_t (*measure)(struct slice) = raw ? raw_bytes_measure : typed_bytes_measure;
    size_t skip = raw ? RAW_LENGTH_SIZE : 0;
    for (;;) {
        ssize_t key = measure(*rest), value = key > 0 ? measure(slice_from(*rest, key)) : key;
        if (value == 0 && !(last && rest->size))
            return 0;
        if (value == TYPED_BYTES_TOO_DEEP)
            return typed_bytes_refuse_depth(err);
        if (value <= 0)
            return err_set(err, ERR_USER_CODE,
                           "wrote %s %s; its standard output must hold whole keys and values, and "
                           "nothing else",
                           value ? "something that is not" : "only part of a record of",
                           formats[reader->format].name);
        out->put(out, (struct slice){ rest->data + skip, key - skip },
                 (struct slice){ rest->data + key + skip, value - skip });
        *rest = slice_from(*rest, key + value);
    }
}
