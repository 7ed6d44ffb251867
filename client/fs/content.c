/* -cat, -text, -head, -tail and -checksum */
#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/text.h"
#include "client/fs/pour.h"
#include "format/format.h"
#include "format/inputs.h"

#define END_BYTES KIB /* what -head and -tail show */
#define RECORDS_AT_ONCE 256

static struct pouring to_standard_output(void)
{
    return (struct pouring){ .sink = fs_standard_output(), .sink_name = "standard output" };
}

static void print_file(struct fs_shell *shell, const struct fs_item *file, void *into)
{
    (void)fs_pour(shell, fs_open(shell, file, 0), file->shown, into);
}

static void run_cat(struct fs_shell *shell)
{
    struct pouring out = to_standard_output();
    out.limit = fs_is(shell, "head") ? END_BYTES : 0;
    fs_each_operand(shell, 0, FS_WHOLE, print_file, &out);
}

static int print_records(struct record_reader *reader, struct err *err)
{
    struct input_record records[RECORDS_AT_ONCE];
    ssize_t count;
    while ((count = reader->read(reader, records, COUNT_OF(records), err)) > 0 && !ferror(stdout))
        for (const struct input_record *record = records; record < records + count; record++) {
            (void)fwrite(record->key.data, 1, record->key.size, stdout);
            putchar('\t');
            (void)fwrite(record->value.data, 1, record->value.size, stdout);
            putchar('\n');
        }
    return reader->close(reader, count < 0 ? &(struct err){ 0 } : err) < 0 || count < 0 ? -1 : 0;
}

static void print_sequence_file(struct fs_shell *shell, const struct fs_item *file)
{
    const struct settings defaults = { 0 };
    struct input_list list = { .arena = &shell->session.arena, .settings = &defaults };
    struct err err;
    int rc = input_list_add(&list, file->info.path, &err);
    for (size_t i = 0; rc == 0 && i < list.files.count; i++) {
        Pb__FileRange range = PB__FILE_RANGE__INIT;
        range.file = list.files.items[i];
        range.length = range.file->size;
        struct record_reader *reader = input_format_sequence_as_text.open(&range, &defaults, &err);
        rc = reader ? print_records(reader, &err) : -1;
    }
    if (rc < 0)
        fs_fail_with(shell, file->shown, &err);
    input_list_free(&list);
}

/* Keeps the first bytes of a file. */
struct sniffer {
    struct byte_sink sink;
    struct buf start;
};

static int keep_start(struct byte_sink *sink, struct slice bytes, struct err *err)
{
    (void)err;
    buf_append(&CONTAINER_OF(sink, struct sniffer, sink)->start, bytes);
    return 0;
}

static void print_decoded(struct fs_shell *shell, const struct fs_item *file,
                          const struct codec *codec, struct pouring *out)
{
    struct byte_source *source = fs_open(shell, file, 0);
    struct err err;
    if (source && codec && !(source = codec_decode(codec, source, &err)))
        fs_fail_with(shell, file->shown, &err);
    (void)fs_pour(shell, source, file->shown, out);
}

static void print_as_text(struct fs_shell *shell, const struct fs_item *file, void *out)
{
    struct sniffer sniffer = { .sink.write = keep_start };
    if (file->info.kind == ENTRY_OTHER || /* a pipe can be read only once */
        fs_pour(shell, fs_open(shell, file, 0), file->shown,
                &(struct pouring){ &sniffer.sink, .limit = 4 })) {
        struct slice start = buf_slice(&sniffer.start);
        if (slice_starts_with(start, "SEQ") && start.size == 4 && start.data[3] < '\t')
            print_sequence_file(shell, file);
        else if (slice_starts_with(start, "\x1F\x8B"))
            print_decoded(shell, file, &codec_gzip, out);
        else if (start.size || file->info.kind == ENTRY_OTHER)
            print_decoded(shell, file, codec_by_suffix(file->info.path), out);
    }
    buf_free(&sniffer.start);
}

static void run_text(struct fs_shell *shell)
{
    struct pouring out = to_standard_output();
    fs_each_operand(shell, 0, FS_WHOLE, print_as_text, &out);
}

/* False as soon as nobody reads standard output. */
static bool pause_for_more(int ms)
{
    return fflush(stdout) == 0 && poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, ms) <= 0;
}

static void print_tail(struct fs_shell *shell, const struct fs_item *first_seen, void *pause_ms)
{
    struct fs_item file = *first_seen;
    struct pouring out = to_standard_output();
    uint64_t offset = file.info.size - min_u64(file.info.size, END_BYTES);
    bool ok = fs_pour(shell, fs_open(shell, &file, offset), file.shown, &out);
    while (ok && fs_flag(shell, "f") && pause_for_more((int)*(int64_t *)pause_ms)) {
        struct arena arena = { 0 };
        file.info.path = first_seen->info.path;
        ok = fs_describe(shell, &file, &arena);
        offset = file.info.size < offset + out.poured ? 0 : offset + out.poured;
        out.poured = 0;
        if (ok && file.exists && file.info.size > offset)
            ok = fs_pour(shell, fs_open(shell, &file, offset), file.shown, &out);
        arena_free(&arena);
    }
}

static void run_tail(struct fs_shell *shell)
{
    const char *typed = fs_flag(shell, "s");
    int64_t pause_ms = 1000;
    if (typed && (!text_to_integer(typed, &pause_ms) || pause_ms < 1 || pause_ms > INT32_MAX))
        fs_misused(shell, "-s is '%s' but must be milliseconds, from 1 up", typed);
    else
        fs_each_operand(shell, 0, FS_ANYWHERE, print_tail, &pause_ms);
}

static void print_no_checksum(struct fs_shell *shell, const struct fs_item *file, void *unused)
{
    (void)unused;
    if (fs_is_directory(file)) {
        fs_fail_at(shell, file->shown, strerror(EISDIR));
    } else {
        fs_print_name(file->shown);
        printf("\tNONE\n");
    }
}

static void run_checksum(struct fs_shell *shell)
{
    fs_each_operand(shell, 0, FS_ANYWHERE, print_no_checksum, NULL);
}

const struct fs_command fs_content_commands[] = {
    { "cat", "ignoreCrc", 1, SIZE_MAX, run_cat, "<src> ...", "Prints files, byte for byte.",
      "'hdfs:///out/part-*'" },
    { "text", "ignoreCrc", 1, SIZE_MAX, run_text, "<src> ...",
      "Prints files decompressed, and the records of SequenceFiles as lines.",
      "hdfs:///logs/day.gz" },
    { "head", "", 1, 1, run_cat, "<file>", "Prints the first kilobyte.", "hdfs:///book.txt" },
    { "tail", "f s=", 1, 1, run_tail, "[-f] [-s <milliseconds>] <file>",
      "Prints the last kilobyte. -f: goes on with what is added, looking once a second or as -s "
      "says.",
      "hdfs:///book.txt" },
    { "checksum", "", 1, SIZE_MAX, run_checksum, "<src> ...",
      "Prints NONE for each file, as Hadoop does for storage that keeps no checksums.",
      "hdfs:///book.txt" },
    { 0 },
};
