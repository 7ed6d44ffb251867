#include "base/mem.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* By default glibc learns to keep freed buffers of up to 32 MB, which would break tasks' budgets.
 */
__attribute__((constructor)) static void give_back_large_buffers(void)
{
    (void)mallopt(M_MMAP_THRESHOLD, 2 * MIB);
    (void)mallopt(M_TRIM_THRESHOLD, 4 * MIB);
}

static void *or_abort(void *memory)
{
    if (!memory) {
        (void)fputs("weft: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *xmalloc(size_t size)
{
    return or_abort(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return or_abort(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t size)
{
    return or_abort(realloc(old, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return or_abort(strdup(text));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    return or_abort(size < 0 ? NULL : text);
}

/* A tiny job touches only the start of a mapping, and should not pay for zeroing a huge page. All
 * the rest is whole huge pages. */
#define SMALL_START (256 * KIB)
#define HUGE_PAGE (2 * MIB)

static size_t mapped_size(size_t size)
{
    return size < MIB ? size
                      : SMALL_START + (size - SMALL_START + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

void *pages_alloc(size_t size)
{
    size = mapped_size(size);
    size_t slack = size < MIB ? 0 : HUGE_PAGE;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *pages = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, flags, -1, 0);
    or_abort(pages == MAP_FAILED ? NULL : pages);
    if (!slack)
        return pages;
    size_t before = -((uintptr_t)pages + SMALL_START) % HUGE_PAGE;
    (void)munmap(pages, before);
    pages += before;
    (void)munmap(pages + size, slack - before);
    (void)madvise(pages + SMALL_START, size - SMALL_START, MADV_HUGEPAGE);
    return pages;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        (void)munmap(pages, mapped_size(size));
}
