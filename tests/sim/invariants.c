#include "tests/sim/invariants.h"

#include <inttypes.h>

#include "base/job_status.h"
#include "tests/sim/worker.h"

#define APP_MASTER_TRIES 4

static void check_node(const struct node *node)
{
    struct size used = { 0 }, held = { 0 }, claimed = { 0 };
    uint32_t app_masters = 0;
    VEC_EACH (each, &node->containers) {
        const struct container *container = *each;
        app_masters += container->is_app_master;
        used = size_plus(used, container->size);
        held = container->released ? held : size_plus(held, container->size);
        require(container->released || (container->epoch == container->job->record->epoch &&
                                        container->job->record->app_master),
                "a container outlives its AppMaster's epoch");
    }
    VEC_EACH (claim, &node->claims)
        claimed = size_plus(claimed, claim->size);
    require(size_equal(used, node->used) && size_equal(held, node->held) &&
                size_equal(claimed, node->claimed) && app_masters == node->app_masters,
            "the master has lost count of what %s runs", node->info->name);
    require(size_fits(held, (struct size){ node->info->slots, node->info->memory_mb }),
            "%s has more containers than it can hold", node->info->name);
    require(node->state != PB__NODE_STATE__DRAINED || !node->containers.count,
            "%s is drained, and has a container", node->info->name);
}

static void check_queue(const struct cluster *cluster, const struct queue *queue)
{
    int64_t cores = 0, load = 0;
    uint32_t running = 0;
    VEC_EACH (job, &cluster->active) {
        if ((*job)->queue != queue)
            continue;
        running += (*job)->record->app_master != NULL;
        VEC_EACH (container, &(*job)->containers) {
            cores += (*container)->released ? 0 : (*container)->size.cores;
            load += (*container)->released ? 0 : (*container)->load;
        }
    }
    const struct queue_config *config = queue->config;
    require(cores == queue->held.cores && load == queue->share.load &&
                running == queue->running_jobs,
            "the master has lost count of queue %s", config->name);
    /* A new master grants containers before it has heard of all the old ones. */
    require(!config->max_cores || cores <= config->max_cores || world.masters_started > 1,
            "queue %s is over its limit", config->name);
}

void check_cluster(const struct cluster *cluster)
{
    VEC_EACH (node, &cluster->nodes)
        check_node(*node);
    for (size_t i = 0; i < QUEUES; i++)
        check_queue(cluster, &cluster->queues[i]);
    size_t stored = 0;
    for (size_t i = 0; i < world.job_count; i++)
        stored += world.jobs[i].stored != NULL;
    require(cluster->jobs.count == stored, "the master has %zu jobs for %zu submissions",
            cluster->jobs.count, stored);
}

static void check_attempts(const struct job *job, Pb__TaskKind kind)
{
    const struct phase *phase = &job->phases[kind];
    uint32_t attempts[MOST_MAPS] = { 0 }, hosts[MOST_MAPS] = { 0 }, in_state[3] = { 0 };
    VEC_EACH (slot, &job->slots) {
        uint32_t index = slot->attempt.id.task;
        if (slot->state != SLOT_BUSY || slot->attempt.id.kind != kind)
            continue;
        require(++attempts[index] <= 2 && hosts[index] != slot->host,
                "task %u has two backups, or one on its own worker", index);
        hosts[index] = slot->host;
    }
    for (uint32_t i = 0; i < phase->config.tasks; i++) {
        const struct task *task = &phase->tasks[i];
        require(task->running == attempts[i] && (task->state == TASK_RUNNING) == (attempts[i] > 0),
                "task %u does not match its attempts", i);
        in_state[task->state]++;
    }
    require(in_state[TASK_RUNNING] == phase->running && in_state[TASK_DONE] == phase->done &&
                in_state[TASK_PENDING] ==
                    phase->retries.count + phase->config.tasks - phase->next_fresh,
            "the AppMaster has lost count of its tasks");
}

