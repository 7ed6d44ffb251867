/* What a client staged on the master, if it died before it submitted. */
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "master/staging.h"
#include "tests/unit/file_support.h"

static bool is_queued(void *queued, const char *job)
{
    return strcmp(job, queued) == 0;
}

START_TEST(abandoned_files_expire)
{
    enum {
        ABANDONED,
        QUEUED,
        UPLOADING,
        PLACES
    };
    char *jobs[PLACES] = { "job_1_0001", "job_1_0002", "job_1_0003" }, *places[PLACES];
    struct staging staging = { .root = test_path(&test_arena, "staging") };
    for (size_t i = 0; i < PLACES; i++) {
        put_file(arena_printf(&test_arena, "staging/%s/file", jobs[i]), slice_of("bytes"));
        places[i] = arena_printf(&test_arena, "%s/%s", staging.root, jobs[i]);
        struct timeval then = { .tv_sec = time(NULL) - (i == UPLOADING ? 50 : 70) * 60 };
        ck_assert_int_eq(utimes(places[i], (struct timeval[]){ then, then }), 0);
    }
    staging_sweep(&staging, is_queued, jobs[QUEUED]);
    for (size_t i = 0; i < PLACES; i++)
        ck_assert_int_eq(access(places[i], F_OK) == 0, i != ABANDONED);
}

SUITE("staging", abandoned_files_expire)
