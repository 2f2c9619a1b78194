// Finds known secrets wherever they stand: plain, or under up to three layers of escaping.
#pragma once

#include "decode/values/layer.h"
#include "sanitise/redact/secrets.h"

// A place may be given more than once, and places come in no set order.
typedef void (*EchoVisitor)(Secret *secret, Spot spot, void *context);

void echo_search(const Secrets *secrets, Layer *layer, EchoVisitor visit, void *context);
