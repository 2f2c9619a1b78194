// HTTP framing. The input is steps with "@@" between them, each a letter and its bytes: data (c,
// s), a gap (g, G), a FIN (f, F) or a reset (r, R), from the client or from the server. The
// messages must not depend on how the bytes were split into reads.
#include "fuzz.h"

#include "decode/http1/connection.h"

typedef struct {
    GString *messages;
    size_t anomalies;
} Outcome;

static void describe_message(GString *out, const Message *message) {
    if (!message) {
        g_string_append(out, "none\n");
        return;
    }
    g_string_append_printf(out, "%d %s %d %zu %zu ", message->status,
                           FRAMING_NAMES[message->framing], message->complete,
                           message->headers.count, message->trailers.count);
    span_append(out, message->method);
    span_append(out, message->path);
    span_append(out, message->body);
    g_string_append_c(out, '\n');
}

static void take_ready(HttpConnection *connection, Outcome *outcome) {
    for (Transaction *taken; (taken = http_connection_take(connection, HTTP_SETTLED));) {
        check_corpus_line(taken);
        describe_message(outcome->messages, taken->request);
        describe_message(outcome->messages, taken->response);
        outcome->anomalies += taken->anomaly_count;
        transaction_free(taken);
    }
}

static void push_data(HttpConnection *connection, HttpSide from, Span bytes, size_t read_size,
                      HttpEvent *event) {
    while (bytes.len) {
        size_t size = MIN(bytes.len, read_size);
        g_autofree char *copy = exact_copy(span_slice(bytes, 0, size));
        event->number++;
        http_connection_data(connection, from, (Span){copy, size}, *event);
        bytes = span_from(bytes, size);
    }
}

// Describes the messages, and returns the number of anomalies.
static size_t converse(Span steps, size_t read_size, GString *messages) {
    Outcome outcome = {.messages = messages};
    g_autoptr(HttpConnection) connection = http_connection_new(span_at(steps, 0) != 'h');
    HttpEvent event = {0};
    for (Span step; take_piece(&steps, SPAN("@@"), &step);) {
        char letter = span_at(step, 0);
        HttpSide from = byte_in(letter, "sGFR") ? HTTP_SERVER : HTTP_CLIENT;
        event.number++;
        if (byte_in(letter, "cs"))
            push_data(connection, from, span_from(step, 1), read_size, &event);
        else if (byte_in(letter, "gG"))
            http_connection_gap(connection, from, step.len - 1, event);
        else if (byte_in(letter, "fF"))
            http_connection_fin(connection, from);
        else if (byte_in(letter, "rR"))
            http_connection_reset(connection, from);
        take_ready(connection, &outcome);
    }
    http_connection_end(connection);
    take_ready(connection, &outcome);
    g_assert(!http_connection_peek(connection));
    return outcome.anomalies;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span steps = {(const char *)data, size};
    g_autoptr(GString) whole = g_string_new(NULL);
    g_autoptr(GString) split = g_string_new(NULL);
    size_t anomalies = converse(steps, SIZE_MAX, whole);
    converse(steps, 1 + size % 3, split);
    if (!anomalies && !g_string_equal(whole, split))
        g_error("read whole:\n%s\nread in pieces:\n%s", whole->str, split->str);
    return 0;
}
