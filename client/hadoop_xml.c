#include "client/hadoop_xml.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/xml_scan.h"

#define MOST_FILE_BYTES (64 * MIB)
#define MOST_DEPTH 8

enum part {
    PART_NAME,
    PART_VALUE,
    PART_FINAL,
    PART_COUNT
};

static const char *const part_names[PART_COUNT] = { "name", "value", "final" };

struct xml_file {
    struct properties *properties;
    const char *path;
    unsigned nesting; /* how many includes led here */
    unsigned depth;
    unsigned include_depth; /* of the open include, or 0 */
    const char *absent;     /* the file of that include, until a fallback stands in for it */
    char *parts[PART_COUNT];
};

static int load(struct properties *properties, const char *path, unsigned nesting, struct err *err);

static bool is_element(const char *element, const char *name)
{
    const char *colon = strchr(element, ':');
    return strcmp(colon ? colon + 1 : element, name) == 0;
}

static char *attribute(const struct xml_file *file, const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return arena_strdup(file->properties->arena, attributes[1]);
    return NULL;
}

static int include(struct xml_file *file, const char *href, struct err *err)
{
    char *directory = path_parent(file->path);
    href += text_starts_with(href, "file:/") ? strlen("file:") : 0;
    const char *path =
        href[0] == '/' ? href : arena_printf(file->properties->arena, "%s/%s", directory, href);
    free(directory);
    file->include_depth = file->depth;
    file->absent = access(path, F_OK) == 0 ? NULL : path;
    return file->absent ? 0 : load(file->properties, path, file->nesting + 1, err);
}

static int on_start(void *context, const char *element, const char **attributes, struct err *err)
{
    struct xml_file *file = context;
    const char *href = attribute(file, attributes, "href");
    if (++file->depth == 1 && !is_element(element, "configuration"))
        return err_set(err, ERR_INVALID, "the outer element is <%s>, not <configuration>", element);
    if (file->include_depth) { /* a fallback counts only in place of an absent file */
        if (file->absent && is_element(element, "fallback"))
            file->include_depth = 0;
    } else if (href && is_element(element, "include")) {
        return include(file, href, err);
    } else if (is_element(element, "property")) {
        for (size_t i = 0; i < PART_COUNT; i++)
            file->parts[i] = attribute(file, attributes, part_names[i]);
    }
    return 0;
}

/* As in Hadoop, an empty value sets nothing. */
static int add_property(struct xml_file *file, struct err *err)
{
    char **parts = file->parts;
    if (!parts[PART_NAME] || !parts[PART_VALUE] || !*parts[PART_VALUE])
        return 0;
    const char *name = text_trim(parts[PART_NAME]);
    const struct property *earlier = properties_find(file->properties, name);
    if (!earlier || !earlier->final)
        properties_put(file->properties, name, parts[PART_VALUE])->final =
            parts[PART_FINAL] && strcmp(text_trim(parts[PART_FINAL]), "true") == 0;
    return file->properties->given.count > MOST_SETTINGS ? settings_refuse_more(err) : 0;
}

static int on_end(void *context, const char *element, struct slice text, struct err *err)
{
    struct xml_file *file = context;
    if (file->include_depth == file->depth--) {
        file->include_depth = 0;
        if (file->absent)
            return err_set(err, ERR_NOT_FOUND, "it includes %s, which is missing", file->absent);
    } else if (!file->include_depth) {
        for (size_t i = 0; i < PART_COUNT; i++)
            if (is_element(element, part_names[i]))
                file->parts[i] = arena_copy(file->properties->arena, text);
        if (is_element(element, "property"))
            return add_property(file, err);
    }
    return 0;
}

static int parse(struct xml_file *file, struct slice bytes, struct err *err)
{
    struct xml_scan scan = { .on_start = on_start, .on_end = on_end, .context = file };
    if (xml_scan(&scan, bytes, err) == 0)
        return 0;
    struct err cause = *err;
    if (cause.kind == ERR_CORRUPT)
        err_format(err, ERR_INVALID, "not Hadoop's XML: %s%s", cause.text,
                   scan.has_stray_character
                       ? "; write & as &amp; and < as &lt;, and save the file as UTF-8"
                       : "");
    return scan.line ? err_wrap(err, "%s, line %lu", file->path, scan.line) : -1;
}

static int load(struct properties *properties, const char *path, unsigned nesting, struct err *err)
{
    if (nesting > MOST_DEPTH)
        return err_set(err, ERR_INVALID,
                       "includes go more than %d deep; do the files include each other?",
                       MOST_DEPTH);
    struct xml_file file = { .properties = properties, .path = path, .nesting = nesting };
    struct buf bytes = { 0 };
    int rc = file_read(path, MOST_FILE_BYTES, &bytes, err) < 0
                 ? -1
                 : parse(&file, buf_slice(&bytes), err);
    buf_free(&bytes);
    return rc;
}

int hadoop_xml_load(struct properties *properties, const char *path, struct err *err)
{
    return load(properties, path, 0, err);
}
