#include "storage/s3/xml.h"

#include <ctype.h>

#include "base/xml_scan.h"

struct builder {
    struct arena *arena;
    struct xml *open;
};

static int on_start(void *context, const char *name, const char **attributes, struct err *err)
{
    (void)attributes, (void)err;
    struct builder *builder = context;
    struct xml *element = arena_array(builder->arena, struct xml, 1), *parent = builder->open;
    *element = (struct xml){ .name = arena_strdup(builder->arena, name), .parent = parent };
    *(parent->last_child ? &parent->last_child->next : &parent->first_child) = element;
    builder->open = parent->last_child = element;
    return 0;
}

static int on_end(void *context, const char *name, struct slice text, struct err *err)
{
    (void)name, (void)err;
    struct builder *builder = context;
    struct xml *element = builder->open;
    element->text = arena_copy(builder->arena, element->first_child ? SLICE_EMPTY : text);
    builder->open = element->parent;
    return 0;
}

struct xml *xml_parse(struct slice bytes, struct arena *arena, struct err *err)
{
    /* A store sends blanks while it works on a long request. */
    while (bytes.size && isspace((unsigned char)*bytes.data))
        bytes = slice_from(bytes, 1);
    struct xml *document = arena_array(arena, struct xml, 1);
    struct builder builder = { .arena = arena, .open = document };
    struct xml_scan scan = { .on_start = on_start, .on_end = on_end, .context = &builder };
    if (xml_scan(&scan, bytes, err) == 0)
        return document->first_child;
    if (err->kind == ERR_CORRUPT)
        err_prefix(err, "the reply is not whole XML");
    return NULL;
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
