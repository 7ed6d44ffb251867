/* Fetches from a worker's shuffle server, of a file that a task has filled as it pleased. */
#include "base/file.h"
#include "engine/map_output.h"
#include "net/address.h"
#include "net/rpc_client.h"
#include "proto/task.pb-c.h"
#include "tests/fuzz/map_outputs.h"
#include "tests/fuzz/rpc.h"
#include "worker/node/node.h"

static struct {
    struct address address;
    struct worker_options options;
    struct worker worker;
    Pb__Submission submission;
    struct local_job job;
    struct token token;
    char *dir;
    struct rpc_client *client;
} server;

static void start_server(void)
{
    struct err err;
    server.options.listen_fd = address_listen(fuzz_socket("shuffle"), &server.address, &err);
    REQUIRE_OK(server.options.listen_fd, &err);
    server.options.listen = server.address.text;
    server.dir = xstrdup(fuzz_path("."));
    server.worker = (struct worker){ .options = &server.options, .disks = { &server.dir, 1 } };
    server.submission.job = FUZZ_JOB;
    server.token = token_make(&(struct secret){ "secret" }, ROLE_JOB, FUZZ_JOB);
    server.job = (struct local_job){ .worker = &server.worker,
                                     .submission = &server.submission,
                                     .token = server.token.text,
                                     .dirs = &server.dir };
    shuffle_server_add_job(&server.job);
    REQUIRE_OK(shuffle_server_start(&server.worker, &err), &err);
    server.client = rpc_client_new(
        &(struct rpc_peer){ .address = server.address.text, .token = server.token.text });
}

struct rpc_client *live_shuffle_server(void)
{
    if (!server.client)
        start_server();
    return server.client;
}

static const char *choose_job(struct slice *input, const char *field)
{
    (void)field;
    return draw_below(input, 8) < 7 ? FUZZ_JOB : NULL;
}

/* The reply is whole, and each segment in it is what the index says. */
static void check_reply(const Pb__Fetch *request, struct slice file)
{
    for (size_t i = 0; i < request->n_maps; i++) {
        struct err err;
        char head[FETCH_HEAD_SIZE];
        REQUIRE_OK(rpc_read(server.client, head, sizeof head, &err), &err);
        if (load_u32(head) != ERR_NONE)
            continue;
        struct segment segment;
        REQUIRE_OK(index_entry_parse(head + FETCH_STATUS_SIZE, map_output_seed(FUZZ_JOB, 0),
                                     request->partition, &segment, &err),
                   &err);
        if (!segment.size)
            continue;
        REQUIRE(segment.offset <= file.size && segment.size <= file.size - segment.offset);
        char *bytes = arena_alloc(&fuzz_arena, segment.size);
        REQUIRE_OK(rpc_read(server.client, bytes, segment.size, &err), &err);
        REQUIRE(memcmp(bytes, file.data + segment.offset, segment.size) == 0);
    }
}

void run_fetches(struct slice input)
{
    struct rpc_client *client = live_shuffle_server();
    const Pb__Fetch *request =
        draw_message(&input, &pb__fetch__descriptor, (struct chooser){ .text = choose_job });
    struct slice file = with_index_sealed(input, map_output_seed(FUZZ_JOB, 0));
    char *path = map_output_path(server.dir, (struct attempt_id){ 0 });
    fuzz_file(path_name(path), file);
    free(path);
    struct err err;
    if (rpc_start(client, &request->base, &err) < 0)
        REQUIRE_KIND(&err, ERR_DENIED);
    else
        check_reply(request, file);
}

void seed_fetches(void)
{
    for (uint64_t size = 30; size <= 3000; size *= 10) {
        struct buf file = { 0 };
        buf_printf(&file, "weftmap1%*s", (int)(INDEX_ENTRY_SIZE + size), "");
        store_u64(file.data + strlen("weftmap1"), strlen("weftmap1") + INDEX_ENTRY_SIZE);
        store_u64(file.data + strlen("weftmap1") + sizeof size, size);
        fuzz_seed("002000010", fuzz_keep(&file)); /* a map that is there, and one that is not */
    }
}
