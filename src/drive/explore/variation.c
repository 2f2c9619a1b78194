#include "drive/explore/variation.h"

#include "core/base/words.h"
#include "decode/values/splice.h"
#include "drive/player/request.h"
#include "drive/signing/digests.h"
#include "model/flow/uses.h"

Span *request_field(Transaction *transaction, const RequestEdit *edit) {
    return edit->message ? &transaction->messages[edit->message - 1].body
                         : message_field(transaction->request, edit->part, edit->item);
}

// From the end, so that one edit does not move the next.
static int last_first(const void *a, const void *b) {
    size_t left = ((const RequestEdit *)a)->extent.start;
    size_t right = ((const RequestEdit *)b)->extent.start;
    return (left < right) - (left > right);
}

typedef struct {
    Arena *arena;
    Edit edit;
} BodyEdit;

// In Protocol Buffers, the lengths around the edit change too.
static void edit_body(const Field *field, void *context) {
    BodyEdit *body = context;
    if (field->part == PART_BODY)
        *field->bytes = field_splice(body->arena, field, &body->edit, 1);
}

static void make_edit(Transaction *transaction, const RequestEdit *edit) {
    Message *request = transaction->request;
    if (edit->part == PART_HEADER && edit->item == NO_ITEM) {
        transaction_add_header(transaction, &request->headers, (Header){edit->name, edit->text});
        return;
    }
    Span *field = request_field(transaction, edit);
    size_t end = MIN(edit->extent.end, field->len);
    size_t start = MIN(edit->extent.start, end);
    BodyEdit body = {&transaction->arena, {start, end - start, edit->text}};
    if (edit->repeats)
        return;
    if (!edit->text.ptr || (!start && end == field->len))
        *field = edit->text;
    else if (edit->message)
        field_of_stream_message(transaction, edit->message - 1, edit_body, &body);
    else if (edit->part == PART_BODY)
        fields_of_message(request, ROLE_REQUEST, edit_body, &body);
    else
        *field = splice_edits(body.arena, *field, &body.edit, 1);
}

// The answers to a message that is left out go with it.
static void leave_out_and_repeat(Transaction *transaction, const Variation *variation) {
    const StreamMessage *messages = transaction->messages;
    size_t count = transaction->message_count;
    bool is_left_out = false;
    transaction->messages = NULL;
    transaction->message_count = 0;
    for (size_t i = 0; i < count; i++) {
        bool repeats = false;
        is_left_out &= messages[i].from == SENDER_SERVER;
        for (const RequestEdit *edit = variation->edits;
             edit < variation->edits + variation->edit_count; edit++) {
            is_left_out |= edit->message == i + 1 && !edit->text.ptr;
            repeats |= edit->message == i + 1 && edit->repeats;
        }
        for (int times = is_left_out ? 0 : 1 + repeats; times > 0; times--)
            transaction_add_message(transaction, messages[i]);
    }
}

// One edit of Protocol Buffers may lengthen a length before the other.
static bool edits_clash(const RequestEdit *a, const RequestEdit *b) {
    return (a->is_typed && b->is_typed) || a->part == PART_METHOD || b->part == PART_METHOD ||
           (a->part == b->part && a->item == b->item && a->message == b->message &&
            (!a->text.ptr || !b->text.ptr ||
             (a->extent.start <= b->extent.end && b->extent.start <= a->extent.end)));
}

bool place_is_name(const SurveyStep *step, const RequestPlace *place) {
    return place->part == PART_BODY && place->kind == NODE_STRING && place->text.len &&
           !place->is_secret && !place->is_typed && !survey_find_sent(step, place->text) &&
           name_ends_with_word(
               place->name,
               "name username login user email slug title key label code sku handle id");
}

// In an address, the number goes before the @.
static void add_serials(GArray *edits, Transaction *transaction, const Variation *variation) {
    for (guint i = 0; i < variation->step->places->len; i++) {
        const RequestPlace *place = survey_place(variation->step, i);
        RequestEdit edit = {place->part, place->item, place->value, SPAN(""),
                            .message = place->message};
        bool is_free = place_is_name(variation->step, place);
        for (size_t k = 0; k < variation->edit_count; k++)
            is_free &= !edits_clash(&edit, &variation->edits[k]);
        if (!is_free)
            continue;
        Span written = span_slice(*request_field(transaction, &edit), place->value.start,
                                  place->value.end - place->is_json);
        size_t end =
            place->value.start + MIN(span_until(written, 0, "@"), span_find(written, SPAN("%40")));
        edit.extent = (FieldRange){end, end};
        edit.text = arena_printf(&transaction->arena, "%u", variation->serial);
        g_array_append_val(edits, edit);
    }
}

