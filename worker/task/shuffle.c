/* The threads that do what the fetch plan asks for. */
#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "engine/segment_writer.h"
#include "format/format.h"
#include "monitor/trace.h"
#include "worker/task/shuffle_state.h"

#define COPY_SHARE_OF_PROGRESS 0.33

static struct rpc_client *call_app_master(const struct shuffle *shuffle)
{
    struct rpc_client *client = rpc_client_new(shuffle->task->app_master);
    rpc_client_set_patience(client, RPC_PATIENCE_MS);
    rpc_client_cancel_on(client, shuffle->cancel_fd);
    return client;
}

struct shuffle *shuffle_new(struct task *task)
{
    const struct settings *settings = task->settings;
    double buffer =
        (double)task_buffer_bytes(task) * settings_fraction(settings, SETTING_COPY_BUFFER_PERCENT);
    struct fetch_config config = {
        .maps = task->assignment->maps,
        .parallel_copies = (uint32_t)settings_integer(settings, SETTING_PARALLEL_COPIES),
        .buffer_bytes = (uint64_t)buffer,
        .largest_copy =
            (uint64_t)(buffer * settings_fraction(settings, SETTING_COPY_LIMIT_PERCENT)),
        .merge_bytes = (uint64_t)(buffer * settings_fraction(settings, SETTING_MERGE_PERCENT)),
        .limits = task_merge_limits(task),
    };
    if (settings_flag(settings, SETTING_MEM_TO_MEM))
        config.memory_merge_of = (size_t)settings_integer(settings, SETTING_MEM_TO_MEM_THRESHOLD);
    /* A merge to memory makes its result elsewhere, while warm pages would lie unused. */
    copy_memory_begin(task->copy_memory, config.memory_merge_of ? 0 : config.buffer_bytes);
    struct shuffle *shuffle = xmalloc(sizeof *shuffle);
    *shuffle = (struct shuffle){
        .task = task,
        .cancel_fd = eventfd(0, EFD_CLOEXEC), /* without it, calls merely run their course */
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (!task->links->app_master)
        task->links->app_master = call_app_master(shuffle);
    rpc_client_cancel_on(task->links->app_master, shuffle->cancel_fd);
    fetch_plan_init(&shuffle->plan, &config);
    shuffle->plan.next_host = task->id.task; /* or all reducers would start at one worker */
    return shuffle;
}

void shuffle_lock(struct shuffle *shuffle)
{
    (void)pthread_mutex_lock(&shuffle->lock);
}

void shuffle_unlock_quietly(struct shuffle *shuffle)
{
    (void)pthread_mutex_unlock(&shuffle->lock);
}

void shuffle_unlock(struct shuffle *shuffle)
{
    shuffle->unannounced_bytes = 0;
    (void)pthread_cond_broadcast(&shuffle->changed);
    shuffle_unlock_quietly(shuffle);
}

char *shuffle_new_path(struct shuffle *shuffle)
{
    const struct task *task = shuffle->task;
    return xasprintf("%s/%s.%u", container_scratch_dir(task->context), task->name.text,
                     atomic_fetch_add(&shuffle->files_made, 1));
}

static bool is_read_in_place(const struct shuffle *shuffle, const struct segment *segment)
{
    return !segment->memory &&
           !text_starts_with(path_name(segment->path), shuffle->task->name.text);
}

void shuffle_drop_segment(const struct shuffle *shuffle, const struct segment *segment)
{
    if (segment->path && !is_read_in_place(shuffle, segment))
        (void)unlink(segment->path);
    free((char *)segment->path);
    copy_memory_give_back(shuffle->task->copy_memory, segment->memory, segment->size);
}

static void drop_segments(const struct shuffle *shuffle, const segment_list *segments)
{
    VEC_EACH (segment, segments)
        shuffle_drop_segment(shuffle, segment);
}

/* A copy was verified as it arrived. A file read in place is verified only now. */
static int check_merge(struct shuffle *shuffle, struct merger *merger, const segment_list *inputs,
                       struct err *err)
{
    if (err_forward(err, &merger_stream(merger)->err) == 0)
        return 0;
    const struct segment *failed = &inputs->items[merger_failed_segment(merger)];
    if (!is_read_in_place(shuffle, failed) || err->sys_errno == EMFILE)
        return -1;
    struct task *task = shuffle->task;
    shuffle_lock(shuffle);
    Pb__AttemptId *map = message_new(task->arena, &pb__attempt_id__descriptor);
    map->task = failed->origin;
    map->number = shuffle->plan.maps[map->task].attempt;
    task->result->bad_output = map;
    shuffle_unlock(shuffle);
    return -1;
}

static int merge(struct shuffle *shuffle, const struct fetch_work *work, struct err *err)
{
    bool to_memory = work->kind == WORK_MEMORY_TO_MEMORY;
    char *path = to_memory ? NULL : shuffle_new_path(shuffle);
    trace_enter(PB__PHASE__MERGING);
    struct merger *merger = merger_open(work->segments.items, work->segments.count);
    struct segment_writer writer;
    segment_writer_open(&writer, path, shuffle->codec);
    segment_begin(&writer, 0, true);
    int rc = segment_add_stream(&writer, merger_stream(merger), err);
    if (check_merge(shuffle, merger, &work->segments, err) < 0)
        rc = -1;
    struct segment result = segment_end(&writer);
    if (to_memory) {
        result.memory = xrealloc(writer.pending.data, result.size + BYTES_PADDING);
        writer.pending = (struct buf){ 0 };
    }
    if (segment_writer_close(&writer, rc == 0, err) < 0)
        rc = -1;
    merger_close(merger);
    drop_segments(shuffle, &work->segments);
    trace_leave(PB__PHASE__MERGING);
    if (rc < 0) {
        shuffle_drop_segment(shuffle, &result);
        return -1;
    }
    shuffle_lock(shuffle);
    int64_t *counters = shuffle->task->counters.values;
    counters[to_memory                           ? COUNTER_MEMORY_TO_MEMORY_MERGES
             : work->kind == WORK_MEMORY_TO_DISK ? COUNTER_MEMORY_TO_DISK_MERGES
                                                 : COUNTER_DISK_TO_DISK_MERGES]++;
    counters[COUNTER_SPILLED_RECORDS] += to_memory ? 0 : (int64_t)writer.records;
    fetch_merged(&shuffle->plan, work, &result);
    shuffle_unlock(shuffle);
    return 0;
}

static int ask_for_maps(struct shuffle *shuffle, const struct fetch_work *work, struct arena *arena,
                        struct err *err)
{
    const struct task *task = shuffle->task;
    work->poll->reduce = task->assignment->attempt;
    work->poll->container = task->context->launch->container->id;
    struct rpc_client *beside = work->kind == WORK_POLL ? NULL : call_app_master(shuffle);
    const Pb__MapOutputs *outputs =
        rpc_call(beside ? beside : task->links->app_master, &work->poll->base,
                 &pb__map_outputs__descriptor, arena, err);
    rpc_client_free(beside);
    if (!outputs)
        return err_wrap(err, "ask the AppMaster at %s for maps", task->app_master->address);
    shuffle_lock(shuffle);
    fetch_take_outputs(&shuffle->plan, work, outputs);
    shuffle_unlock(shuffle);
    return 0;
}

static void *work_until_done(void *context);

/* Called with the lock, and lets go of it meanwhile. Threads start only as they are needed. */
static void do_work(struct shuffle *shuffle, struct fetch_work *work, struct arena *arena)
{
    if (!shuffle->idle_threads) {
        shuffle->idle_threads++;
        vec_push(&shuffle->threads, thread_start(work_until_done, shuffle));
    }
    shuffle_unlock(shuffle);
    struct err err;
    int rc = 0;
    if (work->kind == WORK_LIST)
        shuffle_list(shuffle, work, arena);
    else if (work->kind == WORK_FETCH)
        rc = shuffle_fetch(shuffle, work, &err);
    else
        rc = work->poll ? ask_for_maps(shuffle, work, arena, &err) : merge(shuffle, work, &err);
    vec_free(&work->segments);
    shuffle_lock(shuffle);
    if (rc < 0 && !shuffle->done) {
        shuffle->err = err;
        shuffle->done = true;
    }
    struct fetch_plan *plan = &shuffle->plan;
    task_show_progress(shuffle->task,
                       COPY_SHARE_OF_PROGRESS * plan->copied / max_u64(plan->config.maps, 1));
    shuffle->task->pulse->needs_from = fetch_needs_from(plan);
}

static void *work_until_done(void *context)
{
    struct shuffle *shuffle = context;
    shuffle_lock(shuffle);
    while (!shuffle->done) {
        struct arena arena = { 0 };
        uint64_t now = now_ms();
        struct fetch_work work = fetch_next_work(&shuffle->plan, now, &arena);
        if (work.kind == WORK_DONE) {
            shuffle->done = true;
        } else if (work.kind == WORK_NONE) {
            thread_wait_ms(&shuffle->changed, &shuffle->lock,
                           work.until ? work.until - now : RPC_HOLD_MS);
        } else {
            shuffle->idle_threads--;
            do_work(shuffle, &work, &arena);
            shuffle->idle_threads++;
        }
        arena_free(&arena);
    }
    shuffle_unlock(shuffle);
    (void)eventfd_write(shuffle->cancel_fd, 1);
    return NULL;
}

int shuffle_gather(struct shuffle *shuffle, struct err *err)
{
    if (map_output_codec_find(shuffle->task->settings, &shuffle->codec, err) < 0)
        return -1;
    shuffle->idle_threads = 1;
    work_until_done(shuffle);
    shuffle->task->pulse->needs_from = UINT64_MAX;
    VEC_EACH (thread, &shuffle->threads)
        (void)pthread_join(*thread, NULL);
    return err_forward(err, &shuffle->err);
}

static void report_merge_progress(void *context, double share)
{
    task_show_progress(context, COPY_SHARE_OF_PROGRESS + (1 - COPY_SHARE_OF_PROGRESS) * share);
}

struct record_stream *shuffle_read(struct shuffle *shuffle)
{
    VEC_EACH (segment, &shuffle->plan.in_memory)
        vec_push(&shuffle->inputs, *segment);
    VEC_EACH (segment, &shuffle->plan.on_disk)
        vec_push(&shuffle->inputs, *segment);
    shuffle->task->counters.values[COUNTER_MERGED_MAP_OUTPUTS] += shuffle->plan.copied;
    shuffle->merger = merger_open(shuffle->inputs.items, shuffle->inputs.count);
    merger_watch(shuffle->merger, report_merge_progress, shuffle->task);
    return merger_stream(shuffle->merger);
}

int shuffle_check_read(struct shuffle *shuffle, struct err *err)
{
    return check_merge(shuffle, shuffle->merger, &shuffle->inputs, err);
}

void shuffle_free(struct shuffle *shuffle)
{
    merger_close(shuffle->merger);
    copy_memory_end(shuffle->task->copy_memory);
    drop_segments(shuffle, &shuffle->plan.in_memory);
    drop_segments(shuffle, &shuffle->plan.on_disk);
    fetch_plan_free(&shuffle->plan);
    if (shuffle->cancel_fd >= 0)
        (void)close(shuffle->cancel_fd);
    vec_free(&shuffle->threads);
    vec_free(&shuffle->inputs);
    free(shuffle);
}
