#include "source/advert.h"

typedef char Block __attribute__((vector_size(16)));

typedef struct {
    Span host;
    Span port; // with its colon
} Upstream;

static bool ends_with_host(Span text, Span host) {
    if (!span_ends_with_nocase(text, host))
        return false;
    Span before = span_slice(text, 0, text.len - host.len);
    char last = span_at(before, before.len - 1);
    return !(g_ascii_isalnum(last) || byte_in(last, ".-")) ||
           span_ends_with_nocase(before, SPAN("%2F"));
}

static bool ends_with_this_machine(Span text) {
    return ends_with_host(text, SPAN("127.0.0.1")) || ends_with_host(text, SPAN("localhost")) ||
           ends_with_host(text, SPAN("[::1]")) || ends_with_host(text, SPAN("0.0.0.0"));
}

static bool is_named_at(Span text, size_t colon, const Upstream *upstream) {
    Span before = span_slice(text, 0, colon);
    return span_starts_with(span_from(text, colon), upstream->port) &&
           !g_ascii_isdigit(span_at(text, colon + upstream->port.len)) &&
           (ends_with_host(before, upstream->host) ||
            (ends_with_this_machine(upstream->host) && ends_with_this_machine(before)));
}

// JSON is full of colons, so a block is passed over unless one has the port's last digit behind it.
static bool block_may_name(const char *bytes, Span port) {
    Block first;
    Block last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + port.len - 1, sizeof last);
    Block hits = (Block)((first == ':') & (last == port.ptr[port.len - 1]));
    uint64_t halves[2];
    memcpy(halves, &hits, sizeof halves);
    return halves[0] | halves[1];
}

static bool is_named_in(Span text, const Upstream *upstream) {
    for (size_t start = 0; start < text.len; start += sizeof(Block)) {
        if (start + sizeof(Block) + upstream->port.len <= text.len &&
            !block_may_name(text.ptr + start, upstream->port))
            continue;
        for (size_t at = start; at < MIN(start + sizeof(Block), text.len); at++) {
            if (text.ptr[at] == ':' && is_named_at(text, at, upstream))
                return true;
        }
    }
    return false;
}

bool advertises_upstream(const Transaction *transaction) {
    const Message *response = transaction->response;
    Span address = transaction->upstream;
    // An import had no recorder to go round.
    if (!response || !address.len || !transaction->listen.len ||
        span_equal(transaction->listen, address))
        return false;
    const char *colon = memrchr(address.ptr, ':', address.len);
    if (!colon)
        return false;
    size_t host_len = (size_t)(colon - address.ptr);
    Upstream upstream = {span_slice(address, 0, host_len), span_from(address, host_len)};
    for (size_t i = 0; i < response->headers.count; i++) {
        if (is_named_in(response->headers.items[i].value, &upstream))
            return true;
    }
    return is_named_in(response->body, &upstream);
}
