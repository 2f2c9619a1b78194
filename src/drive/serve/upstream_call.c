#include "drive/serve/upstream_call.h"

#include "drive/player/http2_session.h"
#include "drive/player/translate.h"

struct UpstreamCall {
    Wires *wires;
    const Transaction *live;
    Span bytes;
    void (*changed)(void *context);
    void *context;
    bool needs_http2;
    Connector *connector;
    Wire *wire;
    char *failure;
    // In HTTP/2:
    Http2Session *session;
    bool session_is_over;
    Transaction *request;
    Http2Request outgoing;
    GString *frames; // of an open request; otherwise NULL
    bool has_all_frames;
    Transaction *answer; // once it has ended
};

static void on_connected(void *context, Transport transport, int cause, const char *failure);

static void dial(UpstreamCall *call) {
    bool may_be_http2 =
        call->live->stream && !headers_find(&call->live->request->headers, SPAN("Upgrade")).ptr;
    call->connector = wires_connect(call->wires, call->live,
                                    call->needs_http2 ? SPAN(ALPN_HTTP2)
                                    : may_be_http2    ? SPAN(ALPN_HTTP2 ALPN_HTTP1)
                                                      : SPAN(ALPN_HTTP1),
                                    on_connected, call);
}

static void run_session(UpstreamCall *call) {
    if (call->frames) {
        call->request->request->body = span_of_buffer(call->frames);
        http2_session_allow(call->session, &call->outgoing,
                            call->has_all_frames ? SIZE_MAX : call->frames->len);
    }
    call->session_is_over |= !http2_session_run(call->session);
}

static void on_wire(void *context) {
    UpstreamCall *call = context;
    if (call->session) {
        run_session(call);
    } else if (http2_settings_begin(wire_first_bytes(call->wire))) {
        // It speaks nothing else, and so has not read the request.
        g_clear_pointer(&call->wire, wire_close);
        call->needs_http2 = true;
        dial(call);
        return;
    }
    call->changed(call->context);
}

static void begin_http2(UpstreamCall *call) {
    const Address *address = call->wires->address;
    call->request = translate_to_http2(call->bytes, call->live, address_scheme(address),
                                       span_of_string(address->text));
    if (!call->request) {
        call->failure = g_strdup("the request cannot be sent in HTTP/2");
        return;
    }
    call->session = http2_session_new(call->wire, NULL);
    call->outgoing =
        (Http2Request){.request = call->request->request, .allowed = call->frames ? 0 : SIZE_MAX};
    http2_session_submit(call->session, &call->outgoing);
    run_session(call);
}

static void on_connected(void *context, Transport transport, int cause, const char *failure) {
    UpstreamCall *call = context;
    call->connector = NULL;
    if (transport.fd < 0) {
        call->failure = g_strdup(failure ?: g_strerror(cause));
    } else {
        call->wire = wire_open(call->wires, transport, on_wire, call);
        if (call->needs_http2 || span_equal(transport_protocol(transport), SPAN("h2")))
            begin_http2(call);
        else
            upstream_call_send(call, call->bytes, false);
    }
    if (call->failure)
        call->changed(call->context);
}

UpstreamCall *upstream_call_start(Wires *wires, const Transaction *live, Span bytes, bool is_open,
                                  void (*changed)(void *context), void *context) {
    UpstreamCall *call = g_new(UpstreamCall, 1);
    *call = (UpstreamCall){wires,
                           live,
                           bytes,
                           changed,
                           context,
                           .needs_http2 = live->stream && message_is_grpc(live->request) &&
                                          !message_is_grpc_web(live->request),
                           .frames = is_open ? g_string_new(NULL) : NULL};
    dial(call);
    return call;
}

void upstream_call_free(UpstreamCall *call) {
    g_clear_pointer(&call->connector, connector_cancel);
    g_clear_pointer(&call->session, http2_session_free);
    g_clear_pointer(&call->wire, wire_close);
    g_clear_pointer(&call->request, transaction_free);
    g_clear_pointer(&call->answer, transaction_free);
    if (call->frames)
        g_string_free(call->frames, TRUE);
    g_free(call->failure);
    g_free(call);
}

void upstream_call_send(UpstreamCall *call, Span frames, bool is_last) {
    if (call->frames) {
        span_append(call->frames, frames);
        call->has_all_frames |= is_last;
        if (call->session)
            run_session(call);
    } else if (call->wire && !call->session) {
        wire_queue(call->wire, frames);
        wire_flush(call->wire);
    }
}

static UpstreamAnswer read_http2(UpstreamCall *call) {
    Http2Connection *http2 = decoder_http2(call->wire->decoder);
    while (http2 && !call->answer && (call->answer = http2_connection_take(http2, HTTP_ANSWERED))) {
        if (call->answer->stream != call->outgoing.id)
            g_clear_pointer(&call->answer, transaction_free);
    }
    UpstreamAnswer answer = {call->answer, .has_ended = call->answer || call->session_is_over};
    if (call->answer && call->answer->response)
        answer.content = call->answer->response->wire;
    else if (http2 && !call->answer)
        answer.transaction = http2_connection_peek(http2, call->outgoing.id, &answer.content);
    return answer;
}

static UpstreamAnswer read_http1(const UpstreamCall *call) {
    const HttpConnection *http = call->wire->http;
    const Transaction *transaction = http_connection_peek(http);
    const Message *response = transaction ? transaction->response : NULL;
    if (!response || response->status == NO_STATUS ||
        (response->framing == FRAMING_NONE && !response->complete))
        return (UpstreamAnswer){.has_ended = call->wire->ended};
    bool has_ended = call->wire->ended || (response->complete && response->status != 101);
    return (UpstreamAnswer){transaction,
                            has_ended ? response->body : http_connection_body_so_far(http),
                            .has_ended = has_ended};
}

UpstreamAnswer upstream_call_answer(UpstreamCall *call) {
    if (!call->wire || call->failure)
        return (UpstreamAnswer){.failure = call->failure};
    UpstreamAnswer answer = call->session ? read_http2(call) : read_http1(call);
    if (answer.transaction && !answer.transaction->response)
        answer.transaction = NULL;
    if (!answer.transaction && answer.has_ended)
        answer.failure = "it closed the connection without an answer";
    return answer;
}
