/* weft job replay */
#pragma once

#include "client/submit.h"

/* Reruns one failed attempt of a job on a private cluster, and prints its log. With no `attempt`,
 * it is the one that failed the job. `files` are lists as for --files, which replace the job's own.
 * Returns as a command does. */
int replay_attempt(struct session *origin, const Pb__JobRecord *record, const char *attempt,
                   const text_list *files, bool json, const struct daemons *daemons,
                   struct err *err);
