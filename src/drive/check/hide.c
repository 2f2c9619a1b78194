#include "drive/check/hide.h"

#include "core/base/shorten.h"
#include "core/base/terminal.h"
#include "core/message/event_stream.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "decode/values/field.h"
#include "decode/values/random_words.h"
#include "decode/values/randomness.h"
#include "decode/values/splice.h"
#include "decode/values/walk.h"
#include "drive/check/verdict_texts.h"
#include "sanitise/redact/embedded.h"

enum {
    UNMISTAKABLE = 16, // a secret of this length is found as an echo
    SHORTEST_HIDDEN_WORD = 4,
    SHORTEST_HIDDEN_ALONE = 6, // a token of "false" must not hide every false
    LONGEST_SHOWN = 400,
    SHOWN_BEFORE_CHANGE = 100
};

typedef struct {
    Redactor *redactor;
    const Transaction *recorded;
    GHashTable *recorded_words;
    bool lost_number;
} LostSecret;

static void note_recorded_words(const Field *field, void *words) {
    g_auto(Layer) layer = field_open_layer(field);
    for (Span rest = layer.text, word; (word = words_take(&rest)).len;)
        g_hash_table_add(words, span_dup(word));
}

static void hide_new_words(const Field *field, void *context) {
    const LostSecret *lost = context;
    g_auto(Layer) layer = field_open_layer(field);
    for (Span rest = layer.text, word; (word = words_take(&rest)).len;) {
        bool is_number = span_skip(word, 0, "0123456789.:-") == word.len;
        bool could_be_secret =
            looks_random(word) || (looks_like_credential(word) && !time_at_start(word).notation &&
                                   (!is_number || lost->lost_number));
        if (could_be_secret && !g_hash_table_contains(lost->recorded_words, &word))
            redactor_add_secret(lost->redactor, word);
    }
}

// A token that has moved is not known as a secret by its new name. So when an answer lacks a
// secret, whatever came instead and could be one is hidden.
static void hide_what_came_instead(Redactor *redactor, Transaction *recorded, Transaction *answer) {
    g_autoptr(GHashTable) words = span_table_new(g_free, NULL);
    Span body = recorded->response->body;
    LostSecret lost = {redactor, recorded, words,
                       body.len && span_find(body, SPAN(SECRET_NUMBER_PREFIX)) != SPAN_NOT_FOUND};
    fields_of_transaction(recorded, note_recorded_words, words);
    fields_of_message(answer->response, ROLE_RESPONSE, hide_new_words, &lost);
    fields_of_stream(answer, hide_new_words, &lost);
}

static bool has_secret_in_answer(const Transaction *recorded) {
    for (size_t i = 0; i < recorded->redaction_count; i++) {
        if (!where_is_sent(recorded, recorded->redactions[i].where))
            return true;
    }
    return false;
}

static void hide_random_words(const Embedded *embedded, void *redactor) {
    Span rest = *embedded->field->bytes;
    for (Span word; (word = random_word_find(rest)).ptr;) {
        redactor_add_secret(redactor, word);
        rest = span_between(span_end(word), span_end(rest));
    }
}

// An archive that was withheld for its secret has no placeholder to lose. If no secret is known in
// what came in its place, any random word there could be it.
static void hide_what_replaced_withheld(Redactor *redactor, Message *response, size_t limit) {
    Field body = field_of_body(response, ROLE_RESPONSE, 0);
    if (!response->body.len || redactor_finds_echo(redactor, &body))
        return;
    if (span_is_utf8(response->body))
        hide_random_words(&(Embedded){.field = &body}, redactor);
    else
        embedded_search(&body, (EmbeddedOptions){limit, false, true, hide_random_words, redactor});
}

