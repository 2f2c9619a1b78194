// Conversations as data, for the tests of src/decode/http1.
//
// A step is "c " or "s " and then bytes, in which | stands for CRLF; or "c fin", "s reset" or
// "s gap 5" (0 for an unknown size). Each transaction is summed up on a line:
//
//     POST /a 'sent' -> 100 201 'received'... [cut gap]
//
// A missing message is "-", a missing status "?", and "..." marks a message as incomplete.
#pragma once

#include "decode/http1/connection.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define STEPS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    HttpConnection *connection;
    size_t read_size;
    uint64_t events;
} Player;

static inline HttpEvent next_event(Player *player) {
    player->events++;
    return (HttpEvent){player->events, (int64_t)player->events * 1000};
}

static inline void play_bytes(Player *player, HttpSide from, Span bytes) {
    while (bytes.len) {
        // Its own allocation, so that a sanitiser sees a read past either end.
        size_t len = MIN(bytes.len, player->read_size);
        g_autofree char *read = g_memdup2(bytes.ptr, len);
        http_connection_data(player->connection, from, (Span){read, len}, next_event(player));
        bytes = span_from(bytes, len);
    }
}

static inline void play_step(Player *player, const char *step) {
    HttpSide from = step[0] == 'c' ? HTTP_CLIENT : HTTP_SERVER;
    const char *action = step + 2;
    if (g_str_equal(action, "fin")) {
        http_connection_fin(player->connection, from);
    } else if (g_str_equal(action, "reset")) {
        http_connection_reset(player->connection, from);
    } else if (g_str_has_prefix(action, "gap ")) {
        http_connection_gap(player->connection, from, strtoull(action + 4, NULL, 10),
                            next_event(player));
    } else {
        g_auto(GStrv) lines = g_strsplit(action, "|", -1);
        g_autofree char *bytes = g_strjoinv("\r\n", lines);
        play_bytes(player, from, span_of_string(bytes));
    }
}

static inline void play_steps(Player *player, const char *const *steps) {
    for (; *steps; steps++)
        play_step(player, *steps);
}

static inline void sum_up_body(GString *out, const Message *message) {
    if (!message->body.ptr)
        g_string_append(out, " absent");
    else if (message->body.len)
        g_string_append_printf(out, " '%.*s'", (int)message->body.len, message->body.ptr);
    if (!message->complete)
        g_string_append(out, "...");
}

static inline void sum_up(GString *out, const Transaction *transaction) {
    const Message *request = transaction->request;
    const Message *response = transaction->response;
    if (request) {
        span_append(out, request->method);
        message_append_target(g_string_append_c(out, ' '), request);
        sum_up_body(out, request);
    }
    g_string_append(out, request ? " ->" : "- ->");
    for (size_t i = 0; i < transaction->interim_count; i++)
        g_string_append_printf(out, " %d", transaction->interim[i].status);
    if (response && response->status != NO_STATUS)
        g_string_append_printf(out, " %d", response->status);
    else
        g_string_append(out, response ? " ?" : " -");
    if (response)
        sum_up_body(out, response);
    for (size_t i = 0; i < transaction->anomaly_count; i++)
        span_append(g_string_append(out, i ? " " : " ["), transaction->anomalies[i].kind);
    g_string_append(out, transaction->anomaly_count ? "]\n" : "\n");
}

// The transactions, taken as soon as each settles, in an array that frees them.
static inline GPtrArray *converse(const char *const *steps, size_t read_size, bool exact) {
    g_autoptr(HttpConnection) connection = http_connection_new(exact);
    Player player = {connection, read_size, 0};
    GPtrArray *taken = g_ptr_array_new_with_free_func((GDestroyNotify)transaction_free);
    for (bool ended = false; !ended; steps++) {
        ended = !*steps;
        if (ended)
            http_connection_end(connection);
        else
            play_step(&player, *steps);
        for (Transaction *next; (next = http_connection_take(connection, HTTP_SETTLED));)
            g_ptr_array_add(taken, next);
    }
    return taken;
}

static inline void assert_summary(GPtrArray *transactions, const char *expected) {
    g_autoptr(GString) summary = g_string_new(NULL);
    for (guint i = 0; i < transactions->len; i++)
        sum_up(summary, transactions->pdata[i]);
    assert_string_equal(summary->str, expected);
}

static inline void assert_span(Span actual, const char *expected) {
    assert_non_null(actual.ptr);
    g_autofree char *text = g_strndup(actual.ptr, actual.len);
    assert_string_equal(text, expected);
}
