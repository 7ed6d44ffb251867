#include <weft/job.h>

static void map(struct weft_task *task, const struct weft_record *record)
{
    static const int64_t one = 1;
    struct weft_words words = weft_words(record->value, " \t\r\n\f");
    for (struct weft_bytes word; weft_next_word(&words, &word);)
        weft_emit(task, word, WEFT_BYTES_OF(one));
}

static void reduce(struct weft_task *task, struct weft_bytes word)
{
    int64_t count = 0;
    for (struct weft_bytes value; weft_next_value(task, &value);)
        count += weft_load_int64(value.data);
    struct weft_digits digits;
    weft_emit(task, word, weft_decimal(count, &digits));
}

/* CR parts words too, so it makes no difference whether it ends lines. */
static void configure(struct weft_task *task, struct weft_job *job)
{
    (void)job;
    weft_default(task, "weft.input.allow.cr", "true");
}

WEFT_JOB(.name = "wordcount", .summary = "count words; writes word<TAB>count",
         .example = "weft run wordcount book.txt counts", .configure = configure, .map = map,
         .reduce = reduce, .fold = weft_add_int64, .fold_size = sizeof(int64_t));
