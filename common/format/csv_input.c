/* Rows of CSV, as RFC 4180 has them: a line break inside quotes ends nothing.
 *
 * A reader that starts in the middle of a file cannot see whether it is inside quotes. It follows
 * both guesses until one breaks a rule of quoting, which the wrong one does at the first telling
 * quote, after the field limit, or at worst at the end of the file. Bad quoting can mislead it, so
 * the range before makes the same guess and fails unless its own rows end just there. */
#include <inttypes.h>

#include "base/scan.h"
#include "base/text.h"
#include "format/text_input.h"

#define MARKS "\n\""

struct quoting {
    bool inside;
    uint64_t opened; /* where the latest quoted field began */
};

struct csv_reader {
    struct window window; /* its history is one byte */
    const struct settings *settings;
    char separator;
    uint64_t field_limit;
    uint64_t first_row; /* of the file */
    uint64_t handover;  /* the next range's first row */
    struct quoting quoting;
    size_t scanned; /* bytes of the unfinished row that `quoting` has seen */
};

enum fault {
    FAULT_NONE,
    FAULT_STRAY_QUOTE,
    FAULT_TEXT_AFTER_QUOTE,
    FAULT_LONG_FIELD,
    FAULT_UNCLOSED
};

static bool borders_field(const struct csv_reader *csv, char byte)
{
    return byte == csv->separator || byte == '\n' || byte == '"';
}

/* Moves `quoting` over the quote or line feed at index `at` of the window. */
static inline enum fault pass_mark(const struct csv_reader *csv, struct quoting *quoting, size_t at)
{
    struct slice rest = csv->window.rest;
    const char *mark = rest.data + at;
    uint64_t position = window_position(&csv->window) + at;
    if (quoting->inside && position - quoting->opened > csv->field_limit)
        return FAULT_LONG_FIELD;
    if (*mark == '\n')
        return FAULT_NONE;
    quoting->inside = !quoting->inside;
    if (!quoting->inside)
        return at + 1 == rest.size || borders_field(csv, mark[1]) ||
                       (at + 2 < rest.size && mark[1] == '\r' && mark[2] == '\n')
                   ? FAULT_NONE
                   : FAULT_TEXT_AFTER_QUOTE;
    char before = position == csv->first_row ? '\n' : mark[-1];
    if (before != '"')
        quoting->opened = position;
    return borders_field(csv, before) ? FAULT_NONE : FAULT_STRAY_QUOTE;
}

/* A quote is judged by what follows it, which may be CR LF, so the last two bytes wait. */
static size_t scannable(const struct window *window)
{
    return window->rest.size - (window->at_end_of_file ? 0 : min_u64(window->rest.size, 2));
}

static int refuse(const struct csv_reader *csv, enum fault fault, struct err *err)
{
    static const char *const reasons[] = {
        [FAULT_STRAY_QUOTE] = "a quote stands inside a field that is not quoted",
        [FAULT_TEXT_AFTER_QUOTE] = "the field goes on after its closing quote",
        [FAULT_LONG_FIELD] = "a quote is not closed within weft.csv.field.limit bytes",
        [FAULT_UNCLOSED] = "a quote is never closed",
    };
    return err_set(err, ERR_INVALID,
                   "byte %" PRIu64
                   ": %s; check --separator and the line ends, quote the whole field and double "
                   "the quotes in it, or read quotes as plain text (--no-quotes)",
                   csv->quoting.opened, reasons[fault]);
}

/* `before` is the row up to a quote that may not stand there. */
static int refuse_stray_quote(const struct csv_reader *csv, struct slice before, struct err *err)
{
    const char *end = before.data + before.size, *cause;
    if (before.size == strlen(UTF8_BOM) && slice_starts_with(before, UTF8_BOM))
        cause =
            "a byte order mark stands before a quote; give the files that were joined as they are";
    else if (before.size >= 2 && end[-1] == ' ' && end[-2] == csv->separator)
        cause =
            "a space stands between the separator and a quote; remove the spaces after separators";
    else
        return refuse(csv, FAULT_STRAY_QUOTE, err);
    return err_set(err, ERR_INVALID, "byte %" PRIu64 ": %s", csv->quoting.opened, cause);
}

