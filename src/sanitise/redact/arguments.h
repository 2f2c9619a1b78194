// A call's arguments have no names, so its own name is the evidence: 42["login","ann","secret"],
// AUTH ann secret, {"target":"Login","arguments":["ann","secret"]}.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/redact/names.h"

typedef void (*ArgumentVisitor)(const Value *argument, void *context);

// Visits those that are secret, in a WebSocket's message or in a body of socket.io's polling.
void secret_arguments_search(Names *names, const Transaction *transaction, const Field *field,
                             ArgumentVisitor visit, void *context);
