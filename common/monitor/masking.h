/* Keeps a job's secrets out of what people read. docs/monitoring.md says what counts as one. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "proto/monitor.pb-c.h"

#define MASKED_VALUE "********"

/* The texts to look for. Zeroed, it masks nothing. */
struct mask {
    VEC(struct slice) secrets;
    size_t longest;
};

/* Borrows from `spec`. A replay masks nothing: only its owner sees it, and nothing of it is kept.
 */
struct mask mask_of_job(const Pb__JobSpec *spec);
void mask_free(struct mask *mask);

/* Each overwrites secrets with as many asterisks, so that offsets keep their meaning. */
void mask_whole_secrets(const struct mask *mask, void *bytes, size_t size);
/* These are for excerpts, and also mask what is left of a secret where they were cut: at either
 * end, or at the end of a `quotation`. */
void mask_bytes(const struct mask *mask, void *bytes, size_t size);
void mask_text(const struct mask *mask, char *text); /* accepts NULL */
void mask_report(const struct mask *mask, Pb__JobReport *report);
/* How many of the last bytes may turn out to start a secret when more follow. */
size_t mask_undecided(const struct mask *mask, struct slice bytes);

/* Masks what shows itself to be a credential: the USER:PASSWORD of a URL, and the value in
 * password=VALUE and the like. */
void mask_credentials(char *text);

/* All of it is in `arena`. */
Pb__JobSettings *masked_settings(const Pb__JobSpec *spec, struct arena *arena) NEVER_NULL;
