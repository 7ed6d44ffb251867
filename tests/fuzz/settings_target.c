/* Settings in every form, and the small files and names that say where and who a peer is. */
#include "base/ids.h"
#include "base/sharing.h"
#include "base/task_memory.h"
#include "base/text.h"
#include "client/hadoop_xml.h"
#include "net/address.h"
#include "net/auth.h"
#include "streaming/job.h"
#include "tests/fuzz/records.h"

/* The file's settings, as append_record() lists them. `data` is NULL if it is refused. */
static struct slice load_settings(struct slice file)
{
    struct settings settings = { 0 };
    struct err err;
    struct buf listed = { 0 };
    int rc = settings_load(&settings, fuzz_file("weft.conf", file), &err);
    if (rc < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    struct sharing sharing = { 0 };
    if (rc == 0 && sharing_load(&sharing, &settings, &err) < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    sharing_free(&sharing);
    VEC_EACH (given, &settings.given)
        append_record(&listed, slice_of(given->name), slice_of(given->value));
    settings_free(&settings);
    struct slice kept = fuzz_keep(&listed);
    return rc < 0 ? (struct slice){ 0 } : kept;
}

static struct slice as_saved_on_windows(struct slice file)
{
    struct buf saved = { 0 };
    buf_printf(&saved, UTF8_BOM);
    for (size_t i = 0; i < file.size; i++) {
        if (file.data[i] == '\n')
            buf_append_byte(&saved, '\r');
        buf_append_byte(&saved, file.data[i]);
    }
    buf_printf(&saved, "\r\n\r\n");
    return fuzz_keep(&saved);
}

static void run_file(struct slice input)
{
    struct slice listed = load_settings(input);
    if (listed.data && !slice_starts_with(input, UTF8_BOM))
        REQUIRE(same_outcome(load_settings(as_saved_on_windows(input)), listed));
}

static void seed_file(void)
{
    SEED("", "# a note\nweft.rules = Hadoop\n\nmapred.reduce.tasks=3\nmine = a=b\n");
    SEED("", "weft.queue.etl.weight = 2.5\nweft.queue.etl.max.cores = 8\n");
    SEED("", "weft.csv.field.limit = 64kb\nweft.rule = weft");
}

/* Whatever values are accepted must suit the code that uses them. */
static void run_values(struct slice input)
{
    fuzz_set(step_names[STEP_MAP].command, "cat");
    fuzz_set(step_names[STEP_REDUCE].command, "cat");
    while (input.size) {
        enum setting_id id = draw_place(&input, SETTING_COUNT - 1);
        if (fuzz_set(id, draw_text(&input)))
            REQUIRE(fuzz_set(id, settings_text(&fuzz_settings, id)));
    }
    struct err err;
    struct streaming_job job;
    if (formats_check(&fuzz_settings, &err) < 0 || task_memory_check(&fuzz_settings, &err) < 0 ||
        streaming_job_read(&job, &fuzz_settings, &fuzz_arena, &err) < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    REQUIRE(task_record_limit(&fuzz_settings) >= MIB);
}

static void seed_values(void)
{
    for (unsigned id = 0; id < SETTING_COUNT; id++) {
        const char *fallback = settings_text(&fuzz_settings, id);
        struct buf seed = { 0 };
        buf_printf(&seed, "%c%c%s", '0' + id / 256, '0' + id % 256, fallback ? fallback : "1");
        fuzz_seed("", fuzz_keep(&seed));
    }
}

/* Bytes 1 to 3 stand for the only files that an include can name. */
static struct slice with_own_includes(char *xml)
{
    static const char *const names[] = { "site.xml", "other.xml", "absent.xml" };
    for (char *href; (href = strstr(xml, "href"));)
        *href = 'H';
    struct buf out = { 0 };
    for (; *xml; xml++) {
        if (*xml >= 1 && *xml <= 3)
            buf_printf(&out, " href='%s'", names[*xml - 1]);
        else
            buf_append_byte(&out, *xml);
    }
    return fuzz_keep(&out);
}

static void run_xml(struct slice input)
{
    const char *path = fuzz_file("site.xml", with_own_includes(draw_text(&input)));
    fuzz_file("other.xml", with_own_includes(draw_text(&input)));
    struct properties properties = { .arena = &fuzz_arena, .defaults = &fuzz_settings };
    struct err err;
    if (hadoop_xml_load(&properties, path, &err) < 0)
        REQUIRE(*err.text);
    VEC_EACH (given, &properties.given) {
        REQUIRE(properties_find(&properties, given->name) == given);
        if (given < properties.given.items + 3 &&
            !properties_expand(&properties, given->value, &err))
            REQUIRE_KIND(&err, ERR_INVALID);
    }
    vec_free(&properties.given);
}

static void seed_xml(void)
{
    SEED("",
         "<configuration><property><name>a</name><value>${b}&amp;</value><final>true</final>"
         "</property><xi:include\2/><include\3><fallback><property name='c' value='1'/></fallback>"
         "</include></configuration>",
         "<configuration><property name='b' value='2'/></configuration>");
}

static void run_names(struct slice input)
{
    const char *text = draw_text(&input);
    struct err err;
    if (address_check(text, &err) < 0) {
        REQUIRE_KIND(&err, ERR_INVALID);
    } else if (!address_is_unix(text)) {
        struct address same = address_combine(text, text);
        REQUIRE(address_is_loopback(same.text) == address_is_loopback(text));
    }
    struct attempt_id id, again;
    if (attempt_name_parse(text, FUZZ_JOB, &id))
        REQUIRE(attempt_name_parse(attempt_name(FUZZ_JOB, id).text, FUZZ_JOB, &again) &&
                attempt_id_equal(id, again));
    REQUIRE(!job_id_is_valid(text) || !strpbrk(text, "/. \n"));
    const char *suggestion = setting_suggestion(text);
    REQUIRE(!suggestion || strcmp(suggestion, text) != 0);
}

static void seed_names(void)
{
    SEED("", "[::1]:8032");
    SEED("", "127.0.0.1:0");
    SEED("", "attempt_1700000000000_0001_m_000003_1000");
    SEED("", "job_1700000000000_0001");
}

static const struct secret secret = { "0123456789abcdef0123456789abcdef" };

static struct token issued_token(void)
{
    return token_issue(&secret, &(struct caller){ ROLE_USER, "ann", 7 });
}

static void run_credential(struct slice input)
{
    struct err err;
    struct caller caller;
    struct credential credential;
    const char *path = fuzz_file("credential", input), *text = draw_text(&input);
    if (token_verify(&secret, text, &caller))
        REQUIRE(token_equal(text, issued_token().text) ||
                token_equal(text, token_make(&secret, ROLE_WORKER, "secret").text));
    if (credential_load(&credential, path, ROLE_WORKER, UNIX_PREFIX "master", &err) < 0)
        REQUIRE_KIND(&err, ERR_INVALID);
    else
        REQUIRE(token_parse(credential.token.text, &caller));
}

static void seed_credential(void)
{
    SEED("", issued_token().text);
    SEED("", token_make(&secret, ROLE_WORKER, "secret").text);
    SEED("", arena_printf(&fuzz_arena, UTF8_BOM "%s\r\n", secret.text));
}

FUZZ_TARGET("settings",
            "weft. -Xmx 9223372036854775807 true <property> </property> <name> </name> <value> "
            "</value> <include\1/> ${a} aggregate KeyFieldBasedComparator KeyFieldBasedPartitioner",
            { run_file, seed_file }, { run_values, seed_values }, { run_xml, seed_xml },
            { run_names, seed_names }, { run_credential, seed_credential })
