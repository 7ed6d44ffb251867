#include "codec/codec.h"

#include "base/class_search.h"

static const struct codec *const codecs[] = { &codec_lz4, &codec_zstd };

const struct codec *codec_by_name(const char *name, struct err *err)
{
    struct class_search search = { .typed = name };
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (class_search_try(&search, codecs[i]->name, codecs[i]->hadoop_class))
            return codecs[i];
    class_search_fail(&search, "codec", err);
    return NULL;
}

const struct codec *codec_by_wire_id(uint8_t wire_id)
{
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (codecs[i]->wire_id == wire_id)
            return codecs[i];
    return NULL;
}
