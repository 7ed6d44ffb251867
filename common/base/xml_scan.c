#include "base/xml_scan.h"

#include <expat.h>

#include "base/buf.h"
#include "base/library.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(XML_ParserCreate) X(XML_ParserFree) X(XML_SetUserData) X(XML_SetElementHandler) \
    X(XML_SetCharacterDataHandler) X(XML_SetExternalEntityRefHandler) X(XML_Parse) \
    X(XML_StopParser) X(XML_GetErrorCode) X(XML_ErrorString) X(XML_GetCurrentLineNumber)
/* clang-format on */
LAZY_LIBRARY(expat, "libexpat.so.1", FUNCTIONS)

struct scanner {
    const struct xml_scan *scan;
    XML_Parser parser;
    struct buf text;
    bool is_stopped; /* expat still reports the end of an empty element */
    struct err *err;
};

static void stop(struct scanner *scanner)
{
    scanner->is_stopped = true;
    (void)expat.XML_StopParser(scanner->parser, false);
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct scanner *scanner = context;
    scanner->text.size = 0;
    if (scanner->scan->on_start(scanner->scan->context, name, attributes, scanner->err) < 0)
        stop(scanner);
}

static void on_end(void *context, const char *name)
{
    struct scanner *scanner = context;
    const struct xml_scan *scan = scanner->scan;
    if (!scanner->is_stopped &&
        scan->on_end(scan->context, name, buf_slice(&scanner->text), scanner->err) < 0)
        stop(scanner);
}

static void on_text(void *context, const char *text, int size)
{
    struct scanner *scanner = context;
    buf_append(&scanner->text, (struct slice){ text, (size_t)size });
}

/* Left to itself, expat would skip it, and all that is in it. */
static int refuse_external_entity(XML_Parser parser, const char *context, const char *base,
                                  const char *system_id, const char *public_id)
{
    (void)parser, (void)context, (void)base, (void)system_id, (void)public_id;
    return XML_STATUS_ERROR;
}

int xml_scan(struct xml_scan *scan, struct slice document, struct err *err)
{
    if (expat_load(err) < 0)
        return -1;
    XML_Parser parser = expat.XML_ParserCreate(NULL);
    if (!parser)
        abort();
    struct scanner scanner = { .scan = scan, .parser = parser, .err = err };
    expat.XML_SetUserData(parser, &scanner);
    expat.XML_SetElementHandler(parser, on_start, on_end);
    expat.XML_SetCharacterDataHandler(parser, on_text);
    expat.XML_SetExternalEntityRefHandler(parser, refuse_external_entity);
    bool is_whole =
        expat.XML_Parse(parser, document.data, (int)document.size, true) == XML_STATUS_OK;
    if (!is_whole) {
        enum XML_Error code = expat.XML_GetErrorCode(parser);
        scan->line = expat.XML_GetCurrentLineNumber(parser);
        scan->has_stray_character = code == XML_ERROR_INVALID_TOKEN;
        if (!scanner.is_stopped)
            err_format(err, ERR_CORRUPT, "%s", expat.XML_ErrorString(code));
    }
    expat.XML_ParserFree(parser);
    buf_free(&scanner.text);
    return is_whole ? 0 : -1;
}
