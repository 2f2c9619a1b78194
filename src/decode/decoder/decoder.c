// Every connection starts as HTTP/1. While its first bytes could also be HTTP/2's, both decoders
// get them, so that neither loses their order or their times.
#include "decode/decoder/decoder.h"

#include "decode/http2/opening.h"

struct Decoder {
    HttpConnection *http1;
    Http2Connection *http2; // NULL until something is pushed that it needs
    bool is_undecided;
    bool is_http2;
    size_t preface_len; // of what the client has sent, while undecided
    char server_start[HTTP2_FRAME_HEADER];
    size_t server_start_len;
    GQueue left_over;     // a transaction or NULL for each slot of HTTP/1 that HTTP/2 found untaken
    uint64_t http1_taken; // slots
    uint64_t http1_slots; // these two are what HTTP/2 counts on from
    uint64_t http1_lines;
};

Decoder *decoder_new(bool exact) {
    Decoder *decoder = g_new(Decoder, 1);
    *decoder = (Decoder){http_connection_new(exact), .is_undecided = exact};
    return decoder;
}

void decoder_free(Decoder *decoder) {
    http_connection_free(decoder->http1);
    g_clear_pointer(&decoder->http2, http2_connection_free);
    g_queue_clear_full(&decoder->left_over, (GDestroyNotify)transaction_free);
    g_free(decoder);
}

// NULL if the connection is not HTTP/2, and cannot be.
static Http2Connection *http2_so_far(Decoder *decoder) {
    if (decoder->is_undecided && !decoder->http2)
        decoder->http2 = http2_connection_new();
    return decoder->http2;
}

static void choose_http1(Decoder *decoder) {
    decoder->is_undecided = false;
    g_clear_pointer(&decoder->http2, http2_connection_free);
}

static void leave_http1(Decoder *decoder) {
    http_connection_free(decoder->http1);
    decoder->http1 = http_connection_new(true);
    decoder->http1_slots = decoder->http1_taken + decoder->left_over.length;
    decoder->is_undecided = false;
    decoder->is_http2 = true;
}

static void choose_http2(Decoder *decoder) {
    http2_so_far(decoder);
    while (decoder->http1_taken + decoder->left_over.length < http_connection_slots(decoder->http1))
        g_queue_push_tail(&decoder->left_over, NULL);
    leave_http1(decoder);
}

static Span server_start(const Decoder *decoder) {
    return (Span){decoder->server_start, decoder->server_start_len};
}

static void look_at_opening(Decoder *decoder, HttpSide from, Span bytes) {
    if (from == HTTP_SERVER) {
        for (size_t i = 0; i < bytes.len && decoder->server_start_len < HTTP2_FRAME_HEADER; i++)
            decoder->server_start[decoder->server_start_len++] = bytes.ptr[i];
        if (!http2_settings_may_begin(server_start(decoder)))
            choose_http1(decoder);
        return;
    }
    Span awaited = span_from(HTTP2_PREFACE, decoder->preface_len);
    if (span_starts_with(bytes, awaited))
        choose_http2(decoder);
    else if (span_starts_with(awaited, bytes))
        decoder->preface_len += bytes.len;
    else
        choose_http1(decoder);
}

// The request that asked for it becomes stream 1, in the same slot.
static void upgrade(Decoder *decoder) {
    for (Transaction *next; http_connection_take_slot(decoder->http1, HTTP_WHOLE, &next);)
        g_queue_push_tail(&decoder->left_over, next);
    Transaction *asking = g_queue_pop_tail(&decoder->left_over);
    decoder->http1_lines = asking->seq - 1;
    leave_http1(decoder);
    decoder->http2 = http2_connection_new();
    http2_connection_upgrade(decoder->http2, asking);
}

