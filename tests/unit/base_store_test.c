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

static bool holds(const Store *store, size_t number) {
    g_auto(Arena) arena = {0};
    g_autoptr(GString) expected = string_numbered(number);
    Span found = store_get(store, number, &arena);
    return span_equal(found, span_of_buffer(expected)) && !found.ptr[found.len];
}

static void test_strings_are_read_in_any_order_while_more_are_put(void **state G_GNUC_UNUSED) {
    g_autoptr(Store) store = store_new();
    for (size_t i = 0; i < STRINGS; i++) {
        g_autoptr(GString) text = string_numbered(i);
        store_put(store, i, span_of_buffer(text));
        assert_true(holds(store, i * 9 / 10));
    }
    for (size_t i = 0; i < STRINGS; i++)
        assert_true(holds(store, i));
    for (size_t i = STRINGS; i-- > 0;)
        assert_true(holds(store, i));
}

enum {
    READERS = 4,
    SHORT_STRINGS = 200000
};

// Returns how many were wrong.
static void *read_here_and_there(void *store) {
    size_t wrong = 0;
    for (size_t i = 0; i < SHORT_STRINGS / 20; i++) {
        g_auto(Arena) arena = {0};
        size_t number = (size_t)g_random_int_range(0, SHORT_STRINGS);
        wrong += memcmp(store_get(store, number, &arena).ptr, &number, sizeof number) != 0;
    }
    return GSIZE_TO_POINTER(wrong);
}

static void test_several_threads_may_read(void **state G_GNUC_UNUSED) {
    g_autoptr(Store) store = store_new();
    for (size_t i = 0; i < SHORT_STRINGS; i++)
        store_put(store, i, (Span){(const char *)&i, sizeof i});
    GThread *readers[READERS];
    for (size_t i = 0; i < READERS; i++)
        readers[i] = g_thread_new(NULL, read_here_and_there, store);
    size_t wrong = 0;
    for (size_t i = 0; i < READERS; i++)
        wrong += GPOINTER_TO_SIZE(g_thread_join(readers[i]));
    assert_int_equal(wrong, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_strings_are_read_in_any_order_while_more_are_put),
        cmocka_unit_test(test_several_threads_may_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
