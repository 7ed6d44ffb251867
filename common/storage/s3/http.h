/* One HTTP exchange, through libcurl, on a connection that is kept for the next. */
#pragma once

#include "storage/s3/access.h"

/* Bytes in memory, or else the start of a file. */
struct http_body {
    const char *data;
    int fd;
    uint64_t size;
};

/* Absent headers are empty. */
struct http_reply {
    long status; /* 0 if none came */
    char version[STORAGE_VERSION_SIZE], writer[128], region[64], modified[40];
    uint64_t length, range_start;
    unsigned sendings; /* libcurl sends again by itself if a kept connection breaks unanswered */
    struct buf body;
};

enum http_outcome {
    HTTP_DONE,
    HTTP_BROKEN,    /* it may work next time */
    HTTP_STALLED,   /* the same, given longer */
    HTTP_HOPELESS,  /* such as an untrusted certificate */
    HTTP_ABANDONED, /* by `take` or `cancelled` */
};

struct http_exchange {
    const char *method, *url;
    const char *const *headers; /* ended by NULL */
    struct http_body body;
    uint64_t stall_ms;
    struct slice certificates; /* to trust; empty for the system's */
    /* Optional: gets a successful reply's body in place of `reply`, until it returns false. */
    bool (*take)(void *context, const struct http_reply *reply, struct slice bytes);
    void *context;
    const atomic_bool *cancelled; /* optional */
    struct buf *header_lines;     /* optional: gets all of the reply's, in place of what it had */
};

/* `reply` starts zeroed; free its body. Fills `err` unless the outcome is HTTP_DONE. */
enum http_outcome http_perform(const struct http_exchange *exchange, struct http_reply *reply,
                               struct err *err);
/* storage.h's `activity`, and a way to add to it. */
unsigned http_activity(void);
void http_show_activity(void);
