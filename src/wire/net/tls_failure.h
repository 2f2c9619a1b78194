// Why a session failed, and what the user can do about it.
#pragma once

#include "wire/net/tls.h"

#define TLS_NO_ANSWER "it did not answer the handshake; is that its TLS port?"

// One line for g_free, which calls the peer "it". NULL unless the session has failed.
char *tls_failure(const Tls *tls);

// Whether the peer closed or reset the connection before it had sent a byte.
bool tls_peer_was_silent(const Tls *tls);

// The number of the alert with which the peer ended the session; 0 if it sent none.
int tls_peer_alert(const Tls *tls);

// Whether a server answered the hello as Go's do when they have no certificate for its name.
bool tls_peer_lacks_certificate(const Tls *tls);
