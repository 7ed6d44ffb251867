#include "client/fs/shell.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/text.h"

static volatile sig_atomic_t caught;

const char *fs_flag(const struct fs_shell *shell, const char *name)
{
    for (size_t i = 0; i < shell->flags.count; i += 2)
        if (strcmp(shell->flags.items[i], name) == 0)
            return shell->flags.items[i + 1];
    return NULL;
}

static void print_printable(FILE *out, const char *text)
{
    struct buf safe = { 0 };
    text_append_printable(&safe, slice_of(text));
    (void)fputs(buf_text(&safe), out);
    buf_free(&safe);
}

static void complain(const char *dash, const char *name, const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        abort();
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s%s: ", dash, name);
    print_printable(stderr, text);
    (void)fputc('\n', stderr);
    free(text);
}

void fs_fail(struct fs_shell *shell, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (!caught)
        complain("", shell->command->name, format, args);
    va_end(args);
    shell->status = 1;
}

void fs_fail_at(struct fs_shell *shell, const char *shown, const char *problem)
{
    fs_fail(shell, "`%s': %s", shown, problem);
}

void fs_fail_with(struct fs_shell *shell, const char *shown, const struct err *err)
{
    /* A store's own words say more than the errno that it picked, unless callers look for that. */
    bool is_plain = err->sys_errno == ENOENT || err->sys_errno == EEXIST ||
                    (err->sys_errno && !strstr(err->text, "://"));
    fs_fail_at(shell, shown, is_plain ? strerror(err->sys_errno) : err->text);
}

void fs_misused(struct fs_shell *shell, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    complain("-", shell->command->name, format, args);
    va_end(args);
    (void)fprintf(stderr, "Usage: hadoop fs [generic options] -%s %s\n", shell->command->name,
                  shell->command->usage);
    shell->status = FS_USAGE_STATUS;
}

void fs_print_name(const char *name)
{
    static int is_terminal = -1;
    if (is_terminal < 0)
        is_terminal = isatty(STDOUT_FILENO);
    if (is_terminal)
        print_printable(stdout, name);
    else
        (void)fputs(name, stdout);
}

struct id_text fs_size_text(const struct fs_shell *shell, uint64_t size)
{
    struct id_text out;
    unsigned shift = 0;
    while (fs_flag(shell, "h") && shift < 60 && size >> shift >= 1024)
        shift += 10;
    uint64_t tenths = (uint64_t)((long double)size * 10 / (long double)(1ULL << shift) + 0.5L);
    if (!shift)
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64, size);
    else if (size % (1ULL << shift) == 0)
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64 " %c", size >> shift,
                       " KMGTPE"[shift / 10]);
    else if (tenths == 10240)
        (void)snprintf(out.text, sizeof out.text, "1.0 %c", " KMGTPE"[shift / 10 + 1]);
    else
        (void)snprintf(out.text, sizeof out.text, "%" PRIu64 ".%" PRIu64 " %c", tenths / 10,
                       tenths % 10, " KMGTPE"[shift / 10]);
    return out;
}

static void note_signal(int number)
{
    caught = number;
}

void fs_catch_signals(void)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    struct sigaction before, noting = { .sa_handler = note_signal, .sa_flags = SA_RESETHAND };
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            (void)sigaction(signals[i], &noting, NULL);
}

bool fs_is_interrupted(void)
{
    return caught != 0;
}

void fs_pass_on_signal(void)
{
    if (caught)
        (void)raise(caught);
}
