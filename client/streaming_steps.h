/* What -mapper, -combiner and -reducer name. */
#pragma once

#include "client/streaming_options.h"

/* Puts each into the settings, as a class or a command, and refuses a command that could start on
 * no worker. The job's files must have been added to `request`. */
int streaming_steps_apply(const struct streaming_options *options,
                          const struct job_request *request, struct session *session,
                          struct err *err);
