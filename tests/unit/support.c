#include "tests/unit/support.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

static SRunner *runner;
static char root[] = "/tmp/weft-unit-XXXXXX";

void suite_register(const char *name, const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create(name);
    TCase *test_case = tcase_create(name);
    tcase_set_timeout(test_case, 120);
    for (size_t i = 0; i < count; i++)
        tcase_add_test(test_case, tests[i]);
    suite_add_tcase(suite, test_case);
    if (runner)
        srunner_add_suite(runner, suite);
    else
        runner = srunner_create(suite);
}

char *test_path(struct arena *arena, const char *name)
{
    struct err err;
    const char *directory = arena_printf(arena, "%s/%d", root, getpid());
    ck_assert_ok(dir_create(directory, 0700, &err), &err);
    return arena_printf(arena, "%s/%s", directory, name);
}

uint64_t test_random(uint64_t *state, uint64_t bound)
{
    uint64_t mixed = *state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return (mixed ^ mixed >> 31) % bound;
}

/* CK_RUN_SUITE=name runs one suite. */
int main(void)
{
    if (!mkdtemp(root)) {
        perror(root);
        return 1;
    }
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    struct err err;
    return dir_remove(root, &err) == 0 && passed ? 0 : 1;
}
