// The lists of [endpoints] and [replay], whose items name requests. Private to rules/.
#pragma once

#include "model/rules/reader.h"
#include "model/rules/rules.h"

bool parse_endpoint_list(RulesReader *reader, Rules *rules, EndpointRuleKind kind, Span value);

// A copy in capitals, in the arena.
Span parse_method(RulesReader *reader, Span method);

// Refuses what no path could fit.
bool parse_check_template(RulesReader *reader, Span template);
