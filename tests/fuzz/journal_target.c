/* An AppMaster's journal, as its successor reads and replays it. */
#include "engine/segment.h"
#include "tests/fuzz/app_master.h"
#include "worker/appmaster/core/journal.h"

static bool has_even_number(void *context, const Pb__TaskResult *result)
{
    (void)context;
    return result->attempt->number % 2 == 0;
}

static struct slice inherit(const Pb__JournalPlan *plan, struct slice earlier)
{
    struct buf journal = { 0 };
    journal_inherit(&journal, plan, earlier, has_even_number, NULL);
    return fuzz_keep(&journal);
}

static void replay(const Pb__JournalPlan *plan, struct slice journal)
{
    struct job_config config = config_of_plan(plan);
    Pb__Allocation allocation = PB__ALLOCATION__INIT;
    allocation.version = allocation.cluster_slots = allocation.n_live_nodes = 1;
    allocation.fit_nodes = allocation.task_cores = allocation.lists_live_nodes = 1;
    allocation.state = PB__JOB_STATE__RUNNING;
    allocation.live_nodes = &(uint64_t){ 1 };

    struct job job;
    job_init(&job, FUZZ_JOB, 2, 1, 0);
    job_take_allocation(&job, &allocation, 0);
    struct buf own = { 0 };
    buf_append(&own, journal);
    job_start(&job, &config, &own, 0);
    REQUIRE(job.planned);
    job_tick(&job, 100);
    check_job(&job);
    job_free(&job);
}

static void check_journal(const Pb__JournalPlan *plan, struct slice earlier, size_t torn_at)
{
    (void)journal_plan(earlier, &fuzz_arena);
    struct slice journal = inherit(plan, earlier);
    REQUIRE(journal_plan(journal, &fuzz_arena));
    REQUIRE(slice_equal(inherit(plan, journal), journal));
    struct slice torn = fuzz_copy((struct slice){ earlier.data, torn_at % (earlier.size + 1) });
    struct slice part = inherit(plan, torn);
    REQUIRE(part.size <= journal.size && memcmp(part.data, journal.data, part.size) == 0);
    replay(plan, journal);
}

static void append_sealed(struct buf *journal, struct slice body)
{
    char *header = buf_reserve(journal, 2 * sizeof(uint32_t));
    store_u32(header, (uint32_t)body.size);
    store_u32(header + 4, checksum((uint32_t)body.size, body.data, body.size));
    journal->size += 2 * sizeof(uint32_t);
    buf_append(journal, body);
}

/* Each record is a well-formed entry or any bytes, under a checksum that is right. */
static struct slice draw_journal(struct slice input, const Pb__JournalPlan *plan)
{
    struct buf journal = { 0 };
    buf_append(&journal, inherit(plan, SLICE_EMPTY));
    while (input.size) {
        struct buf body = { 0 };
        if (draw_below(&input, 10) == 9)
            buf_append(&body, draw_piece(&input));
        else
            message_pack(
                draw_message(&input, &pb__journal_entry__descriptor, (struct chooser){ 0 }), &body);
        append_sealed(&journal, fuzz_keep(&body));
    }
    return fuzz_keep(&journal);
}

static void run_entries(struct slice input)
{
    Pb__JournalPlan plan = draw_plan(&input);
    size_t torn_at = draw_place(&input, UINT16_MAX);
    check_journal(&plan, draw_journal(input, &plan), torn_at);
}

static void seed_entries(void)
{
    for (unsigned i = 0; i < 8; i++)
        fuzz_seed("3310z", varied_choices(i, 200));
}

static void run_any_bytes(struct slice input)
{
    Pb__JournalPlan plan = draw_plan(&input);
    check_journal(&plan, input, input.size / 2);
}

static void seed_any_bytes(void)
{
    struct slice choices = slice_of("331");
    Pb__JournalPlan plan = draw_plan(&choices);
    fuzz_seed("331", draw_journal(varied_choices(1, 60), &plan));
}

FUZZ_TARGET("journal", "weftjnl1 0000 1111", { run_entries, seed_entries },
            { run_any_bytes, seed_any_bytes })
