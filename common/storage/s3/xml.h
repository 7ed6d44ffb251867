/* The XML of S3's replies and requests. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

struct xml {
    const char *name;
    char *text; /* empty if it has children */
    struct xml *parent, *first_child, *last_child, *next;
};

/* Returns the root, or NULL: with ERR_CORRUPT if the bytes are not one whole document. */
struct xml *xml_parse(struct slice bytes, struct arena *arena, struct err *err);
/* Amazon echoes a key's control characters as references that XML forbids. Overwrites those. */
void xml_blot_forbidden(struct buf *document);
/* Whether `text` comes through a parser unchanged. */
bool xml_can_hold(const char *text);
/* The text of the first child with that name; empty if there is none, or no `parent`. */
char *xml_text(const struct xml *parent, const char *name) NEVER_NULL;
/* Appends <name>text</name>. */
void xml_append(struct buf *out, const char *name, const char *text);
