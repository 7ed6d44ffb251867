/* weft ui */
#include <stdio.h>
#include <time.h>

#include "base/ids.h"
#include "client/commands.h"
#include "client/report.h"
#include "client/session.h"
#include "monitor/json_values.h"
#include "proto/master.pb-c.h"

static int parse_lifetime(const char *text, uint64_t *ms, struct err *err)
{
    static const char units[] = "smhd";
    static const uint64_t seconds[] = { 1, 60, 3600, 86400 };
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, text[digits]) : NULL;
    *ms = unit && digits < 9 && !text[digits + 1]
              ? strtoull(text, NULL, 10) * seconds[unit - units] * 1000
              : 0;
    return *ms ? 0
               : err_set(err, ERR_INVALID, "--expires is '%s'; give a time like 90s, 15m, 8h or 7d",
                         text);
}

static void print_link(const Pb__Link *link, const char *url)
{
    char until[40] = "";
    struct tm local;
    time_t expires = (time_t)(link->expires_ms / 1000);
    if (localtime_r(&expires, &local))
        (void)strftime(until, sizeof until, "%F %T %Z", &local);
    (void)puts(url);
    (void)fflush(stdout);
    report_note("until %s, whoever opens this link sees what you may, and can change nothing",
                until);
    if (link->certificate_sha256)
        report_note("a browser will warn of a self-signed certificate; its SHA-256 must be %s",
                    link->certificate_sha256);
}

static int make_link(struct session *session, const char *lifetime, bool json, struct err *err)
{
    const char *job = session->operands.count ? session->operands.items[0] : NULL;
    Pb__NewLink request = PB__NEW_LINK__INIT;
    if (job && !job_id_is_valid(job))
        return err_set(err, ERR_INVALID, "'%s' is not a job's id; `weft job list` shows them", job);
    if (parse_lifetime(lifetime, &request.lifetime_ms, err) < 0 ||
        session_connect(session, err) < 0)
        return -1;
    const Pb__Link *link =
        session_call(session, &request.base, &pb__link__descriptor, &session->arena, err);
    if (!link)
        return -1;
    const char *url = job ? arena_printf(&session->arena, "%s/jobs/%s", link->url, job) : link->url;
    if (json)
        report_json(json_pack("{so sI so}", "url", text_json(url), "expires_ms",
                              (json_int_t)link->expires_ms, "certificate_sha256",
                              text_json(link->certificate_sha256)));
    else
        print_link(link, url);
    return 0;
}

int command_ui(const struct invocation *invocation, struct err *err)
{
    struct session session = { 0 };
    const char *lifetime = "8h";
    bool json = false;
    const struct option options[] = {
        { "--expires", "TIME", "how long it works: 15m, 8h (the default), up to 30d",
          .text = &lifetime },
        { "--json", NULL, "print JSON", .flag = &json },
        { 0 },
    };
    struct command_line line = {
        .name = "weft ui",
        .usage = "[JOB] [OPTIONS]",
        .about = "Prints a link that signs a browser in to the cluster's web pages, read-only.",
        .example = "xdg-open \"$(weft ui)\"",
        .options = { options },
        .most_operands = 1,
    };
    int status = session_start(&session, line, invocation->arguments, err) < 0
                     ? -1
                     : make_link(&session, lifetime, json, err);
    session_free(&session);
    return status;
}
