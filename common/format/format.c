#include "format/format.h"

#include "base/class_search.h"

static const struct input_format *const input_formats[] = {
    &input_format_text,     &input_format_key_value,
    &input_format_nline,    &input_format_combined,
    &input_format_fixed,    &input_format_xml,
    &input_format_sequence, &input_format_sequence_as_text,
    &input_format_auto,     &input_format_csv,
};
static const struct output_format *const output_formats[] = {
    &output_format_text, &output_format_sequence,   &output_format_null,
    &output_format_raw,  &output_format_step_lines, &output_format_checked_lines,
};

const struct input_format *input_format_find(const struct settings *settings, struct err *err)
{
    struct class_search search = { .typed = settings_text(settings, SETTING_INPUT_FORMAT) };
    for (size_t i = 0; i < COUNT_OF(input_formats); i++) {
        const struct input_format *format = input_formats[i];
        if (class_search_try(&search, format->name, format->hadoop_class))
            return format->check && format->check(settings, err) < 0 ? NULL : format;
    }
    class_search_fail(&search, "input format", err);
    return NULL;
}

const struct output_format *output_format_find(const struct settings *settings, struct err *err)
{
    struct class_search search = { .typed = settings_text(settings, SETTING_OUTPUT_FORMAT) };
    for (size_t i = 0; i < COUNT_OF(output_formats); i++)
        if (class_search_try(&search, output_formats[i]->name, output_formats[i]->hadoop_class))
            return output_formats[i];
    class_search_fail(&search, "output format", err);
    return NULL;
}

static int find_codec(const struct settings *settings, enum setting_id wanted, enum setting_id name,
                      const struct codec **codec, struct err *err)
{
    *codec = NULL;
    if (!settings_flag(settings, wanted))
        return 0;
    *codec = codec_by_name(settings_text(settings, name), err);
    return *codec ? 0 : err_wrap(err, "%s", setting_name(name));
}

int output_codec_find(const struct settings *settings, const struct codec **codec, struct err *err)
{
    return find_codec(settings, SETTING_OUTPUT_COMPRESS, SETTING_OUTPUT_CODEC, codec, err);
}

int map_output_codec_find(const struct settings *settings, const struct codec **codec,
                          struct err *err)
{
    return find_codec(settings, SETTING_MAP_OUTPUT_COMPRESS, SETTING_MAP_OUTPUT_CODEC, codec, err);
}

int formats_check(const struct settings *settings, struct err *err)
{
    const struct codec *codec;
    if (!input_format_find(settings, err) || !output_format_find(settings, err) ||
        output_codec_find(settings, &codec, err) < 0)
        return -1;
    return map_output_codec_find(settings, &codec, err);
}
