// The flags for TLS towards a server, which every command that connects to one takes.
#pragma once

#include "wire/net/address.h"

#include <stdbool.h>

extern TlsOptions tls_flags;

// clang-format off
#define TLS_OPTIONS \
    {"ca", 0, 0, G_OPTION_ARG_FILENAME, &tls_flags.ca, \
     "Trust these certificates for an https server, in place of the system's", "FILE"}, \
    {"insecure", 0, 0, G_OPTION_ARG_NONE, &tls_flags.insecure, \
     "Do not verify an https server", NULL}, \
    {"server-name", 0, 0, G_OPTION_ARG_FILENAME, &tls_flags.server_name, \
     "Ask an https server for this name, and expect it in its certificate", "NAME"}, \
    {"client-cert", 0, 0, G_OPTION_ARG_FILENAME, &tls_flags.client_cert, \
     "A certificate for an https server that asks for one", "FILE"}, \
    {"client-key", 0, 0, G_OPTION_ARG_FILENAME, &tls_flags.client_key, \
     "Its private key, unless that is in the same file", "FILE"}, \
    {"legacy-tls", 0, 0, G_OPTION_ARG_NONE, &tls_flags.legacy, \
     "Allow TLS 1.0 and 1.1, and weak ciphers and keys", NULL}
// clang-format on

bool tls_flags_check(GError **error);

// An address to connect to with these flags, resolved. `flag` is for the error message.
Address *tls_flags_address(const char *flag, const char *text, GError **error);

// Of --cert and --key, which may be NULL.
bool listener_flags_check(const char *cert, const char *key, bool is_tls, GError **error);

// Appends those that were given, each after a space, for a command that the user is to run.
void tls_flags_append(GString *command);
