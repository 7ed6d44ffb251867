/* Codecs as streams: round trips, the usual tools, and damage. */
#include "tests/unit/file_support.h"

static const struct codec *const codecs[] = {
    &codec_gzip, &codec_deflate, &codec_bzip2, &codec_zstd, &codec_lz4, &codec_snappy,
};

static bool has_checksum(const struct codec *codec)
{
    return codec != &codec_lz4 && codec != &codec_snappy;
}

struct trickle {
    struct byte_source source;
    struct slice rest;
    size_t step;
};

static ssize_t read_trickle(struct byte_source *source, char *into, size_t capacity,
                            struct err *err)
{
    (void)err;
    struct trickle *trickle = CONTAINER_OF(source, struct trickle, source);
    size_t size = min_u64(min_u64(capacity, trickle->step), trickle->rest.size);
    memcpy(into, trickle->rest.data, size);
    trickle->rest = slice_from(trickle->rest, size);
    return (ssize_t)size;
}

static int close_trickle(struct byte_source *source, struct err *err)
{
    (void)source;
    (void)err;
    return 0;
}

/* At most `step` bytes go in, and `room` come out, at a time. */
static int decode(const struct codec *codec, struct slice packed, size_t step, size_t room,
                  struct slice *raw, struct err *err)
{
    struct trickle trickle = { { read_trickle, close_trickle }, packed, step };
    struct byte_source *source = codec_decode(codec, &trickle.source, err);
    ck_assert_msg(source, "%s", err->text);
    struct buf out = { 0 };
    ssize_t got;
    while ((got = source->read(source, buf_reserve(&out, room), room, err)) > 0)
        out.size += (size_t)got;
    *raw = keep(&out);
    ck_assert_ok(source->close(source, err), err);
    return (int)got;
}

static void check_decodes(const struct codec *codec, struct slice packed, struct slice expected)
{
    static const size_t sizes[][2] = { { MIB, MIB }, { 1, MIB }, { MIB, 1 }, { 13, 29 } };
    for (size_t i = 0; i < (expected.size < 10000 ? COUNT_OF(sizes) : 1); i++) {
        struct err err;
        struct slice raw;
        ck_assert_ok(decode(codec, packed, sizes[i][0], sizes[i][1], &raw, &err), &err);
        ck_assert_msg(slice_equal(raw, expected), "%s decodes wrongly", codec->name);
    }
}

static bool is_refused(const struct codec *codec, struct slice packed, struct slice *raw)
{
    struct err err;
    return decode(codec, packed, MIB, 64 * KIB, raw, &err) < 0 && err.kind == ERR_INVALID;
}

START_TEST(what_is_encoded_decodes)
{
    static const size_t sizes[] = { 0, 1, 5000, 128 * KIB, 600000 };
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            struct slice raw = random_text(i, "abcdefgh\n", sizes[i]);
            check_decodes(codec, encoded(codec, raw), raw);
        }
    }
}
END_TEST

START_TEST(streams_may_follow_each_other)
{
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        struct slice raw = SLICE_EMPTY, packed = SLICE_EMPTY;
        for (size_t size = 0; size < 40; size++) {
            struct slice more = random_text(size, "abc", size % 7 * size);
            raw = join(raw, more);
            packed = join(packed, encoded(codec, more));
        }
        check_decodes(codec, packed, raw);
    }
}
END_TEST

START_TEST(the_usual_tools_agree)
{
    struct slice raw = random_text(1, "abcdefgh\n", 300000);
    put_file("raw", raw);
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        if (codec == &codec_deflate || codec == &codec_snappy)
            continue;
        shell("%s -c raw >theirs && %s -1 -c <raw >>theirs", codec->name, codec->name);
        check_decodes(codec, get_file("theirs"), join(raw, raw));
        if (codec == &codec_lz4) /* written in Hadoop's framing */
            continue;
        put_file("ours", encoded(codec, raw));
        shell("%s -dc <ours | cmp - raw", codec->name);
    }
}
END_TEST

