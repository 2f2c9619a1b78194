#include "drive/serve/answer.h"

#include "core/base/words.h"
#include "decode/document/message.h"
#include "decode/values/coding.h"
#include "drive/player/swaps.h"
#include "drive/serve/crossing.h"
#include "drive/serve/fresh.h"
#include "drive/serve/holes.h"
#include "drive/serve/own_headers.h"
#include "drive/signing/digests.h"
#include "model/flow/scheme.h"

typedef struct {
    const Answering *answering; // NULL for field_with_variables
    Arena *arena;
    GArray *swaps;
    int64_t now_us;
    Span message; // the one that was filled last
} Filling;

static Span secret_for(const Filling *filling, const Hole *hole) {
    const Answering *answering = filling->answering;
    ServedClient *client = answering->client;
    Span own = client_value(client, hole->text, NULL);
    if (own.ptr)
        return own;
    const RecordedSecret *secret = recording_secret(answering->served->recording, hole->text);
    const IssuedCredential *credential = served_credential(answering->served, hole->text);
    if (secret->value.ptr && !credential && !token_has_expired(secret->value, filling->now_us))
        return secret->value;
    bool is_number =
        hole->place.is_number || recoding_is_numeric(recoding_named(hole->place.spelling));
    own = client_bind(
        client, hole->text, &(Meaning){0},
        fresh_value(filling->arena, secret, is_number,
                    clock_shift(SECOND_US, step_answered_us(answering->step), filling->now_us)));
    if (credential && own.ptr && !(secret->value.ptr && span_equal(own, secret->value)))
        clients_give(answering->clients, (GivenCredential){client, credential}, own);
    if (credential && answering->has_upstream)
        crossing_note_fresh(client, secret, own);
    return own;
}

static Span moved_time(const Filling *filling, Hole *hole) {
    int64_t shift_us = clock_shift(hole->resolution_us, hole->written_us, filling->now_us);
    if (hole->moved[0] && shift_us == hole->shift_us)
        return span_of_string(hole->moved);
    GString *moved = g_string_new(NULL);
    if (!time_append_moved(moved, hole->text, shift_us))
        span_append(moved, hole->text);
    hole->shift_us = shift_us;
    g_strlcpy(hole->moved, moved->len < sizeof hole->moved ? moved->str : "", sizeof hole->moved);
    return arena_adopt(filling->arena, moved);
}

// A stored time is moved when it is first shown, and then stays. One that is "now" goes on.
static Span time_for(const Filling *filling, Hole *hole) {
    const ServedStep *step = filling->answering->step;
    ServedClient *client = filling->answering->client;
    if (hole->place.in_head && word_is_among(hole->name, "Date Expires"))
        return moved_time(filling, hole);
    Meaning meaning = {0};
    meaning_add(&meaning, hole->name);
    // The server's own clock may have shown the same.
    for (const Variable *sent = hole->is_echo ? bindings_find(client->bindings, hole->text, NULL)
                                              : NULL;
         sent; sent = sent->next) {
        if (!sent->meaning.begun && meaning.begun)
            return arena_copy(filling->arena, client_bind(client, hole->text, &meaning, sent->own));
    }
    const Variable *known = bindings_find(client->bindings, hole->text, &meaning);
    bool is_known_so = known && meaning_likeness(&known->meaning, &meaning);
    bool is_from_client = known && !known->meaning.begun;
    if (hole->clock == CLOCK_NOW && !hole->is_stored && !step->is_write && !is_known_so &&
        !is_from_client)
        return moved_time(filling, hole);
    bool is_made_now = hole->clock == CLOCK_NOW && step->is_write && !is_from_client &&
                       (step->recorded->response->status == 201 ||
                        !name_has_word(hole->name, "created added creation ctime"));
    if (known && !is_made_now)
        return arena_copy(filling->arena, known->own);
    meaning.begun = true;
    Span moved = moved_time(filling, hole);
    client_bind(client, hole->text, &meaning, moved);
    return moved;
}

static Span fill_hole(const Filling *filling, Hole *hole) {
    const Answering *answering = filling->answering;
    Span text = hole->text;
    if (hole->kind == HOLE_SECRET)
        text = secret_for(filling, hole);
    else if (hole->kind == HOLE_TIME)
        text = time_for(filling, hole);
    else if (hole->kind == HOLE_ADDRESS)
        text = own_address(answering->live);
    else if (word_is_among(text, "https wss") != answering->is_tls)
        text = scheme_opposite(text);
    return write_value(filling->arena, &hole->place, text, true);
}

static void swap_variable(const Use *use, void *context) {
    const Filling *filling = context;
    if (use->is_placeholder || !use->variable || !use->variable->own.ptr)
        return;
    WritingPlace place = writing_place(use);
    swaps_add(filling->swaps,
              (Edit){place.spot.offset, place.spot.length,
                     span_equal(use->text, use->variable->own)
                         ? span_slice(*use->field->bytes, place.spot.offset,
                                      place.spot.offset + place.spot.length)
                         : write_value(filling->arena, &place, use->variable->own, false)},
              0, SPAN_ABSENT);
}

static void swap_ids_of_call(const Filling *filling, Span bytes, const Node *call) {
    const GArray *ids = filling->answering->call_ids;
    for (const Node *member = call->first; member; member = member->next) {
        for (guint i = 0; i < ids->len; i++) {
            const CallId *id = &g_array_index(ids, CallId, i);
            if (!span_equal(id->name, member->name) || !span_equal(id->recorded, member->raw) ||
                !span_holds(bytes, member->raw))
                continue;
            swaps_add(filling->swaps,
                      (Edit){(size_t)(member->raw.ptr - bytes.ptr), member->raw.len, id->own}, 0,
                      SPAN_ABSENT);
            break;
        }
    }
}

