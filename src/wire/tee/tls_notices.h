// What the user is told about TLS while recording.
#pragma once

#include "wire/tee/notices.h"
#include "wire/tee/relay.h"

// How to have one client trust the local CA, if the listener uses that. It may be NULL.
void tls_announce_trust(const TlsServer *server);

// `told` is a set of strings that it owns, so that each trouble is told once.
void tls_tell_trouble(Notices *notices, GHashTable *told, const Route *route, TlsTrouble trouble);
