/* A segment holds no records here. Its `offset` has a bit for each map that went into it. */
#include "tests/sim/reducer.h"

#include "engine/output_list.h"

#define BUFFER_BYTES 100
#define STALL_CHECK_MS 500

struct transfer {
    struct sim_shuffle *shuffle;
    struct fetch_work work;
    struct machine *machine;
    struct process *server; /* the one that answered */
    size_t next;
    struct segment segment;
    uint64_t stalled_ms;
};

static const char memory[1];

static struct process *process_of(const struct sim_shuffle *shuffle)
{
    return &shuffle->container->process;
}

static void pump(struct sim_shuffle *shuffle);

static void end(struct sim_shuffle *shuffle, const struct err *err)
{
    shuffle->over = true;
    shuffle->on_end(shuffle->container, err, shuffle->bad_output);
}

static void end_transfer(struct transfer *transfer, const struct err *err)
{
    struct sim_shuffle *shuffle = transfer->shuffle;
    const Pb__Fetch *fetch = transfer->work.fetch;
    if (err)
        trace(process_of(shuffle), "cannot fetch map %u from %s: %s",
              fetch->maps[transfer->next]->task, transfer->work.node->name, err->text);
    size_t failed = !err ? 0 : transfer->server ? transfer->next + 1 : fetch->n_maps;
    for (size_t i = transfer->next; i < failed; i++)
        fetch_failed(&shuffle->plan, fetch->maps[i], err);
    fetch_ended(&shuffle->plan, &transfer->work, err != NULL, clock_of(process_of(shuffle)));
}

static void give_back(struct sim_shuffle *shuffle, const struct segment *segment)
{
    uint64_t reserved = segment->memory ? segment->size : 0;
    fetch_give_back(&shuffle->plan, reserved);
    shuffle->in_memory -= reserved;
}

static void keep_copy(struct transfer *transfer, const struct map_file *file)
{
    struct sim_shuffle *shuffle = transfer->shuffle;
    struct part *part = shuffle->part;
    Pb__AttemptId *map = transfer->work.fetch->maps[transfer->next];
    if (!fetch_copied(&shuffle->plan, map, &transfer->segment)) {
        give_back(shuffle, &transfer->segment);
        return;
    }
    require(!part->versions[map->task], "%s took map %u twice", part->attempt.text, map->task);
    require(file->maps == part->maps && file->boundaries == part->boundaries,
            "%s took map %u of another plan or sample", part->attempt.text, map->task);
    part->versions[map->task] = file->version;
    shuffle->with_records |= transfer->segment.size ? 1U << map->task : 0;
    if (file->damaged)
        shuffle->bad_output = map;
}

static void on_bytes(void *context);

/* Returns false if it has to wait for memory. */
static bool place_copy(struct transfer *transfer)
{
    struct sim_shuffle *shuffle = transfer->shuffle;
    struct segment *segment = &transfer->segment;
    enum placement placement = fetch_place(&shuffle->plan, segment->size);
    if (placement == PLACE_WAIT)
        return false;
    segment->memory = placement == PLACE_MEMORY ? memory : NULL;
    shuffle->in_memory += segment->memory ? segment->size : 0;
    shuffle->under_way++;
    after(process_of(shuffle), random_delay(200), on_bytes, transfer);
    return true;
}

static void copy_next(struct transfer *transfer)
{
    if (transfer->next == transfer->work.fetch->n_maps) {
        end_transfer(transfer, NULL);
        return;
    }
    uint32_t map = transfer->work.fetch->maps[transfer->next]->task;
    transfer->stalled_ms = 0;
    transfer->segment = (struct segment){ .offset = 1U << map,
                                          .size = one_in(8) ? 0 : random_between(1, 60),
                                          .largest_block = 1 };
    if (!place_copy(transfer))
        vec_push(&transfer->shuffle->waiting, transfer);
}

