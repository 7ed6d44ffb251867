/* -mkdir, -rm, -rmdir, -touch, -touchz, -setrep and -expunge */
#include <errno.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "client/fs/items.h"

static void make_directory(struct fs_shell *shell, const struct fs_item *item, void *unused)
{
    (void)unused;
    bool with_parents = fs_flag(shell, "p") != NULL;
    struct err err;
    if (item->exists && !(fs_is_directory(item) && with_parents))
        fs_fail_at(shell, item->shown,
                   fs_is_directory(item) ? strerror(EEXIST) : "Is not a directory");
    else if (!item->exists && fs_check_parent(shell, item, with_parents) &&
             item->ops->make_directory(item->info.path, &err) < 0)
        fs_fail_with(shell, item->shown, &err);
}

static void run_mkdir(struct fs_shell *shell)
{
    fs_each_operand(shell, 0, FS_MAY_LACK | FS_NO_GLOB, make_directory, NULL);
}

static void remove_item(struct fs_shell *shell, const struct fs_item *item, void *unused)
{
    (void)unused;
    bool recursive = fs_flag(shell, "r") || fs_flag(shell, "R") || fs_is(shell, "rmr");
    bool is_tree = fs_is_directory(item) && !item->info.is_link;
    struct err err;
    if (!item->exists || !fs_check_removable(shell, item))
        return;
    if (is_tree && !recursive) {
        fs_fail_at(shell, item->shown, strerror(EISDIR));
    } else if (item->ops->remove(&item->info, is_tree, &err) == 0) {
        printf("Deleted ");
        fs_print_name(item->shown);
        putchar('\n');
    } else if (is_tree) {
        fs_fail_at(shell, item->shown, err.text); /* which names the file that would not go */
    } else {
        fs_fail_with(shell, item->shown, &err);
    }
}

static void run_rm(struct fs_shell *shell)
{
    unsigned how = FS_HEED_SLASH | (fs_flag(shell, "f") ? FS_MAY_LACK : FS_ANYWHERE);
    fs_each_operand(shell, 0, how, remove_item, NULL);
}

static void remove_if_empty(struct fs_shell *shell, const struct fs_item *item, void *unused)
{
    (void)unused;
    fs_items children = { 0 };
    struct err err;
    if (!fs_is_directory(item) || item->info.is_link) {
        fs_fail_at(shell, item->shown, "Is not a directory");
    } else if (fs_check_removable(shell, item) &&
               fs_children(shell, item, false, &children, &shell->session.arena)) {
        if (children.count && !fs_flag(shell, "-ignore-fail-on-non-empty"))
            fs_fail_at(shell, item->shown, "Directory is not empty");
        else if (!children.count && item->ops->remove(&item->info, false, &err) < 0)
            fs_fail_with(shell, item->shown, &err);
    }
    vec_free(&children);
}

static void run_rmdir(struct fs_shell *shell)
{
    fs_each_operand(shell, 0, FS_ANYWHERE, remove_if_empty, NULL);
}

static int create_empty(const struct fs_item *item, struct err *err)
{
    struct write_request request = { .path = item->info.path, .mode = 0666 };
    struct byte_sink *sink = item->ops->write(&request, err);
    return sink ? sink->close(sink, true, err) : -1;
}

static void touch_item(struct fs_shell *shell, const struct fs_item *item, void *change)
{
    struct err err;
    if (item->exists && fs_is(shell, "touchz") && (fs_is_directory(item) || item->info.size)) {
        fs_fail_at(shell, item->shown,
                   fs_is_directory(item) ? strerror(EISDIR) : "Not a zero-length file");
        return;
    }
    if (!item->exists && (fs_flag(shell, "c") || !fs_check_parent(shell, item, false)))
        return;
    if ((!item->exists && create_empty(item, &err) < 0) ||
        (item->ops->change && item->ops->change(item->info.path, change, &err) < 0))
        fs_fail_with(shell, item->shown, &err);
}

