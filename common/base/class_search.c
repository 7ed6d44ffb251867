#include "base/class_search.h"

#include <stdio.h>
#include <strings.h>

#include "base/slice.h"

bool class_search_try(struct class_search *search, const char *name, const char *hadoop_class)
{
    size_t used = strlen(search->choices);
    (void)snprintf(search->choices + used, sizeof search->choices - used, "%s%s", used ? ", " : "",
                   hadoop_class ? hadoop_class : name);
    const char *typed = search->typed;
    if (name && strcasecmp(typed, name) == 0)
        return true;
    if (text_starts_with(typed, "org.apache.hadoop."))
        typed = strrchr(typed, '.') + 1;
    return hadoop_class && strcmp(typed, hadoop_class) == 0;
}

void class_search_fail(const struct class_search *search, const char *what, struct err *err)
{
    err_format(err, ERR_INVALID, "weft runs no Java and has no %s %s; it has %s", what,
               search->typed, search->choices);
}
