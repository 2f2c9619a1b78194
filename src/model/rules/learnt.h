// Adds learnt rules to the rules file, and leaves every byte that is there as it is.
#pragma once

#include "model/rules/rules.h"

typedef struct {
    Span endpoint; // such as "GET /trade/{id}"; empty for all
    RuleKind kind;
    Span item; // see compare_rules.h
} LearntRule;

// Appends "[compare GET /trade/{id}]", or "[compare]".
void rule_append_section(GString *out, Span endpoint);

// Replaces the file whole or not at all. The rules of one endpoint must be neighbours.
bool learnt_rules_save(const Rules *rules, const LearntRule *learnt, size_t count, GError **error);