START_TEST(a_gzip_header_may_arrive_in_pieces)
{
    struct slice packed = encoded(&codec_gzip, slice_of("text"));
    struct slice header = BYTES_OF("\x1F\x8B\x08\x1C\0\0\0\0\0\x03\x02\0xyname\0comment\0");
    check_decodes(&codec_gzip, join(header, slice_from(packed, 10)), slice_of("text"));
}
END_TEST

START_TEST(a_hadoop_block_may_have_several_chunks_or_none)
{
    check_decodes(&codec_snappy, BYTES_OF("\0\0\0\3\0\0\0\4\2\4xy\0\0\0\3\1\0z\0\0\0\0"),
                  slice_of("xyz"));
}
END_TEST

START_TEST(every_truncation_is_refused)
{
    struct slice raw = random_text(2, "abcd\n", 300), decoded;
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        struct slice packed = encoded(codec, raw);
        for (size_t size = !has_checksum(codec); size < packed.size; size++)
            ck_assert_msg(is_refused(codec, (struct slice){ packed.data, size }, &decoded),
                          "%s cut to %zu bytes", codec->name, size);
        ck_assert(is_refused(codec, join(packed, slice_of("x")), &decoded));
    }
    put_file("raw", raw);
    shell("lz4 -c raw >frame");
    for (struct slice frame = get_file("frame"); --frame.size;)
        ck_assert(is_refused(&codec_lz4, frame, &decoded));
}
END_TEST

START_TEST(a_flipped_bit_is_refused_or_harmless)
{
    struct slice raw = random_text(3, "abcd\n", 300), decoded;
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        struct slice packed = encoded(codec, raw);
        for (size_t at = 0; at < packed.size; at++) {
            char *flipped = arena_copy(&test_arena, packed);
            flipped[at] ^= (char)(1 << at % 8);
            if (!is_refused(codec, (struct slice){ flipped, packed.size }, &decoded))
                ck_assert_msg(has_checksum(codec) ? slice_equal(decoded, raw)
                                                  : decoded.size == raw.size,
                              "%s with byte %zu changed", codec->name, at);
        }
    }
}
END_TEST

START_TEST(other_data_is_refused)
{
    struct slice text = slice_of("some lines\nof plain text\n"), decoded;
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        ck_assert(is_refused(codec, text, &decoded));
        for (size_t i = 0; i < COUNT_OF(codecs); i++)
            ck_assert(codecs[i] == codec || is_refused(codec, encoded(codecs[i], text), &decoded));
    }
}
END_TEST

START_TEST(every_codec_has_its_names_and_serves_for_map_output)
{
    struct err err;
    struct slice raw = random_text(4, "ab", 1000);
    for (size_t row = 0; row < COUNT_OF(codecs); row++) {
        const struct codec *codec = codecs[row];
        char *name =
            arena_printf(&test_arena, "org.apache.hadoop.io.compress.%s", codec->hadoop_class);
        ck_assert_ptr_eq(codec_by_name(name, &err), codec);
        struct buf packed = { 0 }, back = { 0 };
        codec->compress(raw, &packed);
        ck_assert(codec_by_wire_id(codec->wire_id)->decompress(keep(&packed), raw.size, &back));
        ck_assert_same(keep(&back), raw);
    }
    ck_assert_ptr_eq(codec_by_name("DeflateCodec", &err), &codec_deflate);
    ck_assert_ptr_eq(codec_by_suffix("/a/b.txt.GZ"), &codec_gzip);
    ck_assert_ptr_null(codec_by_suffix("/a.gz/b"));
}
END_TEST

SUITE("codec", what_is_encoded_decodes, streams_may_follow_each_other, the_usual_tools_agree,
      a_gzip_header_may_arrive_in_pieces, a_hadoop_block_may_have_several_chunks_or_none,
      every_truncation_is_refused, a_flipped_bit_is_refused_or_harmless, other_data_is_refused,
      every_codec_has_its_names_and_serves_for_map_output)
