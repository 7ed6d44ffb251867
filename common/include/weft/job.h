/* weft's job API. A job is one C file that includes this header and ends with WEFT_JOB():
 *
 *     weft run my_job.c INPUT OUTPUT
 *
 * Keys and values are bytes. Keys are sorted as unsigned bytes, and the values of a key reach
 * reduce in input order. The built-in jobs use this header and nothing else of weft.
 *
 * A process runs a job's tasks one after another, so a job may keep its state in static variables,
 * as long as configure or a setup function resets them. */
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

static inline struct weft_bytes weft_text(const char *text)
{
    return (struct weft_bytes){ text, strlen(text) };
}

/* Valid during one call of map. */
struct weft_record {
    struct weft_bytes key;   /* empty for text input */
    struct weft_bytes value; /* for text input, the line without its ending */
    const char *path;
    uint64_t offset; /* of the record in that file */
    uint32_t input;  /* which INPUT of the command line the file came from, counted from 0 */
};

/* The part of a file that one call of a job's own reader is to cover. */
struct weft_range {
    const char *path;
    uint64_t start, end; /* for a compressed file, 0 and UINT64_MAX */
    uint32_t input;
};

/* An option of the job on the command line of `weft run`. Letters may be bundled, as in -nk2. */
struct weft_option {
    const char *name;     /* like "--key", or "-k, --key", which the job then knows as "--key" */
    const char *argument; /* as shown in help, like "N"; NULL for a flag */
    const char *help;
};

struct weft_task;

typedef void weft_task_fn(struct weft_task *task);
typedef void weft_map_fn(struct weft_task *task, const struct weft_record *record);
/* Called once for each key, in order. It reads the values with weft_next_value(). */
typedef void weft_reduce_fn(struct weft_task *task, struct weft_bytes key);

#define WEFT_MOST_INPUT_MAPS 8

/* Only `map` is needed. */
struct weft_job {
    unsigned api_version; /* WEFT_JOB() sets it */
    const char *name;
    const char *summary;               /* one line */
    const char *example;               /* a command line, for --help */
    const struct weft_option *options; /* ended by a zeroed one */
    const char *operand_option; /* unless this option is given, the first operand is its argument */

    /* Runs at submission and before every task, and may change `job`, which is a copy. It must
     * decide the same each time. To refuse the options, call weft_fail(). */
    void (*configure)(struct weft_task *task, struct weft_job *job);

    weft_map_fn *map;
    weft_map_fn *input_maps[WEFT_MOST_INPUT_MAPS]; /* in place of `map`, for those INPUTs */
    /* Without it, every record goes to the output as it is. Text output is the key, then a tab and
     * the value unless that is empty. */
    weft_reduce_fn *reduce;
    /* Before a task's first record and after its last. All may emit. */
    weft_task_fn *map_setup, *map_cleanup, *reduce_setup, *reduce_cleanup;
    /* A shortcut for a map that ignores most lines of text input. It is given several, with their
     * endings, and returns an offset; the lines that end before it may be kept from `map`. */
    size_t (*skip)(struct weft_task *task, struct weft_bytes lines);
    bool map_only; /* no sort and no reducers: what map emits is the output */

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
     * input, so that the parts in name order are sorted as a whole. With `spread_keys`, the records
     * of a very common key may be shared among neighbouring reducers, in no particular order. */
    uint32_t (*partition)(struct weft_bytes key, uint32_t count);
    bool total_order, spread_keys;

    /* For a secondary sort: how many leading bytes of a key name its group. Reducers are chosen and
     * called by group, and get its values in order of the whole key: see weft_whole_key(). No
     * group's name may start with another's, which holds for those made by weft_key_add_*(). */
    size_t (*group_size)(struct weft_bytes key);

    /* An input format of the job's own. It finds the records that begin in the range, with
     * weft_open(), and passes each to weft_map(). With `whole_files`, no file is cut into ranges.
     */
    void (*read)(struct weft_task *task, const struct weft_range *range);
    bool whole_files;
    /* An output format of the job's own. It turns a record into bytes with weft_write(). */
    void (*write)(struct weft_task *task, struct weft_bytes key, struct weft_bytes value);

    /* Bit i keeps INPUT i from the maps, for tasks to read whole with weft_read_input(). */
    uint32_t side_inputs;
    /* If not 0, the job takes no INPUT, and runs this many maps that emit from `map_setup`. */
    uint32_t generating_maps;

