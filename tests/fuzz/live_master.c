#include "tests/fuzz/live_master.h"

#include "base/file.h"
#include "net/address.h"

#define TICK_MS 250

struct master live_master;
struct live_server live_calls, live_status;

static struct master_options options = { .secret = { "0123456789abcdef0123456789abcdef" },
                                         .status.url = "http://master" };

static int listen_at(struct live_server *server, const char *name)
{
    struct err err;
    server->loop = live_master.loop;
    server->address = xstrdup(fuzz_socket(name));
    int fd = address_listen(server->address, &(struct address){ 0 }, &err);
    REQUIRE_OK(fd, &err);
    return fd;
}

/* Listeners last as long as the process. */
static void start_listeners(void)
{
    struct err err;
    live_master = (struct master){ .options = &options, .loop = loop_new() };
    options.state_dir = xstrdup(fuzz_path("state"));
    options.listen_fd = listen_at(&live_calls, "calls");
    options.status.fd = listen_at(&live_status, "status");
    REQUIRE_OK(settings_assign(&options.settings, "weft.queue.small.max.cores=1", &err), &err);
    live_master.staging.root = xstrdup(fuzz_path("state/staging"));
    REQUIRE_OK(sharing_load(&live_master.sharing, &options.settings, &err), &err);
    REQUIRE_OK(master_serve_calls(&live_master, &err), &err);
    REQUIRE_OK(master_serve_status(&live_master, &err), &err);
}

static void load_state(void)
{
    struct err err;
    REQUIRE_OK(master_load_state(&live_master, &err), &err);
}

static void forget_state(void)
{
    struct master *master = &live_master;
    live_hang_up(&live_calls);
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

const char *live_master_token(enum role role, const char *subject)
{
    struct token token = token_make(&options.secret, role, subject);
    return arena_strdup(&fuzz_arena, token.text);
}

const char *live_master_create_user(const char *name)
{
    Pb__CreateToken request = PB__CREATE_TOKEN__INIT;
    request.name = (char *)name;
    request.role = "user";
    const Pb__CreateTokenReply *reply =
        live_call(&live_calls, &request.base, &pb__create_token_reply__descriptor,
                  live_master_token(ROLE_OPERATOR, "secret"));
    REQUIRE(reply);
    return reply->token;
}
