#include "analyse/schema/credentials.h"

#include "core/message/placeholder.h"

typedef struct {
    const Origins *origins;
    Credentials *credentials;
    uint64_t found;
} CredentialSearch;

Credentials *credentials_new(void) {
    Credentials *credentials = g_new0(Credentials, 1);
    credentials->known = g_array_new(FALSE, FALSE, sizeof(Credential));
    return credentials;
}

void credentials_free(Credentials *credentials) {
    g_array_unref(credentials->known);
    arena_clear(&credentials->names);
    g_free(credentials);
}

static bool name_hints_at_session(Span name) {
    static const Span hints[] = {SPAN("sess"), SPAN("sid"), SPAN("token"), SPAN("auth")};
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
        if (span_find_nocase(name, hints[i]) != SPAN_NOT_FOUND)
            return true;
    }
    return false;
}

// Every cookie is redacted, so a placeholder alone says nothing of one.
static bool cookie_authenticates(const CredentialSearch *search, const Candidate *cookie) {
    return name_hints_at_session(cookie->use->value->name) ||
           origins_issued(search->origins, cookie->text);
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
    if (!value || !value->name.len)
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
    Credentials *credentials = search->credentials;
    if (!is_placeholder(candidate->text))
        return;
    credentials->without_secrets.is_needed_again = true;
    if (!is_credential(search, candidate))
        return;
    const Value *value = candidate->use->value;
    Credential credential = {kind_of(value), candidate_where(candidate), value->name};
    guint at = 0;
    for (; at < credentials->known->len; at++) {
        Credential known = g_array_index(credentials->known, Credential, at);
        if (known.kind == credential.kind && known.where == credential.where &&
            span_equal_nocase(known.name, credential.name))
            break;
    }
    if (at == MAX_CREDENTIALS)
        return;
    if (at == credentials->known->len) {
        credential.name = arena_copy(&credentials->names, credential.name);
        g_array_append_val(credentials->known, credential);
    }
    search->found |= UINT64_C(1) << at;
}

static void search_field(const Field *field, void *search) {
    if (field->part == PART_QUERY || (field->name.ptr && !header_is_routine(field->name)))
        candidates_of_field(field, search);
}

uint64_t credentials_of(Credentials *credentials, const RoutedTransaction *routed,
                        const Origins *origins) {
    CredentialSearch search = {origins, credentials, 0};
    fields_of_message(routed->transaction->request, ROLE_REQUEST, search_field,
                      &(CandidateSearch){routed, false, look_at, .context = &search,
                                         .seen = &credentials->without_secrets});
    return search.found;
}

static bool is_csrf_name(Span name) {
    return span_find_nocase(name, SPAN("csrf")) != SPAN_NOT_FOUND ||
           span_find_nocase(name, SPAN("xsrf")) != SPAN_NOT_FOUND;
}

// A write often sets a cookie with a message for the next page.
static uint64_t session_cookies_hash(Span cookies) {
    uint64_t sessions = 0;
    uint64_t all = 0;
    for (Span cookie; span_split(&cookies, ';', &cookie);) {
        Span name = span_slice(cookie, 0, span_until(cookie, 0, "="));
        uint64_t hash = is_csrf_name(name) ? 0 : span_hash(span_trim(cookie));
        sessions += name_hints_at_session(name) ? hash : 0;
        all += hash;
    }
    return sessions ?: all;
}

// Who signed, as in AWS's SigV4, Digest and OAuth 1; otherwise the whole value.
static Span signer_of(Span authorization) {
    static const Span names[] = {SPAN(" Credential="), SPAN("username="), SPAN("oauth_token=")};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        size_t start = span_find(authorization, names[i]);
        if (start != SPAN_NOT_FOUND)
            return span_slice(authorization, start, span_until(authorization, start, ",/"));
    }
    return authorization;
}

uint64_t caller_hash(const Header *header) {
    if (!placeholder_find(header->value).ptr || is_csrf_name(header->name) ||
        span_equal_nocase(header->name, SPAN("Referer")))
        return 0;
    if (span_equal_nocase(header->name, SPAN("Cookie")))
        return session_cookies_hash(header->value);
    bool may_be_signed = span_ends_with_nocase(header->name, SPAN("Authorization"));
    return span_hash(may_be_signed ? signer_of(header->value) : header->value);
}
