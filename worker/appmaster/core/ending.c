#include "worker/appmaster/core/ending.h"

#include "worker/appmaster/core/internal.h"

static void list_winners(struct ending *ending, const struct job *job)
{
    Pb__TaskKind kind = last_phase(job);
    const struct phase *phase = &job->phases[kind];
    ending->winners = arena_array(&ending->arena, struct id_text, phase->config.tasks);
    for (uint32_t i = 0; i < phase->config.tasks; i++)
        if (!phase->tasks[i].left_out)
            ending->winners[ending->winner_count++] =
                attempt_name(job->id, (struct attempt_id){ kind, i, phase->tasks[i].winner });
}

void ending_begin(struct ending *ending, const struct job *job, const Pb__JobReport *report)
{
    *ending = (struct ending){
        .step = END_ABORT,
        .job = job->id,
        .epoch = job->epoch,
        .has_successor = job->has_successor,
    };
    struct arena *arena = &ending->arena;
    ending->report = report ? message_clone(arena, &report->base) : NULL;
    ending->cause = job->cause ? arena_strdup(arena, job->cause) : NULL;
    if (job->stage == JOB_HANDED_OVER) {
        err_format(&ending->why, ERR_IO, "%s", job->cause);
        ending->step = END_QUIT;
    } else if (job->stage == JOB_TASKS_DONE) {
        list_winners(ending, job);
        ending->commit = message_new(arena, &pb__commit_record__descriptor);
        ending->commit->epoch = job->epoch;
        ending->step = END_GATHER;
    } else if (job->first_allocation && job->first_allocation->commit) {
        ending->commit = message_clone(arena, &job->first_allocation->commit->base);
        ending->step = ending->commit->published ? END_DISCARD : END_PUBLISH;
    }
}

const ProtobufCMessage *ending_request(const struct ending *ending, struct arena *arena)
{
    char *job = (char *)ending->job;
    if (ending->step == END_COMMIT) {
        Pb__Commit *commit = message_new(arena, &pb__commit__descriptor);
        commit->job = job;
        commit->commit = ending->commit;
        commit->report = ending->report;
        commit->next = ending->next;
        return &commit->base;
    }
    if (ending->step == END_PUBLISHED) {
        Pb__Published *published = message_new(arena, &pb__published__descriptor);
        published->job = job;
        published->epoch = ending->epoch;
        return &published->base;
    }
    if (ending->step == END_ABORT) {
        Pb__Abort *abort = message_new(arena, &pb__abort__descriptor);
        abort->job = job;
        abort->epoch = ending->epoch;
        abort->cause = (char *)ending->cause;
        return &abort->base;
    }
    if (ending->step != END_UNREGISTER)
        return NULL;
    Pb__Unregister *unregister = message_new(arena, &pb__unregister__descriptor);
    unregister->job = job;
    unregister->epoch = ending->epoch;
    unregister->report = ending->report;
    return &unregister->base;
}

/* What a failure to publish looks like if it was done before, and the output moved since. */
static bool may_be_published(const struct err *failure)
{
    return failure->kind == ERR_NOT_FOUND || failure->kind == ERR_INVALID;
}

static enum ending_step after_failure(struct ending *ending, const struct err *failure)
{
    enum ending_step step = ending->step;
    if (step >= END_COMMIT && failure->kind == ERR_NETWORK)
        return step;
    if (step == END_DISCARD) /* the client tries too */
        return END_UNREGISTER;
    if (step == END_WITHDRAW && failure->kind == ERR_STALE)
        return may_be_published(&ending->why) ? END_PUBLISHED : END_QUIT;
    ending->why = *failure;
    ending->cause = arena_strdup(&ending->arena, failure->text);
    if (step == END_PUBLISH && (may_be_published(failure) || !ending->has_successor))
        return END_WITHDRAW;
    /* A successor finds which files are missing, and has those tasks run again. */
    return step == END_COMMIT || (step == END_GATHER && !ending->has_successor) ? END_ABORT
                                                                                : END_QUIT;
}

void ending_advance(struct ending *ending, const struct err *failure)
{
    static const enum ending_step after_success[] = {
        [END_GATHER] = END_COMMIT,      [END_COMMIT] = END_PUBLISH,
        [END_PUBLISH] = END_PUBLISHED,  [END_PUBLISHED] = END_DISCARD,
        [END_WITHDRAW] = END_ABORT,     [END_ABORT] = END_DISCARD,
        [END_DISCARD] = END_UNREGISTER, [END_UNREGISTER] = END_FINISHED,
        [END_FINISHED] = END_FINISHED,  [END_QUIT] = END_QUIT,
    };
    if (!failure && ending->step == END_COMMIT && ending->next)
        ending->step = END_FINISHED;
    else
        ending->step = failure ? after_failure(ending, failure) : after_success[ending->step];
}

void ending_free(struct ending *ending)
{
    arena_free(&ending->arena);
}
