// The fields of a transaction, the limits, and what a live caller sees.
#include "decode/http1/syntax.h"
#include "http_script.h"

#define OK "s HTTP/1.1 200 OK|Content-Length: 2||ok"

static const size_t read_sizes[] = {SIZE_MAX, 1};

static void assert_headers(const Headers *headers, const char *expected) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < headers->count; i++) {
        span_append(g_string_append_c(text, '<'), headers->items[i].name);
        span_append(g_string_append_c(text, '='), headers->items[i].value);
        g_string_append_c(text, '>');
    }
    assert_string_equal(text->str, expected);
}

static void test_heads_keep_order_case_and_bad_lines(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(read_sizes); i++) {
        g_autoptr(GPtrArray) taken = converse(
            STEPS("c GET /a?b?c HTTP/1.0|Z: 1|Bad : 2|no colon|z:\t3 |Fold: a | \tb|E:||",
                  "s HTTP/1.1 200 Pr\xeat  |Transfer-Encoding: chunked||2|ok|0|X-Sum: 7||"),
            read_sizes[i], true);
        const Transaction *transaction = taken->pdata[0];
        assert_span(transaction->request->path, "/a");
        assert_span(transaction->request->query, "b?c");
        assert_span(transaction->request->version, "HTTP/1.0");
        assert_headers(&transaction->request->headers,
                       "<Z=1><Bad =2><no colon=><z=3><Fold=a b><E=>");
        assert_span(transaction->response->reason, "Pr\xeat  ");
        assert_headers(&transaction->response->headers, "<Transfer-Encoding=chunked>");
        assert_headers(&transaction->response->trailers, "<X-Sum=7>");
        assert_int_equal(transaction->response->body_len, 2);
    }
}

static void test_wire_is_exact(void **state) {
    (void)state;
    const char *sent =
        "c \r\nPUT  /a HTTP/1.1\nTransfer-Encoding:chunked\r\n\r\n1;x\r\na\r\n0\r\n\r\n";
    for (size_t i = 0; i < G_N_ELEMENTS(read_sizes); i++) {
        g_autoptr(GPtrArray) taken = converse(STEPS(sent), read_sizes[i], true);
        assert_span(((Transaction *)taken->pdata[0])->request->wire, sent + 2);
    }
}

static void test_events_times_and_what_became_of_the_connection(void **state) {
    (void)state;
    g_autoptr(GPtrArray) taken =
        converse(STEPS("c GE", "c T /a HTTP/1.1|Connection: close||", "s HTTP/1.1 200 OK|",
                       "s Content-Length: 2||o", "s k", "c GET /b HTTP/1.1||", "s fin", "c fin"),
                 SIZE_MAX, true);
    const Transaction *first = taken->pdata[0];
    const Transaction *second = taken->pdata[1];
    assert_int_equal(first->request->first_event, 1);
    assert_int_equal(first->request->last_event, 2);
    assert_int_equal(first->response->first_event, 3);
    assert_int_equal(first->response->last_event, 5);
    assert_int_equal(first->t_us, 1000);
    assert_int_equal(first->elapsed_us, 4000);
    assert_true(first->keep_alive && first->closed_by == CLOSED_BY_NOBODY);
    assert_int_equal(second->seq, 2);
    assert_int_equal(second->elapsed_us, NO_ELAPSED);
    assert_true(!second->keep_alive && second->closed_by == CLOSED_BY_SERVER);
}

static void test_details_count_bytes(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(read_sizes); i++) {
        g_autoptr(GPtrArray) taken =
            converse(STEPS("c GET /a HTTP/1.1||", OK, "s surplus|", "c GET /b HTTP/1.1||one",
                           "s HTTP/1.1 101 ||frame", "c four"),
                     read_sizes[i], true);
        assert_span(((Transaction *)taken->pdata[0])->anomalies[0].detail,
                    "9 bytes from the server outside any message");
        assert_span(((Transaction *)taken->pdata[1])->anomalies[0].detail,
                    "a tunnel: 7 bytes from the client and 5 from the server, not kept");
    }
}

