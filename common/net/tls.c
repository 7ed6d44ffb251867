#include "net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <unistd.h>

static EVP_PKEY *derive_key(const char *secret_text)
{
    struct digest seed = digest_hmac(slice_of(secret_text), "weft server key");
    EVP_PKEY *key = EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, seed.bytes, DIGEST_SIZE);
    if (!key)
        abort();
    return key;
}

static bool read_public_key(const EVP_PKEY *key, struct public_key *public)
{
    size_t size = sizeof public->bytes;
    return key && EVP_PKEY_get_id(key) == EVP_PKEY_ED25519 &&
           EVP_PKEY_get_raw_public_key(key, public->bytes, &size);
}

struct public_key tls_public_key(const char *secret_text)
{
    EVP_PKEY *key = derive_key(secret_text);
    struct public_key public = { { 0 } };
    (void)read_public_key(key, &public);
    EVP_PKEY_free(key);
    return public;
}

/* The first in the queue is the cause. Those after it only name the layers that it passed. */
static const char *take_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return reason ? reason : "OpenSSL gives no reason";
}

const char *tls_failure(void)
{
    int cause = errno;
    unsigned long code = ERR_peek_error();
    if (ERR_GET_LIB(code) == ERR_LIB_SSL &&
        ERR_GET_REASON(code) != SSL_R_UNEXPECTED_EOF_WHILE_READING)
        return take_reason();
    ERR_clear_error();
    return cause ? strerror(cause) : "the connection closed";
}

static SSL_CTX *context_new(const SSL_METHOD *method)
{
    openssl_start();
    SSL_CTX *context = SSL_CTX_new(method);
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) ||
        !SSL_CTX_set1_groups_list(context, "X25519:P-256") ||
        !SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"))
        abort();
    (void)SSL_CTX_set_num_tickets(context, 0);
    return context;
}

X509 *tls_certificate_new(EVP_PKEY *key)
{
    X509 *certificate = X509_new();
    X509_NAME *name = X509_NAME_new();
    bool made =
        certificate && name &&
        ASN1_INTEGER_set(X509_get_serialNumber(certificate), arc4random() / 2 + 1) &&
        X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"weft", -1, -1, 0) &&
        X509_set_subject_name(certificate, name) && X509_set_issuer_name(certificate, name) &&
        ASN1_TIME_set_string(X509_getm_notBefore(certificate), "20200101000000Z") &&
        ASN1_TIME_set_string(X509_getm_notAfter(certificate), "99991231235959Z") &&
        X509_set_pubkey(certificate, key);
    X509_NAME_free(name);
    if (made)
        return certificate;
    X509_free(certificate);
    return NULL;
}

SSL_CTX *tls_server_new(const char *secret_text, struct err *err)
{
    EVP_PKEY *key = derive_key(secret_text);
    SSL_CTX *context = context_new(TLS_server_method());
    X509 *certificate = tls_certificate_new(key);
    bool made = certificate && X509_sign(certificate, key, NULL) &&
                SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1);
    X509_free(certificate);
    EVP_PKEY_free(key);
    if (made)
        return context;
    err_format(err, ERR_IO, "set up TLS: %s", take_reason());
    SSL_CTX_free(context);
    return NULL;
}

static int load_chain(SSL_CTX *context, const char *path, struct err *err)
{
    if (access(path, R_OK) < 0)
        return err_sys(err, errno, "read %s", path);
    ERR_clear_error();
    if (SSL_CTX_use_certificate_chain_file(context, path))
        return 0;
    if (ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL) /* it was read, and found too weak */
        return err_set(err, ERR_INVALID, "%s cannot be used: %s; get a new certificate", path,
                       take_reason());
    return err_set(
        err, ERR_INVALID,
        "%s is no certificate in PEM (plain text with LF or CRLF, not DER or UTF-16): %s", path,
        take_reason());
}

