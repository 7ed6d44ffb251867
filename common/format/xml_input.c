/* The text from a begin mark through the next end mark is a key, with an empty value. The marks are
 * plain text: no XML is parsed. A range owns the records that begin at start <= p < end. */
#include <inttypes.h>
#include <strings.h>

#include "format/text_input.h"

#define FIRST_LOOK_BACK (4 * KIB)
#define SLOW_MATCH "stream.recordreader.slowmatch"

struct xml_reader {
    struct window window;
    struct slice begin, end;
};

static ssize_t take_element(struct window *window, struct input_record *records, size_t capacity,
                            struct err *err)
{
    (void)capacity;
    struct xml_reader *xml = CONTAINER_OF(window, struct xml_reader, window);
    for (;;) {
        int found = window_skip_to(window, xml->begin, window->end, err);
        if (found <= 0)
            return found;
        uint64_t offset = window_position(window);
        size_t end_at;
        found = window_find(window, xml->end, xml->begin.size, &end_at, err);
        if (found < 0)
            return -1;
        if (!found)
            return err_set(err, ERR_INVALID,
                           "no %s follows the %s at byte %" PRIu64
                           ": the file is cut short, or %s is wrong",
                           xml->end.data, xml->begin.data, offset, setting_name(SETTING_XML_END));
        struct slice element = window_advance(window, end_at + xml->end.size);
        *records = (struct input_record){ element, SLICE_EMPTY, offset };
        if (offset >= window->range->start)
            return 1;
    }
}

/* A begin mark may lie inside a record, but after an end mark no record is open. So reading starts
 * at an end mark before the range. A record open for longer than the limit fails its own range. */
static int open_between_records(struct xml_reader *xml, const struct settings *settings,
                                struct err *err)
{
    struct window *window = &xml->window;
    uint64_t start = window->range->start;
    for (uint64_t back = FIRST_LOOK_BACK; back < start; back *= 4) {
        if (text_open(window, start - back, settings, err) < 0)
            return -1;
        if (back > 2 * window->record_limit)
            return 0;
        int found = window_skip_to(window, xml->end, start, err);
        if (found)
            return found;
    }
    return text_open(window, 0, settings, err);
}

static struct record_reader *open_xml(const Pb__FileRange *range, const struct settings *settings,
                                      struct err *err)
{
    struct xml_reader *xml = window_new(sizeof *xml, range, settings, take_element);
    xml->begin = slice_of(settings_text(settings, SETTING_XML_BEGIN));
    xml->end = slice_of(settings_text(settings, SETTING_XML_END));
    return window_reader(&xml->window, open_between_records(xml, settings, err));
}

/* If marks can overlap, what looks like an end mark from the middle of a file may be none. */
static enum cutting xml_cutting(const char *path, const struct settings *settings)
{
    struct slice begin = slice_of(settings_text(settings, SETTING_XML_BEGIN));
    struct slice end = slice_of(settings_text(settings, SETTING_XML_END));
    bool overlap = mark_can_begin_inside(begin, end) || mark_can_begin_inside(end, begin) ||
                   mark_can_begin_inside(end, end) ||
                   memcmp(begin.data, end.data, min_u64(begin.size, end.size)) == 0;
    return overlap || codec_by_suffix(path) ? CUT_NOWHERE : CUT_ANYWHERE;
}

static int check_xml(const struct settings *settings, struct err *err)
{
    const char *begin = settings_text(settings, SETTING_XML_BEGIN);
    const char *end = settings_text(settings, SETTING_XML_END);
    if (!begin || !*begin || !end || !*end)
        return err_set(err, ERR_INVALID, "XML input needs both marks: set %s and %s",
                       setting_name(SETTING_XML_BEGIN), setting_name(SETTING_XML_END));
    const char *slow_match = settings_find(settings, SLOW_MATCH);
    if (slow_match && strcasecmp(slow_match, "true") == 0)
        return err_set(err, ERR_INVALID,
                       "weft matches XML marks as plain text, also inside CDATA; leave out %s",
                       SLOW_MATCH);
    return 0;
}

const struct input_format input_format_xml = {
    .name = "xml",
    .hadoop_class = "StreamXmlRecordReader",
    .open = open_xml,
    .cutting = xml_cutting,
    .check = check_xml,
};
