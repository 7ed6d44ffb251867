/* A job's directory: its size, its settings and, if it failed, its staged files. */
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/bundle.h"
#include "base/file.h"
#include "base/job_status.h"
#include "master/shell.h"
#include "monitor/masking.h"
#include "proto/history.pb-c.h"
#include "storage/history.h"

#define LEAST_FREE_BYTES (256 * MIB) /* history must not crowd out the master's state */
#define BLOCK_BYTES (4 * KIB)
/* One job may fill an eighth of history, and another eighth with what is vital to explaining it. */
#define SHARES_OF_HISTORY 8
#define MOST_SETTINGS_BYTES (256 * KIB) /* masking seeks each secret in each of them */

static uint64_t on_disk(uint64_t size)
{
    return divide_up(size, BLOCK_BYTES) * BLOCK_BYTES;
}

uint64_t master_free_bytes(const struct master *master)
{
    struct statvfs disk;
    return statvfs(master->options->state_dir, &disk) < 0 ? 0
                                                          : (uint64_t)disk.f_bavail * disk.f_frsize;
}

uint64_t history_file_size(const struct master *master, const char *job, const char *name)
{
    return history_size(master->history.dir, job, name);
}

struct trail *trail_find(const struct master *master, const char *job)
{
    VEC_EACH (trail, &master->history.trails)
        if (strcmp((*trail)->job.text, job) == 0)
            return *trail;
    return NULL;
}

struct trail *trail_of(struct master *master, const char *job)
{
    struct trail *trail = trail_find(master, job);
    if (trail)
        return trail;
    trail = xcalloc(1, sizeof *trail);
    (void)snprintf(trail->job.text, sizeof trail->job.text, "%s", job);
    vec_push(&master->history.trails, trail);
    trail->bytes = BLOCK_BYTES;
    char **names = history_list(master->history.dir, job, &trail->arena);
    for (char **name = names; *name; name++)
        trail->bytes += on_disk(history_file_size(master, job, *name));
    if (*names)
        timeline_recover(master, trail);
    return trail;
}

static int check_room(const struct master *master, const struct trail *trail, uint64_t more,
                      bool is_vital, struct err *err)
{
    uint64_t share = master->history.limits.bytes / SHARES_OF_HISTORY;
    if (trail->bytes + more > (is_vital ? 2 * share : share))
        return err_set(err, ERR_NO_SPACE, "%s has used up its share of weft.history.bytes",
                       trail->job.text);
    if (master_free_bytes(master) < LEAST_FREE_BYTES)
        return err_set(err, ERR_NO_SPACE, "the master's disk is nearly full");
    return 0;
}

/* NULL for a file that is on the disk. */
static struct buf *held_file(const struct master *master, struct trail *trail, const char *name)
{
    return master->store || !trail            ? NULL
           : strcmp(name, TIMELINE_FILE) == 0 ? &trail->timeline
           : strcmp(name, SETTINGS_FILE) == 0 ? &trail->settings
                                              : NULL;
}

void trail_read(const struct master *master, const char *job, const char *name, uint64_t offset,
                size_t limit, struct buf *out)
{
    const struct buf *held = held_file(master, trail_find(master, job), name);
    struct err none;
    if (!held)
        (void)history_read(master->history.dir, job, name, offset, limit, out, &none);
    else if (offset < held->size)
        buf_append(out, (struct slice){ held->data + offset, min_u64(limit, held->size - offset) });
}

int trail_write(const struct master *master, struct trail *trail, const char *name, uint64_t offset,
                struct slice bytes, bool is_vital, struct err *err)
{
    struct buf *held = held_file(master, trail, name);
    if (held) {
        buf_append(held, bytes);
        return 0;
    }
    uint64_t more = on_disk(offset + bytes.size) - on_disk(offset);
    if (check_room(master, trail, more, is_vital, err) < 0 ||
        history_write(master->history.dir, trail->job.text, name, offset, bytes, err) < 0)
        return -1;
    trail->bytes += more;
    return 0;
}

static const char *staged_path(const struct master *master, const char *job, const char *sha256,
                               struct arena *arena)
{
    return arena_printf(arena, "%s/%s/%s", master->staging.root, job, sha256);
}

static size_t settings_size(const Pb__JobSpec *spec)
{
    Pb__JobSettings given = PB__JOB_SETTINGS__INIT;
    given.program = spec->output; /* which is searched for secrets too */
    given.settings = spec->settings;
    given.n_settings = spec->n_settings;
    given.options = spec->options;
    given.n_options = spec->n_options;
    return pb__job_settings__get_packed_size(&given);
}