/* OpenSSL's own would ask on the terminal. */
static int refuse_password(char *into, int size, int is_writing, void *was_asked)
{
    (void)size, (void)is_writing;
    *into = '\0';
    *(bool *)was_asked = true;
    return -1;
}

EVP_PKEY *tls_key_load(const char *path, struct err *err)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        err_format_errno(err, errno, "read %s", path);
        return NULL;
    }
    bool has_password = false;
    EVP_PKEY *key = PEM_read_PrivateKey(file, NULL, refuse_password, &has_password);
    (void)fclose(file);
    ERR_clear_error();
    if (!key && has_password)
        err_format(err, ERR_INVALID, "%s has a password; `openssl pkey` writes it without one",
                   path);
    else if (!key)
        err_format(err, ERR_INVALID, "%s is not that certificate's key: it holds no key in PEM",
                   path);
    return key;
}

static int load_key(SSL_CTX *context, const char *path, struct err *err)
{
    EVP_PKEY *key = tls_key_load(path, err);
    if (!key)
        return -1;
    bool fits = SSL_CTX_use_PrivateKey(context, key) && SSL_CTX_check_private_key(context);
    EVP_PKEY_free(key);
    ERR_clear_error();
    return fits ? 0
                : err_set(err, ERR_INVALID,
                          "%s is not that certificate's key; in a chain, the server's own "
                          "certificate must come first",
                          path);
}

SSL_CTX *tls_server_from_files(const char *certificate, const char *key, struct err *err)
{
    SSL_CTX *context = context_new(TLS_server_method());
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* or it would ask on the terminal */
    if (load_chain(context, certificate, err) == 0 && load_key(context, key, err) == 0)
        return context;
    SSL_CTX_free(context);
    return NULL;
}

/* The handshake itself proves that the server holds the private half. */
static int is_expected_key(X509_STORE_CTX *store, void *unused)
{
    (void)unused;
    const SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
    struct public_key offered;
    if (read_public_key(X509_get0_pubkey(X509_STORE_CTX_get0_cert(store)), &offered) &&
        memcmp(&offered, SSL_get_app_data(ssl), sizeof offered) == 0)
        return 1;
    X509_STORE_CTX_set_error(store, X509_V_ERR_CERT_REJECTED);
    return 0;
}

static SSL_CTX *client_context;

static void make_client_context(void)
{
    client_context = context_new(TLS_client_method());
    SSL_CTX_set_verify(client_context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(client_context, is_expected_key, NULL);
    SSL_CTX_set_read_ahead(client_context, 1);
    SSL_CTX_set_default_read_buffer_len(client_context, 1 << 17);
}

bool tls_met_other_key(const struct err *err)
{
    return err->kind == ERR_DENIED && err->sys_errno == EKEYREJECTED;
}

bool tls_await(const SSL *ssl, int rc, const struct socket_wait *wait)
{
    int need = SSL_get_error(ssl, rc);
    return (need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE) &&
           socket_await(SSL_get_fd(ssl), need == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, wait);
}

SSL *tls_connect(int fd, const struct public_key *expected, const struct socket_wait *wait,
                 struct err *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, make_client_context);
    SSL *ssl = SSL_new(client_context);
    if (!ssl || !SSL_set_fd(ssl, fd) || !SSL_set_app_data(ssl, expected))
        abort();
    int rc;
    do {
        ERR_clear_error();
        errno = 0;
        rc = SSL_connect(ssl);
    } while (rc != 1 && tls_await(ssl, rc, wait));
    if (rc == 1)
        return ssl;
    bool is_plain = ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL &&
                    ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER;
    const char *reason = tls_failure();
    if (is_plain)
        reason = "wrong version number, as from a status port or another program's";
    if (SSL_get_verify_result(ssl) == X509_V_ERR_CERT_REJECTED) {
        err_format(err, ERR_DENIED, "it has a different secret");
        err->sys_errno = EKEYREJECTED;
    } else {
        err_format(err, ERR_NETWORK, "TLS handshake: %s", reason);
    }
    SSL_free(ssl);
    return NULL;
}
