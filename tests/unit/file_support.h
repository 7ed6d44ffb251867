/* What the tests of codecs, formats and archives share. */
#pragma once

#include "format/format.h"
#include "tests/unit/support.h"

/* Freed, with all that these functions return, when the test's process ends. */
extern struct arena test_arena;

/* Each argument is name=value. */
#define SETTINGS(...) settings_of((const char *const[]){ __VA_ARGS__, NULL })
#define WEFT_RULES "weft.rules=weft"
#define HADOOP_RULES "weft.rules=hadoop"
#define INPUT_FORMAT "mapred.input.format.class="
const struct settings *settings_of(const char *const *assignments);

/* A string literal, with any NULs in it. */
#define BYTES_OF(literal) ((struct slice){ literal, sizeof literal - 1 })
/* Moves the bytes to the arena, with a NUL after them. */
struct slice keep(struct buf *buf);
struct slice join(struct slice first, struct slice second);
/* `count` picks from the bytes of `alphabet`. */
struct slice random_text(uint64_t seed, const char *alphabet, size_t count);
#define ck_assert_same(a, b) ck_assert_msg(slice_equal(a, b), "%s differs from %s", #a, #b)
#define ck_assert_refused(call, err, words)                                                        \
    ck_assert_msg((call) < 0 && (err)->kind == ERR_INVALID && strstr((err)->text, words),          \
                  "%s is not refused with '%s': %s", #call, words, (err)->text)

/* Writes or replaces a file in the test's directory, making its parents. */
Pb__InputFile *put_file(const char *name, struct slice bytes);
struct slice get_file(const char *name);
/* Runs `sh -c` in the test's directory, and fails the test if that fails. */
void shell(const char *format, ...) PRINTF_LIKE(1);

/* Appends to `out`, and is freed by closing it. */
struct byte_sink *sink_into(struct buf *out);
struct slice encoded(const struct codec *codec, struct slice raw);

/* Appends each record of the range as "key=value|", as Hadoop prints them; an offset is left out.
 */
int read_range(const Pb__FileRange *range, const struct settings *settings, struct buf *out,
               struct err *err);
/* The same for a whole file, in ranges of `size` bytes. */
int read_cut(Pb__InputFile *file, uint64_t size, const struct settings *settings,
             struct slice *records, struct err *err);
/* Fails the test unless those ranges hold just the `expected` records. */
void check_cut(Pb__InputFile *file, uint64_t size, const struct settings *settings,
               struct slice expected);
void check_every_cut(Pb__InputFile *file, const struct settings *settings, struct slice expected);
/* Fails the test unless reading the file whole is refused with `words`. */
void check_unreadable(Pb__InputFile *file, const struct settings *settings, const char *words);
