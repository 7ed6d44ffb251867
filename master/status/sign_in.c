/* Links that sign a browser in. A link's pass is "link.EXPIRES.ROLE.NAME.SERIAL.MAC": who asked for
 * it, and until when. Only this listener accepts one, so it can change nothing.
 *
 * The pass is in the link's fragment, which a browser puts in no request and no Referer. A script
 * posts it, gets it back as a cookie that scripts cannot read, and takes it out of the history. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "master/status/status.h"
#include "net/connections.h"
#include "web/files.h"

#define PASS_PREFIX "link."
#define LONGEST_LIFETIME_DAYS 30
#define DAY_MS ((uint64_t)24 * 60 * 60 * 1000)

static const char *make_pass(const struct master *master, const struct caller *maker,
                             uint64_t expires_ms, struct arena *arena)
{
    const char *claim = arena_printf(arena, PASS_PREFIX "%" PRIu64 ".%s.%s.%" PRIx64, expires_ms,
                                     role_name(maker->role), maker->subject, maker->serial);
    struct digest mac = digest_hmac(slice_of(master->options->secret.text), claim);
    return arena_printf(arena, "%s.%s", claim, digest_to_text(mac).text);
}

static int check_pass(struct query *query, const char *pass)
{
    char *fields[5] = { 0 }, *rest = arena_strdup(&query->arena, pass);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&rest, ".");
    struct caller maker = { .role = rest ? role_of_name(fields[2]) : 0 };
    uint64_t expires_ms = maker.role ? strtoull(fields[1], NULL, 10) : 0;
    if (maker.role) {
        (void)snprintf(maker.subject, sizeof maker.subject, "%s", fields[3]);
        maker.serial = strtoull(fields[4], NULL, 16);
    }
    if (!maker.role ||
        !token_equal(pass, make_pass(query->master, &maker, expires_ms, &query->arena)))
        return err_set(&query->err, ERR_DENIED, "the link is incomplete, or is another cluster's");
    if (wall_clock_ms() >= expires_ms)
        return err_set(&query->err, ERR_DENIED, "the link has expired");
    if (!master_caller_is_current(query->master, &maker))
        return err_set(&query->err, ERR_DENIED, "the token that made the link has been revoked");
    query->viewer = maker;
    query->expires_ms = expires_ms;
    return 0;
}

/* Browsers share cookies among a host's ports, where other clusters may listen. */
static const char *cookie_name(struct query *query)
{
    struct digest id = digest_hmac(slice_of(query->master->options->secret.text), "weft cookie");
    return arena_printf(&query->arena, "weft_%.8s=", digest_to_text(id).text);
}

static const char *find_cookie(struct query *query)
{
    const char *all = evhttp_find_header(evhttp_request_get_input_headers(query->http), "Cookie");
    const char *name = all ? cookie_name(query) : NULL;
    for (char *rest = all ? arena_strdup(&query->arena, all) : NULL; rest;) {
        const char *cookie = text_trim(strsep(&rest, ";"));
        if (text_starts_with(cookie, name))
            return cookie + strlen(name);
    }
    return NULL;
}

static int identify_viewer(struct query *query)
{
    const char *bearer = http_bearer_token(query->http);
    bool only_reads = evhttp_request_get_command(query->http) != EVHTTP_REQ_POST;
    const char *pass = text_starts_with(bearer, PASS_PREFIX) ? bearer
                       : !*bearer && only_reads              ? find_cookie(query)
                                                             : NULL;
    if (pass)
        return check_pass(query, pass);
    struct caller caller;
    if (master_authenticate(query->master, bearer, &caller, &query->err) < 0)
        return err_set(&query->err, ERR_DENIED,
                       "%s. Send \"Authorization: Bearer TOKEN\", with a token from `weft token "
                       "create NAME --role monitor` and never the cluster's secret",
                       *bearer ? "the token is wrong or has been revoked" : "a token is needed");
    if (!(caller.role & ROLES_THAT_READ))
        return err_set(&query->err, ERR_DENIED, "a %s's token may not read the cluster's status",
                       role_name(caller.role));
    query->viewer = caller;
    return 0;
}

int query_authenticate(struct query *query)
{
    if (identify_viewer(query) < 0)
        return -1;
    connection_trust(evhttp_request_get_connection(query->http), query->viewer.subject, 0);
    return 0;
}

static void reply_with_file(struct query *query, int status, const char *path)
{
    struct web_file file = web_file(path);
    http_reply(query->http, status, file.content_type, file.body);
}

void answer_signed_out_page(struct query *query)
{
    reply_with_file(query, 401, "/signin.html");
}

void answer_sign_in(struct query *query)
{
    if (evhttp_request_get_command(query->http) != EVHTTP_REQ_POST) {
        reply_with_file(query, HTTP_OK, "/signin.html");
        return;
    }
    const struct status_options *options = &query->master->options->status;
    bool is_secure = options->uses_tls || text_starts_with(options->url, "https:");
    if (!query->expires_ms)
        err_format(&query->err, ERR_INVALID, "only a link from `weft ui` signs a browser in");
    else
        http_add_header(
            query->http, "Set-Cookie",
            arena_printf(
                &query->arena, "%s%s; Max-Age=%" PRIu64 "; HttpOnly; SameSite=Lax%s",
                cookie_name(query), http_bearer_token(query->http),
                divide_up(query->expires_ms - min_u64(wall_clock_ms(), query->expires_ms), 1000),
                is_secure ? "; Secure" : ""));
    reply_json(query, json_pack("{sI}", "expires_ms", (json_int_t)query->expires_ms));
}

void answer_sign_in_script(struct query *query)
{
    reply_with_file(query, HTTP_OK, "/signin.js");
}

void answer_sign_in_style(struct query *query)
{
    reply_with_file(query, HTTP_OK, "/style.css");
}

void on_new_link(struct rpc_call *call)
{
    const struct master *master = call->owner;
    const Pb__NewLink *request = call->request;
    const char *url = master->options->status.url;
    struct err err;
    if (!url || request->lifetime_ms > LONGEST_LIFETIME_DAYS * DAY_MS) {
        if (url)
            err_format(&err, ERR_INVALID, "a link lasts at most %d days", LONGEST_LIFETIME_DAYS);
        else
            err_format(&err, ERR_NOT_FOUND, "this master serves no pages");
        rpc_fail(call, &err);
        return;
    }
    Pb__Link link = PB__LINK__INIT;
    link.expires_ms = wall_clock_ms() + request->lifetime_ms;
    link.url = arena_printf(&call->arena, "%s/signin#%s", url,
                            make_pass(master, &call->caller, link.expires_ms, &call->arena));
    link.certificate_sha256 = master->certificate_sha256;
    rpc_reply(call, &link.base);
}
