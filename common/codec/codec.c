#include "codec/codec.h"

#include <strings.h>

#include "base/class_search.h"

static const struct codec *const codecs[] = {
    &codec_lz4, &codec_zstd, &codec_gzip, &codec_deflate, &codec_bzip2, &codec_snappy,
};

const struct codec *codec_by_name(const char *name, struct err *err)
{
    struct class_search search = { .typed = name };
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (class_search_try(&search, codecs[i]->name, codecs[i]->hadoop_class))
            return codecs[i];
    if (class_search_try(&search, NULL, "DeflateCodec")) /* Hadoop has two names for it */
        return &codec_deflate;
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

const struct codec *codec_by_suffix(const char *path)
{
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT_OF(codecs); i++)
        if (strcasecmp(suffix, codecs[i]->suffix) == 0)
            return codecs[i];
    return NULL;
}
