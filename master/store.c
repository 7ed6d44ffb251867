#include "master/store.h"

#include <sqlite3.h>

#include "base/message.h"

/* Step i takes the format from version i to i + 1. Never change one that was released. */
static const char *const migrations[] = {
    "CREATE TABLE starts (started_ms INTEGER PRIMARY KEY);"
    "CREATE TABLE jobs (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "                   record BLOB NOT NULL);",                          /* a JobRecord */
    "CREATE TABLE tokens (name TEXT PRIMARY KEY, record BLOB NOT NULL);", /* a TokenRecord */
};

struct store {
    sqlite3 *db;
    sqlite3_stmt *save_job;
};

static int failure(const struct store *store, struct err *err)
{
    return err_set(err, ERR_IO, "master state: %s", sqlite3_errmsg(store->db));
}

/* Runs statements. If `number` is not NULL it gets the first column of the last row. */
static int run(struct store *store, const char *sql, int64_t *number, struct err *err)
{
    while (*sql) {
        sqlite3_stmt *statement;
        if (sqlite3_prepare_v2(store->db, sql, -1, &statement, &sql) != SQLITE_OK)
            return failure(store, err);
        while (sqlite3_step(statement) == SQLITE_ROW)
            if (number)
                *number = sqlite3_column_int64(statement, 0);
        if (sqlite3_finalize(statement) != SQLITE_OK)
            return failure(store, err);
    }
    return 0;
}

static int migrate(struct store *store, struct err *err)
{
    int64_t version = 0;
    if (run(store, "PRAGMA user_version", &version, err) < 0)
        return -1;
    if (version < 0 || version > (int64_t)COUNT_OF(migrations))
        return err_set(err, ERR_INVALID,
                       "it has format %d and this weft reads up to %zu; use a newer weft",
                       (int)version, COUNT_OF(migrations));
    int rc = run(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", NULL, err);
    for (size_t step = (size_t)version; rc == 0 && step < COUNT_OF(migrations); step++) {
        char *sql =
            xasprintf("BEGIN; %s PRAGMA user_version = %zu; COMMIT", migrations[step], step + 1);
        rc = run(store, sql, NULL, err);
        free(sql);
    }
    return rc;
}

struct store *store_open(const char *path, struct err *err)
{
    static const char save_job[] = "INSERT INTO jobs (id, record) VALUES (?1, ?2)"
                                   "ON CONFLICT (id) DO UPDATE SET record = ?2";
    struct store *store = xcalloc(1, sizeof *store);
    int rc =
        sqlite3_open(path, &store->db) == SQLITE_OK ? migrate(store, err) : failure(store, err);
    if (rc == 0 && sqlite3_prepare_v2(store->db, save_job, -1, &store->save_job, NULL) != SQLITE_OK)
        rc = failure(store, err);
    if (rc == 0)
        return store;
    err_prefix(err, "%s", path);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    (void)sqlite3_finalize(store->save_job);
    (void)sqlite3_close(store->db);
    free(store);
}

int store_record_start(struct store *store, uint64_t *started_ms, struct err *err)
{
    char *sql = xasprintf("INSERT INTO starts SELECT max(%lld, ifnull(max(started_ms), 0) + 1000) "
                          "FROM starts RETURNING started_ms",
                          (long long)*started_ms);
    int64_t recorded = 0;
    int rc = run(store, sql, &recorded, err);
    free(sql);
    *started_ms = (uint64_t)recorded;
    return rc;
}

int store_save_job(struct store *store, const Pb__JobRecord *record, struct err *err)
{
    struct buf packed = { 0 };
    message_pack(&record->base, &packed);
    sqlite3_stmt *save = store->save_job;
    bool saved = sqlite3_bind_text(save, 1, record->submission->job, -1, NULL) == SQLITE_OK &&
                 sqlite3_bind_blob64(save, 2, packed.data, packed.size, NULL) == SQLITE_OK &&
                 sqlite3_step(save) == SQLITE_DONE;
    int rc = saved ? 0 : failure(store, err);
    (void)sqlite3_reset(save);
    (void)sqlite3_clear_bindings(save);
    buf_free(&packed);
    return rc;
}

int store_load_jobs(struct store *store, void (*take)(void *context, const Pb__JobRecord *record),
                    void *context, struct err *err)
{
    sqlite3_stmt *select;
    if (sqlite3_prepare_v2(store->db, "SELECT record, id FROM jobs ORDER BY position", -1, &select,
                           NULL) != SQLITE_OK)
        return failure(store, err);
    int rc = 0;
    while (rc == 0 && sqlite3_step(select) == SQLITE_ROW) {
        struct arena arena = { 0 };
        struct slice packed = { .data = sqlite3_column_blob(select, 0) };
        packed.size = (size_t)sqlite3_column_bytes(select, 0);
        const Pb__JobRecord *record =
            message_unpack(&arena, &pb__job_record__descriptor, packed, err);
        if (record)
            take(context, record);
        else
            rc = err_wrap(err, "master state: %s", sqlite3_column_text(select, 1));
        arena_free(&arena);
    }
    return sqlite3_finalize(select) != SQLITE_OK ? failure(store, err) : rc;
}

int store_save_token(struct store *store, const Pb__TokenRecord *record, struct err *err)
{
    struct buf packed = { 0 };
    message_pack(&record->base, &packed);
    sqlite3_stmt *save;
    bool saved = sqlite3_prepare_v2(store->db, "REPLACE INTO tokens VALUES (?1, ?2)", -1, &save,
                                    NULL) == SQLITE_OK &&
                 sqlite3_bind_text(save, 1, record->name, -1, NULL) == SQLITE_OK &&
                 sqlite3_bind_blob64(save, 2, packed.data, packed.size, NULL) == SQLITE_OK &&
                 sqlite3_step(save) == SQLITE_DONE;
    int rc = saved ? 0 : failure(store, err);
    (void)sqlite3_finalize(save);
    buf_free(&packed);
    return rc;
}

int store_load_tokens(struct store *store,
                      void (*take)(void *context, const Pb__TokenRecord *record), void *context,
                      struct err *err)
{
    sqlite3_stmt *select;
    if (sqlite3_prepare_v2(store->db, "SELECT record, name FROM tokens ORDER BY name", -1, &select,
                           NULL) != SQLITE_OK)
        return failure(store, err);
    struct arena arena = { 0 };
    int rc = 0;
    while (rc == 0 && sqlite3_step(select) == SQLITE_ROW) {
        struct slice packed = { .data = sqlite3_column_blob(select, 0) };
        packed.size = (size_t)sqlite3_column_bytes(select, 0);
        const Pb__TokenRecord *record =
            message_unpack(&arena, &pb__token_record__descriptor, packed, err);
        if (record)
            take(context, record);
        else
            rc = err_wrap(err, "master state: the token %s", sqlite3_column_text(select, 1));
    }
    arena_free(&arena);
    return sqlite3_finalize(select) != SQLITE_OK ? failure(store, err) : rc;
}
