#include "engine/spills.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/map_output.h"
#include "engine/sorted_batch.h"

/* Gives the sorted records of a partition, which stay readable until it is asked again. */
struct partition_source {
    struct record_stream *(*read)(struct partition_source *source, uint32_t partition,
                                  struct err *err);
};

static int write_file(struct spills *spills, struct partition_source *source, bool combine,
                      struct segment *file, struct err *err)
{
    struct spill_config *config = &spills->config;
    char *path = xasprintf("%s.spill-%u", config->path, spills->files_made++);
    struct map_output_writer writer;
    struct combine_counts counts = { 0 };
    map_output_create(&writer, path, config->seed, config->partitioning.count, config->codec);
    int rc = 0;
    for (uint32_t partition = 0; rc == 0 && partition < config->partitioning.count; partition++) {
        struct record_stream *in = source->read(source, partition, err);
        map_output_begin_partition(&writer);
        if (!in)
            rc = -1;
        else if (combine && config->combiner)
            rc = combine_stream(config->combiner, in, &writer.segments, &counts, err);
        else
            rc = segment_add_stream(&writer.segments, in, err);
        map_output_end_partition(&writer);
    }
    if (map_output_close(&writer, rc == 0, err) < 0)
        rc = -1;
    if (rc != 0)
        free(path);
    if (rc == COMBINE_OUT_OF_ORDER) {
        /* A combiner may run any number of times, so never running this one is right. */
        config->combiner = NULL;
        return write_file(spills, source, false, file, err);
    }
    if (rc < 0)
        return -1;
    *file = writer.whole;
    spills->digest = writer.digest;
    spills->counters.values[COUNTER_SPILLED_RECORDS] += (int64_t)writer.segments.records;
    spills->counters.values[COUNTER_COMBINE_INPUT_RECORDS] += (int64_t)counts.in;
    spills->counters.values[COUNTER_COMBINE_OUTPUT_RECORDS] += (int64_t)counts.out;
    return 0;
}

struct batch_source {
    struct partition_source source;
    struct sorted_batch sorted;
};

static struct record_stream *read_batch(struct partition_source *source, uint32_t partition,
                                        struct err *err)
{
    (void)err;
    return sorted_batch_read(&CONTAINER_OF(source, struct batch_source, source)->sorted, partition);
}

int spills_add_batch(struct spills *spills, const struct ring *ring, struct ring_batch batch,
                     struct err *err)
{
    struct batch_source source = { .source.read = read_batch };
    sorted_batch_init(&source.sorted, ring, batch, &spills->config.partitioning);
    struct segment file;
    int rc = write_file(spills, &source.source, !batch.folded, &file, err);
    sorted_batch_free(&source.sorted);
    if (rc < 0)
        return -1;
    if (batch.folded) {
        spills->counters.values[COUNTER_COMBINE_INPUT_RECORDS] += (int64_t)batch.count;
        spills->counters.values[COUNTER_COMBINE_OUTPUT_RECORDS] += (int64_t)batch.count;
    }
    vec_push(&spills->files, file);
    spills->counters.values[COUNTER_SPILLS]++;
    return 0;
}

int spills_add_record(struct spills *spills, struct slice key, struct slice value, struct err *err)
{
    struct ring *alone = ring_new(ring_record_size(key, value));
    ring_add(alone, partition_before_sorting(&spills->config.partitioning, key, value), key, value);
    int rc = spills_add_batch(spills, alone, ring_take_batch(alone), err);
    ring_free(alone);
    return rc;
}

struct merge_source {
    struct partition_source source;
    const struct segment *files;
    size_t count;
    uint32_t seed;
    struct merger *merger;
};

static struct record_stream *read_merged(struct partition_source *source, uint32_t partition,
                                         struct err *err)
{
    struct merge_source *merge = CONTAINER_OF(source, struct merge_source, source);
    struct segment *segments = xcalloc(merge->count, sizeof *segments);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < merge->count; i++) {
        rc = map_output_find(merge->files[i].path, merge->seed, partition, &segments[i], err);
        segments[i].origin = (uint32_t)i;
    }
    merger_close(merge->merger);
    merge->merger = rc == 0 ? merger_open(segments, merge->count) : NULL;
    free(segments);
    return merge->merger ? merger_stream(merge->merger) : NULL;
}

static void remove_files(struct spills *spills, size_t first, size_t count)
{
    for (size_t i = first; i < first + count; i++) {
        (void)unlink(spills->files.items[i].path);
        free((char *)spills->files.items[i].path);
    }
}

/* Neighbours are merged in place, which keeps the values of a key in input order. */
static int merge_files(struct spills *spills, struct merge_pass pass, bool combine, struct err *err)
{
    struct merge_source source = {
        { read_merged }, spills->files.items + pass.first, pass.count, spills->config.seed, NULL
    };
    struct segment file;
    int rc = write_file(spills, &source.source, combine, &file, err);
    merger_close(source.merger);
    if (rc < 0)
        return -1;
    remove_files(spills, pass.first, pass.count);
    vec_remove(&spills->files, pass.first + 1, pass.count - 1);
    spills->files.items[pass.first] = file;
    spills->counters.values[COUNTER_MAP_MERGE_PASSES]++;
    spills->counters.values[COUNTER_MERGE_COMBINES] += combine && spills->config.combiner;
    return 0;
}

int spills_merge(struct spills *spills, struct err *err)
{
    bool combine = spills->files.count >= spills->config.combine_min_spills;
    while (spills->files.count > 1) {
        struct merge_pass pass =
            merge_next_pass(spills->files.items, spills->files.count, spills->config.merge_limits);
        bool last = pass.count == 0;
        pass.count = last ? spills->files.count : pass.count;
        if (merge_files(spills, pass, combine && last, err) < 0)
            return -1;
    }
    struct segment file = spills->files.items[0];
    if (rename(file.path, spills->config.path) < 0)
        return err_sys(err, errno, "rename %s", file.path);
    spills->counters.values[COUNTER_MAP_OUTPUT_MATERIALIZED_BYTES] += (int64_t)file.size;
    free((char *)file.path);
    spills->files.count = 0;
    return 0;
}

void spills_free(struct spills *spills)
{
    remove_files(spills, 0, spills->files.count);
    vec_free(&spills->files);
    counters_free(&spills->counters);
}
