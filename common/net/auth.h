/* Who may call. Everything derives from the cluster's one random secret.
 *
 * A token is a claim, and its MAC under the secret:
 *   ROLE.SUBJECT.MAC              made by a holder of the secret, for itself or for a job
 *   ROLE.NAME.SERIAL.KEY.MAC      issued by the master, which can revoke it. KEY is the master's
 *                                 public key, so that its holder needs nothing else. */
#pragma once

#include "base/err.h"
#include "net/digest.h"
#include "net/tls.h"

#define TOKEN_SUBJECT_MAX 64

/* Bits, so that a set of roles is their union. */
enum role {
    ROLE_OPERATOR = 1,
    ROLE_WORKER = 2,
    ROLE_JOB = 4, /* the subject is the job's id */
    ROLE_MONITOR = 8,
    ROLE_USER = 16,
};

/* Those that `weft token create` gives out. */
#define ROLES_ISSUED (ROLE_OPERATOR | ROLE_WORKER | ROLE_MONITOR | ROLE_USER)

struct secret {
    char text[257];
};

struct token {
    char text[32 + TOKEN_SUBJECT_MAX + 2 * sizeof(struct digest_text)];
};

struct caller {
    enum role role;
    char subject[TOKEN_SUBJECT_MAX + 1];
    uint64_t serial; /* 0 unless the master issued the token */
};

/* All that a client or worker needs in order to call the master. */
struct credential {
    struct token token;
    struct caller holder;
    struct public_key master_key;
};

const char *role_name(enum role role);
/* 0 for an unknown name. */
enum role role_of_name(const char *name);

struct secret secret_generate(void);
/* Refuses a file that holds a token. */
int secret_load(struct secret *secret, const char *path, struct err *err);

/* Leaves the key out for a master on a Unix socket, where it has no use. */
struct credential credential_of_secret(const struct secret *secret, enum role role,
                                       const char *master_address);
/* From a file that holds a token, or the secret, which then acts in `role`. */
int credential_load(struct credential *credential, const char *path, enum role role,
                    const char *master_address, struct err *err);

/* Letters, digits and "_-@", up to TOKEN_SUBJECT_MAX of them. */
bool token_subject_is_valid(const char *subject);
int token_name_check(const char *name, struct err *err);
struct token token_make(const struct secret *secret, enum role role, const char *subject);
struct token token_issue(const struct secret *secret, const struct caller *holder);
/* Reads who a token claims to be for, and checks nothing else. */
bool token_parse(const char *token, struct caller *caller);
/* Checks the MAC. Only the master knows whether the token has been revoked. */
bool token_verify(const struct secret *secret, const char *token, struct caller *caller);
/* Takes the same time wherever they differ. */
bool token_equal(const char *a, const char *b);
/* The one answer to a token that proves nothing. Returns -1. */
int token_refuse(struct err *err);
