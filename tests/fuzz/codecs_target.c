/* Hadoop's framing and the other decoders, bzip2's block finder, and the entries of archives. */
#include <isa-l/crc.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "codec/coder.h"
#include "codec/unpack.h"
#include "storage/storage.h"
#include "tests/fuzz/records.h"

#define MOST_DECODED MIB
#define SAMPLE "one line, one line, one line\nand another line\n"

static const struct codec *const codecs[] = { &codec_lz4,  &codec_snappy,  &codec_zstd,
                                              &codec_gzip, &codec_deflate, &codec_bzip2 };

struct dripping_source {
    struct byte_source source;
    struct slice rest;
    size_t drop;
};

static ssize_t read_drop(struct byte_source *source, char *into, size_t capacity, struct err *err)
{
    (void)err;
    struct dripping_source *from = CONTAINER_OF(source, struct dripping_source, source);
    size_t size = min_u64(min_u64(capacity, from->drop), from->rest.size);
    memcpy(into, from->rest.data, size);
    from->rest = slice_from(from->rest, size);
    return (ssize_t)size;
}

static int leave_open(struct byte_source *source, struct err *err)
{
    (void)source, (void)err;
    return 0;
}

static struct byte_source *source_of(struct slice bytes, size_t drop)
{
    struct dripping_source *from = arena_array(&fuzz_arena, struct dripping_source, 1);
    *from = (struct dripping_source){ { read_drop, leave_open }, bytes, drop };
    return &from->source;
}

/* Reads and closes `source`, which is NULL if opening it set `err`. False if it is refused. */
static bool drain(struct byte_source *source, size_t step, struct buf *out, struct err *err)
{
    ssize_t got = source ? 1 : -1;
    while (got > 0 && out->size <= MOST_DECODED) {
        got = source->read(source, buf_reserve(out, step), step, err);
        out->size += got > 0 ? (size_t)got : 0;
        step += step < 64 * KIB ? out->size / 256 : 0;
    }
    if (got < 0)
        REQUIRE_KIND(err, ERR_INVALID);
    if (source)
        REQUIRE_OK(source->close(source, err), err);
    return got >= 0;
}

/* `data` is NULL if the bytes are refused. Stops soon after MOST_DECODED. */
static struct slice decode(const struct codec *codec, struct slice packed, size_t step)
{
    struct err err;
    struct buf out = { 0 };
    bool sound = drain(codec_decode(codec, source_of(packed, step), &err), step, &out, &err);
    struct slice raw = fuzz_keep(&out);
    return sound ? raw : (struct slice){ 0 };
}

static void run_any_bytes(struct slice input)
{
    const struct codec *codec = DRAW_FROM(&input, codecs);
    size_t step = 1 + draw_below(&input, 32);
    struct slice at_once = decode(codec, input, 64 * KIB), slowly = decode(codec, input, step);
    if (at_once.size <= MOST_DECODED && slowly.size <= MOST_DECODED)
        REQUIRE(same_outcome(at_once, slowly));
}

static void seed_any_bytes(void)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        fuzz_seed(arena_printf(&fuzz_arena, "%zu2", i),
                  encode_in_pieces(codecs[i], slice_of(SAMPLE), (struct cuts){ { 30 } }));
}

static void run_round_trip(struct slice input)
{
    const struct codec *codec = DRAW_FROM(&input, codecs);
    size_t step = 1 + draw_below(&input, 256);
    struct cuts cuts = draw_cuts(&input);
    REQUIRE(same_outcome(decode(codec, encode_in_pieces(codec, input, cuts), step), input));
}

static void seed_round_trip(void)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        SEED(arena_printf(&fuzz_arena, "%zu6" SOME_CUTS, i), SAMPLE);
}

