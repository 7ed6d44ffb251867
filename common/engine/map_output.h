/* The indexed file that a map leaves on its worker. Spills have the same form.
 *
 *   file   "weftmap1", an index entry for each partition, their segments
 *   entry  u64 offset, u64 size, u32 largest block, u32 CRC-32C of those from the segment's seed */
#pragma once

#include "base/ids.h"
#include "engine/segment_writer.h"

#define INDEX_ENTRY_SIZE 24

/* In a reply to Fetch, each map's segment follows a head: an enum err_kind, then the index entry.
 * After an error the entry means nothing and there is no segment. */
#define FETCH_STATUS_SIZE 4
#define FETCH_HEAD_SIZE (FETCH_STATUS_SIZE + INDEX_ENTRY_SIZE)
#define FETCH_MOST_MAPS 1024

/* Where a map attempt's output is on its worker. Returns a string to free. */
char *map_output_path(const char *job_dir, struct attempt_id map) NEVER_NULL;
/* Whether a file has such a name, and so ends with its attempt's number. */
bool map_output_is_named(const char *name);
/* The same for every attempt of a map, so that their digests can be compared. */
uint32_t map_output_seed(const char *job, uint32_t map);
uint32_t partition_seed(uint32_t map_seed, uint32_t partition);

struct map_output_writer {
    struct segment_writer segments;
    struct buf index;
    uint32_t seed, next_partition;
    uint32_t digest;      /* of all segments so far */
    struct segment whole; /* the file's path, all segments' size, and the largest block of any */
};

/* Then, for each partition in order: begin, add to `segments`, end. */
void map_output_create(struct map_output_writer *writer, const char *path, uint32_t map_seed,
                       uint32_t partitions, const struct codec *codec);
void map_output_begin_partition(struct map_output_writer *writer);
void map_output_end_partition(struct map_output_writer *writer);
int map_output_close(struct map_output_writer *writer, bool keep, struct err *err);

/* Verifies an entry, and fills in all of `segment` but its path and origin. */
int index_entry_parse(const char entry[INDEX_ENTRY_SIZE], uint32_t map_seed, uint32_t partition,
                      struct segment *segment, struct err *err);

struct map_output_file {
    int fd;
    const char *path; /* borrowed */
};

int map_output_open(struct map_output_file *file, const char *path, struct err *err);
void map_output_file_close(const struct map_output_file *file);
/* Reads a partition's entry, and parses it. */
int map_output_locate(const struct map_output_file *file, uint32_t map_seed, uint32_t partition,
                      char entry[INDEX_ENTRY_SIZE], struct segment *segment, struct err *err);
/* Does not verify the bytes. */
int map_output_read_segment(const struct map_output_file *file, const struct segment *segment,
                            char *into, struct err *err);
/* Opens, locates and closes. The segment borrows `path`. */
int map_output_find(const char *path, uint32_t map_seed, uint32_t partition,
                    struct segment *segment, struct err *err);
