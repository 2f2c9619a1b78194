// Finds known secrets wherever they stand: plain, or under up to three layers of escaping.
#pragma once

#include "redact/secrets.h"
#include "values/layer.h"

// A place may be given more than once, and places come in no set order.
typedef void (*EchoVisitor)(Secret *secret, Spot spot, void *context);

void echo_search(const Secrets *secrets, Layer *layer, EchoVisitor visit, void *context);
