#include "tests/fuzz/live_master.h"

#include <unistd.h>

#include "base/file.h"
#include "net/address.h"

#define TICK_MS 250
#define READ_SIZE (16 * KIB)

struct master live_master;

static struct master_options options = { .secret = { "0123456789abcdef0123456789abcdef" },
                                         .status.url = "http://master" };
static struct address addresses[LIVE_STATUS + 1];
static VEC(int) held;

static int listen_at(enum live_listener listener, const char *name)
{
    struct err err;
    int fd = address_listen(fuzz_socket(name), &addresses[listener], &err);
    REQUIRE_OK(fd, &err);
    return fd;
}

/* Listeners last as long as the process. */
static void start_listeners(void)
{
    struct err err;
    options.state_dir = xstrdup(fuzz_path("state"));
    options.listen_fd = listen_at(LIVE_CALLS, "calls");
    options.status.fd = listen_at(LIVE_STATUS, "status");
    REQUIRE_OK(settings_assign(&options.settings, "weft.queue.small.max.cores=1", &err), &err);
    live_master = (struct master){ .options = &options, .loop = loop_new() };
    live_master.staging.root = xstrdup(fuzz_path("state/staging"));
    REQUIRE_OK(sharing_load(&live_master.sharing, &options.settings, &err), &err);
    REQUIRE_OK(master_serve_calls(&live_master, &err), &err);
    REQUIRE_OK(master_serve_status(&live_master, &err), &err);
}

static void restore_job(void *cluster, const void *record)
{
    cluster_restore_job(cluster, record);
}

static void load_state(void)
{
    struct master *master = &live_master;
    struct err err;
    uint64_t started_ms = wall_clock_ms();
    REQUIRE_OK(store_record_start(master->store, &started_ms, &err), &err);
    REQUIRE_OK(tokens_load(&master->tokens, master->store, &err), &err);
    cluster_init(&master->cluster, &master->sharing, started_ms, now_ms());
    REQUIRE_OK(history_open(master, &err), &err);
    REQUIRE_OK(store_load_active_jobs(master->store, restore_job, &master->cluster, &err), &err);
}

static void forget_state(void)
{
    struct master *master = &live_master;
    live_master_hang_up();
    cluster_free(&master->cluster);
    vec_free(&master->tokens.records);
    arena_free(&master->tokens.arena);
    VEC_EACH (trail, &master->history.trails) {
        arena_free(&(*trail)->arena);
        free(*trail);
    }
    vec_free(&master->history.trails);
    free(master->history.dir);
}

void live_master_start(void)
{
    struct err err;
    if (!live_master.server)
        start_listeners();
    REQUIRE_OK(dir_create(live_master.staging.root, 0700, &err), &err);
    live_master.store = store_open(":memory:", &err);
    REQUIRE(live_master.store);
    load_state();
}

void live_master_stop(void)
{
    struct err err;
    forget_state();
    store_close(live_master.store);
    REQUIRE_OK(dir_remove(options.state_dir, &err), &err);
}

void live_master_restart(void)
{
    forget_state();
    load_state();
}

void live_master_tick(void)
{
    fuzz_pass_time(TICK_MS);
    cluster_tick(&live_master.cluster, now_ms());
    master_act(&live_master);
    history_enforce_limits(&live_master);
}

static void serve(void)
{
    for (size_t i = 0; i < 4; i++) /* to accept, read, write and close */
        REQUIRE(event_base_loop(live_master.loop, EVLOOP_NONBLOCK) >= 0);
}

static struct live_reply parse_reply(struct slice bytes)
{
    const char *end = memmem(bytes.data, bytes.size, "\r\n\r\n", 4);
    REQUIRE(end && slice_starts_with(bytes, "HTTP/1."));
    struct slice head = { bytes.data, (size_t)(end - bytes.data) + 4 };
    return (struct live_reply){ (int)strtol(head.data + strlen("HTTP/1.1 "), NULL, 10), head,
                                slice_from(bytes, head.size) };
}

struct live_reply live_master_ask(enum live_listener listener, const char *head, struct slice body)
{
    struct err err;
    int fd = address_connect(addresses[listener].text, &(struct socket_wait){ 0, -1 }, &err);
    REQUIRE_OK(fd, &err);
    struct buf bytes = { 0 };
    buf_printf(&bytes, "%sContent-Length: %zu\r\n\r\n", head, body.size);
    buf_append(&bytes, body);
    REQUIRE(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
    bytes.size = 0;
    for (ssize_t got = READ_SIZE; got == READ_SIZE; bytes.size += got > 0 ? (size_t)got : 0) {
        serve();
        got = read(fd, buf_reserve(&bytes, READ_SIZE), READ_SIZE);
    }
    struct slice reply = fuzz_keep(&bytes);
    if (!reply.size) {
        vec_push(&held, fd);
        return (struct live_reply){ 0 };
    }
    (void)close(fd);
    return parse_reply(reply);
}

void live_master_hang_up(void)
{
    VEC_EACH (fd, &held)
        (void)close(*fd);
    vec_free(&held);
    serve();
}
