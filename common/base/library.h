/* Shared libraries that are loaded on first use, because linking one slows the start of every
 * process. Include the library's header, list the functions, and call them through the struct:
 *
 *     #define FUNCTIONS(X) X(snappy_compress) X(snappy_uncompress)
 *     LAZY_LIBRARY(snappy, "libsnappy.so.1", FUNCTIONS)
 *     ... if (snappy_load(err) == 0) snappy.snappy_compress(...);
 */
#pragma once

#include <stddef.h>

#include "base/err.h"

/* Fills `functions`, a struct of `count` function pointers, unless that is done. Any thread may
 * call it. */
int library_load(const char *file, const char *const *names, size_t count, void *functions,
                 struct err *err);

#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function,
#define LAZY_LIBRARY(name, file, FUNCTIONS)                                                        \
    static struct {                                                                                \
        FUNCTIONS(LIBRARY_POINTER)                                                                 \
    } name;                                                                                        \
    static int name##_load(struct err *err)                                                        \
    {                                                                                              \
        static const char *const names[] = { FUNCTIONS(LIBRARY_NAME) };                            \
        return library_load(file, names, sizeof names / sizeof *names, &name, err);                \
    }
