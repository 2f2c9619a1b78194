#include "formats/curl/curl_call.h"

#include "core/base/terminal.h"
#include "core/base/words.h"
#include "decode/grpc/frames.h"
#include "decode/values/coding.h"
#include "formats/curl/curl_protobuf.h"
#include "formats/curl/shell.h"

#include <inttypes.h>

#define NEXT_WORD " \\\n  "

// One request on its way into the script.
typedef struct {
    GString *out;
    CallOptions options;
    uint64_t index;
    const Transaction *transaction;
    const Message *request;
    Span fixed_body;          // the bytes to send, unless they hold a variable
    const char *version_flag; // with a space after it, or empty
    bool has_body;
    bool through_gzip;
    bool coding_dropped;
} CurlCall;

static void append_field(const CurlCall *call, const Span *field) {
    insertions_append_word(call->options.insertions, call->out, field);
}

static void leave_out(const CurlCall *call, const char *what) {
    g_string_append_printf(call->out, "# Left out: %s\n", what);
    if (!call->options.is_quiet)
        terminal_warn("transaction %" PRIu64 ": the script leaves out %s", call->index, what);
}

static const char *why_unsendable(const Transaction *transaction) {
    const Message *request = transaction->request;
    if (transaction_is_websocket(transaction))
        return "a WebSocket, whose messages curl cannot send; 'ofcap replay' can";
    if (!request->body.ptr)
        return "a request whose body is withheld or not known";
    if (!request->complete)
        return "a request that was cut short";
    if (!request->method.len || !request->path.len || !shell_fits_word(request->method) ||
        !shell_fits_word(request->path) || !shell_fits_word(request->query))
        return "a request whose first line curl cannot send";
    return NULL;
}

bool curl_can_send(const Transaction *transaction) {
    return !why_unsendable(transaction);
}

// curl reads "@name" as a file, and splits at the first colon or semicolon.
static bool is_sendable(Header header) {
    return header.name.len && header.name.ptr[0] != '@' && shell_fits_word(header.name) &&
           shell_fits_word(header.value) && span_until(header.name, 0, ":;") == header.name.len;
}

static void plan_body(CurlCall *call, Transaction *transaction) {
    const Message *request = call->request;
    call->has_body = request->body.len || request->body_len || request->framing == FRAMING_CHUNKED;
    bool compressed = call->has_body && message_is_compressed(request);
    if (insertions_touch(call->options.insertions, &request->body) ||
        curl_protobuf_is_touched(transaction, call->options.insertions)) {
        Span coding = headers_find(&request->headers, SPAN("Content-Encoding"));
        call->through_gzip =
            span_equal_nocase(coding, SPAN("gzip")) || span_equal_nocase(coding, SPAN("x-gzip"));
        call->coding_dropped = compressed && !call->through_gzip;
        return;
    }
    if (compressed)
        call->fixed_body = request->encoded_body.ptr
                               ? request->encoded_body
                               : message_compress(&transaction->arena, request, request->body);
    if (!call->fixed_body.ptr)
        call->fixed_body = request->body;
}

static void append_body(const CurlCall *call) {
    GString *out = call->out;
    g_string_append(out, "{\n");
    if (curl_protobuf_is_touched(call->transaction, call->options.insertions))
        curl_protobuf_append_printing(call->options.insertions, out, call->transaction);
    else if (!call->fixed_body.ptr)
        insertions_append_part(call->options.insertions, out, &call->request->body,
                               call->request->body);
    else if (call->fixed_body.len)
        shell_append_printing(out, "  ", call->fixed_body);
    else
        g_string_append(out, "  :\n");
    g_string_append(out, call->through_gzip ? "} | gzip -n | " : "} | ");
}

// Whether curl would send this part of a URL as it stands.
static bool survives_in_url(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isgraph(text.ptr[i]) || text.ptr[i] == '#')
            return false;
    }
    return true;
}

static void append_path_and_query(const CurlCall *call) {
    append_field(call, &call->request->path);
    if (call->request->query.ptr) {
        shell_append_quoted(call->out, SPAN("?"));
        append_field(call, &call->request->query);
    }
}

static void append_target(const CurlCall *call) {
    const Message *request = call->request;
    GString *out = call->out;
    bool in_url = request->path.ptr[0] == '/' && survives_in_url(request->path) &&
                  survives_in_url(request->query) && (request->query.len || !request->query.ptr);
    g_string_append(out, in_url ? " \"$base\"" : " \"$base\" --request-target ");
    if (call->options.keeps_answer)
        g_string_append(out, "\"$target\"");
    else
        append_path_and_query(call);
}

static void append_request_line(const CurlCall *call) {
    const Message *request = call->request;
    GString *out = call->out;
    // The version comes first, so that an argument such as --http1.1 overrules it.
    g_string_append_printf(out, "send %s\"$@\"", call->version_flag);
    if (span_equal(request->method, SPAN("HEAD")) && !call->has_body) {
        g_string_append(out, " --head");
    } else {
        g_string_append(out, " -X ");
        append_field(call, &request->method);
    }
    append_target(call);
    if (span_equal(request->version, SPAN("HTTP/1.0")) && request->framing != FRAMING_CHUNKED)
        g_string_append(out, " --http1.0");
}