static void check_limit(const char *before, const char *repeated, size_t count, const char *after,
                        const char *expected) {
    g_autoptr(GString) step = g_string_new(before);
    for (size_t i = 0; i < count; i++)
        g_string_append(step, repeated);
    g_string_append(step, after);
    const size_t sizes[] = {SIZE_MAX, 7};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(GPtrArray) taken =
            converse(STEPS(step->str, OK, "c GET /b HTTP/1.1||", OK), sizes[i], true);
        assert_int_equal(taken->len, 2);
        Message *request = ((Transaction *)taken->pdata[0])->request;
        request->path.len = MIN(request->path.len, 2);
        g_autofree char *both = g_strconcat(expected, "\nGET /b -> 200 'ok'\n", NULL);
        assert_summary(taken, both);
    }
}

static void test_past_a_limit_the_rest_goes_on(void **state) {
    (void)state;
    const char *start = "c PUT /a HTTP/1.1\r\n";
    const char *end = "Content-Length: 2||hi";
    const char *over = "PUT /a 'hi'... -> 200 'ok' [limit]";
    check_limit(start, "A: 1\r\n", HTTP_FIELD_LIMIT - 1, end, "PUT /a 'hi' -> 200 'ok'");
    check_limit(start, "A: 1\r\n", HTTP_FIELD_LIMIT + 1, end, over);
    check_limit("c PUT /a HTTP/1.1|A: ", "12345678", HTTP_HEAD_LIMIT / 8, "|Content-Length: 2||hi",
                over);
    check_limit("c PUT /a", "12345678", HTTP_HEAD_LIMIT / 8, " HTTP/1.1|Content-Length: 2||hi",
                over);
    check_limit("c PUT /a HTTP/1.1|Transfer-Encoding: chunked||2|hi|0|", "A: 1\r\n",
                HTTP_FIELD_LIMIT + 1, "|", over);
}

static void test_rebuilt_messages_are_not_framed_by_their_headers(void **state) {
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(read_sizes); i++) {
        g_autoptr(GPtrArray) taken =
            converse(STEPS("c POST /a HTTP/2|:path: /a||2|hi",
                           "s HTTP/2 200 |transfer-encoding: chunked||2|ok", "c GET /b h3||0|",
                           "s HTTP/1.1 200 OK|Content-Length: 900||-|"),
                     read_sizes[i], false);
        assert_summary(taken, "POST /a 'hi' -> 200 'ok'\nGET /b -> 200 absent [missing-body]\n");
        const Transaction *first = taken->pdata[0];
        assert_headers(&first->request->headers, "<:path=/a>");
        assert_null(first->response->wire.ptr);
    }
}

static void test_a_live_caller_sees_each_stage(void **state) {
    (void)state;
    g_autoptr(HttpConnection) connection = http_connection_new(true);
    Player player = {connection, SIZE_MAX, 0};
    play_step(&player, "c PUT /a HTTP/1.1|Content-Length: 4||ab");
    assert_false(http_connection_is_responding(connection));
    play_steps(&player, STEPS("s HTTP/1.1 100 ||", "s HT"));
    assert_int_equal(http_connection_peek(connection)->interim_count, 1);
    assert_true(http_connection_is_responding(connection));
    assert_null(http_connection_take(connection, HTTP_ANSWERED));

    play_step(&player, "s TP/1.1 413 No|Content-Length: 0||");
    assert_null(http_connection_take(connection, HTTP_WHOLE));
    g_autoptr(Transaction) early = http_connection_take(connection, HTTP_ANSWERED);
    assert_span(early->request->body, "ab");
    assert_false(early->request->complete);

    play_steps(&player, STEPS("c cdGET /b HTTP/1.1||", "s HTTP/1.1 200 OK||ab"));
    assert_true(http_connection_awaits_close(connection));
    play_step(&player, "s fin");
    assert_null(http_connection_take(connection, HTTP_SETTLED));
    g_autoptr(Transaction) whole = http_connection_take(connection, HTTP_WHOLE);
    assert_span(whole->request->path, "/b");
    assert_true(whole->response->complete);
}

