/* The parts of the rpc target. Each takes a sequence of calls to one live server. */
#pragma once

#include "net/rpc_client.h"
#include "tests/fuzz/messages.h"

void run_master_calls(struct slice input);
void seed_master_calls(void);
/* One step of those: a GET with `token`, or with a made-up one. Its first choice is the path. */
void ask_for_status(struct slice *input, const char *job, const char *token);
extern const size_t status_path_count;

void run_app_master_calls(struct slice input);
void seed_app_master_calls(void);
void run_fetches(struct slice input);
void seed_fetches(void);
/* A client of the one that those go to. FUZZ_JOB's directory there is the fuzzer's own. */
struct rpc_client *live_shuffle_server(void);
