#include "drive/player/carry.h"

#include "analyse/compare/verdict.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/document/words.h"
#include "drive/player/basic.h"
#include "drive/player/client_time.h"
#include "drive/player/swaps.h"
#include "drive/player/write_value.h"
#include "model/flow/scheme.h"

typedef struct {
    const Carrier *carrier;
    size_t position;
    const Transaction *recorded;
    int64_t now_us;
    bool lacks_times;
    Arena arena;                  // which the edited transaction takes over
    GArray *swaps;                // of the field at hand; NULL while it has none
    Transaction *edited;          // made at the first swap
    const StreamMessage *message; // if it is not the request that is sent
    Span body;                    // of that message, as it will be sent
} CarriedRequest;

static Message *edited_request(CarriedRequest *request) {
    request->edited = request->edited ?: transaction_borrow(request->recorded);
    return request->edited->request;
}

static GArray *swaps_of(CarriedRequest *request) {
    return request->swaps = request->swaps ?: g_array_new(FALSE, FALSE, sizeof(Swap));
}

// The host's value, if an earlier answer gave one.
static const Variable *issued(CarriedRequest *request, Variable *variable) {
    const Carrier *carrier = request->carrier;
    // A message may follow answers to later requests than its own.
    if (!variable || (!request->message &&
                      variable->index >= carrier->recording->steps[request->position].index))
        return NULL;
    if (!variable->own.ptr) {
        uint64_t *cause = &carrier->run->results[request->position].blocked_by;
        *cause = *cause ? MIN(*cause, variable->index) : variable->index;
        return NULL;
    }
    variable->is_sent = true;
    if (variable->index)
        bindings_enter(carrier->recording->sent_back, variable->value, &variable->meaning);
    return variable;
}

typedef struct {
    CarriedRequest *request;
    GString *out;
    const char *copied; // up to here
} GivenText;

static bool put_issued(Span part, void *context) {
    GivenText *given = context;
    const Variable *variable =
        part.len < SHORT_VALUE
            ? NULL
            : issued(given->request, bindings_find(given->request->carrier->bindings, part, NULL));
    if (!variable)
        return false;
    span_append(given->out, span_between(given->copied, part.ptr));
    span_append(given->out, variable->own);
    given->copied = span_end(part);
    return true;
}

// A secret that the user gave may hold the placeholder of a token. It is then put together by the
// client, and may hold other values of the server's too, as KEY_ID:__REDACTED_1__ does.
static Span with_issued_values(CarriedRequest *request, Span text) {
    if (!holds_placeholder(text))
        return text;
    GivenText given = {request, g_string_new(NULL), text.ptr};
    for (Span rest = text; rest.len;) {
        Span token = placeholder_find(rest);
        token = token.ptr ? token : span_from(rest, rest.len);
        bindings_search(request->carrier->bindings, span_between(rest.ptr, token.ptr), put_issued,
                        &given);
        put_issued(token, &given);
        rest = span_between(span_end(token), span_end(text));
    }
    span_append(given.out, span_between(given.copied, span_end(text)));
    return arena_adopt(&request->arena, given.out);
}

static void swap_use(CarriedRequest *request, const Use *use, Span text, bool is_original,
                     uint64_t from_index) {
    WritingPlace place = writing_place(use);
    Spot spot = place.spot;
    // A value that stays as it is still keeps other swaps out of its bytes.
    Span written = span_equal(text, use->text)
                       ? span_slice(*use->field->bytes, spot.offset, spot.offset + spot.length)
                       : write_value(&request->arena, &place, text, is_original);
    GString *at = g_string_new(NULL);
    use_append_at(at, use);
    swaps_add(swaps_of(request), (Edit){spot.offset, spot.length, written}, from_index,
              arena_adopt(&request->arena, at));
}

static void on_use(const Use *use, void *context) {
    CarriedRequest *request = context;
    const Variable *variable = issued(request, use->variable);
    const RecordedSecret *secret =
        use->is_placeholder ? recording_secret(request->carrier->recording, use->text) : NULL;
    Span given = secret ? secret->value : SPAN_ABSENT;
    // Short cookies are often equal by chance, and are then one placeholder. The jar has the
    // host's.
    if (given.ptr &&
        (!variable || secret->is_chosen || (use_is_cookie(use) && given.len < SHORT_VALUE)))
        swap_use(request, use, with_issued_values(request, given), true, 0);
    else if (variable)
        swap_use(request, use, variable->own, false, variable->index);
}