static void on_bytes(void *context)
{
    static const struct err broken = { ERR_NETWORK, 0, "the connection broke" };
    static const struct err damaged = { ERR_CORRUPT, 0, "its file is gone or damaged" };
    struct transfer *transfer = context;
    struct sim_shuffle *shuffle = transfer->shuffle;
    const struct machine *own = process_of(shuffle)->machine;
    struct process *server = transfer->server;
    if (shuffle->over)
        return;
    bool local = server->machine == own;
    bool stalled = !local && (!can_reach(own, server->machine) ||
                              (server->alive && server->paused_until > world.now));
    if (stalled && (transfer->stalled_ms += STALL_CHECK_MS) <= RPC_TIMEOUT_MS) {
        after(process_of(shuffle), STALL_CHECK_MS, on_bytes, transfer);
        return;
    }
    shuffle->under_way--;
    const struct map_file *file =
        find_map_file(CONTAINER_OF(server, struct sim_worker, process), shuffle->container->job,
                      attempt_id_of(transfer->work.fetch->maps[transfer->next]));
    bool read_in_place = local && !transfer->segment.memory; /* and so verified only later */
    if (stalled || !server->alive || !file || (file->damaged && !read_in_place) ||
        own->script.defect == GARBLES) {
        give_back(shuffle, &transfer->segment);
        end_transfer(transfer, stalled || !server->alive ? &broken : &damaged);
    } else {
        keep_copy(transfer, file);
        transfer->next++;
        copy_next(transfer);
    }
    pump(shuffle);
}

static void read_list(struct transfer *transfer)
{
    struct sim_shuffle *shuffle = transfer->shuffle;
    const Pb__OutputRun *run = &transfer->work.run;
    struct slice list = SLICE_EMPTY;
    if (transfer->server)
        list = buf_slice(output_list_of(CONTAINER_OF(transfer->server, struct sim_worker, process),
                                        shuffle->container->job));
    list = slice_from(list, min_u64(run->list_offset, list.size));
    list.size = min_u64(list.size, (size_t)run->count * OUTPUT_ENTRY_SIZE);
    trace(process_of(shuffle), "reads %zu of a run of %u from %s", list.size / OUTPUT_ENTRY_SIZE,
          run->count, transfer->work.node->name);
    fetch_listed(&shuffle->plan, &transfer->work, list, !transfer->server,
                 clock_of(process_of(shuffle)));
}

static void use_server(struct transfer *transfer, const struct err *err)
{
    if (transfer->work.kind == WORK_LIST)
        read_list(transfer);
    else if (transfer->server)
        copy_next(transfer);
    else
        end_transfer(transfer, err);
}

static void on_connected(void *context, const void *reply, const struct err *err)
{
    static const struct err refused = { ERR_NETWORK, 0, "connection refused" };
    struct transfer *transfer = context;
    struct machine *machine = transfer->machine;
    if (transfer->shuffle->over)
        return;
    if (reply && machine->script.defect != UNFETCHABLE)
        transfer->server = machine->daemon;
    use_server(transfer, err ? err : &refused);
    pump(transfer->shuffle);
}

static void start_fetch(struct transfer *transfer)
{
    static const Pb__Empty any_request = PB__EMPTY__INIT;
    struct sim_container *container = transfer->shuffle->container;
    if (transfer->work.node->id == container->worker->info.id) {
        transfer->server = &container->worker->process;
        use_server(transfer, NULL);
        return;
    }
    transfer->machine = &world.machines[strtoul(transfer->work.node->address + 1, NULL, 10)];
    call_start((struct call){ &container->process, &transfer->machine->daemon, &any_request.base,
                              on_connected, transfer, 0 });
}

static void on_merged(void *context)
{
    struct transfer *merge = context;
    struct sim_shuffle *shuffle = merge->shuffle;
    if (shuffle->over)
        return;
    struct segment result = { .largest_block = 1 };
    result.memory = merge->work.kind == WORK_MEMORY_TO_MEMORY ? memory : NULL;
    VEC_EACH (input, &merge->work.segments) {
        result.offset += input->offset;
        result.size += input->size;
    }
    shuffle->in_memory -= merge->work.kind == WORK_MEMORY_TO_DISK ? result.size : 0;
    shuffle->under_way--;
    fetch_merged(&shuffle->plan, &merge->work, &result);
    pump(shuffle);
}