Span decoder_data(Decoder *decoder, HttpSide from, Span bytes, HttpEvent event) {
    if (decoder->is_undecided)
        look_at_opening(decoder, from, bytes);
    if (http2_so_far(decoder))
        http2_connection_data(decoder->http2, from, bytes, event);
    if (decoder->is_http2)
        return bytes;
    bool was_tunnel = http_connection_is_tunnel(decoder->http1);
    http_connection_data(decoder->http1, from, bytes, event);
    size_t unread = 0;
    if (!was_tunnel && http_connection_switched_to(decoder->http1, SPAN("h2c"), &unread)) {
        upgrade(decoder);
        http2_connection_data(decoder->http2, from, span_from(bytes, bytes.len - unread), event);
        return span_from(bytes, bytes.len - unread);
    }
    return SPAN("");
}

void decoder_gap(Decoder *decoder, HttpSide from, uint64_t lost, HttpEvent event) {
    if (http2_so_far(decoder))
        http2_connection_gap(decoder->http2, from, lost, event);
    // The preface can no longer be seen whole, but the server's opening says as much.
    if (decoder->is_undecided && from == HTTP_CLIENT)
        (http2_settings_begin(server_start(decoder)) ? choose_http2 : choose_http1)(decoder);
    if (!decoder->is_http2)
        http_connection_gap(decoder->http1, from, lost, event);
}

static void close_side(Decoder *decoder, HttpSide from, bool is_reset) {
    if (decoder->is_undecided && from == HTTP_CLIENT)
        choose_http1(decoder);
    if (http2_so_far(decoder))
        http2_connection_close(decoder->http2, from, is_reset);
    if (!decoder->is_http2)
        (is_reset ? http_connection_reset : http_connection_fin)(decoder->http1, from);
}

void decoder_fin(Decoder *decoder, HttpSide from) {
    close_side(decoder, from, false);
}

void decoder_reset(Decoder *decoder, HttpSide from) {
    close_side(decoder, from, true);
}

void decoder_note(Decoder *decoder, Anomaly anomaly) {
    if (http2_so_far(decoder))
        http2_connection_note(decoder->http2, anomaly);
    if (!decoder->is_http2)
        http_connection_note(decoder->http1, anomaly);
}

void decoder_end(Decoder *decoder) {
    if (decoder->is_http2) {
        http2_connection_end(decoder->http2);
        return;
    }
    choose_http1(decoder);
    http_connection_end(decoder->http1);
}

bool decoder_ended(const Decoder *decoder) {
    return decoder->is_http2 ? http2_connection_ended(decoder->http2)
                             : http_connection_ended(decoder->http1);
}

uint64_t decoder_slots(const Decoder *decoder) {
    return decoder->is_http2 ? decoder->http1_slots + http2_connection_slots(decoder->http2)
                             : http_connection_slots(decoder->http1);
}

uint64_t decoder_take_slot(Decoder *decoder, HttpReadiness readiness, Transaction **transaction) {
    if (!decoder->is_http2)
        return http_connection_take_slot(decoder->http1, readiness, transaction)
                   ? ++decoder->http1_taken
                   : 0;
    if (decoder->left_over.length) {
        *transaction = g_queue_pop_head(&decoder->left_over);
        return ++decoder->http1_taken;
    }
    *transaction = http2_connection_take(decoder->http2, readiness);
    if (!*transaction)
        return 0;
    uint64_t slot = decoder->http1_slots + (*transaction)->seq;
    (*transaction)->seq += decoder->http1_lines;
    return slot;
}

Transaction *decoder_take(Decoder *decoder, HttpReadiness readiness) {
    Transaction *transaction = NULL;
    while (!transaction && decoder_take_slot(decoder, readiness, &transaction)) {
    }
    return transaction;
}

Transaction *decoder_idle(const Decoder *decoder) {
    if (decoder->is_undecided)
        return NULL;
    return decoder->is_http2 ? http2_connection_idle(decoder->http2)
                             : http_connection_idle(decoder->http1);
}

HttpConnection *decoder_http1(const Decoder *decoder) {
    return decoder->http1;
}

Http2Connection *decoder_http2(const Decoder *decoder) {
    return decoder->is_http2 ? decoder->http2 : NULL;
}
