#include "drive/explore/variation.h"

#include "core/base/words.h"
#include "drive/player/request.h"
#include "drive/signing/digests.h"
#include "model/flow/uses.h"

Span *request_field(Message *request, Part part, int64_t item) {
    switch (part) {
    case PART_METHOD:
        return &request->method;
    case PART_PATH:
        return &request->path;
    case PART_QUERY:
        return &request->query;
    case PART_HEADER:
        return &request->headers.items[item].value;
    default:
        return &request->body;
    }
}

// From the end, so that one edit does not move the next.
static int last_first(const void *a, const void *b) {
    size_t left = ((const RequestEdit *)a)->extent.start;
    size_t right = ((const RequestEdit *)b)->extent.start;
    return (left < right) - (left > right);
}

static void make_edit(Transaction *transaction, const RequestEdit *edit) {
    Message *request = transaction->request;
    if (edit->part == PART_HEADER && edit->item == NO_ITEM) {
        transaction_add_header(transaction, &request->headers, (Header){edit->name, edit->text});
        return;
    }
    Span *field = request_field(request, edit->part, edit->item);
    size_t end = MIN(edit->extent.end, field->len);
    size_t start = MIN(edit->extent.start, end);
    *field = !edit->text.ptr ? SPAN_ABSENT
                             : splice_edits(&transaction->arena, field->ptr ? *field : SPAN(""),
                                            &(Edit){start, end - start, edit->text}, 1);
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
    size_t count = variation ? variation->edit_count : 0;
    if (count) {
        g_autofree RequestEdit *edits = g_memdup2(variation->edits, count * sizeof *edits);
        qsort(edits, count, sizeof *edits, last_first);
        for (size_t i = 0; i < count; i++)
            make_edit(edited, &edits[i]);
        // A server that expects no body would take it for the next request.
        bool has_other_method = request->method.ptr != recorded->request->method.ptr;
        bool drops_content = has_other_method && !word_is_among(request->method, "POST PUT PATCH");
        request->body = drops_content ? SPAN("") : request->body;
        if (has_other_method && (drops_content || request->framing == FRAMING_NONE))
            request->framing = drops_content ? FRAMING_NONE : FRAMING_LENGTH;
        drop_emptied(request, drops_content);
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

void variation_add_needs(GPtrArray *steps, const Variation *variation) {
    const SurveyStep *step = variation->step;
    const SurveyStep *without = variation->without;
    g_autoptr(Transaction) edited = variation_apply(step, variation);
    g_autoptr(GString) texts = g_string_new(NULL);
    texts_of_message(edited, ROLE_REQUEST, note_text, texts);
    const SurveyStep *senders[] = {step, variation->lender};
    for (size_t k = 0; k < G_N_ELEMENTS(senders); k++) {
        for (guint i = 0; senders[k] && i < senders[k]->sent->len; i++) {
            const NeededValue *sent = survey_sent(senders[k], i);
            if ((!without || sent->giver < without) &&
                holds_word(span_of_buffer(texts), sent->text))
                steps_add_with_needs(steps, sent->giver);
        }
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

static bool edits_clash(const RequestEdit *a, const RequestEdit *b) {
    return a->part == PART_METHOD || b->part == PART_METHOD ||
           (a->part == b->part && a->item == b->item &&
            (!a->text.ptr || !b->text.ptr ||
             (a->extent.start <= b->extent.end && b->extent.start <= a->extent.end)));
}

bool variations_combine(const Variation *a, const Variation *b) {
    if (a->step != b->step || !b->edit_count || b->after || b->without || b->again || b->endpoint ||
        (a->lender && b->lender))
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
