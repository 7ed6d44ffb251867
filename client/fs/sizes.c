/* -du, -count and -df */
#include <inttypes.h>

#include "client/fs/items.h"
#include "client/report.h"
#include "storage/hdfs.h"

struct totals {
    uint64_t directories, files, bytes;
};

static void add_to_totals(struct fs_shell *shell, const struct fs_item *item, void *context)
{
    (void)shell;
    struct totals *totals = context;
    totals->directories += fs_is_directory(item);
    totals->files += !fs_is_directory(item);
    totals->bytes += item->info.kind == ENTRY_FILE ? item->info.size : 0;
}

static void add_row(struct fs_shell *shell, const struct fs_item *item, bool is_operand,
                    struct table *table)
{
    struct totals totals = { 0 };
    if (item->info.is_link && !is_operand)
        add_to_totals(shell, item, &totals);
    else
        fs_walk(shell, item, add_to_totals, &totals);
    struct id_text size = fs_size_text(shell, totals.bytes);
    table_add(table, "%s", size.text);
    table_add(table, "%s", size.text); /* with all replicas */
    table_add(table, "%s", item->shown);
}

static void add_rows(struct fs_shell *shell, const struct fs_item *item, void *table)
{
    struct arena arena = { 0 };
    fs_items children = { 0 };
    if (!fs_is_directory(item) || fs_flag(shell, "s") || fs_is(shell, "dus"))
        add_row(shell, item, true, table);
    else if (fs_children(shell, item, true, &children, &arena))
        VEC_EACH (child, &children)
            add_row(shell, child, false, table);
    vec_free(&children);
    arena_free(&arena);
}

static void run_du(struct fs_shell *shell)
{
    static const char *const headings[] = { "SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS",
                                            "FULL_PATH_NAME" };
    struct table table = { .columns = COUNT_OF(headings) };
    for (size_t i = 0; fs_flag(shell, "v") && i < COUNT_OF(headings); i++)
        table_add(&table, "%s", headings[i]);
    fs_each_operand(shell, 0, FS_ANYWHERE, add_rows, &table);
    table_print(&table);
}

static void print_count(const struct fs_shell *shell, const char *const cells[8])
{
    if (fs_flag(shell, "q") || fs_flag(shell, "u"))
        printf("%12s %15s %15s %15s ", cells[0], cells[1], cells[2], cells[3]);
    if (fs_flag(shell, "q") || !fs_flag(shell, "u"))
        printf("%12s %12s %18s ", cells[4], cells[5], cells[6]);
    fs_print_name(cells[7]);
    putchar('\n');
}

static void count_item(struct fs_shell *shell, const struct fs_item *item, void *unused)
{
    (void)unused;
    struct totals totals = { 0 };
    fs_walk(shell, item, add_to_totals, &totals);
    print_count(shell, (const char *[]){ "none", "inf", "none", "inf",
                                         fs_size_text(shell, totals.directories).text,
                                         fs_size_text(shell, totals.files).text,
                                         fs_size_text(shell, totals.bytes).text, item->shown });
}

static void run_count(struct fs_shell *shell)
{
    if (fs_flag(shell, "v"))
        print_count(shell,
                    (const char *[]){ "QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA",
                                      "DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME" });
    fs_each_operand(shell, 0, FS_ANYWHERE, count_item, NULL);
}

static const char *const space_headings[] = { "Filesystem", "Size", "Used", "Available", "Use%" };

static void add_space(struct fs_shell *shell, const struct fs_item *item, void *context)
{
    struct table *table = context;
    struct storage_space space = { .size = INT64_MAX, .available = INT64_MAX };
    struct err err;
    if (item->ops->space && item->ops->space(item->info.path, &space, &err) < 0) {
        fs_fail_with(shell, item->shown, &err);
        return;
    }
    const char *path = item->info.path;
    if (hdfs_root_of(item->shown, &shell->session.settings, &shell->session.arena))
        table_add(table, "hdfs:///");
    else if (*path == '/')
        table_add(table, "file:///");
    else
        table_add(table, "%.*s", (int)(strchrnul(strchr(path, '/') + 2, '/') - path), path);
    table_add(table, "%s", fs_size_text(shell, space.size).text);
    table_add(table, "%s", fs_size_text(shell, space.used).text);
    table_add(table, "%s", fs_size_text(shell, space.available).text);
    table_add(table, "%.0f%%", space.size ? 100.0 * (double)space.used / (double)space.size : 0);
}

/* Pads each cell of a column on the left. */
static void align_right(struct table *table, size_t column)
{
    char **cells = table->cells.items;
    size_t width = 0;
    for (size_t i = column; i < table->cells.count; i += table->columns)
        width = max_u64(width, strlen(cells[i]));
    for (size_t i = column; i < table->cells.count; i += table->columns) {
        char *padded = xasprintf("%*s", (int)width, cells[i]);
        free(cells[i]);
        cells[i] = padded;
    }
}

static void run_df(struct fs_shell *shell)
{
    struct table table = { .columns = COUNT_OF(space_headings) };
    for (size_t i = 0; i < table.columns; i++)
        table_add(&table, "%s", space_headings[i]);
    static char *root[] = { "/", NULL };
    if (!shell->operand_count) {
        shell->operands = root;
        shell->operand_count = 1;
    }
    fs_each_operand(shell, 0, FS_ANYWHERE, add_space, &table);
    for (size_t i = 1; i < table.columns; i++)
        align_right(&table, i);
    table_print(&table);
}

const struct fs_command fs_size_commands[] = {
    { "du", "s h v x", 0, SIZE_MAX, run_du, "[-s] [-h] [-v] <path> ...",
      "Prints the bytes in each child, twice, and its path. -s: one total for each path.\n"
      "  -h: sizes in K, M, G. -v: a heading.",
      "-s -h hdfs:///logs" },
    { "dus", "h", 0, SIZE_MAX, run_du, "<path> ...", "The same as -du -s.", "hdfs:///logs" },
    { "count", "q h v u x", 1, SIZE_MAX, run_count, "[-q] [-h] [-v] [-u] <path> ...",
      "Prints the directories, files and bytes under each path. -h: in K, M, G. -v: a heading.\n"
      "  -q, -u: Hadoop's quota columns, which say that there is none.",
      "-v hdfs:///logs" },
    { "df", "h", 0, SIZE_MAX, run_df, "[-h] [<path> ...]",
      "Prints the size and free space of the storage that holds each path.", "-h hdfs:///" },
    { 0 },
};