/* The ranges' own parts add up to the file, or one of them is refused. */
static void run_bzip2_ranges(struct slice input)
{
    size_t step = 1 + draw_below(&input, 256);
    struct cuts cuts = draw_cuts(&input);
    struct slice whole = decode(&codec_bzip2, input, 64 * KIB);
    if (!input.size || whole.size > MOST_DECODED)
        return;
    size_t borders[CUTS + 2], count = cuts_to_borders(cuts, input.size, borders);
    struct buf out = { 0 };
    bool sound = true;
    for (size_t i = 0; i < count; i++) {
        struct err err;
        uint64_t start = borders[i], own_end = UINT64_MAX;
        struct byte_source *range = codec_bzip2.decode_range(
            source_of(slice_from(input, start), step), start, borders[i + 1], &own_end, &err);
        struct buf read = { 0 };
        sound &= drain(range, step, &read, &err);
        buf_append(&out, (struct slice){ read.data, min_u64(read.size, own_end - start) });
        buf_free(&read);
    }
    struct slice joined = fuzz_keep(&out);
    if (joined.size <= MOST_DECODED)
        REQUIRE(same_outcome(sound ? joined : (struct slice){ 0 }, whole));
}

static void seed_bzip2_ranges(void)
{
    fuzz_seed("9" SOME_CUTS,
              encode_in_pieces(&codec_bzip2, slice_of(SAMPLE), (struct cuts){ { 4, 30 } }));
}

/* Wherever such a name may lead, that is in the process's own directory. */
static const char *draw_entry_name(struct slice *input)
{
    const char *const starts[] = { "a", "b", ".", "../outside", fuzz_path("outside") };
    static const char *const steps[] = { "", "/a", "/b", "/", "/.", "/kept", "/../outside" };
    const char *name = DRAW_FROM(input, starts);
    for (size_t i = 0; i < 2; i++)
        name = arena_printf(&fuzz_arena, "%s%s", name, DRAW_FROM(input, steps));
    return name;
}

struct tar_header {
    char name[100], mode[8], owner[16], size[12], time[12], checksum[8], type, link[100];
    char magic[255];
};

static void draw_tar_entry(struct slice *input, struct buf *tar)
{
    static const char types[] = { '0', '1', '2', '3', '5', '6' };
    struct tar_header header = { .mode = "0004755", .checksum = "        ", .magic = "ustar" };
    header.type = DRAW_FROM(input, types);
    (void)snprintf(header.name, sizeof header.name, "%s", draw_entry_name(input));
    (void)snprintf(header.link, sizeof header.link, "%s", draw_entry_name(input));
    unsigned size = draw_below(input, 3), sum = 0;
    (void)snprintf(header.size, sizeof header.size, "%o", size);
    for (size_t i = 0; i < sizeof header; i++)
        sum += ((const uint8_t *)&header)[i];
    (void)snprintf(header.checksum, sizeof header.checksum, "%06o", sum);
    buf_append(tar, (struct slice){ (const char *)&header, sizeof header });
    if (size)
        buf_printf(tar, "%512s", "");
}

/* Returns whether it was unpacked. The caller removes what there is. */
static bool unpack_inside(struct slice bytes)
{
    struct err err;
    const char *archive = fuzz_file("archive", bytes);
    REQUIRE_OK(dir_create(fuzz_path("outside"), 0700, &err), &err);
    const char *kept = fuzz_file("outside/kept", slice_of("kept"));

    struct unpack_limits limits = { .bytes = 10, .entries = 12 };
    bool is_unpacked = unpack_archive(archive, fuzz_path("unpacked"), limits, &err) == 0;
    if (!is_unpacked)
        REQUIRE_KIND(&err, ERR_INVALID);

    struct stat status;
    REQUIRE(lstat(kept, &status) == 0 && status.st_size == 4 && status.st_nlink == 1);
    char **names = storage_posix.list(fuzz_path("outside"), &fuzz_arena, &err);
    REQUIRE(names && names[0] && !names[1]);
    return is_unpacked;
}

static void remove_unpacked(void)
{
    struct err err;
    REQUIRE_OK(dir_remove(fuzz_path("unpacked"), &err), &err);
}

static void run_archive(struct slice input)
{
    bool gzipped = draw_below(&input, 2);
    struct buf entries = { 0 };
    for (size_t i = 0; i < 10 && input.size; i++)
        draw_tar_entry(&input, &entries);
    struct slice tar = fuzz_keep(&entries);
    unpack_inside(gzipped ? encode_in_pieces(&codec_gzip, tar, (struct cuts){ 0 }) : tar);
    remove_unpacked();
}

static void seed_archive(void)
{
    SEED("0", "40000000"
              "00200002"
              "11000200"); /* a directory, a file in it, a link to that */
    SEED("1", "20004000"
              "00500001"); /* a link out, and a file through it */
}