void hide_learn_of_step(const Binder *binder, uint64_t index, Transaction *recorded,
                        Transaction *answer) {
    Redactor *redactor = binder->redactor;
    bool has_secret = answer->response && has_secret_in_answer(recorded);
    bool lost_secret = has_secret && binder_learn(binder, index, recorded, answer);
    if (has_secret && recorded->message_count)
        lost_secret |= binder_learn_messages(binder, index, recorded, answer);
    if (lost_secret)
        hide_what_came_instead(redactor, recorded, answer);
    // The recorded body's secrets are known already.
    if (answer->response && recorded->response &&
        span_equal(answer->response->body, recorded->response->body))
        answer->response->body = SPAN("");
    redactor_learn(redactor, answer);
    if (answer->response && recorded->response && !recorded->response->body.ptr)
        hide_what_replaced_withheld(redactor, answer->response, binder->limit);
}

void hide_learn_secrets(Redactor *redactor, const Recording *recording, const Run *run,
                        size_t limit) {
    g_autoptr(Bindings) bindings = bindings_new();
    Binder binder = {bindings, NULL, 0, redactor, run_state(run), .limit = limit};
    for (size_t i = 0; i < run->count; i++) {
        g_autoptr(Transaction) recorded = run_transaction(recording->answers, i);
        g_autoptr(Transaction) answer = run_transaction(run, i);
        terminal_progress("finding secrets", i, run->count);
        if (answer)
            hide_learn_of_step(&binder, recording->steps[i].index, recorded, answer);
    }
}

// Which of the known secrets are hidden where they stand as words.
typedef struct {
    Redactor *redactor;
    size_t shortest;
    bool in_cookie;
} WordHider;

static bool hides(const WordHider *hider, Span text) {
    return text.len >= hider->shortest && redactor_knows(hider->redactor, text) &&
           (hider->in_cookie || !redactor_knows_only_as_cookie(hider->redactor, text));
}

// The longest secret at the start of `text` that is its first word, or ends where a word does.
static Span secret_at_start(const WordHider *hider, Span text, Span word) {
    for (size_t len = MIN(text.len, UNMISTAKABLE - 1); len > word.len; len--) {
        Span phrase = span_slice(text, 0, len);
        if (!g_ascii_isalnum(span_at(text, len)) && hides(hider, phrase))
            return phrase;
    }
    return hides(hider, word) ? word : SPAN_ABSENT;
}

// Out of its context, a short secret no longer stands by its name, and is too short for an echo.
static void hide_words(const WordHider *hider, GString *out, Span text) {
    for (Span rest = text; rest.len;) {
        const char *start = rest.ptr;
        Span word = words_take(&rest);
        span_append(out, span_between(start, word.ptr));
        Span onwards = {word.ptr, word.len + rest.len};
        Span secret = secret_at_start(hider, onwards, word);
        bool is_hidden =
            span_starts_with(word, SPAN(SECRET_NUMBER_PREFIX)) ||
            (secret.len && (secret.len < text.len || secret.len >= SHORTEST_HIDDEN_ALONE) &&
             !is_placeholder(secret));
        span_append(out, is_hidden ? SPAN("__REDACTED_0__") : word);
        rest = is_hidden ? span_from(onwards, secret.len ?: word.len) : rest;
    }
}

static Span hide_in_value(Arena *arena, Redactor *redactor, Span text, bool in_cookie) {
    if (!text.len)
        return text;
    g_autoptr(GString) scrubbed = g_string_sized_new(text.len);
    g_autoptr(GString) hidden = g_string_sized_new(text.len);
    redactor_scrub(redactor, scrubbed, text);
    hide_words(&(WordHider){redactor, in_cookie ? 1 : SHORTEST_HIDDEN_WORD, in_cookie}, hidden,
               span_of_buffer(scrubbed));
    placeholders_replace(g_string_truncate(scrubbed, 0), span_of_buffer(hidden), SPAN(HIDDEN));
    return span_equal(text, span_of_buffer(scrubbed)) ? text
                                                      : arena_copy(arena, span_of_buffer(scrubbed));
}

Span hide_in_text(Arena *arena, Redactor *redactor, Span text) {
    return hide_in_value(arena, redactor, text, false);
}

