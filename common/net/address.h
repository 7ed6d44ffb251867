/* Addresses are "HOST:PORT" ("[HOST]:PORT" for IPv6), which always means TLS, or "unix:PATH",
 * which is guarded by its directory's permissions instead. */
#pragma once

#include <stdint.h>

#include "base/err.h"
#include "net/socket_wait.h"

#define UNIX_PREFIX "unix:"

struct address {
    char text[4200];
};

bool address_is_unix(const char *address);
/* Whether only this host can reach it. */
bool address_is_loopback(const char *address);
int address_check(const char *address, struct err *err);
/* The host of `host_of` with the port of `port_of`. */
struct address address_combine(const char *host_of, const char *port_of);
/* `advertised`, with its port 0 filled in from `bound`. */
struct address address_advertised(const char *bound, const char *advertised);
/* `bound` as others reach it. In place of a wildcard it has this host's end of the route to `peer`,
 * or this host's name if that is loopback. Fails while there is no route. Sends nothing to `peer`.
 */
int address_towards(const char *bound, const char *peer, struct address *own, struct err *err);

/* Returns a non-blocking listening socket, and its address with any port 0 filled in. */
int address_listen(const char *address, struct address *bound, struct err *err);
/* For a daemon's --listen. Debian's /etc/hosts makes the host's own name stand for 127.0.1.1. */
void address_warn_of_hidden_loopback(int fd, const char *bound);
/* Returns a non-blocking socket. */
int address_connect(const char *address, const struct socket_wait *wait, struct err *err);
