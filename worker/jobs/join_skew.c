#include "join_skew.h"

#include <stdio.h>
#include <stdlib.h>

#include "table.h"

#define SETTING "join.common.keys" /* each in hex, after a comma */
#define SAMPLED_FILES 8
#define SAMPLED_ROWS 32768
#define LEAST_ROWS 1024 /* in the sample, which leaves at most MOST_KEYS keys */
#define MOST_KEYS (SAMPLED_ROWS / LEAST_ROWS)
#define LONGEST_KEY 256

static struct weft_bytes *sampled, common[MOST_KEYS];
static size_t sampled_count, sample_limit, common_count;

bool join_skew_note(struct weft_task *task, struct weft_bytes key)
{
    if (key.size > LONGEST_KEY)
        key = WEFT_EMPTY;
    sampled[sampled_count++] =
        (struct weft_bytes){ memcpy(weft_alloc(task, key.size), key.data, key.size), key.size };
    return sampled_count < sample_limit;
}

static int compare_keys(const void *left, const void *right)
{
    const struct weft_bytes *a = left, *b = right;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size)
                              : memcmp(a->data, b->data, a->size);
}

/* Reads the start of files from all over the input. */
static void take_sample(struct weft_task *task, uint32_t input, weft_take_fn *sample)
{
    size_t files = 0;
    while (weft_input_file(task, input, files, NULL))
        files++;
    size_t chosen = files < SAMPLED_FILES ? files : SAMPLED_FILES;
    sampled = weft_alloc(task, SAMPLED_ROWS * sizeof *sampled);
    sampled_count = 0;
    for (size_t i = 0; i < chosen; i++) {
        sample_limit = SAMPLED_ROWS * (i + 1) / chosen;
        weft_read_file(task, weft_input_file(task, input, i * files / chosen, NULL), sample);
    }
    qsort(sampled, sampled_count, sizeof *sampled, compare_keys);
}

static void publish_common_keys(struct weft_task *task)
{
    char *text = weft_alloc(task, MOST_KEYS * (2 * LONGEST_KEY + 1) + 1), *end = text;
    for (size_t first = 0, next; first < sampled_count; first = next) {
        struct weft_bytes key = sampled[first];
        for (next = first; next < sampled_count && table_same(sampled[next], key);)
            next++;
        for (size_t i = 0; next - first >= LEAST_ROWS && i < key.size; i++)
            end += sprintf(end, i ? "%02x" : ",%02x", (unsigned char)key.data[i]);
    }
    weft_default(task, SETTING, text);
}

void join_skew_find(struct weft_task *task, uint32_t input, weft_take_fn *sample)
{
    if (!weft_setting(task, SETTING)) {
        take_sample(task, input, sample);
        publish_common_keys(task);
    }
    const char *text = weft_setting(task, SETTING);
    for (common_count = 0; text && *text == ',' && common_count < MOST_KEYS;) {
        size_t size = strcspn(++text, ",") / 2;
        char *key = weft_alloc(task, size);
        for (size_t i = 0; i < size; i++, text += 2)
            key[i] = (char)strtoul((char[]){ text[0], text[1], 0 }, NULL, 16);
        common[common_count++] = (struct weft_bytes){ key, size };
    }
}

bool join_skew_has(struct weft_bytes key)
{
    for (size_t i = 0; i < common_count; i++)
        if (table_same(common[i], key))
            return true;
    return false;
}
