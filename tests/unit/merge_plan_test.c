#include "engine/merge.h"
#include "tests/unit/support.h"

#define MOST_SEGMENTS 60

START_TEST(the_smallest_neighbours_go_first)
{
    const struct segment segments[] = {
        { .size = 1 }, { .size = 90 }, { .size = 7 }, { .size = 5 }, { .size = 40 }
    };
    struct merge_pass pass = merge_next_pass(segments, 5, (struct merge_limits){ 4, MIB });
    ck_assert(pass.first == 2 && pass.count == 2);
    ck_assert_uint_eq(merge_next_pass(segments, 5, (struct merge_limits){ 5, MIB }).count, 0);
}

/* Plays the passes out. Returns how many there were, the last merge included. */
static size_t count_passes(size_t count, struct merge_limits limits, size_t widest)
{
    struct segment segments[MOST_SEGMENTS];
    for (size_t i = 0; i < count; i++)
        segments[i] = (struct segment){ .size = 1 + i % 7, .largest_block = KIB };
    size_t passes = 1;
    for (struct merge_pass pass; (pass = merge_next_pass(segments, count, limits)).count;
         passes++) {
        ck_assert(pass.count >= 2 && pass.count <= widest && pass.first + pass.count <= count);
        struct segment *merged = segments + pass.first;
        for (size_t i = 1; i < pass.count; i++)
            merged->size += merged[i].size;
        memmove(merged + 1, merged + pass.count,
                (count - pass.first - pass.count) * sizeof *merged);
        count -= pass.count - 1;
    }
    ck_assert(passes == 1 ? count <= widest : count == widest);
    return passes;
}

START_TEST(passes_are_as_few_as_the_factor_or_memory_allows)
{
    for (size_t count = 2; count <= MOST_SEGMENTS; count++) {
        for (size_t width = 2; width < 8; width++) {
            size_t fewest = (count - 2) / (width - 1) + 1;
            ck_assert_uint_eq(count_passes(count, (struct merge_limits){ width, GIB }, width),
                              fewest);
            ck_assert_uint_eq(count_passes(count, (struct merge_limits){ 100, width * KIB }, width),
                              fewest);
        }
        ck_assert_uint_eq(count_passes(count, (struct merge_limits){ 100, 1 }, 2), count - 1);
    }
}

SUITE("merge_plan", the_smallest_neighbours_go_first,
      passes_are_as_few_as_the_factor_or_memory_allows)
