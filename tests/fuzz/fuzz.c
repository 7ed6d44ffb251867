#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "net/address.h"

/* Of the processor's, so that a busy machine raises no false alarm. */
#define MOST_SECONDS 10

struct fuzz_target *fuzz_targets;
struct arena fuzz_arena;
struct settings fuzz_settings;

static char *directory;

static struct {
    size_t part;
    VEC(struct buf) seeds;
} seeding;

void fuzz_fail(const char *file, int line, const char *claim, const char *detail)
{
    dprintf(STDERR_FILENO, "%s:%d: not true: %s\n%s\n", file, line, claim, detail);
    abort();
}

static void on_time_used_up(int signal_number)
{
    (void)signal_number;
    static const char message[] = "the input takes too long\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

static void remove_directory(void)
{
    (void)dir_remove(directory, &(struct err){ 0 });
}

void fuzz_start(void)
{
    directory = xasprintf("%s/weft-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    REQUIRE(mkdtemp(directory) && atexit(remove_directory) == 0);
    REQUIRE(signal(SIGPROF, on_time_used_up) != SIG_ERR && signal(SIGPIPE, SIG_IGN) != SIG_ERR);
    /* Drops what weft prints. Findings are written to the descriptor. */
    log_setup("fuzz", LOG_ERROR + 1);
    stderr = fopen("/dev/null", "we");
    REQUIRE(stderr);
}

static void end_input(void)
{
    settings_free(&fuzz_settings);
    arena_free(&fuzz_arena);
}

void fuzz_run(const struct fuzz_target *target, struct slice input)
{
    (void)setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_sec = MOST_SECONDS }, NULL);
    const struct fuzz_part *part = &target->parts[draw_below(&input, target->n_parts)];
    part->run(input);
    end_input();
    (void)setitimer(ITIMER_PROF, &(struct itimerval){ 0 }, NULL);
}

void fuzz_each_seed(const struct fuzz_target *target,
                    void (*take)(const struct fuzz_target *target, struct slice seed))
{
    for (seeding.part = 0; seeding.part < target->n_parts; seeding.part++) {
        target->parts[seeding.part].seed();
        end_input();
    }
    VEC_EACH (seed, &seeding.seeds) {
        take(target, buf_slice(seed));
        buf_free(seed);
    }
    vec_free(&seeding.seeds);
}

void fuzz_seed(const char *choices, struct slice bytes)
{
    struct buf seed = { 0 };
    buf_printf(&seed, "%zu%s", seeding.part, choices);
    buf_append(&seed, bytes);
    vec_push(&seeding.seeds, seed);
}

void fuzz_seed_texts(const char *choices, const char *const *texts)
{
    struct buf joined = { 0 };
    for (; *texts; texts++)
        buf_append(&joined, (struct slice){ *texts, strlen(*texts) + (texts[1] != NULL) });
    fuzz_seed(choices, fuzz_keep(&joined));
}

static struct slice draw_bytes(struct slice *input, size_t size)
{
    struct slice taken = { input->data, min_u64(size, input->size) };
    *input = slice_from(*input, taken.size);
    return taken;
}

unsigned draw_below(struct slice *input, size_t bound)
{
    struct slice byte = draw_bytes(input, 1);
    return byte.size ? (uint8_t)(*byte.data - '0') % bound : 0;
}

size_t draw_place(struct slice *input, size_t size)
{
    size_t high = draw_below(input, 256);
    return (high << 8 | draw_below(input, 256)) % (size + 1);
}

char *draw_text(struct slice *input)
{
    char *text = arena_copy(&fuzz_arena, draw_bytes(input, strnlen(input->data, input->size)));
    draw_bytes(input, 1);
    return text;
}

struct slice draw_piece(struct slice *input)
{
    size_t size = draw_below(input, 256);
    return fuzz_copy(draw_bytes(input, size));
}

void append_piece(struct buf *out, struct slice piece)
{
    REQUIRE(piece.size < 256);
    buf_append_byte(out, (char)('0' + piece.size));
    buf_append(out, piece);
}

struct damage draw_damage(struct slice *input)
{
    struct damage damage = { .kind = draw_below(input, 3) };
    damage.place = draw_place(input, UINT16_MAX);
    damage.mask = draw_below(input, 256);
    return damage;
}

struct slice with_damage(struct slice bytes, struct damage damage)
{
    if (!damage.kind || !bytes.size)
        return bytes;
    size_t place = damage.place % bytes.size;
    if (damage.kind == 1)
        return fuzz_copy((struct slice){ bytes.data, place });
    struct slice copy = fuzz_copy(bytes);
    ((uint8_t *)copy.data)[place] ^= damage.mask;
    return copy;
}

struct slice fuzz_copy(struct slice bytes)
{
    return (struct slice){ memcpy(arena_alloc(&fuzz_arena, bytes.size), bytes.data, bytes.size),
                           bytes.size };
}

struct slice fuzz_keep(struct buf *buf)
{
    struct slice kept = fuzz_copy(buf_slice(buf));
    buf_free(buf);
    return kept;
}

bool fuzz_set(enum setting_id id, const char *value)
{
    struct err err;
    return settings_set(&fuzz_settings, setting_name(id), value, &err) == 0;
}

char *fuzz_path(const char *name)
{
    return arena_printf(&fuzz_arena, "%s/%s", directory, name);
}

char *fuzz_socket(const char *name)
{
    return arena_printf(&fuzz_arena, UNIX_PREFIX "%s", fuzz_path(name));
}

char *fuzz_file(const char *name, struct slice bytes)
{
    struct err err;
    char *path = fuzz_path(name);
    (void)unlink(path);
    REQUIRE_OK(file_create(path, 0600, bytes, &err), &err);
    return path;
}
