/* Runs every fuzz target on its seeds, without libFuzzer, so that the targets keep working. */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"

int main(void)
{
    size_t count = 0;
    fuzz_start();
    for (const struct fuzz_target *target = fuzz_targets; target; target = target->next, count++)
        fuzz_each_seed(target, fuzz_run);
    printf("%zu fuzz targets pass on their seeds\n", count);
    return 0;
}
