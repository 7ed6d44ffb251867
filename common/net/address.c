#include "net/address.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "base/text.h"

struct host_and_port {
    char host[256], port[8];
};

/* Returns false, with errno set, if the socket cannot be used for that address. */
typedef bool attach_fn(int fd, const struct sockaddr *to, socklen_t size,
                       const struct socket_wait *wait);

bool address_is_unix(const char *address)
{
    return text_starts_with(address, UNIX_PREFIX);
}

static bool split(const char *address, struct host_and_port *parts)
{
    int end = 0;
    int64_t port;
    *parts = (struct host_and_port){ "", "" };
    (void)sscanf(address, *address == '[' ? "[%255[^]]]:%5[0-9]%n" : "%255[^:/ ]:%5[0-9]%n",
                 parts->host, parts->port, &end);
    return end && !address[end] && text_to_integer(parts->port, &port) && port <= UINT16_MAX;
}

static struct address join(const char *host, const char *port)
{
    struct address address;
    (void)snprintf(address.text, sizeof address.text, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
                   port);
    return address;
}

bool address_is_loopback(const char *address)
{
    struct host_and_port parts;
    if (!split(address, &parts))
        return address_is_unix(address);
    bool is_numeric = !parts.host[strspn(parts.host, "0123456789.")];
    return (is_numeric && text_starts_with(parts.host, "127.")) || strcmp(parts.host, "::1") == 0 ||
           strcmp(parts.host, "localhost") == 0;
}

int address_check(const char *address, struct err *err)
{
    struct host_and_port parts;
    if (address_is_unix(address) || split(address, &parts))
        return 0;
    return err_set(err, ERR_INVALID, "'%s' is not an address: write HOST:PORT", address);
}

struct address address_combine(const char *host_of, const char *port_of)
{
    struct host_and_port first, second;
    (void)split(host_of, &first);
    (void)split(port_of, &second);
    return join(first.host, second.port);
}

struct address address_advertised(const char *bound, const char *advertised)
{
    return address_combine(advertised, text_ends_with(advertised, ":0") ? bound : advertised);
}

/* In numbers. */
static bool find_own_end(int fd, struct host_and_port *parts)
{
    struct sockaddr_storage own;
    socklen_t size = sizeof own;
    return getsockname(fd, (struct sockaddr *)&own, &size) == 0 &&
           getnameinfo((struct sockaddr *)&own, size, parts->host, sizeof parts->host, parts->port,
                       sizeof parts->port, NI_NUMERICHOST | NI_NUMERICSERV) == 0;
}

