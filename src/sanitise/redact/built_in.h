// The rules that no file gives. Only their labels count.
#pragma once

#include "model/rules/rules.h"

extern const Rule COOKIE_RULE, URL_PASSWORD_RULE, DIGEST_RULE, ECHO_RULE, DECLARED_RULE,
    CONTEXT_RULE, SENT_BACK_RULE;

// Context too: of a code that is looked for everywhere though it is short, and of a value that a
// sentence names.
extern const Rule SHOWN_CODE_RULE, IN_SENTENCE_RULE;

// Whether a redaction record with this `rule` could come from one of these, or from `rules`.
bool rule_label_is_known(const Rules *rules, Span label);
