// The table of a literal list gives what a search of the list gives.
#include "core/base/words.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

// Some of these share their ends and their length, and so their slot.
#define LIST "a Content-Type cat cot cut  :80 [::1] x-y"

static void test_every_part_of_the_list_in_any_case(void **state G_GNUC_UNUSED) {
    Span words = SPAN(LIST " A CONTENT-type CUT cit {::1} x\ry");
    for (size_t start = 0; start < words.len; start++) {
        for (size_t end = start; end <= words.len; end++) {
            Span word = span_slice(words, start, end);
            assert_int_equal(word_is_among(word, LIST), word_is_in_list(word, SPAN(LIST)));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_part_of_the_list_in_any_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
