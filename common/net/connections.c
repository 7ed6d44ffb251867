#include "net/connections.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/listener.h>
#include <search.h>
#include <sys/queue.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/vec.h"
#include "net/loop.h"

#define MOST_STRANGERS 1024
#define FIRST_REQUEST_MS 10000
/* A stranger has this long before it can be made to give way. Newer ones wait in the backlog. */
#define GRACE_MS 200
#define READ_AHEAD_BYTES (64 * KIB)

struct party {
    char *name;
    size_t count;
    TAILQ_HEAD(idlest_first, guest) guests;
};

struct guest {
    struct evhttp_connection *connection;
    struct connections *all;
    struct bufferevent *socket;
    struct event *timer;
    struct party *party; /* NULL if it is counted nowhere */
    TAILQ_ENTRY(guest) neighbours;
    uint64_t active_at;
    size_t max_body_bytes;
    connection_closed_fn *closed;
    void *context;
};

struct connections {
    struct event_base *loop;
    struct evconnlistener *listener;
    struct event *reopen; /* pending while the listener is off */
    size_t max_body_bytes, most_strangers, most_members, members;
    struct party strangers;
    VEC(struct party *) parties;
};

/* A tree of guests, by connection. Each loop keeps to one thread. */
static _Thread_local void *guests;

static int compare_guests(const void *a, const void *b)
{
    uintptr_t x = (uintptr_t)((const struct guest *)a)->connection;
    uintptr_t y = (uintptr_t)((const struct guest *)b)->connection;
    return (x > y) - (x < y);
}

static struct guest *guest_of(struct evhttp_connection *connection)
{
    struct guest key = { .connection = connection };
    struct guest *const *found = tfind(&key, &guests, compare_guests);
    if (!found)
        abort();
    return *found;
}

static void start_timer(struct event *timer, uint64_t delay_ms)
{
    struct timeval delay = timeval_of_ms(delay_ms);
    if (evtimer_add(timer, &delay) < 0)
        abort();
}

static void join_party(struct guest *guest, struct party *party)
{
    guest->party = party;
    TAILQ_INSERT_TAIL(&party->guests, guest, neighbours);
    party->count++;
    guest->all->members += party != &guest->all->strangers;
}

static void leave_party(struct guest *guest)
{
    struct connections *all = guest->all;
    struct party *party = guest->party;
    if (!party)
        return;
    guest->party = NULL;
    TAILQ_REMOVE(&party->guests, guest, neighbours);
    party->count--;
    if (party == &all->strangers) {
        if (evtimer_pending(all->reopen, NULL))
            start_timer(all->reopen, 0);
        return;
    }
    all->members--;
    if (party->count)
        return;
    for (size_t i = 0; i < all->parties.count; i++)
        if (all->parties.items[i] == party)
            vec_remove(&all->parties, i, 1);
    free(party->name);
    free(party);
}

/* evhttp then sees the end of the connection, and cleans up. */
static void drop(struct guest *guest)
{
    leave_party(guest);
    int fd = bufferevent_getfd(guest->socket);
    struct linger reset = { .l_onoff = 1 }; /* or a peer that is sending would not find out */
    (void)setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    (void)shutdown(fd, SHUT_RDWR);
}

/* evhttp caps a head and a body, but not a chunk's size line, nor what is sent ahead of a reply. */
static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context)
{
    struct guest *guest = context;
    if (change->n_added && evbuffer_get_length(input) >
                               guest->max_body_bytes + HTTP_MAX_HEADER_BYTES + READ_AHEAD_BYTES)
        drop(guest);
}

static void forget(struct guest *guest)
{
    leave_party(guest);
    (void)evbuffer_remove_cb(bufferevent_get_input(guest->socket), on_input, guest);
    (void)bufferevent_decref(guest->socket);
    event_free(guest->timer);
    free(guest);
}

static void on_closed(struct evhttp_connection *connection, void *context)
{
    struct guest *guest = context;
    if (guest->closed)
        guest->closed(connection, guest->context);
    (void)tdelete(guest, &guests, compare_guests);
    forget(guest);
}

/* evhttp tells nobody of a new connection, but makes it the context of the socket's callbacks.
 * This runs before the loop next polls, and so before anything is read. */
static void meet(struct guest *guest)
{
    void *connection;
    bufferevent_getcb(guest->socket, NULL, NULL, NULL, &connection);
    if (!connection) {
        forget(guest);
        return;
    }
    guest->connection = connection;
    if (!tsearch(guest, &guests, compare_guests))
        abort();
    evhttp_connection_set_closecb(connection, on_closed, guest);
    start_timer(guest->timer, FIRST_REQUEST_MS);
}

