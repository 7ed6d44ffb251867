#include "monitor/json_values.h"

#include "base/job_status.h"
#include "base/text.h"

json_t *bytes_json(struct slice bytes)
{
    struct buf text = { 0 };
    text_append_lines(&text, bytes, "");
    json_t *string = json_string(buf_text(&text));
    buf_free(&text);
    return string;
}

json_t *text_json(const char *text)
{
    return text ? bytes_json(slice_of(text)) : json_null();
}

json_t *number_json(bool is_set, uint64_t number)
{
    return is_set ? json_integer((json_int_t)number) : json_null();
}

json_t *share_json(double share)
{
    return json_real(share_within_one(share));
}
