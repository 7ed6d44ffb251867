/* What the store's files share. */
#pragma once

#include <sqlite3.h>

#include "base/arena.h"
#include "master/store.h"

struct store {
    sqlite3 *db;
};

/* Runs statements. If `number` is not NULL it gets the first column of the last row. */
int store_run(struct store *store, const char *sql, int64_t *number, struct err *err);

/* Each letter of `types` takes an argument for the next parameter: s for a string or NULL, u for a
 * uint64_t, m for a message. NULL, if it fails, is a statement with no rows that fails to finish.
 */
sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...);
/* Runs a statement that has not been stepped, and frees it. */
int store_execute(struct store *store, sqlite3_stmt *statement, struct err *err);
/* Frees a statement, and says whether its steps failed. */
int store_finish(struct store *store, sqlite3_stmt *statement, struct err *err);

struct slice store_bytes(sqlite3_stmt *statement, int column);
const char *store_text(sqlite3_stmt *statement, int column) NEVER_NULL;
/* Each row is a packed message, and then its name for errors. Finishes the statement. */
int store_load_messages(struct store *store, sqlite3_stmt *select,
                        const ProtobufCMessageDescriptor *descriptor, record_fn *take,
                        void *context, struct err *err);
