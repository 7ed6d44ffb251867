/* Waiting for a non-blocking socket. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>

struct socket_wait {
    uint64_t timeout_ms; /* time in which this process stands still hardly counts */
    int cancel_fd;       /* ends the wait by being readable; or -1 */
};

/* Returns false, with errno ETIMEDOUT or ECANCELED, unless one of the poll `events` happened. */
bool socket_await(int fd, short events, const struct socket_wait *wait);
