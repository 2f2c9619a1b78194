#include "sanitise/redact/built_in.h"

const Rule COOKIE_RULE = {.label = SPAN_CONSTANT("cookie")};
const Rule URL_PASSWORD_RULE = {.label = SPAN_CONSTANT("url-password")};
const Rule DIGEST_RULE = {.label = SPAN_CONSTANT("digest")};
const Rule ECHO_RULE = {.label = SPAN_CONSTANT("echo")};
const Rule DECLARED_RULE = {.label = SPAN_CONSTANT("declared")};
const Rule CONTEXT_RULE = {.label = SPAN_CONSTANT("context")};
const Rule SHOWN_CODE_RULE = {.label = SPAN_CONSTANT("context")};
const Rule IN_SENTENCE_RULE = {.label = SPAN_CONSTANT("context"), .takes = TAKE_CREDENTIAL};
const Rule SENT_BACK_RULE = {.label = SPAN_CONSTANT("sent-back"), .takes = TAKE_RANDOM};

bool rule_label_is_known(const Rules *rules, Span label) {
    static const Rule *const built_in[] = {&COOKIE_RULE,   &URL_PASSWORD_RULE, &DIGEST_RULE,
                                           &ECHO_RULE,     &DECLARED_RULE,     &CONTEXT_RULE,
                                           &SENT_BACK_RULE};
    for (size_t i = 0; i < G_N_ELEMENTS(built_in) + rules->rules->len; i++) {
        const Rule *rule =
            i < G_N_ELEMENTS(built_in) ? built_in[i] : rules_at(rules, i - G_N_ELEMENTS(built_in));
        if (span_equal(rule->label, label))
            return true;
    }
    return false;
}
