/* What no local store can show. Nothing here makes a request. */
#include "storage/s3/multipart.h"
#include "storage/s3/signature.h"
#include "tests/unit/support.h"

/* The example of a ranged GET in Amazon's description of Signature Version 4. */
START_TEST(a_signature_is_the_one_amazon_gives)
{
    struct arena arena = { 0 };
    struct s3_bucket bucket = { .key_id = "AKIAIOSFODNN7EXAMPLE",
                                .secret_key = "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY" };
    struct signed_request request = {
        .method = "GET",
        .url = "https://examplebucket.s3.amazonaws.com/test.txt",
        .body_hash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
    };
    add_header(&request, "range: bytes=0-9");
    s3_sign(&request, &bucket, "us-east-1", 1369353600, &arena);
    ck_assert(text_ends_with(
        request.headers.items[request.headers.count - 1],
        "Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"));
    vec_free(&request.headers);
    arena_free(&arena);
}
END_TEST

START_TEST(amazons_urls_follow_the_region_and_the_buckets_name)
{
    static const char *const cases[][3] = {
        { "s3://logs", "eu-west-1", "https://logs.s3.eu-west-1.amazonaws.com/a%20b/%C3%A9%2B" },
        { "s3://a.b", "us-east-2", "https://s3.us-east-2.amazonaws.com/a.b/a%20b/%C3%A9%2B" },
        { "s3://logs", "cn-north-1",
          "https://logs.s3.cn-north-1.amazonaws.com.cn/a%20b/%C3%A9%2B" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct settings settings = { 0 };
        struct buf url = { 0 };
        struct err err;
        settings_put(&settings, SETTING_S3_REGION, "%s", cases[i][1]);
        settings_put(&settings, SETTING_S3_PROVIDER, "AnonymousAWSCredentialsProvider");
        s3_configure(&(struct s3_setup){ .settings = &settings, .access_file = "/dev/null" });
        const struct s3_bucket *bucket = s3_bucket_of(cases[i][0], &err);
        ck_assert_msg(bucket, "%s", err.text);
        s3_bucket_append_url(bucket, "a b/é+", &url);
        ck_assert_str_eq(buf_text(&url), cases[i][2]);
        s3_configure(&(struct s3_setup){ 0 });
        settings_free(&settings);
        buf_free(&url);
    }
}
END_TEST

START_TEST(parts_are_allowed_sizes_and_reach_five_terabytes)
{
    static const char *const first_sizes[] = { "1", "8m", "1t" };
    for (size_t i = 0; i < COUNT_OF(first_sizes); i++) {
        struct settings settings = { 0 };
        settings_put(&settings, SETTING_S3_PART_SIZE, "%s", first_sizes[i]);
        uint64_t total = 0;
        for (size_t part = 0; part < S3_MOST_PARTS; part++)
            total += s3_part_size(&settings, part);
        ck_assert_uint_ge(s3_part_size(&settings, 0), 5 * MIB);
        ck_assert_uint_le(s3_part_size(&settings, S3_MOST_PARTS - 1), 5 * GIB);
        ck_assert_uint_ge(total, 5000000000000);
        settings_free(&settings);
    }
}
END_TEST

SUITE("s3", a_signature_is_the_one_amazon_gives,
      amazons_urls_follow_the_region_and_the_buckets_name,
      parts_are_allowed_sizes_and_reach_five_terabytes)
