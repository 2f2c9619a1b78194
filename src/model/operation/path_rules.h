// The templates that the user gives with `path` under [endpoints].
#pragma once

#include "model/rules/rules.h"

// Of EndpointRule, which `rules` own, in the order in which they are tried. `rules` may be NULL.
GPtrArray *path_rules_new(const Rules *rules);

// The template that the request's path begins with, or absent.
Span path_rules_find(const GPtrArray *path_rules, const Message *request);
