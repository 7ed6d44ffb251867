#include "client/hadoop/generic_options.h"

#include "client/streaming_settings.h"

/* How many words the option at the front takes up, or 0 if it is none of these. */
static size_t words_of_option(char **words)
{
    static const char *const names[] = { "-D", "-conf", "-fs", "-jt", "-libjars" };
    if (!*words || strcmp(*words, "--help") == 0)
        return 0;
    bool is_wefts = text_starts_with(*words, "--") && (*words)[2];
    if (strchr(*words, '=') && (is_wefts || text_starts_with(*words, "-D")))
        return 1;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_wefts || strcmp(*words, names[i]) == 0)
            return words[1] ? 2 : 1;
    return 0;
}

char **generic_options_apply(struct session *session, const char *command, char **arguments,
                             struct err *err)
{
    size_t count = 0;
    for (size_t words; (words = words_of_option(arguments + count));)
        count += words;
    char **leading = arena_array(&session->arena, char *, count + 1);
    memcpy(leading, arguments, count * sizeof *leading);

    struct streaming_options given = { 0 };
    const struct option table[] = {
        { "-D", "NAME=VALUE", .list = &given.definitions },
        { "-conf", "FILE", .list = &given.xml_files },
        { "-fs", "URI", .text = &given.file_system },
        { "-jt", "HOST:PORT", .text = &given.job_tracker },
        { "-libjars", "PATH,...", .text = &given.jars },
        { 0 },
    };
    struct command_line line = { .name = command, .options = { table }, .as_hadoop = true };
    bool ok = session_start(session, line, leading, err) == 0 &&
              streaming_settings_apply(&given, session, err) == 0;
    streaming_options_free(&given);
    return ok ? arguments + count : NULL;
}