/* Takes the whole rows that the window holds, up to the handover. */
static ssize_t take_buffered(struct csv_reader *csv, struct input_record *rows, size_t capacity,
                             struct err *err)
{
    struct window *window = &csv->window;
    const char *data = window->rest.data;
    uint64_t offset = window_position(window);
    size_t size = scannable(window), count = 0, start = 0, scanned = size;
    for (size_t block = csv->scanned; block < size; block += SCAN_WIDTH) {
        for (uint64_t marks = scan_match(data + block, size - block, MARKS); marks;
             marks &= marks - 1) {
            size_t at = block + (size_t)__builtin_ctzll(marks);
            enum fault fault = pass_mark(csv, &csv->quoting, at);
            if (UNLIKELY(fault))
                return fault == FAULT_STRAY_QUOTE
                           ? refuse_stray_quote(csv, (struct slice){ data + start, at - start },
                                                err)
                           : refuse(csv, fault, err);
            if (data[at] != '\n' || csv->quoting.inside)
                continue;
            struct slice row = { data + start, at - start - (at > start && data[at - 1] == '\r') };
            rows[count++] = (struct input_record){ SLICE_EMPTY, row, offset + start };
            start = at + 1;
            if (count == capacity || offset + start >= csv->handover) {
                scanned = start;
                goto full;
            }
        }
    }
    if (!count && window->at_end_of_file && size) {
        if (csv->quoting.inside)
            return refuse(csv, FAULT_UNCLOSED, err);
        rows[count++] = (struct input_record){ SLICE_EMPTY, window->rest, offset };
        start = size;
    }
full:
    csv->scanned = scanned - start;
    window_advance(window, start);
    return (ssize_t)count;
}

static ssize_t take_unchecked(struct csv_reader *csv, struct input_record *rows, size_t capacity,
                              struct err *err)
{
    struct window *window = &csv->window;
    ssize_t count = 0;
    while (window_position(window) < csv->handover &&
           (count = take_buffered(csv, rows, capacity, err)) == 0 && !window->at_end_of_file)
        if (window_fill(window, err) < 0)
            return -1;
    return count;
}

static int start_at_row(struct csv_reader *csv, uint64_t offset, struct err *err)
{
    struct window *window = &csv->window;
    csv->quoting = (struct quoting){ 0 };
    csv->scanned = 0;
    uint64_t back = offset != 0; /* for the history */
    if (text_open(window, offset - back, csv->settings, err) < 0 ||
        window_need(window, strlen(UTF8_BOM), err) < 0 ||
        (!offset && text_refuse_cr_line_ends(window, csv->settings, err) < 0))
        return -1;
    if (!offset && slice_starts_with(window->rest, UTF8_BOM))
        back = csv->first_row = strlen(UTF8_BOM);
    window_advance(window, min_u64(back, window->rest.size));
    return 0;
}

/* What a misled range finds wrong may be sound, so the message comes from the file's start. */
static int refuse_first_fault(struct csv_reader *csv, struct err *err)
{
    struct input_record rows[64];
    csv->handover = UINT64_MAX;
    ssize_t count = start_at_row(csv, 0, err) < 0 ? -1 : 1;
    while (count > 0)
        count = take_unchecked(csv, rows, COUNT_OF(rows), err);
    return count < 0 ? -1 : err_set(err, ERR_IO, "the file changed while it was being read");
}

static ssize_t take_rows(struct window *window, struct input_record *rows, size_t capacity,
                         struct err *err)
{
    struct csv_reader *csv = CONTAINER_OF(window, struct csv_reader, window);
    ssize_t count = take_unchecked(csv, rows, capacity, err);
    bool misled = count < 0 ? window->range->start && err->kind == ERR_INVALID
                            : window_position(window) > csv->handover;
    return misled ? refuse_first_fault(csv, err) : count;
}

