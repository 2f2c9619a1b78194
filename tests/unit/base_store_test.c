// A store gives back what was put, in any order, once that has moved to its file.
#include "core/base/store.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    STRINGS = 600 // of several megabytes in all
};

// Some are longer than what is read ahead.
static GString *string_numbered(size_t number) {
    GString *text = g_string_new(NULL);
    while (text->len < (number % 50 ? number * 17 : 40000))
        g_string_append_printf(text, "%zu,", number);
    return text;
}

static void assert_holds(const Store *store, size_t number) {
    g_auto(Arena) arena = {0};
    g_autoptr(GString) expected = string_numbered(number);
    Span found = store_get(store, number, &arena);
    assert_true(span_equal(found, span_of_buffer(expected)));
    assert_int_equal(found.ptr[found.len], '\0');
}

static void test_strings_are_read_in_any_order_while_more_are_put(void **state G_GNUC_UNUSED) {
    g_autoptr(Store) store = store_new();
    for (size_t i = 0; i < STRINGS; i++) {
        g_autoptr(GString) text = string_numbered(i);
        store_put(store, i, span_of_buffer(text));
        assert_holds(store, i * 9 / 10);
    }
    for (size_t i = 0; i < STRINGS; i++)
        assert_holds(store, i);
    for (size_t i = STRINGS; i-- > 0;)
        assert_holds(store, i);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_strings_are_read_in_any_order_while_more_are_put),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
