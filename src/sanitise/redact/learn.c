// The first pass: which values are secret.
#include "sanitise/redact/redactor.h"

#include "decode/values/long_runs.h"
#include "decode/values/randomness.h"
#include "decode/values/value_format.h"
#include "sanitise/redact/built_in.h"
#include "sanitise/redact/digest.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/embedded.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/kept_spots.h"
#include "sanitise/redact/short_echo.h"
#include "sanitise/redact/state.h"

typedef struct {
    Redactor *redactor;
    const Transaction *transaction;
    const SearchedAnswer *answer; // or NULL
    bool may_be_trimmed;          // then each secret must be seen as often as it comes, to be kept
    const Field *field;
    const Decoding *carrier; // of the embedded content that is being searched
    KeptSpots kept;
    bool body_holds_secret;
    bool has_digest;
    bool sent_common; // a short secret that is also a common word
    size_t taken;     // bytes of the field
    bool must_unpack; // a new secret of the field may name others inside its hex or base64
} FieldLearner;

static void learn_basic_credentials(Secrets *secrets, Secret *encoded) {
    g_autofree char *text = encoded->inner ? NULL : basic_credentials(encoded->value);
    Span password = span_of_string(text);
    Span user = SPAN_ABSENT;
    span_split(&password, ':', &user);
    // Some services take an API key as the user, with no password or a token one.
    if (looks_generated(user) && user.len > password.len)
        secrets_add(secrets, user, true);
    if (!password.ptr || !(password.len || user.len))
        return;
    encoded->inner = secrets_add(secrets, password.len ? password : user, true);
    encoded->inner->is_password |= !looks_generated(encoded->inner->value);
    secrets_allow_short(secrets, encoded->inner);
}

// A client may put base64 into a URL without escaping it, and its + is then no space.
static Span meant_by(const Find *find) {
    const Layer *layer = find->value->layer;
    bool unescaped = layer->escaping == ESCAPING_FORM && layer->buffer &&
                     find->secret.len == layer->raw.len && !find->is_password &&
                     value_format_of(layer->raw) == VALUE_FORMAT_BASE64;
    return unescaped ? layer->raw : find->secret;
}

static void note_readable(const Embedded *embedded G_GNUC_UNUSED, void *is_readable) {
    *(bool *)is_readable = true;
}

static bool holds_readable_content(const FieldLearner *learner, Span secret) {
    Field field = *learner->field;
    field.part = PART_DETAIL;
    field.bytes = &secret;
    bool is_readable = false;
    embedded_search(&field, (EmbeddedOptions){learner->redactor->rules->max_decompressed, true,
                                              true, note_readable, &is_readable});
    return is_readable;
}

static void learn_find(const Find *find, void *context) {
    FieldLearner *learner = context;
    Secrets *secrets = learner->redactor->secrets;
    Span text = find->value->text;
    Secret *secret = secrets_add(secrets, meant_by(find), find->may_echo);
    secret->is_password |= find->is_password;
    if (recoding_of_escaping(find->value->layer->escaping) == RECODING_BYTES)
        secrets_add_bytes(secrets, secret);
    if (learner->field->role == ROLE_REQUEST && learner->field->part == PART_HEADER)
        logins_note_credential(&learner->redactor->logins, secret);
    bool is_plain_cookie = find->rule == &COOKIE_RULE && !find->may_echo;
    secret->is_plain_cookie |= is_plain_cookie;
    secret->has_evidence |= !is_plain_cookie;
    if (find->rule == &SHOWN_CODE_RULE)
        secrets_add_searchable(secrets, find->secret);
    Span before = span_trim(span_slice(text, 0, (size_t)(find->secret.ptr - text.ptr)));
    if (span_ends_with_nocase(before, SPAN("Basic")))
        learn_basic_credentials(secrets, secret);
    if (!secret->echoes && find->may_echo && learner->field->role == ROLE_REQUEST &&
        !finder_knows_name(learner->redactor->finder, find->secret)) {
        secrets_allow_short(secrets, secret);
        learner->sent_common |= short_secret_is_common(secret->value);
    }
    // No echo would lead to the base64 that holds it.
    if (learner->carrier && !secret->echoes)
        secrets_add_searchable(secrets, learner->carrier->written);
    if (!secret->was_unpacked && secret->echoes && !learner->carrier) {
        secret->was_unpacked = true;
        learner->must_unpack |= holds_readable_content(learner, secret->value);
    }
    learner->taken += find->secret.len;
    learner->body_holds_secret |= learner->field->part == PART_BODY;
}

static void learn_embedded_find(const Find *find, void *context) {
    FieldLearner *learner = context;
    if (kept_spots_hold(&learner->kept, learner->carrier))
        return;
    finder_note_met(learner->redactor->finder, find->rule);
    learn_find(find, learner);
}

