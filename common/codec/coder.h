/* One direction of a codec's file format, as a machine that moves bytes between buffers.
 * A codec supplies the steps; the loops around them are here, once. */
#pragma once

#include "base/buf.h"

/* The first step of a decoder sees at least this much, if the data is that long. */
#define CODER_FIRST_BYTES 4

struct flow {
    struct slice in;
    bool last; /* nothing follows `in` */
    char *out;
    size_t room;
};

struct coder {
    /* Advances `flow`, which has at most 2 GB on either side. Returns 1 when a stream has
     * ended and all its output is out, and is then ready for another; else 0, or -1. */
    int (*step)(struct coder *coder, struct flow *flow, struct err *err);
    void (*free)(struct coder *coder);
    const char *name; /* of the format, for errors */
    bool may_end;     /* the input may end here; at first, whether no bytes at all are valid */
};

static inline void flow_advance(struct flow *flow, size_t taken, size_t given)
{
    flow->in = slice_from(flow->in, taken);
    flow->out += given;
    flow->room -= given;
}

/* Fails with ERR_INVALID. */
int coder_refuse(const char *format_name, const char *reason, struct err *err);

/* One step, for a flow that has input or is at its last. Returns 1 once all of it is decoded. */
int coder_decode_some(struct coder *decoder, struct flow *flow, struct err *err);
/* Appends what whole streams decode to. Returns 1 if it stopped as `out` grew past `limit`. */
int coder_decode(struct coder *decoder, struct slice packed, size_t limit, struct buf *out,
                 struct err *err);
/* Appends what is ready of the encoding. `last` ends the stream. */
int coder_encode(struct coder *encoder, struct slice raw, bool last, struct buf *out,
                 struct err *err);
void coder_free(struct coder *coder); /* accepts NULL */
