/* Sorted records on their way through a spill, a merge or a reducer.
 *
 * A key is given as what it adds to the key before it. Sorting, storing and merging all keep that
 * form, so a long shared prefix is compared once and stored once, and equal keys cost nothing. */
#pragma once

#include "base/buf.h"

/* Shared prefixes are counted in units, the amount of a key that a merge compares at once. */
#define KEY_UNIT 6
#define KEY_MAX_SHARED_UNITS 8189

struct coded_record {
    bool same_key;         /* as the record before; if so, the next two fields mean nothing */
    uint32_t shared_units; /* as many as are shared, up to the maximum: merging relies on that */
    struct slice suffix;   /* the rest of the key, padded */
    struct slice value;
    uint32_t origin; /* records with equal keys are in order of this */
};

struct record_stream {
    /* Moves to the next record, which is valid until the call after. Returns false at the end, and
     * after an error, which stays in `err`. Not to be called again after that. */
    bool (*next)(struct record_stream *stream);
    struct coded_record record;
    struct err err;
};

/* Describes `key`, given how many bytes it has in common with the key before it. */
static inline void record_set_key(struct coded_record *record, struct slice key, size_t common)
{
    record->shared_units = (uint32_t)min_u64(common / KEY_UNIT, KEY_MAX_SHARED_UNITS);
    record->suffix = slice_from(key, record->shared_units * KEY_UNIT);
}

/* Reads a stream as whole keys, each with its values. Set `stream` and leave the rest zero. */
struct groups {
    struct record_stream *stream;
    struct buf key;        /* the current key */
    uint32_t shared_units; /* of that key with the one before */
    uint64_t keys, values; /* how many have been read */
    uint64_t values_before_key, heaviest_values;
    struct buf heaviest_key; /* the start of it */
    enum {
        GROUPS_START,
        GROUPS_FIRST_VALUE,
        GROUPS_IN_KEY,
        GROUPS_NEXT_KEY,
        GROUPS_END
    } state;
};

/* The next value of the current key, valid until the next call of any of these. */
static inline bool groups_next_value(struct groups *groups, struct slice *value)
{
    struct record_stream *stream = groups->stream;
    if (groups->state == GROUPS_FIRST_VALUE) {
        groups->state = GROUPS_IN_KEY;
    } else if (groups->state != GROUPS_IN_KEY) {
        return false;
    } else if (UNLIKELY(!stream->next(stream))) {
        groups->state = GROUPS_END;
        return false;
    } else if (!stream->record.same_key) {
        groups->state = GROUPS_NEXT_KEY;
        return false;
    }
    groups->values++;
    *value = stream->record.value;
    return true;
}

/* Whether there is another key. Skips the values of this one that were not read. */
static inline bool groups_have_more(struct groups *groups)
{
    if (groups->state == GROUPS_START)
        groups->state = groups->stream->next(groups->stream) ? GROUPS_NEXT_KEY : GROUPS_END;
    for (struct slice unread; groups_next_value(groups, &unread);)
        ;
    return groups->state == GROUPS_NEXT_KEY;
}

/* Compares the current key with the heaviest so far. Moving on to the next one does this too. */
static inline void groups_weigh_key(struct groups *groups)
{
    if (UNLIKELY(groups->values - groups->values_before_key > groups->heaviest_values)) {
        groups->heaviest_values = groups->values - groups->values_before_key;
        groups->heaviest_key.size = 0;
        struct slice key = buf_slice(&groups->key);
        buf_append(&groups->heaviest_key, (struct slice){ key.data, min_u64(key.size, 100) });
    }
    groups->values_before_key = groups->values;
}

static inline bool groups_next_key(struct groups *groups)
{
    if (UNLIKELY(groups->state != GROUPS_NEXT_KEY) && !groups_have_more(groups))
        return false;
    const struct coded_record *record = &groups->stream->record;
    groups_weigh_key(groups);
    groups->shared_units = record->shared_units;
    groups->key.size = record->shared_units * KEY_UNIT;
    buf_append(&groups->key, record->suffix);
    groups->keys++;
    groups->state = GROUPS_FIRST_VALUE;
    return true;
}

static inline void groups_free(struct groups *groups)
{
    buf_free(&groups->key);
    buf_free(&groups->heaviest_key);
}
