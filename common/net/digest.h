/* SHA-256, for naming staged files and signing tokens. */
#pragma once

#include <stdint.h>

#include "base/slice.h"

#define DIGEST_SIZE 32

struct digest {
    uint8_t bytes[DIGEST_SIZE];
};

struct digest_text {
    char text[2 * DIGEST_SIZE + 1];
};

struct hasher;
struct hasher *hasher_new(void);
void hasher_add(struct hasher *hasher, struct slice bytes);
/* Frees the hasher. */
struct digest_text hasher_finish(struct hasher *hasher);

struct digest digest_hmac(struct slice key, const char *label);
struct digest_text digest_to_text(struct digest digest);
/* Valid text is safe to use as a file name. */
bool digest_text_is_valid(const char *text);

/* Call before any other use of OpenSSL; later calls do nothing. */
void openssl_start(void);
