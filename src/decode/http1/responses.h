// Where each response begins, and which request it answers.
#pragma once

#include "decode/http1/state.h"

void responses_feed(HttpConnection *connection, Span bytes, HttpEvent event);

// Ends the message in progress, if any, and leaves the framer able to pass over its rest.
void responses_cut(HttpConnection *connection, Cut cause);
