/* From the paths that a user typed to files, and from files to splits. */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "format/glob.h"
#include "format/inputs.h"
#include "format/splits.h"
#include "tests/unit/file_support.h"

#define SPLITS_OF_100 HADOOP_RULES, "mapred.min.split.size=100", "fs.local.block.size=100"

/* `files` is like "a:10 b.gz:20". They do not exist. */
static Pb__JobSpec *spec_of(const char *files)
{
    Pb__JobSpec *spec = message_new(&test_arena, &pb__job_spec__descriptor);
    for (char *rest = arena_strdup(&test_arena, files); rest;) {
        Pb__InputFile *file = message_new(&test_arena, &pb__input_file__descriptor);
        file->path = strsep(&rest, ":");
        int64_t size;
        ck_assert(settings_parse_bytes(strsep(&rest, " "), &size));
        file->size = (uint64_t)size;
        message_append(&test_arena, spec, inputs, file);
    }
    return spec;
}

static struct job_plan plan_of(const Pb__JobSpec *spec, const struct settings *settings,
                               uint32_t slots)
{
    struct err err;
    struct job_plan plan;
    ck_assert_ok(job_plan_make(&plan, spec, settings, slots, &test_arena, &err), &err);
    return plan;
}

static void describe(const Pb__Split *split, struct buf *out)
{
    for (size_t i = 0; i < split->n_ranges; i++) {
        const Pb__FileRange *range = split->ranges[i];
        buf_printf(out, "%s:%" PRIu64 "+%" PRIu64 "%c", range->file->path, range->start,
                   range->length, i + 1 < split->n_ranges ? ',' : ' ');
    }
}

static const char *splits_of(const char *files, const struct settings *settings, uint32_t slots)
{
    struct job_plan plan = plan_of(spec_of(files), settings, slots);
    struct buf out = { 0 };
    for (size_t i = 0; i < plan.n_splits; i++)
        describe(plan.splits[i], &out);
    return keep(&out).data;
}

START_TEST(hadoops_split_sizes)
{
    for (uint32_t slots = 1; slots < 100; slots *= 8) {
        ck_assert_str_eq(splits_of("a:1000", SETTINGS(HADOOP_RULES), slots), "a:0+500 a:500+500 ");
        ck_assert_uint_eq(plan_of(spec_of("a:1g"), SETTINGS(HADOOP_RULES), slots).n_splits, 32);
        ck_assert_uint_eq(plan_of(spec_of("a:1g"), SETTINGS(HADOOP_RULES), slots).reduces, 1);
    }
    ck_assert_str_eq(splits_of("a:110 b:111 c:0 d.gz:300 e.bz2:200", SETTINGS(SPLITS_OF_100), 1),
                     "a:0+110 b:0+100 b:100+11 c:0+0 d.gz:0+300 e.bz2:0+100 e.bz2:100+100 ");
    ck_assert_str_eq(
        splits_of("a.gz:150000", SETTINGS(SPLITS_OF_100, (INPUT_FORMAT "sequence")), 1),
        "a.gz:0+102400 a.gz:102400+47600 ");
    ck_assert_str_eq(
        splits_of("a:5 b:120 c:5", SETTINGS(SPLITS_OF_100, "mapred.reduce.tasks=0"), 1),
        "b:0+100 b:100+20 a:0+5 c:0+5 ");
}
END_TEST

START_TEST(files_share_splits)
{
    const char *files = "a:30 b:250 c.gz:500 d:0 e:10";
    ck_assert_str_eq(splits_of(files, SETTINGS(HADOOP_RULES, INPUT_FORMAT "combined"), 4),
                     "a:0+30,b:0+250,c.gz:0+500,d:0+0,e:0+10 ");
    ck_assert_str_eq(
        splits_of(files,
                  SETTINGS(HADOOP_RULES, INPUT_FORMAT "combined", "mapred.max.split.size=100"), 4),
        "a:0+30,b:0+100 b:100+75,b:175+75 c.gz:0+500 d:0+0,e:0+10 ");
    ck_assert_str_eq(splits_of(files, SETTINGS("mapred.max.split.size=200"), 4),
                     "a:0+30,b:0+170 b:170+80 c.gz:0+500,d:0+0 e:0+10 ");
}
END_TEST

START_TEST(too_many_splits_are_refused)
{
    struct err err;
    struct job_plan plan;
    ck_assert_refused(
        job_plan_make(&plan, spec_of("a:1g"), SETTINGS(SPLITS_OF_100), 1, &test_arena, &err), &err,
        "split.minsize");
    ck_assert_uint_eq(plan_of(spec_of("a:200000000"), SETTINGS(SPLITS_OF_100), 1).n_splits,
                      2000000);
    ck_assert_uint_eq(plan_of(spec_of("a.gz:1g"), SETTINGS(SPLITS_OF_100), 1).n_splits, 1);
}
END_TEST

