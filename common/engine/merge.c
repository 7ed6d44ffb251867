/* A tree of losers over offset-value codes.
 *
 * A code describes a key by where it first differs from the key that last beat it, and by the unit
 * of bytes there. Two codes against the same key order as their keys do, so most comparisons are
 * between integers, and the bytes that two keys are known to share are never read. */
#include "engine/merge.h"

#include "engine/segment_reader.h"

#define CODE_SAME_KEY 0
#define CODE_ENDED UINT64_MAX
#define OFFSET_SHIFT (8 * KEY_UNIT + 3)

struct contender {
    uint64_t code;
    size_t leaf;
};

struct merger {
    struct record_stream stream;
    struct segment_reader *readers;
    struct contender *losers; /* a heap-shaped tree; 0 is unused */
    size_t count, winner, failed;
    uint64_t key_size; /* of the last key given out */
    uint64_t bytes_read, total_bytes;
    void (*report)(void *context, double share);
    void *report_context;
};

/* From the top: units not shared, the unit's bytes, how many of those exist. */
static inline uint64_t make_code(uint32_t shared_units, struct slice rest)
{
    size_t size = min_u64(rest.size, KEY_UNIT);
    return (uint64_t)(KEY_MAX_SHARED_UNITS + 1 - shared_units) << OFFSET_SHIFT |
           load_ordered(rest.data, size) >> (64 - OFFSET_SHIFT) | size;
}

static inline uint32_t shared_units_of(uint64_t code)
{
    return KEY_MAX_SHARED_UNITS + 1 - (uint32_t)(code >> OFFSET_SHIFT);
}

/* A contender shares at least as much with a winner as with its own predecessor, which came
 * earlier, so the bytes that matter are all in its suffix. */
static inline struct slice key_from(const struct coded_record *record, uint32_t units)
{
    return slice_from(record->suffix, (size_t)(units - record->shared_units) * KEY_UNIT);
}

static int next_block(struct merger *merger, struct segment_reader *reader)
{
    uint64_t before = reader->position;
    int rc = segment_reader_next_block(reader, &merger->stream.err);
    merger->bytes_read += reader->position - before;
    if (merger->report && rc > 0)
        merger->report(merger->report_context,
                       (double)merger->bytes_read / (double)merger->total_bytes);
    return rc;
}

/* Reads a leaf's next record, coded against the one before it. */
static inline uint64_t advance(struct merger *merger, size_t leaf)
{
    struct segment_reader *reader = &merger->readers[leaf];
    const struct coded_record *record = &reader->record;
    int rc = UNLIKELY(reader->at == reader->end) ? next_block(merger, reader) : 1;
    if (rc > 0)
        rc = segment_reader_next(reader, &merger->stream.err);
    if (rc > 0 && record->same_key)
        return CODE_SAME_KEY;
    if (UNLIKELY(rc > 0 && record->shared_units * (uint64_t)KEY_UNIT > merger->key_size))
        rc =
            segment_reader_damaged(reader, "a key shares more than there was", &merger->stream.err);
    if (UNLIKELY(rc < 0))
        merger->failed = leaf;
    return rc > 0 ? make_code(record->shared_units, record->suffix) : CODE_ENDED;
}

/* Decides between equal codes by the keys' bytes. Leaves the loser in `*stays`, coded against the
 * winner, and returns the winner's leaf. */
static inline size_t break_tie(const struct merger *merger, struct contender *stays, size_t leaf)
{
    const struct coded_record *a = &merger->readers[stays->leaf].record;
    const struct coded_record *b = &merger->readers[leaf].record;
    bool a_wins = a->origin < b->origin;
    if (stays->code != CODE_SAME_KEY && stays->code != CODE_ENDED) {
        uint32_t units = shared_units_of(stays->code);
        struct slice x = key_from(a, units), y = key_from(b, units);
        size_t limit = min_u64(x.size, y.size), common = common_prefix(x.data, y.data, limit);
        if (common == max_u64(x.size, y.size)) {
            stays->code = CODE_SAME_KEY;
        } else {
            a_wins = common == limit ? x.size < y.size
                                     : (uint8_t)x.data[common] < (uint8_t)y.data[common];
            units = (uint32_t)min_u64(units + common / KEY_UNIT, KEY_MAX_SHARED_UNITS);
            stays->code = make_code(units, key_from(a_wins ? b : a, units));
        }
    }
    size_t winner = a_wins ? stays->leaf : leaf;
    stays->leaf ^= leaf ^ winner;
    return winner;
}

