/* S3's multipart uploads, whose object appears only when they are completed. */
#pragma once

#include "storage/s3/objects.h"

#define S3_MOST_PARTS 10000

typedef VEC(char *) s3_upload_ids;

/* The size of part `index`, from 0, such that S3's largest object has parts enough. */
uint64_t s3_part_size(const struct settings *settings, size_t index);

/* These two return the upload's id and the part's tag, to free, or NULL. */
/* `*was_repeated` tells that a lost reply may have left another upload open. */
char *s3_upload_begin(const struct s3_target *target, bool *was_repeated, struct err *err);
char *s3_upload_part(const char *path, const char *id, size_t index, struct http_body body,
                     const atomic_bool *cancelled, struct err *err);
/* With the `writer` that began it, this may be repeated. */
int s3_upload_complete(const struct s3_target *target, const char *id, char *const *tags,
                       size_t count, struct err *err);
/* One that is no longer open is no error. */
int s3_upload_abort(const char *path, const char *id, struct err *err);
/* Appends the open uploads of that very key, whoever began them: MinIO lists none by prefix. */
int s3_upload_list(const char *path, s3_upload_ids *out, struct arena *arena, struct err *err);
/* For after `was_repeated`: aborts the key's uploads that have no part, as far as it can. */
void s3_upload_abort_unused(const char *path);

/* Within the store, and of that version. Both buckets must have one endpoint and one key. */
int s3_copy(const struct s3_object *from, const struct s3_target *to, struct err *err);
