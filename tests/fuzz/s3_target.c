/* What a store answers to each of weft's S3 operations, and Amazon's configuration files. */
#include <event2/buffer.h>
#include <event2/http.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/message.h"
#include "base/thread.h"
#include "net/address.h"
#include "net/loop.h"
#include "proto/s3.pb-c.h"
#include "storage/file_ops.h"
#include "storage/s3/aws_config.h"
#include "storage/s3/s3.h"
#include "tests/fuzz/fuzz.h"

#define DIRECTORY "s3://bucket/d"
#define OBJECT DIRECTORY "/a"
#define WRITER ".weft-" FUZZ_JOB "-0123456789abcdef"
#define STAGING "s3://bucket/" WRITER "/d"
#define ATTEMPT "attempt_1700000000000_0001_r_000000_0"

static const int statuses[] = { 200, 206, 204, 404, 403, 412, 301, 400, 409, 500, 503 };

/* Each reply is a status, "Name: value" lines, and a body. After the last, all is refused. */
static struct slice script;
static pthread_mutex_t script_lock = PTHREAD_MUTEX_INITIALIZER;

/* libcurl reads the framing, so that stays sound. */
static void add_headers(struct evhttp_request *http, char *lines)
{
    bool is_head = evhttp_request_get_command(http) == EVHTTP_REQ_HEAD;
    for (char *value; (value = strsep(&lines, "\n"));) {
        const char *name = strsep(&value, ":");
        bool frames = strcasestr(name, "Transfer-Encoding") || strcasestr(name, "Connection") ||
                      (!is_head && strcasestr(name, "Content-Length"));
        if (value && *name && !frames)
            (void)evhttp_add_header(evhttp_request_get_output_headers(http), name, value);
    }
}

static char *take_text(void)
{
    char *text = xasprintf("%.*s", (int)script.size, script.data);
    script = slice_from(script, min_u64(strlen(text) + 1, script.size));
    return text;
}

static void on_request(struct evhttp_request *http, void *context)
{
    (void)context;
    (void)pthread_mutex_lock(&script_lock);
    int status = script.size ? DRAW_FROM(&script, statuses) : 403;
    char *headers = take_text(), *body = take_text();
    (void)pthread_mutex_unlock(&script_lock);
    add_headers(http, headers);
    if (evhttp_request_get_command(http) != EVHTTP_REQ_HEAD && status != 204)
        (void)evbuffer_add(evhttp_request_get_output_buffer(http), body, strlen(body));
    evhttp_send_reply(http, status, "-", NULL);
    free(headers);
    free(body);
}

static void *serve(void *loop)
{
    (void)event_base_dispatch(loop);
    return NULL;
}

/* No setting or file of the caller's may lead anywhere else. */
static void keep_to_own_files(void)
{
    REQUIRE(setenv("AWS_CONFIG_FILE", fuzz_file("config", SLICE_EMPTY), true) == 0);
    REQUIRE(setenv("AWS_SHARED_CREDENTIALS_FILE", fuzz_file("credentials", SLICE_EMPTY), true) ==
            0);
    REQUIRE(setenv("no_proxy", "*", true) == 0);
    REQUIRE(unsetenv("AWS_PROFILE") == 0 && unsetenv(S3_ACCESS_VARIABLE) == 0);
}

static void start_store(void)
{
    static struct settings settings;
    static struct evhttp *http;
    if (http)
        return;
    struct err err;
    struct address address;
    int fd = address_listen("127.0.0.1:0", &address, &err);
    REQUIRE_OK(fd, &err);
    /* So that dropped connections do not use up the machine's ports. */
    REQUIRE(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
                       sizeof(struct linger)) == 0);
    struct event_base *loop = loop_new();
    http = evhttp_new(loop);
    REQUIRE(http && evhttp_accept_socket(http, fd) == 0);
    evhttp_set_gencb(http, on_request, NULL);
    thread_start_detached(serve, loop);

    keep_to_own_files();
    settings_put(&settings, SETTING_S3_ENDPOINT, "http://%s", address.text);
    settings_put(&settings, SETTING_S3_PATH_STYLE, "true");
    settings_put(&settings, SETTING_S3_REGION, "us-east-1");
    settings_put(&settings, SETTING_S3_ACCESS_KEY, "key");
    settings_put(&settings, SETTING_S3_SECRET_KEY, "secret");
    settings_put(&settings, SETTING_S3_PATIENCE, "0");
    s3_configure(&(struct s3_setup){ .settings = &settings });
}