static bool parse_time(const char *text, int64_t *ns)
{
    struct tm parts = { .tm_isdst = -1 };
    const char *end = strptime(text, "%Y%m%d:%H%M%S", &parts);
    int day = parts.tm_mday;
    return end && !*end && !__builtin_mul_overflow(mktime(&parts), 1000000000, ns) &&
           parts.tm_mday == day;
}

static void run_touch(struct fs_shell *shell)
{
    const char *typed = fs_flag(shell, "t");
    int64_t ns = (int64_t)wall_clock_ms() * 1000000;
    if (typed && !parse_time(typed, &ns)) {
        fs_misused(
            shell,
            "Unable to parse the specified timestamp %s. The expected format is yyyyMMdd:HHmmss",
            typed);
        return;
    }
    struct file_change change = { .has_modified = fs_flag(shell, "m") || !fs_flag(shell, "a"),
                                  .has_accessed = fs_flag(shell, "a") || !fs_flag(shell, "m"),
                                  .modified_ns = ns,
                                  .accessed_ns = ns };
    fs_each_operand(shell, 0, FS_MAY_LACK, touch_item, &change);
}

static void acknowledge_replication(struct fs_shell *shell, const struct fs_item *item,
                                    void *unused)
{
    (void)unused;
    if (fs_is_directory(item))
        return;
    printf("Replication %s set: ", shell->operands[0]);
    fs_print_name(item->shown);
    putchar('\n');
}

static void acknowledge_tree(struct fs_shell *shell, const struct fs_item *top, void *unused)
{
    fs_walk(shell, top, acknowledge_replication, unused);
}

static void run_setrep(struct fs_shell *shell)
{
    int64_t count;
    if (!text_to_integer(shell->operands[0], &count) || count < 1)
        fs_misused(shell, "replication must be a whole number from 1 up");
    else
        fs_each_operand(shell, 1, FS_ANYWHERE, acknowledge_tree, NULL);
}

static void run_expunge(struct fs_shell *shell)
{
    (void)shell;
}

#define RM_FLAGS "f r R skipTrash safely"

const struct fs_command fs_edit_commands[] = {
    { "mkdir", "p", 1, SIZE_MAX, run_mkdir, "[-p] <path> ...",
      "Makes directories. -p: with their parents, and one that exists is no error.",
      "-p hdfs:///logs/2026" },
    { "rm", RM_FLAGS, 1, SIZE_MAX, run_rm, "[-f] [-r|-R] [-skipTrash] <src> ...",
      "Removes files for good: there is no trash. -r: directories too, following no link.\n"
      "  -f: one that is missing is no error.",
      "-r hdfs:///out" },
    { "rmr", RM_FLAGS, 1, SIZE_MAX, run_rm, "<src> ...", "The same as -rm -r.", "hdfs:///out" },
    { "rmdir", "-ignore-fail-on-non-empty", 1, SIZE_MAX, run_rmdir,
      "[--ignore-fail-on-non-empty] <dir> ...", "Removes empty directories.", "hdfs:///logs/2026" },
    { "touch", "a m t= c", 1, SIZE_MAX, run_touch, "[-a] [-m] [-t yyyyMMdd:HHmmss] [-c] <path> ...",
      "Sets the times of -a access and -m change, to now or -t. Makes a missing file, unless -c.",
      "hdfs:///ready" },
    { "touchz", "", 1, SIZE_MAX, run_touch, "<path> ...",
      "Makes empty files. Fails for one that has bytes.", "hdfs:///ready" },
    { "setrep", "R w", 2, SIZE_MAX, run_setrep, "[-R] [-w] <rep> <path> ...",
      "Changes nothing, as in Hadoop on such storage: replicas are the storage's own affair.",
      "2 hdfs:///logs" },
    { "expunge", "immediate fs=", 0, 0, run_expunge, "[-immediate]",
      "Does nothing, as there is no trash.", "-immediate" },
    { 0 },
};
