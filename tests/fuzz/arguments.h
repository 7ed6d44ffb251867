/* What the parts of the arguments target share. */
#pragma once

#include "tests/fuzz/fuzz.h"

#define MOST_WORDS 24

struct words {
    char *items[2 * MOST_WORDS + 1]; /* ended by NULL */
    size_t count;
};

void add_word(struct words *words, const char *word);

void run_fs(struct slice input);
void seed_fs(void);
void run_job_options(struct slice input);
void seed_job_options(void);
