// The first pass: which values are secret.
#include "sanitise/redact/redactor.h"
#include "sanitise/redact/state.h"

#include "core/base/words.h"
#include "sanitise/redact/digest.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/packed.h"

typedef struct {
    Redactor *redactor;
    bool body_holds_secret;
    bool has_digest;
    size_t finds;
} Lesson;

static void learn_basic_credentials(Secrets *secrets, Span encoded) {
    g_autofree char *text = basic_credentials(encoded);
    Span password = span_of_string(text);
    Span user = SPAN_ABSENT;
    span_split(&password, ':', &user);
    // Some services take an API key as the user, with no password.
    if (password.ptr && (password.len || user.len))
        secrets_add(secrets, password.len ? password : user, true);
}

static void learn_find(const Find *find, void *context) {
    Lesson *lesson = context;
    Secrets *secrets = lesson->redactor->secrets;
    Span text = find->value->text;
    secrets_add(secrets, find->secret, find->may_echo)->is_password |=
        name_has_word(find->value->name, "password passwd passphrase pass pwd answer");
    Span before = span_trim(span_slice(text, 0, (size_t)(find->secret.ptr - text.ptr)));
    if (span_ends_with_nocase(before, SPAN("Basic")))
        learn_basic_credentials(secrets, find->secret);
    lesson->finds++;
    lesson->body_holds_secret |= find->value->field->part == PART_BODY;
}

static void note_echo(Secret *secret G_GNUC_UNUSED, Spot spot G_GNUC_UNUSED, void *context) {
    ((Lesson *)context)->body_holds_secret = true;
}

static void learn_field(const Field *field, void *context) {
    Lesson *lesson = context;
    Redactor *redactor = lesson->redactor;
    if (clean_has(&redactor->unnamed, field, 0))
        return;
    size_t finds = lesson->finds;
    finder_search(redactor->finder, field, learn_find, lesson);
    if (field->part != PART_BODY) {
        if (digest_in(field).len || digest_sent_back(field).len)
            lesson->has_digest = true;
        else if (lesson->finds == finds)
            clean_add(&redactor->unnamed, field, 0);
        return;
    }
    g_auto(PackedBody) packed;
    packed_body_open(&packed, field, redactor->rules->max_decompressed);
    if (packed.content)
        finder_search(redactor->finder, &packed.field, learn_find, lesson);
    if (redactor->looking_again) {
        g_auto(Layer) layer = field_open_layer(field);
        echo_search(redactor->secrets, &layer, note_echo, lesson);
    }
}

static void learn_digest(const Field *field, void *context) {
    const Lesson *lesson = context;
    Redactor *redactor = lesson->redactor;
    Span digest = field->message->body.len ? digest_in(field) : SPAN_ABSENT;
    if (digest.len && lesson->body_holds_secret) {
        digest_learn(redactor->secrets, digest);
    } else if (digest.len) {
        redactor->wants_second_look |= g_hash_table_contains(redactor->early_tags, &digest);
    } else {
        Span tag = field->role == ROLE_REQUEST ? digest_sent_back(field) : digest_in(field);
        if (tag.len && !g_hash_table_contains(redactor->early_tags, &tag))
            g_hash_table_add(redactor->early_tags, span_dup(tag));
    }
}

static void learn_message(Redactor *redactor, Message *message, Role role) {
    Lesson lesson = {.redactor = redactor};
    fields_of_message(message, role, learn_field, &lesson);
    if (lesson.has_digest)
        fields_of_message(message, role, learn_digest, &lesson);
}

void redactor_learn(Redactor *redactor, Transaction *transaction) {
    learn_message(redactor, transaction->request, ROLE_REQUEST);
    learn_message(redactor, transaction->response, ROLE_RESPONSE);
    Transaction rest = *transaction;
    rest.request = rest.response = NULL;
    fields_of_transaction(&rest, learn_field, &(Lesson){.redactor = redactor});
}

bool redactor_wants_another_pass(Redactor *redactor) {
    bool wanted = redactor->wants_second_look && !redactor->looking_again &&
                  secrets_echo_count(redactor->secrets) > 0;
    redactor->looking_again = wanted;
    return wanted;
}

void redactor_add_secret(Redactor *redactor, Span value) {
    if (value.len)
        secrets_add(redactor->secrets, value, true);
}

bool redactor_knows(const Redactor *redactor, Span value) {
    return secrets_lookup(redactor->secrets, value) != NULL;
}