static void check_invariants(const Transaction *transaction, uint64_t seq) {
    assert_int_equal(transaction->seq, seq);
    assert_int_equal(transaction->elapsed_us == NO_ELAPSED, transaction->response == NULL);
    const Message *messages[] = {transaction->request, transaction->response};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        if (!messages[i] || !messages[i]->complete)
            assert_true(transaction->anomaly_count > 0);
        if (messages[i]) {
            assert_in_range(messages[i]->first_event, 1, messages[i]->last_event);
            assert_true(messages[i]->body_len <= messages[i]->wire.len);
        }
    }
}

static void test_any_order_of_fragments_gives_sound_transactions(void **state) {
    (void)state;
    static const char *const fragments[] = {
        "c GET /a HTTP/1.1||",
        "c HEAD /a HTTP/1.1||",
        "c CONNECT h HTTP/1.1||",
        "c GET /a|",
        "c PUT /a HTTP/1.1|Content-Length: 3|Expect: 100-continue||",
        "c GE",
        "c {x}",
        "c |",
        "c PUT /a HTTP/1.1|Transfer-Encoding: chunked||",
        "c 1|a|",
        "c 0||",
        "c gap 0",
        "c gap 2",
        "c GET /a HTTP/1.1||GET /b HTTP/1.1||",
        "c fin",
        OK,
        OK,
        "s HTTP/1.1 100 ||",
        "s HTTP/1.1 101 ||",
        "s HTTP/1.1 200 OK|",
        "s HTTP/1.1 200 OK|Content-Length: 5||",
        "s HTTP/1.1 200 OK|Transfer-Encoding: chunked||",
        "s 3|a",
        "s 0||",
        "s |",
        "s HT",
        "s x",
        "s xHTTP/1.1 204 ||",
        "s xHTTP/1.1 100 ||",
        "s xHTTP/1.1 200 ||",
        "s gap 0",
        "s gap 2",
        "s reset"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(HttpConnection) connection = http_connection_new(true);
        Player player = {connection, round % 4 ? SIZE_MAX : 2, 0};
        uint64_t seq = 0;
        for (int left = 14; left >= 0; left--) {
            if (left)
                play_step(&player, fragments[g_rand_int(random) % G_N_ELEMENTS(fragments)]);
            else
                http_connection_end(connection);
            for (Transaction *taken;
                 (taken = http_connection_take(connection, (HttpReadiness)(round % 3)));) {
                check_invariants(taken, ++seq);
                transaction_free(taken);
            }
        }
        assert_int_equal(seq > 0, http_connection_slots(connection) > 0);
    }
}

static void test_an_unsafe_byte_is_seen_at_every_place(void **state) {
    (void)state;
    for (size_t len = 1; len < 26; len++) {
        for (size_t place = 0; place < len; place++) {
            g_autofree char *text = g_strnfill(len, 'x');
            for (int byte = 0; byte <= ' '; byte++) {
                text[place] = (char)byte;
                assert_int_equal(has_unsafe_byte((Span){text, len}), !byte || byte == '\r');
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_heads_keep_order_case_and_bad_lines),
        cmocka_unit_test(test_an_unsafe_byte_is_seen_at_every_place),
        cmocka_unit_test(test_wire_is_exact),
        cmocka_unit_test(test_events_times_and_what_became_of_the_connection),
        cmocka_unit_test(test_details_count_bytes),
        cmocka_unit_test(test_past_a_limit_the_rest_goes_on),
        cmocka_unit_test(test_rebuilt_messages_are_not_framed_by_their_headers),
        cmocka_unit_test(test_a_live_caller_sees_each_stage),
        cmocka_unit_test(test_any_order_of_fragments_gives_sound_transactions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
