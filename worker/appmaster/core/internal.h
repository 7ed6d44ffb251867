/* What the files of the AppMaster's core share. */
#pragma once

#include "net/rpc.h"
#include "proto/journal.pb-c.h"
#include "worker/appmaster/core/job.h"

#define MAP PB__TASK_KIND__MAP
#define REDUCE PB__TASK_KIND__REDUCE
#define SAMPLE PB__TASK_KIND__SAMPLE

static inline uint32_t phase_pending(const struct phase *phase)
{
    return phase->config.tasks - phase->running - phase->done;
}

static inline bool phase_is_done(const struct phase *phase)
{
    return phase->done == phase->config.tasks;
}

/* The phase that writes the output. */
static inline Pb__TaskKind last_phase(const struct job *job)
{
    return job->phases[REDUCE].config.tasks ? REDUCE : MAP;
}

static inline struct task *task_of(const struct job *job, struct attempt_id attempt)
{
    return &job->phases[attempt.kind].tasks[attempt.task];
}

static inline struct host *host_at(const struct job *job, uint32_t host)
{
    return &job->hosts.items[host];
}

static inline bool slot_runs(const struct slot *slot, Pb__TaskKind kind)
{
    return slot->state == SLOT_BUSY && slot->attempt.id.kind == kind;
}

static inline bool slot_shuffles(const struct slot *slot)
{
    return slot_runs(slot, REDUCE) && slot->attempt.needs_from != UINT64_MAX;
}

/* The pause that makes going over so many things a constant cost a second. 0 for a few. */
static inline uint64_t pace_ms(size_t things)
{
    return min_u64(things / 100, RPC_HOLD_MS);
}

/* Whether it is its map's winner, be that lost or not. */
static inline bool output_counts(const struct job *job, const struct hosted_output *output)
{
    const struct task *map = &job->phases[MAP].tasks[output->map];
    return map->state == TASK_DONE && !map->left_out && map->winner == output->attempt;
}

/* `maps_counter` is followed by its twin for reducers. */
static inline void count_task(struct job *job, Pb__TaskKind kind, enum counter_id maps_counter)
{
    if (kind != SAMPLE)
        job->counters.values[maps_counter + (kind == REDUCE)]++;
}

static inline void job_ask(struct job *job, enum job_action_kind kind, uint64_t container)
{
    vec_push(&job->actions, (struct job_action){ kind, container });
}

