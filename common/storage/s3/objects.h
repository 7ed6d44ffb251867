/* S3's calls on whole objects. request.h says how they fail. */
#pragma once

#include "storage/s3/request.h"

struct s3_object {
    char *path;
    const char *name; /* what follows the directory that was listed; a prefix's ends in a slash */
    uint64_t size;
    int64_t modified_ns;
    const char *version;
};

typedef VEC(struct s3_object) s3_objects;

struct s3_listing {
    const char *directory;
    const char *start; /* optional: of the names */
    bool deep;         /* every key below, rather than keys and prefixes up to the next slash */
    bool first_only;   /* as few as show whether there is any */
};

/* Reads a time in UTC as strptime() does, or gives 0. */
int64_t s3_time_ns(const char *text, const char *format);

/* Appends to `out`, in byte order if that was empty. Free it also after a failure. */
int s3_list(const struct s3_listing *listing, s3_objects *out, struct arena *arena,
            struct err *err);
/* The reply has no body to free. */
int s3_head(const char *path, struct http_reply *reply, struct err *err);
/* Appends to `out`. */
int s3_get(const char *path, struct buf *out, struct err *err);

/* How an object is made. */
struct s3_target {
    const char *path;
    const char *writer; /* optional: kept with it, so that it can be told from an equal one */
    bool only_if_absent;
    const char *const *attributes; /* optional: from s3_attributes_for_copy() */
};

/* The headers that make a copy of `from` at `to` like it: its type, encoding, metadata and so on.
 * They end in NULL. Returns NULL on failure. */
const char *const *s3_attributes_for_copy(const char *from, const char *to, struct arena *arena,
                                          struct err *err);

struct id_text s3_new_writer(void);
/* With a `writer`, finding that writer's object in place is a success. */
int s3_put(const struct s3_target *target, struct http_body body, struct err *err);
/* Sets the fields of a request that come from the target. */
void s3_request_aim(struct s3_request *request, const struct s3_target *target);
/* Returns 1 if the object is there and has that writer, else 0, or -1. */
int s3_is_written_by(const char *path, const char *writer, struct err *err);
/* Makes the request, which creates the target, and frees it. An earlier try, or a predecessor, may
 * have done so: then it is refused, but that writer's object is in place. */
int s3_call_to_make(struct s3_request *request, const struct s3_target *target, struct err *err);

/* An absent object is no error. The objects are all in one bucket. */
int s3_delete(const char *path, struct err *err);
int s3_delete_all(const s3_objects *objects, struct err *err);