START_TEST(each_map_gets_its_n_lines)
{
    static const char *const expected[] = { "| a| | b| c| ", "|a| |b| c| " };
    struct err err;
    Pb__JobSpec *spec = spec_of("a:0 b:0");
    spec->inputs[0] = put_file("a", slice_of("\na\r\n\rb\nc"));
    spec->inputs[1] = put_file("b", SLICE_EMPTY);
    for (int n = 1; n <= 2; n++) {
        const struct settings *settings =
            SETTINGS(HADOOP_RULES, INPUT_FORMAT "NLineInputFormat",
                     arena_printf(&test_arena, "mapred.line.input.format.linespermap=%d", n));
        struct job_plan plan = plan_of(spec, settings, 1);
        struct buf out = { 0 };
        for (size_t i = 0; i < plan.n_splits; i++) {
            ck_assert_ok(read_range(plan.splits[i]->ranges[0], settings, &out, &err), &err);
            buf_append_byte(&out, ' ');
        }
        ck_assert_str_eq(keep(&out).data, expected[n - 1]);
    }
    struct job_plan plan;
    spec->inputs[1] = put_file("b.gz", encoded(&codec_gzip, slice_of("a\nb\n")));
    ck_assert_refused(
        job_plan_make(&plan, spec, SETTINGS(INPUT_FORMAT "n-line"), 1, &test_arena, &err), &err,
        "b.gz: N-line input cannot be compressed");
}
END_TEST

START_TEST(a_sample_respects_how_files_can_be_cut)
{
    Pb__JobSpec *spec = spec_of("a:10 b.gz:3m c.bz2:2m");
    spec->total_order = true;
    struct buf out = { 0 };
    describe(plan_of(spec, SETTINGS("mapred.reduce.tasks=2"), 1).sample, &out);
    ck_assert_str_eq(keep(&out).data,
                     "a:0+10,b.gz:0+3145728,c.bz2:0+1048576,c.bz2:1048576+1048576 ");
}
END_TEST

START_TEST(large_unsplittable_files_are_named)
{
    const struct settings *plain = SETTINGS(WEFT_RULES), *many = SETTINGS("mapred.map.tasks=10");
    ck_assert_ptr_null(
        job_plan_unsplittable_note(spec_of("a:1g b.bz2:1g c.gz:9m"), plain, &test_arena));
    const char *note = job_plan_unsplittable_note(spec_of("a.gz:8m b.zst:9m"), many, &test_arena);
    ck_assert(note && text_starts_with(note, "b.zst (9 MB)") && strstr(note, "1 more"));
}
END_TEST

/* The files, relative to the test's directory, and how many were skipped; or the error. */
static const char *inputs_of(const char *pattern, const char *rules)
{
    struct err err;
    struct input_list list = { .arena = &test_arena, .settings = SETTINGS(rules) };
    struct buf out = { 0 };
    if (input_list_add(&list, pattern, &err) < 0)
        buf_printf(&out, "%s", err.text);
    VEC_EACH (file, &list.files)
        buf_printf(&out, "%s ", strstr((*file)->path, "{[*]/") + strlen("{[*]/"));
    if (list.skipped)
        buf_printf(&out, "-%zu", list.skipped);
    input_list_free(&list);
    return keep(&out).data;
}

START_TEST(globs)
{
    static const char *const cases[][2] = {
        { "in/?1", "in/a1 in/b1 in/é1 -1" },
        { "in/[^b]?", "in/a1 in/a2 in/é1 -1" },
        { "in/[a-b]1", "in/a1 in/b1 " },
        { "in/{b1,a{2,1,3},a*}", "in/a1 in/a2 in/b1 " },
        { "{in/a1,d/p}", "d/p/x in/a1 " },
        { "d/*/x", "d/p/x d/q/x -1" },
        { "in/_?", "in/_1 " },
        { "odd/[a]", "odd/[a] " },
        { "odd/{a", "odd/{a " },
        { "odd/\\[?]", "odd/[a] " },
        { "[x]/*", "[x]/y " },
        { "in/*.csv", "input: in/*.csv matches no file" },
        { "in/{a", "input: in/{a has a { without a }" },
        { "in/*ESS",
          "input: in/*ESS matches only names that start with _ or ., which are skipped" },
    };
    shell("mkdir '{[*]' && cd '{[*]' && mkdir -p in d/p d/q d/_t odd '[x]' x && "
          "touch in/a1 in/a2 in/b1 in/é1 in/_1 in/_SUCCESS d/p/x d/q/x d/_t/x d/file "
          "odd/a 'odd/[a]' 'odd/{a' '[x]/y' x/z");
    ck_assert_int_eq(chdir(test_path(&test_arena, "{[*]")), 0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(inputs_of(cases[i][0], WEFT_RULES), cases[i][1]);
    ck_assert_str_eq(inputs_of("d/*/x", HADOOP_RULES), "d/_t/x d/p/x d/q/x ");
    ck_assert(text_ends_with(inputs_of("absent", WEFT_RULES), "absent: No such file or directory"));
    ck_assert(strstr(inputs_of("?", WEFT_RULES), "is a subdirectory"));
}
END_TEST

START_TEST(a_list_is_cut_outside_braces)
{
    char **pieces = glob_split_list("a,b{c,{d,e}}f,g", &test_arena);
    ck_assert_str_eq(pieces[0], "a");
    ck_assert_str_eq(pieces[1], "b{c,{d,e}}f");
    ck_assert_str_eq(pieces[2], "g");
    ck_assert_ptr_null(pieces[3]);
}
END_TEST

SUITE("splits", hadoops_split_sizes, files_share_splits, too_many_splits_are_refused,
      each_map_gets_its_n_lines, a_sample_respects_how_files_can_be_cut,
      large_unsplittable_files_are_named, globs, a_list_is_cut_outside_braces)