/* Leaves the spec's bytes in `packed`, or none if they cannot be read. */
static Pb__JobSettings *staged_settings(const struct master *master, const Pb__Submission *job,
                                        struct buf *packed, struct arena *arena, struct err *err)
{
    struct arena scratch = { 0 };
    const Pb__JobSpec *spec =
        file_read(staged_path(master, job->job, job->spec->sha256, &scratch), GIB, packed, err) < 0
            ? NULL
            : message_unpack(&scratch, &pb__job_spec__descriptor, buf_slice(packed), err);
    Pb__JobSettings *settings =
        spec && settings_size(spec) <= MOST_SETTINGS_BYTES ? masked_settings(spec, arena) : NULL;
    packed->size = spec ? packed->size : 0;
    arena_free(&scratch);
    return settings;
}

/* Replay says so if a file is missing. */
static void keep_for_replay(const struct master *master, struct trail *trail,
                            const Pb__Submission *job, struct buf *spec, struct arena *arena)
{
    struct err ignored;
    history_cipher(master->options->secret.text, job->job, job->spec->sha256, 0, spec->data,
                   spec->size);
    if (trail_write(master, trail, job->spec->sha256, 0, buf_slice(spec), true, &ignored) < 0)
        return;
    uint64_t room = HISTORY_MOST_STAGED_BYTES;
    for (struct bundle bundle = { 0 }; bundle_next(job, &bundle);) {
        const char *to =
            history_path(master->history.dir, job->job, bundle.sha256, arena, &ignored);
        if (to && bundle.size <= room &&
            check_room(master, trail, bundle.size, true, &ignored) == 0 &&
            link(staged_path(master, job->job, bundle.sha256, arena), to) == 0) {
            room -= bundle.size;
            trail->bytes += on_disk(bundle.size);
        }
    }
}

uint64_t history_close_job(struct master *master, const Pb__JobRecord *record)
{
    const Pb__Submission *job = record->submission;
    struct trail *trail = trail_of(master, job->job);
    timeline_interrupt(master, trail);

    struct buf spec = { 0 }, packed = { 0 };
    struct err ignored; /* a job ends all the same */
    const Pb__JobSettings *settings = staged_settings(master, job, &spec, &trail->arena, &ignored);
    if (settings) {
        message_pack(&settings->base, &packed);
        (void)trail_write(master, trail, SETTINGS_FILE, 0, buf_slice(&packed), true, &ignored);
    }
    if (spec.size && record->state == PB__JOB_STATE__FAILED)
        keep_for_replay(master, trail, job, &spec, &trail->arena);
    buf_free(&spec);
    buf_free(&packed);

    uint64_t bytes = trail->bytes;
    if (!master->store)
        return bytes;
    vec_remove_item(&master->history.trails, trail);
    arena_free(&trail->arena);
    free(trail);
    return bytes;
}

Pb__JobSettings *history_settings(const struct master *master, const Pb__JobRecord *record,
                                  struct arena *arena, struct err *err)
{
    const char *job = record->submission->job;
    struct buf packed = { 0 };
    Pb__JobSettings *settings = NULL;
    if (job_state_is_final(record->state)) {
        trail_read(master, job, SETTINGS_FILE, 0, RPC_MAX_REQUEST_BYTES, &packed);
        settings = message_unpack(arena, &pb__job_settings__descriptor, buf_slice(&packed), err);
    } else {
        settings = staged_settings(master, record->submission, &packed, arena, err);
    }
    if (!settings)
        err_format(err, ERR_NOT_FOUND, "the settings of %s could not be kept", job);
    buf_free(&packed);
    return settings;
}

void on_get_settings(struct rpc_call *call)
{
    const struct cluster_job *job = job_for(call, ((const Pb__GetSettings *)call->request)->job);
    if (!job)
        return;
    struct err err;
    const Pb__JobSettings *settings =
        history_settings(call->owner, job->record, &call->arena, &err);
    if (settings)
        rpc_reply(call, &settings->base);
    else
        rpc_fail(call, &err);
}

void on_list_history(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__ListHistory *request = call->request;
    Pb__HistoryList reply = PB__HISTORY_LIST__INIT;
    reply.names = history_list(master->history.dir, request->job, &call->arena);
    while (reply.names[reply.n_names])
        reply.n_names++;
    rpc_reply(call, &reply.base);
}

void on_read_history(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__ReadHistory *request = call->request;
    const struct cluster_job *job = job_for(call, request->job);
    if (!job)
        return;
    const Pb__Submission *submission = job->record->submission;
    uint64_t offset = history_offset_of(master->history.dir, request);
    struct buf piece = { 0 };
    struct err err;
    int rc = text_starts_with(request->name, LOG_PREFIX) ||
                     caller_may_control_job(&call->caller, submission)
                 ? history_read(master->history.dir, request->job, request->name, offset,
                                RPC_CHUNK_BYTES, &piece, &err)
                 : err_set(&err, ERR_DENIED, "a monitor may read a job's logs, but not its files");
    if (strcmp(request->name, submission->spec->sha256) == 0)
        history_cipher(master->options->secret.text, request->job, request->name, offset,
                       piece.data, piece.size);
    reply_with_piece(call, rc, &piece, &err);
}
