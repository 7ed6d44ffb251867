/* The options of `weft master` for its status listener. */
#pragma once

#include "client/session.h"
#include "net/daemons.h"

#define DEFAULT_STATUS "127.0.0.1:8088"

/* NULL for those that are not given. */
struct status_flags {
    const char *address, *tls, *url, *certificate_file, *key_file;
};

/* What the flags leave open comes from the settings file. The result borrows from the session. */
int status_listener_open(struct status_options *status, const struct status_flags *flags,
                         struct session *session, struct err *err);
