/* -chmod, -chown and -chgrp. In an object store they change nothing, as in Hadoop. */
#include <sys/stat.h>

#include "client/fs/items.h"

struct request {
    const char *mode; /* as typed */
    struct file_change change;
    const struct fs_item *top;
};

/* Moves `*text` past the letters that are among `letters`, and joins their `bits`. */
static uint32_t take_letters(const char **text, const char *letters, const uint32_t *bits)
{
    uint32_t all = 0;
    for (const char *found; **text && (found = strchr(letters, **text)); ++*text)
        all |= bits[found - letters];
    return all;
}

/* `text` is octal, or clauses such as u+x,go=r. False if it is neither. */
static bool apply_mode(const char *text, bool is_directory, uint32_t *mode)
{
    size_t digits = strspn(text, "01234567");
    if (digits) {
        uint32_t kept = is_directory ? *mode & S_ISGID : 0;
        *mode = kept | (uint32_t)strtoul(text, NULL, 8);
        return !text[digits] && (digits == 3 || (digits == 4 && *text <= '1'));
    }
    uint32_t if_runnable = is_directory || *mode & 0111 ? 0111 : 0;
    do {
        uint32_t who = take_letters(&text, "ugoa", (uint32_t[]){ 0700, 070, 01007, 01777 });
        who = who ? who : 01777;
        char sign = *text++;
        if (!sign || !strchr("+-=", sign))
            return false;
        uint32_t bits = who & take_letters(&text, "rwxXt",
                                           (uint32_t[]){ 0444, 0222, 0111, if_runnable, S_ISVTX });
        *mode = sign == '+' ? *mode | bits : sign == '-' ? *mode & ~bits : (*mode & ~who) | bits;
    } while (*text++ == ',');
    return !text[-1];
}

static void change_item(struct fs_shell *shell, const struct fs_item *item, void *context)
{
    struct request *request = context;
    if (!item->ops->change || (item->info.is_link && item != request->top))
        return;
    request->change.mode = item->info.mode;
    request->change.has_mode =
        request->mode && apply_mode(request->mode, fs_is_directory(item), &request->change.mode);
    struct err err;
    if (item->ops->change(item->info.path, &request->change, &err) < 0)
        fs_fail_with(shell, item->shown, &err);
}

static void change_operand(struct fs_shell *shell, const struct fs_item *item, void *request)
{
    ((struct request *)request)->top = item;
    if (fs_flag(shell, "R") && item->ops->change)
        fs_walk(shell, item, change_item, request);
    else
        change_item(shell, item, request);
}

static void run_chmod(struct fs_shell *shell)
{
    struct request request = { .mode = shell->operands[0] };
    if (apply_mode(request.mode, false, &request.change.mode))
        fs_each_operand(shell, 1, FS_ANYWHERE, change_operand, &request);
    else
        fs_misused(shell, "chmod : mode '%s' does not match the expected pattern.", request.mode);
}

static void run_chown(struct fs_shell *shell)
{
    char *group = arena_strdup(&shell->session.arena, shell->operands[0]);
    const char *owner = fs_is(shell, "chown") ? strsep(&group, ":") : "";
    struct request request = { .change = { .owner = *owner ? owner : NULL,
                                           .group = group && *group ? group : NULL } };
    if (request.change.owner || request.change.group)
        fs_each_operand(shell, 1, FS_ANYWHERE, change_operand, &request);
    else
        fs_misused(shell, "'%s' names no owner and no group", shell->operands[0]);
}

const struct fs_command fs_permission_commands[] = {
    { "chmod", "R", 2, SIZE_MAX, run_chmod, "[-R] <MODE[,MODE]... | OCTALMODE> PATH...",
      "Sets permissions. -R: of all below too, but for links.", "-R go-w hdfs:///logs" },
    { "chown", "R", 2, SIZE_MAX, run_chown, "[-R] [OWNER][:[GROUP]] PATH...",
      "Sets the owner or group. -R: of all below too, but for links.", "etl:staff hdfs:///logs" },
    { "chgrp", "R", 2, SIZE_MAX, run_chown, "[-R] GROUP PATH...", "The same as -chown :GROUP.",
      "staff hdfs:///logs" },
    { 0 },
};
