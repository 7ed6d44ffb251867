/* Archives that tar and zip made, sound and unsound. */
#include "base/library.h"
#include "codec/unpack.h"
#include "tests/unit/file_support.h"

static int unpack_within(const char *archive, struct unpack_limits limits, struct err *err)
{
    shell("rm -rf out");
    return unpack_archive(test_path(&test_arena, archive), test_path(&test_arena, "out"), limits,
                          err);
}

static int unpack(const char *archive, struct err *err)
{
    return unpack_within(archive, UNPACK_DEFAULT_LIMITS, err);
}

static void make_tree(void)
{
    put_file("tree/data/é", random_text(1, "abcdefgh", 200000));
    put_file("tree/bin/run", slice_of("true\n"));
    shell("cd tree && mkdir empty && chmod 4700 bin/run && ln bin/run bin/same && "
          "ln -s /bin/sh bin/sh && tar cf ../a.tar . && tar czf ../a.tgz * && "
          "LC_ALL=C.UTF-8 zip -qry ../a.jar .");
}

START_TEST(every_kind_unpacks_with_links_and_run_bits)
{
    static const char *const archives[] = { "a.tar", "a.tgz", "a.jar" };
    make_tree();
    for (size_t i = 0; i < COUNT_OF(archives); i++) {
        struct err err;
        ck_assert_ok(unpack(archives[i], &err), &err);
        shell("diff -r --no-dereference tree out && test -x out/bin/run && "
              "! test -u out/bin/run && ! test -x out/data/é && "
              "test -z \"$(find out -type f -perm /222)\"");
    }
}
END_TEST

START_TEST(nothing_is_written_outside)
{
    static const char *const cases[][2] = {
        { "tar cPf a --transform 's,^,../outside/,' kept", "leads outside" },
        { "tar cPf a --transform \"s,^,$PWD/outside/,\" kept", "leads outside" },
        { "(cd outside && zip -q ../a.zip ../kept) && mv a.zip a", "leads outside" },
        { "tar cf a link --transform 's,^kept,link/kept,' kept", "through a link" },
        { "tar cPf a kept twin --transform 's,^kept,../outside/kept,RS'", "leads outside" },
        { "tar cf a link kept twin --transform 's,^kept,link/kept,RS'", "through a link" },
        { "tar cf a outside kept twin --transform 's,^kept,outside,RS'", "not there" },
        { "mkfifo pipe && tar cf a pipe", "a pipe" },
    };
    struct err err;
    put_file("outside/kept", slice_of("old"));
    put_file("kept", slice_of("new"));
    shell("ln kept twin && ln -s \"$PWD/outside\" link && ln -s ../outside/kept pointer");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell("%s", cases[i][0]);
        ck_assert_refused(unpack("a", &err), &err, cases[i][1]);
    }
    shell("tar cf a pointer --transform 's,^kept,pointer,S' kept");
    ck_assert_ok(unpack("a", &err), &err);
    ck_assert_str_eq(get_file("out/pointer").data, "new");
    ck_assert_str_eq(get_file("outside/kept").data, "old");
    shell("test $(stat -c %%h outside/kept) = 1");
}
END_TEST

START_TEST(what_no_file_system_holds_is_the_archives_fault)
{
    static const char *const cases[][2] = {
        { "tar cf a link --transform 's,^kept,,' 2>said", "no target" },
        { "tar cf a link --transform \"s,^kept,$(printf %05000d 1),\"", "too long a one" },
        { "tar cf a kept --transform \"s,^,$(printf %0256d 1)/,\"", "255 bytes" },
    };
    struct err err;
    shell("touch kept && ln -s kept link");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        shell("%s", cases[i][0]);
        ck_assert_refused(unpack("a", &err), &err, cases[i][1]);
    }
}
END_TEST

START_TEST(a_file_may_be_named_twice)
{
    struct err err;
    make_tree();
    shell("tar cf twice tree tree/data/é tree/bin/same");
    ck_assert_ok(unpack("twice", &err), &err);
    shell("diff -r --no-dereference tree out/tree");
}
END_TEST

