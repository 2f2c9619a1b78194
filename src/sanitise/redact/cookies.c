#include "sanitise/redact/cookies.h"

#include "core/base/words.h"
#include "core/json/json.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"

static bool has_named_credential(Names *names, const JsonNode *node) {
    if (node->kind == JSON_KIND_STRING)
        return names_match(names, node->key)->rule[RULE_KEYS] && looks_like_credential(node->text);
    for (const JsonNode *child = node->first; child; child = child->next) {
        if (has_named_credential(names, child))
            return true;
    }
    return false;
}

// A page may keep a login's whole answer in a cookie, as {"token":"…","name":"Ann"}. That answer
// then loses its token by name, and is no echo.
static bool names_its_secret(Names *names, Span text) {
    g_auto(Arena) arena = {0};
    const JsonNode *root = span_at(text, 0) == '{' ? json_parse(&arena, text, NULL) : NULL;
    return root && has_named_credential(names, root);
}

bool cookie_may_echo(Names *names, const Value *cookie, const Rule *named) {
    if (!(named && named->line) && names_its_secret(names, cookie->text))
        return false;
    bool has_secret_name = named || name_has_word(cookie->name, "sess") ||
                           span_find_nocase(cookie->name, SPAN("session")) != SPAN_NOT_FOUND;
    return looks_random(cookie->text) ||
           (has_secret_name && credential_may_echo(cookie, cookie->text, false));
}
