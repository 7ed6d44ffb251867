/* From the job's description to its tasks. A successor must arrive at the same ones. */
#include "base/clock.h"
#include "base/task_memory.h"
#include "engine/segment.h"
#include "storage/storage.h"
#include "worker/appmaster/core/journal.h"
#include "worker/appmaster/shell.h"
#include "worker/steps.h"

struct planning {
    struct app_master *master;
    struct buf journal;
    struct err err;
};

/* Reads the latest journal that has a plan, and takes the size of cluster from it. */
static void find_journal(struct app_master *master, struct buf *journal)
{
    const char *staging = master->context.spec->staging;
    struct arena arena = { 0 };
    const Pb__JournalPlan *plan = NULL;
    const Pb__Container *own = master->context.launch->container;
    uint32_t before_step = own->step ? own->step->input_epoch : 0;
    for (uint32_t epoch = own->epoch; !plan && --epoch > before_step;) {
        struct err unreadable; /* its tasks run again */
        journal->size = 0;
        (void)storage_of(staging)->read_journal(staging, epoch, journal, &unreadable);
        plan = journal_plan(buf_slice(journal), &arena);
    }
    if (plan)
        master->planned_slots = plan->cluster_slots;
    arena_free(&arena);
}

static uint32_t checksum_splits(const struct job_plan *plan)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < plan->n_splits; i++) {
        for (size_t j = 0; j < plan->splits[i]->n_ranges; j++) {
            char range[3 * sizeof(uint64_t)];
            store_u64(range, i);
            store_u64(range + 8, plan->splits[i]->ranges[j]->start);
            store_u64(range + 16, plan->splits[i]->ranges[j]->length);
            sum = checksum(sum, range, sizeof range);
        }
    }
    return sum;
}

static bool output_exists(void *context, const Pb__TaskResult *result)
{
    const struct container_context *container = context;
    const char *staging = container->spec->staging;
    const Pb__Counters *counters = result->counters;
    struct id_text name = attempt_name(container->job, attempt_id_of(result->attempt));
    uint64_t size;
    struct err gone;
    return storage_of(staging)->measure(staging, name.text, &size, &gone) == 0 && counters &&
           counters->n_values > COUNTER_BYTES_WRITTEN &&
           size == (uint64_t)counters->values[COUNTER_BYTES_WRITTEN];
}

static int make_plan(struct app_master *master, struct slice earlier, struct buf *journal,
                     struct err *err)
{
    struct container_context *context = &master->context;
    if (job_plan_make(&master->plan, context->spec, &context->settings, master->planned_slots,
                      &context->arena, err) < 0)
        return -1;
    master->input_bytes = job_input_bytes(context->spec);
    find_data_places(&master->places, &master->plan, &context->settings);
    Pb__JournalPlan plan = PB__JOURNAL_PLAN__INIT;
    plan.cluster_slots = master->planned_slots;
    plan.maps = (uint32_t)master->plan.n_splits;
    plan.reduces = master->plan.reduces;
    plan.samples = master->plan.sample != NULL;
    plan.splits_checksum = checksum_splits(&master->plan);
    journal_inherit(journal, &plan, earlier, output_exists, context);
    return 0;
}

static void plan_job(void *context)
{
    struct planning *planning = context;
    struct app_master *master = planning->master;
    const char *staging = master->context.spec->staging;
    if (storage_of(staging)->check_staging(staging, &planning->err) < 0) {
        err_prefix(&planning->err, "worker %s", master->context.launch->node->name);
        return;
    }
    const Pb__StepPosition *step = master->context.launch->container->step;
    if (step_check(master->context.spec, step, &planning->err) < 0)
        return;
    if (step)
        storage_of(staging)->forget_steps(staging, step->input_epoch);
    struct buf earlier = { 0 };
    struct err err;
    find_journal(master, &earlier);
    if (make_plan(master, buf_slice(&earlier), &planning->journal, &err) < 0)
        planning->err = err;
    buf_free(&earlier);
}

static struct phase_config configure_phase(const struct settings *settings, Pb__TaskKind kind,
                                           size_t tasks)
{
    bool reduce = kind == PB__TASK_KIND__REDUCE;
    return (struct phase_config){
        .tasks = (uint32_t)tasks,
        .cores = task_cores(settings, kind),
        .memory_mb = task_memory_mb(settings, kind),
        .max_attempts = (uint32_t)settings_integer(settings, reduce ? SETTING_REDUCE_MAX_ATTEMPTS
                                                                    : SETTING_MAP_MAX_ATTEMPTS),
        .max_failed_percent = (uint32_t)settings_integer(
            settings, reduce ? SETTING_REDUCE_MAX_FAILED : SETTING_MAP_MAX_FAILED),
        .speculative =
            settings_flag(settings, reduce ? SETTING_REDUCE_SPECULATIVE : SETTING_MAP_SPECULATIVE),
    };
}

static void on_planned(void *context)
{
    struct planning *planning = context;
    struct app_master *master = planning->master;
    const struct settings *settings = &master->context.settings;
    size_t tasks[] = { [PB__TASK_KIND__MAP] = master->plan.n_splits,
                       [PB__TASK_KIND__REDUCE] = master->plan.reduces,
                       [PB__TASK_KIND__SAMPLE] = master->plan.sample != NULL };
    struct job_config config = { .slow_start = settings_fraction(settings, SETTING_SLOW_START),
                                 .places = master->places };
    for (Pb__TaskKind kind = 0; kind < TASK_KINDS; kind++)
        config.phases[kind] = configure_phase(settings, kind, tasks[kind]);
    config.phases[PB__TASK_KIND__MAP].order = master->plan.largest_first;
    if (err_is_set(&planning->err))
        job_cannot_start(&master->job, &planning->err, now_ms());
    else
        job_start(&master->job, &config, &planning->journal, now_ms());
    buf_free(&planning->journal);
    free(planning);
    app_master_act(master);
}

void app_master_plan(struct app_master *master)
{
    const Pb__Replay *replay = master->context.spec->replay;
    master->planned_slots = replay ? replay->planned_slots : master->job.cluster_slots;
    struct planning *planning = xcalloc(1, sizeof *planning);
    planning->master = master;
    loop_offload(master->loop, plan_job, on_planned, planning);
}
