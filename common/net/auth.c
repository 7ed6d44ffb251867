#include "net/auth.h"

#include <openssl/crypto.h>
#include <stdio.h>

#include "base/text.h"

#define SECRET_LEAST_SIZE 32
#define SUBJECT_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@-"

static const char *const role_names[] = { "operator", "worker", "job", "monitor" };

struct secret secret_generate(void)
{
    struct digest random;
    arc4random_buf(random.bytes, sizeof random.bytes);
    struct secret secret;
    (void)snprintf(secret.text, sizeof secret.text, "%s", digest_to_text(random).text);
    return secret;
}

int secret_load(struct secret *secret, const char *path, struct err *err)
{
    struct buf file = { 0 };
    int rc = text_read_file(path, 4 * KIB, &file, err);
    const char *text = text_trim(buf_text(&file));
    size_t size = strlen(text);
    if (rc == 0 && (size < SECRET_LEAST_SIZE || size >= sizeof secret->text || strchr(text, '\n')))
        rc = err_set(err, ERR_INVALID,
                     "%s must hold one line of %d to %zu random characters; `weft init DIR` writes "
                     "one",
                     path, SECRET_LEAST_SIZE, sizeof secret->text - 1);
    (void)snprintf(secret->text, sizeof secret->text, "%s", text);
    buf_free(&file);
    return rc < 0 ? err_wrap(err, "secret file") : 0;
}

bool token_subject_is_valid(const char *subject)
{
    size_t size = strspn(subject, SUBJECT_CHARACTERS);
    return size && size <= TOKEN_SUBJECT_MAX && !subject[size];
}

struct token token_make(const struct secret *secret, enum role role, const char *subject)
{
    struct token token;
    size_t claim_size =
        (size_t)snprintf(token.text, sizeof token.text, "%s.%.*s.", role_names[__builtin_ctz(role)],
                         TOKEN_SUBJECT_MAX, subject);
    struct digest_text mac = digest_to_text(digest_hmac(slice_of(secret->text), token.text));
    memcpy(token.text + claim_size, mac.text, sizeof mac.text);
    return token;
}

bool token_equal(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && CRYPTO_memcmp(a, b, strlen(a)) == 0;
}

bool token_verify(const struct secret *secret, const char *token, struct caller *caller)
{
    char role[16];
    if (sscanf(token, "%15[a-z].%64[^.]", role, caller->subject) != 2)
        return false;
    for (size_t i = 0; i < COUNT_OF(role_names); i++) {
        caller->role = 1 << i;
        if (strcmp(role, role_names[i]) == 0)
            return token_equal(token, token_make(secret, caller->role, caller->subject).text);
    }
    return false;
}
