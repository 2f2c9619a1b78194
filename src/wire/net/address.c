#include "wire/net/address.h"

#include "core/base/error.h"
#include "core/base/span.h"
#include "wire/net/tls_name.h"

#include <netdb.h>

#define HTTP_PREFIX SPAN("http://")
#define HTTPS_PREFIX SPAN("https://")
#define NAME_BYTES G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_"

enum {
    HOST_BYTES_MAX = 255
};

// Each of these returns what is wrong, or NULL.

static const char *split_host_and_port(Span text, Span *host, Span *port) {
    bool bracketed = span_at(text, 0) == '[';
    size_t end = span_until(text, 0, bracketed ? "]" : ":");
    *host = span_slice(text, bracketed, end);
    Span rest = span_from(text, MIN(end + bracketed, text.len));
    bool plain = span_skip(*host, 0, bracketed ? NAME_BYTES ":%" : NAME_BYTES) == host->len;
    if (!plain || !host->len || host->len > HOST_BYTES_MAX || (bracketed && end == text.len) ||
        (rest.len && (rest.ptr[0] != ':' || span_until(rest, 1, ":") < rest.len)))
        return "write PORT, HOST:PORT, [::1]:PORT, http://HOST:PORT or https://HOST:PORT";
    if (rest.len)
        *port = span_from(rest, 1);
    return port->ptr ? NULL : "it has no port; write PORT or HOST:PORT";
}

static const char *split(Span text, Span *host, Span *port) {
    bool is_tls = span_starts_with_nocase(text, HTTPS_PREFIX);
    if (is_tls || span_starts_with_nocase(text, HTTP_PREFIX)) {
        text = span_from(text, is_tls ? HTTPS_PREFIX.len : HTTP_PREFIX.len);
        size_t path = span_until(text, 0, "/?#");
        if (path < text.len && !span_equal(span_from(text, path), SPAN("/")))
            return is_tls ? "an address has no path; write https://HOST:PORT"
                          : "an address has no path; write http://HOST:PORT";
        text.len = path;
        *port = is_tls ? SPAN("443") : SPAN("80");
    }
    if (span_is_digits(text) && (is_tls || !port->ptr)) {
        *host = SPAN("127.0.0.1");
        *port = text;
        return NULL;
    }
    return split_host_and_port(text, host, port);
}

Address *address_parse(const char *flag, const char *text, AddressUse use, GError **error) {
    Span host = SPAN_ABSENT;
    Span port = SPAN_ABSENT;
    uint64_t number = 0;
    const char *fault = split(span_of_string(text), &host, &port);
    if (!fault && (!span_to_uint64(port, &number) || number > UINT16_MAX ||
                   (number == 0 && use != ADDRESS_TO_LISTEN)))
        fault = "a port is a number from 1 to 65535";
    if (fault) {
        (void)fail_with(error, "bad address '%s' for %s: %s", text, flag, fault);
        return NULL;
    }
    Address *address = g_new0(Address, 1);
    address->host = g_strndup(host.ptr, host.len);
    address->has_name = !is_ip_address(host);
    address->port = (uint16_t)number;
    address->text = g_strdup_printf(strchr(address->host, ':') ? "[%s]:%u" : "%s:%u", address->host,
                                    address->port);
    address->is_tls = span_starts_with_nocase(span_of_string(text), HTTPS_PREFIX);
    address->shown = g_strconcat(address->is_tls ? "https://" : "", address->text, NULL);
    return address;
}

static void add_resolved(Address *address, const struct addrinfo *found) {
    SocketAddress next = {.v6 = {0}};
    memcpy(&next, found->ai_addr, MIN(found->ai_addrlen, sizeof next));
    socket_address_set_port(&next, address->port);
    // A hosts file often gives one address twice.
    for (size_t i = 0; i < address->resolved_count; i++) {
        if (socket_address_equal(&address->resolved[i], &next))
            return;
    }
    address->resolved = g_renew(SocketAddress, address->resolved, address->resolved_count + 1);
    address->resolved[address->resolved_count++] = next;
}

bool address_resolve(Address *address, GError **error) {
    struct addrinfo *list = NULL;
    int status =
        getaddrinfo(address->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &list);
    if (status != 0)
        return fail_with(error, "cannot resolve the host of %s: %s", address->text,
                         gai_strerror(status));
    for (const struct addrinfo *found = list; found; found = found->ai_next)
        add_resolved(address, found);
    freeaddrinfo(list);
    address->resolved_us = g_get_monotonic_time();
    return true;
}

bool address_prepare_tls(Address *address, const TlsOptions *options, GError **error) {
    return !address->is_tls || address->tls || (address->tls = tls_client_new(options, error));
}

void address_free(Address *address) {
    g_clear_pointer(&address->tls, tls_client_free);
    g_free(address->shown);
    g_free(address->resolved);
    g_free(address->text);
    g_free(address->host);
    g_free(address);
}

bool address_leads_to(const Address *address, const SocketAddress *listener) {
    for (size_t i = 0; i < address->resolved_count; i++) {
        if (socket_address_reaches(&address->resolved[i], listener))
            return true;
    }
    return false;
}
