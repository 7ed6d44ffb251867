#include "web/report.h"

#include <openssl/evp.h>

#include "net/digest.h"
#include "web/files.h"

static const char *const joined_scripts[] = {
#define IN_REPORT(path) path,
#define NOT_JOINED(path)
#define WEB_FILE(name, extension, use) use("/" #name "." #extension)
#include "web/files.def"
#undef WEB_FILE
};

/* A module in a file on disk cannot import another, so they become one. */
static void join_scripts(struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(joined_scripts); i++) {
        for (struct slice rest = web_file(joined_scripts[i]).body; rest.size;) {
            const char *end = memchr(rest.data, '\n', rest.size);
            struct slice line = { rest.data, end ? (size_t)(end - rest.data) + 1 : rest.size };
            if (!slice_starts_with(line, "import "))
                buf_append(out, line);
            rest = slice_from(rest, line.size);
        }
    }
}

/* Lets the element with just this content through the content security policy. */
static void allow_by_hash(struct buf *out, const char *directive, struct slice content)
{
    uint8_t hash[DIGEST_SIZE], base64[2 * DIGEST_SIZE];
    openssl_start();
    if (!EVP_Digest(content.data, content.size, hash, NULL, EVP_sha256(), NULL))
        abort();
    (void)EVP_EncodeBlock(base64, hash, sizeof hash);
    buf_printf(out, "; %s 'sha256-%s'", directive, (const char *)base64);
}

void web_report_head(struct buf *out)
{
    struct buf script = { 0 };
    join_scripts(&script);
    struct slice style = web_file("/style.css").body;
    buf_printf(out, WEB_REPORT_START
               "<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
               "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
               "base-uri 'none'; form-action 'none'; img-src data:");
    allow_by_hash(out, "script-src", buf_slice(&script));
    allow_by_hash(out, "style-src", style);
    buf_printf(out,
               "\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
               "<title>weft</title>\n<link rel=\"icon\" href=\"data:,\">\n"
               "<style>%.*s</style>\n<script type=\"module\">%s</script>\n"
               "<main><noscript>This report needs JavaScript.</noscript></main>\n"
               "<script type=\"application/json\" id=\"report\">",
               (int)style.size, style.data, buf_text(&script));
    buf_free(&script);
}

void web_report_tail(struct buf *out)
{
    buf_printf(out, "</script>\n</html>\n");
}

static int append_without_markup(const char *bytes, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            buf_printf(out, "\\u003c");
        else
            buf_append_byte(out, bytes[i]);
    }
    return 0;
}

void web_report_json(struct buf *out, json_t *json)
{
    (void)json_dump_callback(json, append_without_markup, out,
                             JSON_COMPACT | JSON_REAL_PRECISION(4));
    json_decref(json);
}
