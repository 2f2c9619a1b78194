#include "sanitise/redact/cookies.h"

#include "core/base/words.h"
#include "core/json/json.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"

// Of the strings that look like a credential.
typedef struct {
    size_t named;
    size_t others;
} CredentialCounts;

static void count_credentials(Names *names, const JsonNode *node, CredentialCounts *counts) {
    for (const JsonNode *child = node->first; child; child = child->next)
        count_credentials(names, child, counts);
    if (node->kind != JSON_KIND_STRING || !looks_like_credential(node->text) ||
        looks_like_version_or_date(node->text))
        return;
    const Rule *rule = names_match(names, node->key)->rule[RULE_KEYS];
    ++*(rule && rule->takes == TAKE_ANY ? &counts->named : &counts->others);
}

// A page may keep a login's whole answer in a cookie, as {"token":"…","name":"Ann"}. That answer
// then loses its token by name, and is no echo.
static bool names_its_secrets(Names *names, Span text) {
    g_auto(Arena) arena = {0};
    const JsonNode *root = span_at(text, 0) == '{' ? json_parse(&arena, text, NULL) : NULL;
    CredentialCounts counts = {0};
    if (root)
        count_credentials(names, root, &counts);
    return counts.named && !counts.others;
}

bool cookie_may_echo(Names *names, const Value *cookie, const Rule *named) {
    if (!(named && named->line) && names_its_secrets(names, cookie->text))
        return false;
    bool has_secret_name = named || name_has_word(cookie->name, "sess") ||
                           span_find_nocase(cookie->name, SPAN("session")) != SPAN_NOT_FOUND;
    return looks_random(cookie->text) ||
           (has_secret_name && credential_may_echo(cookie, cookie->text, false));
}
