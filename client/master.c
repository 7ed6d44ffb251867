/* weft master */
#include "base/log.h"
#include "client/commands.h"
#include "client/service_manager.h"
#include "client/session.h"
#include "net/address.h"

#define DEFAULT_STATUS "127.0.0.1:8088"

static int open_listeners(struct master_options *master, const char *listen, const char *status,
                          struct err *err)
{
    struct address bound, status_bound;
    if ((master->listen_fd = address_listen(listen, &bound, err)) < 0)
        return err_wrap(err, "--listen");
    master->status_fd = address_listen(status ? status : DEFAULT_STATUS, &status_bound, err);
    if (master->status_fd < 0 && !status) /* as with a second master on one host */
        master->status_fd = address_listen("127.0.0.1:0", &status_bound, err);
    if (master->status_fd < 0)
        return err_wrap(err, "--status");
    master->status_uses_tls = !address_is_loopback(status_bound.text);
    log_info("listening on %s; status on %s://%s/status", bound.text,
             master->status_uses_tls ? "https" : "http", status_bound.text);
    return 0;
}

int command_master(const struct invocation *invocation, struct err *err)
{
    static struct session session;
    static struct master_options master = { .durable = true };
    const char *listen = NULL, *status = NULL;
    const struct option options[] = {
        { "--state", "DIR", "where it keeps jobs and staged files", .text = &master.state_dir },
        { "--listen", "HOST:PORT", "default: the named master, or " DEFAULT_MASTER,
          .text = &listen },
        { "--status", "HOST:PORT", "the status endpoint; default " DEFAULT_STATUS,
          .text = &status },
        { 0 },
    };
    struct command_line line = {
        .name = "weft master",
        .usage = "--state DIR [OPTIONS]",
        .about = "Runs a cluster's master until SIGTERM or Ctrl-C.",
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
    if (open_listeners(&master, listen, status, err) < 0)
        return -1;
    service_manager_tell_ready();
    return invocation->daemons->run_master(&master, err);
}
