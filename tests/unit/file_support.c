#include "tests/unit/file_support.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "storage/storage.h"

struct arena test_arena;

const struct settings *settings_of(const char *const *assignments)
{
    struct err err;
    struct settings *settings = arena_alloc(&test_arena, sizeof *settings);
    for (; *assignments; assignments++)
        ck_assert_ok(settings_assign(settings, *assignments, &err), &err);
    return settings;
}

struct slice keep(struct buf *buf)
{
    struct slice kept = { arena_copy(&test_arena, buf_slice(buf)), buf->size };
    buf_free(buf);
    return kept;
}

struct slice join(struct slice first, struct slice second)
{
    struct buf both = { 0 };
    buf_append(&both, first);
    buf_append(&both, second);
    return keep(&both);
}

struct slice random_text(uint64_t seed, const char *alphabet, size_t count)
{
    char *text = arena_alloc(&test_arena, count + 1);
    for (size_t i = 0; i < count; i++)
        text[i] = alphabet[test_random(&seed, strlen(alphabet))];
    return (struct slice){ text, count };
}

Pb__InputFile *put_file(const char *name, struct slice bytes)
{
    struct err err;
    struct storage_entry entry;
    Pb__InputFile *file = message_new(&test_arena, &pb__input_file__descriptor);
    file->path = test_path(&test_arena, name);
    char *parent = path_parent(file->path);
    ck_assert_ok(dir_create(parent, 0700, &err), &err);
    free(parent);
    (void)unlink(file->path);
    ck_assert_ok(file_create(file->path, 0600, bytes, &err), &err);
    ck_assert_ok(storage_posix.inspect(file->path, &entry, &err), &err);
    file->size = entry.size;
    file->modified_ns = entry.modified_ns;
    return file;
}

struct slice get_file(const char *name)
{
    struct err err;
    struct buf bytes = { 0 };
    ck_assert_ok(file_read(test_path(&test_arena, name), GIB, &bytes, &err), &err);
    return keep(&bytes);
}

void shell(const char *format, ...)
{
    char command[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(command, sizeof command, format, args);
    va_end(args);
    int status =
        system(arena_printf(&test_arena, "cd %s && %s", test_path(&test_arena, "."), command));
    ck_assert_msg(status == 0, "failed: %s", command);
}

struct buf_sink {
    struct byte_sink sink;
    struct buf *out;
};

static int write_to_buf(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    (void)err;
    buf_append(CONTAINER_OF(sink, struct buf_sink, sink)->out, bytes);
    return 0;
}

static int close_buf_sink(struct byte_sink *sink, bool keep_bytes, struct err *err)
{
    (void)keep_bytes;
    (void)err;
    free(sink);
    return 0;
}

struct byte_sink *sink_into(struct buf *out)
{
    struct buf_sink *sink = xmalloc(sizeof *sink);
    *sink = (struct buf_sink){ { write_to_buf, close_buf_sink }, out };
    return &sink->sink;
}

struct slice encoded(const struct codec *codec, struct slice raw)
{
    struct err err;
    struct buf packed = { 0 };
    struct byte_sink *sink = codec_encode(codec, sink_into(&packed), &err);
    ck_assert_msg(sink, "%s", err.text);
    ck_assert_ok(sink->write(sink, (struct slice){ raw.data, raw.size / 3 }, &err), &err);
    ck_assert_ok(sink->write(sink, slice_from(raw, raw.size / 3), &err), &err);
    ck_assert_ok(sink->close(sink, true, &err), &err);
    return keep(&packed);
}

int read_range(const Pb__FileRange *range, const struct settings *settings, struct buf *out,
               struct err *err)
{
    const struct input_format *format = input_format_find(settings, err);
    struct record_reader *reader = format ? format->open(range, settings, err) : NULL;
    if (!reader)
        return -1;
    struct input_record records[7];
    ssize_t count;
    while ((count = reader->read(reader, records, COUNT_OF(records), err)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            if (!reader->key_is_offset) {
                writable_print(reader->key_type, records[i].key, out);
                buf_append_byte(out, '=');
            }
            writable_print(reader->value_type, records[i].value, out);
            buf_append_byte(out, '|');
        }
    }
    if (count == 0 && reader->bytes_read != range->length)
        ck_abort_msg("the count of bytes read is not the range's length");
    return reader->close(reader, err) < 0 ? -1 : (int)count;
}

int read_cut(Pb__InputFile *file, uint64_t size, const struct settings *settings,
             struct slice *records, struct err *err)
{
    struct buf out = { 0 };
    Pb__FileRange range = PB__FILE_RANGE__INIT;
    range.file = file;
    int rc;
    do {
        range.length = min_u64(size, file->size - range.start);
        rc = read_range(&range, settings, &out, err);
        range.start += range.length;
    } while (rc == 0 && range.start < file->size);
    *records = keep(&out);
    return rc;
}

void check_cut(Pb__InputFile *file, uint64_t size, const struct settings *settings,
               struct slice expected)
{
    struct err err;
    struct slice records;
    ck_assert_ok(read_cut(file, size, settings, &records, &err), &err);
    ck_assert_msg(slice_equal(records, expected), "%s in ranges of %zu: '%.200s', not '%.200s'",
                  path_name(file->path), (size_t)size, records.data, expected.data);
}

void check_every_cut(Pb__InputFile *file, const struct settings *settings, struct slice expected)
{
    for (uint64_t size = 1; size <= max_u64(file->size, 1); size++)
        check_cut(file, size, settings, expected);
}

void check_unreadable(Pb__InputFile *file, const struct settings *settings, const char *words)
{
    struct err err = { 0 };
    struct slice records;
    ck_assert_refused(read_cut(file, UINT64_MAX, settings, &records, &err), &err, words);
}
