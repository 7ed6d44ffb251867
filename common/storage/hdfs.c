#include "storage/hdfs.h"

#include <strings.h>

#include "base/text.h"

#define SCHEME "hdfs:"

static bool is_hdfs(const char *uri)
{
    return strncasecmp(uri, SCHEME "/", strlen(SCHEME "/")) == 0;
}

bool path_has_scheme(const char *typed)
{
    return is_hdfs(typed) || text_starts_with(typed, "file:/") ||
           text_starts_with(typed + strcspn(typed, ":/"), "://");
}

/* Gives a path without a scheme that of fs.defaultFS, unless that is the local file system. */
static const char *qualify(const char *typed, const struct settings *settings, struct arena *arena,
                           struct err *err)
{
    const char *base = settings_text(settings, SETTING_DEFAULT_FS);
    if (!*typed || path_has_scheme(typed) || !base || !*base || strcmp(base, "local") == 0 ||
        text_starts_with(base, "file:"))
        return typed;
    if (!path_has_scheme(base)) {
        err_format(err, ERR_INVALID,
                   "%s is '%s' but must be a URI such as file:/// or hdfs:///; %s says where "
                   "hdfs:/// is",
                   setting_name(SETTING_DEFAULT_FS), base, setting_name(SETTING_HDFS_ROOT));
        return NULL;
    }
    int size = (int)strlen(base) - text_ends_with(base, "/");
    if (*typed == '/')
        return arena_printf(arena, "%.*s/%s", size, base, typed + strspn(typed, "/"));
    return arena_printf(arena, "%.*s/user/%s/%s", size, base,
                        settings_text(settings, SETTING_USER_NAME), typed);
}

/* Moves `*rest`, which is what follows the scheme, past any host. */
static const char *take_host(const char **rest, struct arena *arena)
{
    if (!text_starts_with(*rest, "//"))
        return "";
    struct slice host = { *rest + 2, strcspn(*rest + 2, "/") };
    *rest = host.data + host.size;
    return arena_copy(arena, host);
}

static const char *root_for_host(const char *host, const struct settings *settings,
                                 struct arena *arena)
{
    const char *root = settings_text(settings, SETTING_HDFS_ROOT);
    const char *list = settings_text(settings, SETTING_HDFS_HOSTS);
    if (!*host)
        return root;
    char *rest = list ? arena_strdup(arena, list) : NULL;
    for (char *place; (place = strsep(&rest, ","));) {
        const char *name = text_trim(strsep(&place, "="));
        size_t size = strlen(name);
        if (size && strncasecmp(host, name, size) == 0 && (!host[size] || host[size] == ':'))
            return place ? text_trim(place) : root;
    }
    return NULL;
}

/* As in HDFS, ".." is worked out from the names alone. */
static const char *join_below(const char *root, const char *path, struct arena *arena)
{
    struct buf joined = { 0 };
    buf_append(&joined, slice_of(root));
    joined.size -= text_ends_with(root, "/");
    size_t top = joined.size;
    bool leaves = false;
    char *rest = arena_strdup(arena, path);
    for (const char *name; !leaves && (name = strsep(&rest, "/"));) {
        if (strcmp(name, "..") == 0) {
            leaves = joined.size == top;
            while (joined.size > top && joined.data[--joined.size] != '/')
                ;
        } else if (*name && strcmp(name, ".") != 0) {
            buf_printf(&joined, "/%s", name);
        }
    }
    const char *result = leaves               ? NULL
                         : joined.size == top ? root
                                              : arena_copy(arena, buf_slice(&joined));
    buf_free(&joined);
    return result;
}

/* A settings file has none after a value, and the place would be made under that odd name. */
static bool ends_in_comment(const char *root)
{
    for (const char *mark = root; (mark = strpbrk(mark + 1, "#;"));)
        if (mark[-1] == ' ' || mark[-1] == '\t')
            return true;
    return false;
}

const char *hdfs_map(const char *typed, const struct settings *settings, struct arena *arena,
                     struct err *err)
{
    const char *uri = qualify(typed, settings, arena, err);
    if (!uri || !is_hdfs(uri))
        return uri;
    const char *path = uri + strlen(SCHEME), *host = take_host(&path, arena);
    const char *root = root_for_host(host, settings, arena), *mapped = NULL;
    if (!root)
        err_format(err, ERR_INVALID,
                   "%s: weft cannot talk to an HDFS name node. Write hdfs:///PATH, with three "
                   "slashes, for its default storage, or map the host in the settings file: %s = "
                   "%s=/where/it/is/mounted",
                   uri, setting_name(SETTING_HDFS_HOSTS), host);
    else if (is_hdfs(root) || (*root != '/' && !path_has_scheme(root)))
        err_format(
            err, ERR_INVALID,
            "hdfs://%s/ is mapped to '%s', but that must be an absolute path or an s3:// URI", host,
            root);
    else if (ends_in_comment(root))
        err_format(err, ERR_INVALID,
                   "hdfs://%s/ is mapped to '%s'; put the comment on a line of its own", host,
                   root);
    else if (!(mapped = join_below(root, path, arena)))
        err_format(err, ERR_INVALID, "%s: '..' cannot lead above hdfs://%s/", uri, host);
    return mapped;
}

const char *hdfs_root_of(const char *typed, const struct settings *settings, struct arena *arena)
{
    struct err ignored;
    const char *uri = qualify(typed, settings, arena, &ignored);
    if (!uri || !is_hdfs(uri) || !hdfs_map(uri, settings, arena, &ignored))
        return NULL;
    const char *path = uri + strlen(SCHEME);
    return root_for_host(take_host(&path, arena), settings, arena);
}
