#include "base/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static int find_functions(const char *file, const char *const *names, size_t count, char *table,
                          struct err *err)
{
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL), *function = library;
    for (size_t i = 0; function && i < count; i++) {
        function = dlsym(library, names[i]);
        memcpy(table + i * sizeof function, &function, sizeof function);
    }
    if (function)
        return 0;
    return err_set(err, ERR_IO, "this needs the library %s; install it on this host (%s)", file,
                   dlerror());
}

int library_load(const char *file, const char *const *names, size_t count, void *functions,
                 struct err *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *last;
    (void)pthread_mutex_lock(&lock);
    memcpy(&last, (char *)functions + (count - 1) * sizeof last, sizeof last);
    int rc = last ? 0 : find_functions(file, names, count, functions, err);
    (void)pthread_mutex_unlock(&lock);
    return rc;
}
