/* The parts of storage_posix. storage.h and file_ops.h have the contracts. */
#pragma once

#include <sys/stat.h>

#include "storage/file_ops.h"

extern const struct file_ops posix_file_ops;

int64_t posix_time_ns(struct timespec time);
struct storage_entry posix_entry_of(const struct stat *status);
/* Reads on from where `fd` stands, and takes it over unless it is standard input. */
struct byte_source *posix_source_of(int fd) NEVER_NULL;
/* Takes over a new file and its name. The file is removed unless it is kept. */
struct byte_sink *posix_sink_of(int fd, char *path) NEVER_NULL;
struct byte_sink *posix_write_whole(const struct write_request *request, struct err *err);
struct byte_sink *posix_append(const char *path, struct err *err);
/* Returns -1 with errno set. */
int rename_without_replacing(const char *from, const char *to);
int posix_sync_parent(const char *path, struct err *err);

/* Starts a staging directory's name. One that a client lends to another uid is inside a second. */
#define STAGING_PREFIX ".weft-"
void posix_locate(const Pb__InputFile *file, const struct settings *settings,
                  worker_found_fn *found, void *context);

int posix_check_output(const char *output, struct err *err);
char *posix_staging_path(const char *output, const char *job, struct arena *arena);
int posix_prepare(const char *staging, struct err *err);
int posix_check_staging(const char *staging, struct err *err);
struct byte_sink *posix_create(const char *staging, const char *attempt, const char *name,
                               bool may_feed_step, struct err *err);
int posix_gather(const char *staging, const struct id_text *attempts, size_t count,
                 Pb__CommitRecord *commit, struct err *err);
int posix_publish(const char *staging, const Pb__CommitRecord *commit, const char *output,
                  struct err *err);
int posix_discard(const char *staging, struct err *err);

int posix_withdraw(const char *staging, const Pb__CommitRecord *commit, struct err *err);
int posix_measure(const char *staging, const char *attempt, uint64_t *size, struct err *err);
int posix_extend_journal(const char *staging, uint32_t epoch, uint64_t offset, struct slice bytes,
                         struct err *err);
int posix_read_journal(const char *staging, uint32_t epoch, struct buf *out, struct err *err);

int posix_list_gathered(const char *staging, uint32_t epoch, storage_children *out,
                        struct arena *arena, struct err *err);
void posix_forget_steps(const char *staging, uint32_t epoch);

/* Returns a string to free. */
char *posix_gathered_path(const char *staging, const Pb__CommitRecord *commit) NEVER_NULL;
