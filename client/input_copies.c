#include "client/input_copies.h"

#include <fnmatch.h>

#include "base/file.h"
#include "client/report.h"
#include "codec/codec.h"

#define ADVICE "if that is not meant, name the inputs with a glob such as 'DIR/*.csv'"

static int compare_paths(const void *left, const void *right)
{
    const struct input_origin *a = left, *b = right;
    return strcmp(a->path, b->path);
}

static int compare_files(const void *left, const void *right)
{
    const struct input_origin *a = left, *b = right;
    return a->identity != b->identity ? (a->identity > b->identity) - (a->identity < b->identity)
                                      : compare_paths(a, b);
}

static void report_leftover(const struct input_list *list)
{
    static const char *const names[] = { "*~",  "#*#",       "*.bak",      "*.orig",
                                         "~$*", "Thumbs.db", "desktop.ini" };
    VEC_EACH (file, &list->origins) {
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            if (fnmatch(names[i], path_name(file->path), FNM_CASEFOLD) == 0) {
                report_note(
                    "reading %s, though it is named like a backup, lock or system file; " ADVICE,
                    file->path);
                return;
            }
        }
    }
}

static void report_packed_copy(struct input_list *list)
{
    qsort(list->origins.items, list->origins.count, sizeof *list->origins.items, compare_paths);
    VEC_EACH (file, &list->origins) {
        const struct codec *codec = codec_by_suffix(file->path);
        if (!codec)
            continue;
        struct slice stem = { file->path, strlen(file->path) - strlen(codec->suffix) };
        struct input_origin plain = { .path = arena_copy(list->arena, stem) };
        if (bsearch(&plain, list->origins.items, list->origins.count, sizeof plain,
                    compare_paths)) {
            report_note("reading both %s and %s, which may be a copy of it; " ADVICE, plain.path,
                        file->path);
            return;
        }
    }
}

/* An input that is typed twice, as to join a table with itself, is meant. */
static void report_repeat(struct input_list *list)
{
    qsort(list->origins.items, list->origins.count, sizeof *list->origins.items, compare_files);
    for (size_t i = 1; i < list->origins.count; i++) {
        const struct input_origin *a = &list->origins.items[i - 1], *b = a + 1;
        bool has_one_path = compare_paths(a, b) == 0;
        if (has_one_path && strcmp(a->given, b->given) != 0) {
            report_note("reading %s twice, as both %s and %s lead to it", a->path, a->given,
                        b->given);
            return;
        }
        if (!has_one_path && a->identity && a->identity == b->identity) {
            report_note("reading one file twice, as %s and as %s; " ADVICE, a->path, b->path);
            return;
        }
    }
}

void input_copies_report(struct input_list *list)
{
    if (list->origins.count < 2)
        return;
    report_leftover(list);
    report_packed_copy(list);
    report_repeat(list);
}
