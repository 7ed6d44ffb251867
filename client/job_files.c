#include "client/job_files.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "client/user_dirs.h"
#include "proto/history.pb-c.h"
#include "storage/history.h"

#define STATUS_FILE "status_1" /* a JobStatus; the number is the record's format */
#define SETTINGS_FILE "settings_1"
#define TIMELINE_FILE "timeline_1_%" PRIu64 /* the piece at that cursor */
#define RECORDS_KEPT 10
#define MOST_LOG_BYTES (16 * MIB) /* in one record */

static const char *records_root(struct arena *arena)
{
    return arena_printf(arena, "%s/failures", user_dir("XDG_STATE_HOME", ".local/state", arena));
}

/* The key lies beside the records, so that one can be passed on without the job's secrets. Two
 * jobs may fail at once: the first link() decides. */
static int load_key(struct secret *key, bool may_create, struct arena *arena, struct err *err)
{
    const char *root = records_root(arena), *path = arena_printf(arena, "%s.key", root);
    if (may_create && access(path, F_OK) < 0) {
        const char *fresh = arena_printf(arena, "%s.%u", path, arc4random());
        *key = secret_generate();
        if (dir_create(root, 0700, err) < 0 ||
            file_create(fresh, 0600, slice_of(key->text), err) < 0)
            return -1;
        int rc =
            link(fresh, path) < 0 && errno != EEXIST ? err_sys(err, errno, "link %s", path) : 0;
        (void)unlink(fresh);
        if (rc < 0)
            return -1;
    }
    return secret_load(key, path, err);
}

/* A record's staged files are encrypted. `file` holds one from index `start` on. */
static int cipher_if_staged(const char *job, const char *name, struct buf *file, size_t start,
                            bool is_new, struct arena *arena, struct err *err)
{
    struct secret key;
    if (!digest_text_is_valid(name) || file->size == start)
        return 0;
    if (load_key(&key, is_new, arena, err) < 0)
        return -1;
    history_cipher(key.text, job, name, 0, file->data + start, file->size - start);
    return 0;
}

static void *call(struct session *session, const ProtobufCMessage *request,
                  const ProtobufCMessageDescriptor *reply, struct arena *arena, struct err *err)
{
    if (!session->client && session_connect(session, err) < 0)
        return NULL;
    return session_call(session, request, reply, arena, err);
}

static int read_piece(struct session *session, const Pb__ReadHistory *request, struct buf *out,
                      struct err *err)
{
    struct arena arena = { 0 };
    int rc;
    if (session->master) {
        const Pb__DownloadReply *reply =
            call(session, &request->base, &pb__download_reply__descriptor, &arena, err);
        buf_append(out, reply ? slice_of_field(reply->data) : SLICE_EMPTY);
        rc = reply ? 0 : -1;
    } else {
        const char *root = records_root(&arena);
        rc = history_read(root, request->job, request->name, history_offset_of(root, request),
                          RPC_CHUNK_BYTES, out, err);
    }
    arena_free(&arena);
    return rc;
}

int job_files_read_from(struct session *session, const char *job, const char *name, uint64_t offset,
                        struct buf *out, struct err *err)
{
    Pb__ReadHistory request = PB__READ_HISTORY__INIT;
    request.job = (char *)job;
    request.name = (char *)name;
    for (request.offset = offset;;) {
        size_t before = out->size;
        if (read_piece(session, &request, out, err) < 0)
            return -1;
        if (out->size == before)
            return 0;
        request.offset += out->size - before;
    }
}

int job_files_read_end(struct session *session, const char *job, const char *name, size_t size,
                       struct buf *out, struct err *err)
{
    Pb__ReadHistory request = PB__READ_HISTORY__INIT;
    request.job = (char *)job;
    request.name = (char *)name;
    request.has_most_from_end = true;
    request.most_from_end = size;
    return read_piece(session, &request, out, err);
}

int job_files_read(struct session *session, const char *job, const char *name, struct buf *out,
                   struct err *err)
{
    size_t start = out->size;
    if (job_files_read_from(session, job, name, 0, out, err) < 0)
        return -1;
    return session->master ? 0
                           : cipher_if_staged(job, name, out, start, false, &session->arena, err);
}

static void *read_recorded(struct session *session, const char *job, const char *name,
                           const ProtobufCMessageDescriptor *descriptor, struct arena *arena,
                           struct err *err)
{
    struct buf packed = { 0 };
    void *message = job_files_read(session, job, name, &packed, err) < 0
                        ? NULL
                        : message_unpack(arena, descriptor, buf_slice(&packed), err);
    buf_free(&packed);
    return message;
}

Pb__JobStatus *job_files_status(struct session *session, const char *job, struct err *err)
{
    if (session->master) {
        Pb__GetJob request = PB__GET_JOB__INIT;
        request.job = (char *)job;
        return call(session, &request.base, &pb__job_status__descriptor, &session->arena, err);
    }
    Pb__JobStatus *status =
        read_recorded(session, job, STATUS_FILE, &pb__job_status__descriptor, &session->arena, err);
    if (!status && (err->kind == ERR_NOT_FOUND || err->kind == ERR_INVALID))
        err_format(err, ERR_NOT_FOUND,
                   "no master is named, and %s is not among the last %d failures on a private "
                   "cluster; give --master HOST:PORT or set WEFT_MASTER",
                   job, RECORDS_KEPT);
    return status;
}