static const char *version_flag(const Transaction *transaction) {
    const Message *request = transaction->request;
    if (transaction_is_http2(transaction, request))
        return span_equal(transaction->scheme, SPAN("https")) ? "--http2 "
                                                              : "--http2-prior-knowledge ";
    return headers_list_has(&request->headers, SPAN("Upgrade"), SPAN("h2c")) ? "--http2 " : "";
}

// curl sends a HEAD with a body only as an unknown method, and then waits for the answer's body.
static bool needs_closing(const CurlCall *call) {
    return call->options.keeps_answer && call->has_body &&
           span_equal(call->request->method, SPAN("HEAD"));
}

// Whether a recorded header still holds for the request as it is sent.
static bool still_holds(const CurlCall *call, Header header) {
    uint64_t length;
    // curl writes its own offer of an upgrade.
    if (*call->version_flag && word_is_among(header.name, "Connection Upgrade HTTP2-Settings"))
        return false;
    if (span_equal_nocase(header.name, SPAN("Content-Length")))
        return call->fixed_body.ptr && span_to_uint64(header.value, &length) &&
               length == call->fixed_body.len;
    if (span_equal_nocase(header.name, SPAN("Connection")))
        return !needs_closing(call);
    return !(call->coding_dropped && span_equal_nocase(header.name, SPAN("Content-Encoding")));
}

// HTTP/2 may split a Cookie header, and HTTP/1.1 may not.
static bool is_cookie_piece(const CurlCall *call, Header header) {
    return *call->version_flag && span_equal(header.name, SPAN("cookie")) && header.value.len &&
           is_sendable(header);
}

static void append_later_cookie_pieces(const CurlCall *call, size_t first) {
    const Headers *headers = &call->request->headers;
    for (size_t i = first + 1; i < headers->count; i++) {
        if (!is_cookie_piece(call, headers->items[i]))
            continue;
        shell_append_quoted(call->out, SPAN("; "));
        append_field(call, &headers->items[i].value);
    }
}

static void append_headers(const CurlCall *call) {
    static const char *const added_by_curl[] = {"Accept", "User-Agent", "Content-Type", "Expect"};
    const Headers *headers = &call->request->headers;
    GString *out = call->out;
    for (size_t i = 0, cookie_pieces = 0; i < headers->count; i++) {
        const Header *header = &headers->items[i];
        if (!is_sendable(*header) || !still_holds(call, *header) ||
            (is_cookie_piece(call, *header) && cookie_pieces++))
            continue;
        g_string_append(out, NEXT_WORD "-H ");
        append_field(call, &header->name);
        // "Name:" would remove the header; "Name;" sends it empty.
        shell_append_quoted(out, header->value.len ? SPAN(": ") : SPAN(";"));
        append_field(call, &header->value);
        if (is_cookie_piece(call, *header))
            append_later_cookie_pieces(call, i);
    }
    const char *separator = NEXT_WORD;
    for (size_t i = 0; i < (call->has_body ? G_N_ELEMENTS(added_by_curl) : 2); i++) {
        if (headers_find(headers, span_of_string(added_by_curl[i])).ptr)
            continue;
        g_string_append_printf(out, "%s-H '%s:'", separator, added_by_curl[i]);
        separator = " ";
    }
    if (headers_find(headers, SPAN("Accept-Encoding")).len)
        g_string_append(out, " --compressed");
    if (needs_closing(call))
        g_string_append(out, " -H 'Connection: close' --ignore-content-length");
}

static void append_command(const CurlCall *call) {
    GString *out = call->out;
    if (call->options.keeps_answer) {
        g_string_append(out, "target=");
        append_path_and_query(call);
        g_string_append(out, "\nannounce ");
        append_field(call, &call->request->method);
        g_string_append(out, " \"$target\"\nanswer=$(");
    }
    if (call->has_body)
        append_body(call);
    append_request_line(call);
    append_headers(call);
    g_string_append(out, call->has_body ? NEXT_WORD "--data-binary @-" : "");
    g_string_append(out, call->options.keeps_answer ? ")\nshow\n" : " || status=$?\n");
}

void curl_append_call(GString *out, Transaction *transaction, uint64_t index, CallOptions options) {
    const Message *request = transaction->request;
    CurlCall call = {out,         options, index,
                     transaction, request, .version_flag = version_flag(transaction)};
    g_string_append_printf(out, "\n# Transaction %" PRIu64, index);
    if (transaction->response && transaction->response->status != NO_STATUS)
        g_string_append_printf(out, ", answered %s",
                               status_name(message_status(transaction->response)).text);
    g_string_append_c(out, '\n');
    grpc_join_bodies(transaction);
    const char *obstacle = why_unsendable(transaction);
    if (obstacle) {
        leave_out(&call, obstacle);
        return;
    }
    for (size_t i = 0; i < request->headers.count; i++) {
        if (!is_sendable(request->headers.items[i]))
            leave_out(&call, "a header that curl cannot send");
    }
    plan_body(&call, transaction);
    if (call.coding_dropped)
        leave_out(&call, "the compression of a body that holds a secret");
    span_append(out, options.setup);
    if (!*options.has_protobuf && curl_protobuf_needs_functions(transaction, options.insertions)) {
        g_string_append(out, curl_protobuf_functions);
        *options.has_protobuf = true;
    }
    append_command(&call);
}
