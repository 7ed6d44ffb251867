/* Byte streams. Storage provides the ends, and codecs wrap one stream in another. */
#pragma once

#include <sys/types.h>

#include "base/err.h"
#include "base/slice.h"

struct byte_source {
    /* Returns how many bytes it read, at least 1 unless the stream has ended, or -1. */
    ssize_t (*read)(struct byte_source *source, char *into, size_t capacity, struct err *err);
    /* Frees the source. Fails if what was read cannot be trusted, as when the file has changed. */
    int (*close)(struct byte_source *source, struct err *err);
};

struct byte_sink {
    int (*write)(struct byte_sink *sink, struct slice bytes, struct err *err);
    /* Frees the sink. With `keep`, success means that all bytes are durable. Without it, they are
     * abandoned and closing cannot fail. */
    int (*close)(struct byte_sink *sink, bool keep, struct err *err);
};