static void swap_time(const Use *time, void *context) {
    CarriedRequest *request = context;
    Span text = time->text;
    const Carrier *carrier = request->carrier;
    g_autoptr(GString) moved = g_string_new(NULL);
    int64_t sent_us = request->message
                          ? transaction_capture_start_us(request->recorded) + request->message->t_us
                          : carrier->recording->answers->results[request->position].time.from_us;
    if (!client_time_append(moved, text, carrier->recording, carrier->run, request->position,
                            sent_us, request->now_us) ||
        (!request->message && !carrier->can_sign && request_is_signed(request->recorded)))
        return;
    swap_use(request, time, arena_copy(&request->arena, span_of_buffer(moved)), true, 0);
    // A later request that holds the same time means the same moment, unless it is a header's.
    if (time->field->part != PART_HEADER && !bindings_mention(carrier->bindings, text))
        bindings_bind(carrier->bindings, bindings_enter(carrier->bindings, text, &(Meaning){0}),
                      span_of_buffer(moved));
}

// A server checks Origin and Referer against the scheme that it speaks.
static void swap_schemes(const Use *use, void *context) {
    CarriedRequest *request = context;
    const Run *recorded = request->carrier->recording->answers;
    Use scheme = *use;
    for (Span rest = use->text; (scheme.text = words_take(&rest)).len;) {
        if (run_has_scheme(recorded, scheme.text) &&
            run_is_named_after_scheme(recorded, request->recorded->request, rest))
            swap_use(request, &scheme, scheme_opposite(scheme.text), true, 0);
    }
}

static void swap_cookies(CarriedRequest *request, const Field *field) {
    Span header = *field->bytes;
    for (Span rest = header, pair; span_split(&rest, ';', &pair);) {
        Span trimmed = span_trim(pair);
        JarCookie own = jar_find(request->carrier->jar, request->recorded, trimmed);
        if (own.index && !own.pair.len)
            trimmed = span_between(pair.ptr, rest.ptr ?: span_end(pair));
        if (own.index)
            swaps_add(swaps_of(request),
                      (Edit){(size_t)(trimmed.ptr - header.ptr), trimmed.len,
                             arena_copy(&request->arena, own.pair)},
                      own.index, field->name);
    }
}

static void note_substitution(const CarriedRequest *request, Part part, uint64_t from_index,
                              Span at) {
    static const char *const wheres[] = {[PART_PATH] = "request.path",
                                         [PART_QUERY] = "request.query",
                                         [PART_HEADER] = "request.headers",
                                         [PART_TRAILER] = "request.trailers",
                                         [PART_BODY] = "request.body"};
    const Carrier *carrier = request->carrier;
    if (!from_index || !carrier->substitutions)
        return;
    Substitution substitution = {carrier->recording->steps[request->position].index,
                                 request->message
                                     ? arena_printf(carrier->arena, "messages.%td.body",
                                                    request->message - request->recorded->messages)
                                     : span_of_string(wheres[part]),
                                 at.len ? arena_copy(carrier->arena, at) : SPAN_ABSENT, from_index};
    g_array_append_val(carrier->substitutions, substitution);
}

static void make_swaps(CarriedRequest *request, const Field *field) {
    Span bytes = swaps_make(request->swaps, &request->arena, field);
    for (guint i = 0; i < request->swaps->len; i++) {
        const Swap *swap = &g_array_index(request->swaps, Swap, i);
        note_substitution(request, field->part, swap->from_index, swap->at);
    }
    if (request->swaps->len)
        *(request->message ? &request->body
                           : message_field(edited_request(request), field->part, field->item)) =
            bytes;
    g_clear_pointer(&request->swaps, g_array_unref);
}

static void carry_into_field(const Field *field, void *context) {
    CarriedRequest *request = context;
    const Carrier *carrier = request->carrier;
    if (!field_carries_values(field))
        return;
    if (!request->lacks_times)
        times_of_field(request->recorded, field, swap_time, request);
    if (carrier->run->host.is_tls != carrier->recording->answers->host.is_tls)
        texts_of_field(request->recorded, field, swap_schemes, request);
    bool names_host = !carrier->sends_own_address && word_is_among(field->name, "Host Origin");
    uses_of_field(request->recorded, field, names_host ? NULL : carrier->bindings, on_use, request);
    if (span_equal_nocase(field->name, SPAN("Cookie")))
        swap_cookies(request, field);
    if (request->swaps)
        make_swaps(request, field);
}