// A value is shown without its name, which may be what makes it a secret.
static bool is_secret_by_name(Redactor *redactor, Span at, Span value, bool in_cookie) {
    const char *slash = at.len ? memrchr(at.ptr, '/', at.len) : NULL;
    Span name = slash ? span_between(slash + 1, span_end(at)) : at;
    bool is_quoted = value.len > 1 && value.ptr[0] == '"' && span_ends_with(value, SPAN("\""));
    Span bare = is_quoted ? span_slice(value, 1, value.len - 1) : value;
    if (!bare.len || !redactor_knows(redactor, bare))
        return false;
    if (redactor_knows_only_as_cookie(redactor, bare))
        return in_cookie;
    g_autoptr(GString) pair = g_string_new("{\"");
    g_autoptr(GString) scrubbed = g_string_new(NULL);
    span_append(pair, name);
    span_append(g_string_append(pair, "\":\""), bare);
    redactor_scrub(redactor, scrubbed, span_of_buffer(g_string_append(pair, "\"}")));
    return bare.len >= SHORTEST_HIDDEN_ALONE || !g_string_equal(pair, scrubbed);
}

static Span shortened(Arena *arena, Span text, size_t *focus) {
    return span_shorten(arena, text, focus, SHOWN_BEFORE_CHANGE, LONGEST_SHOWN);
}

static bool is_in_cookie(const Difference *difference) {
    return difference->at.len && span_find_nocase(difference->at, SPAN("Cookie")) != SPAN_NOT_FOUND;
}

void hide_in_values(Arena *arena, Redactor *redactor, Difference *difference) {
    Span *sides[] = {&difference->expected, &difference->actual};
    size_t *focus = difference->focus;
    bool in_cookie = is_in_cookie(difference);
    for (int side = 0; side < 2; side++) {
        if (sides[side]->len > LONGEST_SHOWN)
            focus[side] =
                hide_in_text(arena, redactor, span_slice(*sides[side], 0, focus[side])).len;
        *sides[side] = is_secret_by_name(redactor, difference->at, *sides[side], in_cookie)
                           ? SPAN(HIDDEN)
                           : hide_in_value(arena, redactor, *sides[side], in_cookie);
        if (span_equal(*sides[side], SPAN("\"" HIDDEN "\"")))
            *sides[side] = SPAN(HIDDEN);
    }
}

// With a wildcard for all of its place, a rule would forgive far more than it is offered for.
static Span hide_in_offer(Arena *arena, Redactor *redactor, Span rule) {
    if (!rule.ptr)
        return rule;
    Span hidden = hide_in_rule(arena, redactor, rule);
    return span_ends_with(hidden, SPAN("= /*")) && !span_equal(hidden, rule) ? SPAN_ABSENT : hidden;
}

typedef struct {
    Redactor *redactor;
    Arena *arena;
} Hider;

static void hide_and_shorten_values(Difference *difference, void *context) {
    const Hider *hider = context;
    Span *sides[] = {&difference->expected, &difference->actual};
    size_t *focus = difference->focus;
    hide_in_values(hider->arena, hider->redactor, difference);
    while (focus[0] < sides[0]->len && focus[1] < sides[1]->len &&
           sides[0]->ptr[focus[0]] == sides[1]->ptr[focus[1]]) {
        focus[0]++;
        focus[1]++;
    }
    for (int side = 0; side < 2; side++)
        *sides[side] = shortened(hider->arena, *sides[side], &focus[side]);
}

static Span hide_by_kind(Span text, VerdictText kind, const Difference *difference, void *context) {
    const Hider *hider = context;
    if (kind == VERDICT_TEXT_NAME)
        return text;
    if (kind == VERDICT_TEXT_RULE)
        return hide_in_offer(hider->arena, hider->redactor, text);
    Span hidden = hide_in_value(hider->arena, hider->redactor, text,
                                kind == VERDICT_TEXT_NOTE && is_in_cookie(difference));
    return kind == VERDICT_TEXT_PLAIN ? hidden : shortened(hider->arena, hidden, &(size_t){0});
}

