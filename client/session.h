/* What a command knows about its cluster. Flags beat the environment, which beats the settings
 * file. */
#pragma once

#include "base/settings.h"
#include "client/options.h"
#include "net/auth.h"
#include "net/rpc_client.h"

#define DEFAULT_MASTER "127.0.0.1:8032"

/* Zeroed, it is ready for session_start(). */
struct session {
    text_list operands;
    struct settings settings;  /* those of the settings file */
    const char *master;        /* NULL if none is named */
    const char *master_source; /* where that came from, for messages */
    const char *secret_file;
    const char *conf;
    struct arena arena;

    struct credential credential;
    struct rpc_peer peer;
    struct rpc_client *client;
};

/* Parses the command line, with --master, --secret-file and --conf added to its options. */
int session_start(struct session *session, struct command_line line, char **arguments,
                  struct err *err);
/* options_first_operand(), for the same command line. */
const char *session_first_operand(struct session *session, struct command_line line,
                                  char **arguments);
/* For the master, which no token can stand in for. */
/* A path from the settings file, which it is relative to; or NULL. */
const char *session_file_setting(struct session *session, enum setting_id id);
int session_load_secret(struct session *session, struct secret *secret, struct err *err);
/* Fills in `credential`, for the named master. If the file holds the secret, that acts in `role`.
 */
int session_load_credential(struct session *session, enum role role, struct err *err);
/* Fails if no master is named. */
int session_need_master(const struct session *session, struct err *err);
/* Prepares calls to the master. Loads the credential unless one is already set. */
int session_connect(struct session *session, struct err *err);
void session_free(struct session *session);

/* rpc_call(), with errors that say which master it was and where its address came from.
 * A NULL `reply` stands for an empty one. */
void *session_call(struct session *session, const ProtobufCMessage *request,
                   const ProtobufCMessageDescriptor *reply, struct arena *arena, struct err *err);
