/* weft master */
#include "base/log.h"
#include "client/commands.h"
#include "client/service_manager.h"
#include "client/status_listener.h"
#include "net/address.h"

static void announce(void);

static struct master_options master = { .durable = true, .on_ready = announce };
static struct address bound;

static void announce(void)
{
    log_info("listening on %s; status on %s/status", bound.text, master.status.url);
    service_manager_tell_ready();
}

int command_master(const struct invocation *invocation, struct err *err)
{
    static struct session session;
    const char *listen = NULL;
    struct status_flags status = { 0 };
    const struct option options[] = {
        { "--state", "DIR", "where it keeps jobs and staged files", .text = &master.state_dir },
        { "--listen", "HOST:PORT", "default: the named master, or " DEFAULT_MASTER,
          .text = &listen },
        { "--status", "HOST:PORT", "for pages, JSON and metrics; default " DEFAULT_STATUS,
          .text = &status.address },
        { "--status-tls", "auto|on|off", "auto, the default: TLS unless on loopback",
          .text = &status.tls },
        { "--status-cert", "FILE", "its certificate chain; default: a self-signed one",
          .text = &status.certificate_file },
        { "--status-key", "FILE", "that certificate's key", .text = &status.key_file },
        { "--status-url", "URL", "how browsers reach it, if not at that address",
          .text = &status.url },
        { 0 },
    };
    struct command_line line = {
        .name = "weft master",
        .usage = "--state DIR [OPTIONS]",
        .about =
            "Runs a cluster's master until SIGTERM or Ctrl-C. It needs the secret, not a token.",
        .example = "weft master --state cluster/state --secret-file cluster/secret",
        .options = { options },
    };
    if (session_start(&session, line, invocation->arguments, err) < 0)
        return -1;
    if (!master.state_dir)
        return err_set(err, ERR_INVALID, "give --state DIR, where the master keeps its jobs");
    if (session_load_secret(&session, &master.secret, err) < 0)
        return -1;
    listen = listen ? listen : session.master ? session.master : DEFAULT_MASTER;
    master.settings = session.settings;
    log_setup("master", LOG_INFO);
    if ((master.listen_fd = address_listen(listen, &bound, err)) < 0)
        return err_wrap(err, "--listen");
    address_warn_of_hidden_loopback(master.listen_fd, bound.text);
    if (status_listener_open(&master.status, &status, &session, err) < 0)
        return -1;
    return invocation->daemons->run_master(&master, err);
}
