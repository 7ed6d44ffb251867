/* Protobuf messages made from an input field by field, so that each is well formed and the
 * mutator's work goes into their meaning. */
#pragma once

#include "base/message.h"
#include "tests/fuzz/fuzz.h"

/* Chooses a field's text. Some are paths or addresses, which must stay in fuzz_path(). */
typedef const char *draw_text_fn(struct slice *input, const char *field);

/* Numbers are small, or at the edge of a type. With a NULL `text`, texts are pieces of `input`. */
void *draw_message(struct slice *input, const ProtobufCMessageDescriptor *descriptor,
                   draw_text_fn *text) NEVER_NULL;
/* Bytes that make varied messages, for a seed. */
struct slice varied_choices(unsigned variant, size_t size);
