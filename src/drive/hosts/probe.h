// Asks a host whether it is up.
#pragma once

#include "drive/hosts/deadline.h"
#include "drive/hosts/supervisor.h"
#include "wire/net/address.h"

// A probe gives one of these, or the status of an answer.
enum {
    PROBE_FAILED = -4,         // with an error that waiting will not mend
    PROBE_CLOSED = -3,         // nothing took the connection
    PROBE_NO_HANDSHAKE = -2,   // something did, and hung up or was silent
    PROBE_NO_CERTIFICATE = -1, // for the name that was asked for, or not yet
    PROBE_OPEN = 0             // it was asked nothing, or gave no status
};

typedef struct {
    const char *path;      // to GET; NULL to connect and no more
    const char *authority; // for the Host header; NULL for the address
    Deadline deadline;
    Supervisor *server;      // whose end makes waiting pointless; or NULL
    const TlsOptions *tls;   // NULL for no handshake
    bool asks_for_localhost; // by SNI, in place of the authority
    GError **error;
} Probe;

// Tries each of the resolved addresses until one takes the connection, and makes that the
// preferred.
int probe_run(const Probe *probe, Address *address);