Span hide_in_rule(Arena *arena, Redactor *redactor, Span text) {
    Span hidden = hide_in_text(arena, redactor, text);
    GString *out = g_string_new_len(hidden.ptr, (gssize)hidden.len);
    g_string_replace(out, HIDDEN, "*", 0);
    return arena_adopt(arena, out);
}

void hide_in_verdict(Verdict *verdict, Redactor *redactor) {
    verdict_edit_texts(verdict, &(VerdictEditor){hide_and_shorten_values, hide_by_kind,
                                                 &(Hider){redactor, &verdict->arena}});
}

static void hide_in_mark(Arena *arena, Redactor *redactor, Mark *mark) {
    mark->invariant = hide_in_text(arena, redactor, mark->invariant);
    for (Span *sample = mark->samples; sample < mark->samples + mark->sample_count; sample++) {
        Span hidden = is_secret_by_name(redactor, mark->name, *sample, false)
                          ? SPAN(HIDDEN)
                          : hide_in_text(arena, redactor, *sample);
        // The other samples of a secret are secrets too, whether or not they are known.
        mark->is_secret |= !span_equal(hidden, *sample);
        *sample = shortened(arena, hidden, &(size_t){0});
    }
    mark->sample_count = mark->is_secret ? 0 : mark->sample_count;
}

void hide_in_traces(Verdict *verdict, Redactor *redactor) {
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        const Trace *trace = verdict_outcome(verdict, i)->trace;
        for (guint k = 0; trace && k < trace->marks->len; k++)
            hide_in_mark(&verdict->arena, redactor, trace->marks->pdata[k]);
    }
}

typedef struct {
    const Hider *hider;
    Span bytes;
    GArray *edits;
} TextHider;

static void hide_in_part(const TextHider *own, Span part) {
    g_autoptr(GString) out = g_string_sized_new(part.len);
    hide_words(&(WordHider){own->hider->redactor, SHORTEST_HIDDEN_ALONE, false}, out, part);
    if (span_equal(part, span_of_buffer(out)))
        return;
    Edit edit = {(size_t)(part.ptr - own->bytes.ptr), part.len,
                 arena_copy(own->hider->arena, span_of_buffer(out))};
    g_array_append_val(own->edits, edit);
}

static void hide_in_leaf(const ProtobufValue *value, void *hider) {
    if (value->kind == PROTOBUF_TEXT)
        hide_in_part(hider, value->wire.bytes);
}

static void hide_in_field(const Field *field, void *context) {
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(Edit));
    TextHider own = {context, *field->bytes, edits};
    ProtobufValue root;
    if (field_open_protobuf(field, &root))
        protobuf_visit_leaves(&root, hide_in_leaf, &own);
    else
        hide_in_part(&own, own.bytes);
    if (edits->len)
        *field->bytes = field_splice(own.hider->arena, field, (Edit *)edits->data, edits->len);
}

Transaction *hide_in_transaction(Redactor *redactor, const Run *run, size_t position,
                                 bool is_sanitised) {
    g_autoptr(Transaction) stored = run_transaction(run, position);
    if (!stored)
        return NULL;
    Transaction *copy = transaction_borrow(stored);
    arena_take_over(&copy->arena, &stored->arena);
    if (transaction_has_events(copy))
        copy->message_count = 0;
    if (!is_sanitised)
        redactor_apply(redactor, copy);
    copy->request->wire = SPAN_ABSENT;
    if (copy->response) {
        copy->response->wire = SPAN_ABSENT;
        fields_of_message(copy->response, ROLE_RESPONSE, hide_in_field,
                          &(Hider){redactor, &copy->arena});
        fields_of_stream(copy, hide_in_field, &(Hider){redactor, &copy->arena});
    }
    return copy;
}

void hide_keep_transactions(Verdict *verdict, Redactor *redactor, const Run *expected,
                            bool is_sanitised, const Run *actual) {
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        verdict_outcome(verdict, i)->expected =
            hide_in_transaction(redactor, expected, i, is_sanitised);
        verdict_outcome(verdict, i)->actual = hide_in_transaction(redactor, actual, i, false);
        terminal_progress("hiding secrets", i, verdict->outcomes->len);
    }
}
