/* Copies map output from one worker: over HTTP, or straight from the disk if it is this worker. */
#include <errno.h>

#include "base/clock.h"
#include "base/fault_point.h"
#include "engine/map_output.h"
#include "engine/segment_reader.h"
#include "worker/output_list.h"
#include "worker/task/shuffle_state.h"

#define PIECE_BYTES (256 * KIB)
#define WORTH_WAKING_BYTES MIB /* for the other threads to look for a merge */
/* A local segment this small would cost the final merge as much to read as to hold. */
#define SMALL_SEGMENT_BYTES (2 * BLOCK_TARGET_SIZE)

/* One map's output on its way. */
struct copy {
    struct shuffle *shuffle;
    struct rpc_client *remote; /* NULL on this worker */
    const struct map_output_file *local;
    const Pb__AttemptId *map;
    struct segment segment;
    uint64_t reserved;
    enum counter_id outcome;
    bool own_fault; /* of the error: it is not to be blamed on the map */
};

/* Waits until the plan has an answer, and takes the memory if that is the place. */
static enum placement place(struct copy *copy)
{
    struct shuffle *shuffle = copy->shuffle;
    enum placement placement;
    size_t asked = 0;
    shuffle_lock(shuffle);
    while ((placement = fetch_place(&shuffle->plan, copy->segment.size)) == PLACE_WAIT &&
           !shuffle->done) {
        if (!asked++) /* for a merge; waking others each time round would spin */
            (void)pthread_cond_broadcast(&shuffle->changed);
        (void)pthread_cond_wait(&shuffle->changed, &shuffle->lock);
    }
    if (placement == PLACE_MEMORY)
        copy->segment.memory = copy_memory_take(shuffle->task->copy_memory, copy->segment.size);
    shuffle_unlock_quietly(shuffle);
    copy->reserved = placement == PLACE_MEMORY ? copy->segment.size : 0;
    return placement;
}

static int copy_to_memory(struct copy *copy, struct err *err)
{
    struct segment *segment = &copy->segment;
    char *memory = (char *)segment->memory;
    copy->outcome = COUNTER_COPIES_TO_MEMORY;
    int rc = copy->remote ? rpc_read(copy->remote, memory, segment->size, err)
                          : map_output_read_segment(copy->local, segment, memory, err);
    return rc < 0 ? -1 : segment_verify(segment, err);
}

static int copy_to_disk(struct copy *copy, struct err *err)
{
    struct segment *segment = &copy->segment;
    segment->path = shuffle_new_path(copy->shuffle);
    segment->offset = 0;
    copy->outcome = COUNTER_COPIES_TO_DISK;
    struct segment_writer file;
    segment_writer_open(&file, segment->path, NULL);
    char *piece = xmalloc(PIECE_BYTES);
    int rc = 0;
    for (uint64_t left = segment->size, size; rc == 0 && left && !err_is_set(&file.err);
         left -= size) {
        size = min_u64(left, PIECE_BYTES);
        rc = rpc_read(copy->remote, piece, size, err);
        segment_writer_append(&file, (struct slice){ piece, size });
        task_show_activity(copy->shuffle->task);
    }
    free(piece);
    copy->own_fault = segment_writer_close(&file, rc == 0, err) < 0;
    if (rc < 0 || copy->own_fault)
        return -1;
    rc = segment_verify(segment, err);
    copy->own_fault = rc < 0 && err->kind != ERR_CORRUPT; /* the copy could not be read back */
    return rc;
}

static int copy_remote(struct copy *copy, uint32_t seed, struct err *err)
{
    char head[FETCH_HEAD_SIZE];
    if (rpc_read(copy->remote, head, sizeof head, err) < 0)
        return -1;
    if (load_u32(head) == ERR_NETWORK)
        return err_set(err, ERR_NETWORK, "it has too many files open");
    if (load_u32(head) != ERR_NONE)
        return err_set(err, ERR_CORRUPT, "its file is %s",
                       load_u32(head) == ERR_NOT_FOUND ? "gone" : "damaged or unreadable");
    uint32_t partition = copy->shuffle->task->id.task;
    if (index_entry_parse(head + FETCH_STATUS_SIZE, seed, partition, &copy->segment, err) < 0)
        return -1;
    if (!copy->segment.size)
        return 0;
    fault_point("during-copy");
    return place(copy) == PLACE_MEMORY ? copy_to_memory(copy, err) : copy_to_disk(copy, err);
}

static int copy_local(struct copy *copy, uint32_t seed, struct err *err)
{
    const struct task *task = copy->shuffle->task;
    struct segment *segment = &copy->segment;
    copy->local =
        local_outputs_open(task->local_outputs, task->context, attempt_id_of(copy->map), err);
    if (!copy->local) {
        copy->own_fault = err->sys_errno == EMFILE;
        return -1;
    }
    int rc = map_output_locate(copy->local, seed, task->id.task, (char[INDEX_ENTRY_SIZE]){ 0 },
                               segment, err);
    bool is_small = segment->size <= SMALL_SEGMENT_BYTES;
    if (rc == 0 && segment->size && is_small && place(copy) == PLACE_MEMORY) {
        rc = copy_to_memory(copy, err);
    } else {
        segment->path = xstrdup(copy->local->path);
        copy->outcome = COUNTER_READ_IN_PLACE;
    }
    local_outputs_release(task->local_outputs, copy->map->task, rc == 0 && is_small);
    return rc;
}

