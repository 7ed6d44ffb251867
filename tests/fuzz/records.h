/* Input files for the targets of formats and codecs. */
#pragma once

#include "format/format.h"
#include "tests/fuzz/fuzz.h"

#define CUTS 3

/* The borders of CUTS + 1 ranges, each to be taken modulo the size of a file. */
struct cuts {
    size_t at[CUTS];
};

/* Three cuts near the start, as a seed's choices. */
#define SOME_CUTS "050>1@"
struct cuts draw_cuts(struct slice *input);
/* Fills in the borders of the ranges that are not empty, from 0 to `size`. Returns their count. */
size_t cuts_to_borders(struct cuts cuts, size_t size, size_t borders[CUTS + 2]);

Pb__InputFile *input_file_of(const char *name, struct slice bytes) NEVER_NULL;
void add_option(Pb__JobSpec *spec, char *name, char *value);

/* A file's records, as append_record() lists them. `data` is NULL if the file was refused. */
struct slice read_whole(Pb__InputFile *file);
/* The same, in ranges if the format can cut the file. Both go by `fuzz_settings`. */
struct slice read_cut(Pb__InputFile *file, struct cuts cuts);
void append_record(struct buf *out, struct slice key, struct slice value);

static inline bool same_outcome(struct slice a, struct slice b)
{
    return a.data && b.data ? slice_equal(a, b) : a.data == b.data;
}

/* Encodes each range as a stream of its own. */
struct slice encode_in_pieces(const struct codec *codec, struct slice raw, struct cuts cuts);
