#include "storage/s3/aws_config.h"

#include <ctype.h>

#include "base/text.h"
#include "base/vec.h"

/* An indented entry below "s3 =" is named s3.NAME. */
struct entry {
    const char *section, *name, *value;
};

struct files {
    struct arena *arena;
    const char *section; /* of the profile */
    bool has_profile;
    VEC(struct entry) entries;
};

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

/* In the form that the config file has: "profile NAME" or "services NAME". */
static const char *section_of(char *line, bool is_credentials, struct arena *arena)
{
    char *rest = line + 1, *name = text_trim(strsep(&rest, "]"));
    if (is_credentials || strcmp(name, "default") == 0)
        return arena_printf(arena, "profile %s", name);
    const char *kind = strsep(&name, " \t");
    name = name ? text_trim(name) : NULL;
    if (name && *name == '"')
        name = strsep(&(char *){ name + 1 }, "\"");
    return arena_printf(arena, "%s %s", kind, name ? name : "");
}

static char *without_comment(char *value)
{
    for (char *at = value; *at; at++)
        if (isblank((unsigned char)*at) && (at[1] == '#' || at[1] == ';'))
            at[1] = '\0';
    return text_trim(value);
}

static void parse(struct files *files, char *rest, bool is_credentials)
{
    const char *section = "", *group = NULL;
    for (size_t group_indent = 0; rest;) {
        char *line = strsep(&rest, "\n");
        size_t indent = strspn(line, " \t");
        line = text_trim(line);
        if (*line == '[') {
            section = section_of(line, is_credentials, files->arena);
            files->has_profile |= strcmp(section, files->section) == 0;
            group = NULL;
        } else if (*line != '#' && *line != ';' && strpbrk(line, "=:")) {
            const char *name = text_trim(strsep(&line, "=:")), *value = without_comment(line);
            if (group && indent > group_indent) {
                name = arena_printf(files->arena, "%s.%s", group, name);
            } else {
                group = *value ? NULL : name;
                group_indent = indent;
            }
            if (*value)
                vec_push(&files->entries, (struct entry){ section, name, value });
        }
    }
}

static int load_file(struct files *files, const char *path_variable, const char *name,
                     struct err *err)
{
    const char *home = variable("HOME"), *path = variable(path_variable);
    if (home && (!path || text_starts_with(path, "~/")))
        path = path ? arena_printf(files->arena, "%s%s", home, path + 1)
                    : arena_printf(files->arena, "%s/.aws/%s", home, name);
    struct buf text = { 0 };
    int rc = path ? text_read_file(path, 16 * MIB, &text, err) : 0;
    if (rc == 0)
        parse(files, arena_copy(files->arena, buf_slice(&text)), strcmp(name, "credentials") == 0);
    buf_free(&text);
    /* A home that is not this user's own holds nothing for them. */
    bool is_absent = rc < 0 && (err->kind == ERR_NOT_FOUND ||
                                (err->kind == ERR_DENIED && !variable(path_variable)));
    return is_absent ? 0 : rc;
}

static const char *find_in(const struct files *files, const char *section, const char *name)
{
    VEC_EACH (entry, &files->entries)
        if (strcmp(entry->section, section) == 0 && strcasecmp(entry->name, name) == 0)
            return entry->value;
    return NULL;
}

static const char *find(const struct files *files, const char *name)
{
    return find_in(files, files->section, name);
}

static const char *find_endpoint(const struct files *files)
{
    const char *services = find(files, "services");
    const char *of_service =
        services
            ? find_in(files, arena_printf(files->arena, "services %s", services), "s3.endpoint_url")
            : NULL;
    return either(
        either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL")),
        either(either(of_service, find(files, "s3.endpoint_url")), find(files, "endpoint_url")));
}

static void find_credentials(struct aws_config *config, const struct files *files)
{
    config->key_id = variable("AWS_ACCESS_KEY_ID");
    config->secret_key = variable("AWS_SECRET_ACCESS_KEY");
    config->session_token = either(variable("AWS_SESSION_TOKEN"), variable("AWS_SECURITY_TOKEN"));
    if (config->key_id || config->secret_key) {
        if (!config->key_id || !config->secret_key)
            config->problem = "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set";
        return;
    }
    config->key_id = find(files, "aws_access_key_id");
    config->secret_key = find(files, "aws_secret_access_key");
    config->session_token = find(files, "aws_session_token");
    bool has_keys = config->key_id && config->secret_key;
    bool is_indirect = find(files, "credential_process") || find(files, "sso_session") ||
                       find(files, "sso_start_url");
    if (find(files, "role_arn") || (!has_keys && is_indirect))
        config->problem = arena_printf(
            files->arena,
            "the AWS %s gets its credentials from a role, a sign-on or a program, which weft does "
            "not do; first run: eval \"$(aws configure export-credentials --format env)\"",
            files->section);
    else if (!has_keys)
        config->problem = "there are no credentials for S3: set AWS_ACCESS_KEY_ID and "
                          "AWS_SECRET_ACCESS_KEY, or put them in ~/.aws/credentials";
}

int aws_config_load(struct aws_config *config, struct arena *arena, struct err *err)
{
    const char *profile = either(variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"));
    struct files files = { .arena = arena,
                           .section =
                               arena_printf(arena, "profile %s", either(profile, "default")) };
    int rc = load_file(&files, "AWS_SHARED_CREDENTIALS_FILE", "credentials", err) < 0
                 ? -1
                 : load_file(&files, "AWS_CONFIG_FILE", "config", err);
    if (rc == 0 && profile && !files.has_profile && strcmp(profile, "default") != 0)
        rc = err_set(err, ERR_INVALID,
                     "AWS_PROFILE names '%s', which is in neither ~/.aws/credentials nor "
                     "~/.aws/config",
                     profile);
    *config = (struct aws_config){
        .endpoint = find_endpoint(&files),
        .region = either(either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")),
                         find(&files, "region")),
        .addressing_style = find(&files, "s3.addressing_style"),
        .ca_bundle = either(variable("AWS_CA_BUNDLE"), find(&files, "ca_bundle")),
    };
    find_credentials(config, &files);
    vec_free(&files.entries);
    return rc;
}