static inline struct contender play(const struct merger *merger, struct contender *stays,
                                    struct contender rising)
{
    struct contender other = *stays;
    if (UNLIKELY(other.code == rising.code))
        return (struct contender){ rising.code, break_tie(merger, stays, rising.leaf) };
    /* A branch here would be mispredicted half the time. */
    uint64_t swap = -(uint64_t)(other.code < rising.code);
    uint64_t codes = (other.code ^ rising.code) & swap, leaves = (other.leaf ^ rising.leaf) & swap;
    *stays = (struct contender){ other.code ^ codes, other.leaf ^ leaves };
    return (struct contender){ rising.code ^ codes, rising.leaf ^ leaves };
}

static inline bool give_out(struct merger *merger, struct contender winner)
{
    if (UNLIKELY(winner.code == CODE_ENDED || err_is_set(&merger->stream.err)))
        return false;
    const struct coded_record *from = &merger->readers[winner.leaf].record;
    struct coded_record *record = &merger->stream.record;
    merger->winner = winner.leaf;
    record->same_key = winner.code == CODE_SAME_KEY;
    record->value = from->value;
    record->origin = from->origin;
    if (!record->same_key) {
        record->shared_units = shared_units_of(winner.code);
        record->suffix = key_from(from, record->shared_units);
        merger->key_size = record->shared_units * (uint64_t)KEY_UNIT + record->suffix.size;
    }
    return true;
}

static bool next_record(struct record_stream *stream)
{
    struct merger *merger = CONTAINER_OF(stream, struct merger, stream);
    struct contender rising = { advance(merger, merger->winner), merger->winner };
    /* With the winner's key and origin it would win every game that the winner won. */
    if (rising.code != CODE_SAME_KEY ||
        merger->readers[rising.leaf].record.origin != stream->record.origin)
        for (size_t node = (merger->count + rising.leaf) / 2; node; node /= 2)
            rising = play(merger, &merger->losers[node], rising);
    return give_out(merger, rising);
}

static struct contender build_tree(struct merger *merger, size_t node)
{
    if (node < merger->count) {
        merger->losers[node] = build_tree(merger, 2 * node);
        return play(merger, &merger->losers[node], build_tree(merger, 2 * node + 1));
    }
    size_t leaf = node - merger->count;
    return (struct contender){ advance(merger, leaf), leaf };
}

static bool first_record(struct record_stream *stream)
{
    struct merger *merger = CONTAINER_OF(stream, struct merger, stream);
    stream->next = next_record;
    return merger->count && !err_is_set(&stream->err) && give_out(merger, build_tree(merger, 1));
}

struct merger *merger_open(const struct segment *segments, size_t count)
{
    struct merger *merger = xcalloc(1, sizeof *merger);
    merger->stream.next = first_record;
    merger->readers = xcalloc(count, sizeof *merger->readers);
    merger->losers = xcalloc(count, sizeof *merger->losers);
    for (size_t i = 0; i < count; i++)
        merger->total_bytes += segments[i].size;
    for (size_t i = 0; i < count && !err_is_set(&merger->stream.err); i++, merger->count++)
        if (segment_reader_open(&merger->readers[i], &segments[i], &merger->stream.err) < 0)
            merger->failed = i;
    return merger;
}

struct record_stream *merger_stream(struct merger *merger)
{
    return &merger->stream;
}

size_t merger_failed_segment(const struct merger *merger)
{
    return merger->failed;
}

void merger_watch(struct merger *merger, void (*report)(void *context, double share), void *context)
{
    merger->report = report;
    merger->report_context = context;
}

void merger_close(struct merger *merger)
{
    if (!merger)
        return;
    for (size_t i = 0; i < merger->count; i++)
        segment_reader_close(&merger->readers[i]);
    free(merger->readers);
    free(merger->losers);
    free(merger);
}
