/* The process is dying, so this uses functions that are not safe in a signal handler. If one of
 * them hangs, an alarm ends the process all the same. */
#include <dlfcn.h>
#include <execinfo.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "worker/task/native/native.h"

#define MOST_FRAMES 10
#define MOST_OWN_FRAMES 5
#define KEY_BYTES_SHOWN 200
#define REPORT_SECONDS 5

static _Thread_local const struct weft_task *volatile current_task;

/* addr2line comes with the compiler, and knows static functions and line numbers. */
static bool print_source_line(const char *library, uintptr_t offset)
{
    char address[32];
    (void)snprintf(address, sizeof address, "%#" PRIxPTR, offset);
    pid_t child = _Fork();
    if (child == 0) {
        execlp("addr2line", "addr2line", "-fpsi", "-e", library, address, NULL);
        _exit(1);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/* Leaves out the handler's own frames, which end with its return address. */
static void print_backtrace(const void *handler_return)
{
    void *frames[MOST_OWN_FRAMES + MOST_FRAMES];
    int count = backtrace(frames, COUNT_OF(frames)), first = 0;
    for (int i = 0; i < count && i < MOST_OWN_FRAMES; i++)
        first = frames[i] == handler_return ? i + 1 : first;
    for (int i = first; i < count && i < first + MOST_FRAMES; i++) {
        Dl_info found;
        /* All but the first are return addresses, just past their calls. */
        uintptr_t address = (uintptr_t)frames[i] - (i > first);
        (void)dprintf(STDERR_FILENO, "  #%d ", i - first);
        if (!dladdr(frames[i], &found) || !text_starts_with(found.dli_fname, "./") ||
            !print_source_line(found.dli_fname, address - (uintptr_t)found.dli_fbase))
            backtrace_symbols_fd(&frames[i], 1, STDERR_FILENO);
    }
}

static void print_position(const struct weft_task *task)
{
    if (task->record) {
        (void)dprintf(STDERR_FILENO, " at byte %" PRIu64 " of %s", task->record->offset,
                      task->record->path);
    } else if (task->range) {
        (void)dprintf(STDERR_FILENO, " reading %s from byte %" PRIu64, task->range->path,
                      task->range->start);
    } else if (task->groups && task->groups->keys) {
        struct slice key = buf_slice(task->group_size ? &task->group : &task->groups->key);
        struct buf text = { 0 };
        text_append_printable(&text,
                              (struct slice){ key.data, min_u64(key.size, KEY_BYTES_SHOWN) });
        (void)dprintf(STDERR_FILENO, " at the key '%s'", buf_text(&text));
    }
}

static void on_crash(int signal_number)
{
    alarm(REPORT_SECONDS);
    (void)dprintf(STDERR_FILENO, "The job crashed (%s)", strsignal(signal_number));
    if (current_task)
        print_position(current_task);
    (void)dprintf(STDERR_FILENO, "\n");
    print_backtrace(__builtin_return_address(0));
    (void)raise(signal_number);
}

const struct weft_task *crash_report_task(const struct weft_task *task)
{
    /* The crash may be a stack overflow, in the main thread or in the one spill thread. */
    static char stacks[2][256 * KIB];
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE) {
        stack = (stack_t){ .ss_sp = stacks[gettid() != getpid()], .ss_size = sizeof *stacks };
        (void)sigaltstack(&stack, NULL);
    }
    const struct weft_task *before = current_task;
    current_task = task;
    return before;
}

void crash_reports_start(void)
{
    static const int fatal[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP };
    struct sigaction action = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND };
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        (void)sigaction(fatal[i], &action, NULL);
}
