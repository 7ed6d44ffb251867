#include "worker/steps.h"

#include <unistd.h>

#include "base/counters.h"
#include "base/message.h"
#include "engine/map_output.h"
#include "storage/storage.h"

#define ROUNDS_WITHOUT_CAP 100

static int read_gathered_parts(Pb__JobSpec *step, uint32_t epoch, struct arena *arena,
                               struct err *err)
{
    storage_children files = { 0 };
    int rc = storage_of(step->staging)->list_gathered(step->staging, epoch, &files, arena, err);
    step->n_inputs = 0;
    step->generating_maps = 0;
    VEC_EACH (file, &files) {
        struct storage_entry entry;
        if (rc == 0 && text_starts_with(file->name, "part-") &&
            (rc = storage_inspect_child(file, &entry, err)) == 0)
            message_append(arena, step, inputs, storage_input_file(file->path, &entry, arena));
    }
    vec_free(&files);
    return rc;
}

const Pb__JobSpec *step_spec(const Pb__JobSpec *whole, const Pb__StepPosition *position,
                             struct arena *arena, struct err *err)
{
    if (!position)
        return whole;
    if (position->index > whole->n_later_steps) {
        err_format(err, ERR_INVALID, "the job has no step %u", position->index + 1);
        return NULL;
    }
    Pb__JobSpec *step =
        position->index
            ? message_unpack(arena, &pb__job_spec__descriptor,
                             slice_of_field(whole->later_steps[position->index - 1]), err)
            : memcpy(arena_alloc(arena, sizeof *whole), whole, sizeof *whole);
    if (!step)
        return NULL;
    step->output = whole->output;
    step->staging = whole->staging;
    step->later_steps = whole->later_steps;
    step->n_later_steps = whole->n_later_steps;
    /* An AppMaster that is only there to end the job may find the staging place gone. */
    if (read_gathered_parts(step, position->input_epoch, arena, err) < 0)
        step->missing_input = arena_strdup(arena, err->text);
    return step;
}

int step_check(const Pb__JobSpec *step, const Pb__StepPosition *position, struct err *err)
{
    if (step->missing_input)
        return err_set(err, ERR_IO, "the output of the step before: %s", step->missing_input);
    if (position && !step->most_rounds && position->round >= ROUNDS_WITHOUT_CAP)
        return err_set(err, ERR_INVALID,
                       "the counter '%.256s' still asks for more after %d rounds; give the step "
                       "most_rounds, to run that many and go on with what it has by then",
                       step->repeat_while ? step->repeat_while : "", ROUNDS_WITHOUT_CAP);
    return 0;
}

bool step_is_last(const Pb__JobSpec *step, const Pb__StepPosition *position)
{
    return (position ? position->index : 0) >= step->n_later_steps;
}

bool step_may_be_followed(const Pb__JobSpec *step, const Pb__StepPosition *position)
{
    return step->repeat_while || !step_is_last(step, position);
}

static bool asks_for_more(const Pb__JobSpec *step, const Pb__Counters *counters)
{
    for (size_t i = 0; step->repeat_while && i < counters->n_named; i++)
        if (strcmp(counters->named[i]->name, step->repeat_while) == 0 &&
            counters->named[i]->value > 0)
            return true;
    return false;
}

Pb__StepPosition *step_after(const Pb__JobSpec *step, const Pb__StepPosition *position,
                             Pb__Counters *counters, struct arena *arena)
{
    Pb__StepPosition *next = message_new(arena, &pb__step_position__descriptor);
    next->index = position ? position->index : 0;
    next->round = position ? position->round + 1 : 1;
    bool wants_more = asks_for_more(step, counters);
    if (!wants_more || next->round == step->most_rounds) {
        counters->values[COUNTER_UNFINISHED_REPEATS] += wants_more;
        next->index++;
        next->round = 0;
    }
    return step->replay || next->index > step->n_later_steps ? NULL : next;
}

void step_forget_map_outputs(const char *dir, const Pb__StepPosition *position)
{
    struct arena arena = { 0 };
    struct err ignored; /* they go with the job in any case */
    for (char **name = storage_posix.list(dir, &arena, &ignored); name && *name; name++)
        if (map_output_is_named(*name) && epoch_in_name(*name) <= position->input_epoch)
            (void)unlink(arena_printf(&arena, "%s/%s", dir, *name));
    arena_free(&arena);
}
