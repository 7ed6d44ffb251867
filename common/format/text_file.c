/* The start of a text file: its codec, its byte order mark, and signs that it is no text at all. */
#include "base/text.h"
#include "base/utf16.h"
#include "format/step_lines.h"
#include "format/text_input.h"

#define TAR_MAGIC_AT 257
#define FIRST_LF_WITHIN (16 * KIB)
#define RENAME(codec, suffix) "compressed with " codec "; add " suffix " to its name"
#define UNPACK(what) what "; unpack it first"
#define EXPORT(what) what "; export it as CSV or text"

static const struct {
    const char *bytes; /* ? stands for any byte */
    const char *verdict;
} signatures[] = {
    { "\x1F\x8B\x08", RENAME("gzip", ".gz") },
    { "\x78\x9C", RENAME("zlib", ".deflate") },
    { "BZh?1AY&SY", RENAME("bzip2", ".bz2") },
    { "BZh?\x17rE8P\x90", RENAME("bzip2", ".bz2") },
    { "\x28\xB5\x2F\xFD", RENAME("zstd", ".zst") },
    { "\x04\x22\x4D\x18", RENAME("lz4", ".lz4") },
    { "\3757zXZ", UNPACK("compressed with xz, which weft does not read") },
    { "\x1F\x9D\x90", UNPACK("compressed with compress (.Z), which weft does not read") },
    { "\xFF\x06??sNaPpY", UNPACK("in snappy's own framing, which weft does not read") },
    { "PK\x03\x04", "a zip archive; unpack it first, or export it as CSV if it is a spreadsheet" },
    { "7z\xBC\xAF\x27\x1C", UNPACK("a 7z archive") },
    { "Rar!\x1A\x07", UNPACK("a RAR archive") },
    { "\xD0\xCF\x11\xE0\xA1\xB1", EXPORT("an Excel or Word document") },
    { "%PDF-?.", EXPORT("a PDF document") },
    { "{\\rtf1", EXPORT("an RTF document") },
    { "\x89PNG\r\n", "a PNG image; leave it out of the input" },
    { "\xFF\xD8\xFF", "a JPEG image; leave it out of the input" },
    { "SQLite format 3?\x10", EXPORT("an SQLite database") },
    { "PAR1\x15", EXPORT("Parquet") },
    { "Obj\x01", EXPORT("Avro") },
    { "SEQ\x06", "a SequenceFile; add -D mapred.input.format.class=sequence-as-text" },
};

static bool has_signature(struct slice start, const char *signature)
{
    for (size_t i = 0; signature[i]; i++)
        if (i == start.size || (signature[i] != '?' && signature[i] != start.data[i]))
            return false;
    return true;
}

/* A tar header has a name padded with NULs, and then its magic. */
static bool is_tar(struct slice start)
{
    return start.size > TAR_MAGIC_AT && start.data[TAR_MAGIC_AT - 1] == '\0' &&
           slice_starts_with(slice_from(start, TAR_MAGIC_AT), "ustar");
}

/* What the file is instead of text, or NULL. */
static const char *verdict_on(struct slice start)
{
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (has_signature(start, signatures[i].bytes))
            return signatures[i].verdict;
    if (is_tar(start))
        return UNPACK("a tar archive");
    if (start.size >= 4 &&
        (!memcmp(start.data, "\xFF\xFE\0\0", 4) || !memcmp(start.data, "\0\0\xFE\xFF", 4)))
        return "UTF-32; convert it with `iconv -f UTF-32 -t UTF-8`";
    switch (utf16_find(start)) {
    case UTF16_MARKED:
        return "UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`";
    case UTF16_LITTLE_ENDIAN:
        return "UTF-16; convert it with `iconv -f UTF-16LE -t UTF-8`";
    case UTF16_BIG_ENDIAN:
        return "UTF-16; convert it with `iconv -f UTF-16BE -t UTF-8`";
    case UTF16_NOT:
        break;
    }
    return NULL;
}

int text_open(struct window *window, uint64_t offset, const struct settings *settings,
              struct err *err)
{
    const char *path = window->range->file->path;
    if (window_open(window, codec_by_suffix(path), offset, err) < 0)
        return -1;
    if (offset || text_ends_with(path, STEP_LINES_SUFFIX))
        return 0;
    if (window_need(window, UTF16_JUDGED_BYTES, err) < 0)
        return -1;
    const char *verdict = verdict_on(window->rest);
    if (!verdict || settings_flag(settings, SETTING_INPUT_ANY_BYTES))
        return 0;
    if (settings_follow_hadoop(settings)) {
        window->reader.is_no_text = true;
        return 0;
    }
    return err_set(err, ERR_INVALID, "%sthe file is %s (-D %s=true reads it as it is)",
                   window->codec ? "once decompressed, " : "", verdict,
                   setting_name(SETTING_INPUT_ANY_BYTES));
}

int text_refuse_cr_line_ends(struct window *window, const struct settings *settings,
                             struct err *err)
{
    if (!window->rest.size ||
        memchr(window->rest.data, '\n', min_u64(window->rest.size, FIRST_LF_WITHIN)) ||
        settings_follow_hadoop(settings) || settings_flag(settings, SETTING_INPUT_ANY_CR) ||
        settings_flag(settings, SETTING_INPUT_ANY_BYTES))
        return 0;
    if (window_need(window, FIRST_LF_WITHIN, err) < 0)
        return -1;
    size_t size = min_u64(window->rest.size, FIRST_LF_WITHIN);
    /* The last byte may be the first half of CR LF. */
    if (memchr(window->rest.data, '\n', size) || !memchr(window->rest.data, '\r', size - 1))
        return 0;
    return err_set(err, ERR_INVALID,
                   "the file's lines end in a CR that no LF follows; convert them with `tr '\\r' "
                   "'\\n'`, or add -D %s=true if it is one line",
                   setting_name(SETTING_INPUT_ANY_CR));
}

enum cutting text_cutting(const char *path, const struct settings *settings)
{
    (void)settings;
    const struct codec *codec = codec_by_suffix(path);
    return !codec ? CUT_ANYWHERE : codec->decode_range ? CUT_AT_BLOCKS : CUT_NOWHERE;
}

size_t text_drop_bom(const struct window *window, struct input_record *records, size_t count)
{
    if (!count || records->offset || !slice_starts_with(records->value, UTF8_BOM))
        return count;
    records->value = slice_from(records->value, strlen(UTF8_BOM));
    return window_position(window) == strlen(UTF8_BOM) ? 0 : count;
}
