#include "web/files.h"

#include <stdint.h>

#include "base/mem.h"

/* The assembler reads each file; the Makefile knows that this object depends on them. */
#define WEB_FILE(name, extension, use)                                                             \
    extern const char web_##name##extension##_start[], web_##name##extension##_end[];              \
    __asm__(".pushsection .rodata\n"                                                               \
            "web_" #name #extension "_start: .incbin \"common/web/pages/" #name "." #extension     \
            "\"\n"                                                                                 \
            "web_" #name #extension "_end: .popsection\n");
#include "web/files.def"
#undef WEB_FILE

#define TYPE_html "text/html; charset=utf-8"
#define TYPE_css "text/css; charset=utf-8"
#define TYPE_js "text/javascript; charset=utf-8"

static const struct built_in_file {
    const char *path, *content_type, *start, *end;
} files[] = {
#define WEB_FILE(name, extension, use)                                                             \
    { "/" #name "." #extension, TYPE_##extension, web_##name##extension##_start,                   \
      web_##name##extension##_end },
#include "web/files.def"
#undef WEB_FILE
};

bool web_find_file(const char *path, struct web_file *file)
{
    path = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (const struct built_in_file *each = files; each < files + COUNT_OF(files); each++) {
        if (strcmp(each->path, path) == 0) {
            size_t size = (uintptr_t)each->end - (uintptr_t)each->start;
            *file = (struct web_file){ each->content_type, { each->start, size } };
            return true;
        }
    }
    return false;
}

struct web_file web_file(const char *path)
{
    struct web_file file;
    if (!web_find_file(path, &file))
        abort();
    return file;
}
