// The parts of an answer: its status, interim responses, headers, body and trailers.
#include "analyse/compare/pairing_parts.h"

#include "core/message/placeholder.h"

static Place part(Span where) {
    return (Place){.kind = PLACE_PART, .key = where};
}

static void report_texts(const Pairing *pairing, const Place *place, Mismatch mismatch,
                         Span expected, Span actual) {
    JsonNode left = tree_leaf(SPAN_ABSENT, expected);
    JsonNode right = tree_leaf(SPAN_ABSENT, actual);
    report_mismatch(pairing, place, mismatch, expected.ptr ? &left : NULL,
                    actual.ptr ? &right : NULL);
}

static void report_unknown(const Pairing *pairing, const Place *place, const char *why) {
    if (pairing->visitor->unknown)
        pairing->visitor->unknown(pairing->context, place, why);
}

static Span status_text(Arena *arena, const Message *message) {
    return !message                       ? SPAN_ABSENT
           : message->status == NO_STATUS ? SPAN("no status line")
                                          : arena_printf(arena, "%d", message->status);
}

static void pair_interim(const Pairing *pairing, const Transaction *expected,
                         const Transaction *actual) {
    Arena *arena = pairing->arena;
    for (size_t i = 0; i < MAX(expected->interim_count, actual->interim_count); i++) {
        const Message *left = i < expected->interim_count ? &expected->interim[i] : NULL;
        const Message *right = i < actual->interim_count ? &actual->interim[i] : NULL;
        Place status = part(arena_printf(arena, "interim.%zu.status", i));
        if (left && right && left->status == right->status)
            pair_headers(pairing, arena_printf(arena, "interim.%zu.headers", i), &left->headers,
                         &right->headers, false);
        else
            report_texts(pairing, &status,
                         !left    ? MISMATCH_ADDED
                         : !right ? MISMATCH_REMOVED
                                  : MISMATCH_STATUS,
                         status_text(arena, left), status_text(arena, right));
    }
}

static void pair_bytes(const Pairing *pairing, const Place *body, Span expected, Span actual) {
    size_t offset = 0;
    while (offset < MIN(expected.len, actual.len) && expected.ptr[offset] == actual.ptr[offset])
        offset++;
    Place place = place_in(body, PLACE_OFFSET, SPAN_ABSENT, offset);
    if (!span_equal(expected, actual))
        report_texts(pairing, &place, MISMATCH_BYTES, expected, actual);
}

// The spaces after the first colon of a JSON text that is outside a string; or absent.
static Span spacing_of(Span text) {
    bool in_string = false;
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        i += in_string && byte == '\\';
        in_string ^= byte == '"';
        if (!in_string && byte == ':')
            return span_slice(text, i + 1, span_skip(text, i + 1, " \t\r\n"));
    }
    return SPAN_ABSENT;
}

typedef struct {
    const Pairing *outer;
    bool anything; // a value differed, or a spelling was reported
} Witness;

static void witness_values(void *context, const Place *place, const JsonNode *expected,
                           const JsonNode *actual) {
    Witness *witness = context;
    witness->anything |= !span_equal(expected->raw, actual->raw);
    witness->outer->visitor->values(witness->outer->context, place, expected, actual);
}

static void witness_mismatch(void *context, const Place *place, Mismatch mismatch,
                             const JsonNode *expected, const JsonNode *actual) {
    Witness *witness = context;
    witness->anything = true;
    report_mismatch(witness->outer, place, mismatch, expected, actual);
}

static Standing witness_standing(void *context, const Place *place, Span *text) {
    const Pairing *outer = ((Witness *)context)->outer;
    return outer->visitor->standing(outer->context, place, text);
}

static bool witness_varies(void *context, const Place *place, bool lengths_differ) {
    Witness *witness = context;
    bool varies = list_varies(witness->outer, place, lengths_differ);
    witness->anything |= varies;
    return varies;
}

static bool witness_unordered(void *context, const Place *place) {
    return list_is_unordered(((Witness *)context)->outer, place);
}

static void witness_spelling(void *context, const Place *place, const char *kind, Span expected,
                             Span actual) {
    Witness *witness = context;
    witness->anything = true;
    report_spelling(witness->outer, place, kind, expected, actual);
}

// Bytes that differ where no value does are spacing, so the walk is watched for one that does.
static void pair_trees(const Pairing *pairing, const Place *body, Tree expected, Tree actual,
                       Span expected_bytes, Span actual_bytes) {
    static const PairingVisitor watching = {witness_values,
                                            witness_mismatch,
                                            witness_standing,
                                            witness_varies,
                                            witness_unordered,
                                            witness_spelling,
                                            NULL,
                                            NULL};
    Witness witness = {pairing, false};
    Pairing watched = *pairing;
    watched.visitor = &watching;
    watched.context = &witness;
    pairing_nodes(&watched, body, expected.root, actual.root);
    Span left = expected.kind == CONTENT_JSON ? spacing_of(expected_bytes) : SPAN_ABSENT;
    Span right = left.ptr ? spacing_of(actual_bytes) : SPAN_ABSENT;
    bool respaced = right.ptr && !span_equal(left, right);
    if (!witness.anything || respaced)
        report_spelling(pairing, body, "spacing", SPAN_ABSENT, SPAN_ABSENT);
}

