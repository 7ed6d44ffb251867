/* The parts of the daemons target. */
#pragma once

#include "tests/fuzz/messages.h"

void run_sign_in(struct slice input);
void seed_sign_in(void);
void run_history(struct slice input);
void seed_history(void);
void run_handlers(struct slice input);
void seed_handlers(void);
void run_output_list(struct slice input);
void seed_output_list(void);
void run_cgroups(struct slice input);
void seed_cgroups(void);
