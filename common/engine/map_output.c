#include "engine/map_output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

#define MAGIC "weftmap1"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define ENTRY_CHECKSUM_OFFSET 20
#define MOST_FILE_BYTES (MIB * GIB)

char *map_output_path(const char *job_dir, struct attempt_id map)
{
    return xasprintf("%s/map-%u-%u", job_dir, map.task, map.number);
}

bool map_output_is_named(const char *name)
{
    return text_starts_with(name, "map-") && !strchr(name, '.');
}

static uint32_t checksum_number(uint32_t seed, uint32_t number)
{
    char bytes[4];
    store_u32(bytes, number);
    return checksum(seed, bytes, sizeof bytes);
}

uint32_t map_output_seed(const char *job, uint32_t map)
{
    return checksum_number(checksum(0, job, strlen(job)), map);
}

uint32_t partition_seed(uint32_t map_seed, uint32_t partition)
{
    return checksum_number(map_seed, partition);
}

void map_output_create(struct map_output_writer *writer, const char *path, uint32_t map_seed,
                       uint32_t partitions, const struct codec *codec)
{
    static const char blank_entry[BYTES_PADDING];
    *writer = (struct map_output_writer){ .seed = map_seed, .whole.path = path };
    segment_writer_open(&writer->segments, path, codec);
    segment_writer_append(&writer->segments, (struct slice){ blank_entry, MAGIC_SIZE });
    for (uint32_t i = 0; i < partitions; i++)
        segment_writer_append(&writer->segments, (struct slice){ blank_entry, INDEX_ENTRY_SIZE });
    buf_printf(&writer->index, MAGIC);
}

void map_output_begin_partition(struct map_output_writer *writer)
{
    segment_begin(&writer->segments, partition_seed(writer->seed, writer->next_partition++), false);
}

void map_output_end_partition(struct map_output_writer *writer)
{
    struct segment segment = segment_end(&writer->segments);
    char *entry = buf_reserve(&writer->index, INDEX_ENTRY_SIZE);
    store_u64(entry, segment.offset);
    store_u64(entry + 8, segment.size);
    store_u32(entry + 16, segment.largest_block);
    store_u32(entry + ENTRY_CHECKSUM_OFFSET, checksum(segment.seed, entry, ENTRY_CHECKSUM_OFFSET));
    writer->index.size += INDEX_ENTRY_SIZE;
    writer->digest = checksum_number(writer->digest, writer->segments.chain);
    writer->whole.size += segment.size;
    writer->whole.largest_block = max_u64(writer->whole.largest_block, segment.largest_block);
}

int map_output_close(struct map_output_writer *writer, bool keep, struct err *err)
{
    if (keep)
        segment_writer_overwrite_start(&writer->segments, buf_slice(&writer->index));
    buf_free(&writer->index);
    return segment_writer_close(&writer->segments, keep, err);
}

static int read_exactly(const struct map_output_file *file, char *into, size_t size,
                        uint64_t offset, struct err *err)
{
    ssize_t got = file_read_at(file->fd, into, size, offset);
    if (got < 0)
        return err_sys(err, errno, "read %s", file->path);
    return (size_t)got < size ? err_set(err, ERR_CORRUPT, "%s is cut short", file->path) : 0;
}

int map_output_open(struct map_output_file *file, const char *path, struct err *err)
{
    *file = (struct map_output_file){ open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK),
                                      path };
    if (file->fd < 0)
        return err_sys(err, errno, "open %s", path);
    char magic[MAGIC_SIZE];
    int rc = read_exactly(file, magic, MAGIC_SIZE, 0, err);
    if (rc == 0 && memcmp(magic, MAGIC, MAGIC_SIZE) != 0)
        rc = err_set(err, ERR_CORRUPT, "%s is not map output", path);
    if (rc < 0)
        map_output_file_close(file);
    return rc;
}

void map_output_file_close(const struct map_output_file *file)
{
    (void)close(file->fd);
}

int map_output_locate(const struct map_output_file *file, uint32_t map_seed, uint32_t partition,
                      char entry[INDEX_ENTRY_SIZE], struct segment *segment, struct err *err)
{
    uint64_t offset = MAGIC_SIZE + (uint64_t)partition * INDEX_ENTRY_SIZE;
    if (read_exactly(file, entry, INDEX_ENTRY_SIZE, offset, err) < 0)
        return -1;
    if (index_entry_parse(entry, map_seed, partition, segment, err) < 0)
        return err_wrap(err, "%s", file->path);
    return 0;
}

int map_output_read_segment(const struct map_output_file *file, const struct segment *segment,
                            char *into, struct err *err)
{
    return read_exactly(file, into, segment->size, segment->offset, err);
}

int index_entry_parse(const char entry[INDEX_ENTRY_SIZE], uint32_t map_seed, uint32_t partition,
                      struct segment *segment, struct err *err)
{
    *segment = (struct segment){
        .offset = load_u64(entry),
        .size = load_u64(entry + 8),
        .largest_block = load_u32(entry + 16),
        .seed = partition_seed(map_seed, partition),
    };
    /* A task can write any numbers under a right checksum, and its worker adds them up. */
    bool is_possible = max_u64(segment->offset, segment->size) <= MOST_FILE_BYTES;
    if (is_possible && load_u32(entry + ENTRY_CHECKSUM_OFFSET) ==
                           checksum(segment->seed, entry, ENTRY_CHECKSUM_OFFSET))
        return 0;
    return err_set(err, ERR_CORRUPT, "the index entry of partition %u is damaged", partition);
}

int map_output_find(const char *path, uint32_t map_seed, uint32_t partition,
                    struct segment *segment, struct err *err)
{
    struct map_output_file file;
    if (map_output_open(&file, path, err) < 0)
        return -1;
    int rc =
        map_output_locate(&file, map_seed, partition, (char[INDEX_ENTRY_SIZE]){ 0 }, segment, err);
    map_output_file_close(&file);
    segment->path = path;
    return rc;
}
