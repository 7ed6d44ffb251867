#include "streaming/command.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/utf16.h"

#define QUOTED_QUOTE "'\\''"
#define SCRIPT_HEAD_SIZE 256 /* as much as the kernel reads */

static const struct language {
    const char *suffix, *interpreter;
} languages[] = {
    { ".py", "python3" }, { ".py", "python" }, { ".py", "pypy" }, { ".pl", "perl" },
    { ".rb", "ruby" },    { ".R", "Rscript" }, { ".js", "node" }, { ".php", "php" },
    { ".awk", "awk" },    { ".awk", "gawk" },  { ".sh", "sh" },   { ".sh", "bash" },
};

char **command_split(const char *command, struct arena *arena, struct err *err)
{
    size_t size = strlen(command), count = 0;
    char **words = arena_array(arena, char *, size / 2 + 2), *to = arena_alloc(arena, size + 1);
    char quote = 0;
    bool in_word = false;
    for (const char *at = command; *at; at++) {
        if (!quote && *at == ' ') {
            to += in_word;
            in_word = false;
            continue;
        }
        if (!in_word)
            words[count++] = to;
        in_word = true;
        if (quote == '\'' && text_starts_with(at, QUOTED_QUOTE)) {
            *to++ = '\'';
            at += strlen(QUOTED_QUOTE) - 1;
        } else if (quote ? *at == quote : *at == '\'' || *at == '"') {
            quote = quote ? 0 : *at;
        } else {
            *to++ = *at;
        }
    }
    if (quote)
        err_format(err, ERR_INVALID, "a %c is never closed in: %s", quote, command);
    else if (!count || !*words[0])
        err_format(err, ERR_INVALID, "the command is empty");
    else
        return words;
    return NULL;
}

char *command_join(char *const *words, struct arena *arena)
{
    struct buf text = { 0 };
    for (; *words; words++) {
        buf_printf(&text, "%s", text.size ? " " : "");
        text_append_shell_word(&text, *words);
    }
    char *command = arena_copy(arena, buf_slice(&text));
    buf_free(&text);
    return command;
}

size_t command_script_index(char *const *words)
{
    /* After any other option a word may be code, a module or that option's value. */
    size_t at = 1;
    while (words[at] && (strcmp(words[at], "-u") == 0 || strcmp(words[at], "-f") == 0))
        at++;
    if (!words[at] || words[at][0] == '-')
        return 0;
    const char *program = path_name(words[0]);
    for (const struct language *l = languages; l < languages + COUNT_OF(languages); l++)
        if (text_starts_with(program, l->interpreter) && text_ends_with(words[at], l->suffix) &&
            strspn(program + strlen(l->interpreter), "0123456789.") ==
                strlen(program + strlen(l->interpreter)))
            return at;
    return 0;
}

/* Hadoop gives such a file to the shell, which makes nonsense of any other language. */
static int inspect_bare_script(const char *name, struct script *script, struct err *err)
{
    for (const struct language *l = languages; l < languages + COUNT_OF(languages); l++)
        if (text_ends_with(name, l->suffix) && strcmp(l->suffix, ".sh") != 0)
            return err_set(err, ERR_INVALID,
                           "%s does not start with a #! line; add one, or put its interpreter "
                           "(such as %s) before it in the command",
                           name, l->interpreter);
    *script = (struct script){ .interpreter = "/bin/sh", .needs_help = true };
    return 0;
}

static void read_interpreter(char *line, struct script *script)
{
    line = text_trim(line);
    script->interpreter = strsep(&line, " \t");
    script->argument = line ? text_trim(line) : NULL;
}

/* Shells and awk take a BOM or a CR as part of the program. Other interpreters skip them. */
static bool is_strict(const struct script *script)
{
    bool through_env = script->argument && text_ends_with(script->interpreter, "/env");
    const char *name = through_env ? script->argument : script->interpreter;
    return text_ends_with(name, "sh") || text_ends_with(name, "awk");
}

int script_inspect(const char *path, const char *name, struct script *script, struct arena *arena,
                   struct err *err)
{
    *script = (struct script){ 0 };
    char *head = arena_alloc(arena, SCRIPT_HEAD_SIZE + 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : file_read_at(fd, head, SCRIPT_HEAD_SIZE, 0);
    if (fd >= 0)
        (void)close(fd);
    if (size > 0 && utf16_find((struct slice){ head, (size_t)size }))
        return err_set(err, ERR_INVALID, "%s is UTF-16; save it as UTF-8", name);
    bool has_bom = text_starts_with(head, UTF8_BOM);
    char *line = has_bom ? head + strlen(UTF8_BOM) : head;
    bool has_shebang = text_starts_with(line, "#!");
    if (size < 0 || (!has_shebang && strlen(head) < (size_t)size))
        return 0; /* a binary; one that cannot be read may still be run */

    char *end = line + strcspn(line, "\r\n");
    bool has_cr = *end == '\r';
    if (has_cr && end[1] && end[1] != '\n')
        return err_set(err, ERR_INVALID, "the lines of %s end in CR; save it with LF", name);
    *end = '\0';
    if (has_shebang)
        read_interpreter(line + strlen("#!"), script);
    if ((!has_shebang || !*script->interpreter) && inspect_bare_script(name, script, err) < 0)
        return -1;
    script->needs_help |= has_bom || has_cr;
    if (has_cr && is_strict(script))
        return err_set(err, ERR_INVALID,
                       "%s has Windows line ends (CRLF), which its interpreter misreads; save it "
                       "with LF, or run dos2unix on it",
                       name);
    if (has_bom && is_strict(script))
        return err_set(err, ERR_INVALID,
                       "%s starts with a byte order mark (BOM), which its interpreter misreads; "
                       "save it as UTF-8 without one",
                       name);
    return 0;
}