#define ZIP_MARKER "z"
#define ZIP_MARKER_TEXT "zip"

struct zip {
    struct buf entries, directory;
    uint32_t count;
};

/* Each digit of `sizes` is the width of a little-endian field. */
static void append_fields(struct buf *out, const char *sizes, const uint64_t *values)
{
    for (; *sizes; sizes++, values++)
        for (int i = 0; i < *sizes - '0'; i++)
            buf_append_byte(out, (char)(*values >> 8 * i));
}

/* It is stored, not compressed. A link's data is its target. */
static void add_zip_entry(struct zip *zip, const char *name, uint32_t mode, const char *data)
{
    struct buf shared = { 0 };
    size_t size = strlen(data), offset = zip->entries.size;
    uint32_t crc = crc32_gzip_refl(0, (const uint8_t *)data, size);
    append_fields(&shared, "222444422",
                  (uint64_t[]){ 10, 0, 0, 0, crc, size, size, strlen(name), 0 });
    buf_printf(&zip->entries, "PK\3\4");
    buf_append(&zip->entries, buf_slice(&shared));
    buf_printf(&zip->entries, "%s%s", name, data);
    buf_printf(&zip->directory, "PK\1\2\36\3"); /* made on Unix, so it has a mode */
    buf_append(&zip->directory, fuzz_keep(&shared));
    append_fields(&zip->directory, "222224", (uint64_t[]){ 0, 0, 0, 0, mode, offset });
    buf_printf(&zip->directory, "%s", name);
    zip->count++;
}

static struct slice finish_zip(struct zip *zip)
{
    size_t offset = zip->entries.size, size = zip->directory.size;
    buf_append(&zip->entries, fuzz_keep(&zip->directory));
    buf_printf(&zip->entries, "PK\5\6");
    append_fields(&zip->entries, "422442",
                  (uint64_t[]){ 0, zip->count, zip->count, size, offset, 0 });
    return fuzz_keep(&zip->entries);
}

/* A zip that is accepted gives its last file as it was packed. */
static void run_zip(struct slice input)
{
    static const uint32_t modes[] = { S_IFREG | 04755, S_IFDIR | 0755, S_IFLNK | 0777, S_IFIFO, 0 };
    struct damage damage = draw_damage(&input);
    struct zip zip = { 0 };
    while (zip.count < 10 && input.size) {
        uint32_t mode = DRAW_FROM(&input, modes);
        const char *name = draw_entry_name(&input), *target = draw_entry_name(&input);
        add_zip_entry(&zip, name, mode, S_ISLNK(mode) ? target : S_ISDIR(mode) ? "" : "x");
    }
    add_zip_entry(&zip, ZIP_MARKER, S_IFREG | 0644, ZIP_MARKER_TEXT);
    bool is_plain = zip.count == 1 && !damage.kind;
    bool is_unpacked = unpack_inside(with_damage(finish_zip(&zip), damage));
    REQUIRE(is_unpacked || !is_plain);
    struct buf text = { 0 };
    struct err err;
    /* No checksum covers a name or a mode, so damage can leave it out. */
    if (is_unpacked &&
        (file_read(fuzz_path("unpacked/" ZIP_MARKER), KIB, &text, &err) == 0 || !damage.kind))
        REQUIRE(strcmp(buf_text(&text), ZIP_MARKER_TEXT) == 0);
    buf_free(&text);
    remove_unpacked();
}

static void seed_zip(void)
{
    SEED("0000", "");
    SEED("0000", "1000000"
                 "0020000"
                 "2100020"); /* a directory, a file in it, a link to that */
    SEED("0000", "2000400"
                 "0050000"); /* a link out, and a file through it */
    SEED("20O1", "");        /* damaged data */
}

FUZZ_TARGET("codecs", "BZh1 1AY&SY \x17rE8P\x90 \x04\x22\x4D\x18 \x28\xB5\x2F\xFD \x50\x2A\x4D\x18",
            { run_any_bytes, seed_any_bytes }, { run_round_trip, seed_round_trip },
            { run_bzip2_ranges, seed_bzip2_ranges }, { run_archive, seed_archive },
            { run_zip, seed_zip })
