/* -put, -get, -cp, -mv, -getmerge, -appendToFile and their other names */
#include <errno.h>

#include "client/fs/copy.h"
#include "client/fs/pour.h"

struct transfer {
    fs_items sources;
    struct fs_item target;
    bool to_standard_output;
};

/* With one operand, the target is ".". If a source is missing, the others are still returned. */
static bool find_ends(struct fs_shell *shell, unsigned source_lookup, unsigned target_lookup,
                      struct transfer *transfer)
{
    size_t count = shell->operand_count - (shell->operand_count > 1);
    const char *target = shell->operands[count] ? shell->operands[count] : ".";
    for (size_t i = 0; i < count; i++) {
        if (source_lookup == FS_LOCAL && strcmp(shell->operands[i], "-") == 0)
            vec_push(&transfer->sources, fs_standard_input());
        else
            (void)fs_expand(shell, shell->operands[i], source_lookup | FS_WHOLE,
                            &transfer->sources);
    }
    fs_catch_signals();
    transfer->to_standard_output = target_lookup == FS_LOCAL &&
                                   (strcmp(target, "-") == 0 || strcmp(target, "/dev/stdout") == 0);
    if (transfer->to_standard_output)
        return true;
    struct fs_item *found = &transfer->target;
    if (!transfer->sources.count ||
        !fs_find_target(shell, target, target_lookup | FS_HEED_SLASH, found))
        return false;
    if (!found->exists && !fs_check_parent(shell, found, false))
        return false;
    if (found->exists || !text_ends_with(target, "/"))
        return true;
    if (found->ops->rename) {
        fs_fail_at(shell, target, strerror(ENOENT));
        return false;
    }
    found->exists = true; /* in a store, the slash is enough to make it a directory */
    found->info.kind = ENTRY_DIRECTORY;
    return true;
}

static bool pour_all(struct fs_shell *shell, const fs_items *files, struct pouring *into)
{
    bool ok = true;
    VEC_EACH (file, files)
        ok = ok && fs_pour(shell, fs_open(shell, file, 0), file->shown, into);
    return ok;
}

static void transfer_one(struct fs_shell *shell, const struct fs_item *source,
                         const struct fs_item *target)
{
    struct fs_item to = *target;
    /* DIRECTORY/. stands for what is in it, as with cp. */
    const char *name = path_name(source->shown);
    if (fs_is_directory(target) && *name && path_stays_inside(name)) {
        to = fs_child(target, name, &shell->session.arena);
        if (strcmp(source->info.path, "-") == 0) {
            fs_fail_at(shell, target->shown, "Is a directory; standard input needs a file's name");
            return;
        }
        if (!fs_describe(shell, &to, &shell->session.arena))
            return;
    }
    struct copy_options options = { .replace = fs_flag(shell, "f") != NULL,
                                    .preserve = fs_flag(shell, "p") != NULL,
                                    .move = text_starts_with(shell->command->name, "move") };
    if (fs_is(shell, "mv"))
        fs_move(shell, source, &to);
    else if (strcmp(source->info.path, "-") == 0)
        fs_copy(shell, source, &to, (struct copy_options){ .replace = options.replace });
    else
        fs_copy(shell, source, &to, options);
}

/* With -f, the later of two sources of one name would replace the earlier. */
static int compare_names(const void *left, const void *right)
{
    return strcmp(path_name(((const struct fs_item *)left)->shown),
                  path_name(((const struct fs_item *)right)->shown));
}

static bool check_names_differ(struct fs_shell *shell, fs_items *sources)
{
    qsort(sources->items, sources->count, sizeof *sources->items, compare_names);
    for (const struct fs_item *item = sources->items + 1; item < sources->items + sources->count;
         item++)
        if (compare_names(item - 1, item) == 0) {
            fs_fail(shell, "`%s' and `%s' have one name, so one would replace the other",
                    item[-1].shown, item->shown);
            return false;
        }
    return true;
}

