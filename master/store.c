#include <stdarg.h>
#include <sys/stat.h>

#include "base/message.h"
#include "master/store_internal.h"

#define BUSY_PATIENCE_MS 5000          /* with another program's lock */
#define LEAST_BYTES 512                /* of a database: one page */
#define MOST_CHECKED_BYTES (256 * MIB) /* reading a larger one would keep the cluster waiting */
#define RESTORE "restore a backup, or move the state directory away to start with no jobs or tokens"

static const char setup[] =
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
    "PRAGMA temp_store = MEMORY;"          /* there may be no /tmp */
    "PRAGMA journal_size_limit = 8388608"; /* the log grows for as long as a backup reads */

/* Step i takes the format from version i to i + 1. Never change one that was released. */
static const char *const migrations[] = {
    "CREATE TABLE starts (started_ms INTEGER PRIMARY KEY);"
    "CREATE TABLE jobs (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "                   record BLOB NOT NULL);"                          /* a JobRecord */
    "CREATE TABLE tokens (name TEXT PRIMARY KEY, record BLOB NOT NULL);" /* a TokenRecord */
    "CREATE TABLE ended (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, user TEXT,"
    "                    queue TEXT, name TEXT, state INTEGER, submitted_ms INTEGER,"
    "                    ended_ms INTEGER, owner TEXT, bytes INTEGER, brief BLOB);"
    "CREATE INDEX ended_by_owner ON ended (owner) WHERE owner IS NOT NULL;",
};

/* sqlite3_system_errno() misses a commit that fails to write, which only the log's file knows. */
static int system_errno(sqlite3 *db)
{
    int cause = sqlite3_system_errno(db);
    sqlite3_file *log = NULL;
    if (!cause &&
        sqlite3_file_control(db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log) == SQLITE_OK && log &&
        log->pMethods)
        (void)log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &cause);
    return cause;
}

static int failure(const struct store *store, struct err *err)
{
    const char *said = sqlite3_errmsg(store->db);
    switch (sqlite3_errcode(store->db)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return err_set(err, ERR_CORRUPT, "master state: %s; " RESTORE, said);
    case SQLITE_FULL:
        return err_set(err, ERR_NO_SPACE, "master state: its disk is full");
    case SQLITE_BUSY:
        return err_set(err, ERR_IO, "master state: another program has kept it locked for %d s",
                       BUSY_PATIENCE_MS / 1000);
    case SQLITE_READONLY:
        return err_set(err, ERR_IO,
                       "master state: %s; the master's user must own its directory "
                       "and every file there",
                       said);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN: {
        int cause = system_errno(store->db);
        return err_set(err, ERR_IO, "master state: %s%s%s", said, cause ? ": " : "",
                       cause ? strerror(cause) : "");
    }
    default:
        return err_set(err, ERR_IO, "master state: %s", said);
    }
}

int store_run(struct store *store, const char *sql, int64_t *number, struct err *err)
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

static int bind_next(sqlite3_stmt *statement, int index, char type, va_list *args)
{
    if (type == 's')
        return sqlite3_bind_text(statement, index, va_arg(*args, const char *), -1, NULL);
    if (type == 'u')
        return sqlite3_bind_int64(statement, index, (int64_t)va_arg(*args, uint64_t));
    struct buf packed = { 0 };
    message_pack(va_arg(*args, const ProtobufCMessage *), &packed);
    return sqlite3_bind_blob64(statement, index, packed.data, packed.size, free);
}

sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...)
{
    sqlite3_stmt *statement;
    va_list args;
    va_start(args, types);
    int rc = sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL);
    for (int i = 0; rc == SQLITE_OK && types[i]; i++)
        rc = bind_next(statement, i + 1, types[i], &args);
    va_end(args);
    if (rc == SQLITE_OK)
        return statement;
    (void)sqlite3_finalize(statement);
    return NULL;
}

int store_finish(struct store *store, sqlite3_stmt *statement, struct err *err)
{
    return statement && sqlite3_finalize(statement) == SQLITE_OK ? 0 : failure(store, err);
}

int store_execute(struct store *store, sqlite3_stmt *statement, struct err *err)
{
    (void)sqlite3_step(statement);
    return store_finish(store, statement, err);
}

struct slice store_bytes(sqlite3_stmt *statement, int column)
{
    const char *data = sqlite3_column_blob(statement, column);
    return data ? (struct slice){ data, (size_t)sqlite3_column_bytes(statement, column) }
                : SLICE_EMPTY;
}

