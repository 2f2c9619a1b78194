#include "formats/curl/curl_export.h"

#include "core/base/terminal.h"
#include "core/base/words.h"
#include "decode/values/coding.h"
#include "formats/common/url.h"
#include "formats/curl/curl_secrets.h"
#include "formats/curl/shell.h"

#include <inttypes.h>

#define NEXT_WORD " \\\n  "

enum {
    // Linux passes no longer argument than 128 KiB.
    WORD_MAX = 120 * 1024
};

static const char preamble[] =
    "#!/bin/sh\n"
    "# Recorded requests, exported by ofcap. They go to the recorded server, or to OFCAP_BASE_URL\n"
    "# (scheme://host:port) if that is set. Arguments to this script are passed on to curl.\n"
    "\n"
    "send() { curl --silent --show-error --globoff --path-as-is \"$@\"; }\n"
    "status=0\n";

typedef struct {
    GString *out;
    CurlSecrets *secrets;
    GString *origin; // of the latest request
} CurlScript;

// One request on its way into the script.
typedef struct {
    CurlScript *script;
    const Message *request;
    const GArray *places;     // of SecretPlace
    Span fixed_body;          // the bytes to send, unless they hold a secret
    const char *version_flag; // with a space after it, or empty
    bool has_body;
    bool through_gzip;
    bool coding_dropped;
} CurlCall;

static void append_field(const CurlCall *call, const Span *field) {
    curl_secrets_append_word(call->script->secrets, call->script->out, call->places, field);
}

static bool fits_word(Span text) {
    return text.len <= WORD_MAX && span_find_byte(text, '\0') == SPAN_NOT_FOUND &&
           span_find_byte(text, '\n') == SPAN_NOT_FOUND;
}

static void leave_out(GString *out, uint64_t index, const char *what) {
    g_string_append_printf(out, "# Left out: %s\n", what);
    terminal_warn("transaction %" PRIu64 ": the script leaves out %s", index, what);
}

static const char *why_unsendable(const Transaction *transaction) {
    const Message *request = transaction->request;
    if (transaction_is_websocket(transaction))
        return "a WebSocket, whose messages curl cannot send; 'ofcap replay' can";
    if (!request->body.ptr)
        return "a request whose body is withheld or not known";
    if (!request->complete)
        return "a request that was cut short";
    if (!request->method.len || !request->path.len || !fits_word(request->method) ||
        !fits_word(request->path) || !fits_word(request->query))
        return "a request whose first line curl cannot send";
    return NULL;
}

// curl reads "@name" as a file, and splits at the first colon or semicolon.
static bool is_sendable(Header header) {
    return header.name.len && header.name.ptr[0] != '@' && fits_word(header.name) &&
           fits_word(header.value) && span_until(header.name, 0, ":;") == header.name.len;
}

