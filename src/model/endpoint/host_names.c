#include "model/endpoint/host_names.h"

#include "core/base/words.h"
#include "model/endpoint/endpoint.h"

enum {
    LONGEST_AUTHORITY = 260
};

typedef struct {
    Span spelling;   // the first
    uint64_t source; // the hashes of the latest capture,
    uint64_t port;   // and of the port in it
    bool has_several_ports;
} NamedHost;

struct HostNames {
    Arena arena;
    GHashTable *by_name;
    GString *text; // scratch
    bool has_several;
};

typedef struct {
    Span name;
    Span port; // with its colon; empty for a scheme's own
} HostAndPort;

HostNames *host_names_new(void) {
    HostNames *names = g_new(HostNames, 1);
    *names = (HostNames){.by_name = span_table_new(g_free, NULL), .text = g_string_new(NULL)};
    return names;
}

void host_names_free(HostNames *names) {
    g_hash_table_unref(names->by_name);
    g_string_free(names->text, TRUE);
    arena_clear(&names->arena);
    g_free(names);
}

// An absolute target outranks the Host header.
static Span authority_of(const Transaction *transaction) {
    const Message *request = transaction->request;
    Span target = request->path;
    size_t scheme_end = span_until(target, 0, ":/");
    if (span_starts_with(span_from(target, scheme_end), SPAN("://"))) {
        Span rest = span_from(target, scheme_end + strlen("://"));
        rest.len = span_until(rest, 0, "/#");
        size_t user_end = span_find_byte(rest, '@');
        return user_end == SPAN_NOT_FOUND ? rest : span_from(rest, user_end + 1);
    }
    Span header = headers_find(&request->headers, SPAN("Host"));
    return header.len ? header : transaction->upstream;
}

// Valid until the next call.
static HostAndPort read_host(HostNames *names, const Transaction *transaction) {
    GString *text = g_string_truncate(names->text, 0);
    Span authority = transaction->request ? authority_of(transaction) : SPAN("");
    for (size_t i = 0; i < MIN(authority.len, LONGEST_AUTHORITY); i++) {
        char byte = authority.ptr[i];
        if (endpoint_encodes(byte) || byte == '/')
            g_string_append_printf(text, "%%%02X", (unsigned char)byte);
        else
            g_string_append_c(text, g_ascii_tolower(byte));
    }
    Span whole = span_of_buffer(text);
    size_t colon = span_until(whole, span_at(whole, 0) == '[' ? span_until(whole, 0, "]") : 0, ":");
    Span port = span_from(whole, colon);
    return (HostAndPort){span_slice(whole, 0, colon),
                         word_is_among(port, ":80 :443") ? SPAN("") : port};
}

static Span key_of(Span name) {
    return word_is_among(name, "127.0.0.1 [::1]") ? SPAN("localhost") : name;
}

void host_names_learn(HostNames *names, const Transaction *transaction) {
    HostAndPort own = read_host(names, transaction);
    if (!own.name.len)
        return;
    Span key = key_of(own.name);
    uint64_t source = transaction->exact ? span_hash(transaction->capture) : 0;
    uint64_t port = span_hash(own.port);
    NamedHost *host = g_hash_table_lookup(names->by_name, &key);
    if (host) {
        host->has_several_ports |= host->source == source && host->port != port;
    } else {
        host = arena_new(&names->arena, NamedHost, 1);
        host->spelling = arena_copy(&names->arena, own.name);
        g_hash_table_insert(names->by_name, span_dup(key), host);
    }
    host->source = source;
    host->port = port;
    names->has_several |= host->has_several_ports || g_hash_table_size(names->by_name) > 1;
}

void host_names_append(HostNames *names, GString *out, const Transaction *transaction) {
    if (!names->has_several)
        return;
    HostAndPort own = read_host(names, transaction);
    Span key = key_of(own.name);
    const NamedHost *host = g_hash_table_lookup(names->by_name, &key);
    span_append(out, host ? host->spelling : own.name);
    if (host && host->has_several_ports)
        span_append(out, own.port);
}
