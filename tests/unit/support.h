/* What the unit tests share. Each file lists its tests once, with SUITE(). */
#pragma once

#include <check.h>

#include "base/arena.h"
#include "base/buf.h"

void suite_register(const char *name, const TTest *const *tests, size_t count);

#define SUITE(name, ...)                                                                           \
    __attribute__((constructor)) static void register_suite(void)                                  \
    {                                                                                              \
        const TTest *const tests[] = { __VA_ARGS__ };                                              \
        suite_register(name, tests, COUNT_OF(tests));                                              \
    }

/* Fails the test with the error's text if `call` returns a negative number. */
#define ck_assert_ok(call, err) ck_assert_msg((call) >= 0, "%s: %s", #call, (err)->text)

/* A path in a directory of this test's own, which is removed after the run. */
char *test_path(struct arena *arena, const char *name);

/* Seeded, so that a failure repeats. Returns a number below `bound`. */
uint64_t test_random(uint64_t *state, uint64_t bound);
