/* Compares the starts of a job's files, to refuse those that were saved in different ways. */
#pragma once

#include "table.h"

/* An open table, and the INPUTs that it reads. */
struct table_source {
    struct table *table;
    const struct table_columns *keys; /* as many for each source */
    uint32_t first_input, inputs;
    bool keys_are_named; /* rather than numbered, which shows that the header is one */
};

/* For configure, with one source or the two of a join. It reads at submission alone, and only if
 * there are several files. */
void table_survey(struct weft_task *task, const struct table_source *sources, size_t count);
