#include "tests/scale/stand_ins.h"

#include <stdio.h>

#define USERS 50
#define JOBS_WITH_FILES 16
#define SHA256_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

void stand_in_worker_init(struct stand_in_worker *worker, size_t number)
{
    *worker = (struct stand_in_worker){ .info = PB__NODE__INIT };
    (void)snprintf(worker->name, sizeof worker->name, "stand-in-%zu.invalid:1", number);
    worker->info.id = (number + 1) * 0x9E3779B97F4A7C15;
    worker->info.name = worker->info.address = worker->name;
    worker->info.has_key = true;
    worker->info.key = (ProtobufCBinaryData){ sizeof worker->name, (uint8_t *)worker->name };
    worker->info.slots = STAND_IN_SLOTS;
    worker->info.memory_mb = STAND_IN_SLOTS * STAND_IN_TASK_MB;
}

Pb__Heartbeat *stand_in_heartbeat(struct stand_in_worker *worker, struct arena *arena)
{
    Pb__Heartbeat *heartbeat = message_new(arena, &pb__heartbeat__descriptor);
    heartbeat->node = &worker->info;
    heartbeat->wait = true;
    heartbeat->sequence = ++worker->sequence;
    heartbeat->seen_version = worker->seen_version;
    VEC_EACH (container, &worker->containers) {
        Pb__Container *listed = message_new(arena, &pb__container__descriptor);
        listed->id = container->id;
        listed->job = container->job.text;
        listed->epoch = 1;
        listed->memory_mb = container->is_app_master ? 0 : STAND_IN_TASK_MB;
        listed->app_master = container->is_app_master ? NULL : worker->name;
        listed->has_awaits_files = listed->awaits_files =
            container->is_app_master; /* so it has time */
        message_append(arena, heartbeat, containers, listed);
    }
    VEC_EACH (job, &worker->jobs)
        message_append(arena, heartbeat, jobs, job->text);
    return heartbeat;
}

static struct id_text id_of(const char *job)
{
    struct id_text id = { "" };
    memcpy(id.text, job, strnlen(job, sizeof id.text - 1));
    return id;
}

bool stand_in_take_orders(struct stand_in_worker *worker, const Pb__NodeOrders *orders)
{
    if (orders->version <= worker->seen_version)
        return false;
    worker->seen_version = orders->version;
    worker->containers.count = 0;
    for (size_t i = 0; i < orders->n_containers; i++) {
        const Pb__Container *order = orders->containers[i];
        vec_push(&worker->containers,
                 (struct stand_in_container){ order->id, id_of(order->job), !order->app_master });
    }
    for (size_t i = 0; i < orders->n_jobs; i++)
        vec_push(&worker->jobs, id_of(orders->jobs[i]->job));
    if (worker->jobs.count > JOBS_WITH_FILES)
        vec_remove(&worker->jobs, 0, worker->jobs.count - JOBS_WITH_FILES);
    return true;
}

Pb__Submission *stand_in_submission(const char *job, size_t number, struct arena *arena)
{
    Pb__Submission *submission = message_new(arena, &pb__submission__descriptor);
    submission->job = (char *)job;
    submission->name = "stand-in";
    submission->user = arena_printf(arena, "user%zu", number % USERS);
    submission->spec = message_new(arena, &pb__resource__descriptor);
    submission->spec->name = "spec";
    submission->spec->sha256 = SHA256_OF_NOTHING;
    submission->task_memory_mb = STAND_IN_TASK_MB;
    submission->output = submission->staging = "/nonexistent";
    return submission;
}

Pb__Allocate *stand_in_allocate(struct stand_in_job *job, size_t most, struct arena *arena)
{
    Pb__Allocate *request = message_new(arena, &pb__allocate__descriptor);
    request->job = job->id.text;
    request->epoch = 1;
    request->wait = request->has_applied_version = true;
    request->sequence = ++job->sequence;
    request->seen_version = request->applied_version = job->seen_version;
    request->address = "stand-in.invalid:1";
    request->wanted = job->wanted;
    request->memory_mb = STAND_IN_TASK_MB;
    job->released += min_u64(most, job->containers.count - job->released);
    request->released = job->containers.items;
    request->n_released = job->released;
    return request;
}

void stand_in_take_allocation(struct stand_in_job *job, const Pb__Allocation *allocation)
{
    if (allocation->version <= job->seen_version)
        return;
    uint64_t last_released = job->released ? job->containers.items[job->released - 1] : 0;
    job->seen_version = allocation->version;
    job->grants += allocation->n_grants;
    id_list_assign(&job->containers, allocation->containers, allocation->n_containers);
    job->released = vec_partition_point(&job->containers, id, *id <= last_released);
}