static void drop_emptied(Message *request, bool drops_content) {
    Headers *headers = &request->headers;
    size_t kept = 0;
    for (size_t i = 0; i < headers->count; i++) {
        Header header = headers->items[i];
        bool is_empty_cookie = !header.value.len && span_equal_nocase(header.name, SPAN("Cookie"));
        bool is_of_content = span_starts_with_nocase(header.name, SPAN("Content-")) ||
                             word_is_among(header.name, "Transfer-Encoding Expect");
        if (header.value.ptr && !is_empty_cookie && !(drops_content && is_of_content))
            headers->items[kept++] = header;
    }
    headers->count = kept;
}

Transaction *variation_apply(const SurveyStep *step, const Variation *variation) {
    g_autoptr(Transaction) recorded = survey_transaction(step);
    Transaction *edited = transaction_borrow(recorded);
    Message *request = edited->request;
    if (variation) {
        g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(RequestEdit));
        g_array_append_vals(edits, variation->edits, (guint)variation->edit_count);
        if (variation->serial)
            add_serials(edits, edited, variation);
        g_array_sort(edits, last_first);
        for (guint i = 0; i < edits->len; i++)
            make_edit(edited, &g_array_index(edits, RequestEdit, i));
        // A server that expects no body would take it for the next request.
        bool has_other_method = request->method.ptr != recorded->request->method.ptr;
        bool drops_content = has_other_method && !word_is_among(request->method, "POST PUT PATCH");
        request->body = drops_content ? SPAN("") : request->body;
        if (has_other_method && (drops_content || request->framing == FRAMING_NONE))
            request->framing = drops_content ? FRAMING_NONE : FRAMING_LENGTH;
        drop_emptied(request, drops_content);
        leave_out_and_repeat(edited, variation);
    }
    if (request->body.ptr != recorded->request->body.ptr) {
        Arena *arena = &edited->arena;
        request->encoded_body = SPAN_ABSENT;
        digests_update(arena, request, request_content(arena, recorded->request, recorded->request),
                       request_content(arena, recorded->request, request));
    }
    arena_take_over(&edited->arena, &recorded->arena);
    return edited;
}

static void note_text(const Use *use, void *texts) {
    span_append(g_string_append_c(texts, '\n'), use->text);
}

static bool holds_word(Span text, Span word) {
    for (size_t at; (at = span_find(text, word)) != SPAN_NOT_FOUND;
         text = span_from(text, at + 1)) {
        if (!g_ascii_isalnum(span_at(text, at - 1)) &&
            !g_ascii_isalnum(span_at(text, at + word.len)))
            return true;
    }
    return false;
}

const NeededValue *variation_sent(const SurveyStep *step, const Variation *variation, guint at) {
    if (at < step->sent->len)
        return survey_sent(step, at);
    const SurveyStep *value_source = variation ? variation->value_source : NULL;
    at -= step->sent->len;
    return value_source && at < value_source->sent->len ? survey_sent(value_source, at) : NULL;
}

void variation_add_needs(GPtrArray *steps, const Variation *variation) {
    const SurveyStep *step = variation->step;
    const SurveyStep *without = variation->without;
    g_autoptr(Transaction) edited = variation_apply(step, variation);
    g_autoptr(GString) texts = g_string_new(NULL);
    texts_of_message(edited, ROLE_REQUEST, note_text, texts);
    texts_of_stream(edited, SENDER_CLIENT, note_text, texts);
    const NeededValue *sent;
    for (guint i = 0; (sent = variation_sent(step, variation, i)); i++) {
        if ((!without || sent->giver < without) && holds_word(span_of_buffer(texts), sent->text))
            steps_add_with_needs(steps, sent->giver);
    }
    if (!without || (step->maker && step->maker < without))
        steps_add_with_needs(steps, step->maker);
    steps_add_with_needs(steps, variation->after);
}

size_t variation_anchor(const Variation *variation) {
    // A second login would leave the rest of the recording without its things.
    return variation->again     ? variation->step->survey->count
           : variation->after   ? variation->after->position + 1
           : variation->without ? variation->without->position
                                : variation->step->position;
}

bool variations_combine(const Variation *a, const Variation *b) {
    if (a->step != b->step || !b->edit_count || b->after || b->without || b->again || b->endpoint ||
        (a->value_source && b->value_source))
        return false;
    for (size_t i = 0; i < a->edit_count; i++) {
        for (size_t k = 0; k < b->edit_count; k++) {
            if (edits_clash(&a->edits[i], &b->edits[k]))
                return false;
        }
    }
    return true;
}

bool variation_retry(Variation *variation, unsigned most) {
    if (variation->is_done && variation->retries < most) {
        variation->is_done = false;
        variation->retries++;
        variation->round++;
    }
    return !variation->is_done;
}
