/* A worker's list of map outputs, from its file, through ListOutputs, to a reducer's plan. */
#include "tests/fuzz/daemons.h"
#include "tests/fuzz/rpc.h"
#include "worker/output_list.h"
#include "worker/task/core/fetch.h"

#define MAPS 6
#define MOST_ENTRIES 16

/* The reply is that piece of the file, as far as there is one. */
static struct slice ask_for_list(uint64_t offset, uint32_t count, struct slice file)
{
    Pb__ListOutputs request = PB__LIST_OUTPUTS__INIT;
    request.job = FUZZ_JOB;
    request.offset = offset;
    request.count = count;
    struct err err;
    const Pb__OutputList *reply = rpc_call(live_shuffle_server(), &request.base,
                                           &pb__output_list__descriptor, &fuzz_arena, &err);
    REQUIRE_OK(reply ? 0 : -1, &err);
    struct slice piece = slice_from(file, min_u64(offset, file.size));
    piece.size = min_u64(piece.size, (uint64_t)count * OUTPUT_ENTRY_SIZE);
    REQUIRE(slice_equal(slice_of_field(reply->entries), piece));
    return piece;
}

/* Returns the work of asking for the run's list. */
static struct fetch_work announce(struct fetch_plan *plan, Pb__OutputRun *run)
{
    Pb__Node *node = draw_message(&SLICE_EMPTY, &pb__node__descriptor, (struct chooser){ 0 });
    Pb__MapOutputs news = PB__MAP_OUTPUTS__INIT;
    news.next = run->count;
    news.nodes = &node;
    news.runs = &run;
    news.n_nodes = news.n_runs = 1;
    struct fetch_work work = fetch_next_work(plan, 0, &fuzz_arena);
    REQUIRE(work.kind == WORK_POLL);
    fetch_take_outputs(plan, &work, &news);
    work = fetch_next_work(plan, 0, &fuzz_arena);
    REQUIRE(work.kind == WORK_LIST);
    return work;
}

/* It fetches each of the job's maps that the run has, once, as its last entry names it. */
static void check_fetch(const Pb__Fetch *fetch, struct slice entries)
{
    for (uint32_t map = 0; map < MAPS; map++) {
        int64_t listed = -1, fetched = -1;
        for (size_t at = 0; at < entries.size; at += OUTPUT_ENTRY_SIZE)
            if (output_entry_load(entries.data + at).task == map)
                listed = output_entry_load(entries.data + at).number;
        for (size_t i = 0; fetch && i < fetch->n_maps; i++) {
            REQUIRE(fetch->maps[i]->task < MAPS && (fetch->maps[i]->task != map || fetched < 0));
            fetched = fetch->maps[i]->task == map ? fetch->maps[i]->number : fetched;
        }
        REQUIRE(fetched == listed);
    }
}

void run_output_list(struct slice input)
{
    const Pb__ListOutputs *any =
        draw_message(&input, &pb__list_outputs__descriptor, (struct chooser){ 0 });
    struct damage damage = draw_damage(&input);
    size_t count = min_u64(input.size / OUTPUT_ENTRY_SIZE, MOST_ENTRIES);
    struct slice list = { input.data, count * OUTPUT_ENTRY_SIZE }, file = with_damage(list, damage);
    fuzz_file(OUTPUT_LIST_NAME, file);
    ask_for_list(any->offset, any->count, file);
    if (!count)
        return;

    Pb__OutputRun run = PB__OUTPUT_RUN__INIT;
    run.list_offset = any->offset % count * OUTPUT_ENTRY_SIZE;
    struct slice right = slice_from(list, run.list_offset);
    run.count = (uint32_t)(right.size / OUTPUT_ENTRY_SIZE);
    run.checksum = checksum(0, right.data, right.size);
    struct fetch_plan plan;
    fetch_plan_init(&plan, &(struct fetch_config){ .maps = MAPS,
                                                   .parallel_copies = 1,
                                                   .buffer_bytes = MIB,
                                                   .merge_bytes = MIB,
                                                   .limits = { 10, MIB } });
    struct fetch_work work = announce(&plan, &run);
    struct slice got = ask_for_list(work.run.list_offset, work.run.count, file);
    bool is_taken = fetch_listed(&plan, &work, got, false, 0);
    REQUIRE(is_taken == slice_equal(got, right));
    work = fetch_next_work(&plan, 0, &fuzz_arena);
    if (is_taken)
        check_fetch(work.kind == WORK_FETCH ? work.fetch : NULL, right);
    else
        REQUIRE(work.kind == WORK_SPELL_OUT && work.poll->spell_out == run.count);
    fetch_plan_free(&plan);
}

void seed_output_list(void)
{
    char list[8 * OUTPUT_ENTRY_SIZE];
    for (uint32_t i = 0; i < sizeof list / OUTPUT_ENTRY_SIZE; i++)
        output_entry_store(list + i * OUTPUT_ENTRY_SIZE,
                           (struct attempt_id){ .task = i % 7, .number = i });
    for (unsigned kind = 0; kind < 3; kind++)
        fuzz_seed(arena_printf(&fuzz_arena, "012%u0A1", kind), (struct slice){ list, sizeof list });
}