static void start_merge(struct transfer *merge)
{
    segment_list *inputs = &merge->work.segments;
    struct segment *kept = arena_array(&world.arena, struct segment, inputs->count);
    memcpy(kept, inputs->items, inputs->count * sizeof *kept);
    free(inputs->items);
    inputs->items = kept;
    merge->shuffle->under_way++;
    after(process_of(merge->shuffle), random_delay(300), on_merged, merge);
}

static void on_news(void *context, const void *reply, const struct err *err)
{
    struct transfer *call = context;
    struct sim_shuffle *shuffle = call->shuffle;
    if (shuffle->over)
        return;
    if (err) {
        end(shuffle, err);
        return;
    }
    fetch_take_outputs(&shuffle->plan, &call->work, reply);
    pump(shuffle);
}

static void check_final_merge(const struct sim_shuffle *shuffle)
{
    const struct fetch_plan *plan = &shuffle->plan;
    uint64_t maps = 0;
    VEC_EACH (segment, &plan->in_memory)
        maps += segment->offset;
    VEC_EACH (segment, &plan->on_disk)
        maps += segment->offset;
    require(maps == shuffle->with_records, "the final merge of %s lacks or repeats a map",
            shuffle->part->attempt.text);
    require(plan->on_disk.count <= plan->config.limits.factor, "the final merge is too wide");
}

static void on_wake(void *context)
{
    struct sim_shuffle *shuffle = context;
    if (!shuffle->over && shuffle->wakes_at <= world.now)
        pump(shuffle);
}

static void start_work(struct sim_shuffle *shuffle, struct fetch_work work)
{
    struct sim_container *container = shuffle->container;
    struct transfer *transfer = sim_new(struct transfer);
    *transfer = (struct transfer){ .shuffle = shuffle, .work = work };
    if (work.poll) {
        work.poll->reduce = &shuffle->attempt;
        work.poll->container = container->order->id;
        call_start((struct call){ &container->process, app_master_at(container->order->app_master),
                                  &work.poll->base, on_news, transfer, RPC_PATIENCE_MS });
    } else {
        (work.node ? start_fetch : start_merge)(transfer);
    }
}

static void pump(struct sim_shuffle *shuffle)
{
    struct fetch_plan *plan = &shuffle->plan;
    uint64_t now = clock_of(process_of(shuffle));
    struct fetch_work work;
    for (;; start_work(shuffle, work)) {
        for (size_t i = shuffle->waiting.count; i-- > 0;)
            if (place_copy(shuffle->waiting.items[i]))
                vec_remove(&shuffle->waiting, i, 1);
        work = fetch_next_work(plan, now, &world.arena);
        if (work.kind == WORK_NONE || work.kind == WORK_DONE)
            break;
    }
    require(shuffle->in_memory <= plan->reserved && plan->reserved <= BUFFER_BYTES &&
                (plan->merging || plan->reserved == shuffle->in_memory),
            "%s has lost count of its buffer", shuffle->part->attempt.text);
    if (work.kind == WORK_DONE) {
        check_final_merge(shuffle);
        end(shuffle, NULL);
        return;
    }
    require(!shuffle->waiting.count || shuffle->under_way,
            "%s waits for memory that nothing will free", shuffle->part->attempt.text);
    uint64_t delay = work.until ? work.until - now : RPC_HOLD_MS;
    if (shuffle->wakes_at <= world.now || world.now + delay < shuffle->wakes_at) {
        shuffle->wakes_at = world.now + delay;
        after(process_of(shuffle), delay, on_wake, shuffle);
    }
}

void sim_shuffle_start(struct sim_shuffle *shuffle, uint32_t maps)
{
    struct fetch_config config = { .maps = maps, .buffer_bytes = BUFFER_BYTES };
    config.parallel_copies = (uint32_t)random_between(1, 5);
    config.largest_copy = random_between(0, 2 * BUFFER_BYTES);
    config.merge_bytes = random_between(0, BUFFER_BYTES);
    config.memory_merge_of = one_in(2) ? random_between(2, 4) : 0;
    config.limits = (struct merge_limits){ random_between(2, 5), BUFFER_BYTES };
    fetch_plan_init(&shuffle->plan, &config);
    pump(shuffle);
}

void sim_shuffle_free(struct sim_shuffle *shuffle)
{
    fetch_plan_free(&shuffle->plan);
    vec_free(&shuffle->waiting);
}
