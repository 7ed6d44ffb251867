#include "worker/task/streaming/executable.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "streaming/command.h"
#include "worker/task/streaming/environment.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static char *in_directory(const char *directory, const char *name, struct arena *arena)
{
    return name[0] == '/' ? (char *)name : arena_printf(arena, "%s/%s", directory, name);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_runnable(const char *path)
{
    return is_file(path) && access(path, X_OK) == 0;
}

static char *search_path(const char *list, const char *name, const char *directory,
                         struct arena *arena)
{
    char *rest = arena_strdup(arena, list ? list : DEFAULT_PATH);
    for (const char *entry; (entry = strsep(&rest, ":"));) {
        char *path = in_directory(in_directory(directory, entry, arena), name, arena);
        if (is_runnable(path))
            return path;
    }
    return NULL;
}

/* Hadoop's order, and then a PATH that the job has set. */
static char *find_program(const struct spawn_request *request, const char *name,
                          struct arena *arena)
{
    char *path = in_directory(request->directory, name, arena);
    if (is_file(path))
        return path;
    if (strchr(name, '/'))
        return NULL;
    path = search_path(getenv("PATH"), name, request->directory, arena);
    return path ? path
                : search_path(environment_find(request->environment, "PATH"), name,
                              request->directory, arena);
}

/* A zip archive keeps no run bits. Only the job's own copy of a file may be changed. */
static int make_runnable(const char *path, const char *name, const struct task *task,
                         struct err *err)
{
    if (access(path, X_OK) == 0)
        return 0;
    char *real = realpath(path, NULL), *job_dir = realpath(task->context->launch->job_dir, NULL);
    bool is_own =
        real && job_dir && text_starts_with(real, arena_printf(task->arena, "%s/", job_dir));
    bool fixed = is_own && chmod(real, 0755) == 0 && access(real, X_OK) == 0;
    free(real);
    free(job_dir);
    if (fixed)
        return 0;
    return err_set(err, ERR_INVALID, "%s may not be run on this worker; %s", name,
                   is_own ? "its scratch directory may be mounted noexec"
                          : "give it the execute bit, or ship it with -files");
}

static int check_interpreter(const struct spawn_request *request, const struct script *script,
                             const char *name, struct arena *arena, struct err *err)
{
    const char *missing = NULL, *argument = script->argument;
    if (!is_runnable(in_directory(request->directory, script->interpreter, arena)))
        missing = script->interpreter;
    else if (text_ends_with(script->interpreter, "/env") && argument && argument[0] != '-' &&
             !strpbrk(argument, "=/") &&
             !search_path(environment_find(request->environment, "PATH"), argument,
                          request->directory, arena))
        missing = argument;
    if (!missing)
        return 0;
    return err_set(err, ERR_INVALID,
                   "the #! line of %s asks for the interpreter '%s', which this worker does not "
                   "have; %s",
                   name, missing,
                   missing == argument && strchr(argument, ' ')
                       ? "write `env -S` to give it arguments"
                       : "install it there, or name another");
}

static int refuse_missing(const char *name, const char *where, struct err *err)
{
    if (name[0] == '/')
        return err_set(err, ERR_INVALID,
                       "%s is not found on this worker; install it there, or ship it with -files",
                       name);
    return err_set(err, ERR_INVALID,
                   "%s is not found among the shipped files%s; ship it with -files", name, where);
}

int executable_find(struct spawn_request *request, char **words, const struct task *task,
                    struct err *err)
{
    struct arena *arena = task->arena;
    char *path = find_program(request, words[0], arena);
    if (!path)
        return refuse_missing(words[0], " or on this worker's PATH", err);
    size_t script_index = command_script_index(words);
    if (script_index && !is_file(in_directory(request->directory, words[script_index], arena)))
        return refuse_missing(words[script_index], "", err);
    struct script script;
    if (script_inspect(path, words[0], &script, arena, err) < 0 ||
        make_runnable(path, words[0], task, err) < 0 ||
        (script.interpreter && check_interpreter(request, &script, words[0], arena, err) < 0))
        return -1;

    size_t count = 0;
    while (words[count])
        count++;
    char **argv = arena_array(arena, char *, count + 3), **next = argv;
    if (script.needs_help)
        *next++ = script.interpreter;
    if (script.needs_help && script.argument)
        *next++ = script.argument;
    *next++ = path;
    memcpy(next, words + 1, count * sizeof *words);
    request->path = argv[0];
    request->argv = argv;
    return 0;
}
