// The kinds of host that SNI and certificates tell apart.
#pragma once

#include "core/base/span.h"

// IPv4 or IPv6, without brackets.
bool is_ip_address(Span host);

bool is_dns_name(Span host);

// A DNS name, and not localhost.
bool is_remote_name(Span host);

// The host of a Host header: without its port or brackets.
Span authority_host(Span authority);
