#include "drive/signing/digests.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Of "abc", and of "abd".
#define OLD_SHA256 "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0="
#define NEW_SHA256 "pS0VnyYrLG3bckphhAvvw26zDIiHekAwtly+himESck="
#define OLD_MD5 "kAFQmDzST7DWlj99KOF/cg=="
#define NEW_MD5 "SRHlFuWqIdMnUS4Mixl2Fg=="
#define NEW_SHA256_HEX "a52d159f262b2c6ddb724a61840befc36eb30c88877a4030b65cbe86298449c9"
#define OLD_SHA512                                                                                 \
    "3a81oZNherrMQXNJriBBMRLm+k6JqX6iCp7u5ktV05ohkpkqJ0/BqDa6PCOj/uu9RU1EI2Q86A4qmslPpUyknw=="
#define NEW_SHA512                                                                                 \
    "GphAwnpc8i2rBgzdioPaKw+8sa61LU+dOJS2OQg+IFpas/avrushuOmbXg/pPar6q+7ydNpdbq3MnbNuW29kxA=="

// With NULL, the value must be the very span that it was.
static void assert_becomes(const char *name, const char *value, const char *expected) {
    g_auto(Arena) arena = {0};
    Header header = {span_of_string(name), span_of_string(value)};
    digests_update(&arena, &(Message){.headers = {&header, 1}}, SPAN("abc"), SPAN("abd"));
    if (expected)
        assert_string_equal(arena_copy(&arena, header.value).ptr, expected);
    else
        assert_ptr_equal(header.value.ptr, value);
}

static void a_digest_is_known_by_its_value(void **state G_GNUC_UNUSED) {
    assert_becomes("Content-MD5", OLD_MD5, NEW_MD5);
    assert_becomes("Digest", "MD5=" OLD_MD5 ",SHA-256=" OLD_SHA256,
                   "MD5=" NEW_MD5 ",SHA-256=" NEW_SHA256);
    assert_becomes("Content-Digest", "sha-512=:" OLD_SHA512 ":", "sha-512=:" NEW_SHA512 ":");
    assert_becomes("X-Integrity", "sha256-" OLD_SHA256, "sha256-" NEW_SHA256);
    assert_becomes("X-Sum", "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0",
                   "pS0VnyYrLG3bckphhAvvw26zDIiHekAwtly-himESck");
    assert_becomes("X-Sum", "sha1:A9993E364706816ABA3E25717850C26C9CD0D89D",
                   "sha1:CB4CC28DF0FDBE0ECF9D9662E294B118092A5735");
    assert_becomes("X-Amz-Content-Sha256",
                   "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
                   NEW_SHA256_HEX);
    assert_becomes("x-amz-checksum-crc32", "NSRBwg==", "q0DUYQ==");
}

static void a_digest_that_fits_both_alphabets_is_in_the_usual_one(void **state G_GNUC_UNUSED) {
    g_auto(Arena) arena = {0};
    Header header = {SPAN("Content-MD5"), SPAN(NEW_MD5)};
    digests_update(&arena, &(Message){.headers = {&header, 1}}, SPAN("abd"), SPAN("abc"));
    assert_string_equal(arena_copy(&arena, header.value).ptr, OLD_MD5);
}

static void anything_else_stays(void **state G_GNUC_UNUSED) {
    assert_becomes("Content-MD5", "1B2M2Y8AsgTpgAmY7PhCfg==", NULL);
    assert_becomes("X-Amz-Content-Sha256", "UNSIGNED-PAYLOAD", NULL);
    assert_becomes("X-Note", "NSRBwg==", NULL);
    assert_becomes("X-Token", "__REDACTED_1__", NULL);
    assert_becomes("Digest", "unixsum=__REDACTED_1__", NULL);
}

static void a_placeholder_is_known_by_its_header(void **state G_GNUC_UNUSED) {
    assert_becomes("content-md5", "__REDACTED_1__", NEW_MD5);
    assert_becomes("X-Amz-Content-Sha256", "__REDACTED_1__", NEW_SHA256_HEX);
    assert_becomes("Repr-Digest", "__REDACTED_1__", "sha-256=:" NEW_SHA256 ":");
    assert_becomes("Content-Digest", "md5=:__REDACTED_1__==:, sha-512=:__REDACTED_2__:",
                   "md5=:" NEW_MD5 ":, sha-512=:" NEW_SHA512 ":");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_digest_is_known_by_its_value),
        cmocka_unit_test(a_digest_that_fits_both_alphabets_is_in_the_usual_one),
        cmocka_unit_test(anything_else_stays),
        cmocka_unit_test(a_placeholder_is_known_by_its_header)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
