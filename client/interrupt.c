#include "client/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/ids.h"
#include "base/thread.h"
#include "proto/master.pb-c.h"

static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP };

static struct {
    sigset_t signals;
    atomic_int received;
    struct rpc_client *master;
    struct id_text job;
    bool is_private;
} state;

/* A shell ends a loop or a script at Ctrl-C only if the command dies of that signal. */
static void pass_on_ctrl_c(int status, void *unused)
{
    (void)unused;
    if (status != 128 + SIGINT)
        return;
    (void)signal(SIGINT, SIG_DFL);
    (void)pthread_sigmask(SIG_UNBLOCK, &state.signals, NULL);
    (void)raise(SIGINT);
}

void interrupt_hold(void)
{
    (void)on_exit(pass_on_ctrl_c, NULL);
    sigemptyset(&state.signals);
    for (size_t i = 0; i < COUNT_OF(interrupts); i++) {
        struct sigaction current;
        /* Under nohup, SIGHUP stays ignored. */
        if (interrupts[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &current) == 0 && current.sa_handler != SIG_IGN))
            sigaddset(&state.signals, interrupts[i]);
    }
    (void)sigprocmask(SIG_BLOCK, &state.signals, NULL);
}

int interrupt_received(void)
{
    sigset_t pending;
    (void)sigpending(&pending);
    for (size_t i = 0; i < COUNT_OF(interrupts); i++)
        if (sigismember(&pending, interrupts[i]) && sigismember(&state.signals, interrupts[i]))
            return interrupts[i];
    return state.received;
}

static void *kill_on_signal(void *unused)
{
    int signal_number;
    (void)sigwait(&state.signals, &signal_number);
    state.received = signal_number;
    Pb__KillJob request = PB__KILL_JOB__INIT;
    request.job = state.job.text;
    request.cause = "its client was interrupted";
    struct err err;
    if (rpc_send(state.master, &request.base, &err) == 0 || err.kind != ERR_NETWORK)
        (void)sigwait(&state.signals, &signal_number);
    else if (!state.is_private)
        (void)fprintf(stderr,
                      "weft: cannot reach the master, so %s may go on; run `weft job kill %s`\n",
                      state.job.text, state.job.text);
    pass_on_ctrl_c(128 + signal_number, NULL);
    _exit(128 + signal_number);
    return unused;
}

void interrupt_kills_job(const struct session *session, const char *job)
{
    state.master = rpc_client_new(&session->peer);
    state.is_private = !session->master_source;
    (void)snprintf(state.job.text, sizeof state.job.text, "%s", job);
    thread_start_detached(kill_on_signal, NULL);
}
