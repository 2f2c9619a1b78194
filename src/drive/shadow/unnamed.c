#include "drive/shadow/unnamed.h"

#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "decode/values/random_words.h"
#include "decode/values/value_format.h"
#include "drive/check/hide.h"
#include "drive/check/verdict_texts.h"

// `focus` moves with the text.
static void hide_random(Arena *arena, Span *text, const char *with, size_t *focus) {
    Span rest = *text;
    Span word = rest.len ? random_word_find(rest) : SPAN_ABSENT;
    if (!word.ptr)
        return;
    GString *out = g_string_new(NULL);
    size_t moved = *focus;
    for (; word.ptr; word = random_word_find(rest)) {
        span_append(out, span_between(rest.ptr, word.ptr));
        size_t start = (size_t)(word.ptr - text->ptr);
        if (*focus >= start)
            moved = out->len +
                    (*focus >= start + word.len ? *focus - start - word.len + strlen(with) : 0);
        g_string_append(out, with);
        rest = span_between(span_end(word), span_end(rest));
    }
    span_append(out, rest);
    *text = arena_adopt(arena, out);
    *focus = moved;
}

// Such as "a UUID"; absent unless a random word stands at `focus`, or is all that `text` says.
static Span describe_random(Arena *arena, Span text, size_t focus) {
    for (Span rest = text, word; rest.len && (word = random_word_find(rest)).ptr;
         rest = span_between(span_end(word), span_end(rest))) {
        size_t start = (size_t)(word.ptr - text.ptr);
        if (word.len + strlen("\"\"") < text.len && (focus < start || focus > start + word.len))
            continue;
        ValueFormat format = value_format_of(word);
        return format == VALUE_FORMAT_UUID
                   ? SPAN("a UUID")
                   : arena_printf(arena, "a word of %zu %s", word.len,
                                  format == VALUE_FORMAT_HEX ? "hex digits" : "characters");
    }
    return SPAN_ABSENT;
}

// Two values that are both hidden would show nothing of how they differ.
static void note_what_is_hidden(Arena *arena, Difference *one) {
    Span was = describe_random(arena, one->expected, one->focus[0]);
    Span is = describe_random(arena, one->actual, one->focus[1]);
    if (!was.ptr || !is.ptr)
        return;
    one->note = arena_printf(arena, "%.*s%shidden here are %s and %s", (int)one->note.len,
                             one->note.ptr ?: "", one->note.len ? "; " : "", was.ptr,
                             span_equal(was, is) ? "another like it" : is.ptr);
}

static void hide_in_both_values(Difference *one, void *arena) {
    note_what_is_hidden(arena, one);
    hide_random(arena, &one->expected, HIDDEN, &one->focus[0]);
    hide_random(arena, &one->actual, HIDDEN, &one->focus[1]);
}

static Span hide_in_other_text(Span text, VerdictText kind,
                               const Difference *difference G_GNUC_UNUSED, void *arena) {
    hide_random(arena, &text, kind == VERDICT_TEXT_RULE ? "*" : HIDDEN, &(size_t){0});
    return text;
}

// Any sample may yet turn out to be a secret.
static void hide_in_trace(Arena *arena, const Trace *trace) {
    for (guint i = 0; trace && i < trace->marks->len; i++) {
        Mark *mark = trace->marks->pdata[i];
        mark->sample_count = 0;
        hide_random(arena, &mark->invariant, HIDDEN, &(size_t){0});
    }
}

void unnamed_hide_in_texts(Verdict *verdict, Redactor *redactor) {
    Arena *arena = &verdict->arena;
    verdict_edit_texts(verdict, &(VerdictEditor){hide_in_both_values, hide_in_other_text, arena});
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Outcome *outcome = verdict_outcome(verdict, i);
        outcome->request = hide_in_text(arena, redactor, outcome->request);
        hide_random(arena, &outcome->request, HIDDEN, &(size_t){0});
        hide_in_trace(arena, outcome->trace);
    }
}

typedef struct {
    Arena *arena;
    const Redactor *redactor;
    Span bytes; // of the field at hand
    char *copy; // made at its first change
} Blanking;

static void blank(Blanking *blanking, Span word) {
    blanking->copy = blanking->copy ?: (char *)arena_copy(blanking->arena, blanking->bytes).ptr;
    memset(blanking->copy + (word.ptr - blanking->bytes.ptr), '*', word.len);
}

static void blank_text(Blanking *blanking, Span text) {
    for (Span rest = text, word; (word = random_word_find(rest)).ptr;
         rest = span_between(span_end(word), span_end(rest)))
        blank(blanking, word);
    for (Span word; (word = words_take(&text)).len;) {
        if (word.len >= SHORT_VALUE && !is_placeholder(word) &&
            redactor_knows(blanking->redactor, word) &&
            !redactor_knows_only_as_cookie(blanking->redactor, word))
            blank(blanking, word);
    }
}

static void blank_leaf(const ProtobufValue *value, void *blanking) {
    if (value->kind == PROTOBUF_TEXT)
        blank_text(blanking, value->wire.bytes);
}

static void blank_field(const Field *field, void *context) {
    Blanking blanking = *(Blanking *)context;
    blanking.bytes = *field->bytes;
    ProtobufValue root;
    if (field_open_protobuf(field, &root))
        protobuf_visit_leaves(&root, blank_leaf, &blanking);
    else
        blank_text(&blanking, blanking.bytes);
    if (blanking.copy)
        field->bytes->ptr = blanking.copy;
}

void unnamed_hide_in_transactions(Verdict *verdict, Redactor *redactor) {
    for (guint i = 0; i < verdict->outcomes->len; i++) {
        Transaction *sides[] = {verdict_outcome(verdict, i)->expected,
                                verdict_outcome(verdict, i)->actual};
        for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
            if (sides[side])
                fields_of_transaction(sides[side], blank_field,
                                      &(Blanking){&sides[side]->arena, .redactor = redactor});
        }
    }
}
