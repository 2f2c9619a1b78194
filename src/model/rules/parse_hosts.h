// The [host NAME] sections. Private to rules/.
#pragma once

#include "model/rules/reader.h"
#include "model/rules/rules.h"

// Adds a host to the rules, which own it. NULL after a refusal.
HostConfig *parse_host_begin(RulesReader *reader, Rules *rules, Span name);

// `key` is "port" or one of HOST_KEYS, as they spell it.
bool parse_host_pair(RulesReader *reader, HostConfig *host, const char *key, Span value);

// Checks the keys against each other. `line` is that of the section's heading.
bool parse_host_end(RulesReader *reader, const HostConfig *host, unsigned line);
