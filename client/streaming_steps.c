#include "client/streaming_steps.h"

#include <ctype.h>
#include <strings.h>
#include <sys/stat.h>

#include "streaming/command.h"
#include "streaming/job.h"

/* Like com.example.MyMapper, and unlike count.words.R. */
static bool looks_like_class(const char *word)
{
    const char *last = strrchr(word, '.');
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._$", *at))
            return false;
    return last && islower((unsigned char)word[0]) && isupper((unsigned char)last[1]) &&
           strlen(last) > strlen(".EXE");
}

static bool is_in_archive(const shipment *files, const char *name, struct arena *arena)
{
    return shipment_find(
        files, arena_printf(arena, STREAMING_ARCHIVES_DIR "/%.*s", (int)strcspn(name, "/"), name));
}

static const struct shipped_file *find_shipped_from(const shipment *files, const struct stat *local)
{
    struct stat status;
    VEC_EACH (file, files)
        if (stat(file->path, &status) == 0 && status.st_dev == local->st_dev &&
            status.st_ino == local->st_ino)
            return file;
    return NULL;
}

/* Sets `*shipped` to the file that `*word` stands for, if any. A word that gives the path from
 * which a file is shipped becomes the name under which it arrives. */
static int find_file(char **word, bool may_be_on_path, const shipment *files,
                     const struct shipped_file **shipped, struct arena *arena, struct err *err)
{
    const char *name = text_starts_with(*word, "./") ? *word + strlen("./") : *word;
    struct stat local;
    *shipped = shipment_find(files, name);
    if (*shipped || is_in_archive(files, name, arena) || stat(*word, &local) < 0 ||
        !S_ISREG(local.st_mode))
        return 0;
    /* A name like cat may be on a worker's PATH, whatever is here; one like map.py will not be. */
    if (may_be_on_path && !strpbrk(*word, "/."))
        return 0;
    *shipped = find_shipped_from(files, &local);
    if (*shipped)
        *word = (*shipped)->resource->name;
    else if (**word != '/')
        return err_set(err, ERR_INVALID,
                       "%s is here but is not shipped, and commands run in a directory of their "
                       "own; add -files %s",
                       *word, *word);
    return 0;
}

/* Returns the command that the workers are to run. */
static const char *check_command(const char *command, const shipment *files, struct arena *arena,
                                 struct err *err)
{
    char **words = command_split(command, arena, err);
    if (!words)
        return NULL;
    size_t script_index = command_script_index(words);
    const char *typed_program = words[0], *typed_script = words[script_index];
    const struct shipped_file *program, *script;
    if (find_file(&words[0], true, files, &program, arena, err) < 0 ||
        (script_index && find_file(&words[script_index], false, files, &script, arena, err) < 0) ||
        (program && script_inspect(program->path, words[0], &(struct script){ 0 }, arena, err) < 0))
        return NULL;
    bool renamed = words[0] != typed_program || words[script_index] != typed_script;
    return renamed ? command_join(words, arena) : command;
}

static int apply_step(enum step_kind kind, const char *typed, const shipment *files,
                      struct session *session, struct err *err)
{
    const struct step_names *names = &step_names[kind];
    if (!typed)
        return 0;
    if (!shipment_find(files, typed)) {
        if (streaming_class_find(kind, typed, err)) {
            settings_put(&session->settings, names->class, "%s", typed);
            return 0;
        }
        if (looks_like_class(typed))
            return err_wrap(err, "-%s takes a command, or one of a few classes", names->role);
    }
    const char *command = check_command(typed, files, &session->arena, err);
    if (!command)
        return err_wrap(err, "-%s", names->role);
    settings_put(&session->settings, names->command, "%s", command);
    return 0;
}

int streaming_steps_apply(const struct streaming_options *options,
                          const struct job_request *request, struct session *session,
                          struct err *err)
{
    struct settings *settings = &session->settings;
    const char *typed[STEP_COUNT] = { options->mapper, options->combiner, options->reducer };
    if (options->reducer && strcmp(options->reducer, "NONE") == 0)
        settings_put(settings, SETTING_REDUCES, "0");
    if (settings_has(settings, SETTING_REDUCES) && !settings_integer(settings, SETTING_REDUCES)) {
        typed[STEP_COMBINE] = typed[STEP_REDUCE] = NULL;
    } else if (options->reducer && strcasecmp(options->reducer, "aggregate") == 0) {
        typed[STEP_COMBINE] = aggregate_combiner.name;
        typed[STEP_REDUCE] = aggregate_reducer.name;
    }
    for (enum step_kind kind = 0; kind < STEP_COUNT; kind++)
        if (apply_step(kind, typed[kind], &request->files, session, err) < 0)
            return -1;
    return 0;
}
