/* What the store relies on in SQLite. */
#include <sys/stat.h>

#include "base/ids.h"
#include "base/message.h"
#include "master/store_internal.h"
#include "tests/unit/file_support.h"

static Pb__JobRecord *record_of(uint32_t number, size_t cause_bytes)
{
    Pb__JobRecord *record = message_new(&test_arena, &pb__job_record__descriptor);
    record->submission = message_new(&test_arena, &pb__submission__descriptor);
    record->submission->spec = message_new(&test_arena, &pb__resource__descriptor);
    record->submission->job = arena_strdup(&test_arena, job_id_make(1, number).text);
    record->cause = memset(arena_array(&test_arena, char, cause_bytes + 1), 'x', cause_bytes);
    return record;
}

static struct store *open_store(void)
{
    struct err err;
    struct store *store = store_open(test_path(&test_arena, "master.db"), &err);
    ck_assert_msg(store, "%s", err.text);
    return store;
}

static uint64_t log_size(void)
{
    struct stat log;
    ck_assert_int_eq(stat(test_path(&test_arena, "master.db-wal"), &log), 0);
    return (uint64_t)log.st_size;
}

START_TEST(a_log_that_has_grown_shrinks_again)
{
    struct store *store = open_store();
    struct err err;
    ck_assert_ok(store_save_job(store, record_of(1, 9 * MIB), &err), &err);
    ck_assert_uint_gt(log_size(), 9 * MIB);
    ck_assert_ok(store_save_job(store, record_of(2, 1), &err), &err);
    ck_assert_uint_le(log_size(), 8 * MIB);
    store_close(store);
}
END_TEST

/* There is room for the job's record, but not for its row among those that have ended. */
START_TEST(a_write_that_fails_halfway_leaves_nothing_and_holds_up_no_other)
{
    struct store *store = open_store();
    struct store_extent extent = { 0 };
    struct err err;
    Pb__JobRecord *large = record_of(1, 100 * KIB), *small = record_of(2, 1);
    ck_assert_ok(store_run(store, "PRAGMA max_page_count = 45", NULL, &err), &err);
    ck_assert_int_eq(store_end_job(store, large, 0, &extent, &err), -1);
    ck_assert_int_eq(err.kind, ERR_NO_SPACE);
    ck_assert_ok(store_end_job(store, small, 0, &extent, &err), &err);
    ck_assert_uint_eq(extent.jobs, 1);
    struct store *other = open_store();
    ck_assert(store_lacks_job(other, large->submission->job));
    ck_assert(!store_lacks_job(other, small->submission->job));
    store_close(other);
    store_close(store);
}
END_TEST

SUITE("store", a_log_that_has_grown_shrinks_again,
      a_write_that_fails_halfway_leaves_nothing_and_holds_up_no_other)
