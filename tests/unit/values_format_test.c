// A value's format, and its spellings.
#include "decode/values/randomness.h"
#include "decode/values/spelling_names.h"
#include "decode/values/value_format.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define NOISE "f3A9k2Lm7Qx1Zp8Rt5Vb6Nc4Hd0Je2Gs9WyU"

static void test_formats(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"5f0c2a9e-7b1d-4c3e-9a8f-0d6e4b2c1a7f", "uuid"},
        {"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." NOISE, "jwt"},
        {"$2b$10$" NOISE "./aB3dE5gH7jK9mN1", "bcrypt"},
        {"$argon2id$v=19$m=65536,t=3,p=4$c2FsdHNhbHQ$" NOISE, "crypt"},
        {"pbkdf2_sha256$600000$Zp8Rt5Vb6Nc4Hd0Je2Gs9W$" NOISE "=", "crypt"},
        {"scrypt:32768:8:1$Vb6Nc4Hd$" NOISE, "crypt"},
        {"{SSHA}" NOISE, "crypt"},
        {"483920", "digits"},
        {"9f86d081884c7d65", "hex"},
        {NOISE "+/8=", "base64"},
        {NOISE "-_", "base64"},
        {"walnut-ferry-7301", "none"},
        {"pbkdf2_" NOISE, "base64"},
        {"decade", "none"},
        {"", "none"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *format = value_format(span_of_string(cases[i][0]));
        assert_string_equal(format ? format : "none", cases[i][1]);
    }
    assert_true(value_fits_format(SPAN("1234567890"), VALUE_FORMAT_HEX));
    assert_false(value_fits_format(SPAN("hunter2"), VALUE_FORMAT_BCRYPT));
}

static void test_spellings(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"plain", "\xc3\xbf\xc2\xbe\n"},         {"latin1+percent", "%FF%BE%0A"},
        {"crlf+json", "\xc3\xbf\xc2\xbe\\r\\n"}, {"hex-case", "C3BFC2BE0A"},
        {"base64+percent", "w7%2FCvgo%3D"},      {"base64-web-bare", "w7_Cvgo"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        Span written =
            spelling_write(&arena, span_of_string(cases[i][0]), SPAN("\xc3\xbf\xc2\xbe\n"));
        assert_string_equal(written.ptr, cases[i][1]);
    }
}

static void test_random_letters_that_can_be_said_are_no_identifier(void **state) {
    (void)state;
    static const char *const tokens[] = {
        "7q4dzhQoosSqesnaSxyuBalo3Rin", "7q4YweshbnAOPl83OsyyxFijfrvW",
        "7q4eaZyqjHhkfAhhleNehvauayZk", "7q4qhKzpFaawcHtonj4VarhWbpuF",
        "rNucw29ZapazbpObewlSkla4F"};
    static const char *const identifiers[] = {"Uint8ClampedArray", "toBase64StringOfUtf8Bytes",
                                              "Base64EncodedString"};
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
        assert_true(looks_generated(span_of_string(tokens[i])));
    for (size_t i = 0; i < G_N_ELEMENTS(identifiers); i++)
        assert_false(looks_generated(span_of_string(identifiers[i])));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_formats), cmocka_unit_test(test_spellings),
        cmocka_unit_test(test_random_letters_that_can_be_said_are_no_identifier)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