static void check_slots(const struct job *job)
{
    uint32_t in_state[SLOT_RELEASED + 1] = { 0 }, shuffling = 0, stragglers = 0;
    VEC_EACH (slot, &job->slots) {
        const struct running_attempt *attempt = &slot->attempt;
        const struct phase *phase = &job->phases[attempt->id.kind];
        in_state[slot->state]++;
        shuffling += slot->state == SLOT_BUSY && attempt->id.kind == PB__TASK_KIND__REDUCE &&
                     attempt->needs_from != UINT64_MAX;
        stragglers += attempt->straggler != 0;
        require(!attempt->straggler ||
                    (slot->state == SLOT_BUSY && !phase->tasks[attempt->id.task].backed_up &&
                     phase->stragglers.items[attempt->straggler - 1] == slot->container),
                "the AppMaster has lost track of a straggler");
        require(slot->state != SLOT_IDLE || id_list_has(&job->idle, slot->container),
                "the AppMaster has lost track of an idle container");
    }
    for (Pb__TaskKind kind = 0; kind < TASK_KINDS; kind++)
        stragglers -= job->phases[kind].stragglers.count;
    require(memcmp(in_state, job->slots_in, sizeof in_state) == 0 && shuffling == job->shuffling &&
                !stragglers,
            "the AppMaster has lost count of its containers");
}

void check_job_core(const struct job *job)
{
    if (job->stage != JOB_RUNNING)
        return;
    for (Pb__TaskKind kind = 0; kind < TASK_KINDS; kind++)
        check_attempts(job, kind);
    check_slots(job);
    uint32_t avoided = 0;
    VEC_EACH (host, &job->hosts)
        avoided += !host->lost && !host->unconfirmed && !host->small && !host->draining &&
                   id_list_has(&job->avoided_nodes, host->node->id);
    require(!job->fit_nodes || avoided < job->fit_nodes, "the job avoids the whole cluster");
}

void check_app_master_start(struct sim_job *job, uint32_t epoch)
{
    require(epoch < MOST_EPOCHS, "%s is given AppMasters without end", job->client->name);
    require(epoch <= job->stored->epoch, "epoch %u starts before it is stored", epoch);
    require(!(job->started_epochs >> epoch & 1), "epoch %u starts twice", epoch);
    job->started_epochs |= (uint64_t)1 << epoch;
}

static bool has_no_output(Pb__JobState state)
{
    return state == PB__JOB_STATE__KILLING || state == PB__JOB_STATE__KILLED ||
           state == PB__JOB_STATE__FAILING || state == PB__JOB_STATE__FAILED;
}

/* The master gives up on a commit, and says so, only after a run of crashed AppMasters. */
static bool is_in_doubt(const Pb__JobRecord *record)
{
    return record->commit && record->app_master_crashes >= 10;
}

void check_record(const struct sim_job *job, const Pb__JobRecord *record)
{
    const Pb__JobRecord *before = job->stored;
    const char *name = job->client->name, *state = job_state_name(record->state);
    require(record->state != PB__JOB_STATE__SUCCEEDED || job->published,
            "%s has SUCCEEDED with no output", name);
    require(!has_no_output(record->state) || !job->published || is_in_doubt(record),
            "%s is %s, but its output is published", name, state);
    if (!before)
        return;
    require(!job_state_is_final(before->state) || before->state == record->state,
            "%s had ended, and is now %s", name, state);
    require(!before->commit || (record->commit && record->commit->epoch == before->commit->epoch),
            "the commit record of %s has changed", name);
    require(before->commit || !record->commit || record->commit->epoch == record->epoch,
            "%s commits the gathering of an AppMaster that was replaced", name);
}

static void require_few_left_out(const struct sim_job *job, size_t kept, uint32_t tasks)
{
    require((tasks - kept) * 100 <= (size_t)job->script.max_failed_percent * tasks,
            "the output of %s has only %zu of %u tasks", job->client->name, kept, tasks);
}

static void check_parts(const struct sim_job *job, const struct gathering *output)
{
    const struct part *first = &output->parts[0];
    for (const struct part *part = first + 1; part < first + output->count; part++) {
        require(part->number > part[-1].number, "part %u is published twice", part->number);
        require(part->maps == first->maps && part->boundaries == first->boundaries,
                "%s and %s come from different plans or samples", first->attempt.text,
                part->attempt.text);
        require(!job->script.reduces ||
                    memcmp(part->versions, first->versions, sizeof first->versions) == 0,
                "%s and %s read different versions of a map", first->attempt.text,
                part->attempt.text);
    }
    uint32_t maps = output->count ? first->maps : job->script.maps;
    require_few_left_out(job, output->count, job->script.reduces ? job->script.reduces : maps);
    size_t maps_read = 0;
    for (size_t i = 0; i < MOST_MAPS; i++)
        maps_read += first->versions[i] != 0;
    if (job->script.reduces && output->count)
        require_few_left_out(job, maps_read, maps);
}

