/* The start of a text file: its codec, its byte order mark, and signs that it is no text at all. */
#include "base/text.h"
#include "format/text_input.h"

#define LONGEST_SIGNATURE 10
#define UTF16 "UTF-16; convert it with `iconv -f UTF-16 -t UTF-8`"
#define RENAME(codec, suffix) "compressed with " codec "; add " suffix " to its name"

static const struct {
    const char *bytes; /* ? stands for any byte */
    const char *verdict;
} signatures[] = {
    { "\xFF\xFE", UTF16 },
    { "\xFE\xFF", UTF16 },
    { "\x1F\x8B\x08", RENAME("gzip", ".gz") },
    { "BZh?1AY&SY", RENAME("bzip2", ".bz2") },
    { "BZh?\x17rE8P\x90", RENAME("bzip2", ".bz2") },
    { "\x28\xB5\x2F\xFD", RENAME("zstd", ".zst") },
    { "\x04\x22\x4D\x18", RENAME("lz4", ".lz4") },
    { "\3757zXZ", "compressed with xz, which weft does not read; unpack it first" },
    { "PK\x03\x04", "a zip archive; unpack it first" },
    { "SEQ\x06", "a SequenceFile; add -D mapred.input.format.class=sequence-as-text" },
};

static bool has_signature(struct slice start, const char *signature)
{
    for (size_t i = 0; signature[i]; i++)
        if (i == start.size || (signature[i] != '?' && signature[i] != start.data[i]))
            return false;
    return true;
}

int text_open(struct window *window, uint64_t offset, const struct settings *settings,
              struct err *err)
{
    if (window_open(window, codec_by_suffix(window->range->file->path), offset, err) < 0)
        return -1;
    if (offset || settings_follow_hadoop(settings))
        return 0;
    if (window_need(window, LONGEST_SIGNATURE, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(signatures); i++)
        if (has_signature(window->rest, signatures[i].bytes))
            return err_set(err, ERR_INVALID, "%sthe file is %s",
                           window->codec ? "once decompressed, " : "", signatures[i].verdict);
    return 0;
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
