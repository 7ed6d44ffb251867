#include "base/err.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(struct err *err, const char *cause)
{
    size_t used = strlen(err->text);
    size_t needed = strnlen(cause, sizeof err->text / 2) + sizeof ": ";
    /* A very long path must not push out the cause. */
    if (used + needed > sizeof err->text)
        used = sizeof err->text - needed;
    (void)snprintf(err->text + used, sizeof err->text - used, ": %.1000s", cause);
}

static enum err_kind kind_of_errno(int sys_errno)
{
    switch (sys_errno) {
    case ENOENT:
    case ENOTDIR:
        return ERR_NOT_FOUND;
    case EACCES:
    case EPERM:
        return ERR_DENIED;
    case ENOSPC:
    case EDQUOT:
        return ERR_NO_SPACE;
    default:
        return ERR_IO;
    }
}

void err_format(struct err *err, enum err_kind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    err->kind = kind;
    err->sys_errno = 0;
}

void err_format_errno(struct err *err, int sys_errno, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    append_cause(err, strerror(sys_errno));
    err->kind = kind_of_errno(sys_errno);
    err->sys_errno = sys_errno;
}

void err_prefix(struct err *err, const char *format, ...)
{
    struct err inner = *err;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(err->text, sizeof err->text, format, args);
    va_end(args);
    append_cause(err, inner.text);
}
