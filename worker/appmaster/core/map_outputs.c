/* Map output that is lost, damaged or out of a reducer's reach. Nothing is kept for a pair of map
 * and reducer: each reducer says from which position of `finished_maps` on it still needs any. */
#include "worker/appmaster/core/internal.h"

#define REJECTIONS_TO_DISTRUST_HOST 3
#define HOSTS_ACCUSED_TO_DISTRUST_REDUCER 4
#define REJECTIONS_TO_GIVE_UP 8

uint64_t first_needed_position(const struct job *job)
{
    uint64_t first = phase_pending(&job->phases[REDUCE]) ? 0 : UINT64_MAX;
    VEC_EACH (slot, &job->slots)
        if (slot_runs(slot, REDUCE))
            first = min_u64(first, slot->attempt.needs_from);
    return first;
}

static bool has_output(const struct task *map)
{
    return map->state == TASK_DONE && !map->left_out && !map->output_lost;
}

static void redo_map(struct job *job, uint32_t map)
{
    job->counters.values[COUNTER_REDONE_MAPS]++;
    task_queue_again(job, (struct attempt_id){ MAP, map, 0 });
}

static bool is_kept(const struct job *job, const struct hosted_output *output)
{
    return output_counts(job, output) && has_output(&job->phases[MAP].tasks[output->map]);
}

void lose_outputs_on(struct job *job, uint32_t index, uint64_t first_needed)
{
    struct phase *maps = &job->phases[MAP];
    const struct host *host = host_at(job, index);
    for (size_t i = host->outputs.count; i-- > 0;) {
        uint32_t map = host->outputs.items[i].map;
        if (!is_kept(job, &host->outputs.items[i]))
            continue;
        if (maps->tasks[map].position >= first_needed) {
            redo_map(job, map);
        } else {
            maps->tasks[map].output_lost = true;
            vec_push(&job->lost_outputs, map);
        }
    }
}

static bool keeps_output(const struct job *job, const struct host *host)
{
    VEC_EACH (output, &host->outputs)
        if (is_kept(job, output))
            return true;
    return false;
}

void review_draining_hosts(struct job *job)
{
    /* A reducer that is still copying may yet make way for a map, and start afresh. */
    bool needs_outputs = job->shuffling || phase_pending(&job->phases[REDUCE]);
    VEC_EACH (host, &job->hosts) {
        bool is_spared = host->draining && !host->lost && !host->slots &&
                         !(needs_outputs && keeps_output(job, host));
        if (is_spared != host->is_spared)
            job_ask(job, JOB_DEMAND_CHANGED, 0);
        host->is_spared = is_spared;
    }
}

void redo_lost_outputs(struct job *job)
{
    VEC_EACH (map, &job->lost_outputs)
        if (job->phases[MAP].tasks[*map].output_lost)
            redo_map(job, *map);
    job->lost_outputs.count = 0;
}

static void distrust_server(struct job *job, uint32_t host)
{
    host_avoid(job, host);
    host_at(job, host)->rejections = 0;
    lose_outputs_on(job, host, first_needed_position(job));
}

static void distrust_reducer(struct job *job, struct slot *slot)
{
    host_avoid(job, slot->host);
    slot_release(job, slot);
}

/* Moving a reducer is cheap, so it goes first, and the server is blamed by a second witness. Every
 * task can reach the AppMaster's worker, so if all else fails the job ends up there. */
static bool is_server_unreachable(const struct job *job, uint32_t server, uint32_t client)
{
    const struct host *serving = host_at(job, server), *fetching = host_at(job, client);
    if (job->open_nodes <= host_is_open(fetching)) /* the reducer has nowhere else to go */
        return true;
    if (serving->node->id == job->own_node || fetching->node->id == job->own_node)
        return fetching->node->id == job->own_node;
    return serving->avoided_until ||
           (serving->unreachable_from != NO_HOST && serving->unreachable_from != client);
}

static void judge_network(struct job *job, struct slot *slot, struct attempt_id map,
                          const char *cause)
{
    uint32_t server = task_of(job, map)->host;
    if (is_server_unreachable(job, server, slot->host)) {
        list_failure(job, map, server, cause, SLICE_EMPTY, false);
        distrust_server(job, server);
    } else {
        list_failure(job, slot->attempt.id, slot->host, cause, SLICE_EMPTY, false);
        host_at(job, server)->unreachable_from = slot->host;
        distrust_reducer(job, slot);
    }
}

/* The map runs again whoever is at fault. That does not use up its retries, as a reducer on a bad
 * machine would otherwise fail the job. */
static void judge_damage(struct job *job, struct slot *slot, struct attempt_id map,
                         const char *cause)
{
    struct task *task = task_of(job, map);
    struct running_attempt *reducer = &slot->attempt;
    uint32_t server = task->host;
    reducer->hosts_accused += reducer->last_accused != server;
    reducer->last_accused = server;
    bool suspect = task->rejected_on == slot->host ||
                   reducer->hosts_accused >= HOSTS_ACCUSED_TO_DISTRUST_REDUCER;
    bool is_fatal = ++task->rejections >= REJECTIONS_TO_GIVE_UP;
    task->rejected_on = slot->host;
    list_failure(job, map, server, cause, SLICE_EMPTY, is_fatal);
    if (is_fatal) {
        give_up_task(job, map, server, cause);
        return;
    }
    redo_map(job, map.task);
    if (suspect && job->fit_nodes > 1)
        distrust_reducer(job, slot);
    else if (++host_at(job, server)->rejections >= REJECTIONS_TO_DISTRUST_HOST)
        distrust_server(job, server);
}

void judge_fetch_failure(struct job *job, struct slot *slot, struct attempt_id map,
                         enum err_kind kind, const char *cause)
{
    if (map.kind != MAP || map.task >= job->phases[MAP].config.tasks || job->stage != JOB_RUNNING ||
        !has_output(task_of(job, map)) || task_of(job, map)->winner != map.number)
        return;
    if (kind == ERR_NETWORK)
        judge_network(job, slot, map, cause);
    else
        judge_damage(job, slot, map, cause);
}