static void plan_body(CurlCall *call, Transaction *transaction) {
    const Message *request = call->request;
    call->has_body = request->body.len || request->body_len || request->framing == FRAMING_CHUNKED;
    bool compressed = call->has_body && message_is_compressed(request);
    if (secret_places_touch(call->places, &request->body)) {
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
    GString *out = call->script->out;
    g_string_append(out, "{\n");
    if (!call->fixed_body.ptr)
        curl_secrets_append_printing(call->script->secrets, out, call->places,
                                     &call->request->body);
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

static void append_target(const CurlCall *call) {
    const Message *request = call->request;
    GString *out = call->script->out;
    bool in_url = request->path.ptr[0] == '/' && survives_in_url(request->path) &&
                  survives_in_url(request->query) && (request->query.len || !request->query.ptr);
    g_string_append(out, in_url ? " \"$base\"" : " \"$base\" --request-target ");
    append_field(call, &request->path);
    if (request->query.ptr) {
        shell_append_quoted(out, SPAN("?"));
        append_field(call, &request->query);
    }
}

static void append_request_line(const CurlCall *call) {
    const Message *request = call->request;
    GString *out = call->script->out;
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

// Whether a recorded header still holds for the request as it is sent.
static bool still_holds(const CurlCall *call, Header header) {
    uint64_t length;
    // curl writes its own offer of an upgrade.
    if (*call->version_flag && word_is_among(header.name, "Connection Upgrade HTTP2-Settings"))
        return false;
    if (span_equal_nocase(header.name, SPAN("Content-Length")))
        return call->fixed_body.ptr && span_to_uint64(header.value, &length) &&
               length == call->fixed_body.len;
    return !(call->coding_dropped && span_equal_nocase(header.name, SPAN("Content-Encoding")));
}

// HTTP/2 may split a Cookie header, and HTTP/1.1 may not.
static bool is_crumb(const CurlCall *call, Header header) {
    return *call->version_flag && span_equal(header.name, SPAN("cookie")) && header.value.len &&
           is_sendable(header);
}

static void append_later_crumbs(const CurlCall *call, size_t first) {
    const Headers *headers = &call->request->headers;
    for (size_t i = first + 1; i < headers->count; i++) {
        if (!is_crumb(call, headers->items[i]))
            continue;
        shell_append_quoted(call->script->out, SPAN("; "));
        append_field(call, &headers->items[i].value);
    }
}

static void append_headers(const CurlCall *call) {
    static const char *const added_by_curl[] = {"Accept", "User-Agent", "Content-Type", "Expect"};
    const Headers *headers = &call->request->headers;
    GString *out = call->script->out;
    for (size_t i = 0, crumbs = 0; i < headers->count; i++) {
        const Header *header = &headers->items[i];
        if (!is_sendable(*header) || !still_holds(call, *header) ||
            (is_crumb(call, *header) && crumbs++))
            continue;
        g_string_append(out, NEXT_WORD "-H ");
        append_field(call, &header->name);
        // "Name:" would remove the header; "Name;" sends it empty.
        shell_append_quoted(out, header->value.len ? SPAN(": ") : SPAN(";"));
        append_field(call, &header->value);
        if (is_crumb(call, *header))
            append_later_crumbs(call, i);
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
}

static void append_base(CurlScript *script, const Transaction *transaction) {
    g_autoptr(GString) origin = g_string_new(NULL);
    url_append_origin(origin, transaction, SPAN_ABSENT);
    if (g_string_equal(origin, script->origin))
        return;
    g_string_assign(script->origin, origin->str);
    g_string_append(script->out, "base=${OFCAP_BASE_URL:-");
    shell_append_quoted(script->out, span_of_buffer(origin));
    g_string_append(script->out, "}\nbase=${base%/}\n");
}

static void append_call(CurlScript *script, Transaction *transaction, uint64_t index) {
    GString *out = script->out;
    const Message *request = transaction->request;
    g_string_append_printf(out, "\n# Transaction %" PRIu64, index);
    if (transaction->response && transaction->response->status != NO_STATUS)
        g_string_append_printf(out, ", answered %d", transaction->response->status);
    g_string_append_c(out, '\n');
    const char *obstacle = why_unsendable(transaction);
    if (obstacle) {
        leave_out(out, index, obstacle);
        return;
    }
    for (size_t i = 0; i < request->headers.count; i++) {
        if (!is_sendable(request->headers.items[i]))
            leave_out(out, index, "a header that curl cannot send");
    }
    g_autoptr(GArray) places = secret_places_find(transaction);
    CurlCall call = {.script = script,
                     .request = request,
                     .places = places,
                     .version_flag = version_flag(transaction)};
    plan_body(&call, transaction);
    if (call.coding_dropped)
        leave_out(out, index, "the compression of a body that holds a secret");
    append_base(script, transaction);
    if (call.has_body)
        append_body(&call);
    append_request_line(&call);
    append_headers(&call);
    g_string_append(out, call.has_body ? NEXT_WORD "--data-binary @-" : "");
    g_string_append(out, " || status=$?\n");
}

// The script names all its variables before it sends anything, so the source is read twice.
static bool learn_secrets(Selection selection, CurlSecrets *secrets, GError **error) {
    selection.doing = selection.doing ? "naming the secrets" : NULL;
    for (Transaction *next; (next = selection_next(&selection, error)); transaction_free(next)) {
        if (!why_unsendable(next))
            curl_secrets_learn(secrets, next, source_scope(selection.source, next));
    }
    return !*error && source_rewind(selection.source, error);
}

bool export_curl(Selection *selection, Output *output, GError **error) {
    g_autoptr(CurlSecrets) secrets = curl_secrets_new();
    if (!learn_secrets(*selection, secrets, error))
        return false;
    g_autoptr(GString) origin = g_string_new(NULL);
    CurlScript script = {.out = output_buffer(output), .secrets = secrets, .origin = origin};
    curl_secrets_declare(secrets, g_string_append(script.out, preamble));
    for (;;) {
        g_autoptr(Transaction) transaction = selection_next(selection, error);
        if (!transaction)
            break;
        append_call(&script, transaction, source_index(selection->source));
        if (!output_drain(output, error))
            return false;
    }
    g_string_append(script.out, "\nexit \"$status\"\n");
    return !*error;
}
