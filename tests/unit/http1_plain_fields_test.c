// The quick way to read header lines gives what the long way does, or nothing.
#include "decode/http1/plain_fields.h"
#include "decode/http1/syntax.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const char HEAD[] = "Host: a\r\nX_A-name-longer-than-a-vector:  two  words \r\nEmpty:\r\n"
                           "Blank:  \r\nB:c\r\n\r\nbody";

// Returns whether the quick way took it.
static bool assert_read_alike(const char *bytes, size_t len) {
    g_autofree char *own = g_memdup2(bytes, len);
    PlainFields quick;
    Span lines = plain_fields_parse((Span){own, len}, &quick);
    if (!lines.ptr)
        return false;
    g_autoptr(Transaction) transaction = transaction_new();
    Headers headers = {0};
    assert_true(span_ends_with(lines, SPAN("\r\n")));
    lines.len -= strlen("\r\n");
    assert_false(fields_parse(transaction, "request", lines, &headers));
    assert_int_equal(transaction->anomaly_count, 0);
    assert_int_equal(quick.count, headers.count);
    for (size_t i = 0; i < headers.count; i++) {
        assert_true(span_equal(quick.items[i].name, headers.items[i].name));
        assert_true(span_equal(quick.items[i].value, headers.items[i].value));
    }
    return true;
}

static void test_a_head_is_taken_only_once_it_is_whole(void **state G_GNUC_UNUSED) {
    for (size_t len = 1; len <= strlen(HEAD); len++)
        assert_int_equal(assert_read_alike(HEAD, len), len >= strlen(HEAD) - strlen("body"));
}

static void test_any_byte_at_any_place_is_read_alike(void **state G_GNUC_UNUSED) {
    for (size_t place = 0; place < strlen(HEAD); place++) {
        size_t taken = 0;
        for (unsigned byte = 0; byte < 256; byte++) {
            g_autofree char *changed = g_strdup(HEAD);
            changed[place] = (char)byte;
            taken += assert_read_alike(changed, strlen(HEAD));
        }
        assert_true(taken > 0);
    }
}

static void test_too_many_fields_are_left_to_the_long_way(void **state G_GNUC_UNUSED) {
    g_autoptr(GString) head = g_string_new("\r\n");
    for (size_t count = 0; count <= MOST_PLAIN_FIELDS + 1; count++) {
        assert_int_equal(assert_read_alike(head->str, head->len), count <= MOST_PLAIN_FIELDS);
        g_string_prepend(head, "A: b\r\n");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_head_is_taken_only_once_it_is_whole),
        cmocka_unit_test(test_any_byte_at_any_place_is_read_alike),
        cmocka_unit_test(test_too_many_fields_are_left_to_the_long_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
