#include "master/tally.h"

const double duration_bounds_s[DURATION_BOUNDS] = { 0.1, 1, 10, 60, 300, 1800, 7200, 43200 };

void tally_job(struct tally *tally, const Pb__JobRecord *ended)
{
    uint64_t ms = ended->ended_ms - ended->submitted_ms;
    tally->jobs_ended[ended->state]++;
    tally->job_ms += ms;
    for (size_t i = 0; i < DURATION_BOUNDS; i++)
        tally->jobs_within[i] += (double)ms / 1000 <= duration_bounds_s[i];
}

void tally_attempt(struct tally *tally, const Pb__Attempt *ended)
{
    size_t kind = ended->id->kind, state = ended->state;
    if (kind >= COUNT_OF(tally->attempts) || state >= COUNT_OF(tally->attempts[0]))
        return;
    tally->attempts[kind][state]++;
    *(kind == PB__TASK_KIND__REDUCE ? &tally->shuffle_bytes : &tally->input_bytes) += ended->bytes;
}

uint64_t tally_all_jobs(const struct tally *tally)
{
    uint64_t jobs = 0;
    for (size_t state = 0; state < JOB_STATES; state++)
        jobs += tally->jobs_ended[state];
    return jobs;
}