static void learn_embedded(const Embedded *embedded, void *context) {
    FieldLearner *learner = context;
    Redactor *redactor = learner->redactor;
    learner->carrier = embedded->carrier;
    finder_search(redactor->finder, embedded->field, learn_embedded_find, learner);
    finder_search_formats(redactor->finder, embedded->field, true, learn_embedded_find, learner);
    learner->carrier = NULL;
}

// A secret that was learnt elsewhere may teach more here: that this header carries credentials, or
// the password in its base64.
static bool has_run_to_search(const FieldLearner *learner, const Field *field) {
    if (learner->taken && !learner->must_unpack)
        return holds_unknown_run(learner->redactor->secrets, field);
    g_auto(Layer) layer = field_open_layer(field);
    return long_run_next(layer.text, &(size_t){0}).ptr != NULL;
}

static void learn_from_runs(FieldLearner *learner, const Field *field) {
    Redactor *redactor = learner->redactor;
    bool has_long_run = has_run_to_search(learner, field);
    finder_search_formats(redactor->finder, field, has_long_run, learn_find, learner);
    if (!redactor->passes && !learner->taken)
        sent_back_suspect(redactor->sent_back, field);
    learner->kept = (KeptSpots){redactor->finder, field, NULL};
    if (has_long_run || field->part == PART_BODY)
        embedded_search(field, (EmbeddedOptions){redactor->rules->max_decompressed, has_long_run,
                                                 true, learn_embedded, learner});
    kept_spots_clear(&learner->kept);
}

static void begin_field(FieldLearner *learner, const Field *field) {
    learner->field = field;
    learner->taken = 0;
    learner->must_unpack = false;
}

// Apart, so that a clean field does not pay for its stack frame.
__attribute__((noinline)) static void learn_from_head(FieldLearner *learner, const Field *field) {
    Redactor *redactor = learner->redactor;
    uint64_t key = header_key(redactor->finder, field,
                              (uint64_t)redactor->passes << 1 | learner->may_be_trimmed);
    if (seen_hashes_has(&redactor->learnt_headers, key))
        return;
    uint64_t request_uses = finder_request_uses(redactor->finder);
    begin_field(learner, field);
    finder_search(redactor->finder, field, learn_find, learner);
    if (learner->must_unpack || learner->taken < text_after_scheme(*field->bytes).len)
        learn_from_runs(learner, field);
    if (!search_stands_alone(redactor->finder, field, request_uses)) {
        learner->has_digest |= digest_in(field).len || digest_sent_back(field).len;
        return;
    }
    if (!learner->taken)
        clean_add(&redactor->unnamed, field, finder_head_context(redactor->finder, field->role));
    if (!learner->taken || !(learner->sent_common || learner->may_be_trimmed))
        seen_hashes_add(&redactor->learnt_headers, key);
}

static BodyFinds earlier_finds(const FieldLearner *learner, const Field *body) {
    Redactor *redactor = learner->redactor;
    const SearchedAnswer *answer = learner->answer;
    if (!answer || body->message != learner->transaction->response ||
        answer->context != finder_context(redactor->finder))
        return find_cache_get(redactor->cache,
                              body_finds_key(redactor->finder, learner->transaction, body));
    find_cache_add(redactor->cache, answer->key, answer->finds);
    return answer->finds.is_known ? answer->finds : find_cache_get(redactor->cache, answer->key);
}

static void learn_from_body(FieldLearner *learner, const Field *field) {
    Redactor *redactor = learner->redactor;
    BodyFinds finds = earlier_finds(learner, field);
    begin_field(learner, field);
    body_finds_visit(finds, redactor->finder, field, learn_find, learner);
    if (learner->must_unpack || finds.runs == RUNS_UNCHECKED)
        learn_from_runs(learner, field);
    learner->body_holds_secret |=
        redactor->passes && redactor->has_early_tag && redactor_finds_echo(redactor, field);
}

static bool follows_sent_back(const Redactor *redactor) {
    return redactor->passes == 1;
}

static void learn_field(const Field *field, void *context) {
    FieldLearner *learner = context;
    Redactor *redactor = learner->redactor;
    if (follows_sent_back(redactor))
        sent_back_follow(redactor->sent_back, field);
    if (field->part == PART_BODY)
        learn_from_body(learner, field);
    else if (!is_clean(redactor, &redactor->unnamed, field,
                       finder_head_context(redactor->finder, field->role)))
        learn_from_head(learner, field);
}

static void learn_digest(const Field *field, void *context) {
    const FieldLearner *learner = context;
    Redactor *redactor = learner->redactor;
    Span digest = field->message->body.len ? digest_in(field) : SPAN_ABSENT;
    if (digest.len && learner->body_holds_secret) {
        digest_learn(redactor->secrets, digest);
    } else if (digest.len) {
        redactor->has_early_tag |=
            redactor->has_subsets || g_hash_table_contains(redactor->early_tags, &digest);
    } else {
        Span tag = field->role == ROLE_REQUEST ? digest_sent_back(field) : digest_in(field);
        if (tag.len && !g_hash_table_contains(redactor->early_tags, &tag))
            g_hash_table_add(redactor->early_tags, span_dup(tag));
    }
}

