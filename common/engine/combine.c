#include "engine/combine.h"

static void fold_groups(const struct combiner *combiner, struct groups *in,
                        struct segment_writer *out)
{
    struct buf total = { 0 };
    struct slice value;
    while (groups_next_key(in) && groups_next_value(in, &value)) {
        total.size = 0;
        buf_append(&total, value);
        while (groups_next_value(in, &value))
            combiner->fold(total.data, value.data);
        struct coded_record record = { .value = buf_slice(&total) };
        record_set_key(&record, buf_slice(&in->key), in->shared_units * KEY_UNIT);
        segment_add(out, &record);
    }
    buf_free(&total);
}

/* Takes a combiner's output, checking its order. */
struct ordered_sink {
    struct record_sink sink;
    struct segment_writer *out;
    struct buf key, previous;
    bool out_of_order;
};

static void put_in_order(struct record_sink *sink, struct slice key, struct slice value)
{
    struct ordered_sink *ordered = CONTAINER_OF(sink, struct ordered_sink, sink);
    struct buf spare = ordered->previous;
    ordered->previous = ordered->key;
    ordered->key = spare;
    ordered->key.size = 0;
    buf_append(&ordered->key, key);
    key = buf_slice(&ordered->key);

    struct coded_record record = { .value = value };
    size_t common = 0;
    if (sink->records++) {
        struct slice previous = buf_slice(&ordered->previous);
        common = common_prefix(previous.data, key.data, min_u64(previous.size, key.size));
        int order = slice_compare(slice_from(previous, common), slice_from(key, common));
        record.same_key = order == 0;
        ordered->out_of_order |= order > 0;
    }
    record_set_key(&record, key, common);
    if (!ordered->out_of_order)
        segment_add(ordered->out, &record);
}

int combine_stream(struct combiner *combiner, struct record_stream *in, struct segment_writer *out,
                   struct combine_counts *counts, struct err *err)
{
    struct groups groups = { .stream = in };
    struct ordered_sink ordered = { .sink.put = put_in_order, .out = out };
    uint64_t records_before = out->records;
    int rc = 0;
    if (combiner->fold)
        fold_groups(combiner, &groups, out);
    else if (groups_have_more(&groups)) /* it may be a process, so it does not start for nothing */
        rc = combiner->run(combiner, &groups, &ordered.sink, err);
    counts->in += groups.values;
    counts->out += out->records - records_before;
    groups_free(&groups);
    buf_free(&ordered.key);
    buf_free(&ordered.previous);
    if (err_forward(err, &in->err) < 0 || rc < 0 || err_forward(err, &out->err) < 0)
        return -1;
    return ordered.out_of_order ? COMBINE_OUT_OF_ORDER : 0;
}
