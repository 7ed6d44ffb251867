/* The flags, modes, times, formats and expressions of `weft fs`, on a file of the fuzzer's own. */
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "client/commands.h"
#include "client/fs/shell.h"
#include "storage/s3/s3.h"
#include "tests/fuzz/arguments.h"

#define FS_HOME "fs/user/ann"
#define FS_FILE_MODE 0640

/* A word has no slash, so it is a name in FS_HOME, or at most the directory above. */
static int run_fs_command(const char *command, struct slice input)
{
    struct words words = { { "-fs", "hdfs:///", "-Duser.name=ann" }, 3 };
    add_word(&words, arena_printf(&fuzz_arena, "-Dweft.hdfs.root=%s", fuzz_path("fs")));
    add_word(&words, command);
    while (input.size && words.count < MOST_WORDS) {
        char *word = draw_text(&input);
        word[strcspn(word, "/")] = '\0';
        add_word(&words, word);
    }
    FILE *shown = stdout;
    stdout = stderr; /* which is dropped */
    struct err err;
    int status = command_fs(&(struct invocation){ .arguments = words.items }, &err);
    stdout = shown;
    s3_configure(&(struct s3_setup){ 0 });
    REQUIRE_OK(status, &err);
    return status;
}

void run_fs(struct slice input)
{
    static const char *const commands[] = { "-chmod", "-touch", "-stat",  "-find",   "-ls",
                                            "-test",  "-du",    "-count", "-setrep", "-usage" };
    size_t command = draw_below(&input, COUNT_OF(commands));
    struct err err;
    REQUIRE_OK(dir_create(fuzz_path(FS_HOME), 0700, &err), &err);
    const char *file = fuzz_file(FS_HOME "/a", slice_of("text"));
    struct stat before, after;
    REQUIRE(chmod(file, FS_FILE_MODE) == 0 && stat(file, &before) == 0);

    int status = run_fs_command(commands[command], input);

    REQUIRE(status == 0 || status == 1 || status == FS_USAGE_STATUS);
    REQUIRE(chmod(fuzz_path("fs/user"), 0700) == 0 && chmod(fuzz_path(FS_HOME), 0700) == 0);
    REQUIRE(stat(file, &after) == 0 && after.st_size == before.st_size);
    REQUIRE(!(after.st_mode & (S_ISUID | S_ISGID)));
    bool ran = status != FS_USAGE_STATUS;
    REQUIRE(after.st_mode == before.st_mode || (ran && strcmp(commands[command], "-chmod") == 0));
    REQUIRE(after.st_mtime == before.st_mtime || (ran && strcmp(commands[command], "-touch") == 0));
    REQUIRE_OK(dir_remove(fuzz_path("fs"), &err), &err);
}

void seed_fs(void)
{
    SEED("0", "-R", "u+X,go=r", "a");
    SEED("0", "1755", "*");
    SEED("1", "-m", "-t", "20240229:235959", "a", "b");
    SEED("2", "%n %y %b %A", "a");
    SEED("3", ".", "-iname", "A*", "-print0");
    SEED("4", "-h", "-R", "--", "[a-z]");
    SEED("8", "-w", "3", "a");
}
