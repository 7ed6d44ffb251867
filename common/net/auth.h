/* Who may call. Everything derives from the cluster's one random secret.
 * A token is "ROLE.SUBJECT.MAC", so a holder of the secret can check it with no stored state. */
#pragma once

#include "base/err.h"
#include "net/digest.h"

#define TOKEN_SUBJECT_MAX 64

/* Bits, so that a set of roles is their union. */
enum role {
    ROLE_OPERATOR = 1,
    ROLE_WORKER = 2,
    ROLE_JOB = 4, /* the subject is the job's id */
    ROLE_MONITOR = 8,
};

struct secret {
    char text[257];
};

struct token {
    char text[16 + TOKEN_SUBJECT_MAX + sizeof(struct digest_text)];
};

struct caller {
    enum role role;
    char subject[TOKEN_SUBJECT_MAX + 1];
};

struct secret secret_generate(void);
int secret_load(struct secret *secret, const char *path, struct err *err);

/* Letters, digits and "_-@", up to TOKEN_SUBJECT_MAX of them. */
bool token_subject_is_valid(const char *subject);
struct token token_make(const struct secret *secret, enum role role, const char *subject);
bool token_verify(const struct secret *secret, const char *token, struct caller *caller);
/* Takes the same time wherever they differ. */
bool token_equal(const char *a, const char *b);
