/* The two compressions of map output, as members of a `struct codec`. */
#pragma once

#include "base/buf.h"

void lz4_compress(struct slice raw, struct buf *out);
bool lz4_decompress(struct slice packed, size_t raw_size, struct buf *out);
#define LZ4_BLOCKS .wire_id = 1, .compress = lz4_compress, .decompress = lz4_decompress

void zstd_compress(struct slice raw, struct buf *out);
bool zstd_decompress(struct slice packed, size_t raw_size, struct buf *out);
#define ZSTD_BLOCKS .wire_id = 2, .compress = zstd_compress, .decompress = zstd_decompress
