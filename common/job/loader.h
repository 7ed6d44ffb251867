/* Finds a native job, built in or in a shared object. */
#pragma once

#include <weft/job.h>

#include "base/err.h"

bool job_is_shared_object(const char *name);
/* A shared object stays loaded. Returns NULL for an unknown name, or another version of the API.
 */
const struct weft_job *job_load(const char *name, const char *shown_name, struct err *err);
const struct weft_job *const *job_built_ins(size_t *count);
