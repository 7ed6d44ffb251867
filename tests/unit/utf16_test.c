#include <iconv.h>

#include "base/utf16.h"
#include "tests/unit/file_support.h"

static struct slice converted(const char *text, const char *encoding)
{
    struct buf out = { 0 };
    size_t unread = strlen(text), capacity = 2 * unread, room = capacity;
    char *from = (char *)text, *to = buf_reserve(&out, room);
    iconv_t converter = iconv_open(encoding, "UTF-8");
    ck_assert_uint_eq(iconv(converter, &from, &unread, &to, &room), 0);
    (void)iconv_close(converter);
    out.size = capacity - room;
    return keep(&out);
}

static const char *repeated(const char *text, size_t times, const char *end)
{
    struct buf out = { 0 };
    while (times--)
        buf_append(&out, slice_of(text));
    buf_append(&out, slice_of(end));
    return keep(&out).data;
}

START_TEST(any_script_is_found_in_either_order)
{
    const char *const texts[] = {
        "plain words\n",
        "мама мыла раму\nпапа читал\n",
        "один\r\nдва\r\n",
        "καλημέρα\nκόσμε\n",
        "שלום עולם\n",
        "مرحبا بالعالم\n",
        "नमस्ते दुनिया\n",
        "ગુજરાતી ભાષા\n", /* its high byte is an LF */
        "สวัสดีชาวโลก\n",
        "你好 世界\n你好 世界\n",
        "早上好，今天天气不错。\n我们一起去上海。\n", /* the low byte of 上 is an LF */
        "id,city,count\n1,上海,20\n2,北京,30\n",
        "これは日本語のテキストです。\n",
        "안녕하세요 세계\n",
        "привет 😀 мир\n",
        repeated("春眠不觉晓，处处闻啼鸟。", 100, "\n"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (size_t times = 1; times <= 1000; times *= 1000) {
            const char *text = repeated(texts[i], times, "");
            ck_assert_msg(utf16_find(converted(text, "UTF-16LE")) == UTF16_LITTLE_ENDIAN &&
                              utf16_find(converted(text, "UTF-16BE")) == UTF16_BIG_ENDIAN,
                          "missed: %s", texts[i]);
        }
    }
}

START_TEST(bytes_with_nuls_are_left_alone)
{
    const struct slice lines[] = {
        BYTES_OF("a\0b\n"),         BYTES_OF("key\0value\n"),  BYTES_OF("ab\0\n"),
        BYTES_OF("word\0\n"),       BYTES_OF("words\0\n"),     BYTES_OF("\0word\n"),
        BYTES_OF("./my dir/a \0"),  BYTES_OF("мама\0\n"),      BYTES_OF("你好\0\n"),
        BYTES_OF("12\t34\t\0\n"),   BYTES_OF("a\tb\tc\t\0\n"), BYTES_OF("\0\0\0\0 \0\n\0"),
        BYTES_OF("\0\1\2\xFF\0\n"), BYTES_OF("caf\xE9s\0\n"),  BYTES_OF("one\1two\1\0\n"),
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct buf file = { 0 };
        for (; file.size < UTF16_JUDGED_BYTES + 100; buf_append(&file, lines[i]))
            ck_assert_msg(!utf16_find(buf_slice(&file)), "line %zu, in %zu bytes", i, file.size);
        buf_free(&file);
    }
}

START_TEST(noise_is_left_alone)
{
    static const char blanks[] = "a \0\n"; /* in either order */
    char bytes[UTF16_JUDGED_BYTES];
    for (uint64_t round = 0, seed = 1; round < 2000; round++) {
        size_t size = 64 + test_random(&seed, sizeof bytes - 64);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (char)test_random(&seed, 256);
        memcpy(bytes, blanks, sizeof blanks);
        ck_assert(!utf16_find((struct slice){ bytes, size }));
    }
}

SUITE("utf16", any_script_is_found_in_either_order, bytes_with_nuls_are_left_alone,
      noise_is_left_alone)
