#include "worker/task/attempt_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "proto/history.pb-c.h"

#define LOG_PATH "/proc/self/fd/2" /* the descriptor itself is only for appending */
#define FOLLOW_PERIOD_MS 400
#define TAIL_BYTES (4 * KIB)
#define SENT_WHILE_RUNNING (16 * MIB)
/* Of the rest, the end is kept, which is where a failure shows. */
#define KEPT_AFTER_FAILURE (64 * MIB)
#define KEPT_AFTER_SUCCESS MIB

void attempt_log_init(struct attempt_log *log, const struct container_context *context)
{
    struct rpc_peer master = container_master_peer(context);
    *log = (struct attempt_log){
        .job = context->job,
        .mask = mask_of_job(context->spec),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .master = rpc_client_new(&master),
    };
}

static uint64_t written_bytes(void)
{
    off_t size = lseek(STDERR_FILENO, 0, SEEK_END);
    return size > 0 ? (uint64_t)size : 0;
}

/* Reads a margin on each side too, to find the secrets that lie across an end. */
static struct slice read_masked(const struct attempt_log *log, uint64_t from, size_t size,
                                struct arena *arena)
{
    size_t before = min_u64(from, log->mask.longest), all = before + size + log->mask.longest;
    char *bytes = arena_alloc(arena, all);
    int fd = open(LOG_PATH, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return SLICE_EMPTY;
    ssize_t got = file_read_at(fd, bytes, all, from - before);
    (void)close(fd);
    if (got <= (ssize_t)before)
        return SLICE_EMPTY;
    mask_whole_secrets(&log->mask, bytes, (size_t)got);
    return (struct slice){ bytes + before, min_u64(size, (size_t)got - before) };
}

static bool send_bytes(struct attempt_log *log, struct slice bytes)
{
    Pb__SaveLog request = PB__SAVE_LOG__INIT;
    request.job = (char *)log->job;
    request.attempt = log->attempt.text;
    request.offset = log->sent;
    request.data = field_of_slice(bytes);
    request.has_of_failure = request.of_failure = log->has_failed;
    struct err lost;
    bool sent = bytes.size && rpc_send(log->master, &request.base, &lost) == 0;
    log->sent += sent ? bytes.size : 0;
    return sent;
}

/* Sends the next piece of what lies before `end`. Returns false if it sent nothing. */
static bool send_piece(struct attempt_log *log, uint64_t end, bool may_grow)
{
    if (log->taken >= end)
        return false;
    struct arena arena = { 0 };
    struct slice piece =
        read_masked(log, log->taken, min_u64(end - log->taken, RPC_CHUNK_BYTES), &arena);
    if (may_grow)
        piece.size -= mask_undecided(&log->mask, piece);
    bool sent = send_bytes(log, piece);
    log->taken += sent ? piece.size : 0;
    arena_free(&arena);
    return sent;
}

static void *send_as_it_grows(void *context)
{
    struct attempt_log *log = context;
    for (;;) {
        (void)pthread_mutex_lock(&log->lock);
        uint64_t end = min_u64(written_bytes(), SENT_WHILE_RUNNING);
        bool is_behind = log->attempt.text[0] && send_piece(log, end, true) &&
                         end - log->taken > RPC_CHUNK_BYTES;
        (void)pthread_mutex_unlock(&log->lock);
        sleep_ms(is_behind ? FOLLOW_PERIOD_MS / 10 : FOLLOW_PERIOD_MS);
    }
    return NULL;
}

void attempt_log_follow(struct attempt_log *log)
{
    if (!log->is_followed)
        thread_start_detached(send_as_it_grows, log);
    log->is_followed = true;
}

void attempt_log_begin(struct attempt_log *log, const struct id_text *attempt)
{
    (void)pthread_mutex_lock(&log->lock);
    if (written_bytes() && ftruncate(STDERR_FILENO, 0) < 0)
        perror("weft: earlier attempts wrote the lines above");
    log->attempt = *attempt;
    log->taken = log->sent = 0;
    log->has_failed = false;
    (void)pthread_mutex_unlock(&log->lock);
}

static void send_rest(struct attempt_log *log, struct task *task, uint64_t size, uint64_t limit)
{
    if (size < log->taken) /* its worker has emptied it */
        log->taken = 0;
    if (size - log->taken > limit) {
        const char *note = arena_printf(task->arena, "%sweft: %" PRIu64 " bytes are left out\n",
                                        log->sent ? "\n" : "", size - limit - log->taken);
        log->taken = send_bytes(log, slice_of(note)) ? size - limit : size;
    }
    while (send_piece(log, size, false))
        task_show_activity(task);
}

void attempt_log_end(struct attempt_log *log, struct task *task)
{
    (void)fflush(stdout);
    (void)pthread_mutex_lock(&log->lock);
    uint64_t size = log->attempt.text[0] ? written_bytes() : 0;
    bool failed = log->has_failed = task->result->error_kind != ERR_NONE;
    if (size && failed) {
        size_t tail_size = min_u64(size, TAIL_BYTES);
        task->result->has_log_tail = true;
        task->result->log_tail =
            field_of_slice(read_masked(log, size - tail_size, tail_size, task->arena));
    }
    send_rest(log, task, size, failed ? KEPT_AFTER_FAILURE : KEPT_AFTER_SUCCESS);
    log->attempt.text[0] = '\0';
    (void)pthread_mutex_unlock(&log->lock);
}
