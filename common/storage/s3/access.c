#include "storage/s3/access.h"

#include <ctype.h>
#include <pthread.h>

#include "base/file.h"
#include "base/message.h"
#include "base/text.h"
#include "proto/s3.pb-c.h"
#include "storage/s3/aws_config.h"
#include "storage/s3/path.h"

#define PREFIX "fs.s3a."
#define MOST_FILE_BYTES (16 * MIB)
#define REGION_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"

static const struct settings no_settings;

static struct {
    pthread_mutex_t lock;
    struct s3_setup setup;
    struct arena arena;
    Pb__S3Access *access; /* an earlier setting beats a later one */
    VEC(struct s3_bucket *) buckets;
} state = { .lock = PTHREAD_MUTEX_INITIALIZER, .setup.settings = &no_settings };

void s3_configure(const struct s3_setup *setup)
{
    state.setup = *setup;
    state.setup.settings = setup->settings ? setup->settings : &no_settings;
    state.access = NULL;
    vec_free(&state.buckets);
    arena_free(&state.arena);
}

const struct s3_setup *s3_setup(void)
{
    return &state.setup;
}

bool s3_setting_is_secret(const char *name)
{
    static const char *const endings[] = { ".key", "Key", "KeyId", "token", "password" };
    for (size_t i = 0; text_starts_with(name, "fs.s3") && i < COUNT_OF(endings); i++)
        if (text_ends_with(name, endings[i]))
            return true;
    return false;
}

bool s3_variable_is_secret(const char *entry)
{
    static const char
        *const names[] = { "AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY=",
                           "AWS_SESSION_TOKEN=", "AWS_SECURITY_TOKEN=",
                           "AWS_ACCESS_KEY=",    "AWS_SECRET_KEY=" /* as Hadoop has them */ };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_starts_with(entry, names[i]))
            return true;
    return false;
}

static void add(Pb__S3Access *access, const char *name, const char *value)
{
    if (!value)
        return;
    Pb__Setting *setting = message_new(&state.arena, &pb__setting__descriptor);
    setting->name = arena_strdup(&state.arena, name);
    setting->value = text_trim(arena_strdup(&state.arena, value));
    if (*setting->value)
        message_append(&state.arena, access, settings, setting);
}

static const char *find(const Pb__S3Access *access, const char *name)
{
    for (size_t i = 0; i < access->n_settings; i++)
        if (strcmp(access->settings[i]->name, name) == 0)
            return access->settings[i]->value;
    return NULL;
}

/* A key, its secret and its token come from one place. */
static bool takes_from_later_source(const Pb__S3Access *access)
{
    return !find(access, setting_name(SETTING_S3_ACCESS_KEY)) &&
           !find(access, setting_name(SETTING_S3_SECRET_KEY));
}

static int add_job_access(Pb__S3Access *access, const char *path, struct err *err)
{
    struct buf bytes = { 0 };
    int rc = file_read(path, 2 * MOST_FILE_BYTES, &bytes, err);
    const Pb__S3Access *job =
        rc < 0 ? NULL
               : message_unpack(&state.arena, &pb__s3_access__descriptor, buf_slice(&bytes), err);
    buf_free(&bytes);
    if (rc < 0 && err->kind == ERR_NOT_FOUND) {
        access->problem = "this job has nothing on S3, so it was given no credentials; submit it "
                          "with -D weft.s3.for.tasks=true";
        return 0;
    }
    if (!job)
        return err_wrap(err, "the job's access to S3");
    bool takes_keys = takes_from_later_source(access);
    for (size_t i = 0; i < job->n_settings; i++)
        if (takes_keys || !s3_setting_is_secret(job->settings[i]->name))
            add(access, job->settings[i]->name, job->settings[i]->value);
    access->certificates = job->certificates;
    access->has_certificates = job->has_certificates;
    access->problem = job->problem;
    return 0;
}

static int add_host_access(Pb__S3Access *access, struct err *err)
{
    struct aws_config aws;
    if (aws_config_load(&aws, &state.arena, err) < 0)
        return -1;
    add(access, setting_name(SETTING_S3_ENDPOINT), aws.endpoint);
    add(access, setting_name(SETTING_S3_REGION), aws.region);
    if (aws.addressing_style && strcmp(aws.addressing_style, "auto") != 0)
        add(access, setting_name(SETTING_S3_PATH_STYLE),
            strcmp(aws.addressing_style, "path") == 0 ? "true" : "false");
    access->problem = (char *)aws.problem;
    if (!aws.problem && takes_from_later_source(access)) {
        add(access, setting_name(SETTING_S3_ACCESS_KEY), aws.key_id);
        add(access, setting_name(SETTING_S3_SECRET_KEY), aws.secret_key);
        add(access, setting_name(SETTING_S3_SESSION_TOKEN), aws.session_token);
    }
    struct buf pem = { 0 };
    int rc = aws.ca_bundle ? file_read(aws.ca_bundle, MOST_FILE_BYTES, &pem, err) : 0;
    access->has_certificates = pem.size != 0;
    access->certificates =
        field_of_slice((struct slice){ arena_copy(&state.arena, buf_slice(&pem)), pem.size });
    buf_free(&pem);
    return rc < 0 ? err_wrap(err, "AWS_CA_BUNDLE") : 0;
}

