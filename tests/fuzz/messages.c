#include "tests/fuzz/messages.h"

#include <math.h>

#define MOST_REPEATS 3

static uint64_t draw_number(struct slice *input, const char *field, struct chooser chooser)
{
    static const uint64_t edges[] = { 100,       1000,       1024,       UINT16_MAX,
                                      INT32_MAX, 1U << 31,   UINT32_MAX, 1ULL << 32,
                                      INT64_MAX, 1ULL << 63, UINT64_MAX };
    unsigned choice = draw_below(input, 64);
    if (choice >= 64 - COUNT_OF(edges))
        return edges[63 - choice];
    return chooser.number && choice < 40 ? chooser.number(choice % 10, field) : choice % 10;
}

static const char *draw_string(struct slice *input, const char *field, struct chooser chooser)
{
    const char *chosen = chooser.text ? chooser.text(input, field) : NULL;
    return chosen ? chosen : arena_copy(&fuzz_arena, draw_piece(input));
}

/* Stores one value of the field's type, and returns its size. */
static size_t draw_value(struct slice *input, const ProtobufCFieldDescriptor *field,
                         struct chooser chooser, void *into)
{
    static const float reals[] = { 0, 0.5F, 1, -1, 1e30F, INFINITY, NAN };
#define STORE(type, value) (*(type *)into = (type)(value), sizeof(type))
    switch (field->type) {
    case PROTOBUF_C_TYPE_MESSAGE:
        return STORE(void *, draw_message(input, field->descriptor, chooser));
    case PROTOBUF_C_TYPE_STRING:
        return STORE(char *, draw_string(input, field->name, chooser));
    case PROTOBUF_C_TYPE_BYTES:
        *(ProtobufCBinaryData *)into = field_of_slice(draw_piece(input));
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_BOOL:
        return STORE(protobuf_c_boolean, draw_below(input, 2));
    case PROTOBUF_C_TYPE_FLOAT:
        return STORE(float, DRAW_FROM(input, reals));
    case PROTOBUF_C_TYPE_DOUBLE:
        return STORE(double, DRAW_FROM(input, reals));
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_SFIXED64:
        return STORE(uint64_t, draw_number(input, field->name, chooser));
    default: /* an enum too: nothing keeps one within its values */
        return STORE(uint32_t, draw_number(input, field->name, chooser));
    }
#undef STORE
}

static void draw_field(struct slice *input, const ProtobufCFieldDescriptor *field,
                       struct chooser chooser, char *message)
{
    void *member = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = *(size_t *)quantifier = draw_below(input, MOST_REPEATS + 1);
        char *item = *(char **)member =
            (char *)arena_array(&fuzz_arena, ProtobufCBinaryData, count);
        while (count--)
            item += draw_value(input, field, chooser, item);
    } else if (field->label == PROTOBUF_C_LABEL_REQUIRED || draw_below(input, 2)) {
        draw_value(input, field, chooser, member);
        if (field->quantifier_offset)
            *(uint32_t *)quantifier = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ? field->id : 1;
    }
}

void *draw_message(struct slice *input, const ProtobufCMessageDescriptor *descriptor,
                   struct chooser chooser)
{
    char *message = message_new(&fuzz_arena, descriptor);
    for (size_t i = 0; i < descriptor->n_fields; i++)
        draw_field(input, &descriptor->fields[i], chooser, message);
    return message;
}

struct slice varied_choices(unsigned variant, size_t size)
{
    char *choices = arena_alloc(&fuzz_arena, size);
    for (size_t i = 0; i < size; i++)
        choices[i] = "00011123"[rand_r(&variant) % 8];
    return (struct slice){ choices, size };
}
