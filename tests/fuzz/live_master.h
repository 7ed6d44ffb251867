/* A master in this process, on Unix sockets, with its database in memory. Its loop runs only
 * inside these functions, so an input always takes the same course. */
#pragma once

#include "master/shell.h"
#include "tests/fuzz/fuzz.h"

extern struct master live_master;

/* It starts with no state. */
void live_master_start(void);
void live_master_stop(void);
/* It forgets all that is not in its database or its files. */
void live_master_restart(void);
void live_master_tick(void);

enum live_listener {
    LIVE_CALLS,
    LIVE_STATUS,
};

struct live_reply {
    int status; /* 0 if the request is being held */
    struct slice head, body;
};

/* `head` lacks only the length and the empty line. */
struct live_reply live_master_ask(enum live_listener listener, const char *head, struct slice body);
/* Closes the connections of requests that were held. */
void live_master_hang_up(void);