const char *store_text(sqlite3_stmt *statement, int column)
{
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

int store_load_messages(struct store *store, sqlite3_stmt *select,
                        const ProtobufCMessageDescriptor *descriptor, record_fn *take,
                        void *context, struct err *err)
{
    int rc = 0;
    while (rc == 0 && sqlite3_step(select) == SQLITE_ROW) {
        struct arena arena = { 0 };
        const void *record = message_unpack(&arena, descriptor, store_bytes(select, 0), err);
        if (record)
            take(context, record);
        else
            rc = err_wrap(err, "master state: %s", store_text(select, 1));
        arena_free(&arena);
    }
    return store_finish(store, select, err) < 0 ? -1 : rc;
}

static int refuse_as_empty(struct err *err)
{
    return err_set(err, ERR_CORRUPT,
                   "it is missing or empty, though a master has run here; " RESTORE);
}

/* Otherwise damage would show only when a job came upon it, and writes could spread it. */
static int check_pages(struct store *store, struct err *err)
{
    int64_t is_sound = 0;
    if (store_run(store, "SELECT quick_check = 'ok' FROM pragma_quick_check LIMIT 1", &is_sound,
                  err) < 0)
        return -1;
    return is_sound ? 0 : err_set(err, ERR_CORRUPT, "it is damaged; " RESTORE);
}

static int migrate(struct store *store, size_t version, struct err *err)
{
    int rc = 0;
    for (size_t step = version; rc == 0 && step < COUNT_OF(migrations); step++) {
        char *sql =
            xasprintf("BEGIN; %s PRAGMA user_version = %zu; COMMIT", migrations[step], step + 1);
        rc = store_run(store, sql, NULL, err);
        free(sql);
    }
    return rc;
}

static void checkpoint_on_close(struct store *store, bool should)
{
    (void)sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !should, NULL);
}

static int prepare(struct store *store, const char *path, bool may_be_new, struct err *err)
{
    struct stat file;
    uint64_t size = stat(path, &file) == 0 ? (uint64_t)file.st_size : 0;
    if (size < LEAST_BYTES && !may_be_new) /* SQLite would delete its log, and start afresh */
        return refuse_as_empty(err);
    if (sqlite3_open(path, &store->db) != SQLITE_OK)
        return failure(store, err);
    checkpoint_on_close(store, false);
    (void)sqlite3_busy_timeout(store->db, BUSY_PATIENCE_MS);
    int64_t version = 0;
    if (store_run(store, "PRAGMA user_version", &version, err) < 0)
        return -1;
    if (version == 0 && !may_be_new)
        return refuse_as_empty(err);
    if (version < 0 || version > (int64_t)COUNT_OF(migrations))
        return err_set(err, ERR_INVALID,
                       "it has format %d and this weft reads up to %zu; use a newer weft",
                       (int)version, COUNT_OF(migrations));
    if ((version && size <= MOST_CHECKED_BYTES && check_pages(store, err) < 0) ||
        store_run(store, setup, NULL, err) < 0 || migrate(store, (size_t)version, err) < 0)
        return -1;
    checkpoint_on_close(store, true);
    return 0;
}

static struct store *open_at(const char *path, bool may_be_new, struct err *err)
{
    struct store *store = xcalloc(1, sizeof *store);
    if (prepare(store, path, may_be_new, err) == 0)
        return store;
    err_prefix(err, "%s", path);
    store_close(store);
    return NULL;
}

struct store *store_open(const char *path, struct err *err)
{
    return open_at(path, true, err);
}

struct store *store_reopen(const char *path, struct err *err)
{
    return open_at(path, false, err);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    (void)sqlite3_close(store->db);
    free(store);
}

int store_record_start(struct store *store, uint64_t *started_ms, struct err *err)
{
    char *sql = xasprintf("INSERT INTO starts SELECT max(%lld, ifnull(max(started_ms), 0) + 1000) "
                          "FROM starts; SELECT max(started_ms) FROM starts",
                          (long long)*started_ms);
    int64_t recorded = 0;
    int rc = store_run(store, sql, &recorded, err);
    free(sql);
    *started_ms = (uint64_t)recorded;
    return rc;
}

int store_save_token(struct store *store, const Pb__TokenRecord *record, struct err *err)
{
    return store_execute(
        store, store_query(store, "REPLACE INTO tokens VALUES (?, ?)", "sm", record->name, record),
        err);
}

int store_load_tokens(struct store *store, record_fn *take, void *context, struct err *err)
{
    sqlite3_stmt *select = store_query(store, "SELECT record, name FROM tokens ORDER BY name", "");
    return store_load_messages(store, select, &pb__token_record__descriptor, take, context, err);
}
