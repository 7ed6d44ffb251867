/* The one error type. The cause is set once, callers add context, whoever handles it prints it. */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))

/* Decides retry and blame. The numbers travel in messages: add new kinds at the end. */
enum err_kind {
    ERR_NONE,
    ERR_IO,        /* the system refused; another try or another worker may do better */
    ERR_INVALID,   /* bad arguments, settings or input; trying again cannot help */
    ERR_NOT_FOUND, /* no such file, job or map output */
    ERR_DENIED,    /* no permission, or a wrong credential */
    ERR_NO_SPACE,  /* a full disk or quota */
    ERR_CORRUPT,   /* weft's own intermediate data is damaged */
    ERR_NETWORK,   /* the peer could not be reached, or went away */
    ERR_STALE,     /* the caller has been replaced, or its request comes too late */
    ERR_USER_CODE, /* the job's own code failed */
};

struct err {
    enum err_kind kind;
    int sys_errno; /* the root cause, or 0 */
    char text[1024];
};

void err_format(struct err *err, enum err_kind kind, const char *format, ...) PRINTF_LIKE(3);
void err_format_errno(struct err *err, int sys_errno, const char *format, ...) PRINTF_LIKE(3);
void err_prefix(struct err *err, const char *format, ...) PRINTF_LIKE(2);

/* Each is -1, so that `return err_set(...)` fails a function. They are macros because static
 * analysis has to see that value. */
static inline int err_failure(void)
{
    return -1;
}
#define err_set(err, kind, ...) (err_format(err, kind, __VA_ARGS__), err_failure())
/* Appends ": strerror", and picks the kind from the errno. */
#define err_sys(err, sys_errno, ...) (err_format_errno(err, sys_errno, __VA_ARGS__), err_failure())
/* Puts "context: " before the text. */
#define err_wrap(err, ...) (err_prefix(err, __VA_ARGS__), err_failure())

static inline bool err_is_set(const struct err *err)
{
    return err->kind != ERR_NONE;
}

/* Passes on a sticky error: copies it and returns -1 if it is set, else returns 0. */
static inline int err_forward(struct err *to, const struct err *sticky)
{
    if (!err_is_set(sticky))
        return 0;
    *to = *sticky;
    return -1;
}
