/* The listener's certificate: the operator's, or a self-signed one that is kept in the state
 * directory. Its key is P-256, as browsers reject Ed25519. */
#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "master/status/status.h"
#include "net/tls.h"

#define VALID_DAYS 3650
#define RENEWAL_DAYS 365 /* it is renewed only at a start, and the next may be far off */
#define WARNING_DAYS 14
#define DAY_SECONDS (24L * 60 * 60)

static bool is_ip_address(const char *host)
{
    struct in6_addr parsed;
    return inet_pton(AF_INET, host, &parsed) == 1 || inet_pton(AF_INET6, host, &parsed) == 1;
}

static const char *host_of_url(const char *url, struct arena *arena)
{
    const char *host = strstr(url, "://") + 3;
    return arena_copy(arena, *host == '[' ? (struct slice){ host + 1, strcspn(host + 1, "]") }
                                          : (struct slice){ host, strcspn(host, ":/") });
}

static void add_name(struct buf *names, const char *host)
{
    if (*host && !strpbrk(host, ",% "))
        buf_printf(names, "%s%s:%s", names->size ? "," : "", is_ip_address(host) ? "IP" : "DNS",
                   host);
}

/* All that this host may be reached by. */
static void list_names(struct buf *names, const char *advertised)
{
    char host[NI_MAXHOST] = "";
    add_name(names, advertised);
    add_name(names, "localhost");
    if (gethostname(host, sizeof host - 1) == 0)
        add_name(names, host);
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) < 0)
        return;
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        if (each->ifa_addr && getnameinfo(each->ifa_addr, sizeof(struct sockaddr_in6), host,
                                          sizeof host, NULL, 0, NI_NUMERICHOST) == 0)
            add_name(names, host);
    freeifaddrs(interfaces);
}

static bool add_extension(X509 *certificate, int id, const char *value)
{
    X509V3_CTX context;
    X509V3_set_ctx(&context, certificate, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, id, value);
    bool added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return added;
}

static X509 *make_certificate(EVP_PKEY *key, const char *host)
{
    struct buf names = { 0 };
    list_names(&names, host);
    X509 *certificate = tls_certificate_new(key);
    bool made = certificate && X509_set_version(certificate, X509_VERSION_3) &&
                X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
                X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
                add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
                add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
                add_extension(certificate, NID_subject_key_identifier, "hash") &&
                add_extension(certificate, NID_subject_alt_name, buf_text(&names)) &&
                X509_sign(certificate, key, EVP_sha256());
    buf_free(&names);
    if (made)
        return certificate;
    X509_free(certificate);
    return NULL;
}

/* Whole or not at all. Frees `pem`. */
static int save(BIO *pem, bool is_filled, const char *path, mode_t mode, struct err *err)
{
    char *bytes = NULL, *fresh = xasprintf("%s.new", path);
    size_t size = is_filled ? (size_t)BIO_get_mem_data(pem, &bytes) : 0;
    (void)unlink(fresh);
    int rc = is_filled ? file_create(fresh, mode, (struct slice){ bytes, size }, err)
                       : err_set(err, ERR_IO, "cannot make %s", path);
    if (rc == 0)
        rc = file_sync(fresh, err);
    if (rc == 0 && rename(fresh, path) < 0)
        rc = err_sys(err, errno, "rename %s", fresh);
    free(fresh);
    BIO_free(pem);
    return rc;
}

static int make_key(const char *path, struct err *err)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    BIO *pem = BIO_new(BIO_s_mem());
    bool is_filled = key && pem && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL);
    EVP_PKEY_free(key);
    return save(pem, is_filled, path, 0600, err);
}

static EVP_PKEY *keep_key(const char *path, struct err *err)
{
    if (access(path, F_OK) < 0 && make_key(path, err) < 0)
        return NULL;
    EVP_PKEY *key = tls_key_load(path, err);
    if (!key && err->kind == ERR_INVALID)
        err_format(err, ERR_INVALID, "cannot read a key from %s; remove it to get a new one", path);
    return key;
}

static bool has_begun(const X509 *certificate)
{
    return ASN1_TIME_cmp_time_t(X509_get0_notBefore(certificate), time(NULL)) <= 0;
}

static bool lasts(const X509 *certificate, long days)
{
    return ASN1_TIME_cmp_time_t(X509_get0_notAfter(certificate), time(NULL) + days * DAY_SECONDS) >
           0;
}

static bool still_serves(const char *path, const EVP_PKEY *key, const char *host)
{
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = file ? PEM_read_bio_X509(file, NULL, NULL, "") : NULL;
    bool serves = certificate && X509_check_private_key(certificate, key) &&
                  has_begun(certificate) && lasts(certificate, RENEWAL_DAYS) &&
                  (is_ip_address(host) ? X509_check_ip_asc(certificate, host, 0)
                                       : X509_check_host(certificate, host, 0, 0, NULL)) == 1;
    X509_free(certificate);
    BIO_free(file);
    return serves;
}

/* The key stays even when the certificate has to change, so that a pin on it holds. */
static int keep_certificate(const char *path, const char *key_path, const char *host,
                            struct err *err)
{
    EVP_PKEY *key = keep_key(key_path, err);
    int rc = key ? 0 : -1;
    if (key && !still_serves(path, key, host)) {
        X509 *certificate = make_certificate(key, host);
        BIO *pem = BIO_new(BIO_s_mem());
        rc = save(pem, certificate && pem && PEM_write_bio_X509(pem, certificate), path, 0644, err);
        X509_free(certificate);
        if (rc == 0)
            log_info("made a certificate for %s: %s", host, path);
    }
    EVP_PKEY_free(key);
    return rc;
}

/* Browsers refuse one that is out of date, but that is no reason to keep jobs from running. */
static SSL_CTX *serve_operators_certificate(const struct status_options *status, struct err *err)
{
    SSL_CTX *tls = tls_server_from_files(status->certificate_file, status->key_file, err);
    const X509 *certificate = tls ? SSL_CTX_get0_certificate(tls) : NULL;
    if (tls && !has_begun(certificate))
        log_warn("%s is not valid yet; check this host's clock", status->certificate_file);
    else if (tls && !lasts(certificate, WARNING_DAYS))
        log_warn("%s %s; replace it and restart the master", status->certificate_file,
                 lasts(certificate, 0) ? "expires within two weeks" : "has expired");
    return tls;
}

SSL_CTX *status_tls_new(const struct master_options *options, struct err *err)
{
    const struct status_options *status = &options->status;
    if (status->certificate_file)
        return serve_operators_certificate(status, err);
    openssl_start();
    struct arena arena = { 0 };
    const char *path = arena_printf(&arena, "%s/status-cert.pem", options->state_dir);
    const char *key_path = arena_printf(&arena, "%s/status-key.pem", options->state_dir);
    SSL_CTX *tls = keep_certificate(path, key_path, host_of_url(status->url, &arena), err) < 0
                       ? NULL
                       : tls_server_from_files(path, key_path, err);
    arena_free(&arena);
    return tls;
}

char *certificate_fingerprint(const SSL_CTX *tls)
{
    struct digest digest;
    if (!X509_digest(SSL_CTX_get0_certificate(tls), EVP_sha256(), digest.bytes, NULL))
        abort();
    return xstrdup(digest_to_text(digest).text);
}