static void transfer_all(struct fs_shell *shell, unsigned source_lookup, unsigned target_lookup)
{
    struct transfer transfer = { 0 };
    const struct fs_item *target = &transfer.target;
    if (!find_ends(shell, source_lookup, target_lookup, &transfer)) {
        /* reported */
    } else if (transfer.to_standard_output && fs_is(shell, "moveToLocal")) {
        fs_fail(shell, "Cannot move to standard output; use -cat");
    } else if (transfer.to_standard_output) {
        (void)pour_all(shell, &transfer.sources,
                       &(struct pouring){ fs_standard_output(), .sink_name = "-" });
    } else if ((transfer.sources.count > 1 || shell->operand_count > 2) &&
               !fs_is_directory(target)) {
        fs_fail_at(shell, target->shown, target->exists ? "Is not a directory" : strerror(ENOENT));
    } else if (!fs_flag(shell, "f") || check_names_differ(shell, &transfer.sources)) {
        VEC_EACH (source, &transfer.sources)
            if (!fs_is_interrupted())
                transfer_one(shell, source, target);
    }
    vec_free(&transfer.sources);
}

static void run_put(struct fs_shell *shell)
{
    transfer_all(shell, FS_LOCAL, FS_ANYWHERE);
}

static void run_get(struct fs_shell *shell)
{
    transfer_all(shell, FS_ANYWHERE, FS_LOCAL);
}

static void run_cp(struct fs_shell *shell)
{
    transfer_all(shell, FS_ANYWHERE, FS_ANYWHERE);
}

static bool merge_file(struct fs_shell *shell, const struct fs_item *file,
                       const struct fs_item *target, struct pouring *into)
{
    if (!file->info.size && fs_flag(shell, "skip-empty-file"))
        return true;
    return (!target->exists || fs_check_apart(shell, file, target)) &&
           fs_pour(shell, fs_open(shell, file, 0), file->shown, into) &&
           (!fs_flag(shell, "nl") || fs_put_bytes(shell, slice_of("\n"), into));
}

static bool has_child(const fs_items *children, const char *name)
{
    VEC_EACH (child, children)
        if (strcmp(path_name(child->info.path), name) == 0)
            return true;
    return false;
}

/* Before the target is begun, which may be in one of those directories. */
static bool list_files_to_merge(struct fs_shell *shell, const fs_items *sources, fs_items *files)
{
    bool ok = true;
    VEC_EACH (source, sources) {
        fs_items children = { 0 };
        if (!fs_is_directory(source))
            vec_push(files, *source);
        else
            ok = ok && fs_children(shell, source, false, &children, &shell->session.arena);
        if (has_child(&children, PUBLISHING_MARKER) && !has_child(&children, SUCCESS_MARKER)) {
            fs_fail_at(shell, source->shown,
                       "Is not whole: a job is publishing it, or was lost while it did");
            ok = false;
        }
        VEC_EACH (child, &children) {
            const char *name = path_name(child->info.path);
            if (!fs_is_directory(child) && !text_starts_with(name, ".weft-") &&
                !(*name == '.' && text_ends_with(name, ".crc")))
                vec_push(files, *child);
        }
        vec_free(&children);
    }
    return ok;
}

static struct byte_sink *begin_file(struct fs_shell *shell, const struct fs_item *target,
                                    bool replace)
{
    if (!fs_check_file_target(shell, target, replace))
        return NULL;
    struct err err;
    struct write_request request = { .path = target->info.path, .replace = replace, .mode = 0666 };
    struct byte_sink *sink = target->ops->write(&request, &err);
    if (!sink)
        fs_fail_with(shell, target->shown, &err);
    return sink;
}

static struct byte_sink *begin_merge(struct fs_shell *shell, const struct transfer *transfer)
{
    const struct fs_item *target = &transfer->target;
    if (transfer->to_standard_output)
        return fs_standard_output();
    if (!target->exists || target->info.kind != ENTRY_FILE || !target->info.size ||
        fs_flag(shell, "f"))
        return begin_file(shell, target, target->exists);
    fs_fail_at(shell, target->shown, "File exists; -getmerge -f replaces it");
    return NULL;
}

static void run_getmerge(struct fs_shell *shell)
{
    struct transfer transfer = { 0 };
    fs_items files = { 0 };
    struct pouring into = { .sink_name = shell->operands[shell->operand_count - 1] };
    if (find_ends(shell, FS_ANYWHERE, FS_LOCAL, &transfer) && shell->status == 0 &&
        list_files_to_merge(shell, &transfer.sources, &files) &&
        (into.sink = begin_merge(shell, &transfer))) {
        bool ok = true;
        VEC_EACH (file, &files)
            ok = ok && merge_file(shell, file, &transfer.target, &into);
        (void)fs_finish(shell, &into, ok);
    }
    vec_free(&files);
    vec_free(&transfer.sources);
}

