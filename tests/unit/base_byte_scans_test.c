// The scans that take a vector at a time agree with a look at each byte.
#include "core/base/byte_set.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void test_the_first_and_last_digit_are_found_at_every_place(void **state G_GNUC_UNUSED) {
    for (size_t len = 0; len <= 50; len++) {
        for (size_t place = 0; place <= len; place++) {
            // Its own allocation, so that a sanitiser sees a read past either end.
            g_autofree char *text = memset(g_malloc(MAX(len, 1)), 'x', len);
            if (place < len)
                text[place] = '7';
            for (size_t from = 0; from <= len; from++)
                assert_int_equal(bytes_find(text, len, from, byte_vector_digits),
                                 from <= place ? place : len);
            assert_int_equal(bytes_find_last(text, len, byte_vector_digits),
                             place < len ? place + 1 : 0);
        }
    }
}

static void test_a_set_holds_its_byte_or_all_past_ascii(void **state G_GNUC_UNUSED) {
    if (!cpu_is_wide())
        skip();
    char all[256];
    for (unsigned byte = 0; byte < sizeof all; byte++)
        all[byte] = (char)byte;
    for (unsigned member = 0; member < sizeof all; member++) {
        ByteSet set = {0};
        byte_set_add(&set, (char)member);
        for (unsigned byte = 0; byte < sizeof all; byte++) {
            uint64_t bits = byte_set_bits(&set, all + (size_t)byte / STRETCH * STRETCH);
            assert_int_equal(bits >> byte % STRETCH & 1, MIN(byte, 0x80) == MIN(member, 0x80));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_first_and_last_digit_are_found_at_every_place),
        cmocka_unit_test(test_a_set_holds_its_byte_or_all_past_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
