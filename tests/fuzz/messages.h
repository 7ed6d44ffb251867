/* Protobuf messages made from an input field by field, so that each is well formed and the
 * mutator's work goes into their meaning. */
#pragma once

#include "base/message.h"
#include "tests/fuzz/fuzz.h"

/* Gives fields values that mean something in the state at hand. Either member may be NULL. */
struct chooser {
    /* NULL leaves the field to be a piece of the input. */
    const char *(*text)(struct slice *input, const char *field);
    /* For a number that was drawn as `small`, which is below 10. */
    uint64_t (*number)(uint64_t small, const char *field);
};

/* Numbers are small, or at the edge of a type. */
void *draw_message(struct slice *input, const ProtobufCMessageDescriptor *descriptor,
                   struct chooser chooser) NEVER_NULL;
/* Bytes that make varied messages, for a seed. */
struct slice varied_choices(unsigned variant, size_t size);