static struct byte_sink *begin_appending(struct fs_shell *shell, const struct transfer *transfer)
{
    const struct fs_item *target = &transfer->target;
    if (!target->exists)
        return begin_file(shell, target, false);
    if (!fs_check_file_target(shell, target, true))
        return NULL;
    VEC_EACH (source, &transfer->sources)
        if (!fs_check_apart(shell, source, target))
            return NULL;
    struct err err;
    struct byte_sink *sink =
        target->ops->append ? target->ops->append(target->info.path, &err) : NULL;
    if (!sink && target->ops->append)
        fs_fail_with(shell, target->shown, &err);
    else if (!sink)
        fs_fail_at(shell, target->shown, "An object cannot be added to; put a new one beside it");
    return sink;
}

static void run_append(struct fs_shell *shell)
{
    struct transfer transfer = { 0 };
    struct pouring into = { .sink_name = shell->operands[shell->operand_count - 1] };
    if (find_ends(shell, FS_LOCAL, FS_ANYWHERE, &transfer) && shell->status == 0 &&
        (into.sink = begin_appending(shell, &transfer)))
        (void)fs_finish(shell, &into, pour_all(shell, &transfer.sources, &into));
    vec_free(&transfer.sources);
}

/* Those after -f and -p only tune Hadoop. */
#define PUT_FLAGS "f p l d t= q="
#define GET_FLAGS "f p crc ignoreCrc t= q="
#define PUT_USAGE "[-f] [-p] <localsrc> ... <dst>"
#define GET_USAGE "[-f] [-p] <src> ... <localdst>"
#define COPY_FLAGS_HELP "\n  -f: replaces files that exist. -p: keeps times and permissions."

const struct fs_command fs_transfer_commands[] = {
    { "put", PUT_FLAGS, 1, SIZE_MAX, run_put, PUT_USAGE,
      "Copies local files and directories, or standard input for -." COPY_FLAGS_HELP,
      "book.txt hdfs:///book.txt" },
    { "copyFromLocal", PUT_FLAGS, 1, SIZE_MAX, run_put, PUT_USAGE, "The same as -put.",
      "logs hdfs:///" },
    { "moveFromLocal", PUT_FLAGS, 1, SIZE_MAX, run_put, PUT_USAGE,
      "The same as -put, then removes the originals.", "logs hdfs:///" },
    { "get", GET_FLAGS, 1, SIZE_MAX, run_get, GET_USAGE,
      "Copies files and directories to this machine, or to standard output for -." COPY_FLAGS_HELP,
      "hdfs:///out ." },
    { "copyToLocal", GET_FLAGS, 1, SIZE_MAX, run_get, GET_USAGE, "The same as -get.",
      "hdfs:///out ." },
    { "moveToLocal", GET_FLAGS, 2, SIZE_MAX, run_get, GET_USAGE,
      "The same as -get, then removes the originals.", "hdfs:///out ." },
    { "cp", "f p d t= q=", 2, SIZE_MAX, run_cp, "[-f] [-p] <src> ... <dst>",
      "Copies files and directories." COPY_FLAGS_HELP, "hdfs:///out s3://bucket/out" },
    { "mv", "", 2, SIZE_MAX, run_cp, "<src> ... <dst>",
      "Moves files and directories, and replaces none. Within one file system that is atomic.",
      "hdfs:///new hdfs:///current" },
    { "getmerge", "f nl skip-empty-file", 2, SIZE_MAX, run_getmerge,
      "[-f] [-nl] [-skip-empty-file] <src> ... <localdst>",
      "Joins files, and those in directories, into one local file. -nl: a line end after each.\n"
      "  -f: replaces a file that is not empty.",
      "hdfs:///out counts.txt" },
    { "appendToFile", "n", 2, SIZE_MAX, run_append, "<localsrc> ... <dst>",
      "Adds local files, or standard input for -, to the end of a file, which it makes if need be.",
      "today.log hdfs:///all.log" },
    { 0 },
};
