/* A master in this process, on Unix sockets, with its database in memory. */
#pragma once

#include "master/shell.h"
#include "tests/fuzz/live_server.h"

extern struct master live_master;
extern struct live_server live_calls, live_status; /* its listeners */

/* It starts with no state. */
void live_master_start(void);
void live_master_stop(void);
/* It forgets all that is not in its database or its files. */
void live_master_restart(void);
void live_master_tick(void);

/* One that is made from its secret. */
const char *live_master_token(enum role role, const char *subject);
/* Returns the user's token. */
const char *live_master_create_user(const char *name);
