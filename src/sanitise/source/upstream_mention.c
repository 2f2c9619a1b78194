#include "sanitise/source/upstream_mention.h"

#include "core/base/wide_vector.h"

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

static inline ByteVector bytes_equal(const char *bytes, char wanted) {
    return (ByteVector)(byte_vector_load(bytes) == (uint8_t)wanted);
}

// JSON is full of colons, so a block is passed over unless one has the port's first and last digits
// behind it.
static inline bool block_may_name(const char *bytes, Span port) {
    size_t last = port.len - 1;
    return byte_vector_bits(bytes_equal(bytes, ':') & bytes_equal(bytes + 1, port.ptr[1]) &
                            bytes_equal(bytes + last, port.ptr[last]));
}

static bool is_named_between(Span text, size_t start, size_t end, const Upstream *upstream) {
    for (size_t at = start; at < end; at++) {
        if (text.ptr[at] == ':' && is_named_at(text, at, upstream))
            return true;
    }
    return false;
}

// The same for whole stretches. Gives the start of the first that may name it, or of the rest.
FOR_WIDE_CPU static size_t skip_stretches(Span text, size_t start, Span port) {
    size_t last = port.len - 1;
    uint8_t first_digit = (uint8_t)port.ptr[1];
    uint8_t last_digit = (uint8_t)port.ptr[last];
    for (; start + STRETCH + port.len <= text.len; start += STRETCH) {
        WideVector found = {0};
#pragma GCC unroll 4
        for (size_t at = 0; at < STRETCH; at += sizeof found) {
            const char *bytes = text.ptr + start + at;
            found |= (WideVector)((wide_vector_load(bytes) == ':') &
                                  (wide_vector_load(bytes + 1) == first_digit) &
                                  (wide_vector_load(bytes + last) == last_digit));
        }
        if (wide_vector_bits(found))
            break;
    }
    return start;
}

static ByteVector colons(ByteVector bytes) {
    return (ByteVector)(bytes == ':');
}

static bool is_named_in(Span text, const Upstream *upstream) {
    Span port = upstream->port;
    size_t start = 0;
    for (;; start += sizeof(ByteVector)) {
        if (text.len - start > STRETCH + port.len && cpu_is_wide())
            start = skip_stretches(text, start, port);
        if (start + sizeof(ByteVector) + port.len > text.len)
            break;
        if (block_may_name(text.ptr + start, port) &&
            is_named_between(text, start, start + sizeof(ByteVector), upstream))
            return true;
    }
    size_t end = text.len - MIN(text.len, port.len - 1);
    return start < end && bytes_hold(text.ptr + start, end - start, colons) &&
           is_named_between(text, start, end, upstream);
}

bool mentions_upstream(const Transaction *transaction) {
    const Message *response = transaction->response;
    Span address = transaction->upstream;
    // An import had no recorder to go round.
    if (!response || !address.len || !transaction->listen.len ||
        span_equal(transaction->listen, address))
        return false;
    const char *colon = memrchr(address.ptr, ':', address.len);
    if (!colon || colon + 1 == address.ptr + address.len)
        return false;
    size_t host_len = (size_t)(colon - address.ptr);
    Upstream upstream = {span_slice(address, 0, host_len), span_from(address, host_len)};
    for (size_t i = 0; i < response->headers.count; i++) {
        if (is_named_in(response->headers.items[i].value, &upstream))
            return true;
    }
    return is_named_in(response->body, &upstream);
}
