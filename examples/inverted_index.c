/* weft run examples/inverted_index.c DIRECTORY OUTPUT
 * Writes WORD<TAB>FILE,FILE,... with the names of the files that hold the word, in input order. */
#include <weft/job.h>

static void map(struct weft_task *task, const struct weft_record *record)
{
    struct weft_bytes name = weft_text(strrchr(record->path, '/') + 1);
    struct weft_words words = weft_words(record->value, " \t");
    for (struct weft_bytes word; weft_next_word(&words, &word);)
        weft_emit(task, word, name);
}

/* Values arrive in input order, so a file's repeats come together. */
static bool next_file(struct weft_task *task, struct weft_buffer *name)
{
    for (struct weft_bytes value; weft_next_value(task, &value);) {
        if (value.size != name->size ||
            memcmp(value.data, weft_contents(name).data, value.size) != 0) {
            name->size = 0;
            weft_append(name, value);
            return true;
        }
    }
    return false;
}

static void combine(struct weft_task *task, struct weft_bytes word)
{
    static struct weft_buffer name;
    for (name.size = 0; next_file(task, &name);)
        weft_emit(task, word, weft_contents(&name));
}

static void reduce(struct weft_task *task, struct weft_bytes word)
{
    static struct weft_buffer name, list;
    for (name.size = list.size = 0; next_file(task, &name);) {
        if (list.size)
            weft_append(&list, weft_text(","));
        weft_append(&list, weft_contents(&name));
    }
    weft_emit(task, word, weft_contents(&list));
}

WEFT_JOB(.map = map, .combine = combine, .reduce = reduce);
