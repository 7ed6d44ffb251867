/* An AppMaster's core with a master that grants what it asks for, and its containers' calls. There
 * is one such job at a time. */
#pragma once

#include "tests/fuzz/app_master.h"

void start_job(struct slice *input, struct job *job);
/* One exchange with the master. */
void allocate(struct job *job);
void tick(struct job *job);
/* The job hears of it in the next allocation. */
void lose_container_or_node(struct slice *input);
/* Has every attempt succeed, until the job stops running or should long have. */
void work_honestly(struct job *job);

Pb__NextTask *draw_next_task(struct slice *input, const struct job *job);
Pb__Progress *draw_progress(struct slice *input, const struct job *job);
Pb__GetMapOutputs *draw_get_map_outputs(struct slice *input, const struct job *job);
void check_map_outputs(const struct job *job, const Pb__MapOutputs *reply);