/* Whoever copies what is listed joins these names to a directory of their own. */
static void check_below(const char *path)
{
    REQUIRE(text_starts_with(path, DIRECTORY "/") &&
            path_stays_inside(path + strlen(DIRECTORY "/")));
}

static int scan(struct err *err)
{
    storage_children children = { 0 };
    int rc = storage_scan(DIRECTORY, "", &children, &fuzz_arena, err);
    VEC_EACH (child, &children) {
        REQUIRE(rc < 0 || text_starts_with(child->path, DIRECTORY "/"));
        REQUIRE(rc < 0 || child == children.items || strcmp(child[-1].name, child->name) <= 0);
    }
    vec_free(&children);
    return rc;
}

static int list_with(int (*list)(const char *, file_infos *, struct arena *, struct err *),
                     struct err *err)
{
    file_infos files = { 0 };
    int rc = list(DIRECTORY, &files, &fuzz_arena, err);
    for (size_t i = 0; rc == 0 && i < files.count; i++)
        check_below(files.items[i].path);
    vec_free(&files);
    return rc;
}

static int list_children(struct err *err)
{
    return list_with(storage_s3.files->list, err);
}

static int list_tree(struct err *err)
{
    return list_with(storage_s3.files->list_tree, err);
}

static int read_object(struct err *err)
{
    struct storage_entry entry;
    if (storage_s3.inspect(OBJECT, &entry, err) < 0)
        return -1;
    const Pb__InputFile *file = storage_input_file(OBJECT, &entry, &fuzz_arena);
    struct byte_source *source = storage_s3.open(file, 0, entry.size, err);
    if (!source)
        return -1;
    uint64_t total = 0;
    ssize_t got;
    for (char bytes[64]; (got = source->read(source, bytes, sizeof bytes, err)) > 0;)
        total += (uint64_t)got;
    REQUIRE(got < 0 || total == entry.size);
    return source->close(source, err) < 0 ? -1 : (int)got;
}

static int write_and_close(struct byte_sink *sink, struct err *err)
{
    if (!sink)
        return -1;
    int rc = sink->write(sink, slice_of("bytes"), err);
    return sink->close(sink, rc == 0, err) < 0 ? -1 : rc;
}

static int write_object(struct err *err)
{
    return write_and_close(storage_s3.files->write(&(struct write_request){ .path = OBJECT }, err),
                           err);
}

static int write_part(struct err *err)
{
    return write_and_close(storage_s3.create(STAGING, ATTEMPT, "part-00000", false, err), err);
}

static int copy_object(struct err *err)
{
    struct file_info from = { .path = OBJECT, .size = 5, .version = "\"1\"" };
    return storage_s3.files->copy(&from, &(struct write_request){ .path = DIRECTORY "/b" }, err);
}

static int remove_tree(struct err *err)
{
    return storage_s3.files->remove(
        &(struct file_info){ .path = DIRECTORY, .kind = ENTRY_DIRECTORY }, true, err);
}

static int gather(struct err *err)
{
    Pb__CommitRecord commit = PB__COMMIT_RECORD__INIT;
    return storage_s3.gather(STAGING, &(struct id_text){ ATTEMPT }, 1, &commit, err);
}

static int publish(struct err *err)
{
    return storage_s3.publish(STAGING, &(Pb__CommitRecord)PB__COMMIT_RECORD__INIT, DIRECTORY, err);
}

static int withdraw(struct err *err)
{
    return storage_s3.withdraw(STAGING, &(Pb__CommitRecord)PB__COMMIT_RECORD__INIT, err);
}

static int discard(struct err *err)
{
    return storage_s3.discard(STAGING, err);
}

static int read_journal(struct err *err)
{
    struct buf journal = { 0 };
    int rc = storage_s3.read_journal(STAGING, 1, &journal, err);
    buf_free(&journal);
    return rc;
}

