/* `LC_ALL=C grep -P`. */
#define PCRE2_CODE_UNIT_WIDTH 8

#include <ctype.h>
#include <pcre2.h>
#include <weft/job.h>

#define FIRST_STACK_BYTES (32 << 10)
#define MOST_STACK_BYTES (64 << 20)

static const struct weft_option options[] = {
    { "-e, --pattern", "PATTERN", "a PCRE2 pattern; may be repeated. Default: the first operand" },
    { "-F, --fixed-strings", NULL, "the patterns are plain text" },
    { "-i, --ignore-case", NULL, "a-z and A-Z match each other" },
    { "-v, --invert-match", NULL, "write the lines that do not match" },
    { "-o, --only-matching", NULL, "write each match on a line of its own" },
    { 0 },
};

struct pattern {
    pcre2_code *code;
    bool is_machine_code;
};

/* It lasts until configure runs again. */
static struct search {
    struct weft_buffer list; /* of struct pattern */
    struct pattern any;      /* all of them as one, if that may search many lines at once */
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    pcre2_match_data *found;
    bool invert;
} search;

static size_t pattern_count(void)
{
    return search.list.size / sizeof(struct pattern);
}

static const struct pattern *pattern_at(size_t index)
{
    return (const struct pattern *)search.list.data + index;
}

static int run_pattern(const struct pattern *pattern, struct weft_bytes text, size_t from)
{
    return (pattern->is_machine_code ? pcre2_jit_match : pcre2_match)(
        pattern->code, (PCRE2_SPTR)text.data, text.size, from, 0, search.found, search.context);
}

static bool matches(struct weft_task *task, const struct pattern *pattern, struct weft_bytes line,
                    size_t from)
{
    int result = run_pattern(pattern, line, from);
    if (result < PCRE2_ERROR_NOMATCH) {
        PCRE2_UCHAR cause[128];
        (void)pcre2_get_error_message(result, cause, sizeof cause);
        weft_reject(task,
                    "cannot tell whether this line matches (%s); make the pattern backtrack less",
                    (const char *)cause);
    }
    return result >= 0;
}

static void map_lines(struct weft_task *task, const struct weft_record *record)
{
    bool matched = false;
    for (size_t i = 0; i < pattern_count() && !matched; i++)
        matched = matches(task, pattern_at(i), record->value, 0);
    if (matched != search.invert)
        weft_emit(task, record->value, WEFT_EMPTY);
}

/* Of the patterns' next matches, takes the one that starts first, and of those the longest. */
static void map_matches(struct weft_task *task, const struct weft_record *record)
{
    const PCRE2_SIZE *found = pcre2_get_ovector_pointer(search.found);
    struct weft_bytes line = record->value;
    for (size_t from = 0; from < line.size;) {
        size_t start = line.size, end = line.size;
        for (size_t i = 0; i < pattern_count(); i++) {
            if (matches(task, pattern_at(i), line, from) &&
                (found[0] < start || (found[0] == start && found[1] > end))) {
                start = found[0];
                end = found[1];
            }
        }
        if (end > start)
            weft_emit(task, (struct weft_bytes){ line.data + start, end - start }, WEFT_EMPTY);
        from = end > start ? end : start + 1;
    }
}

/* After an error, each line is tried by itself. */
static size_t skip_to_match(struct weft_task *task, struct weft_bytes lines)
{
    (void)task;
    int result = run_pattern(&search.any, lines, 0);
    return result >= 0                     ? *pcre2_get_ovector_pointer(search.found)
           : result == PCRE2_ERROR_NOMATCH ? SIZE_MAX
                                           : 0;
}

/* Whether a pattern surely matches in a run of lines wherever it would in one line, and stays
 * within a line as it tries: it has no anchor, group option, possessive repeat or wide class. */
static bool ignores_line_ends(struct weft_bytes text)
{
    static const char *const unsafe[] = { "^", "$", "(?", "(*", "[:", "++", "*+", "?+", "}+" };
    for (size_t at = 0; at < text.size; at++) {
        if (text.data[at] == '\\' && ++at < text.size) {
            if (isalnum((unsigned char)text.data[at]) && !strchr("bdtwS", text.data[at]))
                return false;
            continue;
        }
        for (size_t i = 0; i < sizeof unsafe / sizeof *unsafe; i++)
            if (strlen(unsafe[i]) <= text.size - at &&
                memcmp(text.data + at, unsafe[i], strlen(unsafe[i])) == 0)
                return false;
    }
    return true;
}

