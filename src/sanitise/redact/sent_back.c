#include "sanitise/redact/sent_back.h"

#include "decode/values/long_runs.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/issued.h"

struct SentBack {
    Finder *finder;
    Secrets *secrets;
    Logins *logins;
    Secrets *suspects;
    Issued *issued;
};

SentBack *sent_back_new(Finder *finder, Secrets *secrets, Logins *logins) {
    SentBack *sent_back = g_new(SentBack, 1);
    *sent_back = (SentBack){finder, secrets, logins, secrets_new(), issued_new()};
    return sent_back;
}

void sent_back_free(SentBack *sent_back) {
    secrets_free(sent_back->suspects);
    issued_free(sent_back->issued);
    g_free(sent_back);
}

// A token such as f3A9k2.Lm7Qx1.Zp8Rt5 has no long run.
static const void *suspect_value(const Value *value, void *suspects) {
    Span credential = possible_sent_credential(value);
    if (credential.ptr)
        secrets_add_searchable(suspects, credential);
    return NULL;
}

void sent_back_suspect(SentBack *sent_back, const Field *field) {
    if (field->role != ROLE_REQUEST || field->part != PART_HEADER ||
        field->bytes->len < SHORTEST_LONG_RUN || !header_may_carry_credential(field->name))
        return;
    walk_field(field, suspect_value, sent_back->suspects);
    size_t at = 0;
    for (Span run; (run = long_run_next(*field->bytes, &at)).ptr;) {
        if (looks_random(run))
            secrets_add_searchable(sent_back->suspects, run);
    }
    if (!span_ends_with_nocase(field->name, SPAN("-bin")) ||
        !long_run_next(*field->bytes, &(size_t){0}).ptr)
        return;
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (binary_metadata_decode(bytes, field->name, *field->bytes))
        secrets_add_searchable(sent_back->suspects, span_of_buffer(bytes));
}

bool sent_back_has_suspects(const SentBack *sent_back) {
    return secrets_echo_count(sent_back->suspects) > 0;
}

static const void *follow_value(const Value *value, void *context) {
    SentBack *sent_back = context;
    Span credential = issued_observe(sent_back->issued, value);
    if (!credential.ptr || finder_keeps(sent_back->finder, value))
        return NULL;
    Secret *secret = secrets_add(sent_back->secrets, credential, true);
    if (recoding_of_escaping(value->layer->escaping) == RECODING_BYTES)
        secrets_add_bytes(sent_back->secrets, secret);
    logins_note_credential(sent_back->logins, secret);
    if (value->kind == VALUE_HEADER && !value_is_recoded(value) &&
        credential.len == text_after_scheme(value->text).len)
        finder_add_credential_header(sent_back->finder, value->name);
    return NULL;
}

void sent_back_follow(SentBack *sent_back, const Field *field) {
    if (!field_holds_echo(sent_back->suspects, field))
        return;
    walk_field(field, follow_value, sent_back);
    issued_observe_words(sent_back->issued, field);
}

void sent_back_trim(SentBack *sent_back, size_t most) {
    if (!secrets_trim(sent_back->suspects, most))
        return;
    issued_free(sent_back->issued);
    sent_back->issued = issued_new();
}
