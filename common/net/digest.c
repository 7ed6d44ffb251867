#include "net/digest.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <stdio.h>

void openssl_start(void)
{
    /* weft chooses its own algorithms, and its threads may outlive main(). */
    (void)OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT, NULL);
}

struct hasher *hasher_new(void)
{
    openssl_start();
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    if (!context || !EVP_DigestInit(context, EVP_sha256()))
        abort();
    return (struct hasher *)context;
}

void hasher_add(struct hasher *hasher, struct slice bytes)
{
    (void)EVP_DigestUpdate((EVP_MD_CTX *)hasher, bytes.data, bytes.size);
}

struct digest_text hasher_finish(struct hasher *hasher)
{
    struct digest digest;
    (void)EVP_DigestFinal((EVP_MD_CTX *)hasher, digest.bytes, NULL);
    EVP_MD_CTX_free((EVP_MD_CTX *)hasher);
    return digest_to_text(digest);
}

struct digest digest_hmac(struct slice key, const char *label)
{
    openssl_start();
    struct digest digest;
    if (!HMAC(EVP_sha256(), key.data, (int)key.size, (const uint8_t *)label, strlen(label),
              digest.bytes, NULL))
        abort();
    return digest;
}

struct digest_text digest_to_text(struct digest digest)
{
    struct digest_text hex;
    for (size_t i = 0; i < DIGEST_SIZE; i++)
        (void)snprintf(hex.text + 2 * i, 3, "%02x", digest.bytes[i]);
    return hex;
}

bool digest_text_is_valid(const char *text)
{
    size_t size = strspn(text, "0123456789abcdef");
    return size == 2 * DIGEST_SIZE && !text[size];
}
