#include "base/read_ahead.h"
#include "tests/unit/file_support.h"

/* Gives `rest` in pieces of uneven size, then the end or an error. */
struct uneven_source {
    struct byte_source source;
    struct slice rest;
    uint64_t seed;
    bool fails, closed;
};

static ssize_t read_uneven(struct byte_source *source, char *into, size_t capacity, struct err *err)
{
    struct uneven_source *uneven = CONTAINER_OF(source, struct uneven_source, source);
    size_t size =
        min_u64(min_u64(capacity, uneven->rest.size), 1 + test_random(&uneven->seed, 90000));
    if (!size && uneven->fails)
        return err_set(err, ERR_INVALID, "cut short");
    memcpy(into, uneven->rest.data, size);
    uneven->rest = slice_from(uneven->rest, size);
    return (ssize_t)size;
}

static int close_uneven(struct byte_source *source, struct err *err)
{
    (void)err;
    CONTAINER_OF(source, struct uneven_source, source)->closed = true;
    return 0;
}

START_TEST(all_bytes_come_before_the_end_or_an_error)
{
    struct slice text = random_text(1, "abcdefg", 3 * MIB);
    const size_t sizes[] = { 0, 1, 128 * KIB, MIB, MIB + 1, 3 * MIB };
    for (uint64_t round = 0, seed = 1; round < 2 * COUNT_OF(sizes); round++) {
        struct slice whole = { text.data, sizes[round / 2] };
        struct uneven_source uneven = {
            { read_uneven, close_uneven }, whole, round, round % 2, false
        };
        struct byte_source *source = read_ahead(&uneven.source);
        struct buf seen = { 0 };
        struct err err;
        ssize_t got;
        do {
            size_t capacity = 1 + test_random(&seed, 200000);
            got = source->read(source, buf_reserve(&seen, capacity), capacity, &err);
            seen.size += got > 0 ? (size_t)got : 0;
        } while (got > 0);
        ck_assert_same(keep(&seen), whole);
        ck_assert_int_eq(got, uneven.fails ? -1 : 0);
        ck_assert(!uneven.fails || strcmp(err.text, "cut short") == 0);
        ck_assert(source->close(source, &err) == 0 && uneven.closed);
    }
}

START_TEST(closing_early_does_not_read_the_rest)
{
    struct uneven_source uneven = { .source = { read_uneven, close_uneven },
                                    .rest = random_text(1, "ab", 3 * MIB) };
    struct byte_source *source = read_ahead(&uneven.source);
    char first;
    struct err err;
    ck_assert_int_eq(source->read(source, &first, 1, &err), 1);
    ck_assert(source->close(source, &err) == 0 && uneven.closed);
    ck_assert_uint_ge(uneven.rest.size, 2 * MIB);
}

SUITE("read_ahead", all_bytes_come_before_the_end_or_an_error, closing_early_does_not_read_the_rest)
