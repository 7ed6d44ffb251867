/* The two ways in which join holds the rows of one side while the other streams past. */
#pragma once

#include <stdio.h>
#include <weft/job.h>

/* A whole small table, by key. It outlives tasks; a zeroed one is empty. */
struct join_index {
    struct weft_buffer rows;
    size_t count, last, mask;
    uint64_t *buckets;
};

void join_index_add(struct join_index *index, struct weft_bytes key, struct weft_bytes row);
/* Ends the adding. Returns false if memory is short. */
bool join_index_finish(struct join_index *index);
/* Where to start looking for a key. */
size_t join_index_find(const struct join_index *index, struct weft_bytes key);
/* The key's next row, in the order added. With none, `row` is left as it is. */
bool join_index_next(const struct join_index *index, struct weft_bytes key, size_t *cursor,
                     struct weft_bytes *row);
void join_index_clear(struct join_index *index);

/* The rows of one key: in memory up to a limit, and then in a file of the working directory.
 * A zeroed one is empty. An error fails the task. */
struct join_group {
    struct weft_buffer rows, loaded;
    size_t count, cursor;
    FILE *file;
    size_t filed, filed_read; /* rows */
};

void join_group_add(struct weft_task *task, struct join_group *group, struct weft_bytes row);
/* Starts a pass over the rows. None may be added after that. */
void join_group_rewind(struct weft_task *task, struct join_group *group);
/* The row is valid until the next call. */
bool join_group_next(struct weft_task *task, struct join_group *group, struct weft_bytes *row);
void join_group_clear(struct join_group *group);
