// Ports for hosts to listen on.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Finds a free port, which is not the one of any of the last few thousand calls. Returns a
// descriptor that keeps every ofcap on this machine from choosing it until it is closed, or -1.
int port_claim(uint16_t *port, GError **error);

// Whether a program has the port, on any address. Connections that linger there do not count.
bool port_is_held(uint16_t port);
