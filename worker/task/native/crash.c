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
#define KEY_BYTES_SHOWN 200
#define REPORT_SECONDS 5

static _Thread_local const struct weft_record *volatile current_record;
static _Thread_local const struct groups *volatile current_groups;

void crash_report_record(const struct weft_record *record)
{
    current_record = record;
}

void crash_report_key(const struct groups *groups)
{
    current_groups = groups;
}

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

static void print_backtrace(void)
{
    enum {
        OWN_FRAMES = 2
    }; /* the handler, and the kernel's return address */
    void *frames[OWN_FRAMES + MOST_FRAMES];
    int count = backtrace(frames, COUNT_OF(frames));
    for (int i = OWN_FRAMES; i < count; i++) {
        Dl_info found;
        /* All but the first are return addresses, just past their calls. */
        uintptr_t address = (uintptr_t)frames[i] - (i > OWN_FRAMES);
        (void)dprintf(STDERR_FILENO, "  #%d ", i - OWN_FRAMES);
        if (!dladdr(frames[i], &found) || !text_starts_with(found.dli_fname, "./") ||
            !print_source_line(found.dli_fname, address - (uintptr_t)found.dli_fbase))
            backtrace_symbols_fd(&frames[i], 1, STDERR_FILENO);
    }
}

static void print_position(void)
{
    if (current_record) {
        (void)dprintf(STDERR_FILENO, " at byte %" PRIu64 " of %s", current_record->offset,
                      current_record->path);
    } else if (current_groups && current_groups->keys) {
        struct slice key = buf_slice(&current_groups->key);
        struct buf text = { 0 };
        text_append_printable(&text,
                              (struct slice){ key.data, min_u64(key.size, KEY_BYTES_SHOWN) });
        (void)dprintf(STDERR_FILENO, " at the key '%s'", buf_text(&text));
    }
}

__attribute__((flatten)) static void on_crash(int signal_number)
{
    alarm(REPORT_SECONDS);
    (void)dprintf(STDERR_FILENO, "The job crashed (%s)", strsignal(signal_number));
    print_position();
    (void)dprintf(STDERR_FILENO, "\n");
    print_backtrace();
    (void)raise(signal_number);
}

void crash_reports_start(void)
{
    static const int fatal[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP };
    static char stack[256 * KIB]; /* the crash may be a stack overflow */
    (void)sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
    struct sigaction action = { .sa_handler = on_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND };
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        (void)sigaction(fatal[i], &action, NULL);
}
