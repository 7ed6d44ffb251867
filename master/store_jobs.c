/* Jobs in the store. `jobs` has every record; `ended` has what lists need of those that are over.
 */
#include "base/job_status.h"
#include "master/store_internal.h"

static uint64_t number_at(sqlite3_stmt *statement, int column)
{
    return (uint64_t)sqlite3_column_int64(statement, column);
}

struct job_facts job_facts_of(const Pb__JobRecord *record)
{
    const Pb__Submission *job = record->submission;
    return (struct job_facts){ job->job,        job->user,     job->queue,
                               job->name,       record->state, record->submitted_ms,
                               record->ended_ms };
}

int store_save_job(struct store *store, const Pb__JobRecord *record, struct err *err)
{
    return store_execute(store,
                         store_query(store,
                                     "INSERT INTO jobs (id, record) VALUES (?1, ?2)"
                                     "ON CONFLICT (id) DO UPDATE SET record = ?2",
                                     "sm", record->submission->job, record),
                         err);
}

static int end_transaction(struct store *store, int rc, struct err *err)
{
    struct err ignored;
    if (rc == 0 && store_run(store, "COMMIT", NULL, err) == 0)
        return 0;
    (void)store_run(store, "ROLLBACK", NULL, &ignored); /* SQLite may have done so itself */
    if (!sqlite3_get_autocommit(store->db))
        abort(); /* later writes would join this transaction, and seem to be stored */
    return -1;
}

int store_end_job(struct store *store, const Pb__JobRecord *record, uint64_t file_bytes,
                  struct store_extent *extent, struct err *err)
{
    struct arena arena = { 0 };
    const Pb__Submission *job = record->submission;
    const Pb__JobRecord *brief = job_record_brief(record, &arena);
    uint64_t bytes = file_bytes + pb__job_record__get_packed_size(record) +
                     pb__job_record__get_packed_size(brief);
    int rc = store_run(store, "BEGIN", NULL, err);
    if (rc == 0)
        rc = store_save_job(store, record, err);
    if (rc == 0)
        rc = store_execute(
            store,
            store_query(store, "INSERT INTO ended VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                        "ssssuuusum", job->job, job->user, job->queue, job->name,
                        (uint64_t)record->state, record->submitted_ms, record->ended_ms,
                        job->account && job->account->named ? job->user : NULL, bytes, brief),
            err);
    arena_free(&arena);
    if (end_transaction(store, rc, err) < 0)
        return -1;
    if (!extent->jobs++)
        extent->oldest_ms = record->ended_ms;
    extent->bytes += bytes;
    return 0;
}

int store_load_active_jobs(struct store *store, record_fn *take, void *context, struct err *err)
{
    sqlite3_stmt *select =
        store_query(store,
                    "SELECT record, id FROM jobs WHERE id IN"
                    " (SELECT id FROM jobs EXCEPT SELECT id FROM ended) ORDER BY position",
                    "");
    return store_load_messages(store, select, &pb__job_record__descriptor, take, context, err);
}

int store_load_job(struct store *store, const char *id, record_fn *take, void *context,
                   struct err *err)
{
    sqlite3_stmt *select = store_query(store, "SELECT record, id FROM jobs WHERE id = ?", "s", id);
    return store_load_messages(store, select, &pb__job_record__descriptor, take, context, err);
}

bool store_lacks_job(struct store *store, const char *id)
{
    sqlite3_stmt *select = store_query(store, "SELECT 1 FROM jobs WHERE id = ?", "s", id);
    bool lacks = sqlite3_step(select) == SQLITE_DONE;
    (void)sqlite3_finalize(select);
    return lacks;
}

int store_measure(struct store *store, struct store_extent *extent, struct err *err)
{
    sqlite3_stmt *select =
        store_query(store, "SELECT count(*), sum(bytes), min(ended_ms) FROM ended", "");
    if (sqlite3_step(select) == SQLITE_ROW)
        *extent = (struct store_extent){ number_at(select, 0), number_at(select, 1),
                                         number_at(select, 2) };
    return store_finish(store, select, err);
}

#define FACTS "SELECT id, user, queue, name, state, submitted_ms, ended_ms, brief FROM ended "

int store_scan_ended(struct store *store, const char *owner, ended_job_fn *visit, void *context,
                     struct err *err)
{
    sqlite3_stmt *select =
        owner ? store_query(store, FACTS "WHERE owner = ? ORDER BY position DESC", "s", owner)
              : store_query(store, FACTS "ORDER BY position DESC", "");
    for (bool more = true; more && sqlite3_step(select) == SQLITE_ROW;) {
        struct job_facts facts = {
            store_text(select, 0),
            store_text(select, 1),
            store_text(select, 2),
            store_text(select, 3),
            (Pb__JobState)(number_at(select, 4) % JOB_STATES),
            number_at(select, 5),
            number_at(select, 6),
        };
        more = visit(context, &facts, store_bytes(select, 7));
    }
    return store_finish(store, select, err);
}

static int drop_through(struct store *store, uint64_t position, struct err *err)
{
    static const char *const deletions[] = {
        "DELETE FROM jobs WHERE id IN (SELECT id FROM ended WHERE position <= ?)",
        "DELETE FROM ended WHERE position <= ?",
    };
    int rc = store_run(store, "BEGIN", NULL, err);
    for (size_t i = 0; rc == 0 && i < COUNT_OF(deletions); i++)
        rc = store_execute(store, store_query(store, deletions[i], "u", position), err);
    return end_transaction(store, rc, err);
}

int store_drop_oldest(struct store *store, drop_job_fn *should_drop, void *context, struct err *err)
{
    sqlite3_stmt *select =
        store_query(store, "SELECT id, ended_ms, bytes, position FROM ended ORDER BY position", "");
    uint64_t last = 0;
    while (sqlite3_step(select) == SQLITE_ROW &&
           should_drop(context, store_text(select, 0), number_at(select, 1), number_at(select, 2)))
        last = number_at(select, 3);
    if (store_finish(store, select, err) < 0)
        return -1;
    /* A deletion that a power cut undoes is only made again, so it need not wait for the disk. */
    int rc = store_run(store, "PRAGMA synchronous = NORMAL", NULL, err);
    if (rc == 0)
        rc = drop_through(store, last, err);
    return store_run(store, "PRAGMA synchronous = FULL", NULL, err) < 0 ? -1 : rc;
}
