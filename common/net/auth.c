#include "net/auth.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>

#include "base/text.h"
#include "net/address.h"

#define SECRET_LEAST_SIZE 32
#define SUBJECT_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@-"
#define SERIAL_DIGITS 16
#define HEX_SIZE (2 * (size_t)DIGEST_SIZE)
/* "SERIAL.KEY.MAC" */
#define ISSUED_TAIL_SIZE (SERIAL_DIGITS + 2 * (1 + HEX_SIZE))

static const char *const role_names[] = { "operator", "worker", "job", "monitor", "user" };

const char *role_name(enum role role)
{
    return role_names[__builtin_ctz(role)];
}

enum role role_of_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(role_names); i++)
        if (strcmp(name, role_names[i]) == 0)
            return 1 << i;
    return 0;
}

bool token_subject_is_valid(const char *subject)
{
    size_t size = strspn(subject, SUBJECT_CHARACTERS);
    return size && size <= TOKEN_SUBJECT_MAX && !subject[size];
}

int token_name_check(const char *name, struct err *err)
{
    if (token_subject_is_valid(name))
        return 0;
    return err_set(err, ERR_INVALID, "a token's name is up to %d letters, digits, _, - and @",
                   TOKEN_SUBJECT_MAX);
}

/* Appends the MAC of the claim that `token` holds so far. */
static struct token sign(const struct secret *secret, struct token token)
{
    struct digest_text mac = digest_to_text(digest_hmac(slice_of(secret->text), token.text));
    memcpy(token.text + strlen(token.text), mac.text, sizeof mac.text);
    return token;
}

struct token token_make(const struct secret *secret, enum role role, const char *subject)
{
    struct token claim;
    (void)snprintf(claim.text, sizeof claim.text, "%s.%.*s.", role_name(role), TOKEN_SUBJECT_MAX,
                   subject);
    return sign(secret, claim);
}

struct token token_issue(const struct secret *secret, const struct caller *holder)
{
    struct digest key;
    struct public_key public = tls_public_key(secret->text);
    memcpy(key.bytes, public.bytes, sizeof key.bytes);
    struct token claim;
    (void)snprintf(claim.text, sizeof claim.text, "%s.%s.%016" PRIx64 ".%s.",
                   role_name(holder->role), holder->subject, holder->serial,
                   digest_to_text(key).text);
    return sign(secret, claim);
}

static bool is_hex(const char *text, size_t size, char end)
{
    return strspn(text, "0123456789abcdef") == size && text[size] == end;
}

bool token_parse(const char *token, struct caller *caller)
{
    char role[16];
    int used = 0;
    *caller = (struct caller){ 0 };
    (void)sscanf(token, "%15[a-z].%64[^.].%n", role, caller->subject, &used);
    if (!used || !(caller->role = role_of_name(role)) || !token_subject_is_valid(caller->subject))
        return false;
    const char *tail = token + used;
    if (is_hex(tail, SERIAL_DIGITS, '.') && is_hex(tail + SERIAL_DIGITS + 1, HEX_SIZE, '.')) {
        caller->serial = strtoull(tail, NULL, 16);
        tail += ISSUED_TAIL_SIZE - HEX_SIZE;
    }
    return digest_text_is_valid(tail);
}

bool token_equal(const char *a, const char *b)
{
    return strlen(a) == strlen(b) && CRYPTO_memcmp(a, b, strlen(a)) == 0;
}

bool token_verify(const struct secret *secret, const char *token, struct caller *caller)
{
    if (!token_parse(token, caller))
        return false;
    struct token claim = { "" };
    memcpy(claim.text, token, strlen(token) - HEX_SIZE);
    return token_equal(token, sign(secret, claim).text);
}

int token_refuse(struct err *err)
{
    return err_set(err, ERR_DENIED, "the credential is missing or wrong");
}

struct secret secret_generate(void)
{
    struct digest random;
    arc4random_buf(random.bytes, sizeof random.bytes);
    struct secret secret;
    (void)snprintf(secret.text, sizeof secret.text, "%s", digest_to_text(random).text);
    return secret;
}

/* A token that was cut short must not pass for a secret. */
static bool starts_like_token(const char *text)
{
    char role[16];
    int used = 0;
    (void)sscanf(text, "%15[a-z].%n", role, &used);
    return used && role_of_name(role);
}

static int read_line(struct secret *line, const char *path, struct err *err)
{
    struct buf file = { 0 };
    int rc = text_read_file(path, 4 * KIB, &file, err);
    if (rc < 0 && err->kind == ERR_NOT_FOUND && text_ends_like_secret(path))
        rc = err_set(err, ERR_INVALID,
                     "there is none of that name, which looks like the secret or token itself; "
                     "save it in a file, and name that");
    const char *text = text_trim(buf_text(&file));
    size_t size = strlen(text);
    struct caller holder;
    if (rc == 0 && starts_like_token(text) && !(token_parse(text, &holder) && holder.serial))
        rc = err_set(err, ERR_INVALID,
                     "%s does not hold one whole token; save the line that `weft token create` "
                     "prints, and nothing else",
                     path);
    if (rc == 0 && (size < SECRET_LEAST_SIZE || size >= sizeof line->text || strchr(text, '\n')))
        rc = err_set(err, ERR_INVALID,
                     "%s must hold one line: a token from `weft token create`, or a secret of %d "
                     "to %zu random characters, as `weft init DIR` writes",
                     path, SECRET_LEAST_SIZE, sizeof line->text - 1);
    (void)snprintf(line->text, sizeof line->text, "%s", text);
    buf_free(&file);
    return rc < 0 ? err_wrap(err, "secret file") : 0;
}

int secret_load(struct secret *secret, const char *path, struct err *err)
{
    if (read_line(secret, path, err) < 0)
        return -1;
    if (starts_like_token(secret->text))
        return err_set(err, ERR_INVALID, "%s holds a token, and this needs the cluster's secret",
                       path);
    return 0;
}

struct credential credential_of_secret(const struct secret *secret, enum role role,
                                       const char *master_address)
{
    struct credential credential = { .token = token_make(secret, role, "secret") };
    (void)token_parse(credential.token.text, &credential.holder);
    if (!address_is_unix(master_address)) /* it would cost a private cluster a millisecond */
        credential.master_key = tls_public_key(secret->text);
    return credential;
}

int credential_load(struct credential *credential, const char *path, enum role role,
                    const char *master_address, struct err *err)
{
    struct secret line;
    if (read_line(&line, path, err) < 0)
        return -1;
    if (!token_parse(line.text, &credential->holder)) {
        *credential = credential_of_secret(&line, role, master_address);
        return 0;
    }
    size_t size = strlen(line.text);
    memcpy(credential->token.text, line.text, size + 1);
    const char *key = line.text + size - ISSUED_TAIL_SIZE + SERIAL_DIGITS + 1;
    for (size_t i = 0; i < sizeof credential->master_key.bytes; i++)
        credential->master_key.bytes[i] =
            (uint8_t)strtoul((char[]){ key[2 * i], key[2 * i + 1], '\0' }, NULL, 16);
    return 0;
}