struct guess {
    struct quoting quoting;
    bool wrong;
    uint64_t next_row; /* 0 until a row has ended */
};

/* The guess that alone is left, once it knows where the next row starts; otherwise NULL. */
static const struct guess *follow_guesses(struct csv_reader *csv, struct guess guesses[2])
{
    struct window *window = &csv->window;
    size_t size = scannable(window);
    for (size_t block = 0; block < size; block += SCAN_WIDTH) {
        for (uint64_t marks = scan_match(window->rest.data + block, size - block, MARKS); marks;
             marks &= marks - 1) {
            size_t at = block + (size_t)__builtin_ctzll(marks);
            for (struct guess *guess = guesses; guess < guesses + 2; guess++) {
                guess->wrong |= pass_mark(csv, &guess->quoting, at) != FAULT_NONE;
                if (!guess->next_row && window->rest.data[at] == '\n' && !guess->quoting.inside)
                    guess->next_row = window_position(window) + at + 1;
            }
            const struct guess *left = &guesses[guesses[0].wrong];
            if ((guesses[0].wrong || guesses[1].wrong) && (left->next_row || left->wrong))
                return left;
        }
    }
    window_advance(window, size);
    return NULL;
}

/* Sets `*row` to the offset of the first row that begins after `border`, or of the file's end. */
static int find_row_after(struct csv_reader *csv, uint64_t border, uint64_t *row, struct err *err)
{
    struct window *window = &csv->window;
    /* A border inside a byte order mark would make the quote after that look stray. */
    if (start_at_row(csv, border <= strlen(UTF8_BOM) ? 0 : border, err) < 0)
        return -1;
    window_advance(window,
                   min_u64(border - min_u64(border, window_position(window)), window->rest.size));
    struct guess guesses[2] = { { .quoting = { false, border } }, { .quoting = { true, border } } };
    const struct guess *right;
    while (!(right = follow_guesses(csv, guesses)) && !window->at_end_of_file)
        if (window_fill(window, err) < 0)
            return -1;
    if (!right)
        right = &guesses[guesses[0].quoting.inside];
    *row = right->next_row ? right->next_row : window->range->file->size;
    return right->wrong ? refuse_first_fault(csv, err) : 0;
}

static struct record_reader *open_csv(const Pb__FileRange *range, const struct settings *settings,
                                      struct err *err)
{
    struct csv_reader *csv = window_new(sizeof *csv, range, settings, take_rows);
    csv->window.reader.key_type = WRITABLE_LONG;
    csv->window.reader.key_is_offset = true;
    csv->window.history = 1;
    csv->settings = settings;
    csv->separator = *settings_text(settings, SETTING_CSV_SEPARATOR);
    csv->field_limit = (uint64_t)settings_integer(settings, SETTING_CSV_FIELD_LIMIT);
    csv->handover = UINT64_MAX;
    uint64_t first = 0, end = range->start + range->length;
    bool failed = (range->start && find_row_after(csv, range->start, &first, err) < 0) ||
                  (end < range->file->size && find_row_after(csv, end, &csv->handover, err) < 0);
    return window_reader(&csv->window, failed ? -1 : start_at_row(csv, first, err));
}

static enum cutting csv_cutting(const char *path, const struct settings *settings)
{
    (void)settings;
    return codec_by_suffix(path) ? CUT_NOWHERE : CUT_ANYWHERE;
}

static int check_csv(const struct settings *settings, struct err *err)
{
    const char *separator = settings_text(settings, SETTING_CSV_SEPARATOR);
    if (strlen(separator) == 1 && !strchr("\"\r\n", *separator))
        return 0;
    return err_set(err, ERR_INVALID, "%s is '%s' but must be one byte, and no quote or line end",
                   setting_name(SETTING_CSV_SEPARATOR), separator);
}

const struct input_format input_format_csv = {
    .name = "csv",
    .open = open_csv,
    .cutting = csv_cutting,
    .check = check_csv,
};
