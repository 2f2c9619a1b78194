// How a Rules is filled; private to rules/.
#pragma once

#include "model/rules/rules.h"

bool rules_parse(Rules *rules, Span text, GError **error);
void rules_add_defaults(Rules *rules);