static void swap_call_ids(const Filling *filling, Span bytes) {
    StreamMessage as_text = {SENDER_SERVER, MESSAGE_TEXT, .body = bytes};
    const Node *root =
        message_parse(filling->arena, &as_text, filling->answering->served->limit).root;
    if (root && root->kind == NODE_OBJECT)
        swap_ids_of_call(filling, bytes, root);
    for (const Node *call = root && root->kind == NODE_LIST ? root->first : NULL; call;
         call = call->next)
        swap_ids_of_call(filling, bytes, call);
}

static Span fill_field(Filling *filling, const Field *field, Holes holes) {
    const Answering *answering = filling->answering;
    bool is_body = field->part == PART_BODY;
    bool may_echo = field->bytes->len && !(is_body && answering->step->holes->is_asset);
    bool has_variables = may_echo && answering->client->has_own_values;
    bool has_ids = may_echo && is_body && answering->call_ids->len;
    if (!holes.count && !has_variables && !has_ids)
        return *field->bytes;
    filling->swaps = filling->swaps ?: g_array_new(FALSE, FALSE, sizeof(Swap));
    g_array_set_size(filling->swaps, 0);
    if (has_variables)
        uses_of_field(answering->step->recorded, field, answering->client->bindings, swap_variable,
                      filling);
    if (has_ids)
        swap_call_ids(filling, *field->bytes);
    for (Hole *hole = holes.items; hole && hole < holes.items + holes.count; hole++)
        swaps_add(
            filling->swaps,
            (Edit){hole->place.spot.offset, hole->place.spot.length, fill_hole(filling, hole)}, 0,
            SPAN_ABSENT);
    return swaps_make(filling->swaps, filling->arena, field);
}

static void filling_clear(Filling *filling) {
    g_clear_pointer(&filling->swaps, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Filling, filling_clear)

static Headers fill_headers(Filling *filling, const Headers *recorded, Part part,
                            const Holes *holes) {
    Message *response = filling->answering->step->recorded->response;
    Headers filled = {arena_new(filling->arena, Header, recorded->count), recorded->count};
    for (size_t i = 0; i < recorded->count; i++) {
        Header *header = &recorded->items[i];
        Field field = {ROLE_RESPONSE, 0, part, (int64_t)i, header->name, response, &header->value};
        filled.items[i] = (Header){header->name, fill_field(filling, &field, holes[i])};
    }
    return filled;
}

static Span as_it_travels(Arena *arena, const ServedStep *step, const Message *answer) {
    const Message *recorded = step->recorded->response;
    if (!answer->body.len || !message_is_compressed(answer))
        return answer->body;
    if (answer->body.ptr != recorded->body.ptr)
        return message_compress(arena, answer, answer->body);
    Span *kept = &step->holes->compressed;
    if (!kept->ptr)
        *kept = recorded->encoded_body.ptr
                    ? recorded->encoded_body
                    : message_compress(&step->recorded->arena, answer, answer->body);
    return *kept;
}

Message answer_response(const Answering *answering, Arena *arena) {
    ServedStep *step = answering->step;
    Message *recorded = step->recorded->response;
    const AnswerHoles *holes = step_holes(answering->served, step);
    g_auto(Filling) filling = {answering, arena, .now_us = g_get_real_time()};
    Message answer = *recorded;
    answer.headers = fill_headers(&filling, &recorded->headers, PART_HEADER, holes->headers);
    own_headers_adapt(arena, &answer.headers, answering->live, answering->is_tls,
                      step->step->is_conversation);
    if (step->step->is_conversation) {
        answer.body = SPAN("");
        return answer;
    }
    Field body = field_of_body(recorded, ROLE_RESPONSE, 0);
    answer.body = fill_field(&filling, &body, holes->body);
    answer.body = as_it_travels(arena, step, &answer);
    if (holes->has_digest && recorded->framing != FRAMING_NONE)
        digests_update(arena, &answer,
                       recorded->encoded_body.ptr ? recorded->encoded_body : recorded->body,
                       answer.body);
    return answer;
}

Headers answer_trailers(const Answering *answering, Arena *arena) {
    const Headers *recorded = &answering->step->recorded->response->trailers;
    if (!recorded->count)
        return *recorded;
    g_auto(Filling) filling = {answering, arena, .now_us = g_get_real_time()};
    return fill_headers(&filling, recorded, PART_TRAILER,
                        step_holes(answering->served, answering->step)->trailers);
}

static void fill_message(const Field *field, void *context) {
    Filling *filling = context;
    filling->message =
        fill_field(filling, field, filling->answering->step->holes->messages[field->index - 1]);
}

Span answer_message(const Answering *answering, Arena *arena, size_t position) {
    step_holes(answering->served, answering->step);
    g_auto(Filling) filling = {answering, arena, .now_us = g_get_real_time(), .message = SPAN("")};
    field_of_stream_message(answering->step->recorded, position, fill_message, &filling);
    return filling.message;
}

Span field_with_variables(Arena *arena, const Transaction *transaction, const Field *field,
                          const Bindings *bindings) {
    g_auto(Filling) filling = {NULL, arena, .swaps = g_array_new(FALSE, FALSE, sizeof(Swap))};
    uses_of_field(transaction, field, bindings, swap_variable, &filling);
    return swaps_make(filling.swaps, arena, field);
}
