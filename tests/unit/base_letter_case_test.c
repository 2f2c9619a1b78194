// Comparing text all at once, in any letter case, gives what comparing each byte gives.
#include "core/base/span.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void assert_agrees_for_every_byte(size_t len, size_t place, char wanted_byte) {
    // Their own allocations, so that a sanitiser sees a read past either end.
    g_autofree char *name = memset(g_malloc(len), 'x', len);
    g_autofree char *wanted = memset(g_malloc(len), 'X', len);
    wanted[place] = wanted_byte;
    for (unsigned byte = 0; byte <= UINT8_MAX; byte++) {
        name[place] = (char)byte;
        assert_int_equal(span_equal_nocase((Span){name, len}, (Span){wanted, len}),
                         g_ascii_tolower((char)byte) == g_ascii_tolower(wanted_byte));
    }
}

static void test_only_letters_match_in_either_case(void **state G_GNUC_UNUSED) {
    for (size_t len = 1; len <= 18; len++) {
        for (size_t place = 0; place < len; place++) {
            for (const char *byte = "azAZ@[`{-0\xc1"; *byte; byte++)
                assert_agrees_for_every_byte(len, place, *byte);
        }
    }
}

static void test_a_longer_or_shorter_name_is_another(void **state G_GNUC_UNUSED) {
    assert_false(span_equal_nocase(SPAN("Hosts"), SPAN("Host")));
    assert_false(span_equal_nocase(SPAN("Hos"), SPAN("Host")));
    assert_false(span_equal_nocase(SPAN_ABSENT, SPAN("Host")));
    assert_true(span_equal_nocase(SPAN_ABSENT, SPAN("")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_only_letters_match_in_either_case),
        cmocka_unit_test(test_a_longer_or_shorter_name_is_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
