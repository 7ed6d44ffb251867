/* Reads an XML document as a series of tags, with expat, which is loaded on first use. */
#pragma once

#include "base/err.h"
#include "base/slice.h"

struct xml_scan {
    /* Either stops the scan by failing. `attributes` are names and values in turn, ended by NULL.
     * `text` is all since the last start tag. */
    int (*on_start)(void *context, const char *name, const char **attributes, struct err *err);
    int (*on_end)(void *context, const char *name, struct slice text, struct err *err);
    void *context;

    /* Set by a failure. */
    unsigned long line; /* 0 if the scan never began */
    bool has_stray_character;
};

/* Fails with ERR_CORRUPT and expat's reason unless the bytes are one whole document that needs no
 * external entity. */
int xml_scan(struct xml_scan *scan, struct slice document, struct err *err);
