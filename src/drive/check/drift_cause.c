#include "drive/check/drift_cause.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/protobuf.h"
#include "decode/values/randomness.h"
#include "drive/check/hide.h"
#include "drive/player/script.h"
#include "drive/signing/sigv4.h"
#include "model/flow/uses.h"

enum {
    LONGEST_BODY = 400,
    MOST_EXPLAINED = 20,
    DIGITS_OF_AN_ID = 6
};

static void append_body(GString *out, Span body, const char *before) {
    if (body.len)
        span_append(g_string_append(out, before), span_slice(body, 0, MIN(body.len, LONGEST_BODY)));
    g_string_append(out, body.len > LONGEST_BODY ? "..." : "");
}

// Of a gRPC call, the first message stands for the body.
static Span content_of(Arena *arena, const Transaction *transaction, Role role) {
    const Node *root = protobuf_parse_body(arena, transaction, role);
    for (size_t i = 0; !root && i < transaction->message_count; i++) {
        if ((transaction->messages[i].from == SENDER_CLIENT) == (role == ROLE_REQUEST))
            root = protobuf_parse_message(arena, transaction, i);
    }
    return root ? root->raw
                : (role == ROLE_REQUEST ? transaction->request : transaction->response)->body;
}

static Span describe_request(Arena *arena, const Transaction *transaction) {
    const Message *request = transaction->request;
    GString *out = g_string_new_len(request->method.ptr, (gssize)request->method.len);
    message_append_target(g_string_append_c(out, ' '), request);
    for (size_t i = 0; i < request->headers.count; i++) {
        span_append(g_string_append_c(out, '\n'), request->headers.items[i].name);
        span_append(g_string_append(out, ": "), request->headers.items[i].value);
    }
    append_body(out, content_of(arena, transaction, ROLE_REQUEST), "\n\n");
    return arena_adopt(arena, out);
}

static Span describe_answer(Arena *arena, const Transaction *transaction) {
    const Message *response = transaction->response;
    int status = message_status(response);
    GString *out = g_string_new(status_name(status).text);
    Span reason =
        !status_is_grpc(status)
            ? response->reason
            : headers_find(response->trailers.count ? &response->trailers : &response->headers,
                           SPAN("grpc-message"));
    span_append(g_string_append(out, reason.len ? " " : ""), reason);
    append_body(out, span_trim(content_of(arena, transaction, ROLE_RESPONSE)), ": ");
    return arena_adopt(arena, out);
}

static const RecordedSecret *missing_secret(const Recording *recording,
                                            const Transaction *recorded) {
    for (size_t i = 0; i < recorded->redaction_count; i++) {
        const RecordedSecret *secret =
            recording_secret(recording, recorded->redactions[i].placeholder);
        if (secret && secret->is_chosen && !secret->is_computed && !secret->value.ptr &&
            where_is_sent(recorded, recorded->redactions[i].where))
            return secret;
    }
    return NULL;
}

// A value that looks made up, went out as it was recorded, and that this host never gave.
typedef struct {
    const Run *run;
    size_t position;
    GHashTable *recorded_texts;
    GString *found;
} StaleSearch;

static void note_recorded_text(const Use *use, void *texts) {
    g_hash_table_add(texts, span_dup(text_after_scheme(use->text)));
}

static bool was_given(const StaleSearch *search, Span text) {
    bool found = false;
    for (size_t i = 0; !found && i < search->position; i++) {
        g_autoptr(Transaction) earlier = run_transaction(search->run, i);
        const Message *response = earlier ? earlier->response : NULL;
        found = response && response->body.len && span_find(response->body, text) != SPAN_NOT_FOUND;
        for (size_t k = 0; response && k < response->headers.count; k++)
            found |= response->headers.items[k].value.len &&
                     span_find(response->headers.items[k].value, text) != SPAN_NOT_FOUND;
    }
    return found;
}

static void find_stale_text(const Use *use, void *context) {
    const StaleSearch *search = context;
    Span text = text_after_scheme(use->text);
    bool looks_made = is_placeholder(text) || looks_random(text) ||
                      (span_is_digits(text) && text.len >= DIGITS_OF_AN_ID);
    if (search->found->len || !use->value || !looks_made ||
        name_has_word(use->value->name, "password passwd pass") ||
        word_is_among(use->field->name, "Host Origin Referer Cookie") !=
            (use->value->kind == VALUE_COOKIE) ||
        !g_hash_table_contains(search->recorded_texts, &text) || was_given(search, text))
        return;
    field_append_where(search->found, use->field);
    size_t len = g_string_append_c(search->found, ' ')->len;
    use_append_at(search->found, use);
    g_string_truncate(search->found, search->found->len - (search->found->len == len));
}