static bool teaches_nothing(const Field *place, const Header *header, void *context) {
    const FieldLearner *learner = context;
    return !follows_sent_back(learner->redactor) &&
           clean_has_header(&learner->redactor->unnamed, place, header,
                            finder_head_context(learner->redactor->finder, place->role));
}

static void learn_message(FieldLearner *learner, Message *message, Role role) {
    learner->body_holds_secret = learner->has_digest = false;
    fields_of_message_sparsely(message, role, teaches_nothing, learn_field, learner);
    if (learner->has_digest)
        fields_of_message(message, role, learn_digest, learner);
}

static bool is_quoted(const Secret *secret, Span text, size_t at, void *context G_GNUC_UNUSED) {
    return short_echo_counts(secret, text, at, true);
}

static void note_quoted(const Echo *echo, void *context G_GNUC_UNUSED) {
    echo->secret->was_quoted = true;
}

static void learn_quoted(const Field *field, void *secrets) {
    g_auto(Layer) layer = field_open_layer(field);
    echo_search(&(EchoSearch){secrets, is_quoted, note_quoted, NULL}, &layer);
}

void redactor_search_ahead(Redactor *redactor, GPtrArray *transactions, GPtrArray *answers) {
    g_ptr_array_set_size(answers, (gint)transactions->len);
    if (!redactor->passes)
        search_ahead_run(redactor->ahead, (Transaction **)transactions->pdata, transactions->len,
                         (const SearchedAnswer **)answers->pdata);
}

static void learn_transaction(Redactor *redactor, Transaction *transaction,
                              const SearchedAnswer *answer, bool may_be_trimmed) {
    if (answer)
        find_cache_expect(redactor->cache, answer->key);
    finder_enter(redactor->finder, transaction);
    FieldLearner learner = {redactor, transaction, answer, .may_be_trimmed = may_be_trimmed};
    if (logins_issues_credential(&redactor->logins, redactor->secrets, transaction))
        finder_add_login(redactor->finder, transaction->request->path);
    learn_message(&learner, transaction->request, ROLE_REQUEST);
    learn_message(&learner, transaction->response, ROLE_RESPONSE);

    Transaction rest = *transaction;
    rest.request = rest.response = NULL;
    rest.message_count = 0;
    fields_of_stream(transaction, learn_field, &learner);
    fields_of_transaction(&rest, learn_field, &learner);
    if (learner.sent_common && transaction_is_error(transaction))
        fields_of_message(transaction->response, ROLE_RESPONSE, learn_quoted, redactor->secrets);
}

void redactor_learn(Redactor *redactor, Transaction *transaction) {
    const SearchedAnswer *answer = NULL;
    search_ahead_run(redactor->ahead, &transaction, 1, &answer);
    learn_transaction(redactor, transaction, answer, true);
}

void redactor_learn_searched(Redactor *redactor, Transaction *transaction,
                             const SearchedAnswer *answer) {
    learn_transaction(redactor, transaction, answer, false);
}

bool redactor_wants_another_pass(Redactor *redactor) {
    uint64_t known = secrets_echo_count(redactor->secrets);
    bool for_tags = redactor->has_early_tag && known > redactor->known_before_pass;
    bool wanted = redactor->passes == 0 ? for_tags || finder_has_declarations(redactor->finder) ||
                                              sent_back_has_suspects(redactor->sent_back)
                                        : redactor->passes == 1 && for_tags;
    wanted |= logins_want_another_pass(&redactor->logins) && redactor->passes < 2;
    redactor->known_before_pass = known;
    redactor->passes = wanted ? redactor->passes + 1 : 0;
    return wanted;
}

bool redactor_knows_only_as_cookie(const Redactor *redactor, Span value) {
    const Secret *secret = secrets_lookup(redactor->secrets, value);
    return secret && secret->is_plain_cookie && !secret->has_evidence;
}

void redactor_add_secret(Redactor *redactor, Span value) {
    if (value.len)
        secrets_allow_short(redactor->secrets, secrets_add(redactor->secrets, value, true));
}

bool redactor_knows(const Redactor *redactor, Span value) {
    return secrets_lookup(redactor->secrets, value) != NULL;
}

typedef struct {
    const Secrets *secrets;
    bool found;
} EchoCheck;

static void check_embedded(const Embedded *embedded, void *context) {
    EchoCheck *check = context;
    check->found = check->found || field_holds_echo(check->secrets, embedded->field);
}

bool redactor_finds_echo(const Redactor *redactor, const Field *field) {
    EchoCheck check = {redactor->secrets, field_holds_echo(redactor->secrets, field)};
    if (!check.found)
        embedded_search(field, (EmbeddedOptions){redactor->rules->max_decompressed, true, false,
                                                 check_embedded, &check});
    return check.found;
}
