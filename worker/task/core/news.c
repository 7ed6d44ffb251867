/* What a reducer knows of where the maps' outputs are. It hears of them singly or in runs, and the
 * worker that has a run names its maps. If that fails in any way the AppMaster does, so a worker is
 * only ever blamed for a fetch. */
#include "engine/output_list.h"
#include "worker/task/core/internal.h"

Pb__GetMapOutputs *ask_for_news(const struct fetch_plan *plan, uint64_t from, struct arena *arena)
{
    Pb__GetMapOutputs *request = message_new(arena, &pb__get_map_outputs__descriptor);
    request->next = from;
    request->known_nodes = (uint32_t)plan->hosts.count;
    return request;
}

void choose_run(struct fetch_plan *plan, struct fetch_work *work, struct arena *arena)
{
    const struct fetch_host *host = &plan->hosts.items[work->host];
    work->run = host->runs.items[host->runs.count - 1];
    work->kind = host->list_failed ? WORK_SPELL_OUT : WORK_LIST;
    if (host->list_failed) {
        work->poll = ask_for_news(plan, work->run.position, arena);
        work->poll->has_spell_out = true;
        work->poll->spell_out = work->run.count;
    }
}

static void take_output(struct fetch_plan *plan, const Pb__MapOutput *output)
{
    if (output->map >= plan->config.maps || output->position >= plan->announced.count ||
        (output->has_node && output->node >= plan->hosts.count))
        return;
    struct map_source *map = &plan->maps[output->map];
    if (map->state == MAP_COPIED ||
        (map->state != MAP_UNKNOWN && map->position >= output->position))
        return;
    plan->unknown -= map->state == MAP_UNKNOWN;
    plan->failed -= map->failed;
    *map =
        (struct map_source){ .attempt = output->attempt, .position = (uint32_t)output->position };
    if (output->has_node) {
        map->host = output->node;
        make_ready(plan, output->map);
        plan->announced.items[output->position] = output->map;
    } else {
        map->state = MAP_COPIED;
        plan->copied++;
    }
}

static void mark_positions(struct fetch_plan *plan, const Pb__OutputRun *run, uint32_t mark)
{
    for (size_t i = 0; i < run->count; i++)
        plan->announced.items[run->position + i] = mark;
}

static void take_run(struct fetch_plan *plan, const Pb__OutputRun *run)
{
    if (run->node >= plan->hosts.count || run->position > plan->announced.count ||
        run->count > plan->announced.count - run->position)
        return;
    mark_positions(plan, run, UNNAMED_MAP);
    vec_push(&plan->hosts.items[run->node].runs, *run);
}

static void end_listing(struct fetch_plan *plan, const struct fetch_work *work)
{
    release_host(plan, work->host);
    vec_push(&plan->just_listed, work->host);
}

/* Its maps are then to be taken one by one. */
static void end_run(struct fetch_plan *plan, const struct fetch_work *work)
{
    struct fetch_host *host = &plan->hosts.items[work->host];
    size_t at = host->runs.count - 1; /* more may have come meanwhile */
    while (host->runs.items[at].position != work->run.position)
        at--;
    vec_remove(&host->runs, at, 1);
    host->list_failed = host->failures && host->runs.count;
    mark_positions(plan, &work->run, NO_MAP);
}

void fetch_take_outputs(struct fetch_plan *plan, const struct fetch_work *work,
                        const Pb__MapOutputs *outputs)
{
    for (size_t i = plan->hosts.count - work->poll->known_nodes; i < outputs->n_nodes; i++)
        vec_push(&plan->hosts, (struct fetch_host){
                                   .node = message_clone(&plan->arena, &outputs->nodes[i]->base) });
    if (work->kind == WORK_SPELL_OUT) {
        end_listing(plan, work);
        end_run(plan, work);
    } else {
        plan->polling = false;
    }
    while (plan->announced.count < outputs->next)
        vec_push(&plan->announced, NO_MAP);
    for (size_t i = 0; i < outputs->n_outputs; i++)
        take_output(plan, outputs->outputs[i]);
    for (size_t i = 0; i < outputs->n_runs; i++)
        take_run(plan, outputs->runs[i]);
}

bool fetch_listed(struct fetch_plan *plan, const struct fetch_work *work, struct slice entries,
                  bool unreachable, uint64_t now)
{
    struct fetch_host *host = &plan->hosts.items[work->host];
    const Pb__OutputRun *run = &work->run;
    end_listing(plan, work);
    if (unreachable)
        rest_host(host, now);
    host->list_failed = entries.size != (size_t)run->count * OUTPUT_ENTRY_SIZE ||
                        checksum(0, entries.data, entries.size) != run->checksum;
    if (host->list_failed)
        return false;
    end_run(plan, work);
    Pb__MapOutput output = PB__MAP_OUTPUT__INIT;
    output.has_node = true;
    output.node = work->host;
    for (size_t i = 0; i < run->count; i++) {
        struct attempt_id map = output_entry_load(entries.data + i * OUTPUT_ENTRY_SIZE);
        output.map = map.task;
        output.attempt = map.number;
        output.position = run->position + i;
        take_output(plan, &output);
    }
    return true;
}

static bool is_needed(const struct fetch_plan *plan, size_t position)
{
    uint32_t map = plan->announced.items[position];
    if (map == NO_MAP || map == UNNAMED_MAP)
        return map == UNNAMED_MAP;
    return plan->maps[map].state != MAP_COPIED && plan->maps[map].position == position;
}

uint64_t fetch_needs_from(struct fetch_plan *plan)
{
    while (plan->settled < plan->announced.count && !is_needed(plan, plan->settled))
        plan->settled++;
    return plan->copied == plan->config.maps ? UINT64_MAX : plan->settled;
}