Pb__JobSettings *job_files_settings(struct session *session, const char *job, struct err *err)
{
    Pb__GetSettings request = PB__GET_SETTINGS__INIT;
    request.job = (char *)job;
    const ProtobufCMessageDescriptor *reply = &pb__job_settings__descriptor;
    return session->master
               ? call(session, &request.base, reply, &session->arena, err)
               : read_recorded(session, job, SETTINGS_FILE, reply, &session->arena, err);
}

static Pb__Timeline *timeline_piece(struct session *session, const char *job, uint64_t cursor,
                                    struct arena *arena, struct err *err)
{
    Pb__GetTimeline request = PB__GET_TIMELINE__INIT;
    request.job = (char *)job;
    request.cursor = cursor;
    const ProtobufCMessageDescriptor *reply = &pb__timeline__descriptor;
    if (session->master)
        return call(session, &request.base, reply, arena, err);
    return read_recorded(session, job, arena_printf(arena, TIMELINE_FILE, cursor), reply, arena,
                         err);
}

int job_files_timeline(struct session *session, const char *job, uint64_t cursor,
                       timeline_visit_fn *visit, void *context, struct err *err)
{
    int rc = 0;
    for (bool more = true; more;) {
        struct arena arena = { 0 };
        const Pb__Timeline *piece = timeline_piece(session, job, cursor, &arena, err);
        rc = piece ? visit(context, piece, cursor, err) : -1;
        more = rc == 0 && piece->more;
        cursor = more ? piece->cursor : 0;
        arena_free(&arena);
    }
    return rc;
}

char **job_files_list(struct session *session, const char *job, struct err *err)
{
    struct arena *arena = &session->arena;
    if (!session->master)
        return history_list(records_root(arena), job, arena);
    Pb__ListHistory request = PB__LIST_HISTORY__INIT;
    request.job = (char *)job;
    const Pb__HistoryList *list =
        call(session, &request.base, &pb__history_list__descriptor, arena, err);
    if (!list)
        return NULL;
    char **names = arena_array(arena, char *, list->n_names + 1);
    for (size_t i = 0; i < list->n_names; i++)
        names[i] = list->names[i];
    return names;
}

static bool is_listed_failure(const Pb__JobReport *report, const char *attempt)
{
    for (size_t i = 0; report && i < report->n_failures; i++)
        if (strcmp(report->failures[i]->attempt, attempt) == 0)
            return true;
    return false;
}

struct recorder {
    struct session *session;
    const char *root, *job;
};

static int record_message(const struct recorder *to, const char *name,
                          const ProtobufCMessage *message, struct err *err)
{
    struct buf packed = { 0 };
    message_pack(message, &packed);
    int rc = history_write(to->root, to->job, name, 0, buf_slice(&packed), err);
    buf_free(&packed);
    return rc;
}

static int record_piece(void *context, const Pb__Timeline *piece, uint64_t cursor, struct err *err)
{
    const struct recorder *to = context;
    return record_message(to, arena_printf(&to->session->arena, TIMELINE_FILE, cursor),
                          &piece->base, err);
}

static int record_for_report(struct recorder *to, struct err *err)
{
    const Pb__JobSettings *settings = job_files_settings(to->session, to->job, err);
    if (!settings || record_message(to, SETTINGS_FILE, &settings->base, err) < 0)
        return -1;
    return job_files_timeline(to->session, to->job, 0, record_piece, to, err);
}

int job_files_record_failure(struct session *session, const Pb__JobStatus *status, struct err *err)
{
    const char *root = records_root(&session->arena), *job = status->record->submission->job;
    const Pb__JobReport *report = status->record->report;
    char **names = job_files_list(session, job, err);
    if (!names || dir_remove(arena_printf(&session->arena, "%s/%s", root, job), err) < 0)
        return -1;
    struct buf file = { 0 };
    int rc = 0;
    for (; rc == 0 && *names; names++, file.size = 0) {
        bool is_log = text_starts_with(*names, LOG_PREFIX);
        if (is_log ? !is_listed_failure(report, *names) : !digest_text_is_valid(*names))
            continue;
        rc = job_files_read(session, job, *names, &file, err);
        if (rc == 0)
            rc = cipher_if_staged(job, *names, &file, 0, true, &session->arena, err);
        size_t kept = is_log ? min_u64(file.size, MOST_LOG_BYTES / report->n_failures) : file.size;
        if (rc == 0)
            rc = history_write(root, job, *names, 0, slice_from(buf_slice(&file), file.size - kept),
                               err);
    }
    struct recorder recorder = { session, root, job };
    struct err ignored; /* replay needs none of it, and --report says what is missing */
    (void)record_for_report(&recorder, &ignored);
    if (rc == 0)
        rc = record_message(&recorder, STATUS_FILE, &status->base, err);
    buf_free(&file);
    history_prune(root, RECORDS_KEPT);
    return rc;
}
