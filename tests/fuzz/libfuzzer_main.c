/* fuzzer --target=NAME [--seed-into=DIRECTORY] LIBFUZZER_ARGUMENTS */
#include <stdio.h>

#include "base/file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_target *chosen;
static const char *corpus;
static VEC(char *) arguments;

static void save_seed(const struct fuzz_target *target, struct slice seed)
{
    static unsigned count;
    struct err err;
    char *path = xasprintf("%s/seed-%s-%u", corpus, target->name, count++);
    (void)remove(path);
    REQUIRE_OK(file_create(path, 0644, seed, &err), &err);
    free(path);
}

static const char *write_dictionary(const char *words)
{
    struct buf entries = { 0 };
    buf_printf(&entries, "\"");
    for (; *words; words++)
        buf_printf(&entries, *words == ' ' ? "\"\n\"" : "\\x%02x", (uint8_t)*words);
    buf_printf(&entries, "\"\n");
    return fuzz_file("dictionary", fuzz_keep(&entries));
}

static const char *option_value(const char *prefix)
{
    VEC_EACH (argument, &arguments)
        if (text_starts_with(*argument, prefix))
            return *argument + strlen(prefix);
    return NULL;
}

static const struct fuzz_target *find_target(const char *name)
{
    for (const struct fuzz_target *target = fuzz_targets; name && target; target = target->next)
        if (strcmp(target->name, name) == 0)
            return target;
    (void)fprintf(stderr, "give --target=NAME, with one of:");
    for (const struct fuzz_target *target = fuzz_targets; target; target = target->next)
        (void)fprintf(stderr, " %s", target->name);
    (void)fprintf(stderr, "\n");
    exit(2);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    for (int i = 0; i < *argc; i++)
        vec_push(&arguments, (*argv)[i]);
    chosen = find_target(option_value("--target="));
    corpus = option_value("--seed-into=");
    fuzz_start();
    if (corpus)
        fuzz_each_seed(chosen, save_seed);
    vec_push(&arguments, xasprintf("-dict=%s", write_dictionary(chosen->words)));
    *argc = (int)arguments.count;
    vec_push(&arguments, NULL);
    *argv = arguments.items;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_run(chosen, size ? (struct slice){ (const char *)data, size } : SLICE_EMPTY);
    return 0;
}
