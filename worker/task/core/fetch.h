/* A reducer's plan for gathering its input: what to fetch from whom, what fits in memory, and what
 * to merge. There is no socket, file, clock or thread in here. The caller asks for work, does it,
 * and reports back; it may have several pieces of work out at once.
 *
 * Exactly one copy of each map's output is taken. A fetch waits for memory only while a merge or
 * another fetch is under way that will free some. */
#pragma once

#include "base/message.h"
#include "base/vec.h"
#include "engine/merge.h"
#include "proto/task.pb-c.h"

struct fetch_config {
    uint32_t maps, parallel_copies;
    uint64_t buffer_bytes;
    uint64_t largest_copy;  /* in the buffer; larger ones go to disk */
    uint64_t merge_bytes;   /* this much in the buffer starts a merge to disk */
    size_t memory_merge_of; /* copies in a memory-to-memory merge; 0 for none */
    struct merge_limits limits;
};

struct map_source {
    enum {
        MAP_UNKNOWN,
        MAP_READY,
        MAP_FETCHING,
        MAP_COPIED
    } state;
    bool failed; /* so news of a new attempt is worth waiting for */
    uint32_t attempt, host;
    uint32_t position; /* in the AppMaster's list */
};

/* At a position in the AppMaster's list there is a map, or one of these. */
#define NO_MAP UINT32_MAX
#define UNNAMED_MAP (UINT32_MAX - 1)

struct fetch_host {
    Pb__Node *node;
    VEC(uint32_t) ready;     /* may hold maps that have since moved on */
    VEC(Pb__OutputRun) runs; /* whose maps have yet to be named */
    bool busy, reported;
    bool list_failed; /* so the AppMaster names the next run */
    uint32_t failures;
    uint64_t busy_since, failing_since, not_before;
};

typedef VEC(struct segment) segment_list;

enum fetch_work_kind {
    WORK_NONE, /* until something is reported, or the time in `until` if that is not 0 */
    WORK_DONE, /* all input is in `in_memory` and `on_disk`, and one merge can read it */
    WORK_POLL,
    WORK_LIST,      /* ask `node` for the entries of `run` */
    WORK_SPELL_OUT, /* ask the AppMaster for those, with `poll`; this call does not wait */
    WORK_FETCH,
    WORK_MEMORY_TO_MEMORY,
    WORK_MEMORY_TO_DISK,
    WORK_DISK_TO_DISK,
};

struct fetch_work {
    enum fetch_work_kind kind;
    uint64_t until;
    Pb__GetMapOutputs *poll; /* all but its `reduce` and `container` */
    uint32_t host;
    const Pb__Node *node;
    Pb__OutputRun run;
    Pb__Fetch *fetch;      /* only its `maps` */
    segment_list segments; /* to merge; the caller frees the list */
};

struct fetch_plan {
    struct fetch_config config;
    struct map_source *maps;
    uint32_t unknown, failed, copied;
    VEC(struct fetch_host) hosts;
    size_t next_host;
    VEC(uint32_t) just_listed; /* hosts to turn to first, while a connection to them is open */
    uint32_t fetching;
    bool polling, merging;
    uint64_t now;
    VEC(uint32_t) announced; /* by position */
    size_t settled;          /* the first of those are copied or replaced */
    VEC(Pb__FetchFailure *) unreported;
    struct arena arena, failure_arena;

    uint64_t reserved; /* of the buffer: copies, those under way, and merges' input and output */
    uint64_t in_memory_bytes;
    bool memory_wanted;
    segment_list in_memory, on_disk;
    size_t merged_in_memory; /* the first of `in_memory` are merges' output */
};

void fetch_plan_init(struct fetch_plan *plan, const struct fetch_config *config);
/* Segments' memory and paths are the caller's to free. */
void fetch_plan_free(struct fetch_plan *plan);

/* Messages in the work are in `arena`. */
struct fetch_work fetch_next_work(struct fetch_plan *plan, uint64_t now, struct arena *arena);

/* For Progress.needs_from. */
uint64_t fetch_needs_from(struct fetch_plan *plan);

/* Reports on a poll, or on spelling out. */
void fetch_take_outputs(struct fetch_plan *plan, const struct fetch_work *work,
                        const Pb__MapOutputs *outputs);
/* Reports on a list. `entries` is empty if there was no answer. Returns whether they are right. */
bool fetch_listed(struct fetch_plan *plan, const struct fetch_work *work, struct slice entries,
                  bool unreachable, uint64_t now);

/* Reports on a fetch, map by map. PLACE_MEMORY reserves `size` bytes, until the copy is reported or
 * they are given back. After PLACE_WAIT, ask again when anything else has been reported. */
enum placement {
    PLACE_MEMORY,
    PLACE_DISK,
    PLACE_WAIT
};
enum placement fetch_place(struct fetch_plan *plan, uint64_t size);
void fetch_give_back(struct fetch_plan *plan, uint64_t size);
/* Returns false if that attempt has been replaced meanwhile: the caller drops the copy. */
bool fetch_copied(struct fetch_plan *plan, const Pb__AttemptId *map, const struct segment *copy);
void fetch_failed(struct fetch_plan *plan, const Pb__AttemptId *map, const struct err *err);
/* Maps that were not copied become ready again. After a failure the host gets a rest. */
void fetch_ended(struct fetch_plan *plan, const struct fetch_work *work, bool failed, uint64_t now);

/* Reports on a merge, whose input the caller has freed. */
void fetch_merged(struct fetch_plan *plan, const struct fetch_work *work,
                  const struct segment *result);
