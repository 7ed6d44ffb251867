/* The calls that the master, an AppMaster and a worker's shuffle server answer. */
#include "tests/fuzz/rpc.h"

FUZZ_TARGET("rpc",
            "0000 1111 attempt_ ?offset= ?cursor= &limit= ?state= ?states= ?kind= ?q= %00 link.",
            { run_master_calls, seed_master_calls },
            { run_app_master_calls, seed_app_master_calls }, { run_fetches, seed_fetches })
