/* Serves one partition of several maps' output in one reply. Requests carry ids, never paths.
 * The files are a task's to replace, so they are opened as its account, and never through a link.
 */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/thread.h"
#include "engine/map_output.h"
#include "net/address.h"
#include "net/rpc_server.h"
#include "proto/task.pb-c.h"
#include "worker/node/node.h"
#include "worker/output_list.h"
#include "worker/scratch.h"

#define PIECE_BYTES (256 * KIB)
#define TINY_SEGMENT_BYTES (2 * KIB) /* cheaper to hold than to open its file again */

struct served_map {
    const char *path;
    char head[FETCH_HEAD_SIZE];
    struct slice held; /* a tiny segment, which goes with the head */
    bool head_sent;
    uint64_t offset, left; /* of any other, in the file */
};

struct transfer {
    struct rpc_stream stream;
    const Pb__Account *account;
    struct served_map *next, *end;
    int fd; /* of `next`, or -1 */
};

static pthread_mutex_t jobs_lock = PTHREAD_MUTEX_INITIALIZER;
static VEC(const struct local_job *) jobs;

void shuffle_server_add_job(const struct local_job *job)
{
    pthread_mutex_lock(&jobs_lock);
    vec_push(&jobs, job);
    pthread_mutex_unlock(&jobs_lock);
}

void shuffle_server_remove_job(const struct local_job *job)
{
    pthread_mutex_lock(&jobs_lock);
    for (size_t i = 0; i < jobs.count; i++)
        if (jobs.items[i] == job)
            vec_remove(&jobs, i, 1);
    pthread_mutex_unlock(&jobs_lock);
}

/* With the lock held. */
static const struct local_job *find_job(const char *id)
{
    VEC_EACH (job, &jobs)
        if (strcmp((*job)->submission->job, id) == 0)
            return *job;
    return NULL;
}

static int authenticate(void *owner, const char *token, struct caller *caller, struct err *err)
{
    (void)owner;
    pthread_mutex_lock(&jobs_lock);
    const struct local_job *job = token_parse(token, caller) ? find_job(caller->subject) : NULL;
    bool known = job && token_equal(token, job->token);
    pthread_mutex_unlock(&jobs_lock);
    return known ? 0 : token_refuse(err);
}

/* Returns a copy of the job's directories, and of its account; or NULL if it has just gone. */
static char **describe_job(const char *id, const Pb__Account **account, struct arena *arena)
{
    pthread_mutex_lock(&jobs_lock);
    const struct local_job *job = find_job(id);
    char **dirs = job ? arena_array(arena, char *, job->worker->disks.count) : NULL;
    for (size_t i = 0; job && i < job->worker->disks.count; i++)
        dirs[i] = arena_strdup(arena, job->dirs[i]);
    *account = job && job->account ? message_clone(arena, &job->account->base) : NULL;
    pthread_mutex_unlock(&jobs_lock);
    return dirs;
}

static int open_as(const Pb__Account *account, const char *path)
{
    struct err refused;
    if (account_assume(account, &refused) < 0)
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    account_resume();
    return fd;
}

static bool add_file_bytes(struct transfer *transfer, struct evbuffer *out, size_t size)
{
    struct served_map *map = transfer->next;
    if (transfer->fd < 0)
        transfer->fd = open_as(transfer->account, map->path);
    struct evbuffer_iovec space;
    if (transfer->fd < 0 || evbuffer_reserve_space(out, (ev_ssize_t)size, &space, 1) != 1 ||
        file_read_at(transfer->fd, space.iov_base, size, map->offset) != (ssize_t)size)
        return false;
    space.iov_len = size;
    map->offset += size;
    map->left -= size;
    return evbuffer_commit_space(out, &space, 1) == 0;
}

static void close_file(struct rpc_stream *stream)
{
    struct transfer *transfer = CONTAINER_OF(stream, struct transfer, stream);
    if (transfer->fd >= 0)
        (void)close(transfer->fd);
    transfer->fd = -1;
}

static bool fill(struct rpc_stream *stream, struct evbuffer *out)
{
    struct transfer *transfer = CONTAINER_OF(stream, struct transfer, stream);
    while (transfer->next < transfer->end && evbuffer_get_length(out) < PIECE_BYTES) {
        struct served_map *map = transfer->next;
        if (!map->head_sent && (evbuffer_add(out, map->head, sizeof map->head) < 0 ||
                                evbuffer_add(out, map->held.data, map->held.size) < 0))
            return false;
        map->head_sent = true;
        /* What came before a bad file is sent first, so that the reducer blames the right map. */
        if (map->left && !add_file_bytes(transfer, out, min_u64(map->left, PIECE_BYTES)))
            return evbuffer_get_length(out) != 0;
        if (!map->left) {
            close_file(stream);
            transfer->next++;
        }
    }
    return true;
}

/* Found out in mid-reply, it would look to the reducer like a network fault, and be tried again. */
static int check_length(const struct map_output_file *file, const struct segment *segment,
                        struct err *err)
{
    struct stat status;
    bool is_short =
        fstat(file->fd, &status) == 0 && (uint64_t)status.st_size < segment->offset + segment->size;
    return is_short ? err_set(err, ERR_CORRUPT, "%s is cut short", file->path) : 0;
}

