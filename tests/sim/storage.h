/* A job's staging place and output, as storage/storage.h describes them. */
#pragma once

#include "tests/sim/world.h"

int sim_check_staging(const struct sim_job *job, const struct machine *from, struct err *err);
int sim_write_part(struct sim_job *job, const struct part *part, struct err *err);
const struct part *sim_find_part(const struct sim_job *job, const char *attempt); /* or NULL */
/* Carries out the ending's step. */
int sim_use_storage(struct sim_job *job, const struct machine *from, struct ending *ending,
                    struct err *err);
