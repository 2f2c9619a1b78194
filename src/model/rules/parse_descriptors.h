// The descriptor sets that [grpc] names. Private to rules/.
#pragma once

#include "model/rules/reader.h"
#include "model/rules/rules.h"

// Loads each file of the list.
bool parse_descriptors(RulesReader *reader, Rules *rules, Span value);
