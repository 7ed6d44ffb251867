/* Which maps to fetch, and from whom. */
#include "engine/map_output.h"
#include "worker/task/core/internal.h"

#define FIRST_REST_MS 50
#define LONGEST_REST_MS 1000
/* A network gets this long to recover, and the master to notice a lost worker first. */
#define UNREACHABLE_AFTER_MS 3000
/* A fetch that takes this long may be from a worker whose maps are running again elsewhere. */
#define SLOW_FETCH_MS 1000

void fetch_plan_init(struct fetch_plan *plan, const struct fetch_config *config)
{
    *plan = (struct fetch_plan){
        .config = *config,
        .maps = xcalloc(config->maps, sizeof *plan->maps),
        .unknown = config->maps,
    };
}

void fetch_plan_free(struct fetch_plan *plan)
{
    VEC_EACH (host, &plan->hosts) {
        vec_free(&host->ready);
        vec_free(&host->runs);
    }
    vec_free(&plan->hosts);
    vec_free(&plan->announced);
    vec_free(&plan->just_listed);
    vec_free(&plan->unreported);
    vec_free(&plan->in_memory);
    vec_free(&plan->on_disk);
    arena_free(&plan->arena);
    arena_free(&plan->failure_arena);
    free(plan->maps);
}

void make_ready(struct fetch_plan *plan, uint32_t map)
{
    plan->maps[map].state = MAP_READY;
    vec_push(&plan->hosts.items[plan->maps[map].host].ready, map);
}

static Pb__Fetch *take_ready_maps(struct fetch_plan *plan, uint32_t host_index, struct arena *arena)
{
    struct fetch_host *host = &plan->hosts.items[host_index];
    Pb__Fetch *fetch = message_new(arena, &pb__fetch__descriptor);
    while (host->ready.count && fetch->n_maps < FETCH_MOST_MAPS) {
        uint32_t index = host->ready.items[--host->ready.count];
        struct map_source *map = &plan->maps[index];
        if (map->state != MAP_READY || map->host != host_index)
            continue;
        map->state = MAP_FETCHING;
        Pb__AttemptId *attempt = message_new(arena, &pb__attempt_id__descriptor);
        attempt->task = index;
        attempt->number = map->attempt;
        message_append(arena, fetch, maps, attempt);
    }
    return fetch;
}

static bool choose_fetch(struct fetch_plan *plan, uint64_t now, struct fetch_work *work,
                         struct arena *arena)
{
    for (size_t turns = plan->just_listed.count + plan->hosts.count;
         turns && plan->fetching < plan->config.parallel_copies; turns--) {
        work->host = plan->just_listed.count ? plan->just_listed.items[--plan->just_listed.count]
                                             : (uint32_t)(plan->next_host++ % plan->hosts.count);
        struct fetch_host *host = &plan->hosts.items[work->host];
        if (host->busy || (!host->ready.count && !host->runs.count))
            continue;
        if (host->not_before > now) {
            work->until = work->until ? min_u64(work->until, host->not_before) : host->not_before;
            continue;
        }
        if (host->runs.count)
            choose_run(plan, work, arena);
        else if ((work->fetch = take_ready_maps(plan, work->host, arena))->n_maps)
            work->kind = WORK_FETCH;
        else
            continue;
        work->node = host->node;
        host->busy = true;
        host->reported = false;
        host->busy_since = now;
        plan->fetching++;
        return true;
    }
    return false;
}

static bool awaits_news(const struct fetch_plan *plan)
{
    if (plan->unknown || plan->failed)
        return true;
    VEC_EACH (host, &plan->hosts)
        if (host->busy && plan->now - host->busy_since >= SLOW_FETCH_MS)
            return plan->copied < plan->config.maps;
    return false;
}

struct fetch_work fetch_next_work(struct fetch_plan *plan, uint64_t now, struct arena *arena)
{
    struct fetch_work work = { .kind = WORK_NONE };
    plan->now = now;
    if (choose_merge(plan, &work) ||
        (plan->copied < plan->config.maps && choose_fetch(plan, now, &work, arena)))
        return work;
    if (!plan->polling && awaits_news(plan)) {
        plan->polling = true;
        work.kind = WORK_POLL;
        work.poll = ask_for_news(plan, plan->announced.count, arena);
        VEC_EACH (failure, &plan->unreported)
            message_append(arena, work.poll, failures,
                           (Pb__FetchFailure *)message_clone(arena, &(*failure)->base));
        plan->unreported.count = 0;
        arena_free(&plan->failure_arena);
    } else if (plan->copied == plan->config.maps && !plan->merging) {
        work.kind = WORK_DONE;
    }
    return work;
}

static struct map_source *being_fetched(const struct fetch_plan *plan, const Pb__AttemptId *attempt)
{
    struct map_source *map = &plan->maps[attempt->task];
    return map->state == MAP_FETCHING && map->attempt == attempt->number ? map : NULL;
}

bool fetch_copied(struct fetch_plan *plan, const Pb__AttemptId *attempt, const struct segment *copy)
{
    struct map_source *map = being_fetched(plan, attempt);
    if (!map)
        return false;
    map->state = MAP_COPIED;
    plan->failed -= map->failed;
    plan->hosts.items[map->host].failures = 0;
    plan->copied++;
    keep_segment(plan, copy);
    return true;
}

void fetch_failed(struct fetch_plan *plan, const Pb__AttemptId *attempt, const struct err *err)
{
    struct map_source *map = being_fetched(plan, attempt);
    if (!map)
        return;
    plan->failed += !map->failed;
    map->failed = true;
    struct fetch_host *host = &plan->hosts.items[map->host];
    if (host->reported ||
        (err->kind == ERR_NETWORK &&
         (!host->failures || plan->now < host->failing_since + UNREACHABLE_AFTER_MS)))
        return;
    host->reported = true; /* one map speaks for all of a fetch */
    Pb__FetchFailure *failure = message_new(&plan->failure_arena, &pb__fetch_failure__descriptor);
    failure->map = message_clone(&plan->failure_arena, &attempt->base);
    failure->error_kind = err->kind;
    failure->error = arena_strdup(&plan->failure_arena, err->text);
    vec_push(&plan->unreported, failure);
}

void release_host(struct fetch_plan *plan, uint32_t host)
{
    plan->fetching--;
    plan->hosts.items[host].busy = false;
}

void rest_host(struct fetch_host *host, uint64_t now)
{
    if (!host->failures)
        host->failing_since = now;
    host->not_before =
        now + min_u64((uint64_t)FIRST_REST_MS << min_u64(host->failures++, 16), LONGEST_REST_MS);
}

void fetch_ended(struct fetch_plan *plan, const struct fetch_work *work, bool failed, uint64_t now)
{
    struct fetch_host *host = &plan->hosts.items[work->host];
    release_host(plan, work->host);
    if (failed)
        rest_host(host, now);
    else
        host->failures = 0;
    for (size_t i = 0; i < work->fetch->n_maps; i++)
        if (being_fetched(plan, work->fetch->maps[i]))
            make_ready(plan, work->fetch->maps[i]->task);
}
