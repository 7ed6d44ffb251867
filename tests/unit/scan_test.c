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
    ck_assert(scan_versions()->match == scan_match && scan_versions()->find == scan_find);
    uint64_t seed = 1;
    for (size_t round = 0; round < 2000; round++) {
        size_t size = round % 7 ? round % 101 : SCAN_FIND_BYTES - round % 3, count = 0;
        uint16_t places[SCAN_FIND_ROOM], found[SCAN_FIND_ROOM];
        char *text = pages + page - size - (round % 2 ? test_random(&seed, 200) : 0);
        const char *set = sets[test_random(&seed, COUNT_OF(sets))];
        bool with_cr = test_random(&seed, 2);
        uint64_t expected = 0;
        for (size_t i = 0; i < size; i++) {
            text[i] = "\0 \t\n\r\faq\x80\xff\x8a"[test_random(&seed, 11)];
            if (i < SCAN_WIDTH && text[i] && strchr(set, text[i]))
                expected |= (uint64_t)1 << i;
            if (text[i] == '\n' || (with_cr && text[i] == '\r'))
                places[count++] = (uint16_t)i;
        }
        for (const struct scanner *version = scan_versions(); version->match; version++) {
            ck_assert_uint_eq(version->match(text, size, set), expected);
            ck_assert_uint_eq(version->find(text, size, with_cr, found), count);
            ck_assert(memcmp(found, places, count * sizeof *found) == 0);
        }
    }
}

SUITE("scan", every_version_matches_a_plain_loop)
