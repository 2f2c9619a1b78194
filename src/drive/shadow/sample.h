// Chooses a share of the clients, each with all of its requests. A client is known by a secret that
// it was issued, else by its connection, else by a key of its own that it sends in a header.
#pragma once

#include "sanitise/redact/redactor.h"

typedef struct ClientSampler ClientSampler;

// `share` is from 0 to 1. It remembers at least the `most` latest secrets and connections.
ClientSampler *sampler_new(double share, size_t most);
void sampler_free(ClientSampler *sampler);

// Give it every transaction in order, as that redactor has just sanitised it.
bool sampler_takes(ClientSampler *sampler, const Transaction *sanitised, const Redactor *redactor);