static int load_access(struct err *err)
{
    if (state.access)
        return 0;
    Pb__S3Access *access = message_new(&state.arena, &pb__s3_access__descriptor);
    VEC_EACH (given, &state.setup.settings->given)
        if (text_starts_with(given->name, PREFIX))
            add(access, given->name, given->value);
    const char *file = state.setup.access_file;
    if (!file && !getenv("AWS_ACCESS_KEY_ID")) /* a task has that only if its job passes it */
        file = getenv(S3_ACCESS_VARIABLE);
    if ((file && *file ? add_job_access(access, file, err) : add_host_access(access, err)) < 0)
        return -1;
    state.access = access;
    return 0;
}

int s3_pack_access(struct buf *out, struct err *err)
{
    (void)pthread_mutex_lock(&state.lock);
    int rc = load_access(err);
    if (rc == 0) {
        char salt[16];
        arc4random_buf(salt, sizeof salt);
        Pb__S3Access salted = *state.access;
        salted.has_salt = true;
        salted.salt = field_of_slice((struct slice){ salt, sizeof salt });
        message_pack(&salted.base, out);
    }
    (void)pthread_mutex_unlock(&state.lock);
    return rc;
}

static const char *for_this_bucket(const struct s3_bucket *bucket, const char *name)
{
    return find(state.access, arena_printf(&state.arena, PREFIX "bucket.%s.%s", bucket->name,
                                           name + strlen(PREFIX)));
}

static const char *named_option(const struct s3_bucket *bucket, const char *name)
{
    const char *own = for_this_bucket(bucket, name);
    return own ? own : find(state.access, name);
}

static const char *option(const struct s3_bucket *bucket, enum setting_id id)
{
    return named_option(bucket, setting_name(id));
}

/* Leaves `*flag` as it is if none is given. A bucket's own settings have not been checked yet. */
static int read_flag(const struct s3_bucket *bucket, enum setting_id id, bool *flag,
                     struct err *err)
{
    const char *value = option(bucket, id);
    if (value && strcasecmp(value, "true") != 0 && strcasecmp(value, "false") != 0)
        return err_set(err, ERR_INVALID, "%s of bucket %s is '%s' but must be true or false",
                       setting_name(id), bucket->name, value);
    if (value)
        *flag = strcasecmp(value, "true") == 0;
    return 0;
}

static bool is_region(const char *text)
{
    return *text && strlen(text) < 64 && !text[strspn(text, REGION_CHARACTERS)];
}