static int find_segment(struct served_map *map, uint32_t seed, uint32_t partition,
                        struct arena *arena, struct err *err)
{
    struct map_output_file file;
    struct segment segment;
    if (map_output_open(&file, map->path, err) < 0)
        return -1;
    int rc =
        map_output_locate(&file, seed, partition, map->head + FETCH_STATUS_SIZE, &segment, err);
    if (rc == 0 && segment.size > TINY_SEGMENT_BYTES) {
        rc = check_length(&file, &segment, err);
        map->offset = segment.offset;
        map->left = rc == 0 ? segment.size : 0;
    } else if (rc == 0 && segment.size) {
        char *bytes = arena_alloc(arena, segment.size);
        rc = map_output_read_segment(&file, &segment, bytes, err);
        map->held = (struct slice){ bytes, rc == 0 ? segment.size : 0 };
    }
    map_output_file_close(&file);
    return rc;
}

static struct served_map look_up(char *const *job_dirs, size_t dir_count, const Pb__Fetch *request,
                                 size_t i, struct arena *arena)
{
    char *path = scratch_find_map_output(job_dirs, dir_count, attempt_id_of(request->maps[i]));
    struct served_map map = { .path = arena_strdup(arena, path), .held = SLICE_EMPTY };
    free(path);
    uint32_t seed = map_output_seed(request->job, request->maps[i]->task);
    struct err err;
    if (find_segment(&map, seed, request->partition, arena, &err) < 0) {
        /* Being busy is no reason to run the map again. */
        bool busy = err.sys_errno == EMFILE || err.sys_errno == ENFILE;
        store_u32(map.head, busy ? ERR_NETWORK : err.kind);
    }
    return map;
}

/* Returns the job's directories, having assumed its account; or else fails the call. */
static char **enter_job(struct rpc_call *call, const char *job, const Pb__Account **account)
{
    struct err err;
    char **job_dirs = describe_job(job, account, &call->arena);
    if ((job_dirs ? account_assume(*account, &err) : token_refuse(&err)) == 0)
        return job_dirs;
    rpc_fail(call, &err);
    return NULL;
}

static void on_list_outputs(struct rpc_call *call)
{
    const Pb__ListOutputs *request = call->request;
    const struct disks *disks = call->owner;
    const Pb__Account *account;
    char **job_dirs = enter_job(call, request->job, &account);
    if (!job_dirs)
        return;
    Pb__OutputList reply = PB__OUTPUT_LIST__INIT;
    reply.entries = field_of_slice(
        output_list_read(job_dirs, disks->count, request->offset, request->count, &call->arena));
    account_resume();
    rpc_reply(call, &reply.base);
}

static void on_fetch(struct rpc_call *call)
{
    const Pb__Fetch *request = call->request;
    struct err err;
    if (request->n_maps > FETCH_MOST_MAPS) {
        rpc_finish(call, err_set(&err, ERR_INVALID, "malformed fetch"), &err);
        return;
    }
    const struct disks *disks = call->owner;
    const Pb__Account *account;
    char **job_dirs = enter_job(call, request->job, &account);
    if (!job_dirs)
        return;
    struct served_map *maps = arena_array(&call->arena, struct served_map, request->n_maps);
    uint64_t size = 0;
    for (size_t i = 0; i < request->n_maps; i++) {
        maps[i] = look_up(job_dirs, disks->count, request, i, &call->arena);
        size += sizeof maps[i].head + maps[i].held.size + maps[i].left;
    }
    account_resume();
    struct transfer *transfer = arena_array(&call->arena, struct transfer, 1);
    *transfer =
        (struct transfer){ { fill, close_file }, account, maps, maps + request->n_maps, -1 };
    rpc_reply_stream(call, size, &transfer->stream);
}

static void *run_loop(void *loop)
{
    (void)event_base_dispatch(loop);
    return NULL;
}

int shuffle_server_start(struct worker *worker, struct err *err)
{
    static const struct rpc_method methods[] = {
        { &pb__fetch__descriptor, ROLE_JOB, on_fetch },
        { &pb__list_outputs__descriptor, ROLE_JOB, on_list_outputs },
    };
    static struct public_key key;
    struct secret key_secret = secret_generate();
    if (!address_is_unix(worker->options->listen)) {
        key = tls_public_key(key_secret.text);
        worker->info.has_key = true;
        worker->info.key = (ProtobufCBinaryData){ sizeof key.bytes, key.bytes };
    }
    struct rpc_service service = {
        .methods = methods,
        .method_count = COUNT_OF(methods),
        .owner = &worker->disks,
        .authenticate = authenticate,
        .key_secret = key_secret.text,
    };
    struct event_base *loop = loop_new();
    if (!rpc_serve(loop, worker->options->listen_fd, &service, err))
        return -1;
    thread_start_detached(run_loop, loop);
    return 0;
}
