/* What a master, an AppMaster and a worker read besides what the rpc target sends them. */
#include "tests/fuzz/daemons.h"

FUZZ_TARGET("daemons",
            "0000 1111 link. weft_ operator ?cursor= ?offset= cgroup2 \\040 /.. max 0::/",
            { run_sign_in, seed_sign_in }, { run_history, seed_history },
            { run_handlers, seed_handlers }, { run_output_list, seed_output_list },
            { run_cgroups, seed_cgroups })
