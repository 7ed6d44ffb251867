/* Local files: scratch space, state and settings. Job input and output go through storage/. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"

/* In a list of files to ship, DIRECTORY/THIS stands for an empty directory. */
#define EMPTY_DIRECTORY_MARK ".weft-empty-directory"

/* These two return -1 with errno set, as the system calls do. They finish short transfers, so a
 * read returns less than `size` only at the end of the file. */
ssize_t file_read_at(int fd, void *into, size_t size, uint64_t offset);
int file_write_at(int fd, struct slice bytes, uint64_t offset);

/* Appends all that is left of `fd` (a pipe will do), refusing more than `limit` bytes. */
int file_read_rest(int fd, size_t limit, struct buf *out, struct err *err);
int file_read(const char *path, size_t limit, struct buf *out, struct err *err);
/* Appends up to `limit` bytes from `offset`: none at the end of the file. */
int file_read_piece(const char *path, uint64_t offset, size_t limit, struct buf *out,
                    struct err *err);
/* Creates the file if need be. Does not sync it. */
int file_write_piece(const char *path, mode_t mode, uint64_t offset, struct slice bytes,
                     struct err *err);
/* Appends the last `limit` bytes of a file; nothing if it cannot be read. */
void file_read_tail(const char *path, size_t limit, struct buf *out);
/* Writes a file that must not exist yet. Does not sync it. */
int file_create(const char *path, mode_t mode, struct slice bytes, struct err *err);
/* Makes a file, or a directory's entries, durable. */
int file_sync(const char *path, struct err *err);

/* Like mkdir -p. */
int dir_create(const char *path, mode_t mode, struct err *err);
/* Like rm -rf: follows no links, and a missing path is no error. */
int dir_remove(const char *path, struct err *err);
/* Takes the directory for this process alone until the returned descriptor is closed. */
int dir_lock(const char *path, struct err *err);

/* Both return a string to free. An absolute path keeps its links and "..", as only the file system
 * knows what those mean, and loses "." and spare slashes. */
char *path_absolute(const char *path, struct err *err);
char *path_parent(const char *path) NEVER_NULL;
/* The last component, inside `path`. */
const char *path_name(const char *path);
/* Whether a relative path stays below its directory: it has no empty, "." or ".." part. */
bool path_stays_inside(const char *path);
/* Whether it is on a file system such as tmpfs. False if it cannot be reached. */
bool path_is_in_memory(const char *path);
/* Whether `path` is `directory` or below it, by their spelling alone. */
bool path_is_within(const char *path, const char *directory);