static int copy_map(struct copy *copy, struct err *err)
{
    struct shuffle *shuffle = copy->shuffle;
    uint32_t seed = map_output_seed(shuffle->task->context->job, copy->map->task);
    int rc = copy->remote ? copy_remote(copy, seed, err) : copy_local(copy, seed, err);
    copy->segment.origin = copy->map->task;

    shuffle_lock(shuffle);
    bool taken = rc == 0 && fetch_copied(&shuffle->plan, copy->map, &copy->segment);
    int64_t *counters = shuffle->task->counters.values, size = (int64_t)copy->segment.size;
    if (taken) {
        counters[COUNTER_SHUFFLED_MAPS]++;
        counters[COUNTER_REDUCE_SHUFFLE_BYTES] += size;
        counters[COUNTER_HTTP_SHUFFLE_BYTES] += copy->remote ? size : 0;
        counters[copy->outcome] += size != 0;
    } else {
        fetch_give_back(&shuffle->plan, copy->reserved);
    }
    /* The end of the fetch wakes them in any case. */
    shuffle->unannounced_bytes += (uint64_t)size;
    if (!taken || shuffle->unannounced_bytes >= WORTH_WAKING_BYTES)
        shuffle_unlock(shuffle);
    else
        shuffle_unlock_quietly(shuffle);
    if (!taken || !size)
        shuffle_drop_segment(shuffle, &copy->segment);
    return rc;
}

static struct rpc_client *connection_for(struct shuffle *shuffle, const struct fetch_work *work)
{
    const struct container_context *context = shuffle->task->context;
    shuffle_lock(shuffle);
    shuffle->task->counters.values[COUNTER_PARALLEL_COPIES] +=
        work->kind == WORK_FETCH && shuffle->plan.fetching > 1;
    struct rpc_client *connection = kept_links_take(shuffle->task->links, work->node->id);
    shuffle_unlock_quietly(shuffle);
    if (work->node->id == context->launch->node->id)
        return NULL;
    if (!connection) {
        struct rpc_peer peer = container_worker_peer(context, work->node);
        connection = rpc_client_new(&peer);
    }
    rpc_client_cancel_on(connection, shuffle->cancel_fd);
    return connection;
}

void shuffle_list(struct shuffle *shuffle, const struct fetch_work *work, struct arena *arena)
{
    const struct container_context *context = shuffle->task->context;
    struct rpc_client *remote = connection_for(shuffle, work);
    struct slice entries = SLICE_EMPTY;
    struct err err = { 0 }; /* a fetch will meet it again, and report it */
    if (remote) {
        Pb__ListOutputs request = PB__LIST_OUTPUTS__INIT;
        request.job = (char *)context->job;
        request.offset = work->run.list_offset;
        request.count = work->run.count;
        const Pb__OutputList *list =
            rpc_call(remote, &request.base, &pb__output_list__descriptor, arena, &err);
        entries = list ? slice_of_field(list->entries) : entries;
    } else {
        entries = output_list_read(&context->launch->job_dir, 1, work->run.list_offset,
                                   work->run.count, arena);
    }
    shuffle_lock(shuffle);
    bool unreachable = !entries.size && err.kind == ERR_NETWORK;
    if (fetch_listed(&shuffle->plan, work, entries, unreachable, now_ms()))
        shuffle->task->counters.values[COUNTER_NAMED_BY_WORKER] += work->run.count;
    kept_links_put(shuffle->task->links, work->node->id, remote);
    shuffle_unlock(shuffle);
}

int shuffle_fetch(struct shuffle *shuffle, const struct fetch_work *work, struct err *err)
{
    const struct task *task = shuffle->task;
    Pb__Fetch *request = work->fetch;
    request->job = (char *)task->context->job;
    request->partition = task->id.task;
    struct rpc_client *remote = connection_for(shuffle, work);
    struct copy copy = { 0 };
    int rc = remote ? rpc_start(remote, &request->base, err) : 0;
    bool unreachable = rc < 0;
    if (unreachable && tls_met_other_key(err))
        err_format(err, ERR_CORRUPT, "another worker has that address now");
    for (size_t i = 0; rc == 0 && i < request->n_maps; i++) {
        copy = (struct copy){ .shuffle = shuffle, .remote = remote, .map = request->maps[i] };
        rc = copy_map(&copy, err);
    }
    if (copy.own_fault) {
        rpc_client_free(remote);
        return -1;
    }
    if (rc < 0)
        err_prefix(err, "a reducer on %s could not fetch map output from %s",
                   task->context->launch->node->name, work->node->name);

    shuffle_lock(shuffle);
    for (size_t i = 0; rc < 0 && i < request->n_maps; i++)
        if (unreachable || request->maps[i] == copy.map)
            fetch_failed(&shuffle->plan, request->maps[i], err);
    shuffle->task->counters.values[COUNTER_FAILED_SHUFFLES] += rc < 0;
    fetch_ended(&shuffle->plan, work, rc < 0, now_ms());
    kept_links_put(task->links, work->node->id, remote);
    shuffle_unlock(shuffle);
    return 0;
}
