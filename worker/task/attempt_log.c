#include "worker/task/attempt_log.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "proto/history.pb-c.h"

#define LOG_PATH "/proc/self/fd/2" /* the descriptor itself is only for appending */
#define TAIL_BYTES (4 * KIB)
#define KEPT_AFTER_FAILURE (64 * MIB)
#define KEPT_AFTER_SUCCESS MIB

void attempt_log_begin(void)
{
    if (lseek(STDERR_FILENO, 0, SEEK_END) > 0 && ftruncate(STDERR_FILENO, 0) < 0)
        perror("weft: earlier attempts wrote the lines above");
}

/* Keeps the end, which is where a failure shows. */
static void send_log(struct task *task, struct rpc_client *master, int fd, uint64_t size,
                     uint64_t limit)
{
    uint64_t start = size - min_u64(size, limit);
    char *piece = xmalloc(RPC_CHUNK_BYTES);
    Pb__SaveLog request = PB__SAVE_LOG__INIT;
    request.job = (char *)task->context->job;
    request.attempt = task->name.text;
    for (struct err lost; start + request.offset < size; request.offset += request.data.len) {
        ssize_t got = file_read_at(fd, piece, RPC_CHUNK_BYTES, start + request.offset);
        request.data = field_of_slice((struct slice){ piece, (size_t)got });
        if (got <= 0 || rpc_send(master, &request.base, &lost) < 0)
            break;
        task_show_activity(task);
    }
    free(piece);
}

void attempt_log_end(struct task *task, struct rpc_client *master)
{
    (void)fflush(stdout);
    off_t size = lseek(STDERR_FILENO, 0, SEEK_END);
    int fd = size > 0 ? open(LOG_PATH, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    bool failed = task->result->error_kind != ERR_NONE;
    if (failed) {
        size_t tail_size = min_u64((uint64_t)size, TAIL_BYTES);
        char *tail = arena_alloc(task->arena, tail_size);
        task->result->has_log_tail = file_read_at(fd, tail, tail_size, size - tail_size) > 0;
        task->result->log_tail = field_of_slice((struct slice){ tail, tail_size });
    }
    send_log(task, master, fd, (uint64_t)size, failed ? KEPT_AFTER_FAILURE : KEPT_AFTER_SUCCESS);
    (void)close(fd);
}
