/* Command lines: weft's own options, Hadoop's generic and streaming ones, and those of jobs and
 * `weft fs`. No job is run, and no word names a file that is read or written outside the fuzzer's
 * directory.
 */
#include "client/hadoop/generic_options.h"
#include "client/streaming_settings.h"
#include "client/streaming_steps.h"
#include "monitor/masking.h"
#include "storage/s3/s3.h"
#include "streaming/job.h"
#include "tests/fuzz/arguments.h"

void add_word(struct words *words, const char *word)
{
    REQUIRE(words->count + 1 < COUNT_OF(words->items));
    words->items[words->count++] = arena_strdup(&fuzz_arena, word);
}

static bool would_exit_or_read_a_file(const char *word)
{
    return *word == '-' &&
           (strcmp(word, "-h") == 0 || strstr(word, "help") || strstr(word, "info") ||
            (strstr(word, "conf") && strcmp(word, "-jobconf") != 0));
}

static void draw_words(struct slice *input, struct words *words)
{
    while (input->size && words->count < MOST_WORDS) {
        const char *word = draw_text(input);
        add_word(words, would_exit_or_read_a_file(word) ? "x" : word);
    }
}

static void check_same_list(const text_list *a, const text_list *b)
{
    REQUIRE(a->count == b->count);
    for (size_t i = 0; i < a->count; i++)
        REQUIRE(strcmp(a->items[i], b->items[i]) == 0);
}

struct parsed {
    const char *first_operand;
    uint32_t slots;
    text_list options, operands;
};

static int parse_own(char **words, struct parsed *parsed, struct err *err)
{
    const struct option table[] = {
        { "--numeric", .in_order = &parsed->options, .letter = 'n' },
        { "--key", "KEY", .in_order = &parsed->options, .letter = 'k' },
        { "-D", "NAME=VALUE", .in_order = &parsed->options },
        { "--slots", "N", .count = &parsed->slots },
        { 0 },
    };
    struct command_line line = { "weft", "", .options = { table }, .most_operands = MOST_WORDS };
    parsed->first_operand = options_first_operand(&line, words);
    return options_parse(&line, words, &parsed->operands, err);
}

static void parsed_free(struct parsed *parsed)
{
    vec_free(&parsed->options);
    vec_free(&parsed->operands);
}

/* Picks one of the ways to type an option. */
static void spell(struct slice *input, const char *name, const char *value, struct words *words)
{
    bool is_long = name[1] == '-', as_letter = is_long && draw_below(input, 2);
    const char *typed = as_letter ? arena_printf(&fuzz_arena, "-%c", name[2]) : name;
    bool is_flag = strcmp(name, "--numeric") == 0;
    bool is_joined = *value && draw_below(input, 2);
    add_word(words,
             arena_printf(&fuzz_arena, "%s%s%s", typed,
                          is_joined && is_long && !as_letter ? "=" : "", is_joined ? value : ""));
    if (!is_flag && !is_joined)
        add_word(words, value);
}

/* What a line was understood to mean can be typed in any other way, and means the same. */
static void check_other_spelling(const struct parsed *parsed, struct slice choices)
{
    struct words words = { 0 };
    for (size_t i = 0; i < parsed->options.count && words.count < MOST_WORDS - 2; i += 2)
        spell(&choices, parsed->options.items[i], parsed->options.items[i + 1], &words);
    if (words.count >= MOST_WORDS - 2)
        return;
    add_word(&words, "--");
    VEC_EACH (operand, &parsed->operands)
        add_word(&words, *operand);
    struct parsed again = { 0 };
    struct err err;
    REQUIRE_OK(parse_own(words.items, &again, &err), &err);
    check_same_list(&again.options, &parsed->options);
    check_same_list(&again.operands, &parsed->operands);
    parsed_free(&again);
}

static void run_own_options(struct slice input)
{
    struct slice choices = draw_piece(&input);
    struct words words = { 0 };
    draw_words(&input, &words);
    struct parsed parsed = { 0 };
    struct err err;
    if (parse_own(words.items, &parsed, &err) < 0) {
        REQUIRE_KIND(&err, ERR_INVALID);
    } else {
        REQUIRE(parsed.slots <= INT32_MAX);
        REQUIRE(!parsed.first_operand ||
                (parsed.operands.count && parsed.first_operand == parsed.operands.items[0]));
        check_other_spelling(&parsed, choices);
    }
    parsed_free(&parsed);
}

static void seed_own_options(void)
{
    SEED("40110", "-Da=b", "sort", "-nk2", "--key=-1", "--slots", "4", "in", "--", "-out");
}