static void on_timer(evutil_socket_t fd, short what, void *guest)
{
    (void)fd;
    if (what & EV_TIMEOUT)
        drop(guest);
    else
        meet(guest);
}

static void pause_listener(struct connections *all, uint64_t delay_ms)
{
    (void)evconnlistener_disable(all->listener);
    start_timer(all->reopen, delay_ms);
}

static void on_reopen(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    struct connections *all = context;
    if (all->strangers.count >= all->most_strangers) {
        struct guest *idlest = TAILQ_FIRST(&all->strangers.guests);
        uint64_t idle_ms = now_ms() - idlest->active_at;
        if (idle_ms < GRACE_MS) {
            start_timer(all->reopen, GRACE_MS - idle_ms);
            return;
        }
        drop(idlest);
    }
    (void)evconnlistener_enable(all->listener);
}

static void enable_listener(void *listener)
{
    (void)evconnlistener_enable(listener);
}

/* With no descriptor free the socket stays readable, and the loop would spin. */
static void on_accept_error(struct evconnlistener *listener, void *http)
{
    (void)http;
    (void)evconnlistener_disable(listener);
    loop_after(evconnlistener_get_base(listener), GRACE_MS, enable_listener, listener);
}

struct connections *connections_new(struct event_base *loop, struct evconnlistener *listener,
                                    size_t max_body_bytes)
{
    uint64_t files = process_file_limit();
    struct connections *all = xmalloc(sizeof *all);
    *all = (struct connections){
        .loop = loop,
        .listener = listener,
        .reopen = evtimer_new(loop, on_reopen, all),
        .max_body_bytes = max_body_bytes,
        .most_strangers = clamp_u64(files / 8, 1, MOST_STRANGERS),
        .most_members = files / 3, /* each may also have a file open */
    };
    if (!all->reopen)
        abort();
    TAILQ_INIT(&all->strangers.guests);
    evconnlistener_set_error_cb(listener, on_accept_error);
    return all;
}

void connections_add(struct connections *all, struct bufferevent *socket)
{
    struct guest *guest = xmalloc(sizeof *guest);
    *guest = (struct guest){
        .all = all,
        .socket = socket,
        .timer = evtimer_new(all->loop, on_timer, guest),
        .active_at = now_ms(),
        .max_body_bytes = all->max_body_bytes,
    };
    if (!guest->timer || !evbuffer_add_cb(bufferevent_get_input(socket), on_input, guest))
        abort();
    bufferevent_incref(socket);
    event_active(guest->timer, EV_READ, 0);
    join_party(guest, &all->strangers);
    if (all->strangers.count >= all->most_strangers)
        pause_listener(all, 0);
}

void connection_note_request(struct evhttp_connection *connection)
{
    struct guest *guest = guest_of(connection);
    (void)evtimer_del(guest->timer);
    guest->active_at = now_ms();
    if (!guest->party)
        return;
    TAILQ_REMOVE(&guest->party->guests, guest, neighbours);
    TAILQ_INSERT_TAIL(&guest->party->guests, guest, neighbours);
}

static struct party *party_named(struct connections *all, const char *name)
{
    VEC_EACH (party, &all->parties)
        if (strcmp((*party)->name, name) == 0)
            return *party;
    struct party *party = xcalloc(1, sizeof *party);
    party->name = xstrdup(name);
    TAILQ_INIT(&party->guests);
    vec_push(&all->parties, party);
    return party;
}

void connection_trust(struct evhttp_connection *connection, const char *party,
                      size_t max_body_bytes)
{
    struct guest *guest = guest_of(connection);
    struct connections *all = guest->all;
    if (guest->party != &all->strangers)
        return;
    guest->max_body_bytes = max_body_bytes;
    evhttp_connection_set_max_body_size(connection, (ev_ssize_t)max_body_bytes);
    leave_party(guest);
    if (!party)
        return;
    struct party *largest = party_named(all, party);
    join_party(guest, largest);
    if (all->members <= all->most_members)
        return;
    VEC_EACH (other, &all->parties)
        largest = (*other)->count > largest->count ? *other : largest;
    drop(TAILQ_FIRST(&largest->guests));
}

void connection_on_close(struct evhttp_connection *connection, connection_closed_fn *closed,
                         void *context)
{
    struct guest *guest = guest_of(connection);
    guest->closed = closed;
    guest->context = context;
}
