/* -ls, -stat and -test */
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "client/fs/items.h"

#define LEAST_SIZE_WIDTH 10

/* Columns only grow, as in Hadoop. */
struct widths {
    int owner, group, size;
};

static const char *or_dash(const char *name)
{
    return name ? name : "-";
}

static void print_permissions(uint32_t mode)
{
    for (int i = 0; i < 8; i++)
        putchar(mode & (S_IRUSR >> i) ? "rwx"[i % 3] : '-');
    putchar((mode & S_ISVTX ? "Tt" : "-x")[mode & S_IXOTH]);
}

static void print_time(int64_t ns, bool in_utc, const char *format)
{
    time_t seconds = ns / 1000000000;
    struct tm parts;
    char text[64];
    if ((in_utc ? gmtime_r : localtime_r)(&seconds, &parts) &&
        strftime(text, sizeof text, format, &parts))
        (void)fputs(text, stdout);
}

static int64_t listed_time(const struct fs_shell *shell, const struct fs_item *item)
{
    return fs_flag(shell, "u") ? item->info.accessed_ns : item->info.modified_ns;
}

static void print_line(const struct fs_shell *shell, const struct fs_item *item,
                       const struct widths *widths)
{
    const struct file_info *info = &item->info;
    if (!fs_flag(shell, "C")) {
        putchar(fs_is_directory(item) ? 'd' : '-');
        print_permissions(info->mode);
        printf("   %c %-*s %-*s %*s ", fs_is_directory(item) ? '-' : '1', widths->owner,
               or_dash(info->owner), widths->group, or_dash(info->group), widths->size,
               fs_size_text(shell, info->size).text);
        print_time(listed_time(shell, item), false, "%Y-%m-%d %H:%M ");
    }
    if (fs_flag(shell, "q"))
        for (const char *at = item->shown; *at; at++)
            putchar((unsigned char)*at < ' ' || *at == 0x7F ? '?' : *at);
    else
        fs_print_name(item->shown);
    putchar('\n');
}

static void widen(struct widths *widths, const struct file_info *info)
{
    widths->owner = (int)max_u64(widths->owner, strlen(or_dash(info->owner)));
    widths->group = (int)max_u64(widths->group, strlen(or_dash(info->group)));
    widths->size = (int)max_u64(widths->size, snprintf(NULL, 0, "%" PRIu64, info->size));
}

static int compare_listed(const void *left, const void *right, void *shell)
{
    const struct fs_item *a = left, *b = right;
    int order = 0;
    if (fs_flag(shell, "t"))
        order = (listed_time(shell, a) < listed_time(shell, b)) -
                (listed_time(shell, a) > listed_time(shell, b));
    else if (fs_flag(shell, "S"))
        order = (a->info.size < b->info.size) - (a->info.size > b->info.size);
    order = order ? order : strcmp(a->shown, b->shown);
    return fs_flag(shell, "r") ? -order : order;
}

static void list_directory(struct fs_shell *shell, const struct fs_item *directory,
                           struct widths *widths)
{
    bool recursive = fs_flag(shell, "R") || fs_is(shell, "lsr");
    struct arena arena = { 0 };
    fs_items children = { 0 };
    if (fs_children(shell, directory, recursive, &children, &arena) && children.count) {
        if (!recursive && !fs_flag(shell, "C"))
            printf("Found %zu items\n", children.count);
        qsort_r(children.items, children.count, sizeof *children.items, compare_listed, shell);
        VEC_EACH (child, &children)
            widen(widths, &child->info);
        VEC_EACH (child, &children) {
            print_line(shell, child, widths);
            if (recursive && fs_is_directory(child) && !child->info.is_link)
                list_directory(shell, child, widths);
        }
    }
    vec_free(&children);
    arena_free(&arena);
}

static void list_item(struct fs_shell *shell, const struct fs_item *item, void *widths)
{
    if (fs_is_directory(item) && !fs_flag(shell, "d")) {
        list_directory(shell, item, widths);
    } else {
        widen(widths, &item->info);
        print_line(shell, item, widths);
    }
}

static void run_ls(struct fs_shell *shell)
{
    tzset();
    fs_each_operand(shell, 0, FS_ANYWHERE, list_item, &(struct widths){ .size = LEAST_SIZE_WIDTH });
}

