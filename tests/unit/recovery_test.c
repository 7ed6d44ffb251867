/* The stored state that recovery rests on. The simulator tests the decisions. */
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "master/staging.h"
#include "master/store.h"
#include "storage/storage.h"
#include "tests/unit/support.h"
#include "worker/appmaster/core/journal.h"

START_TEST(a_master_starts_later_than_the_last_though_the_clock_goes_back)
{
    struct arena arena = { 0 };
    struct err err;
    const char *path = test_path(&arena, "master.db");
    uint64_t starts[] = { 1700000000000, 1600000000000 };
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        struct store *store = store_open(path, &err);
        ck_assert_ptr_nonnull(store);
        ck_assert_ok(store_record_start(store, &starts[i], &err), &err);
        store_close(store);
    }
    ck_assert_uint_gt(starts[1], starts[0]);
    arena_free(&arena);
}
END_TEST

static bool is_second_job(void *context, const char *job)
{
    (void)context;
    return strcmp(job, "job_1_0002") == 0;
}

START_TEST(only_abandoned_staged_files_expire)
{
    struct arena arena = { 0 };
    struct err err;
    struct staging staging = { .root = test_path(&arena, "staging") };
    const char *places[3];
    for (uint32_t i = 0; i < COUNT_OF(places); i++) {
        ck_assert_ok(staging_create(&staging, job_id_make(1, i + 1).text, NULL, &err), &err);
        places[i] = arena_printf(&arena, "%s/%s", staging.root, job_id_make(1, i + 1).text);
    }
    struct timeval yesterday = { .tv_sec = (time_t)(wall_clock_ms() / 1000) - 86400 };
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_eq(utimes(places[i], (struct timeval[]){ yesterday, yesterday }), 0);
    staging_sweep(&staging, is_second_job, NULL);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        ck_assert_int_eq(access(places[i], F_OK), i == 0 ? -1 : 0);
    arena_free(&arena);
}
END_TEST

START_TEST(a_gathering_is_withdrawn_or_published_but_never_both)
{
    struct arena arena = { 0 };
    struct err err;
    const struct storage *storage = &storage_posix;
    const char *output = test_path(&arena, "out");
    const char *staging = storage->staging_path(output, "job_1_0001", &arena);
    Pb__CommitRecord commits[] = { PB__COMMIT_RECORD__INIT, PB__COMMIT_RECORD__INIT };
    ck_assert_ok(storage->prepare(staging, &err), &err);
    for (uint32_t i = 0; i < COUNT_OF(commits); i++) {
        commits[i].epoch = i + 1;
        ck_assert_ok(storage->gather(staging, NULL, 0, &commits[i], &err), &err);
    }
    for (int repeat = 0; repeat < 2; repeat++)
        ck_assert_ok(storage->withdraw(staging, &commits[0], &err), &err);
    ck_assert_int_lt(storage->publish(staging, &commits[0], output, &err), 0);

    ck_assert_ok(storage->publish(staging, &commits[1], output, &err), &err);
    ck_assert_ok(dir_remove(output, &err), &err);
    ck_assert_int_lt(storage->withdraw(staging, &commits[1], &err), 0);
    ck_assert_int_eq(err.kind, ERR_STALE);

    ck_assert_ok(storage->discard(staging, &err), &err);
    ck_assert_int_lt(storage->withdraw(staging, &commits[1], &err), 0);
    ck_assert_int_ne(err.kind, ERR_STALE);
    arena_free(&arena);
}
END_TEST

START_TEST(a_journal_of_another_version_has_no_plan)
{
    struct arena arena = { 0 };
    struct buf journal = { 0 };
    Pb__JournalPlan plan = PB__JOURNAL_PLAN__INIT;
    plan.cluster_slots = 7;
    journal_inherit(&journal, &plan, SLICE_EMPTY, NULL, NULL);
    ck_assert_uint_eq(journal_plan(buf_slice(&journal), &arena)->cluster_slots, 7);
    journal.data[strlen("weftjnl")]++;
    ck_assert_ptr_null(journal_plan(buf_slice(&journal), &arena));
    buf_free(&journal);
    arena_free(&arena);
}
END_TEST

SUITE("recovery", a_master_starts_later_than_the_last_though_the_clock_goes_back,
      only_abandoned_staged_files_expire, a_gathering_is_withdrawn_or_published_but_never_both,
      a_journal_of_another_version_has_no_plan)
