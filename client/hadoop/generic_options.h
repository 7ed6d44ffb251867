/* The options that Hadoop's tools take before their own: -D, -conf, -fs and so on. */
#pragma once

#include "client/session.h"

/* Starts the session with those that `arguments` begins with, weft's --master, --conf and their
 * like among them. Returns the rest, or NULL. */
char **generic_options_apply(struct session *session, const char *command, char **arguments,
                             struct err *err);