static void carry_into_basic(CarriedRequest *request, size_t item) {
    const Header *header = &(request->edited ?: request->recorded)->request->headers.items[item];
    g_autoptr(GString) credentials = basic_decode(header->name, header->value);
    if (!credentials)
        return;
    Meaning token = {0};
    meaning_add(&token, SPAN("token"));
    Span parts[2] = {[1] = span_of_buffer(credentials)};
    span_split(&parts[1], ':', &parts[0]);
    uint64_t from_index = 0;
    for (int i = 0; i < 2 && parts[1].ptr; i++) {
        const Variable *variable =
            issued(request, bindings_find(request->carrier->bindings, parts[i], &token));
        from_index =
            variable && !span_equal(parts[i], variable->own) ? variable->index : from_index;
        parts[i] = variable ? variable->own : parts[i];
    }
    if (!from_index)
        return;
    g_autoptr(GString) own = g_string_new_len(parts[0].ptr, (gssize)parts[0].len);
    span_append(g_string_append_c(own, ':'), parts[1]);
    note_substitution(request, PART_HEADER, from_index, header->name);
    edited_request(request)->headers.items[item].value =
        arena_printf(&request->arena, "%.6s%s", header->value.ptr,
                     basic_encode(&request->arena, span_of_buffer(own)).ptr);
}

// Adds the cookies that only the host set, and drops a header that has none left.
static void finish_cookies(CarriedRequest *request, const JarClient *client) {
    if (!client && !request->edited)
        return;
    g_autoptr(GString) others = g_string_new(NULL);
    if (client)
        jar_append_others(client, request->recorded, others);
    if (!others->len && !request->edited)
        return;
    Headers *headers = &edited_request(request)->headers;
    // From the last, since HTTP/2 may have a header for each cookie.
    for (size_t i = headers->count; i-- > 0;) {
        Span *value = &headers->items[i].value;
        if (!span_equal_nocase(headers->items[i].name, SPAN("Cookie")) ||
            (!others->len && value->ptr == request->recorded->request->headers.items[i].value.ptr))
            continue;
        value->len -= span_ends_with(*value, SPAN(";"));
        g_string_prepend_len(others, value->ptr, (gssize)value->len);
        *value = arena_copy(&request->arena, span_from(span_of_buffer(others),
                                                       span_skip(span_of_buffer(others), 0, "; ")));
        g_string_truncate(others, 0);
        if (!value->len)
            memmove(&headers->items[i], &headers->items[i + 1],
                    (--headers->count - i) * sizeof(Header));
    }
    if (others->len)
        transaction_add_header(
            request->edited, headers,
            (Header){SPAN("Cookie"),
                     arena_copy(&request->arena, span_from(span_of_buffer(others), 2))});
}

// The recording's address is both its ports, under whatever name the client used.
static void bind_address(const Carrier *carrier, Span address) {
    const char *colon = address.len ? memrchr(address.ptr, ':', address.len) : NULL;
    if (!colon || !run_has_port(carrier->recording->answers, address) ||
        bindings_mention(carrier->bindings, address))
        return;
    const uint16_t *ports = carrier->run->host.ports;
    g_autoptr(GString) own = g_string_new_len(address.ptr, colon - address.ptr);
    g_string_append_printf(own, ":%u", ports[1] ?: ports[0]);
    bindings_bind(carrier->bindings, bindings_enter(carrier->bindings, address, &(Meaning){0}),
                  span_of_buffer(own));
}

Transaction *carry_into_request(const Carrier *carrier, size_t position,
                                const Transaction *recorded, int64_t now_us, bool lacks_times) {
    CarriedRequest request = {carrier, position, recorded, now_us, lacks_times, .swaps = NULL};
    if (carrier->sends_own_address) {
        bind_address(carrier, headers_find(&recorded->request->headers, SPAN("Host")));
        bind_address(carrier, recorded->listen);
        bind_address(carrier, recorded->upstream);
    }
    fields_of_message(recorded->request, ROLE_REQUEST, carry_into_field, &request);
    const JarClient *client = jar_client_of(carrier->jar, recorded);
    const Headers *headers = &recorded->request->headers;
    for (size_t i = 0; i < headers->count; i++) {
        carry_into_basic(&request, i);
        Span name = client ? jar_rename_header(client, headers->items[i].name, &request.arena)
                           : SPAN_ABSENT;
        if (name.ptr)
            edited_request(&request)->headers.items[i].name = name;
    }
    finish_cookies(&request, client);
    if (request.edited)
        arena_take_over(&request.edited->arena, &request.arena);
    arena_clear(&request.arena);
    return request.edited;
}

Span carry_into_message(const Carrier *carrier, size_t position, const Transaction *recorded,
                        size_t message, Arena *arena) {
    CarriedRequest request = {carrier,
                              position,
                              recorded,
                              g_get_real_time(),
                              .message = &recorded->messages[message],
                              .body = recorded->messages[message].body};
    field_of_stream_message(recorded, message, carry_into_field, &request);
    arena_take_over(arena, &request.arena);
    return request.body;
}
