/* Patterns of paths, lists of them, and the other forms of a path. */
#include <unistd.h>

#include "base/file.h"
#include "format/glob.h"
#include "storage/hdfs.h"
#include "tests/fuzz/fuzz.h"

#define MOST_CHOICES 256 /* each goes through the tree, and more of them find nothing new */

static const char *const files[] = { "a",    "ab",    "_SUCCESS",  ".hidden",      "{a,b}",
                                     "[a]",  "a b,c", "\xC3\xA9t", "d/part-00000", "d/e/a",
                                     "_d/a", "*" };

static const char *tree(void)
{
    static bool is_made;
    for (size_t i = 0; !is_made && i < COUNT_OF(files); i++) {
        struct err err;
        const char *name = arena_printf(&fuzz_arena, "tree/%s", files[i]);
        char *parent = path_parent(fuzz_path(name));
        REQUIRE_OK(dir_create(parent, 0700, &err), &err);
        free(parent);
        fuzz_file(name, SLICE_EMPTY);
    }
    is_made = true;
    return fuzz_path("tree");
}

static void run_pattern(struct slice input)
{
    const char *pattern = draw_text(&input), *root = tree();
    if (strchr(pattern, '.') != strrchr(pattern, '.'))
        return; /* braces could make a ".." of them, which leads out of the tree */
    size_t choices = 1;
    for (const char *at = pattern; *at && choices <= MOST_CHOICES; at++)
        choices *= *at == ',' ? 2 : 1;
    if (choices > MOST_CHOICES)
        return;
    struct err err;
    struct glob_matches matches = { 0 };
    if (glob_expand(arena_printf(&fuzz_arena, "%s/%s", root, pattern), &fuzz_settings, &fuzz_arena,
                    &matches, &err) < 0) {
        REQUIRE(*err.text);
        matches.count = 0;
    }
    VEC_EACH (match, &matches) {
        REQUIRE(access(match->path, F_OK) == 0);
        REQUIRE(match == matches.items || strcmp(match[-1].path, match->path) < 0);
        REQUIRE(!match->hidden || name_is_hidden(path_name(match->path)));
    }
    vec_free(&matches);
}

static void seed_pattern(void)
{
    SEED("", "{a*,d/{part-0000[0-9],e/?}}");
    SEED("", "*/[^b]");
    SEED("", "\\{a,b\\}");
    SEED("", "?t");
}

static void run_list(struct slice input)
{
    const char *list = draw_text(&input);
    struct buf joined = { 0 };
    for (char **piece = glob_split_list(list, &fuzz_arena); *piece; piece++) {
        REQUIRE(!glob_split_list(*piece, &fuzz_arena)[1]);
        buf_printf(&joined, "%s%s", *piece, piece[1] ? "," : "");
    }
    REQUIRE(slice_equal(fuzz_keep(&joined), slice_of(list)));
}

static void seed_list(void)
{
    SEED("", "a,{b,{c,d}},e\\,f,");
}

static void run_hdfs(struct slice input)
{
    const char *typed = draw_text(&input);
    fuzz_set(SETTING_USER_NAME, "ann");
    fuzz_set(SETTING_HDFS_ROOT, "/top");
    fuzz_set(SETTING_DEFAULT_FS, draw_text(&input));
    fuzz_set(SETTING_HDFS_HOSTS, draw_text(&input));
    struct err err;
    const char *mapped = hdfs_map(typed, &fuzz_settings, &fuzz_arena, &err);
    const char *root = hdfs_root_of(typed, &fuzz_settings, &fuzz_arena);
    if (!mapped) {
        REQUIRE_KIND(&err, ERR_INVALID);
    } else if (root) {
        REQUIRE(text_starts_with(mapped, root));
        const char *below = mapped + strlen(root);
        REQUIRE(!*below || path_stays_inside(below + (*below == '/')));
    }
}

static void seed_hdfs(void)
{
    SEED("", "hdfs://name:8020/a/../b//./c", "", "other, name = /mnt/");
    SEED("", "in/../../x", "hdfs:///", "");
}

static void run_absolute(struct slice input)
{
    struct err err;
    char *path = path_absolute(draw_text(&input), &err);
    char *again = path ? path_absolute(path, &err) : NULL;
    REQUIRE(!path || (*path == '/' && again && strcmp(path, again) == 0));
    REQUIRE(!path || (!strstr(path, "//") && !strstr(path, "/./")));
    free(path);
    free(again);
}

static void seed_absolute(void)
{
    SEED("", "./a//b/./../c/");
}

FUZZ_TARGET("globs", "{,} [^ [a-z] [[:alpha:]] */ hdfs:// file:/ s3:// /../ \xC3\xA9",
            { run_pattern, seed_pattern }, { run_list, seed_list }, { run_hdfs, seed_hdfs },
            { run_absolute, seed_absolute })
