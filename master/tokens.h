/* The tokens that the master has issued. A name keeps its record once its token is revoked, and a
 * user with it the uid, so that no newcomer inherits that user's files. */
#pragma once

#include "base/vec.h"
#include "master/store.h"
#include "net/rpc_server.h"
#include "proto/access.pb-c.h"

struct master;

/* Zeroed, it is empty. */
struct tokens {
    VEC(Pb__TokenRecord *) records; /* sorted by name */
    struct arena arena;
};

int tokens_load(struct tokens *tokens, struct store *store, struct err *err);
/* The record of an issued token, or NULL if that has been revoked. */
const Pb__TokenRecord *tokens_find_live(const struct tokens *tokens, const struct caller *holder);
/* Ends the jobs of users whose tokens are revoked. */
void tokens_dismiss_revoked(struct master *master);

void on_create_token(struct rpc_call *call);
void on_list_tokens(struct rpc_call *call);
void on_revoke_token(struct rpc_call *call);
