#include "wire/net/tls_name.h"

enum {
    NAME_MAX_BYTES = 253
};

bool is_ip_address(Span host) {
    g_autofree char *text = g_strndup(host.ptr, host.len);
    return host.len && strlen(text) == host.len && g_hostname_is_ip_address(text);
}

bool is_dns_name(Span host) {
    return host.len && host.len <= NAME_MAX_BYTES && host.ptr[0] != '.' &&
           span_skip_alnum(host, 0, ".-_") == host.len && !is_ip_address(host);
}

bool is_remote_name(Span host) {
    return is_dns_name(host) && !span_equal_nocase(host, SPAN("localhost"));
}

Span authority_host(Span authority) {
    bool bracketed = span_at(authority, 0) == '[';
    return authority.len
               ? span_slice(authority, bracketed, span_until(authority, 0, bracketed ? "]" : ":"))
               : authority;
}