/* Connecting a datagram socket only chooses a route. */
static bool find_source(const struct addrinfo *peer, struct host_and_port *source)
{
    int fd = socket(peer->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool found =
        fd >= 0 && connect(fd, peer->ai_addr, peer->ai_addrlen) == 0 && find_own_end(fd, source);
    if (fd >= 0)
        (void)close(fd);
    return found;
}

static int route_from(const struct host_and_port *peer, bool only_ipv4,
                      struct host_and_port *source, struct err *err)
{
    struct addrinfo hints = { .ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICSERV }, *found;
    int rc = getaddrinfo(peer->host, peer->port, &hints, &found);
    if (rc != 0)
        return err_set(err, ERR_NETWORK, "%s", gai_strerror(rc));
    const struct addrinfo *each = found;
    while (each && ((only_ipv4 && each->ai_family != AF_INET) || !find_source(each, source)))
        each = each->ai_next;
    bool routed = each != NULL;
    freeaddrinfo(found);
    return routed ? 0
                  : err_set(err, ERR_NETWORK, "there is no route to it%s",
                            only_ipv4 ? " by IPv4, which a listener on 0.0.0.0 needs" : "");
}

int address_towards(const char *bound, const char *peer, struct address *own, struct err *err)
{
    struct host_and_port parts, peer_parts, source = { "", "" };
    bool any_ipv4 = text_starts_with(bound, "0.0.0.0:");
    if (!split(bound, &parts) || !(any_ipv4 || strcmp(parts.host, "::") == 0)) {
        (void)snprintf(own->text, sizeof own->text, "%s", bound);
        return 0;
    }
    bool is_local = address_is_loopback(peer) || !split(peer, &peer_parts);
    if (!is_local && route_from(&peer_parts, any_ipv4, &source, err) < 0)
        return -1;
    if (is_local || address_is_loopback(join(source.host, parts.port).text))
        (void)gethostname(source.host, sizeof source.host - 1);
    *own = join(source.host, parts.port);
    return 0;
}

/* A low number shows, at no cost, that the program was started with a standard stream closed. */
static int new_socket(int family)
{
    int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    (void)close(fd);
    process_reserve_stdio();
    return socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

static int open_socket(const struct sockaddr *to, socklen_t size, attach_fn *attach,
                       const struct socket_wait *wait)
{
    int fd = new_socket(to->sa_family), on = 1;
    /* Without this a small reply waits 40 ms. Accepted sockets inherit it. */
    if (fd >= 0 && to->sa_family != AF_UNIX)
        (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (fd < 0 || attach(fd, to, size, wait))
        return fd;
    int cause = errno;
    (void)close(fd);
    errno = cause;
    return -1;
}

/* A socket's path is limited to 107 bytes, so it is reached through its open directory. */
static int open_unix(const char *path, attach_fn *attach, const struct socket_wait *wait,
                     struct err *err)
{
    char *parent = path_parent(path);
    int directory = open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC), fd = -1;
    free(parent);
    struct sockaddr_un to = { .sun_family = AF_UNIX };
    (void)snprintf(to.sun_path, sizeof to.sun_path, "/proc/self/fd/%d/%s", directory,
                   path_name(path));
    if (directory >= 0)
        fd = open_socket((struct sockaddr *)&to, sizeof to, attach, wait);
    if (fd < 0)
        err_format(err, ERR_NETWORK, "%s", strerror(errno));
    if (directory >= 0)
        (void)close(directory);
    return fd;
}

static int open_address(const char *address, attach_fn *attach, const struct socket_wait *wait,
                        struct err *err)
{
    if (address_is_unix(address))
        return open_unix(address + strlen(UNIX_PREFIX), attach, wait, err);
    struct host_and_port parts;
    if (!split(address, &parts))
        return address_check(address, err);
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV }, *found;
    int rc = getaddrinfo(parts.host, parts.port, &hints, &found), fd = -1;
    if (rc != 0)
        return err_set(err, ERR_NETWORK, "%s", gai_strerror(rc));
    for (const struct addrinfo *each = found; each && fd < 0; each = each->ai_next)
        fd = open_socket(each->ai_addr, each->ai_addrlen, attach, wait);
    if (fd < 0)
        err_format(err, ERR_NETWORK, "%s", strerror(errno));
    freeaddrinfo(found);
    return fd;
}

static bool start_listening(int fd, const struct sockaddr *to, socklen_t size,
                            const struct socket_wait *wait)
{
    (void)wait;
    int on = 1;
    (void)setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    return bind(fd, to, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
           fcntl(fd, F_SETFL, O_NONBLOCK) == 0;
}

int address_listen(const char *address, struct address *bound, struct err *err)
{
    int fd = open_address(address, start_listening, NULL, err);
    if (fd < 0)
        return err_wrap(err, "listen on %s", address);
    (void)snprintf(bound->text, sizeof bound->text, "%s", address);
    struct host_and_port parts, own;
    if (!address_is_unix(address) && split(address, &parts) && find_own_end(fd, &own))
        *bound = join(parts.host, own.port);
    return fd;
}

void address_warn_of_hidden_loopback(int fd, const char *bound)
{
    struct host_and_port own;
    if (!address_is_loopback(bound) && find_own_end(fd, &own) &&
        address_is_loopback(join(own.host, own.port).text))
        log_warn(
            "%s is at %s on this host, so no other host can reach it; give --listen 0.0.0.0:%s",
            bound, own.host, own.port);
}

static bool start_connection(int fd, const struct sockaddr *to, socklen_t size,
                             const struct socket_wait *wait)
{
    if (fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return false;
    if (connect(fd, to, size) == 0)
        return true;
    return errno == EINPROGRESS && socket_await(fd, POLLOUT, wait) &&
           getsockopt(fd, SOL_SOCKET, SO_ERROR, &errno, &(socklen_t){ sizeof errno }) == 0 &&
           errno == 0;
}

int address_connect(const char *address, const struct socket_wait *wait, struct err *err)
{
    return open_address(address, start_connection, wait, err);
}
