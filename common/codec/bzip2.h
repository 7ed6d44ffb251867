/* What the two halves of the bzip2 codec share. */
#pragma once

#include "codec/codec.h"
#include "codec/coder.h"

/* The codec's decode_range. */
struct byte_source *bzip2_decode_range(struct byte_source *packed, uint64_t start, uint64_t end,
                                       uint64_t *own_end, struct err *err);
/* Makes a decoder forget the stream it is in. */
void bzip2_restart(struct coder *decoder);
