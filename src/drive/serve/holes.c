#include "drive/serve/holes.h"

#include "core/base/words.h"
#include "core/message/event_stream.h"
#include "decode/document/word_context.h"
#include "decode/document/words.h"
#include "drive/player/client_time.h"
#include "drive/signing/digests.h"
#include "model/flow/scheme.h"

#define STORED_WORDS                                                                               \
    "created updated modified added edited changed issued started ended deleted closed opened "    \
    "joined published posted committed last mtime ctime since creation"

typedef struct {
    const Served *served;
    ServedStep *step;
    Arena *arena;
    AnswerHoles *answer;
    Holes *holes; // of the field at hand
    MessageTime message_time;
} HoleSearch;

static void add_hole(const HoleSearch *search, Hole hole) {
    Holes *holes = search->holes;
    holes->items = arena_grow(search->arena, holes->items, holes->count, sizeof hole);
    holes->items[holes->count++] = hole;
}

static void add_secret(const Use *use, void *context) {
    const HoleSearch *search = context;
    const RecordedSecret *secret = recording_secret(search->served->recording, use->text);
    bool is_digest = use->record && span_equal(use->record->rule, SPAN("digest")) &&
                     digest_header_is_standard(use->field->name);
    if (secret && !is_digest)
        add_hole(search, (Hole){HOLE_SECRET, writing_place(use), .text = secret->placeholder});
}

