// The scheme of a host's own URLs is a part of its address, so it varies as its port does.
#pragma once

#include "model/flow/run.h"

// Whether `word` is what the host speaks: https or wss with TLS, and else http or ws.
bool run_has_scheme(const Run *run, Span word);

// https for http and ws for wss, and the reverse. Absent for any other word.
Span scheme_opposite(Span word);

// Whether `rest`, which follows a scheme, is :// and then the host: by one of its ports, or as the
// Host of `request`. It may be escaped.
bool run_is_named_after_scheme(const Run *run, const Message *request, Span rest);
