#include "client/user_dirs.h"

#include <pwd.h>
#include <unistd.h>

char *user_dir(const char *variable, const char *fallback, struct arena *arena)
{
    const char *named = getenv(variable), *home = getenv("HOME");
    if (named && *named == '/')
        return arena_printf(arena, "%s/weft", named);
    if (!home || !*home) {
        const struct passwd *account = getpwuid(geteuid());
        home = account ? account->pw_dir : "";
    }
    return arena_printf(arena, "%s/%s/weft", home, fallback);
}
