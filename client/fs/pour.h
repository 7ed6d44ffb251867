/* Moving the bytes of one file. Failures are reported here. */
#pragma once

#include "client/fs/items.h"

/* Standard input, as a file of unknown size. */
struct fs_item fs_standard_input(void);
/* Closing it does nothing. */
struct byte_sink *fs_standard_output(void);

/* Returns NULL for a directory too. */
struct byte_source *fs_open(struct fs_shell *shell, const struct fs_item *file, uint64_t offset);

struct pouring {
    struct byte_sink *sink;
    const char *sink_name;
    uint64_t limit;  /* for each source; 0 for none */
    uint64_t poured; /* in all */
};

/* Closes `source`, which may be NULL after a failure to open it. Fails when interrupted. */
bool fs_pour(struct fs_shell *shell, struct byte_source *source, const char *source_name,
             struct pouring *into);
bool fs_put_bytes(struct fs_shell *shell, struct slice bytes, struct pouring *into);
/* Closes the sink, and returns whether it was kept. */
bool fs_finish(struct fs_shell *shell, const struct pouring *into, bool keep);
