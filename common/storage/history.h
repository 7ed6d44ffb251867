/* What is kept of ended jobs, for `weft job logs` and `weft job replay`: ROOT/JOB/NAME.
 * A master has such a directory, and so has each user of private clusters. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "proto/history.pb-c.h"

/* Of a failed job's staged files, those are kept that fit in this together. */
#define HISTORY_MOST_STAGED_BYTES (64 * MIB)

#define LOG_PREFIX "attempt_" /* a log has the name of its attempt */

/* Fails for a malformed id or name. */
char *history_path(const char *root, const char *job, const char *name, struct arena *arena,
                   struct err *err);
/* Makes the job's directory if need be. Only its owner can read what is written. */
int history_write(const char *root, const char *job, const char *name, uint64_t offset,
                  struct slice bytes, struct err *err);
/* 0 for a file that is not there. */
uint64_t history_size(const char *root, const char *job, const char *name);
/* Where in the file the request starts. */
uint64_t history_offset_of(const char *root, const Pb__ReadHistory *request);
/* Appends up to `limit` bytes; none at the end of the file. */
int history_read(const char *root, const char *job, const char *name, uint64_t offset, size_t limit,
                 struct buf *out, struct err *err);
/* Encrypts the piece of a file that starts at `offset`, or decrypts it, in place. A job's settings
 * are needed for a replay, and may be secret. A job's file must never be given other contents. */
void history_cipher(const char *secret_text, const char *job, const char *name, uint64_t offset,
                    char *bytes, size_t size);
/* In byte order, ended by NULL; empty for an unknown job. */
char **history_list(const char *root, const char *job, struct arena *arena) NEVER_NULL;
/* Removes all but the latest `most_jobs`. */
void history_prune(const char *root, size_t most_jobs);
