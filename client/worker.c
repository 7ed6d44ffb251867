/* weft worker */
#include "base/account.h"
#include "base/capacity.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "client/commands.h"
#include "client/session.h"
#include "net/address.h"

#define ROUTE_RETRY_MS 250

/* The master's name may not resolve until it has started, as in a container network. */
static struct address await_own_address(const char *bound, const char *master)
{
    struct address own;
    struct err err;
    for (bool told = false; address_towards(bound, master, &own, &err) < 0; told = true) {
        if (!told)
            log_warn("master at %s: %s; trying again", master, err.text);
        sleep_ms(ROUTE_RETRY_MS);
    }
    return own;
}

static int open_listener(struct worker_options *worker, const char *advertise, struct arena *arena,
                         struct err *err)
{
    if (advertise && address_check(advertise, err) < 0)
        return err_wrap(err, "--advertise");
    struct address bound;
    if ((worker->listen_fd = address_listen(worker->listen, &bound, err)) < 0)
        return err_wrap(err, "--listen");
    address_warn_of_hidden_loopback(worker->listen_fd, bound.text);
    struct address own = advertise ? address_advertised(bound.text, advertise)
                                   : await_own_address(bound.text, worker->master);
    worker->address = arena_strdup(arena, own.text);
    if (address_is_loopback(worker->address) && !address_is_loopback(worker->master))
        log_warn("workers on other hosts cannot reach %s; give --listen HOST:PORT",
                 worker->address);
    return 0;
}

/* In "~/a, ~/b" a shell leaves the blank, and the second ~. */
static const char *as_meant(char *listed, struct arena *arena)
{
    const char *name = text_trim(listed), *home = getenv("HOME");
    if (!*name)
        return NULL;
    return home && text_starts_with(name, "~/") ? arena_printf(arena, "%s%s", home, name + 1)
                                                : name;
}

static int list_scratch_dirs(struct worker_options *worker, const text_list *given,
                             struct arena *arena, struct err *err)
{
    static text_list dirs;
    VEC_EACH (list, given) {
        char *rest = arena_strdup(arena, *list);
        for (char *listed; (listed = strtok_r(rest, ",", &rest));) {
            const char *name = as_meant(listed, arena);
            if (!name)
                continue;
            const char *dir = path_absolute(name, err);
            if (!dir)
                return -1;
            vec_push(&dirs, dir);
        }
    }
    if (!dirs.count)
        return err_set(err, ERR_INVALID, "give --scratch DIR, where the worker keeps map output");
    vec_push(&dirs, (const char *)NULL);
    worker->scratch_dirs = dirs.items;
    return 0;
}

static int take_credential(struct worker_options *worker, struct session *session, struct err *err)
{
    if (session_load_credential(session, ROLE_WORKER, err) < 0 ||
        !(worker->credential_path = path_absolute(session->secret_file, err)))
        return -1;
    worker->credential = session->credential;
    worker->switches_user = account_can_switch();
    return 0;
}

int command_worker(const struct invocation *invocation, struct err *err)
{
    static struct session session;
    static struct worker_options worker = { .listen = "127.0.0.1:0", .uses_cgroups = true };
    static text_list scratch;
    const char *advertise = NULL;
    const struct option options[] = {
        { "--scratch", "DIR,...", "for map output; best one on each local disk", .list = &scratch },
        { "--slots", "N", "tasks at once; default: the cores it may use", .count = &worker.slots },
        { "--memory-mb", "N", "for all tasks; default: all it may use",
          .count = &worker.memory_mb },
        { "--listen", "HOST:PORT", "serves map output; default 127.0.0.1:0",
          .text = &worker.listen },
        { "--advertise", "HOST:PORT", "where peers reach that; default: its route to the master",
          .text = &advertise },
        { 0 },
    };
    struct command_line line = {
        .name = "weft worker",
        .usage = "--master HOST:PORT --scratch DIR [OPTIONS]",
        .about = "Runs a worker until SIGTERM or Ctrl-C. It waits for a master that is not up yet.",
        .example = "weft worker --conf cluster/weft.conf --scratch /var/tmp/weft --slots 4",
        .options = { options },
    };
    struct capacity host = capacity_of_host();
    worker.slots = host.cores;
    worker.memory_mb = host.memory_mb;
    if (session_start(&session, line, invocation->arguments, err) < 0)
        return -1;
    if (list_scratch_dirs(&worker, &scratch, &session.arena, err) < 0 ||
        session_need_master(&session, err) < 0 || take_credential(&worker, &session, err) < 0)
        return -1;
    worker.master = session.master;
    log_setup("worker", LOG_INFO);
    if (open_listener(&worker, advertise, &session.arena, err) < 0)
        return -1;
    return invocation->daemons->run_worker(&worker, err);
}
