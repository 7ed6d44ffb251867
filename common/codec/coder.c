#include "codec/coder.h"

#define STEP_SIZE (64 * KIB)

int coder_refuse(const char *format_name, const char *reason, struct err *err)
{
    return err_set(err, ERR_INVALID,
                   "not valid %s data (%s): the file is damaged, or is not what its name says; "
                   "replace or rename it",
                   format_name, reason);
}

int coder_decode_some(struct coder *decoder, struct flow *flow, struct err *err)
{
    if (!flow->in.size && decoder->may_end)
        return 1;
    size_t before = flow->in.size + flow->room;
    int ended = decoder->step(decoder, flow, err);
    if (ended < 0)
        return -1;
    decoder->may_end = ended;
    if (!ended && flow->in.size + flow->room == before)
        return coder_refuse(decoder->name, "it is cut short", err);
    return 0;
}

static void offer_room(struct flow *flow, struct buf *out)
{
    flow->out = buf_reserve(out, STEP_SIZE);
    flow->room = STEP_SIZE;
}

int coder_decode(struct coder *decoder, struct slice packed, size_t limit, struct buf *out,
                 struct err *err)
{
    struct flow flow = { .in = packed, .last = true };
    while (out->size <= limit) {
        offer_room(&flow, out);
        int done = coder_decode_some(decoder, &flow, err);
        if (done)
            return done < 0 ? -1 : 0;
        out->size += STEP_SIZE - flow.room;
    }
    return 1;
}

int coder_encode(struct coder *encoder, struct slice raw, bool last, struct buf *out,
                 struct err *err)
{
    struct flow flow = { .in = raw, .last = last };
    int ended = 0;
    while (!ended && (flow.in.size || last)) {
        offer_room(&flow, out);
        ended = encoder->step(encoder, &flow, err);
        out->size += STEP_SIZE - flow.room;
    }
    return ended < 0 ? -1 : 0;
}

void coder_free(struct coder *coder)
{
    if (coder)
        coder->free(coder);
}