static void print_fact(const struct fs_shell *shell, const struct fs_item *item, char letter)
{
    const struct file_info *info = &item->info;
    switch (letter) {
    case 'a':
        printf("%o", info->mode & (S_ISVTX | ACCESSPERMS));
        break;
    case 'A':
        print_permissions(info->mode);
        break;
    case 'b':
        printf("%" PRIu64, info->size);
        break;
    case 'F':
        printf("%s", fs_is_directory(item)      ? "directory"
                     : info->kind == ENTRY_FILE ? "regular file"
                                                : "other");
        break;
    case 'g':
    case 'u':
        printf("%s", or_dash(letter == 'g' ? info->group : info->owner));
        break;
    case 'n':
        fs_print_name(path_name(strcmp(item->shown, ".") == 0 ? info->path : item->shown));
        break;
    case 'o':
        printf("%" PRId64, settings_integer(&shell->session.settings, SETTING_BLOCK_SIZE));
        break;
    case 'r':
        putchar('1');
        break;
    case 'x':
    case 'y':
        print_time(letter == 'x' ? info->accessed_ns : info->modified_ns, true,
                   "%Y-%m-%d %H:%M:%S");
        break;
    case 'X':
    case 'Y':
        printf("%" PRId64, (letter == 'X' ? info->accessed_ns : info->modified_ns) / 1000000);
        break;
    default:
        putchar(letter);
    }
}

static void print_facts(struct fs_shell *shell, const struct fs_item *item, void *format)
{
    for (const char *at = format; *at; at++) {
        if (*at != '%')
            putchar(*at);
        else if (at[1])
            print_fact(shell, item, *++at);
    }
    putchar('\n');
}

static void run_stat(struct fs_shell *shell)
{
    bool has_format = shell->operand_count > 1 && strchr(shell->operands[0], '%');
    fs_each_operand(shell, has_format, FS_ANYWHERE, print_facts,
                    has_format ? shell->operands[0] : "%y");
}

static bool passes(const struct fs_item *item, char test)
{
    switch (test) {
    case 'd':
        return fs_is_directory(item);
    case 'f':
        return item->info.kind == ENTRY_FILE;
    case 's':
        return item->info.size > 0;
    case 'z':
        return item->info.size == 0;
    case 'r':
    case 'w':
        return *item->info.path != '/' || access(item->info.path, test == 'r' ? R_OK : W_OK) == 0;
    default:
        return true;
    }
}

static void test_item(struct fs_shell *shell, const struct fs_item *item, void *unused)
{
    (void)unused;
    if (!item->exists || !passes(item, *shell->flags.items[0]))
        shell->status = 1;
}

static void run_test(struct fs_shell *shell)
{
    if (shell->flags.count != 2)
        fs_misused(shell,
                   shell->flags.count ? "Only one test flag is allowed" : "No test flag given");
    else
        fs_each_operand(shell, 0, FS_MAY_LACK, test_item, NULL);
}

#define LS_FLAGS "C d h q R t S r u"

const struct fs_command fs_listing_commands[] = {
    { "ls", LS_FLAGS, 0, SIZE_MAX, run_ls,
      "[-C] [-d] [-h] [-q] [-R] [-t] [-S] [-r] [-u] [<path> ...]",
      "Lists files. -R: all below. -d: directories themselves. -C: paths only. -h: sizes in K, M, "
      "G.\n"
      "  -t, -S: newest or largest first. -r: in reverse. -u: access times. -q: ? for control "
      "characters.",
      "-R hdfs:///logs" },
    { "lsr", LS_FLAGS, 0, SIZE_MAX, run_ls, "[<path> ...]", "The same as -ls -R.", "hdfs:///logs" },
    { "stat", "R", 1, SIZE_MAX, run_stat, "[format] <path> ...",
      "Prints %n name, %b size, %F type, %a and %A permissions, %u owner, %g group, %o block "
      "size,\n"
      "  %r replication, %y and %x times of change and access in UTC, %Y and %X in ms. Default: "
      "%y.",
      "'%b %n' hdfs:///book.txt" },
    { "test", "d e f s w r z", 1, 1, run_test, "-[defswrz] <path>",
      "Exits 0 if the path -e exists, is a -d directory or -f file, -s has bytes, -z has none, or\n"
      "  can be -r read or -w written.",
      "-e hdfs:///out/_SUCCESS" },
    { 0 },
};
