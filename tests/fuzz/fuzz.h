/* What the fuzz targets share. A target is one file named NAME_target.c. It has a part for each
 * parser, and the first byte of an input picks the part. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/settings.h"

#define FUZZ_JOB "job_1700000000000_0001"

struct fuzz_part {
    void (*run)(struct slice input);
    void (*seed)(void); /* calls fuzz_seed() */
};

struct fuzz_target {
    const char *name;
    const char *words; /* for the mutator's dictionary, between spaces */
    const struct fuzz_part *parts;
    size_t n_parts;
    struct fuzz_target *next;
};

extern struct fuzz_target *fuzz_targets;

#define FUZZ_TARGET(name, words, ...)                                                              \
    __attribute__((constructor)) static void register_target(void)                                 \
    {                                                                                              \
        static const struct fuzz_part parts[] = { __VA_ARGS__ };                                   \
        static struct fuzz_target target = { name, words, parts, COUNT_OF(parts), NULL };          \
        target.next = fuzz_targets;                                                                \
        fuzz_targets = &target;                                                                    \
    }

/* For main(). */

void fuzz_start(void);
/* Aborts if the input breaks a property, or takes too much processor time. */
void fuzz_run(const struct fuzz_target *target, struct slice input);
void fuzz_each_seed(const struct fuzz_target *target,
                    void (*take)(const struct fuzz_target *target, struct slice seed));

/* For targets. */

/* Freed after each input. The functions below return its memory. */
extern struct arena fuzz_arena;

_Noreturn void fuzz_fail(const char *file, int line, const char *claim, const char *detail);
#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #claim, ""))
#define REQUIRE_OK(call, err)                                                                      \
    ((call) >= 0 ? (void)0 : fuzz_fail(__FILE__, __LINE__, #call, (err)->text))
/* A refusal must be of that kind, and say something. */
#define REQUIRE_KIND(err, expected)                                                                \
    ((err)->kind == (expected) && *(err)->text                                                     \
         ? (void)0                                                                                 \
         : fuzz_fail(__FILE__, __LINE__, "the error is " #expected, (err)->text))

/* A seed is the choices that its part draws first, one character each, and then bytes. */
void fuzz_seed(const char *choices, struct slice bytes);
/* The same for what draw_text() takes. */
#define SEED(choices, ...) fuzz_seed_texts(choices, (const char *const[]){ __VA_ARGS__, NULL })
void fuzz_seed_texts(const char *choices, const char *const *texts);

/* These take from the front of an input, and give 0 or nothing once it is used up. */

/* One byte, where '0' is 0. `bound` is at most 256. */
unsigned draw_below(struct slice *input, size_t bound);
#define DRAW_FROM(input, array) ((array)[draw_below(input, COUNT_OF(array))])
/* A place from 0 to `size`, from two bytes. */
size_t draw_place(struct slice *input, size_t size);
/* Up to a NUL. */
char *draw_text(struct slice *input) NEVER_NULL;
/* Up to 255 bytes, after their count. append_piece() is the reverse. */
struct slice draw_piece(struct slice *input);
void append_piece(struct buf *out, struct slice piece);

/* What a disk may do to a file: nothing, cut it short, or change a byte. It takes four bytes. */
struct damage {
    unsigned kind, mask;
    size_t place;
};
struct damage draw_damage(struct slice *input);
struct slice with_damage(struct slice bytes, struct damage damage);

/* Both return a copy that ends where its allocation does. The second frees `buf`. */
struct slice fuzz_copy(struct slice bytes);
struct slice fuzz_keep(struct buf *buf);
static inline int sign_of(int order)
{
    return (order > 0) - (order < 0);
}

/* Moves weft's clocks on. So does a sleep of weft's, which returns at once. */
void fuzz_pass_time(uint64_t ms);

/* Empty at the start of each input. */
extern struct settings fuzz_settings;
/* False if the value is refused. */
bool fuzz_set(enum setting_id id, const char *value);

/* A path in this process's own directory, which is removed at exit. */
char *fuzz_path(const char *name) NEVER_NULL;
/* The address of a Unix socket there. */
char *fuzz_socket(const char *name) NEVER_NULL;
/* Writes or replaces a file there, and returns its path. */
char *fuzz_file(const char *name, struct slice bytes) NEVER_NULL;
