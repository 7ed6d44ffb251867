/* The copy buffer, and the three merges that keep a reducer's input within bounds. */
#include "worker/task/core/internal.h"

static uint64_t total_size(const struct segment *segments, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += segments[i].size;
    return size;
}

/* Marking each record with its map can double the smallest ones. */
static uint64_t room_for_merging(const struct segment *segments, size_t count)
{
    return 2 * total_size(segments, count);
}

enum placement fetch_place(struct fetch_plan *plan, uint64_t size)
{
    if (size > min_u64(plan->config.largest_copy, plan->config.buffer_bytes))
        return PLACE_DISK;
    if (plan->reserved + size > plan->config.buffer_bytes) {
        plan->memory_wanted = true;
        return PLACE_WAIT;
    }
    plan->reserved += size;
    return PLACE_MEMORY;
}

void fetch_give_back(struct fetch_plan *plan, uint64_t size)
{
    plan->reserved -= size;
}

void keep_segment(struct fetch_plan *plan, const struct segment *segment)
{
    if (segment->size) {
        vec_push(segment->memory ? &plan->in_memory : &plan->on_disk, *segment);
        plan->in_memory_bytes += segment->memory ? segment->size : 0;
    }
}

static bool start_merge(struct fetch_plan *plan, struct fetch_work *work, enum fetch_work_kind kind,
                        struct merge_pass pass)
{
    segment_list *from = kind == WORK_DISK_TO_DISK ? &plan->on_disk : &plan->in_memory;
    for (size_t i = 0; i < pass.count; i++)
        vec_push(&work->segments, from->items[pass.first + i]);
    if (kind != WORK_DISK_TO_DISK)
        plan->in_memory_bytes -= total_size(from->items + pass.first, pass.count);
    vec_remove(from, pass.first, pass.count);
    work->kind = kind;
    plan->merging = true;
    return true;
}

bool choose_merge(struct fetch_plan *plan, struct fetch_work *work)
{
    if (plan->merging)
        return false;
    const struct fetch_config *config = &plan->config;
    bool copying = plan->copied < config->maps;

    struct merge_pass fresh = { plan->merged_in_memory, config->memory_merge_of };
    if (fresh.count && fresh.first + fresh.count <= plan->in_memory.count && !plan->memory_wanted) {
        uint64_t room = room_for_merging(plan->in_memory.items + fresh.first, fresh.count);
        if (plan->reserved + room <= config->buffer_bytes) {
            plan->reserved += room;
            return start_merge(plan, work, WORK_MEMORY_TO_MEMORY, fresh);
        }
    }
    if (copying && plan->in_memory.count &&
        (plan->memory_wanted || plan->in_memory_bytes >= config->merge_bytes)) {
        plan->memory_wanted = false;
        plan->merged_in_memory = 0;
        return start_merge(plan, work, WORK_MEMORY_TO_DISK,
                           (struct merge_pass){ 0, plan->in_memory.count });
    }
    /* While copying, only merge what is sure to need it. */
    if (copying && plan->on_disk.count < 2 * config->limits.factor - 1)
        return false;
    struct merge_pass pass =
        merge_next_pass(plan->on_disk.items, plan->on_disk.count, config->limits);
    return pass.count && start_merge(plan, work, WORK_DISK_TO_DISK, pass);
}

void fetch_merged(struct fetch_plan *plan, const struct fetch_work *work,
                  const struct segment *result)
{
    const segment_list *input = &work->segments;
    plan->merging = false;
    if (work->kind != WORK_DISK_TO_DISK)
        plan->reserved -= total_size(input->items, input->count);
    if (work->kind != WORK_MEMORY_TO_MEMORY) {
        keep_segment(plan, result);
        return;
    }
    plan->reserved += result->size - room_for_merging(input->items, input->count);
    plan->in_memory_bytes += result->size;
    vec_insert(&plan->in_memory, plan->merged_in_memory++, *result);
}
