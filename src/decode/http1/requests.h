// Where each request begins.
#pragma once

#include "decode/http1/state.h"

void requests_feed(HttpConnection *connection, Span bytes, HttpEvent event);

// Ends the message in progress, if any, and leaves the framer able to pass over its rest.
void requests_cut(HttpConnection *connection, Cut cause);

void requests_enter_tunnel(HttpConnection *connection);
