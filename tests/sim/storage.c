#include "tests/sim/storage.h"

#include "tests/sim/invariants.h"

int sim_check_staging(const struct sim_job *job, const struct machine *from, struct err *err)
{
    if (job->has_staging && from->script.defect != BLIND)
        return 0;
    return err_set(err, ERR_NOT_FOUND, "this worker does not see the staging place");
}

const struct part *sim_find_part(const struct sim_job *job, const char *attempt)
{
    VEC_EACH (part, &job->parts)
        if (!part->deleted && strcmp(part->attempt.text, attempt) == 0)
            return part;
    return NULL;
}

int sim_write_part(struct sim_job *job, const struct part *part, struct err *err)
{
    if (!job->has_staging)
        return err_set(err, ERR_NOT_FOUND, "the staging place is gone");
    if (sim_find_part(job, part->attempt.text))
        return err_set(err, ERR_IO, "the part exists");
    vec_push(&job->parts, *part);
    return 0;
}

static int gather(struct sim_job *job, const struct ending *ending, struct err *err)
{
    struct gathering *gathering = job->gatherings[ending->epoch] = sim_new(struct gathering);
    gathering->state = GATHERED;
    for (size_t i = 0; i < ending->winner_count; i++) {
        const struct part *part = sim_find_part(job, ending->winners[i].text);
        if (!part)
            return err_set(err, ERR_NOT_FOUND, "%s is gone", ending->winners[i].text);
        gathering->parts[gathering->count++] = *part;
    }
    return 0;
}

static bool fails(struct err *err)
{
    if (!world.storage_failures || !one_in(2))
        return false;
    world.storage_failures--;
    err_format(err, ERR_IO, "storage failed");
    return true;
}

static int publish(struct sim_job *job, uint32_t epoch, struct err *err)
{
    struct gathering *gathering = job->gatherings[epoch];
    bool occupied = job->output_taken || (job->published && !job->output_moved);
    if (occupied && (job->output_taken || job->published != gathering))
        return err_set(err, ERR_INVALID, "the output was made by someone else");
    if (!occupied && gathering->state != GATHERED)
        return err_set(err, ERR_NOT_FOUND, "there is nothing to rename");
    if (!occupied) {
        check_publishing(job, epoch);
        gathering->state = RENAMED;
        job->published = gathering;
        job->output_moved = one_in(4);
    }
    return fails(err) ? -1 : 0; /* in the sync that follows */
}

static int withdraw(struct gathering *gathering, struct err *err)
{
    if (gathering->state == RENAMED)
        return err_set(err, ERR_STALE, "it has been published");
    gathering->state = WITHDRAWN;
    return 0;
}

int sim_use_storage(struct sim_job *job, const struct machine *from, struct ending *ending,
                    struct err *err)
{
    if (ending->step == END_DISCARD) {
        check_discarding(job);
        job->has_staging &= from->script.defect == BLIND;
        return 0;
    }
    if (sim_check_staging(job, from, err) < 0 || fails(err))
        return -1;
    return ending->step == END_GATHER    ? gather(job, ending, err)
           : ending->step == END_PUBLISH ? publish(job, ending->commit->epoch, err)
                                         : withdraw(job->gatherings[ending->commit->epoch], err);
}