static int choose_endpoint(struct s3_bucket *bucket, struct err *err)
{
    const char *region = option(bucket, SETTING_S3_REGION);
    const char *endpoint = option(bucket, SETTING_S3_ENDPOINT);
    if (region && !is_region(region))
        return err_set(err, ERR_INVALID, "'%s' is not a region; write one such as eu-west-1",
                       region);
    bucket->region_is_given = region != NULL;
    bucket->region = region ? region : "us-east-1";
    bool uses_tls = true;
    if (read_flag(bucket, SETTING_S3_TLS, &uses_tls, err) < 0)
        return -1;
    bucket->scheme = uses_tls ? "https" : "http";
    if (endpoint && strcmp(endpoint, "s3.amazonaws.com") != 0) { /* Hadoop's word for "any" */
        char *host = arena_strdup(&state.arena, endpoint), *mark = strstr(host, "://");
        if (mark) {
            *mark = '\0';
            bucket->scheme = host;
            host = mark + strlen("://");
        }
        while (text_ends_with(host, "/"))
            host[strlen(host) - 1] = '\0';
        bucket->host = host;
        if ((strcasecmp(bucket->scheme, "http") != 0 && strcasecmp(bucket->scheme, "https") != 0) ||
            !*host || strpbrk(host, "@?# \t"))
            return err_set(err, ERR_INVALID,
                           "the S3 endpoint must be like https://HOST:PORT, with no user in it; "
                           "check AWS_ENDPOINT_URL and %s",
                           setting_name(SETTING_S3_ENDPOINT));
    }
    /* Amazon's certificate covers one label, and a host's name has one letter case. */
    bool fits_in_host = !strpbrk(bucket->name, "._ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    bool is_address =
        bucket->host &&
        (*bucket->host == '[' || strchr(":/", bucket->host[strspn(bucket->host, "0123456789.")]));
    bucket->path_style = bucket->host != NULL;
    int rc = read_flag(bucket, SETTING_S3_PATH_STYLE, &bucket->path_style, err);
    bucket->path_style |= !fits_in_host || is_address;
    return rc;
}

static bool fits_in_header(const char *value)
{
    while (value && isgraph((unsigned char)*value))
        value++;
    return !value || !*value;
}

static int choose_credentials(struct s3_bucket *bucket, struct err *err)
{
    const char *provider = option(bucket, SETTING_S3_PROVIDER);
    if (provider && text_ends_with(provider, "AnonymousAWSCredentialsProvider") &&
        !strchr(provider, ','))
        return 0;
    if (named_option(bucket, PREFIX "assumed.role.arn"))
        return err_set(err, ERR_INVALID,
                       "weft assumes no roles; in place of " PREFIX "assumed.role.arn, give the "
                       "role's key, secret and session token");
    const char *key = setting_name(SETTING_S3_ACCESS_KEY);
    const char *secret = setting_name(SETTING_S3_SECRET_KEY);
    const char *token = setting_name(SETTING_S3_SESSION_TOKEN);
    bool has_own = for_this_bucket(bucket, key) || for_this_bucket(bucket, secret);
    bucket->key_id = has_own ? for_this_bucket(bucket, key) : find(state.access, key);
    bucket->secret_key = has_own ? for_this_bucket(bucket, secret) : find(state.access, secret);
    bucket->session_token = has_own ? for_this_bucket(bucket, token) : find(state.access, token);
    if (!bucket->key_id && !bucket->secret_key && state.access->problem)
        return err_set(err, ERR_DENIED, "%s", state.access->problem);
    if (!bucket->key_id || !bucket->secret_key)
        return err_set(err, ERR_DENIED, "bucket %s needs both %s and %s", bucket->name, key,
                       secret);
    if (!fits_in_header(bucket->key_id) || !fits_in_header(bucket->session_token))
        return err_set(err, ERR_DENIED,
                       "the access key or the session token has a blank or a line break in it");
    return 0;
}

/* The bucket's own, by either name, beats the general one. */
static const char *renamed_option(const struct s3_bucket *bucket, enum setting_id id,
                                  const char *old_name)
{
    const char *old = for_this_bucket(bucket, old_name);
    return old && !for_this_bucket(bucket, setting_name(id)) ? old : option(bucket, id);
}

/* Hadoop's other kinds are refused, as ignoring them would store data in the clear. */
static int choose_encryption(struct s3_bucket *bucket, struct err *err)
{
    const char *kind =
        renamed_option(bucket, SETTING_S3_ENCRYPTION, PREFIX "server-side-encryption-algorithm");
    const char *key =
        renamed_option(bucket, SETTING_S3_ENCRYPTION_KEY, PREFIX "server-side-encryption.key");
    if (kind && strcmp(kind, "SSE-KMS") == 0 && fits_in_header(key)) {
        bucket->encryption = "aws:kms";
        bucket->encryption_key = key;
    } else if (kind && strcmp(kind, "AES256") != 0) {
        return err_set(err, ERR_INVALID, "%s must be AES256, or SSE-KMS with a key's id",
                       setting_name(SETTING_S3_ENCRYPTION));
    } else {
        bucket->encryption = kind;
    }
    return 0;
}

static struct s3_bucket *find_bucket(struct slice name, struct err *err)
{
    VEC_EACH (known, &state.buckets)
        if (slice_equal(name, slice_of((*known)->name)))
            return *known;
    struct s3_bucket *bucket = arena_array(&state.arena, struct s3_bucket, 1);
    bucket->name = arena_copy(&state.arena, name);
    if (load_access(err) < 0 || choose_endpoint(bucket, err) < 0 ||
        choose_credentials(bucket, err) < 0 || choose_encryption(bucket, err) < 0)
        return NULL;
    bucket->certificates = slice_of_field(state.access->certificates);
    vec_push(&state.buckets, bucket);
    return bucket;
}

struct s3_bucket *s3_bucket_of(const char *path, struct err *err)
{
    (void)pthread_mutex_lock(&state.lock);
    struct s3_bucket *bucket = find_bucket(s3_bucket(path), err);
    (void)pthread_mutex_unlock(&state.lock);
    return bucket;
}

bool s3_bucket_move(struct s3_bucket *bucket, const char *region)
{
    if (bucket->region_is_given || !is_region(region))
        return false;
    (void)pthread_mutex_lock(&state.lock);
    bucket->region = arena_strdup(&state.arena, region);
    (void)pthread_mutex_unlock(&state.lock);
    return true;
}

void s3_bucket_append_url(const struct s3_bucket *bucket, const char *key, struct buf *out)
{
    const char *region = bucket->region;
    buf_printf(out, "%s://", bucket->scheme);
    if (key && !bucket->path_style)
        buf_printf(out, "%s.", bucket->name);
    if (bucket->host)
        buf_printf(out, "%s", bucket->host);
    else
        buf_printf(out, "s3.%s.amazonaws.com%s", region,
                   text_starts_with(region, "cn-") ? ".cn" : "");
    if (!key)
        return;
    if (bucket->path_style)
        buf_printf(out, "/%s", bucket->name);
    if (*key || !bucket->path_style)
        buf_append_byte(out, '/');
    s3_append_encoded_key(out, key);
}
