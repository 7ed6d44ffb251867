/* The web pages' files, from common/web/pages/, built into the program. */
#pragma once

#include <stdbool.h>

#include "base/slice.h"

struct web_file {
    const char *content_type;
    struct slice body; /* static */
};

/* By its path in a URL: "/" is the page itself. */
bool web_find_file(const char *path, struct web_file *file);
/* For a path that is known to be among them. */
struct web_file web_file(const char *path);
