#include "join_rows.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "table.h"

#define GROUP_MEMORY (4 << 20)
#define LINK_BITS 48
#define LINK_MASK (((uint64_t)1 << LINK_BITS) - 1)

/* Before a key and its row. A link is an entry's offset plus one, or 0 for none. */
struct entry {
    size_t link; /* to the entry added before it, and once finished, to the next of its bucket */
    uint32_t key_size, row_size;
} __attribute__((packed, may_alias));

static uint64_t mix(uint64_t bits)
{
    bits *= 0x9E3779B97F4A7C15;
    return bits ^ bits >> 32;
}

static uint64_t hash_of(struct weft_bytes key)
{
    uint64_t hash = key.size, last = 0;
    for (size_t at = 0; at + 8 < key.size; at += 8)
        hash = mix(hash ^ (uint64_t)weft_load_int64(key.data + at));
    if (key.size >= 8)
        last = (uint64_t)weft_load_int64(key.data + key.size - 8);
    else
        for (size_t i = 0; i < key.size; i++)
            last = last << 8 | (unsigned char)key.data[i];
    return mix(mix(hash ^ last));
}

/* A bucket's top bits are a filter of its keys' hashes, so that most misses touch no entry. */
static uint64_t filter_bit(uint64_t hash)
{
    return (uint64_t)1 << (LINK_BITS + (hash >> 60));
}

static struct entry *entry_at(const struct join_index *index, size_t link)
{
    return (struct entry *)(index->rows.data + link - 1);
}

static struct weft_bytes key_of(const struct entry *entry)
{
    return (struct weft_bytes){ (const char *)(entry + 1), entry->key_size };
}

void join_index_add(struct join_index *index, struct weft_bytes key, struct weft_bytes row)
{
    struct entry entry = { index->last, (uint32_t)key.size, (uint32_t)row.size };
    index->last = index->rows.size + 1;
    index->count++;
    weft_append(&index->rows, WEFT_BYTES_OF(entry));
    weft_append(&index->rows, key);
    weft_append(&index->rows, row);
}

bool join_index_finish(struct join_index *index)
{
    size_t buckets = 1;
    while (buckets < index->count)
        buckets *= 2;
    index->mask = buckets - 1;
    index->buckets = calloc(buckets, sizeof *index->buckets);
    for (size_t link = index->last, earlier; index->buckets && link; link = earlier) {
        struct entry *entry = entry_at(index, link);
        uint64_t hash = hash_of(key_of(entry)), *bucket = &index->buckets[hash & index->mask];
        earlier = entry->link;
        entry->link = *bucket & LINK_MASK;
        *bucket = (*bucket & ~LINK_MASK) | filter_bit(hash) | link;
    }
    return index->buckets != NULL;
}

size_t join_index_find(const struct join_index *index, struct weft_bytes key)
{
    uint64_t hash = hash_of(key), bucket = index->buckets[hash & index->mask];
    return bucket & filter_bit(hash) ? bucket & LINK_MASK : 0;
}

bool join_index_next(const struct join_index *index, struct weft_bytes key, size_t *cursor,
                     struct weft_bytes *row)
{
    while (*cursor) {
        const struct entry *entry = entry_at(index, *cursor);
        *cursor = entry->link;
        if (table_same(key_of(entry), key)) {
            *row = (struct weft_bytes){ key_of(entry).data + key.size, entry->row_size };
            return true;
        }
    }
    return false;
}

void join_index_clear(struct join_index *index)
{
    weft_buffer_free(&index->rows);
    free(index->buckets);
    *index = (struct join_index){ 0 };
}

static bool check_file(struct weft_task *task, bool succeeded)
{
    if (!succeeded)
        weft_fail(task, "the scratch file for the rows of a large key: %s", strerror(errno));
    return succeeded;
}

/* Not tmpfile(), as /tmp may be memory. */
static FILE *open_scratch_file(void)
{
    char name[] = "join-XXXXXX";
    int fd = mkstemp(name);
    if (fd < 0)
        return NULL;
    (void)unlink(name);
    FILE *file = fdopen(fd, "w+");
    if (!file)
        (void)close(fd);
    return file;
}

void join_group_add(struct weft_task *task, struct join_group *group, struct weft_bytes row)
{
    group->count++;
    if (group->rows.size < GROUP_MEMORY) {
        weft_append(&group->rows, WEFT_BYTES_OF(row.size));
        weft_append(&group->rows, row);
    } else if (check_file(task, (group->file || (group->file = open_scratch_file())) &&
                                    fwrite(&row.size, sizeof row.size, 1, group->file) == 1 &&
                                    fwrite(row.data, 1, row.size, group->file) == row.size)) {
        group->filed++;
        if (row.size > group->loaded.size) { /* makes room to read the longest back */
            group->loaded.size = 0;
            weft_append(&group->loaded, row);
        }
    }
}

void join_group_rewind(struct weft_task *task, struct join_group *group)
{
    group->cursor = group->filed_read = 0;
    if (group->file)
        check_file(task, fseek(group->file, 0, SEEK_SET) == 0);
}

bool join_group_next(struct weft_task *task, struct join_group *group, struct weft_bytes *row)
{
    if (group->cursor < group->rows.size) {
        memcpy(&row->size, group->rows.data + group->cursor, sizeof row->size);
        row->data = group->rows.data + group->cursor + sizeof row->size;
        group->cursor += sizeof row->size + row->size;
        return true;
    }
    if (group->filed_read == group->filed)
        return false;
    group->filed_read++;
    row->data = weft_contents(&group->loaded).data;
    return check_file(task,
                      fread(&row->size, sizeof row->size, 1, group->file) == 1 &&
                          row->size <= group->loaded.size &&
                          (!row->size || fread(group->loaded.data, row->size, 1, group->file)));
}

void join_group_clear(struct join_group *group)
{
    if (group->file)
        (void)fclose(group->file);
    group->file = NULL;
    group->rows.size = group->count = group->filed = 0;
}
