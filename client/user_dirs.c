#include "client/user_dirs.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

/* For service accounts. Anyone can make this name, so it is used only if it is the caller's alone.
 */
static const char *stand_in_for(const char *home, struct arena *arena)
{
    const char *path = arena_printf(arena, "/var/tmp/weft-home-%u", geteuid());
    struct stat status;
    (void)mkdir(path, 0700);
    bool is_own = lstat(path, &status) == 0 && status.st_uid == geteuid() &&
                  S_ISDIR(status.st_mode) && !(status.st_mode & 077);
    return is_own ? path : home;
}

char *user_dir(const char *variable, const char *fallback, struct arena *arena)
{
    const char *named = getenv(variable), *home = getenv("HOME");
    if (named && *named == '/')
        return arena_printf(arena, "%s/weft", named);
    if (!home || !*home) {
        const struct passwd *account = getpwuid(geteuid());
        home = account ? account->pw_dir : "";
    }
    home = access(home, W_OK) == 0 ? home : stand_in_for(home, arena);
    return arena_printf(arena, "%s/%s/weft", home, fallback);
}
