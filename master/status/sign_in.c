/* Links that sign a browser in. A link's pass is "link.EXPIRES.ROLE.NAME.SERIAL.MAC": who asked for
 * it, and until when. Only this listener accepts one, so it can change nothing.
 *
 * The pass is in the link's fragment, which a browser puts in no request and no Referer. The pages
 * keep it and send it as a bearer token. No cookie counts: browsers send those to every port. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "master/status/status.h"
#include "net/connections.h"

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

static int identify_viewer(struct query *query)
{
    const char *bearer = http_bearer_token(query->http);
    if (text_starts_with(bearer, PASS_PREFIX))
        return check_pass(query, bearer);
    struct caller caller;
    if (master_authenticate(query->master, bearer, &caller, &query->err) < 0)
        return err_set(
            &query->err, ERR_DENIED,
            "%s. Send \"Authorization: Bearer TOKEN\", with a token from `weft token "
            "create NAME --role monitor` or what follows the # in a link from `weft ui`, "
            "and never the cluster's secret. In a browser, open that link",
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

/* A browser sends no pass to an address that is typed. It gets the error in a page, whose script
 * asks again with the pass. The error is then a fixed text, so it needs no escaping. */
void reply_unauthenticated(struct query *query, const char *path)
{
    const char *use =
        evhttp_find_header(evhttp_request_get_input_headers(query->http), "Sec-Fetch-Dest");
    http_add_header(query->http, "WWW-Authenticate", "Bearer");
    if (!use || strcmp(use, "document") != 0 || *http_bearer_token(query->http)) {
        reply_error(query, 401, query->err.text);
        return;
    }
    struct buf page = { 0 };
    buf_printf(&page, "<!doctype html><meta name=\"color-scheme\" content=\"light dark\">"
                      "<link rel=\"icon\" href=\"data:,\"><script type=\"module\" src=\"");
    for (size_t i = 0; path[i]; i++) /* relative, as a proxy may serve all this below a path */
        if (i && path[i] == '/')
            buf_printf(&page, "../");
    buf_printf(&page, "plain_page.js\"></script><pre>%s</pre>\n", query->err.text);
    http_reply(query->http, 401, "text/html; charset=utf-8", buf_slice(&page));
    buf_free(&page);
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
    link.url = arena_printf(&call->arena, "%s/#%s", url,
                            make_pass(master, &call->caller, link.expires_ms, &call->arena));
    link.certificate_sha256 = master->certificate_sha256;
    rpc_reply(call, &link.base);
}
