#include "storage/s3/xml.h"

#include <ctype.h>
#include <expat.h>

#include "base/library.h"

#define FUNCTIONS(X)                                                                               \
    X(XML_ParserCreate)                                                                            \
    X(XML_ParserFree)                                                                              \
    X(XML_SetUserData) X(XML_SetElementHandler) X(XML_SetCharacterDataHandler) X(XML_Parse)
LAZY_LIBRARY(expat, "libexpat.so.1", FUNCTIONS)

struct builder {
    struct arena *arena;
    struct xml *open;
    struct buf text; /* since the last start tag */
};

static void on_start(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct builder *builder = context;
    struct xml *element = arena_array(builder->arena, struct xml, 1), *parent = builder->open;
    *element = (struct xml){ .name = arena_strdup(builder->arena, name), .parent = parent };
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
    builder->open = parent->last_child = element;
    builder->text.size = 0;
}

static void on_end(void *context, const char *name)
{
    (void)name;
    struct builder *builder = context;
    struct xml *element = builder->open;
    element->text =
        arena_copy(builder->arena, element->first_child ? SLICE_EMPTY : buf_slice(&builder->text));
    builder->open = element->parent;
}

static void on_text(void *context, const char *text, int size)
{
    struct builder *builder = context;
    buf_append(&builder->text, (struct slice){ text, (size_t)size });
}

struct xml *xml_parse(struct slice bytes, struct arena *arena, struct err *err)
{
    if (expat_load(err) < 0)
        return NULL;
    /* A store sends blanks while it works on a long request. */
    while (bytes.size && isspace((unsigned char)*bytes.data))
        bytes = slice_from(bytes, 1);
    struct xml *document = arena_array(arena, struct xml, 1);
    struct builder builder = { .arena = arena, .open = document };
    XML_Parser parser = expat.XML_ParserCreate(NULL);
    if (!parser)
        abort();
    expat.XML_SetUserData(parser, &builder);
    expat.XML_SetElementHandler(parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(parser, on_text);
    bool parsed = expat.XML_Parse(parser, bytes.data, (int)bytes.size, true) == XML_STATUS_OK;
    expat.XML_ParserFree(parser);
    buf_free(&builder.text);
    if (!parsed)
        err_format(err, ERR_CORRUPT, "the reply is not whole XML");
    return parsed ? document->first_child : NULL;
}

void xml_blot_forbidden(struct buf *document)
{
    (void)buf_text(document);
    for (char *at = document->data, *end; at && (at = strstr(at, "&#x")); at = end) {
        unsigned long code = strtoul(at + strlen("&#x"), &end, 16);
        if (code < ' ' || code == 0xFFFE || code == 0xFFFF)
            *at = '?';
    }
}

bool xml_can_hold(const char *text)
{
    if (strstr(text, "\xEF\xBF\xBE") || strstr(text, "\xEF\xBF\xBF"))
        return false;
    while ((unsigned char)*text >= ' ')
        text++;
    return !*text;
}

char *xml_text(const struct xml *parent, const char *name)
{
    static char none[1];
    for (const struct xml *child = parent ? parent->first_child : NULL; child; child = child->next)
        if (strcmp(child->name, name) == 0)
            return child->text;
    return none;
}

void xml_append(struct buf *out, const char *name, const char *text)
{
    buf_printf(out, "<%s>", name);
    for (; *text; text++)
        if (strchr("<>&", *text))
            buf_printf(out, "&#%d;", *text);
        else
            buf_append_byte(out, *text);
    buf_printf(out, "</%s>", name);
}
