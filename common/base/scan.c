#include "base/scan.h"

#include "base/bytes.h"

static uint64_t first_bits(size_t count)
{
    return count >= SCAN_WIDTH ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* SCAN_WIDTH loadable bytes that start with the data. */
static const char *whole_window(const char *data, size_t size, char copy[SCAN_WIDTH])
{
    if (size >= SCAN_WIDTH || may_overread(data, size, SCAN_WIDTH))
        return data;
    memset(copy, 0, SCAN_WIDTH);
    return size ? memcpy(copy, data, size) : copy;
}

/* Writes four entries whether or not there are as many, which spares a branch that lines of uneven
 * length would mispredict. */
__attribute__((always_inline)) static inline size_t
find_with(scan_match_fn *match, const char *data, size_t size, bool with_cr, uint16_t *found)
{
    size_t count = 0;
    for (size_t at = 0; at < size; at += SCAN_WIDTH) {
        uint64_t matches =
            with_cr ? match(data + at, size - at, "\n\r") : match(data + at, size - at, "\n");
        uint16_t *next = found + count;
        count += (size_t)__builtin_popcountll(matches);
        do {
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++, matches &= matches - 1)
                *next++ = (uint16_t)(at + (size_t)__builtin_ctzll(matches | (uint64_t)1 << 63));
        } while (matches);
    }
    return count;
}

/* The compiler turns these vectors into SSE2 or NEON. */
static uint64_t match_portable(const char *data, size_t size, const char *set)
{
    typedef char bytes16 __attribute__((vector_size(16)));
    char copy[SCAN_WIDTH];
    const char *window = whole_window(data, size, copy);
    uint64_t matches = 0;
    for (size_t at = 0; at < SCAN_WIDTH; at += sizeof(bytes16)) {
        bytes16 bytes, equal = { 0 };
        memcpy(&bytes, window + at, sizeof bytes);
        for (const char *member = set; *member; member++)
            equal |= (bytes16)(bytes == *member);
        for (size_t half = 0; half < sizeof equal; half += 8) {
            uint64_t flags = load_u64((const char *)&equal + half) & 0x0101010101010101;
            matches |= (flags * 0x0102040810204080) >> 56 << (at + half); /* gathers 8 flags */
        }
    }
    return matches & first_bits(size);
}

static size_t find_portable(const char *data, size_t size, bool with_cr,
                            uint16_t found[SCAN_FIND_ROOM])
{
    return find_with(match_portable, data, size, with_cr, found);
}

#ifdef __x86_64__
#include <immintrin.h>

__attribute__((target("avx2"))) static uint64_t match_avx2(const char *data, size_t size,
                                                           const char *set)
{
    char copy[SCAN_WIDTH];
    const __m256i *window = (const __m256i *)whole_window(data, size, copy);
    __m256i low = _mm256_loadu_si256(window), high = _mm256_loadu_si256(window + 1);
    uint64_t matches = 0;
    for (; *set; set++) {
        __m256i member = _mm256_set1_epi8(*set);
        matches |= (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, member));
        matches |= (uint64_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, member)) << 32;
    }
    return matches & first_bits(size);
}

__attribute__((target("avx2"), flatten)) static size_t
find_avx2(const char *data, size_t size, bool with_cr, uint16_t found[SCAN_FIND_ROOM])
{
    return find_with(match_avx2, data, size, with_cr, found);
}

__attribute__((target("avx512bw,bmi2"))) static uint64_t match_avx512(const char *data, size_t size,
                                                                      const char *set)
{
    uint64_t present = _bzhi_u64(UINT64_MAX, min_u64(size, SCAN_WIDTH)), matches = 0;
    __m512i window = _mm512_maskz_loadu_epi8(present, data);
    for (; *set; set++)
        matches |= _mm512_cmpeq_epi8_mask(window, _mm512_set1_epi8(*set));
    return matches;
}

__attribute__((target("avx512bw,bmi,bmi2"), flatten)) static size_t
find_avx512(const char *data, size_t size, bool with_cr, uint16_t found[SCAN_FIND_ROOM])
{
    return find_with(match_avx512, data, size, with_cr, found);
}
#endif

const struct scanner *scan_versions(void)
{
#ifdef __x86_64__
    static const struct scanner versions[] = { { match_avx512, find_avx512 },
                                               { match_avx2, find_avx2 },
                                               { match_portable, find_portable },
                                               { 0 } };
    __builtin_cpu_init();
    return versions + !__builtin_cpu_supports("avx512bw") + !__builtin_cpu_supports("avx2");
#else
    static const struct scanner versions[] = { { match_portable, find_portable }, { 0 } };
    return versions;
#endif
}

scan_match_fn *scan_match;
scan_find_fn *scan_find;

__attribute__((constructor)) static void choose_version(void)
{
    scan_match = scan_versions()->match;
    scan_find = scan_versions()->find;
}
