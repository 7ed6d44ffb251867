/* The map output on a container's own worker. With many reducers each takes a few bytes from every
 * file, and opening it would cost more than reading those, so such files stay open for the next
 * reducer. For one thread at a time. Zeroed, it holds nothing. */
#pragma once

#include "base/vec.h"
#include "engine/map_output.h"
#include "worker/container.h"

struct local_output {
    struct map_output_file file; /* without a path while closed */
    uint32_t attempt;
};

struct local_outputs {
    VEC(struct local_output) by_map;
    size_t open_count, most_open;
};

/* The result is valid until local_outputs_release(), which must come before the next call. */
const struct map_output_file *local_outputs_open(struct local_outputs *outputs,
                                                 const struct container_context *context,
                                                 struct attempt_id map, struct err *err);
/* With `keep`, the file stays open if there are descriptors to spare. */
void local_outputs_release(struct local_outputs *outputs, uint32_t map, bool keep);
