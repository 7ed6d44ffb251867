#include "worker/appmaster/core/journal.h"

#include "engine/message_log.h"
#include "worker/appmaster/core/internal.h"

#define MAGIC "weftjnl1"
#define MAGIC_SIZE (sizeof MAGIC - 1)

static Pb__JournalPlan *read_plan(struct slice *rest, struct arena *arena)
{
    if (rest->size < MAGIC_SIZE || memcmp(rest->data, MAGIC, MAGIC_SIZE) != 0)
        return NULL;
    *rest = slice_from(*rest, MAGIC_SIZE);
    return message_log_next(rest, &pb__journal_plan__descriptor, arena);
}

/* Reuses `arena` for each. Returns NULL also for a task that the plan does not have. */
static const Pb__JournalEntry *next_entry(struct slice *rest, const Pb__JournalPlan *plan,
                                          struct arena *arena)
{
    arena_free(arena);
    const Pb__JournalEntry *entry = message_log_next(rest, &pb__journal_entry__descriptor, arena);
    const Pb__AttemptId *attempt = entry ? entry->result->attempt : NULL;
    if (attempt && attempt->task < (attempt->kind == MAP      ? plan->maps
                                    : attempt->kind == REDUCE ? plan->reduces
                                    : attempt->kind == SAMPLE ? plan->samples
                                                              : 0))
        return entry;
    arena_free(arena);
    return NULL;
}

static void journal_begin(struct buf *out, const Pb__JournalPlan *plan)
{
    buf_printf(out, MAGIC);
    message_log_add(out, &plan->base);
}

Pb__JournalPlan *journal_plan(struct slice journal, struct arena *arena)
{
    return read_plan(&journal, arena);
}

void journal_inherit(struct buf *out, const Pb__JournalPlan *plan, struct slice earlier,
                     output_exists_fn *exists, void *context)
{
    journal_begin(out, plan);
    if (earlier.size < out->size || memcmp(earlier.data, out->data, out->size) != 0)
        return;
    earlier = slice_from(earlier, out->size);
    struct arena arena = { 0 };
    for (const Pb__JournalEntry *entry; (entry = next_entry(&earlier, plan, &arena));)
        if (entry->left_out || entry->result->attempt->kind != (plan->reduces ? REDUCE : MAP) ||
            exists(context, entry->result))
            message_log_add(out, &entry->base);
}

void journal_add(struct job *job, const Pb__JournalEntry *entry)
{
    message_log_add(&job->journal, &entry->base);
}

static void queue_the_rest(struct job *job, struct phase *phase)
{
    phase->next_fresh = phase->config.tasks;
    phase->retries.count = 0;
    for (uint32_t i = phase->config.tasks; i-- > 0;)
        if (phase->tasks[i].state == TASK_PENDING)
            vec_push(&phase->retries, i);
    job->counters.values[COUNTER_RECOVERED_TASKS] += phase->done;
}

/* Whether map output still exists is for the allocation, and then the reducers, to tell. */
void journal_replay(struct job *job)
{
    struct slice journal = buf_slice(&job->journal);
    struct arena plan_arena = { 0 }, arena = { 0 };
    const Pb__JournalPlan *plan = read_plan(&journal, &plan_arena);
    size_t replayed = 0;
    for (const Pb__JournalEntry *entry; plan && (entry = next_entry(&journal, plan, &arena));
         replayed++) {
        count_task(job, entry->result->attempt->kind, COUNTER_LAUNCHED_MAPS);
        task_finish(job, entry, host_index(job, entry->node));
    }
    for (size_t kind = 0; replayed && kind < TASK_KINDS; kind++)
        queue_the_rest(job, &job->phases[kind]);
    arena_free(&plan_arena);
}