static bool request_has(const ServedStep *step, Span name, Span text) {
    for (size_t i = 0; i < step->values.count; i++) {
        const RequestValue *value = &step->values.items[i];
        if (span_equal_nocase(value->name, name) && span_find(value->text, text) != SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

static void add_time(const HoleSearch *search, WritingPlace place, Span text, Span name) {
    ClockKind clock = clock_kind(text, search->message_time);
    g_autoptr(GString) moved = clock ? g_string_new(NULL) : NULL;
    if (clock && time_append_moved(moved, text, 0))
        add_hole(search, (Hole){HOLE_TIME, place, arena_copy(search->arena, text),
                                arena_copy(search->arena, name), clock, time_of(text).resolution_us,
                                search->message_time.own.to_us,
                                .is_echo = request_has(search->step, name, text),
                                .is_stored = name_has_word(name, STORED_WORDS)});
}

static WritingPlace raw_place(const Field *field, Span part) {
    return (WritingPlace){{(size_t)(part.ptr - field->bytes->ptr), .length = part.len},
                          SPAN("plain"),
                          .in_head = field->part != PART_BODY};
}

// A time is moved as it is written, escapes and all.
static void add_times(const HoleSearch *search, const Field *field) {
    Span bytes = *field->bytes;
    for (size_t at = 0; at < bytes.len; at++) {
        if (!g_ascii_isalnum(bytes.ptr[at]))
            continue;
        Span rest = span_from(bytes, at);
        Span time = leading_time(rest);
        time = time.len ? time : span_slice(rest, 0, time_at_start(rest).len);
        if (time.len)
            add_time(search, raw_place(field, time), time,
                     time.len == bytes.len ? field->name : words_name_before(bytes, time));
        at = time.len ? at + time.len : span_skip_alnum(bytes, at, ".");
    }
}

static void add_decoded_time(const Use *use, void *search) {
    if (use->value && !use->is_key)
        add_time(search, writing_place(use), use->text, use->value->name);
}

static size_t slashes_before(Span before) {
    static const Span spellings[] = {SPAN_CONSTANT("://"), SPAN_CONSTANT(":\\/\\/"),
                                     SPAN_CONSTANT("%3A%2F%2F"), SPAN_CONSTANT("//")};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        if (span_ends_with_nocase(before, spellings[i]))
            return spellings[i].len;
    }
    return 0;
}

static void add_address_at(const HoleSearch *search, const Field *field, Span found,
                           bool has_port) {
    Span before = span_between(field->bytes->ptr, found.ptr);
    Span after = span_between(span_end(found), span_end(*field->bytes));
    size_t slashes = slashes_before(before);
    bool goes_on =
        is_word_byte(span_at(after, 0)) || span_at(after, 0) == '-' ||
        (!has_port && byte_in(span_at(after, 0), ".:") && is_word_byte(span_at(after, 1)));
    // Without a port or slashes, it may as well be a name in a sentence or a mail address.
    if (goes_on || (!slashes && (!has_port || is_word_byte(span_at(before, before.len - 1)))))
        return;
    WritingPlace place = raw_place(field, found);
    if (span_find_byte(found, '%') != SPAN_NOT_FOUND || slashes == strlen("%3A%2F%2F"))
        place.spelling = SPAN("percent");
    add_hole(search, (Hole){HOLE_ADDRESS, place, .text = found});
    size_t start = before.len -= slashes;
    while (start && g_ascii_islower(before.ptr[start - 1]))
        start--;
    Span scheme = span_from(before, start);
    if (slashes && scheme_opposite(scheme).ptr)
        add_hole(search, (Hole){HOLE_SCHEME, raw_place(field, scheme), .text = scheme});
}

static void add_address(const HoleSearch *search, const Field *field, Span address, bool has_port) {
    Span rest = *field->bytes;
    for (size_t at; address.len && (at = span_find(rest, address)) != SPAN_NOT_FOUND;
         rest = span_from(rest, at + address.len))
        add_address_at(search, field, span_slice(rest, at, at + address.len), has_port);
}

// The server may call itself by either of the recorder's ports, and by any name of this machine.
static void add_addresses(const HoleSearch *search, const Field *field) {
    const Transaction *recorded = search->step->recorded;
    Span known[] = {headers_find(&recorded->request->headers, SPAN("Host")), recorded->listen,
                    recorded->upstream};
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        g_auto(Arena) arena = {0};
        const char *colon = known[i].len ? memrchr(known[i].ptr, ':', known[i].len) : NULL;
        Span port = colon ? span_between(colon + 1, span_end(known[i])) : SPAN_ABSENT;
        Span host = span_is_digits(port) ? span_between(known[i].ptr, colon) : known[i];
        if (!port.len || word_is_among(port, "80 443"))
            add_address(search, field, host, false);
        Span names[] = {host, SPAN("localhost"), SPAN("127.0.0.1")};
        size_t count = word_is_among(host, "localhost 127.0.0.1 0.0.0.0") ? G_N_ELEMENTS(names) : 1;
        for (size_t j = 0; span_is_digits(port) && j < 2 * count; j++)
            add_address(search, field,
                        arena_printf(&arena, "%.*s%s%.*s", (int)names[j / 2].len, names[j / 2].ptr,
                                     j % 2 ? "%3A" : ":", (int)port.len, port.ptr),
                        true);
    }
}

static void search_field(const Field *field, void *context) {
    HoleSearch search = *(HoleSearch *)context;
    const Transaction *recorded = search.step->recorded;
    AnswerHoles *answer = search.answer;
    search.holes = field_is_streamed(field)      ? &answer->messages[field->index - 1]
                   : field->part == PART_HEADER  ? &answer->headers[field->item]
                   : field->part == PART_TRAILER ? &answer->trailers[field->item]
                   : field->part == PART_BODY    ? &answer->body
                                                 : NULL;
    if (!search.holes || field->role != ROLE_RESPONSE)
        return;
    if (field_is_streamed(field))
        search.message_time.own.to_us =
            search.message_time.capture_us + recorded->messages[field->index - 1].t_us;
    if (field_is_protobuf(field)) {
        texts_of_field(recorded, field, add_decoded_time, &search);
    } else if (span_is_utf8(*field->bytes) || field->part != PART_BODY) {
        add_addresses(&search, field);
        if (field->part != PART_BODY || !answer->is_asset)
            add_times(&search, field);
    }
    uses_of_field(recorded, field, NULL, add_secret, &search);
}

// The records of an event stream count from the start of its body, and so do the holes so far.
static void divide_events(HoleSearch search) {
    Transaction *recorded = search.step->recorded;
    Span rest = recorded->response->body;
    for (size_t i = 0; i < recorded->message_count; i++) {
        StreamMessage *message = &recorded->messages[i];
        const char *start = rest.ptr;
        if (!event_stream_take(&rest).ptr ||
            (i + 1 == recorded->message_count && !search.step->step->is_left))
            rest = span_from(rest, rest.len);
        message->body = span_between(start, rest.ptr);
    }
    for (size_t i = 0; i < search.answer->body.count; i++) {
        Hole hole = search.answer->body.items[i];
        const char *at = recorded->response->body.ptr + hole.place.spot.offset;
        size_t low = 0;
        for (size_t high = recorded->message_count - 1; low < high;) {
            size_t middle = low + (high - low) / 2;
            if (span_end(recorded->messages[middle].body) <= at)
                low = middle + 1;
            else
                high = middle;
        }
        const StreamMessage *message = &recorded->messages[low];
        hole.place.spot.offset = (size_t)(at - message->body.ptr);
        hole.written_us = search.message_time.capture_us + message->t_us;
        search.holes = &search.answer->messages[low];
        if (span_holds(message->body, (Span){at, hole.place.spot.length}))
            add_hole(&search, hole);
    }
}

static bool has_digest(const Transaction *recorded) {
    g_autoptr(Transaction) copy = transaction_borrow(recorded);
    const Message *response = recorded->response;
    digests_update(&copy->arena, copy->response,
                   response->encoded_body.ptr ? response->encoded_body : response->body, SPAN("?"));
    for (size_t i = 0; i < response->headers.count; i++) {
        if (copy->response->headers.items[i].value.ptr != response->headers.items[i].value.ptr)
            return true;
    }
    return false;
}

AnswerHoles *step_holes(const Served *served, ServedStep *step) {
    if (step->holes)
        return step->holes;
    Transaction *recorded = step->recorded;
    Arena *arena = &recorded->arena;
    Message *response = recorded->response;
    AnswerHoles *answer = step->holes = arena_new(arena, AnswerHoles, 1);
    *answer = (AnswerHoles){
        arena_new(arena, Holes, response->headers.count),
        arena_new(arena, Holes, response->trailers.count),
        arena_new(arena, Holes, recorded->message_count),
        .has_digest = response->body.ptr && has_digest(recorded),
        .is_asset = name_has_word(message_media_type(response),
                                  "javascript ecmascript css image font audio video wasm")};
    int64_t end_us = recorded->time_us + MAX(recorded->elapsed_us, 0);
    HoleSearch search = {
        served, step, arena, answer,
        .message_time = {{recorded->time_us, end_us}, transaction_capture_start_us(recorded)}};
    fields_of_message(response, ROLE_RESPONSE, search_field, &search);
    for (size_t i = 0; step->step->is_conversation && i < response->headers.count; i++) {
        for (size_t j = 0; j < answer->headers[i].count; j++)
            answer->headers[i].items[j].written_us = recorded->time_us;
    }
    if (transaction_has_events(recorded))
        divide_events(search);
    else
        fields_of_stream(recorded, search_field, &search);
    return answer;
}