void check_publishing(const struct sim_job *job, uint32_t epoch)
{
    const Pb__JobRecord *record = job->stored;
    require(!job->published, "%s is published twice", job->client->name);
    require(!has_no_output(record->state) || is_in_doubt(record), "%s is %s, and is then published",
            job->client->name, job_state_name(record->state));
    require(record->commit && record->commit->epoch == epoch,
            "%s publishes a gathering that the master has not stored", job->client->name);
    check_parts(job, job->gatherings[epoch]);
}

void check_discarding(const struct sim_job *job)
{
    const Pb__JobRecord *record = job->stored;
    require(has_no_output(record->state) || (record->commit && record->commit->published),
            "the staging place of %s is removed while it is %s", job->client->name,
            job_state_name(record->state));
}

static const char *find_leftover_on(const struct sim_worker *worker)
{
    if (worker->draining)
        return "a draining worker";
    if (worker->containers.count)
        return "a container on a worker";
    for (size_t i = 0; i < world.job_count; i++)
        if (worker->jobs[i].held)
            return "a job's scratch files";
    return NULL;
}

const char *find_leftover(void)
{
    for (const struct sim_job *job = world.jobs; job < world.jobs + world.job_count; job++) {
        if (!job->acknowledged || !job->ended_at)
            return "a job that has not ended";
        if (job->has_staging && !is_in_doubt(job->stored))
            return "a staging place";
    }
    const struct cluster *cluster = sim_master_cluster();
    if (!cluster || cluster->nodes.count != world.workers)
        return "a daemon that has not come back";
    VEC_EACH (node, &cluster->nodes)
        if ((*node)->containers.count || (*node)->claims.count)
            return "a container or a claim on the master";
    const char *leftover = NULL;
    for (size_t i = 1; !leftover && i <= world.workers; i++)
        leftover = find_leftover_on(worker_on(&world.machines[i]));
    return leftover;
}

static bool may_fail(const struct sim_job *job)
{
    const struct job_script *script = &job->script;
    bool has_defect = false;
    for (size_t i = 1; i <= world.workers; i++)
        has_defect |= world.machines[i].script.defect != SOUND;
    /* One that is left with only a defective worker has no way to tell that better will come.
     * Such a worker gets a second AppMaster if a sound one's died as early. */
    return job->output_taken || world.any_storage_fault || (has_defect && world.any_worker_away) ||
           world.blows + 2 * has_defect >= APP_MASTER_TRIES ||
           world.blows >= script->max_attempts ||
           script->bad_maps * 100 > script->max_failed_percent * script->maps ||
           script->bad_reduces * 100 > script->max_failed_percent * script->reduces;
}

static void check_counters(const struct sim_job *job)
{
    const struct gathering *output = job->published;
    const int64_t *counted = job->stored->report->counters->values;
    int64_t records = 0;
    for (size_t i = 0; i < (job->script.reduces ? 1 : output->count); i++)
        for (uint32_t map = 0; map < MOST_MAPS; map++)
            records += records_of_map(map, output->parts[i].versions[map]);
    require(!output->count || counted[COUNTER_MAP_INPUT_RECORDS] == records,
            "%s counts other maps than it published", job->client->name);
    require(counted[COUNTER_REDUCE_OUTPUT_RECORDS] ==
                (job->script.reduces ? (int64_t)output->count : 0),
            "%s counts other reducers than it published", job->client->name);
    const Pb__JobReport *report = job->stored->report;
    require(counted[COUNTER_LEFT_OUT_MAPS] + counted[COUNTER_LEFT_OUT_REDUCES] ==
                (int64_t)report->n_left_out,
            "%s does not list what it left out", job->client->name);
}

/* A kill may follow each change of hands, but jobs that killed in turn would pass this. */
static void check_preemptions(const struct sim_job *job)
{
    int64_t tasks = 0, kills = counter_value(job->stored->report->counters, COUNTER_PREEMPTED);
    for (size_t i = 0; i < world.job_count; i++)
        tasks += 1 + world.jobs[i].script.maps + world.jobs[i].script.reduces;
    require(kills <= tasks, "%s was preempted %" PRId64 " times", job->client->name, kills);
}

void check_outcome(const struct sim_job *job)
{
    const Pb__JobRecord *record = job->stored;
    require(!job->kill_acknowledged || has_no_output(record->state),
            "%s was killed, and has output", job->client->name);
    require(record->state != PB__JOB_STATE__FAILED || may_fail(job),
            "%s failed with too little cause: %s", job->client->name, record->cause);
    if (record->state == PB__JOB_STATE__SUCCEEDED) {
        check_counters(job);
        check_preemptions(job);
    }
}
