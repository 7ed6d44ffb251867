/* One run of a command: feeds its input, and takes its output and standard error, all on the
 * calling thread. */
#pragma once

#include "base/process.h"
#include "worker/task/streaming/reporter.h"
#include "worker/task/streaming/wire.h"
#include "worker/task/task.h"

struct child_feed {
    /* Appends records until `block` has `size` bytes. It falls short only at the end. */
    void (*fill)(struct child_feed *feed, struct buf *block, size_t size);
};

struct child_run {
    const struct task *task;
    struct spawn_request request; /* but for its descriptors */
    struct child_feed *feed;
    struct wire_reader reader;
    struct record_sink *out;
    const struct err *out_err; /* once it is set, the command is killed */
    struct reporter *reporter;
    bool left_input; /* a result: the command exited without reading all of its input */
};

/* On success the feed has been read to its end, whatever the command read. The text of an
 * ERR_USER_CODE goes on from the name of the command. */
int child_run(struct child_run *run, struct err *err);
