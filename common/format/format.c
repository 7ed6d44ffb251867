#include "format/format.h"

#include "base/class_search.h"

static const struct input_format *const input_formats[] = { &input_format_text };
static const struct output_format *const output_formats[] = { &output_format_text };

const struct input_format *input_format_find(const struct settings *settings, struct err *err)
{
    struct class_search search = { .typed = settings_text(settings, SETTING_INPUT_FORMAT) };
    for (size_t i = 0; i < COUNT_OF(input_formats); i++)
        if (class_search_try(&search, input_formats[i]->name, input_formats[i]->hadoop_class))
            return input_formats[i];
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
