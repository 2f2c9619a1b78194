// The value scanners, the content codings and redaction. The input is a target, header lines, an
// empty line and a body, with LF for line ends. The same message comes back as the answer.
#include "fuzz.h"

#include "core/json/json.h"
#include "decode/values/coding.h"
#include "decode/values/walk.h"
#include "sanitise/redact/redactor.h"

enum {
    DECOMPRESSION_LIMIT = 16 * 1024
};

static Span keep(GPtrArray *copies, Span bytes) {
    char *copy = exact_copy(bytes);
    g_ptr_array_add(copies, copy);
    return (Span){copy, bytes.len};
}

static Transaction *parse_request(Span text, GPtrArray *copies) {
    Transaction *transaction = transaction_new();
    Message *request = transaction->request = transaction_new_message(transaction);
    Span line = text, name = text;
    take_piece(&text, SPAN("\n"), &line);
    take_piece(&line, SPAN("?"), &name);
    request->method = SPAN("POST");
    request->path = keep(copies, name);
    request->query = keep(copies, line);
    while (take_piece(&text, SPAN("\n"), &line) && take_piece(&line, SPAN(":"), &name)) {
        Header header = {keep(copies, name), keep(copies, span_trim(line))};
        transaction_add_header(transaction, &request->headers, header);
    }
    request->body = keep(copies, text);
    request->body_len = text.len;
    request->complete = true;
    Message *response = transaction->response = transaction_new_message(transaction);
    response->status = text.len % 2 ? 200 : 422;
    response->body = request->body;
    for (size_t i = 0; i < request->headers.count; i++)
        transaction_add_header(transaction, &response->headers, request->headers.items[i]);
    return transaction;
}

static const void *check_value(const Value *value, void *place) {
    Spot spot = value_spot(value, value->text);
    size_t field_length = value->field->bytes->len;
    g_assert(spot.offset <= field_length && spot.length <= field_length - spot.offset);
    value_append_at(g_string_truncate(place, 0), value);
    return NULL;
}

static void check_redacted_body(Transaction *transaction, Span before) {
    Span after = transaction->request->body;
    bool recorded = false;
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        const Redaction *redaction = &transaction->redactions[i];
        if (span_equal(redaction->where, SPAN("request.body"))) {
            g_assert(redaction->offset + redaction->length <= after.len);
            recorded = true;
        }
    }
    bool withheld = !after.ptr;
    g_assert(recorded || withheld || span_equal(before, after));
    if (!withheld && json_parse(&transaction->arena, before, NULL))
        g_assert(json_parse(&transaction->arena, after, NULL));
}

static void redact(Transaction *transaction, const Rules *rules) {
    g_autoptr(Redactor) redactor = redactor_new(rules);
    do {
        redactor_learn(redactor, transaction);
    } while (redactor_wants_another_pass(redactor));
    redactor_apply(redactor, transaction);
}

static Rules *rules_of(const char *more) {
    g_autofree char *text = g_strconcat("[redact]\nmax_decompressed_mib = 1\n", more, NULL);
    return rules_load(NULL, path_holding(span_of_string(text)), NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static Rules *defaults;
    static Rules *unfiltered;
    static Rules *greedy;
    if (!defaults) {
        defaults = rules_of("");
        greedy = rules_of("formats = random, email\nkeep = kept");
        unfiltered = rules_of("keys = /a/pointer/that/no/input/has");
    }
    g_autoptr(GPtrArray) copies = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Transaction) transaction = parse_request((Span){(const char *)data, size}, copies);
    transaction_decompress(transaction, DECOMPRESSION_LIMIT);
    g_autoptr(GString) place = g_string_new(NULL);
    walk_transaction(transaction, check_value, place);

    Span body = transaction->request->body;
    g_autoptr(Transaction) twin = transaction_borrow(transaction);
    g_autoptr(Transaction) stripped = transaction_borrow(transaction);
    redact(stripped, greedy);
    check_redacted_body(stripped, body);
    redact(transaction, defaults);
    // A JSON Pointer makes the walk visit every value, so this shows that skimming misses nothing.
    redact(twin, unfiltered);
    g_assert(span_equal(transaction->request->body, twin->request->body));
    g_assert(transaction->redaction_count == twin->redaction_count);
    check_redacted_body(transaction, body);
    check_corpus_line(transaction);
    return 0;
}
