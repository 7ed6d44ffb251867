/* weft's job API. A job is one C file that includes this header and ends with WEFT_JOB():
 *
 *     cc -O2 -shared -fPIC -o my_job.so my_job.c
 *     weft run my_job.so INPUT OUTPUT
 *
 * Keys and values are bytes. Keys are sorted as unsigned bytes, and the values of a key reach
 * reduce in input order. The built-in jobs use this header and nothing else of weft. */
#ifndef WEFT_JOB_H
#define WEFT_JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define WEFT_API_VERSION 1

/* Borrowed bytes, with no NUL after them. */
struct weft_bytes {
    const char *data;
    size_t size;
};

#define WEFT_EMPTY ((struct weft_bytes){ "", 0 })
/* The bytes of a variable, for use as a value. */
#define WEFT_BYTES_OF(variable) ((struct weft_bytes){ (const char *)&(variable), sizeof(variable) })

/* Valid during one call of map. */
struct weft_record {
    struct weft_bytes key;   /* empty for text input */
    struct weft_bytes value; /* for text input, the line without its ending */
    const char *path;
    uint64_t offset; /* of the record in that file */
};

struct weft_task;

/* Called once for each key, in order. It reads the values with weft_next_value(). */
typedef void weft_reduce_fn(struct weft_task *task, struct weft_bytes key);

struct weft_job {
    unsigned api_version; /* WEFT_JOB() sets it */
    const char *name;
    const char *summary; /* one line */

    void (*map)(struct weft_task *task, const struct weft_record *record);
    /* Without it, every record goes to the output as it is. Text output is the key, then a tab and
     * the value unless that is empty. */
    weft_reduce_fn *reduce;

    /* Two ways to shrink map output; give at most one. Either may be applied any number of times,
     * none included, and on another thread while map runs.
     *
     * fold merges the later value at `from` into the one at `into`. It must be associative, all of
     * map's values must be `fold_size` bytes, and neither pointer is aligned. It is the faster way.
     *
     * combine is like reduce, but emits only the key it was given. */
    void (*fold)(void *into, const void *from);
    size_t fold_size;
    weft_reduce_fn *combine;

    /* Two ways to choose a key's reducer other than by Hadoop's hash; give at most one.
     *
     * partition's result is taken modulo `count`.
     *
     * total_order gives each reducer a range of keys, found by running map on a sample of the
     * input, so that the parts in name order are sorted as a whole. */
    uint32_t (*partition)(struct weft_bytes key, uint32_t count);
    bool total_order;
};

/* Declares the file's job: WEFT_JOB(.name = "mine", .map = map); */
#ifdef WEFT_BUILT_IN
#define WEFT_JOB(...)                                                                              \
    __attribute__((section("built_in_jobs"), used)) static const struct weft_job *const weft_job = \
        &(const struct weft_job)                                                                   \
    {                                                                                              \
        .api_version = WEFT_API_VERSION, __VA_ARGS__                                               \
    }
#else
#define WEFT_JOB(...)                                                                              \
    __attribute__((visibility("default")))                                                         \
    const struct weft_job weft_job = { .api_version = WEFT_API_VERSION, __VA_ARGS__ }
#endif

/* Copies the record. */
void weft_emit(struct weft_task *task, struct weft_bytes key, struct weft_bytes value);
/* In reduce and combine: the key's next value, valid until the call after. */
bool weft_next_value(struct weft_task *task, struct weft_bytes *value);
/* Fails the attempt when the current call returns. In map, the input position is added. */
void weft_fail(struct weft_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void weft_count(struct weft_task *task, const char *group, const char *name, int64_t amount);
/* The value given with -D, or NULL. */
const char *weft_setting(struct weft_task *task, const char *name);

/* Numbers as values. */

static inline int64_t weft_load_int64(const void *from)
{
    int64_t number;
    memcpy(&number, from, sizeof number);
    return number;
}

/* A fold for int64_t values. It wraps round on overflow. */
static inline void weft_add_int64(void *into, const void *from)
{
    uint64_t sum = (uint64_t)weft_load_int64(into) + (uint64_t)weft_load_int64(from);
    memcpy(into, &sum, sizeof sum);
}

struct weft_digits {
    char text[20];
};

/* A number in decimal, inside `digits`. Several times faster than snprintf(). */
static inline struct weft_bytes weft_decimal(int64_t number, struct weft_digits *digits)
{
    char *end = digits->text + sizeof digits->text, *start = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0)
        *--start = '-';
    return (struct weft_bytes){ start, (size_t)(end - start) };
}

/* Cutting text. */

/* Bit i is set if i < size and data[i] is one of the characters of `set`. Uses vector instructions.
 */
uint64_t weft_match(const char *data, size_t size, const char *set);

/* The words of a text: runs of bytes that are not separators.
 *
 *     struct weft_words words = weft_words(line, " \t");
 *     for (struct weft_bytes word; weft_next_word(&words, &word);)
 */
struct weft_words {
    struct weft_bytes text;
    const char *separators;
    size_t scanned;  /* a multiple of 64 */
    uint64_t edges;  /* in the last 64 bytes scanned: where words start and end */
    uint64_t inside; /* 1 if those bytes ended inside a word */
};

static inline struct weft_words weft_words(struct weft_bytes text, const char *separators)
{
    return (struct weft_words){ text, separators, 0, 0, 0 };
}

/* The position of the next start or end of a word, or the text's size if there is none. */
static inline size_t weft_next_edge(struct weft_words *words)
{
    while (!words->edges) {
        if (words->scanned >= words->text.size)
            return words->text.size;
        size_t left = words->text.size - words->scanned;
        uint64_t letters = ~weft_match(words->text.data + words->scanned, left, words->separators);
        letters &= left < 64 ? ((uint64_t)1 << left) - 1 : UINT64_MAX;
        words->edges = letters ^ (letters << 1 | words->inside);
        words->inside = letters >> 63;
        words->scanned += 64;
    }
    size_t edge = words->scanned - 64 + (size_t)__builtin_ctzll(words->edges);
    words->edges &= words->edges - 1;
    return edge;
}

static inline bool weft_next_word(struct weft_words *words, struct weft_bytes *word)
{
    size_t start = weft_next_edge(words);
    if (start == words->text.size)
        return false;
    *word = (struct weft_bytes){ words->text.data + start, weft_next_edge(words) - start };
    return true;
}

#endif
