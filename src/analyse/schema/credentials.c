#include "analyse/schema/credentials.h"

#include "analyse/schema/carried.h"
#include "core/message/placeholder.h"

typedef struct {
    const Links *links;
    GArray *known;
    Arena *arena;
    uint64_t found;
} CredentialSearch;

// Every cookie is redacted, so a placeholder alone says nothing of one.
static bool cookie_authenticates(const CredentialSearch *search, const Carried *cookie) {
    static const Span hints[] = {SPAN("sess"), SPAN("sid"), SPAN("token"), SPAN("auth")};
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (span_find_nocase(cookie->value->name, hints[i]) != SPAN_NOT_FOUND)
            return true;
    }
    return links_issued(search->links, cookie->text);
}

static CredentialKind kind_of(const Value *value) {
    if (!span_equal_nocase(value->name, SPAN("Authorization")))
        return CREDENTIAL_KEY;
    if (span_starts_with_nocase(value->text, SPAN("Bearer ")))
        return CREDENTIAL_BEARER;
    return span_starts_with_nocase(value->text, SPAN("Basic ")) ? CREDENTIAL_BASIC : CREDENTIAL_KEY;
}

static bool is_credential(const CredentialSearch *search, const Carried *carried) {
    if (carried->where == WHERE_BODY || !is_placeholder(carried->text) || !carried->value->name.len)
        return false;
    const Value *value = carried->value;
    if (value->kind == VALUE_COOKIE)
        return cookie_authenticates(search, carried);
    bool is_digest = span_starts_with_nocase(value->name, SPAN("If-")) ||
                     span_ends_with_nocase(value->name, SPAN("Digest")) ||
                     span_equal_nocase(value->name, SPAN("Content-MD5"));
    bool whole = !carried->partial || span_ends_with_nocase(value->name, SPAN("Authorization"));
    return !value->parent && whole && !is_digest;
}

static void look_at(const Carried *carried, void *context) {
    CredentialSearch *search = context;
    if (!is_credential(search, carried))
        return;
    Credential credential = {kind_of(carried->value), carried->where, carried->value->name};
    guint at = 0;
    for (; at < search->known->len; at++) {
        Credential known = g_array_index(search->known, Credential, at);
        if (known.kind == credential.kind && known.where == credential.where &&
            span_equal_nocase(known.name, credential.name))
            break;
    }
    if (at == MAX_CREDENTIALS)
        return;
    if (at == search->known->len) {
        credential.name = arena_copy(search->arena, credential.name);
        g_array_append_val(search->known, credential);
    }
    search->found |= UINT64_C(1) << at;
}

uint64_t credentials_of(Transaction *transaction, const Links *links, GArray *known, Arena *arena) {
    CredentialSearch search = {links, known, arena, 0};
    carried_walk(transaction, ROLE_REQUEST, look_at, &search);
    return search.found;
}
