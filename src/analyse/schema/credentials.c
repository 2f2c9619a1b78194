#include "analyse/schema/credentials.h"

#include "core/message/placeholder.h"

typedef struct {
    const Origins *origins;
    GArray *known;
    Arena *arena;
    uint64_t found;
} CredentialSearch;

// Every cookie is redacted, so a placeholder alone says nothing of one.
static bool cookie_authenticates(const CredentialSearch *search, const Candidate *cookie) {
    static const Span hints[] = {SPAN("sess"), SPAN("sid"), SPAN("token"), SPAN("auth")};
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (span_find_nocase(cookie->use->value->name, hints[i]) != SPAN_NOT_FOUND)
            return true;
    }
    return origins_issued(search->origins, cookie->text);
}

static CredentialKind kind_of(const Value *value) {
    if (!span_equal_nocase(value->name, SPAN("Authorization")))
        return CREDENTIAL_KEY;
    if (span_starts_with_nocase(value->text, SPAN("Bearer ")))
        return CREDENTIAL_BEARER;
    return span_starts_with_nocase(value->text, SPAN("Basic ")) ? CREDENTIAL_BASIC : CREDENTIAL_KEY;
}

static bool is_credential(const CredentialSearch *search, const Candidate *candidate) {
    const Value *value = candidate->use->value;
    if (!value || !value->name.len || !is_placeholder(candidate->text))
        return false;
    if (value->kind == VALUE_COOKIE)
        return cookie_authenticates(search, candidate);
    bool is_digest = span_starts_with_nocase(value->name, SPAN("If-")) ||
                     span_ends_with_nocase(value->name, SPAN("Digest")) ||
                     span_equal_nocase(value->name, SPAN("Content-MD5"));
    bool whole = !candidate_is_partial(candidate) ||
                 span_ends_with_nocase(value->name, SPAN("Authorization"));
    return !value->parent && whole && !is_digest;
}

static void look_at(const Candidate *candidate, void *context) {
    CredentialSearch *search = context;
    if (!is_credential(search, candidate))
        return;
    const Value *value = candidate->use->value;
    Credential credential = {kind_of(value), candidate_where(candidate), value->name};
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

static void search_field(const Field *field, void *search) {
    if (field->part == PART_QUERY || (field->name.ptr && !header_is_routine(field->name)))
        candidates_of_field(field, search);
}

uint64_t credentials_of(const RoutedTransaction *routed, const Origins *origins, GArray *known,
                        Arena *arena) {
    CredentialSearch search = {origins, known, arena, 0};
    fields_of_message(routed->transaction->request, ROLE_REQUEST, search_field,
                      &(CandidateSearch){routed, false, look_at, &search});
    return search.found;
}