    /* A job of several steps. Each step's part files are the next one's input, and only the last
     * one's are published. A step runs again, on its own output, while its counter named
     * `repeat_while` (in any group) is above 0, up to `most_rounds` times in all. Without
     * `most_rounds`, the job fails if 100 rounds are not enough. */
    const struct weft_job *next;
    const char *repeat_while;
    uint32_t most_rounds;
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

/* Records. Each function copies what it is given. */

void weft_emit(struct weft_task *task, struct weft_bytes key, struct weft_bytes value);
/* Writes to a further output, whose files are NAME-00000 and so on. A name is letters and digits.
 * For the last step's reducers, or its maps if it has none. */
void weft_emit_to(struct weft_task *task, const char *name, struct weft_bytes key,
                  struct weft_bytes value);
/* In reduce and combine: the key's next value, valid until the call after. */
bool weft_next_value(struct weft_task *task, struct weft_bytes *value);
/* The key that the value just read was emitted with, valid as long as that value. */
struct weft_bytes weft_whole_key(struct weft_task *task);
/* In `write`. */
void weft_write(struct weft_task *task, struct weft_bytes bytes);
/* In `read`. Returns false when there is no point in reading on: the attempt has failed, or a
 * sample is large enough. */
bool weft_map(struct weft_task *task, const struct weft_record *record);

/* The task. */

/* Each fails the attempt when the current call returns. In map, the input position is added.
 * After weft_fail() the task is tried again; weft_reject() is for bad input, and ends the job. */
void weft_fail(struct weft_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void weft_reject(struct weft_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void weft_count(struct weft_task *task, const char *group, const char *name, int64_t amount);
/* Says what a slow task is doing, in its log, and keeps it from being timed out. */
void weft_status(struct weft_task *task, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Which map or reducer this is, from 0, and how many of that kind there are. */
uint32_t weft_task_number(const struct weft_task *task);
uint32_t weft_task_count(const struct weft_task *task);
/* How many times a repeated step has run before. */
uint32_t weft_round(const struct weft_task *task);
/* Zeroed memory that lasts until the attempt ends. */
void *weft_alloc(struct weft_task *task, size_t size) __attribute__((returns_nonnull));

/* Options and settings. */

/* The argument that the option was last given, "" for a flag, or NULL if it was not given. */
const char *weft_option(const struct weft_task *task, const char *name);
/* The options as they were given, from index 0. False past the last. */
bool weft_option_at(const struct weft_task *task, size_t index, const char **name,
                    const char **argument);
/* The value given with -D, or NULL. */
const char *weft_setting(const struct weft_task *task, const char *name);
/* In configure: gives a setting a value, unless the user has. */
void weft_default(struct weft_task *task, const char *name, const char *value);

/* Files. Those shipped with --files are in the working directory, for fopen(). */

uint32_t weft_input_count(const struct weft_task *task);
/* The files of an INPUT, from index 0: a path and the size as stored, or NULL past the last. */
const char *weft_input_file(const struct weft_task *task, uint32_t input, size_t index,
                            uint64_t *size);
/* Passes `take` the records of a file of the job's input, in the job's input format, until it
 * returns false. If reading fails, so does the attempt. */
typedef bool weft_take_fn(struct weft_task *task, const struct weft_record *record);
void weft_read_file(struct weft_task *task, const char *path, weft_take_fn *take);
/* The same for each file of an INPUT in turn. */
void weft_read_input(struct weft_task *task, uint32_t input, weft_take_fn *take);

/* The bytes of a file of the job's input from `offset` on, decompressed as its suffix says.
 * weft_read() returns fewer than `size` only at the end. After an error, which fails the attempt,
 * the file seems to end. */
struct weft_file;
struct weft_file *weft_open(struct weft_task *task, const char *path, uint64_t offset)
    __attribute__((returns_nonnull));
size_t weft_read(struct weft_file *file, void *into, size_t size);
void weft_close(struct weft_file *file);

/* Building keys and values. */

/* Growable bytes. A zeroed one is empty; set `size` to 0 to use it again. */
struct weft_buffer {
    char *data;
    size_t size, capacity;
};

void weft_append(struct weft_buffer *buffer, struct weft_bytes bytes);
/* Adds `size` bytes, and returns them for the caller to fill. */
char *weft_extend(struct weft_buffer *buffer, size_t size) __attribute__((returns_nonnull));
void weft_buffer_free(struct weft_buffer *buffer);

static inline struct weft_bytes weft_contents(const struct weft_buffer *buffer)
{
    return (struct weft_bytes){ buffer->data ? buffer->data : "", buffer->size };
}

/* A key made of these fields sorts by each in turn: that is how a job sets its sort order. */
enum weft_order {
    WEFT_ASCENDING,
    WEFT_DESCENDING
};
void weft_key_add_text(struct weft_buffer *key, struct weft_bytes text, enum weft_order order);
void weft_key_add_int64(struct weft_buffer *key, int64_t number, enum weft_order order);
void weft_key_add_double(struct weft_buffer *key, double number, enum weft_order order);
/* Each reads a field back, and moves `key` past it. Text is appended to `text`, unless that is
 * NULL. */
void weft_key_take_text(struct weft_bytes *key, enum weft_order order, struct weft_buffer *text);
int64_t weft_key_take_int64(struct weft_bytes *key, enum weft_order order);
double weft_key_take_double(struct weft_bytes *key, enum weft_order order);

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

/* The CRC-32 of gzip and zlib. */
uint32_t weft_crc32(struct weft_bytes bytes);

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
