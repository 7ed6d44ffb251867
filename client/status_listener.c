#include "client/status_listener.h"

#include "base/log.h"
#include "net/address.h"

static int choose_tls(struct status_options *status, const char *mode, bool is_loopback,
                      struct err *err)
{
    bool is_off = strcasecmp(mode, "off") == 0, is_on = strcasecmp(mode, "on") == 0;
    if (!is_off && !is_on && strcasecmp(mode, "auto") != 0)
        return err_set(err, ERR_INVALID, "--status-tls is '%s'; use auto, on or off", mode);
    if (status->key_file && !status->certificate_file)
        return err_set(err, ERR_INVALID, "--status-key needs --status-cert");
    if (is_off && status->certificate_file)
        return err_set(err, ERR_INVALID, "--status-cert has no use with --status-tls off");
    status->key_file = status->key_file ? status->key_file : status->certificate_file;
    status->uses_tls = !is_off && (is_on || !is_loopback || status->certificate_file);
    if (is_off && !is_loopback)
        log_warn("the status listener has no TLS: whoever is on the network path sees its tokens");
    return 0;
}

static int take_url(struct status_options *status, const char *given, struct arena *arena,
                    struct err *err)
{
    char *url = arena_strdup(arena, given);
    while (text_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';
    bool is_plain = text_starts_with(url, "http://") || text_starts_with(url, "https://");
    for (const char *at = url; *at; at++)
        is_plain &= *at > ' ' && *at < 0x7F && !strchr("?#@,\"<>\\", *at);
    status->url = url;
    return is_plain ? 0
                    : err_set(err, ERR_INVALID,
                              "--status-url is '%s'; give one like https://weft.example.org:8088",
                              given);
}

int status_listener_open(struct status_options *status, const struct status_flags *flags,
                         struct session *session, struct err *err)
{
    struct address bound;
    status->fd = address_listen(flags->address ? flags->address : DEFAULT_STATUS, &bound, err);
    if (status->fd < 0 && !flags->address) /* as with a second master on one host */
        status->fd = address_listen("127.0.0.1:0", &bound, err);
    if (status->fd < 0)
        return err_wrap(err, "--status");
    status->certificate_file = flags->certificate_file
                                   ? flags->certificate_file
                                   : session_file_setting(session, SETTING_STATUS_CERT_FILE);
    status->key_file =
        flags->key_file ? flags->key_file : session_file_setting(session, SETTING_STATUS_KEY_FILE);
    const struct settings *settings = &session->settings;
    if (choose_tls(status, flags->tls ? flags->tls : settings_text(settings, SETTING_STATUS_TLS),
                   address_is_loopback(bound.text), err) < 0)
        return -1;
    const char *url = flags->url ? flags->url : settings_text(settings, SETTING_STATUS_URL);
    if (url)
        return take_url(status, url, &session->arena, err);
    struct address own;
    if (address_towards(bound.text, DEFAULT_STATUS, &own, err) < 0)
        return -1;
    status->url =
        arena_printf(&session->arena, "%s://%s", status->uses_tls ? "https" : "http", own.text);
    return 0;
}
