/* The workers that the job has used, and its blacklist. */
#include "worker/appmaster/core/internal.h"

#define STRIKES_TO_AVOID 2
#define FIRST_AVOID_MS 10000
#define MOST_DOUBLINGS 10

/* Returns whether the worker has an entry in `hosts_by_id`, and where that belongs. */
static bool look_up(const struct job *job, uint64_t node, size_t *at)
{
    *at = vec_partition_point(&job->hosts_by_id, host, host_at(job, *host)->node->id < node);
    return *at < job->hosts_by_id.count &&
           host_at(job, job->hosts_by_id.items[*at])->node->id == node;
}

uint32_t find_host(const struct job *job, uint64_t node)
{
    size_t at;
    uint32_t host = look_up(job, node, &at) ? job->hosts_by_id.items[at] : NO_HOST;
    return host_at(job, host)->lost ? NO_HOST : host;
}

uint32_t host_index(struct job *job, const Pb__Node *node)
{
    uint32_t host = find_host(job, node->id);
    if (host != NO_HOST)
        return host;
    host = (uint32_t)job->hosts.count;
    vec_push(&job->hosts, (struct host){ .node = message_clone(&job->arena, &node->base),
                                         .place = place_of_worker(job, node->name),
                                         .draining = id_list_has(&job->draining_nodes, node->id) });
    size_t at;
    if (look_up(job, node->id, &at))
        job->hosts_by_id.items[at] = host;
    else
        vec_insert(&job->hosts_by_id, at, host);
    return host;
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
    vec_push(&job->blacklist, index);
    job->blacklist_good_to = 0;
    job->sweep_is_due |= !job_pace_ms(job);
}

void host_strike(struct job *job, uint32_t host)
{
    if (++host_at(job, host)->strikes >= STRIKES_TO_AVOID)
        host_avoid(job, host);
}

static void leave_a_host_open(struct job *job)
{
    struct host *longest = NULL;
    job->open_nodes = job->fit_nodes;
    VEC_EACH (index, &job->blacklist) {
        struct host *host = host_at(job, *index);
        if (host->avoided_until <= job->clock.now || !host_is_fit(host))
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

void review_hosts(struct job *job)
{
    if (job->clock.now < job->blacklist_good_to)
        return;
    leave_a_host_open(job);
    id_list nodes = { 0 };
    size_t kept = 0;
    job->blacklist_good_to = UINT64_MAX;
    VEC_EACH (index, &job->blacklist) {
        struct host *host = host_at(job, *index);
        if (host->avoided_until <= job->clock.now) {
            host->avoided_until = 0;
            continue;
        }
        job->blacklist.items[kept++] = *index;
        job->blacklist_good_to = min_u64(job->blacklist_good_to, host->avoided_until);
        if (!host->lost)
            vec_push(&nodes, host->node->id);
    }
    job->blacklist.count = kept;
    if (!ids_equal(nodes.items, nodes.count, job->avoided_nodes.items, job->blacklisted_nodes)) {
        id_list_assign(&job->avoided_nodes, nodes.items, nodes.count);
        job->blacklisted_nodes = nodes.count;
        job_ask(job, JOB_DEMAND_CHANGED, 0);
    }
    vec_free(&nodes);
}
