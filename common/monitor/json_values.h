/* Values for JSON. Each returns a new reference. Bytes that are not printable UTF-8 become \xNN. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/slice.h"

/* Any bytes as a string. Keeps line breaks, which JSON can carry. */
json_t *bytes_json(struct slice bytes);
json_t *text_json(const char *text); /* null for NULL */
json_t *number_json(bool is_set, uint64_t number);
json_t *share_json(double share); /* kept within 0 and 1 */