START_TEST(a_zip_may_be_empty)
{
    struct err err;
    shell("touch x && zip -q a.zip x && zip -qd a.zip x >said");
    ck_assert_ok(unpack("a.zip", &err), &err);
}
END_TEST

START_TEST(size_and_entries_are_capped)
{
    struct err err;
    shell("mkdir -p a/b && truncate -s 3M a/b/hole && tar cSf sparse a/b/hole");
    ck_assert_ok(unpack_within("sparse", (struct unpack_limits){ 3 * MIB, 3 }, &err), &err);
    shell("cmp a/b/hole out/a/b/hole");
    ck_assert_refused(unpack_within("sparse", (struct unpack_limits){ MIB, 3 }, &err), &err,
                      "1 MB");
    ck_assert_refused(unpack_within("sparse", (struct unpack_limits){ GIB, 2 }, &err), &err,
                      "2 entries");
}
END_TEST

START_TEST(damage_is_refused)
{
    struct err err;
    make_tree();
    shell("head -c 50000 a.tar >short.tar; head -c -3 a.tgz >short.tgz; head -c 50000 a.jar "
          ">short.jar;"
          "(head -c -8 a.tgz; printf 12345678) >sum.tgz; zip -q0 - tree/data/* | tr g h >sum.zip;"
          "echo text >text; head -c -30 a.jar >end.jar; touch $(printf %%0120d 1);"
          "tar cf - --format=pax 0*1 | sed 's/130 path=/1x0 path=/' >pax.tar");
    static const char *const archives[] = { "short.tar", "short.tgz", "short.jar", "sum.tgz",
                                            "sum.zip",   "text",      "end.jar",   "pax.tar" };
    for (size_t i = 0; i < COUNT_OF(archives); i++)
        ck_assert_refused(unpack(archives[i], &err), &err, archives[i]);
}
END_TEST

START_TEST(a_tar_that_is_cut_at_any_block_is_refused)
{
    static const char *const formats[] = { "gnu", "pax" };
    struct err err;
    shell("mkdir -p t/d && echo one >t/a && touch t/b && head -c 1024 /dev/zero >t/$(printf "
          "%%0120d 1)");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        shell("tar cf whole -b 1 --format=%s t", formats[i]);
        size_t end_mark = get_file("whole").size - 1024;
        for (size_t size = 0; size <= end_mark; size += 512) {
            shell("head -c %zu whole >cut && gzip <cut >cut.gz", size);
            ck_assert_msg(unpack("cut", &err) < 0 && unpack("cut.gz", &err) < 0, "%zu", size);
        }
        ck_assert_refused(unpack("cut", &err), &err, "cut short");
        shell("head -c -512 whole >cut");
        ck_assert_ok(unpack("cut", &err), &err);
        shell("diff -r t out/t");
    }
}
END_TEST

START_TEST(a_zip_may_have_the_longest_comment)
{
    static const size_t sizes[] = { 1, 16 * KIB, UINT16_MAX };
    struct err err;
    make_tree();
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        shell("(head -c -2 a.jar; printf '\\%03zo\\%03zo'; yes 'PK\5\6' | head -c %zu) >c.zip",
              sizes[i] % 256, sizes[i] / 256, sizes[i]);
        ck_assert_ok(unpack("c.zip", &err), &err);
        shell("diff -r --no-dereference tree out && test -x out/bin/run");
    }
}
END_TEST

#define FUNCTIONS(X) X(abs)
LAZY_LIBRARY(absent, "libweft-absent.so.1", FUNCTIONS)

START_TEST(a_missing_library_is_named)
{
    struct err err;
    ck_assert(absent_load(&err) < 0 && strstr(err.text, "needs the library libweft-absent.so.1"));
}
END_TEST

SUITE("unpack", every_kind_unpacks_with_links_and_run_bits, nothing_is_written_outside,
      what_no_file_system_holds_is_the_archives_fault, a_file_may_be_named_twice,
      a_zip_may_be_empty, size_and_entries_are_capped, damage_is_refused,
      a_tar_that_is_cut_at_any_block_is_refused, a_zip_may_have_the_longest_comment,
      a_missing_library_is_named)
