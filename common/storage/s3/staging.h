/* A job's output on S3, which has no rename. storage.h has the contracts of these operations.
 *
 * An attempt uploads each file to its final key, but does not complete the upload, so nothing
 * shows. A file that a later step may read is a whole object in the staging place, and is copied if
 * it turns out to be output. The staging place of PARENT/NAME is PARENT/.weft-JOB-RANDOM/NAME:
 *
 *   format-1              is there for as long as the job may write
 *   held/ATTEMPT/FILE     written empty before that upload begins, then as its S3File
 *   staged/ATTEMPT/FILE   written empty before the upload of ATTEMPT/FILE begins
 *   ATTEMPT/FILE          a staged object
 *   journal-EPOCH/OFFSET  a piece of a journal
 *   gathering-EPOCH       an S3Gathering
 *   verdict               written once: the output is either published or withdrawn
 *
 * To publish, an AppMaster claims the output by creating PUBLISHING_MARKER in it, checks that
 * nothing there is another's, completes the uploads, writes the verdict, then _SUCCESS, and gives
 * up the claim. Every object carries the job's name as its writer, so each step can be repeated,
 * and undone without touching another job's work. _SUCCESS too is an upload, which discarding
 * aborts: a PUT that was held up could land after the job's end, beside whatever is there by then.
 *
 * Discarding removes format-1 before it looks for anything else, and whoever writes looks for
 * format-1 afterwards. So of the two, one always clears up. */
#pragma once

#include "proto/s3.pb-c.h"
#include "storage/s3/multipart.h"

#define WRITER_PREFIX ".weft-job_"
#define STAGING_MARKER "format-1"
#define GATHERING_PREFIX "gathering-"

int s3_check_output(const char *output, struct err *err);
char *s3_staging_path(const char *output, const char *job, struct arena *arena);
int s3_prepare(const char *staging, struct err *err);
int s3_check_staging(const char *staging, struct err *err);
struct byte_sink *s3_create(const char *staging, const char *attempt, const char *name,
                            bool may_feed_step, struct err *err);
int s3_gather(const char *staging, const struct id_text *attempts, size_t count,
              Pb__CommitRecord *commit, struct err *err);
int s3_list_gathered(const char *staging, uint32_t epoch, storage_children *out,
                     struct arena *arena, struct err *err);
int s3_measure(const char *staging, const char *attempt, uint64_t *size, struct err *err);
void s3_forget_steps(const char *staging, uint32_t epoch);
int s3_publish(const char *staging, const Pb__CommitRecord *commit, const char *output,
               struct err *err);
int s3_withdraw(const char *staging, const Pb__CommitRecord *commit, struct err *err);
int s3_discard(const char *staging, struct err *err);
int s3_extend_journal(const char *staging, uint32_t epoch, uint64_t offset, struct slice bytes,
                      struct err *err);
int s3_read_journal(const char *staging, uint32_t epoch, struct buf *out, struct err *err);

/* What those share. */

struct s3_staging {
    const char *path, *output;
    const char *parent; /* of the output */
    const char *writer; /* .weft-JOB-RANDOM */
    struct arena arena;
};

/* Fails if `path`, which it borrows, is no staging place. Free the arena in any case. */
int s3_staging_open(struct s3_staging *staging, const char *path, struct err *err);
/* Both are in the staging place's arena. */
char *s3_staging_key(struct s3_staging *staging, const char *name) NEVER_NULL;
char *s3_output_key(struct s3_staging *staging, const char *name) NEVER_NULL;
/* Fails with ERR_NOT_FOUND once the place is being discarded. */
int s3_staging_check(const char *staging, struct err *err);
/* Writes an object in the staging place, and takes it back if that is being discarded. */
int s3_staging_put(const char *staging, const struct s3_target *target, struct slice bytes,
                   struct err *err);

/* What an object in the staging place is, by its name there. */
struct s3_trace {
    enum {
        TRACE_OTHER,
        TRACE_HELD_NOTE,
        TRACE_STAGED_NOTE,
        TRACE_STAGED_FILE
    } kind;
    const char *attempt, *file; /* NULL for TRACE_OTHER */
};

struct s3_trace s3_trace_of(const char *name, struct arena *arena);
/* Returns NULL for malformed bytes too. */
void *s3_get_message(const char *path, const ProtobufCMessageDescriptor *descriptor,
                     struct arena *arena, struct err *err);
Pb__S3Gathering *s3_read_gathering(const char *staging, uint32_t epoch, struct arena *arena,
                                   struct err *err);
/* Aborts the uploads that these objects of the staging place tell of. */
int s3_abort_uploads(struct s3_staging *staging, const s3_objects *traces, struct err *err);
/* Stops the journal's writes in this process, and waits for one that is under way. */
void s3_close_journal(void);
