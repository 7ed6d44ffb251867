#include "client/hadoop_xml.h"

#include <expat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/library.h"
#include "base/text.h"

#define MOST_FILE_BYTES (64 * MIB)
#define MOST_DEPTH 8

#define FUNCTIONS(X)                                                                               \
    X(XML_ParserCreate)                                                                            \
    X(XML_ParserFree)                                                                              \
    X(XML_SetUserData)                                                                             \
    X(XML_SetElementHandler)                                                                       \
    X(XML_SetCharacterDataHandler)                                                                 \
    X(XML_SetExternalEntityRefHandler)                                                             \
    X(XML_Parse)                                                                                   \
    X(XML_StopParser) X(XML_GetErrorCode) X(XML_ErrorString) X(XML_GetCurrentLineNumber)
LAZY_LIBRARY(expat, "libexpat.so.1", FUNCTIONS)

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
    XML_Parser parser;
    unsigned depth;
    unsigned include_depth; /* of the open include, or 0 */
    const char *absent;     /* the file of that include, until a fallback stands in for it */
    char *parts[PART_COUNT];
    struct buf text; /* since the last start tag */
    struct err err;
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

static void include(struct xml_file *file, const char *href)
{
    char *directory = path_parent(file->path);
    href += text_starts_with(href, "file:/") ? strlen("file:") : 0;
    const char *path =
        href[0] == '/' ? href : arena_printf(file->properties->arena, "%s/%s", directory, href);
    free(directory);
    file->include_depth = file->depth;
    file->absent = access(path, F_OK) == 0 ? NULL : path;
    if (!file->absent)
        (void)load(file->properties, path, file->nesting + 1, &file->err);
}

static void on_start(void *context, const char *element, const char **attributes)
{
    struct xml_file *file = context;
    file->text.size = 0;
    const char *href = attribute(file, attributes, "href");
    if (++file->depth == 1 && !is_element(element, "configuration")) {
        err_format(&file->err, ERR_INVALID, "the outer element is <%s>, not <configuration>",
                   element);
    } else if (file->include_depth) { /* a fallback counts only in place of an absent file */
        if (file->absent && is_element(element, "fallback"))
            file->include_depth = 0;
    } else if (href && is_element(element, "include")) {
        include(file, href);
    } else if (is_element(element, "property")) {
        for (size_t i = 0; i < PART_COUNT; i++)
            file->parts[i] = attribute(file, attributes, part_names[i]);
    }
    if (err_is_set(&file->err))
        expat.XML_StopParser(file->parser, false);
}

static void on_text(void *context, const char *text, int size)
{
    struct xml_file *file = context;
    buf_append(&file->text, (struct slice){ text, (size_t)size });
}

/* As in Hadoop, an empty value sets nothing. */
static void add_property(struct xml_file *file)
{
    char **parts = file->parts;
    if (!parts[PART_NAME] || !parts[PART_VALUE] || !*parts[PART_VALUE])
        return;
    const char *name = text_trim(parts[PART_NAME]);
    const struct property *earlier = properties_find(file->properties, name);
    if (!earlier || !earlier->final)
        properties_put(file->properties, name, parts[PART_VALUE])->final =
            parts[PART_FINAL] && strcmp(text_trim(parts[PART_FINAL]), "true") == 0;
    if (file->properties->given.count > MOST_SETTINGS) {
        (void)settings_refuse_more(&file->err);
        expat.XML_StopParser(file->parser, false);
    }
}

static void on_end(void *context, const char *element)
{
    struct xml_file *file = context;
    if (file->include_depth == file->depth--) {
        file->include_depth = 0;
        if (file->absent) {
            err_format(&file->err, ERR_NOT_FOUND, "it includes %s, which is missing", file->absent);
            expat.XML_StopParser(file->parser, false);
        }
    } else if (!file->include_depth) {
        for (size_t i = 0; i < PART_COUNT; i++)
            if (is_element(element, part_names[i]))
                file->parts[i] = arena_copy(file->properties->arena, buf_slice(&file->text));
        if (is_element(element, "property"))
            add_property(file);
    }
}

/* Left to itself, expat would skip it, and the properties in it. */
static int refuse_external_entity(XML_Parser parser, const char *context, const char *base,
                                  const char *system_id, const char *public_id)
{
    (void)parser, (void)context, (void)base, (void)system_id, (void)public_id;
    return XML_STATUS_ERROR;
}

static int parse(struct xml_file *file, struct slice bytes, struct err *err)
{
    XML_Parser parser = file->parser = expat.XML_ParserCreate(NULL);
    if (!parser)
        abort();
    expat.XML_SetUserData(parser, file);
    expat.XML_SetElementHandler(parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(parser, on_text);
    expat.XML_SetExternalEntityRefHandler(parser, refuse_external_entity);
    int rc = 0;
    if (expat.XML_Parse(parser, bytes.data, (int)bytes.size, true) != XML_STATUS_OK) {
        if (err_forward(err, &file->err) == 0)
            err_format(err, ERR_INVALID, "not Hadoop's XML: %s%s",
                       expat.XML_ErrorString(expat.XML_GetErrorCode(parser)),
                       expat.XML_GetErrorCode(parser) == XML_ERROR_INVALID_TOKEN
                           ? "; write & as &amp; and < as &lt;, and save the file as UTF-8"
                           : "");
        rc = err_wrap(err, "%s, line %lu", file->path, expat.XML_GetCurrentLineNumber(parser));
    }
    expat.XML_ParserFree(parser);
    return rc;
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
    buf_free(&file.text);
    return rc;
}

int hadoop_xml_load(struct properties *properties, const char *path, struct err *err)
{
    return expat_load(err) < 0 ? -1 : load(properties, path, 0, err);
}