static inline int compare_ids(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static inline bool ids_equal(const uint64_t *a, size_t a_count, const uint64_t *b, size_t b_count)
{
    return a_count == b_count && (!a_count || memcmp(a, b, a_count * sizeof *a) == 0);
}

/* slots.c */
struct slot *find_slot(const struct job *job, uint64_t container); /* or NULL */
/* Moves the other slots. */
void slot_add(struct job *job, const Pb__Grant *grant);
/* A busy slot's attempt must be set. */
void slot_move(struct job *job, struct slot *slot, enum slot_state state);
/* Gives the container back, and abandons any attempt in it. */
void slot_release(struct job *job, struct slot *slot);
/* Takes a slot that is not busy out of the counts. The caller removes it. */
void slot_forget(struct job *job, const struct slot *slot);

/* job.c */
void job_fail(struct job *job, const char *format, ...) PRINTF_LIKE(2);
/* Turns a failure into a hand-over, if another worker can take the AppMaster. */
void job_hand_over(struct job *job);

/* allocation.c */
void apply_allocation(struct job *job, const Pb__Allocation *allocation);

/* tasks.c */
void task_move(struct job *job, struct attempt_id of, enum task_state state);
void task_queue_again(struct job *job, struct attempt_id of);
/* Makes the task done, as an entry of the journal says. */
void task_finish(struct job *job, const Pb__JournalEntry *entry, uint32_t host);

/* attempts.c. Each ending leaves the slot idle. */
void attempt_start(struct job *job, struct slot *slot, Pb__TaskKind kind, uint32_t index);
void attempt_back_up(struct job *job, struct slot *slot, struct slot *straggler);
void attempt_succeed(struct job *job, struct slot *slot, const Pb__TaskResult *result);
/* For an attempt that did nothing wrong: it does not use up the task's retries. */
void attempt_abandon(struct job *job, struct slot *slot);
/* Takes the attempt out of its slot, and leaves the task to the caller. */
void attempt_end(struct job *job, struct slot *slot);

/* failures.c */
/* Whether another worker might not have had such an error. */
bool is_workers_fault(enum err_kind kind);
void attempt_fail(struct job *job, struct slot *slot, enum err_kind kind, const char *cause,
                  struct slice log_tail);
/* Counts a failure, and puts it in the report. */
void list_failure(struct job *job, struct attempt_id attempt, uint32_t host, const char *cause,
                  struct slice log_tail, bool is_fatal);
/* Leaves the task out, or fails the job. */
void give_up_task(struct job *job, struct attempt_id attempt, uint32_t host, const char *cause);

/* hosts.c */
uint32_t host_index(struct job *job, const Pb__Node *node);
uint32_t find_host(const struct job *job, uint64_t node); /* NO_HOST if it is unknown or lost */
/* Whether it counts among `fit_nodes`, and `open_nodes`. */
bool host_is_fit(const struct host *host);
bool host_is_open(const struct host *host);
/* Starts nothing there for a while, which is longer each time. */
void host_avoid(struct job *job, uint32_t host);
/* Grounds for suspicion; enough of them have the host avoided. */
void host_strike(struct job *job, uint32_t host);
/* Ends the avoidance that is due, or that would leave the job nowhere to run, and puts the rest at
 * the start of `avoided_nodes`. */
void review_hosts(struct job *job);

/* news.c */
void news_add_output(struct job *job, const Pb__TaskResult *result, uint32_t host);
/* Call before a finished map changes. */
void news_withdraw(struct job *job, const struct task *map);
/* Gives the host's outputs their positions, if that is due. */
void news_review_host(struct job *job, uint32_t host);
/* Lets reducers hear of new positions, if that is due. */
void news_release(struct job *job);

/* map_outputs.c */
/* The first position that some reducer needs. It goes over all slots. */
uint64_t first_needed_position(const struct job *job);
void lose_outputs_on(struct job *job, uint32_t host, uint64_t first_needed);
/* Finds which draining workers the job can do without. */
void review_draining_hosts(struct job *job);
/* Call when a reducer is to start afresh. */
void redo_lost_outputs(struct job *job);
/* The reducer in `slot` could not get that map's output. May release the slot. */
void judge_fetch_failure(struct job *job, struct slot *slot, struct attempt_id map,
                         enum err_kind kind, const char *cause);

/* locality.c */
void locality_init(struct job *job, data_places places);
void locality_free(struct locality *locality);
uint32_t place_of_worker(const struct job *job, const char *name); /* as `host.place` */
/* Makes a map of that host the next fresh one, if it has any. Else returns false if those that are
 * left all have a container starting beside their input. */
bool bring_local_map_forward(struct job *job, uint32_t host);
bool map_is_local(const struct job *job, uint32_t map, uint32_t host);
void list_preferences(struct job *job, Pb__Allocate *request, struct arena *arena);

/* speculation.c */
void note_duration(struct job *job, const struct slot *slot);
void mark_stragglers(struct job *job);
void unmark_straggler(struct job *job, struct slot *slot);
uint32_t backups_wanted(const struct job *job, Pb__TaskKind kind);
/* One that wants a backup, and is not on that host's worker; or NULL. NO_HOST rules out none. */
struct slot *find_straggler(const struct job *job, Pb__TaskKind kind, uint32_t other_than);

/* timeline.c. One of the three endings comes before each attempt_end(). */
void timeline_note(struct slot *slot, const Pb__Trace *trace); /* which may be NULL */
void timeline_succeed(struct job *job, struct slot *slot, const Pb__Counters *counters);
void timeline_fail(struct job *job, struct slot *slot, const char *cause, struct slice log_tail);
void timeline_abandon(struct job *job, struct slot *slot);
void timeline_free(struct job *job);

/* journal.c */
void journal_add(struct job *job, const Pb__JournalEntry *entry);
void journal_replay(struct job *job); /* of `job->journal` */

/* placement.c */
/* Fills idle slots, and works out what to ask of the master. Ends every event. */
void place_tasks(struct job *job);