static void pair_contents(const Pairing *pairing, Place *body, const Message *expected,
                          const Message *actual) {
    if (pairing->skips_same_body && span_equal(expected->body, actual->body))
        return;
    Tree left = tree_of_body(pairing->arena, expected);
    body->is_form = left.kind == CONTENT_FORM;
    if (span_equal(expected->body, actual->body)) {
        if (left.root)
            pairing_nodes(pairing, body, left.root, left.root);
        else if (left.kind == CONTENT_TEXT && pairing->visitor->same_line)
            pair_lines(pairing, body, expected->body, actual->body);
        return;
    }
    Tree right = tree_of_body(pairing->arena, actual);
    bool binary = left.kind == CONTENT_BINARY || right.kind == CONTENT_BINARY;
    if (left.kind == CONTENT_XML && right.kind == CONTENT_XML && xml_is_malformed(actual->body) &&
        !xml_is_malformed(expected->body)) {
        report_texts(pairing, body, MISMATCH_CONTENT, SPAN("XML"), SPAN("malformed XML"));
    } else if (left.root && left.kind == right.kind) {
        pair_trees(pairing, body, left, right, expected->body, actual->body);
    } else if (left.kind == CONTENT_EMPTY || right.kind == CONTENT_EMPTY || left.root ||
               right.root) {
        report_texts(pairing, body, MISMATCH_CONTENT, span_of_string(content_kind_name(left.kind)),
                     span_of_string(content_kind_name(right.kind)));
    } else if (binary && !placeholder_find(expected->body).ptr) {
        pair_bytes(pairing, body, expected->body, actual->body);
    } else {
        pair_lines(pairing, body, expected->body, actual->body);
    }
}

// The first `*count` whole lines; sets `*count` to how many there were.
static Span whole_lines(Span text, size_t *count) {
    size_t end = 0;
    size_t lines = 0;
    for (size_t next; lines < *count && (next = span_until(text, end, "\n")) < text.len; lines++)
        end = next + 1;
    *count = lines;
    return span_slice(text, 0, end);
}

// A stream that the client left is compared as far as it was heard.
static void pair_beginnings(const Pairing *pairing, const Place *body, const Message *expected,
                            const Message *actual) {
    report_unknown(pairing, body, "cut short");
    Span heard = span_slice(actual->body, 0, MIN(actual->body.len, expected->body.len));
    if (tree_of_body(pairing->arena, expected).kind == CONTENT_BINARY) {
        pair_bytes(pairing, body, expected->body, heard);
        return;
    }
    size_t count = SIZE_MAX;
    Span lines = whole_lines(expected->body, &count);
    pair_lines(pairing, body, lines, whole_lines(actual->body, &count));
}

static Span payload_of(const Message *message) {
    size_t head = message->wire.len ? span_find(message->wire, SPAN("\r\n\r\n")) : SPAN_NOT_FOUND;
    return head == SPAN_NOT_FOUND ? SPAN_ABSENT : span_from(message->wire, head + 4);
}

static void pair_bodies(const Pairing *pairing, const Transaction *expected_transaction,
                        const Message *actual) {
    const Message *expected = expected_transaction->response;
    Place body = part(SPAN("response.body"));
    bool was_left =
        transaction_may_be_left(expected_transaction) && !(expected->complete && actual->complete);
    if (expected->complete != actual->complete && !was_left) {
        report_texts(pairing, &body, MISMATCH_CUT,
                     expected->complete ? SPAN("a whole response") : SPAN("cut short"),
                     actual->complete ? SPAN("a whole response") : SPAN("cut short"));
    } else if (!expected->body.ptr && !actual->body.ptr && expected->complete &&
               payload_of(expected).ptr && expected->framing == FRAMING_LENGTH &&
               actual->framing == FRAMING_LENGTH) {
        pair_bytes(pairing, &body, payload_of(expected), payload_of(actual));
    } else if (!expected->body.ptr || (was_left && !actual->body.ptr)) {
        report_unknown(pairing, &body, "withheld");
    } else if (!actual->body.ptr) {
        report_texts(pairing, &body, MISMATCH_CONTENT, SPAN("a readable body"),
                     SPAN("one that cannot be decompressed"));
    } else if (was_left) {
        pair_beginnings(pairing, &body, expected, actual);
    } else {
        pair_contents(pairing, &body, expected, actual);
    }
}

static bool is_refusal(int status) {
    return status >= 400 || status == NO_STATUS;
}

static void pair_status_lines(const Pairing *pairing, const Message *expected,
                              const Message *actual) {
    Place reason = part(SPAN("response.reason"));
    Place version = part(SPAN("response.version"));
    if (!span_equal(expected->reason, actual->reason) && !placeholder_find(expected->reason).ptr)
        report_spelling(pairing, &reason, "spelling", expected->reason, actual->reason);
    if (!span_equal(expected->version, actual->version))
        report_spelling(pairing, &version, "spelling", expected->version, actual->version);
}

void pairing_answers(const Pairing *pairing, const Transaction *expected,
                     const Transaction *actual) {
    const Message *left = expected->response;
    const Message *right = actual->response;
    if (left->status == right->status) {
        pair_status_lines(pairing, left, right);
    } else {
        Place status = part(SPAN("response.status"));
        report_texts(pairing, &status, MISMATCH_STATUS, status_text(pairing->arena, left),
                     status_text(pairing->arena, right));
        // An error page has nothing to say about the answer that it replaced.
        if (is_refusal(left->status) != is_refusal(right->status) ||
            (is_refusal(left->status) && left->status / 100 != right->status / 100))
            return;
    }
    // An import does not know of interim responses.
    if (expected->exact)
        pair_interim(pairing, expected, actual);
    bool counts_length = !left->body_len && !right->body_len && !left->body.len &&
                         left->framing == FRAMING_NONE && right->framing == FRAMING_NONE;
    pair_headers(pairing, SPAN("response.headers"), &left->headers, &right->headers, counts_length);
    pair_bodies(pairing, expected, right);
    if (left->complete && right->complete)
        pair_headers(pairing, SPAN("response.trailers"), &left->trailers, &right->trailers, false);
}
