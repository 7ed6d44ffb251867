/* Compression. A new codec is one file and one row in codec.c. */
#pragma once

#include "base/buf.h"
#include "base/io.h"

struct coder; /* coder.h */

struct codec {
    const char *name;
    const char *hadoop_class; /* without its package */
    const char *suffix;

    /* Whole blocks, for map output. Both append to `out`. As only weft reads those, a slow codec
     * borrows all three members from a faster one that compresses about as well. */
    uint8_t wire_id; /* stored in block headers; 0 means no compression */
    void (*compress)(struct slice raw, struct buf *out);
    /* False unless the block yields exactly `raw_size` bytes. */
    bool (*decompress)(struct slice packed, size_t raw_size, struct buf *out);

    /* The format of files. These fail only if a library is missing. */
    struct coder *(*new_decoder)(struct err *err);
    struct coder *(*new_encoder)(struct err *err);

    /* NULL unless a file can be entered in the middle. `packed` stands at byte `start` of the file.
     * Decodes from the first block that begins in start <= p < end to the end of the file, and
     * yields nothing if there is none. Before it yields a byte of a later range's block, it sets
     * `*own_end` to `start` plus the bytes yielded so far. If every range of a file is read that
     * far, damage to its data fails at least one. Takes over `packed`, also on failure. */
    struct byte_source *(*decode_range)(struct byte_source *packed, uint64_t start, uint64_t end,
                                        uint64_t *own_end, struct err *err);
};

extern const struct codec codec_lz4, codec_zstd, codec_gzip, codec_deflate, codec_bzip2,
    codec_snappy;

/* By weft's name or Hadoop's class name. Returns NULL and lists the choices if there is none. */
const struct codec *codec_by_name(const char *name, struct err *err);
const struct codec *codec_by_wire_id(uint8_t wire_id); /* or NULL */
const struct codec *codec_by_suffix(const char *path); /* in any letter case; or NULL */

/* Both take over the stream they wrap, also on failure. Their memory does not grow with the data.
 * Reading fails with ERR_INVALID, at the latest in place of the end, if the data is damaged, cut
 * short or of another kind. */
struct byte_source *codec_decode(const struct codec *codec, struct byte_source *packed,
                                 struct err *err);
struct byte_sink *codec_encode(const struct codec *codec, struct byte_sink *packed,
                               struct err *err);
