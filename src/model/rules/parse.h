// How a Rules is filled; private to rules/.
#pragma once

#include "model/rules/rules.h"

// Copies the pattern, and gives the rule its label.
void rules_add(Rules *rules, Rule rule);

bool rules_parse(Rules *rules, Span text, GError **error);
void rules_add_defaults(Rules *rules);
