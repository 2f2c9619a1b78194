// The signatures are those of the examples in AWS's documentation, unless a test says otherwise.
// Each request begins with another date, and a placeholder for its signature.
#include "drive/signing/sigv4.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define S3_KEY SPAN("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY")
#define S3_TIME (INT64_C(1369353600) * G_USEC_PER_SEC) // 2013-05-24
#define S3_HOST "Host: examplebucket.s3.amazonaws.com\n"
#define IAM_KEY SPAN("wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY")
#define IAM_TIME (INT64_C(1440938160) * G_USEC_PER_SEC) // 2015-08-30 12:36

#define OLD_DATE "X-Amz-Date: 20010203T040506Z\n"
#define EMPTY_PAYLOAD                                                                              \
    "X-Amz-Content-Sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855\n"
#define AUTHORIZATION(service, names)                                                              \
    "Authorization: AWS4-HMAC-SHA256 Credential=AK/ID/20010203/us-east-1/" service                 \
    "/aws4_request, SignedHeaders=" names ",Signature=__REDACTED_1__\n"

static Arena arena;

static Message request_of(const char *method, const char *target, const char *head) {
    Message request = {.method = span_of_string(method), .query = span_of_string(target)};
    span_split(&request.query, '?', &request.path);
    Headers *headers = &request.headers;
    for (Span rest = span_of_string(head), line, name;
         span_split(&rest, '\n', &line) && line.len;) {
        span_split(&line, ':', &name);
        headers->items = arena_grow(&arena, headers->items, headers->count, sizeof(Header));
        headers->items[headers->count++] = (Header){name, span_trim(line)};
    }
    return request;
}

static void assert_signs(Message request, Span body, Span key, int64_t now, const char *signature) {
    assert_true(sigv4_is_signed(&request));
    assert_true(sigv4_sign(&arena, &request, body, key, now));
    Span value = headers_find(&request.headers, SPAN("Authorization"));
    assert_string_equal(arena_copy(&arena, span_from(value, value.len - 64)).ptr, signature);
}

static void s3_in_a_header(void **state G_GNUC_UNUSED) {
    assert_signs(request_of("GET", "/test.txt",
                            S3_HOST OLD_DATE EMPTY_PAYLOAD "Range: bytes=0-9\n" AUTHORIZATION(
                                "s3", "host;range;x-amz-content-sha256;x-amz-date")),
                 SPAN(""), S3_KEY, S3_TIME,
                 "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
    assert_signs(request_of("GET", "/?prefix=J&max-keys=2",
                            S3_HOST OLD_DATE EMPTY_PAYLOAD AUTHORIZATION(
                                "s3", "host;x-amz-content-sha256;x-amz-date")),
                 SPAN(""), S3_KEY, S3_TIME,
                 "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
    const char *put = S3_HOST OLD_DATE
        "Date: Fri, 24 May 2013 00:00:00 GMT\n"
        "x-amz-storage-class: REDUCED_REDUNDANCY\n"
        "x-amz-content-sha256: "
        "44ce7dd67c959e0d3524ffac1771dfbba87d2b6b4b4e99e42034a8b803f8b072\n" AUTHORIZATION(
            "s3", "date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class");
    static const char *const spellings[] = {"/test$file.text", "/test%24file.text"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_signs(request_of("PUT", spellings[i], put), SPAN("Welcome to Amazon S3."), S3_KEY,
                     S3_TIME, "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
}

#define PRESIGNED(day, signature)                                                                  \
    "X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=AKIAIOSFODNN7EXAMPLE%2F" day                \
    "%2Fus-east-1%2Fs3%2Faws4_request&X-Amz-Date=" day                                             \
    "T000000Z&X-Amz-Expires=86400&X-Amz-SignedHeaders=host&X-Amz-Signature=" signature

static void s3_presigned(void **state G_GNUC_UNUSED) {
    Message request =
        request_of("GET", "/test.txt?" PRESIGNED("20010203", "__REDACTED_1__"), S3_HOST);
    assert_true(sigv4_sign(&arena, &request, SPAN(""), S3_KEY, S3_TIME));
    const char *signed_query = request.query.ptr;
    assert_string_equal(
        arena_copy(&arena, request.query).ptr,
        PRESIGNED("20130524", "aeeed9bbccd4d02ee5c0109b86d86835f995330da4c265957d157751f604d404"));
    assert_true(sigv4_sign(&arena, &request, SPAN(""), S3_KEY, S3_TIME));
    assert_ptr_equal(request.query.ptr, signed_query);
}

static void another_service(void **state G_GNUC_UNUSED) {
    assert_signs(
        request_of("GET", "/?Action=ListUsers&Version=2010-05-08",
                   "Host: iam.amazonaws.com\n"
                   "Content-Type: application/x-www-form-urlencoded; charset=utf-8\n" OLD_DATE
                       AUTHORIZATION("iam", "content-type;host;x-amz-date")),
        SPAN(""), IAM_KEY, IAM_TIME,
        "5d672d79c15b13162d9279b0855cfba6789a8edb4c82c400e06b5924a6f2b5d7");
    // As botocore signs it.
    assert_signs(request_of("POST", "/a/./b/../c%20d//e/?b=%7e&a=2&a=1%201&c",
                            "Host: api.test\nX-Note: a   b\n" OLD_DATE AUTHORIZATION(
                                "execute-api", "host;x-amz-date;x-note")),
                 SPAN("abc"), IAM_KEY, IAM_TIME,
                 "5bc25e339839460046e05aa82e783307962d521b08bcfd45c83baae0968d12a0");
}

static void date_stands_in_for_x_amz_date(void **state G_GNUC_UNUSED) {
    Message request =
        request_of("GET", "/", "Date: Sat, 03 Feb 2001 04:05:06 GMT\n" AUTHORIZATION("s3", "date"));
    assert_true(sigv4_sign(&arena, &request, SPAN(""), S3_KEY, S3_TIME));
    assert_true(span_equal(request.headers.items[0].value, SPAN("Fri, 24 May 2013 00:00:00 GMT")));
    assert_non_null(strstr(request.headers.items[1].value.ptr, "=AK/ID/20130524/us-east-1/s3/"));
}

static void what_cannot_be_signed_is_left(void **state G_GNUC_UNUSED) {
    static const char *const heads[] = {
        OLD_DATE "X-Amz-Content-Sha256: STREAMING-AWS4-HMAC-SHA256-PAYLOAD\n" AUTHORIZATION(
            "s3", "x-amz-date"),
        OLD_DATE AUTHORIZATION("s3", "host;x-amz-date"),
        OLD_DATE "Authorization: AWS4-HMAC-SHA256 __REDACTED_1__",
        OLD_DATE "Authorization: AWS4-HMAC-SHA256 Credential=k/a/b/cdef/x, SignedHeaders=a",
        OLD_DATE "Authorization: Bearer abc"};
    for (size_t i = 0; i < G_N_ELEMENTS(heads); i++) {
        Message request = request_of("PUT", "/", heads[i]);
        assert_false(sigv4_sign(&arena, &request, SPAN(""), S3_KEY, S3_TIME));
        assert_true(span_equal(request.headers.items[0].value, SPAN("20010203T040506Z")));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(s3_in_a_header), cmocka_unit_test(s3_presigned),
        cmocka_unit_test(another_service), cmocka_unit_test(date_stands_in_for_x_amz_date),
        cmocka_unit_test(what_cannot_be_signed_is_left)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_clear(&arena);
    return failures;
}
