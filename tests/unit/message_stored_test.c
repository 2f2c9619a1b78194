// A transaction comes back from a store as it went in, on both sides of where a length stops
// fitting in one byte.
#include "core/message/stored.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static const size_t lengths[] = {0, 1, 253, 254, 255, 256, 70000};

// Its bytes are those that mark a long span and an absent one.
static Span text_of_length(Arena *arena, size_t len) {
    char *bytes = arena_take(arena, len);
    for (size_t i = 0; i < len; i++)
        bytes[i] = (char)(255 - i % 3);
    return (Span){bytes, len};
}

static void assert_same_span(Span found, Span expected) {
    assert_true(expected.ptr ? found.ptr && span_equal(found, expected) : !found.ptr);
}

static Transaction *stored_and_loaded(const Transaction *transaction) {
    g_autoptr(Store) store = store_new();
    transaction_store(store, 1, transaction);
    store_put(store, 0, SPAN("what follows"));
    return transaction_load(store, 1);
}

static void test_a_span_keeps_its_length_or_stays_absent(void **state G_GNUC_UNUSED) {
    for (size_t i = 0; i <= G_N_ELEMENTS(lengths); i++) {
        g_autoptr(Transaction) put = transaction_new();
        Span text = i ? text_of_length(&put->arena, lengths[i - 1]) : SPAN_ABSENT;
        put->capture = text;
        put->response = transaction_new_message(put);
        put->response->body = text;
        put->response->status = 204;
        transaction_add_interim(put, put->response);
        transaction_add_redaction(put, (Redaction){.format = text, .length = 7});

        g_autoptr(Transaction) got = stored_and_loaded(put);
        assert_same_span(got->capture, text);
        assert_same_span(got->listen, SPAN_ABSENT);
        assert_null(got->request);
        assert_same_span(got->response->body, text);
        assert_int_equal(got->response->status, 204);
        assert_same_span(got->interim[0].body, text);
        assert_same_span(got->redactions[0].format, text);
        assert_int_equal(got->redactions[0].length, 7);
    }
}

static void test_a_list_keeps_its_items(void **state G_GNUC_UNUSED) {
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        g_autoptr(Transaction) put = transaction_new();
        put->request = transaction_new_message(put);
        for (size_t item = 0; item < lengths[i]; item++) {
            transaction_add_header(put, &put->request->headers,
                                   (Header){SPAN("n"), text_of_length(&put->arena, item % 5)});
            transaction_add_event(put, (Moment){.event = item});
        }

        g_autoptr(Transaction) got = stored_and_loaded(put);
        assert_int_equal(got->request->headers.count, lengths[i]);
        assert_int_equal(got->event_count, lengths[i]);
        for (size_t item = 0; item < lengths[i]; item++) {
            assert_same_span(got->request->headers.items[item].value,
                             put->request->headers.items[item].value);
            assert_int_equal(got->events[item].event, item);
        }
        assert_null(got->response);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_span_keeps_its_length_or_stays_absent),
        cmocka_unit_test(test_a_list_keeps_its_items),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