static int check_output(struct err *err)
{
    return storage_s3.check_output(DIRECTORY, err);
}

static int list_gathered(struct err *err)
{
    storage_children files = { 0 };
    int rc = storage_s3.list_gathered(STAGING, 1, &files, &fuzz_arena, err);
    vec_free(&files);
    return rc;
}

static int forget_steps(struct err *err)
{
    (void)err;
    storage_s3.forget_steps(STAGING, 1);
    return 0;
}

static int (*const operations[])(struct err *) = {
    scan,         list_children, list_tree,     read_object,  write_object, write_part,
    copy_object,  remove_tree,   gather,        publish,      withdraw,     discard,
    read_journal, check_output,  list_gathered, forget_steps,
};

static void set_script(struct slice replies)
{
    (void)pthread_mutex_lock(&script_lock);
    script = replies;
    (void)pthread_mutex_unlock(&script_lock);
}

static void run_replies(struct slice input)
{
    start_store();
    int (*operation)(struct err *) = DRAW_FROM(&input, operations);
    set_script(input);
    struct err err = { 0 };
    REQUIRE(operation(&err) >= 0 || (err_is_set(&err) && *err.text));
    set_script(SLICE_EMPTY);
}

#define HEAD_IS_FINE "0ETag:\"1\"\nContent-Length:5\nLast-Modified:Mon, 01 Jan 2024 00:00:00 GMT"
#define PUT_IS_FINE "0ETag:\"1\"", ""
#define XML(root, content) "0", ("<" root ">" content "</" root ">")
#define LISTING(content) XML("ListBucketResult", content)
#define KEY(name) "<Contents><Key>" name "</Key><Size>5</Size><ETag>1</ETag></Contents>"
#define UPLOAD_BEGINS XML("InitiateMultipartUploadResult", "<UploadId>u</UploadId>")
#define UPLOAD_ENDS XML("CompleteMultipartUploadResult", "")
#define PART_OR_END "0ETag:\"1\"", "<CompleteMultipartUploadResult/>"
#define UPLOADS                                                                                    \
    XML("ListMultipartUploadsResult", "<Upload><Key>d/p</Key><UploadId>u</UploadId></Upload>")
#define IS_ABSENT "3", ""
#define IS_DELETED "2", ""
#define IS_OWN ("0x-amz-meta-weft-writer:" WRITER), ""
#define STAGED_FILE WRITER "/d/" ATTEMPT "/q"
#define HELD_NOTE WRITER "/d/held/" ATTEMPT "/p"

static const char *packed(const ProtobufCMessage *message)
{
    struct buf bytes = { 0 };
    message_pack(message, &bytes);
    return arena_copy(&fuzz_arena, fuzz_keep(&bytes));
}

static void seed_commits(void)
{
    Pb__S3File file = PB__S3_FILE__INIT;
    file.attempt = ATTEMPT;
    file.name = "p";
    file.size = 5;
    file.version = "1";
    file.upload_id = "u";
    file.n_part_tags = 1;
    file.part_tags = &(char *){ "1" };
    Pb__S3Gathering gathering = PB__S3_GATHERING__INIT;
    gathering.n_files = 1;
    gathering.files = &(Pb__S3File *){ &file };
    const char *gathered = packed(&gathering.base);
    SEED("8", LISTING(KEY(STAGED_FILE) KEY(HELD_NOTE)), "0", packed(&file.base), PUT_IS_FINE,
         IS_OWN);
    /* The file is in place already, so the upload of _SUCCESS has the replies to itself. */
    SEED("9", IS_ABSENT, "0", gathered, PUT_IS_FINE, IS_ABSENT, LISTING(KEY("d/p")), IS_OWN,
         UPLOAD_BEGINS, PUT_IS_FINE, LISTING(KEY("d/p")), PUT_IS_FINE, IS_OWN, UPLOAD_ENDS,
         IS_DELETED);
    /* Here the file's completion races with that upload, and may take a reply meant for it. */
    SEED("9", IS_ABSENT, "0", gathered, PUT_IS_FINE, IS_ABSENT, LISTING(""), UPLOAD_BEGINS,
         PART_OR_END, PART_OR_END, LISTING(KEY("d/p")), PUT_IS_FINE, IS_OWN, UPLOAD_ENDS,
         IS_DELETED);
    SEED(":", IS_OWN, PUT_IS_FINE, LISTING(KEY(HELD_NOTE)), UPLOADS, LISTING(""), IS_DELETED,
         IS_OWN, LISTING(KEY("d/p")), IS_OWN, IS_DELETED, IS_DELETED);
    SEED(";", IS_DELETED, LISTING(KEY(HELD_NOTE)), UPLOADS,
         LISTING("<CommonPrefixes><Prefix>.weft-job_1_2-3/</Prefix></CommonPrefixes>"), IS_OWN,
         LISTING(KEY(".weft-job_1_2-3/d/held/" ATTEMPT "/p")), "0", packed(&file.base), IS_DELETED,
         XML("DeleteResult", ""));
    SEED(">", "0", gathered);
    SEED("?", "0", gathered, LISTING(KEY(STAGED_FILE) KEY(WRITER "/d/journal-1/0")), UPLOADS,
         XML("DeleteResult", ""));
    SEED("<", LISTING(KEY(WRITER "/d/journal-1/0")), "0", "bytes");
}

