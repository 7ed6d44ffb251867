/* Settings as Hadoop's command line and XML files give them: not yet checked, and with ${name} in
 * their values. */
#pragma once

#include "base/arena.h"
#include "base/settings.h"

struct property {
    const char *name, *value;
    bool final; /* a later file cannot change it */
};

/* Set the first two and leave the rest zero. Free `given` with vec_free(). */
struct properties {
    struct arena *arena;
    const struct settings *defaults; /* for a ${name} that is not given here */
    VEC(struct property) given;      /* by current name */
};

/* Replaces any earlier value, and returns the property, valid until the next call. */
struct property *properties_put(struct properties *properties, const char *name, const char *value);
const struct property *properties_find(const struct properties *properties, const char *name);
/* As streaming/expand.h describes. What has no value here may get one in a task. */
char *properties_expand(const struct properties *properties, const char *text, struct err *err);
