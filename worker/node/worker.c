#include "worker/worker.h"

#include <signal.h>
#include <unistd.h>

#include "base/log.h"
#include "base/process.h"
#include "net/address.h"
#include "worker/node/node.h"

static const ProtobufCMessage *describe(void *context, bool wait, struct arena *arena)
{
    struct worker *worker = context;
    Pb__Heartbeat *heartbeat = message_new(arena, &pb__heartbeat__descriptor);
    heartbeat->node = &worker->info;
    heartbeat->wait = wait;
    heartbeat->has_draining = heartbeat->draining = worker->drain.has_begun;
    heartbeat->sequence = ++worker->sequence;
    heartbeat->seen_version = worker->seen_version;
    VEC_EACH (container, &worker->containers) {
        (*container)->order->has_awaits_files = (*container)->order->awaits_files =
            !(*container)->pid;
        if ((*container)->exit)
            message_append(arena, heartbeat, exits, (*container)->exit);
        else
            message_append(arena, heartbeat, containers, (*container)->order);
    }
    VEC_EACH (job, &worker->jobs)
        message_append(arena, heartbeat, jobs, (*job)->submission->job);
    return &heartbeat->base;
}

static void on_orders(void *context, const void *reply)
{
    struct worker *worker = context;
    if (!worker->in_touch)
        log_info("%s has joined the master at %s with %u slots and %u MB", worker->info.name,
                 worker->master.address, worker->info.slots, worker->info.memory_mb);
    worker->in_touch = true;
    worker->complaint = ERR_NONE;
    worker_take_orders(worker, reply);
    drain_take_orders(worker, reply);
}

static void on_no_orders(void *context, const struct err *err)
{
    struct worker *worker = context;
    worker->in_touch = false;
    drain_without_master(worker);
    /* Once it has joined, only the master itself can make the worker give up. */
    bool has_joined = worker->seen_version != 0;
    if (has_joined ? err->kind == ERR_DENIED && !tls_met_other_key(err)
                   : err->kind == ERR_DENIED || err->kind == ERR_INVALID) {
        worker->fatal = *err;
        err_prefix(&worker->fatal, "%s the master at %s",
                   has_joined ? "dismissed by" : "cannot join", worker->master.address);
        (void)event_base_loopbreak(worker->loop);
    } else if (worker->complaint != err->kind) {
        log_warn("master at %s: %s; trying again", worker->master.address, err->text);
        worker->complaint = err->kind;
    }
}

static void on_child_exit(void *worker)
{
    containers_reap(worker);
    worker_reconcile(worker);
}

static Pb__Node describe_node(const struct worker_options *options)
{
    Pb__Node node = PB__NODE__INIT;
    arc4random_buf(&node.id, sizeof node.id);
    node.address = (char *)options->address;
    node.name = address_is_unix(options->address) ? "localhost" : node.address;
    node.slots = options->slots;
    node.memory_mb = options->memory_mb;
    node.has_switches_user = node.switches_user = options->switches_user;
    return node;
}

int worker_run(const struct worker_options *options, struct err *err)
{
    static struct worker worker;
    worker = (struct worker){
        .options = options,
        .loop = loop_new(),
        .info = describe_node(options),
        .master = rpc_peer_of_master(options->master, &options->credential),
    };
    process_raise_file_limit();
    process_adopt_orphans();
    if (disks_open(&worker.disks, options->scratch_dirs, err) < 0 ||
        shuffle_server_start(&worker, err) < 0)
        return -1;
    if (options->uses_cgroups)
        task_cgroups_open(&worker.cgroups);

    loop_on_signal(worker.loop, SIGCHLD, on_child_exit, &worker);
    loop_on_signal(worker.loop, SIGTERM, drain_on_signal, &worker);
    loop_on_signal(worker.loop, SIGINT, loop_stop, worker.loop);
    struct state_link_owner owner = { &worker, &pb__node_orders__descriptor, describe, on_orders,
                                      on_no_orders };
    worker.link = state_link_start(worker.loop, &worker.master, &owner);
    limits_watch(&worker);
    (void)event_base_dispatch(worker.loop);

    process_kill_children(NULL, NULL);
    task_cgroups_close(&worker.cgroups);
    return disks_clear(&worker.disks, err) < 0 ? -1 : err_forward(err, &worker.fatal);
}
