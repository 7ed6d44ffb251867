/* Turns the options of `weft streaming`, but for its commands and files, into settings. */
#pragma once

#include "client/streaming_options.h"

/* From weakest to strongest: weft's settings file, -conf, -D, -jobconf, the other options. */
int streaming_settings_apply(const struct streaming_options *options, struct session *session,
                             struct err *err);
