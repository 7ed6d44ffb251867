/* A job's timeline, settings and log, as a master finds them on a disk that has damaged them. */
#include "engine/message_log.h"
#include "storage/history.h"
#include "tests/fuzz/daemons.h"
#include "tests/fuzz/live_master.h"
#include "tests/fuzz/rpc.h"

#define MOST_ENTRIES 4
#define MOST_REQUESTS 4

static void write_file(const char *name, struct slice bytes)
{
    struct err err;
    REQUIRE_OK(history_write(live_master.history.dir, FUZZ_JOB, name, 0, bytes, &err), &err);
}

static void append_attempts(struct buf *out, Pb__Attempt *const *attempts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        message_pack(&attempts[i]->base, out);
}

/* Returns the attempts in the entries before the first that is damaged, packed. */
static struct slice write_timeline(struct slice *input)
{
    struct buf log = { 0 }, kept = { 0 };
    const Pb__Attempts *entries[MOST_ENTRIES];
    size_t count = draw_below(input, MOST_ENTRIES + 1), ends[MOST_ENTRIES];
    struct damage damage = draw_damage(input);
    for (size_t i = 0; i < count; i++) {
        entries[i] = draw_message(input, &pb__attempts__descriptor, (struct chooser){ 0 });
        message_log_add(&log, &entries[i]->base);
        ends[i] = log.size;
    }
    struct slice whole = fuzz_keep(&log), file = with_damage(whole, damage);
    write_file(TIMELINE_FILE, file);
    for (size_t i = 0; i < count; i++)
        if (ends[i] <= file.size && memcmp(file.data, whole.data, ends[i]) == 0)
            append_attempts(&kept, entries[i]->ended, entries[i]->n_ended);
    return fuzz_keep(&kept);
}

static void write_settings(struct slice *input)
{
    struct buf packed = { 0 };
    struct damage damage = draw_damage(input);
    message_pack(draw_message(input, &pb__job_settings__descriptor, (struct chooser){ 0 }),
                 &packed);
    write_file(SETTINGS_FILE, with_damage(fuzz_keep(&packed), damage));
}

static void check_timeline(const Pb__JobRecord *record, struct slice expected)
{
    struct err err;
    const Pb__Timeline *page = timeline_read(&live_master, record, 0, &fuzz_arena, &err);
    REQUIRE(page && !page->more);
    struct buf read = { 0 };
    append_attempts(&read, page->ended, page->n_ended);
    REQUIRE(slice_equal(fuzz_keep(&read), expected));
    page = timeline_read(&live_master, record, page->cursor, &fuzz_arena, &err);
    REQUIRE(page && !page->n_ended);
}

void run_history(struct slice input)
{
    live_master_start();
    Pb__JobRecord *record =
        draw_message(&SLICE_EMPTY, &pb__job_record__descriptor, (struct chooser){ 0 });
    record->submission->job = FUZZ_JOB;
    bool is_running = draw_below(&input, 2);
    record->state = is_running ? PB__JOB_STATE__RUNNING : PB__JOB_STATE__FAILED;
    cluster_restore_job(&live_master.cluster, record);
    struct slice requests = draw_piece(&input), expected = write_timeline(&input);
    write_settings(&input);
    write_file(attempt_name(FUZZ_JOB, (struct attempt_id){ 0 }).text, input);
    if (is_running)
        trail_of(&live_master, FUZZ_JOB); /* as after a restart */

    check_timeline(record, expected);
    for (size_t count = 0; requests.size && count < MOST_REQUESTS; count++)
        ask_for_status(&requests, FUZZ_JOB, live_master_token(ROLE_MONITOR, "secret"));
    live_master_stop();
}

/* Each asks for two of the job's pages. */
void seed_history(void)
{
    for (unsigned i = 0; i < 12; i++)
        fuzz_seed(arena_printf(&fuzz_arena, "%u6%c003003%u0z1", i % 2, '0' + i, i % 3),
                  varied_choices(i, 400));
}
