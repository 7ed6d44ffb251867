/* How reducers hear of finished maps. Each output gets a position in one list, which only grows.
 * Outputs that are in their worker's own list are gathered first, and then told of as a few runs,
 * so that what a reducer is sent grows with the workers and not with the maps. */
#include "engine/output_list.h"
#include "engine/segment.h"
#include "worker/appmaster/core/internal.h"

#define MOST_ENTRIES_IN_A_REPLY 10000

static void give_position(struct job *job, uint32_t map)
{
    job->phases[MAP].tasks[map].position = (uint32_t)job->news.finished_maps.count;
    vec_push(&job->news.finished_maps, map);
}

void news_add_output(struct job *job, const Pb__TaskResult *result, uint32_t host)
{
    struct hosted_output output = { result->attempt->task, result->attempt->number,
                                    result->has_list_offset ? result->list_offset : UNLISTED };
    job->phases[MAP].tasks[output.map].position = UNANNOUNCED;
    if (host == NO_HOST || output.list_offset == UNLISTED)
        give_position(job, output.map);
    if (host != NO_HOST)
        vec_push(&host_at(job, host)->outputs, output);
    news_review_host(job, host);
}

/* The index of the run that holds the position, or else of the next one. */
static size_t run_at(const struct news *news, uint64_t position)
{
    return vec_partition_point(&news->runs, run,
                               run->message.position + run->message.count <= position);
}

void news_withdraw(struct job *job, const struct task *map)
{
    size_t at = run_at(&job->news, map->position);
    if (at < job->news.runs.count && job->news.runs.items[at].message.position <= map->position)
        job->news.runs.items[at].is_broken = true;
}

static int compare_offsets(const void *a, const void *b)
{
    return compare_ids(&((const struct hosted_output *)a)->list_offset,
                       &((const struct hosted_output *)b)->list_offset);
}

static bool awaits_position(const struct job *job, const struct hosted_output *output,
                            uint32_t host)
{
    const struct task *map = &job->phases[MAP].tasks[output->map];
    return output_counts(job, output) && map->host == host && map->position == UNANNOUNCED;
}

/* Announces outputs from `first` on for as long as they adjoin, and returns how many. */
static uint32_t announce_run(struct job *job, uint32_t host, const struct hosted_output *first,
                             size_t most)
{
    Pb__OutputRun run = PB__OUTPUT_RUN__INIT;
    run.position = job->news.finished_maps.count;
    run.node = host - 1;
    run.list_offset = first->list_offset;
    for (const struct hosted_output *output = first;
         run.count < most && awaits_position(job, output, host) &&
         output->list_offset == run.list_offset + (uint64_t)run.count * OUTPUT_ENTRY_SIZE;
         output++, run.count++) {
        char entry[OUTPUT_ENTRY_SIZE];
        output_entry_store(entry, (struct attempt_id){ MAP, output->map, output->attempt });
        run.checksum = checksum(run.checksum, entry, sizeof entry);
        give_position(job, output->map);
    }
    if (run.count > 1)
        vec_push(&job->news.runs, (struct output_run){ .message = run });
    return run.count;
}

/* Outputs wait for a reducer to want them, and then for the host's other maps, unless they would
 * double what has been announced of it. */
void news_review_host(struct job *job, uint32_t index)
{
    struct host *host = host_at(job, index);
    size_t gathered = host->outputs.count - host->announced;
    if (!gathered || !job->phases[REDUCE].running ||
        (host->running_maps && gathered < host->announced))
        return;
    qsort(host->outputs.items + host->announced, gathered, sizeof *host->outputs.items,
          compare_offsets);
    while (host->announced < host->outputs.count) {
        size_t most = min_u64(host->outputs.count - host->announced, OUTPUT_RUN_MOST_MAPS);
        host->announced +=
            max_u64(announce_run(job, index, host->outputs.items + host->announced, most), 1);
    }
}

void news_release(struct job *job)
{
    struct news *news = &job->news;
    if (news->released == news->finished_maps.count ||
        (!phase_is_done(&job->phases[MAP]) &&
         job->clock.now - news->released_at < pace_ms(job->shuffling)))
        return;
    news->released = news->finished_maps.count;
    news->released_at = job->clock.now;
    job_ask(job, JOB_MAP_FINISHED, 0);
}

bool job_has_map_outputs(const struct job *job, const Pb__GetMapOutputs *request)
{
    return request->has_spell_out || request->next < job->news.released;
}

static void add_single_output(const struct job *job, uint64_t position, Pb__MapOutputs *reply,
                              struct arena *arena)
{
    uint32_t map = job->news.finished_maps.items[position];
    const struct task *task = &job->phases[MAP].tasks[map];
    if (task->state != TASK_DONE || task->position != position)
        return;
    Pb__MapOutput *output = message_new(arena, &pb__map_output__descriptor);
    output->map = map;
    output->attempt = task->winner;
    output->has_node = !task->left_out;
    output->node = task->host - 1;
    output->position = position;
    message_append(arena, reply, outputs, output);
}

/* No reducer may hear of an output that has ceased to count: its map may have been run again with
 * another result. So a run with such a one is spelled out. */
Pb__MapOutputs *job_map_outputs(const struct job *job, const Pb__GetMapOutputs *request,
                                struct arena *arena)
{
    const struct news *news = &job->news;
    Pb__MapOutputs *reply = message_new(arena, &pb__map_outputs__descriptor);
    for (size_t i = (size_t)request->known_nodes + 1; i < job->hosts.count; i++)
        message_append(arena, reply, nodes, job->hosts.items[i].node);
    uint64_t end = request->has_spell_out
                       ? min_u64(news->released, request->next + request->spell_out)
                       : news->released;
    size_t at = request->has_spell_out ? news->runs.count : run_at(news, request->next);
    for (reply->next = request->next;
         reply->next < end && reply->n_outputs + reply->n_runs < MOST_ENTRIES_IN_A_REPLY;) {
        struct output_run *run = at < news->runs.count ? &news->runs.items[at] : NULL;
        at += run && run->message.position <= reply->next;
        if (run && run->message.position == reply->next && !run->is_broken) {
            message_append(arena, reply, runs, &run->message);
            reply->next += run->message.count;
        } else {
            add_single_output(job, reply->next++, reply, arena);
        }
    }
    return reply;
}
