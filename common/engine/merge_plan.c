#include "engine/merge.h"

struct merge_pass merge_next_pass(const struct segment *segments, size_t count,
                                  struct merge_limits limits)
{
    uint64_t all_blocks = 0, largest_block = 1;
    for (size_t i = 0; i < count; i++) {
        all_blocks += segments[i].largest_block;
        largest_block = max_u64(largest_block, segments[i].largest_block);
    }
    if (count <= 2 || (count <= limits.factor && all_blocks <= limits.memory))
        return (struct merge_pass){ 0, 0 };

    /* The first pass takes just enough that all later ones, and the last merge, are full. */
    size_t width = clamp_u64(limits.memory / largest_block, 2, limits.factor);
    struct merge_pass pass = { 0, (count - 2) % (width - 1) + 2 };
    uint64_t bytes = 0, fewest = UINT64_MAX;
    for (size_t end = 1; end <= count; end++) {
        bytes += segments[end - 1].size;
        if (end < pass.count)
            continue;
        if (bytes < fewest) {
            fewest = bytes;
            pass.first = end - pass.count;
        }
        bytes -= segments[end - pass.count].size;
    }
    return pass;
}
