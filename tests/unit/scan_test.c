#include <sys/mman.h>
#include <unistd.h>

#include "base/scan.h"
#include "tests/unit/support.h"

/* Jobs scan bytes of their own, which have no padding, so the text ends where a page does. */
START_TEST(every_version_matches_a_plain_loop)
{
    static const char *const sets[] = { "", "\n", " \t\r\n\f", "\x80\xff",
                                        "abcdefghijklmnopqrs\t" };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    ck_assert(scan_versions()[0] == scan_match);
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        size_t size = round % 101;
        char *text = pages + page - size - (round % 2 ? test_random(&seed, 200) : 0);
        const char *set = sets[test_random(&seed, COUNT_OF(sets))];
        uint64_t expected = 0;
        for (size_t i = 0; i < size; i++) {
            text[i] = "\0 \t\n\r\faq\x80\xff\x8a"[test_random(&seed, 11)];
            if (i < SCAN_WIDTH && text[i] && strchr(set, text[i]))
                expected |= (uint64_t)1 << i;
        }
        for (scan_match_fn *const *version = scan_versions(); *version; version++)
            ck_assert_uint_eq((*version)(text, size, set), expected);
    }
}

SUITE("scan", every_version_matches_a_plain_loop)