static void seed_replies(void)
{
    for (const char *which = "0127="; *which; which++)
        SEED(((char[]){ *which, '\0' }),
             LISTING("<EncodingType>url</EncodingType><IsTruncated>true</IsTruncated>"
                     "<NextContinuationToken>t</NextContinuationToken>" KEY("d/a%20b+c")),
             LISTING(KEY("d/e/") "<CommonPrefixes><Prefix>d/f/</Prefix></CommonPrefixes>"),
             XML("DeleteResult", "<Error><Key>d/e/</Key></Error>"), "2", "");
    SEED("3", HEAD_IS_FINE, "", "1Content-Range:bytes 0-1/5", "by", "1Content-Range:bytes 2-4/5",
         "tes");
    SEED("4", ":", "<Error><Code>SlowDown</Code></Error>", "5", "", HEAD_IS_FINE, "");
    SEED("4", "6x-amz-bucket-region:eu-west-1",
         "<Error><Code>Moved</Code><Message>m</Message></Error>");
    SEED("5", PUT_IS_FINE, PUT_IS_FINE, UPLOAD_BEGINS, PUT_IS_FINE, PUT_IS_FINE, PUT_IS_FINE);
    SEED("6", (HEAD_IS_FINE "\nContent-Type:a;  b\nx-amz-meta-a:b"), "", UPLOAD_BEGINS,
         XML("CopyPartResult", "<ETag>1</ETag>"), UPLOAD_ENDS);
    seed_commits();
}

static void run_config(struct slice input)
{
    keep_to_own_files();
    if (draw_below(&input, 2))
        REQUIRE(setenv("AWS_PROFILE", "work", true) == 0);
    fuzz_file("credentials", slice_of(draw_text(&input)));
    fuzz_file("config", input);
    struct aws_config config;
    struct err err;
    if (aws_config_load(&config, &fuzz_arena, &err) < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    else
        REQUIRE(config.problem || (*config.key_id && *config.secret_key));
    keep_to_own_files();
}

static void seed_config(void)
{
    SEED("0", "[default]\r\naws_access_key_id = k ; note\r\naws_secret_access_key: s\r\n",
         "[default]\nregion=r\ns3 =\n  addressing_style = path\n");
    SEED("1", "",
         "[profile \"work\"]\nservices = s\nrole_arn = r\n[services s]\ns3 =\n endpoint_url = e");
}

FUZZ_TARGET("s3",
            "<Contents><Key> </Key></Contents> <Error><Code>NoSuchKey</Code></Error> "
            "<LastModified>2024-01-01T00:00:00Z</LastModified> <IsTruncated>true</IsTruncated> "
            "x-amz-meta-weft-writer:" WRITER " /../ // %00 %2F staged/ held/ verdict _SUCCESS",
            { run_replies, seed_replies }, { run_config, seed_config })