static bool speaks_of_leftovers(const Message *response) {
    Span body = response->body.ptr ? response->body : SPAN("");
    return status_as_http(message_status(response)) == 409 ||
           span_find_nocase(body, SPAN("already")) != SPAN_NOT_FOUND ||
           span_find_nocase(body, SPAN("duplicate")) != SPAN_NOT_FOUND;
}

// Absent if the request lacks none.
static Span describe_missing_secret(Arena *arena, const Recording *recording,
                                    const Transaction *recorded, bool has_aws_key) {
    const RecordedSecret *secret = missing_secret(recording, recorded);
    if (secret)
        return arena_printf(
            arena,
            "a missing secret. Give --secret %s=VALUE, or run 'ofcap secrets' where the capture is",
            secret->name.ptr ?: secret->placeholder.ptr);
    if (!has_aws_key && sigv4_is_signed(recorded->request))
        return SPAN("a missing secret. The request is signed: give --secret aws-secret-key=VALUE");
    return SPAN_ABSENT;
}

static void show_exchange(Arena *arena, Difference *difference, Redactor *redactor, const Run *run,
                          size_t position) {
    g_autoptr(Transaction) shown = hide_in_transaction(redactor, run, position, false);
    difference->sent = describe_request(arena, shown);
    difference->answered = shown->response ? describe_answer(arena, shown) : SPAN_ABSENT;
}

static Span likeliest_cause(Arena *arena, const Recording *recording, const Run *run,
                            size_t position, const Transaction *sent, Redactor *redactor,
                            bool has_aws_key) {
    g_autoptr(Transaction) recorded = run_transaction(recording->answers, position);
    if (!sent->response)
        return SPAN("a server that ended or hung. Its output is kept under raw/hosts");
    Span missing = describe_missing_secret(arena, recording, recorded, has_aws_key);
    if (missing.ptr)
        return missing;
    g_autoptr(Transaction) original = recording_original(recording, position);
    g_autoptr(GHashTable) texts = span_table_new(g_free, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    if (!speaks_of_leftovers(sent->response)) {
        texts_of_message(original, ROLE_REQUEST, note_recorded_text, texts);
        texts_of_message(sent, ROLE_REQUEST, find_stale_text,
                         &(StaleSearch){run, position, texts, found});
    }
    if (found->len)
        return arena_printf(
            arena,
            "a value that was not carried. %s went out as it was recorded, and "
            "this host never gave it; if the client computes it, the host needs `sign`",
            hide_in_text(arena, redactor, span_of_buffer(found)).ptr);
    return SPAN("leftover state. The server must start as it did for the recording");
}

void drift_explain(Verdict *drift, const Recording *recording, const Run *run, Redactor *redactor,
                   bool has_aws_key) {
    Arena *arena = &drift->arena;
    for (size_t i = 0, explained = 0; i < drift->outcomes->len && explained < MOST_EXPLAINED; i++) {
        const Outcome *outcome = verdict_outcome(drift, i);
        g_autoptr(Transaction) sent =
            outcome->difference_count && !outcome->follows ? run_transaction(run, i) : NULL;
        if (!sent)
            continue;
        Difference *first = difference_at(drift->differences, outcome->first_difference);
        show_exchange(arena, first, redactor, run, i);
        // Whatever comes after the first may well follow from it.
        if (!explained++)
            first->likely_cause =
                likeliest_cause(arena, recording, run, i, sent, redactor, has_aws_key);
    }
}

void drift_explain_missing_secrets(Verdict *verdict, const Recording *recording, const Run *run,
                                   Redactor *redactor, bool has_aws_key) {
    for (size_t i = 0, explained = 0; i < verdict->outcomes->len && explained < MOST_EXPLAINED;
         i++) {
        const Outcome *outcome = verdict_outcome(verdict, i);
        int status = status_as_http(outcome->status);
        // A host that refuses a login may also send the client back, or show its form again.
        if (!outcome->difference_count || outcome->follows || !status || status >= 500 ||
            outcome->is_refused)
            continue;
        Difference *first = difference_at(verdict->differences, outcome->first_difference);
        if (!difference_is_about_status(first))
            continue;
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        first->likely_cause =
            describe_missing_secret(&verdict->arena, recording, recorded, has_aws_key);
        if (first->likely_cause.ptr) {
            show_exchange(&verdict->arena, first, redactor, run, i);
            explained++;
        }
    }
}