static void end_session(struct session *session)
{
    s3_configure(&(struct s3_setup){ 0 }); /* it had borrowed the settings */
    session_free(session);
}

/* The job's processes get its settings as text, and must accept what the client did. */
static void check_settings_travel(const struct settings *settings)
{
    struct err err;
    VEC_EACH (given, &settings->given) {
        REQUIRE_OK(settings_set(&fuzz_settings, given->name, given->value, &err), &err);
        REQUIRE(strcmp(settings_find(&fuzz_settings, given->name), given->value) == 0);
    }
}

static void run_generic_options(struct slice input)
{
    struct words words = { 0 };
    draw_words(&input, &words);
    struct session session = { 0 };
    struct err err;
    char **rest = generic_options_apply(&session, "weft fs", words.items, &err);
    if (rest) {
        REQUIRE(rest >= words.items && rest <= words.items + words.count);
        REQUIRE(!*rest || !(text_starts_with(*rest, "-D") && strchr(*rest, '=')));
        check_settings_travel(&session.settings);
    } else {
        REQUIRE_KIND(&err, ERR_INVALID);
    }
    end_session(&session);
}

static void seed_generic_options(void)
{
    SEED("", "-D", "a.b=${c}", "-Dc=1", "-fs", "hdfs:///", "--master=localhost:1", "-ls", "a");
}

/* No value of -cmdenv that is long enough to be sought is in a log once that is masked. */
static void check_variables_are_masked(Pb__JobSpec *spec, const struct settings *settings)
{
    job_spec_add_settings(spec, settings, &fuzz_arena);
    struct mask mask = mask_of_job(spec);
    VEC_EACH (given, &settings->given) {
        if (!text_starts_with(given->name, STREAMING_VARIABLE_PREFIX) || strlen(given->value) < 6 ||
            strchr(given->value, '*'))
            continue;
        char *log = arena_printf(&fuzz_arena, "said %s, %s", given->value, given->value);
        mask_text(&mask, log);
        REQUIRE(!strstr(log, given->value));
    }
    mask_free(&mask);
}

static void run_streaming_options(struct slice input)
{
    struct words words = { { "-input", "in", "-output", "out" }, 4 };
    draw_words(&input, &words);
    struct session session = { 0 };
    struct streaming_options options = { 0 };
    struct job_request request = { .spec = PB__JOB_SPEC__INIT };
    request.spec.program = STREAMING_PROGRAM;
    request.spec.output = "out";
    struct streaming_job job;
    struct err err;
    if (streaming_options_parse(&options, &request, &session, words.items, &err) < 0 ||
        streaming_settings_apply(&options, &session, &err) < 0 ||
        streaming_steps_apply(&options, &request, &session, &err) < 0 ||
        streaming_job_read(&job, &session.settings, &fuzz_arena, &err) < 0) {
        REQUIRE_KIND(&err, ERR_INVALID);
    } else {
        REQUIRE(strcmp(options.inputs.items[0], "in") == 0 && strcmp(options.output, "out") == 0);
        check_settings_travel(&session.settings);
        REQUIRE_OK(streaming_job_read(&job, &fuzz_settings, &fuzz_arena, &err), &err);
        check_variables_are_masked(&request.spec, &session.settings);
    }
    streaming_options_free(&options);
    end_session(&session);
}

static void seed_streaming_options(void)
{
    SEED("", "-mapper", "cut -f 1", "--reducer=aggregate", "-numReduceTasks", "2", "-cmdenv",
         "URL=s3://user:password@host/${user.name}", "-file", "a", "b", "-lazyOutput");
    SEED("", "-inputreader", "StreamXmlRecordReader,begin=<a>,end=</a>", "-io", "typedbytes",
         "-jobconf", "mapred.reduce.tasks=3", "-partitioner", "KeyFieldBasedPartitioner", "-D",
         "mapreduce.partition.keypartitioner.options=-k1,2", "-combiner", "IdentityReducer");
}

FUZZ_TARGET("arguments",
            "-- --key --slots= -nk -D -fs -jt -libjars --master -input -output -mapper -combiner "
            "-reducer NONE -numReduceTasks -cmdenv -io -inputformat -inputreader -outputformat "
            "-partitioner -totalOrder -jobconf mapreduce. stream. ${ :// password= -name -print "
            "(?i) \\b [^ {1,2} \\Q",
            { run_own_options, seed_own_options }, { run_generic_options, seed_generic_options },
            { run_streaming_options, seed_streaming_options }, { run_fs, seed_fs },
            { run_job_options, seed_job_options })