static void append_quoted(struct weft_buffer *out, struct weft_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (ispunct((unsigned char)text.data[i]))
            weft_append(out, weft_text("\\"));
        weft_append(out, (struct weft_bytes){ text.data + i, 1 });
    }
}

/* Without `code`, the result has `*error` at `*offset`. */
static struct pattern compile(struct weft_bytes text, uint32_t flags, int *error, size_t *offset)
{
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text.data, text.size, flags, error, offset, NULL);
    uint32_t chosen = 0;
    if (code && pcre2_pattern_info(code, PCRE2_INFO_ALLOPTIONS, &chosen) == 0 &&
        chosen & PCRE2_UTF) { /* by (*UTF); input need not be valid */
        pcre2_code_free(code);
        code = pcre2_compile((PCRE2_SPTR)text.data, text.size, flags | PCRE2_MATCH_INVALID_UTF,
                             error, offset, NULL);
    }
    size_t size = 0; /* (*NO_JIT) makes none, and is no error */
    if (code && pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0)
        (void)pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size);
    return (struct pattern){ code, size != 0 };
}

static void add_pattern(struct weft_task *task, struct weft_bytes text, uint32_t flags)
{
    int error;
    size_t offset;
    struct pattern pattern = compile(text, flags, &error, &offset);
    if (pattern.code) {
        weft_append(&search.list, WEFT_BYTES_OF(pattern));
        return;
    }
    PCRE2_UCHAR cause[128];
    (void)pcre2_get_error_message(error, cause, sizeof cause);
    weft_fail(task, "bad pattern: %s, at byte %zu of '%.*s'; -F takes it as plain text",
              (const char *)cause, offset, text.size < 200 ? (int)text.size : 200, text.data);
}

/* As with -e "$(cat FILE)". Input loses these bytes, so the pattern would silently find nothing. */
static void refuse_marks_of_file(struct weft_task *task, struct weft_bytes text)
{
    if (text.size && text.data[text.size - 1] == '\r')
        weft_fail(task, "a pattern ends in CR, as from a file with Windows line ends; convert "
                        "that with dos2unix, or write \\r to find a CR inside a line");
    else if (text.size > 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        weft_fail(task, "a pattern starts with a byte order mark; save its file as UTF-8 without "
                        "one, or write \\xEF\\xBB\\xBF to find such a mark");
}

/* As in grep, each line of an argument is a pattern. */
static void compile_patterns(struct weft_task *task)
{
    uint32_t flags = weft_option(task, "--ignore-case") ? PCRE2_CASELESS : 0;
    struct weft_buffer all = { 0 };
    bool may_skip = true;
    const char *name, *rest;
    for (size_t i = 0; weft_option_at(task, i, &name, &rest); i++) {
        for (bool more = strcmp(name, "--pattern") == 0; more;) {
            struct weft_bytes text = { rest, strcspn(rest, "\n") };
            more = rest[text.size];
            rest += text.size + more;
            refuse_marks_of_file(task, text);
            size_t start = all.size;
            (weft_option(task, "--fixed-strings") ? append_quoted : weft_append)(&all, text);
            weft_append(&all, weft_text("|"));
            text = (struct weft_bytes){ all.data + start, all.size - start - 1 };
            add_pattern(task, text, flags);
            may_skip &= ignores_line_ends(text);
        }
    }
    if (may_skip && all.size)
        search.any = compile((struct weft_bytes){ all.data, all.size - 1 }, flags, &(int){ 0 },
                             &(size_t){ 0 });
    weft_buffer_free(&all);
}

static void reset_search(void)
{
    for (size_t i = 0; i < pattern_count(); i++)
        pcre2_code_free(pattern_at(i)->code);
    search.list.size = 0;
    pcre2_code_free(search.any.code);
    search.any.code = NULL;
    if (search.found)
        return;
    search.found = pcre2_match_data_create(1, NULL);
    search.context = pcre2_match_context_create(NULL);
    search.stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, MOST_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(search.context, NULL, search.stack);
}

static void configure(struct weft_task *task, struct weft_job *job)
{
    reset_search();
    compile_patterns(task);
    search.invert = weft_option(task, "--invert-match");
    job->map = weft_option(task, "--only-matching") ? map_matches : map_lines;
    job->skip = search.any.code && !search.invert ? skip_to_match : NULL;
    if (search.invert && job->map == map_matches)
        weft_fail(task, "-o with -v would write nothing; give one of them");
}

WEFT_JOB(.name = "grep", .summary = "write the lines that match a pattern, in input order",
         .example = "weft run grep -i 'timed? ?out' logs/ timeouts", .options = options,
         .operand_option = "--pattern", .configure = configure, .map_only = true);
