/* TLS 1.3 with no certificate authority. A server's Ed25519 key derives from a secret: the
 * cluster's for the master, a random one for each worker, the job's token for an AppMaster. A
 * client accepts only the public key it expects, and proves who it is with a token inside the
 * connection. */
#pragma once

#include <openssl/types.h>

#include "base/err.h"
#include "net/digest.h"
#include "net/socket_wait.h"

struct public_key {
    uint8_t bytes[32];
};

struct public_key tls_public_key(const char *secret_text);

SSL_CTX *tls_server_new(const char *secret_text, struct err *err);
/* For browsers and curl, which have no way to pin a derived key. Both files are PEM. */
SSL_CTX *tls_server_from_files(const char *certificate, const char *key, struct err *err);
/* From a PEM file. Never asks for a password. */
EVP_PKEY *tls_key_load(const char *path, struct err *err);
/* Issued to and by "weft", for ever, and not yet signed. NULL if it fails. */
X509 *tls_certificate_new(EVP_PKEY *key);

/* Shakes hands on a non-blocking socket. Fails with ERR_DENIED if the server holds another key. */
SSL *tls_connect(int fd, const struct public_key *expected, const struct socket_wait *wait,
                 struct err *err);
/* Tells that failure from a refusal by the server that was expected. */
bool tls_met_other_key(const struct err *err);
/* Why this thread's last call on a socket failed, with `errno` cleared before it. Empties OpenSSL's
 * queue of errors. */
const char *tls_failure(void);
/* After a call on `ssl` returned `rc`: whether it was only early, and the socket is now ready. */
bool tls_await(const SSL *ssl, int rc, const struct socket_wait *wait);
