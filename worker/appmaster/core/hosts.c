/* The workers that the job has used, and its blacklist. */
#include "worker/appmaster/core/internal.h"

#define STRIKES_TO_AVOID 2
#define FIRST_AVOID_MS 10000
#define MOST_DOUBLINGS 10

uint32_t host_index(struct job *job, const Pb__Node *node)
{
    VEC_EACH (host, &job->hosts)
        if (!host->lost && host->node->id == node->id)
            return (uint32_t)(host - job->hosts.items);
    vec_push(&job->hosts, (struct host){ .node = message_clone(&job->arena, &node->base),
                                         .place = place_of_worker(job, node->name) });
    return (uint32_t)job->hosts.count - 1;
}

bool host_is_fit(const struct host *host)
{
    return !host->lost && !host->unconfirmed && !host->small && !host->draining;
}

bool host_is_open(const struct host *host)
{
    return host_is_fit(host) && !host->avoided_until;
}

void host_avoid(struct job *job, uint32_t index)
{
    struct host *host = host_at(job, index);
    if (host->lost || host->avoided_until)
        return;
    host->strikes = 0;
    host->avoided_since = job->clock.now;
    host->avoided_until = job->clock.now + ((uint64_t)FIRST_AVOID_MS
                                            << min_u64(host->times_avoided++, MOST_DOUBLINGS));
    job->counters.values[COUNTER_AVOIDED_WORKERS]++;
}

void host_strike(struct job *job, uint32_t host)
{
    if (++host_at(job, host)->strikes >= STRIKES_TO_AVOID)
        host_avoid(job, host);
}

void review_hosts(struct job *job)
{
    struct host *longest = NULL;
    job->open_nodes = job->fit_nodes;
    VEC_EACH (host, &job->hosts) {
        if (host->avoided_until <= job->clock.now)
            host->avoided_until = 0;
        if (!host->avoided_until || !host_is_fit(host))
            continue;
        job->open_nodes -= job->open_nodes > 0;
        if (!longest || host->avoided_since < longest->avoided_since)
            longest = host;
    }
    if (longest && !job->open_nodes) {
        longest->avoided_until = 0;
        job->open_nodes = 1;
    }
}
