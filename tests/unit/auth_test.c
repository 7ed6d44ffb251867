#include "net/auth.h"
#include "tests/unit/file_support.h"

START_TEST(a_token_names_its_role_and_subject)
{
    static const enum role roles[] = { ROLE_OPERATOR, ROLE_WORKER, ROLE_JOB, ROLE_MONITOR };
    struct secret secret = secret_generate(), other = secret_generate();
    const char *longest = random_text(1, "aZ9_-@", TOKEN_SUBJECT_MAX).data;
    ck_assert(token_subject_is_valid(longest));
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        struct token token = token_make(&secret, roles[i], longest);
        struct caller caller;
        ck_assert(token_verify(&secret, token.text, &caller));
        ck_assert_int_eq(caller.role, roles[i]);
        ck_assert_str_eq(caller.subject, longest);
        ck_assert(!token_verify(&other, token.text, &caller));
    }
}

START_TEST(a_changed_or_shortened_token_is_refused)
{
    struct secret secret = secret_generate();
    const struct token token = token_make(&secret, ROLE_JOB, "job_1_0001");
    struct caller caller;
    for (size_t i = 0; token.text[i]; i++) {
        struct token changed = token;
        changed.text[i] ^= 1;
        ck_assert(!token_verify(&secret, changed.text, &caller));
        changed.text[i] = '\0';
        ck_assert(!token_verify(&secret, changed.text, &caller));
    }
    struct slice too_long = join(BYTES_OF("job."), random_text(1, "a", 1000));
    ck_assert(!token_verify(&secret, too_long.data, &caller));
}

START_TEST(an_issued_token_is_all_that_its_holder_needs)
{
    struct secret secret = secret_generate();
    struct caller holder = { .role = ROLE_OPERATOR, .serial = 0xFEDCBA9876543210 }, caller;
    memset(holder.subject, 'a', TOKEN_SUBJECT_MAX);
    const struct token token = token_issue(&secret, &holder);
    struct credential credential;
    struct err err = { 0 };
    const char *path = put_file("token", slice_of(token.text))->path;
    ck_assert_ok(credential_load(&credential, path, ROLE_WORKER, "host:1", &err), &err);
    struct public_key key = tls_public_key(secret.text);
    ck_assert_mem_eq(&credential.master_key, &key, sizeof key);
    ck_assert(token_verify(&secret, credential.token.text, &caller));
    ck_assert(caller.role == holder.role && caller.serial == holder.serial);
    ck_assert_str_eq(caller.subject, holder.subject);
    for (size_t i = 0; token.text[i]; i++) {
        struct token changed = token;
        changed.text[i] ^= 1;
        ck_assert(!token_verify(&secret, changed.text, &caller));
    }
}

static int load(struct secret *secret, struct slice text, struct err *err)
{
    return secret_load(secret, put_file("secret", text)->path, err);
}

START_TEST(a_secret_is_one_long_line)
{
    struct secret secret;
    struct err err = { 0 };
    struct slice line = random_text(1, "0123456789abcdef", 32);
    ck_assert_ok(load(&secret, join(BYTES_OF("\xEF\xBB\xBF"), join(line, BYTES_OF(" \r\n"))), &err),
                 &err);
    ck_assert_str_eq(secret.text, line.data);
    const struct slice refused[] = { SLICE_EMPTY, slice_from(line, 1), random_text(1, "ab", 257),
                                     join(line, join(BYTES_OF("\n"), line)) };
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_refused(load(&secret, refused[i], &err), &err, "one line");
}

SUITE("auth", a_token_names_its_role_and_subject, a_changed_or_shortened_token_is_refused,
      an_issued_token_is_all_that_its_holder_needs, a_secret_is_one_long_line)
