#include "drive/player/supplied.h"

#include "core/base/terminal.h"
#include "drive/player/basic.h"
#include "drive/signing/sigv4.h"
#include "model/flow/uses.h"
#include "sanitise/redact/authorization.h"
#include "sanitise/redact/given.h"
#include "sanitise/redact/variable.h"

#include <inttypes.h>

enum {
    MOST_NAMES = 6
};

// Where a secret stands, as far as giving it goes.
typedef struct {
    RecordedSecret *secret;
    Span names[MOST_NAMES]; // as variables: each that it is sent under, and those around that
    size_t name_count;
    Span header; // that it first stands in, with the placeholder; absent outside one
} SecretNames;

typedef struct {
    Script *script;
    GHashTable *places; // by RecordedSecret
    GPtrArray *in_order;
    bool is_sigv4;      // the request at hand
    uint64_t signed_at; // the index of the first such
} SecretSearch;

static void add_name(Script *script, SecretNames *place, Span name) {
    if (!name.len || span_equal_nocase(name, SPAN("Cookie")) ||
        span_equal_nocase(name, SPAN("Set-Cookie")) || place->name_count == MOST_NAMES)
        return;
    g_auto(Arena) scratch = {0};
    Span variable = secret_variable_suffix(&scratch, name);
    for (size_t i = 0; i < place->name_count; i++) {
        if (span_equal(place->names[i], variable))
            return;
    }
    place->names[place->name_count++] = arena_copy(&script->arena, variable);
    if (!place->secret->name.ptr)
        place->secret->name = arena_copy(&script->arena, name);
}

static void note_use(const Use *use, void *context) {
    SecretSearch *search = context;
    Script *script = search->script;
    RecordedSecret *secret = g_hash_table_lookup(script->secrets, &use->text);
    if (!secret)
        return;
    SecretNames *place = g_hash_table_lookup(search->places, secret);
    if (!place) {
        *(place = arena_new(&script->arena, SecretNames, 1)) = (SecretNames){.secret = secret};
        g_hash_table_insert(search->places, secret, place);
        g_ptr_array_add(search->in_order, place);
    }
    if (use->value && use->value->kind == VALUE_HEADER && !place->header.ptr)
        place->header = arena_copy(&script->arena, use->value->text);
    secret->is_basic = span_starts_with_nocase(place->header, SPAN("Basic "));
    Span before = use->record ? span_slice(*use->field->bytes, 0, use->record->offset) : SPAN("");
    secret->is_computed |= search->is_sigv4 && span_ends_with(before, SPAN("Signature="));
    for (const Value *value = use->value; value; value = value->parent)
        add_name(script, place, value->name);
    if (use->record && use->value)
        add_name(script, place, use->record->at);
}

static bool has_news(const SecretSearch *search, const Transaction *transaction, Span side) {
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        const Redaction *record = &transaction->redactions[i];
        const SecretNames *place = g_hash_table_lookup(
            search->places, g_hash_table_lookup(search->script->secrets, &record->placeholder));
        // A short cookie of the client's own may share the placeholder of one that the server set.
        bool may_be_cookie =
            span_equal(side, SPAN("request.")) && span_equal(record->rule, SPAN("cookie"));
        if (span_starts_with(record->where, side) && (!place || may_be_cookie))
            return true;
    }
    return false;
}

static int chosen_first(const void *a, const void *b) {
    return (*(SecretNames *const *)b)->secret->is_chosen -
           (*(SecretNames *const *)a)->secret->is_chosen;
}

static void assign_variables(Script *script, const GPtrArray *places) {
    g_autoptr(GHashTable) counts = span_table_new(NULL, NULL); // by variable: the last number taken
    for (guint i = 0; i < places->len; i++) {
        SecretNames *place = places->pdata[i];
        RecordedSecret *secret = place->secret;
        if (!place->name_count)
            add_name(script, place, SPAN("secret"));
        if (secret->is_computed)
            continue;
        size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, place->names));
        do
            secret->variable =
                ++number == 1 ? place->names[0]
                              : arena_printf(&script->arena, "%s_%zu", place->names[0].ptr, number);
        while (g_hash_table_contains(counts, &secret->variable));
        g_hash_table_insert(counts, &secret->variable, GSIZE_TO_POINTER(1));
        g_hash_table_insert(counts, place->names, GSIZE_TO_POINTER(number));
    }
}

// Of SecretNames.
static GPtrArray *find_places(Script *script, uint64_t *signed_at) {
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    SecretSearch search = {script, places, g_ptr_array_new(), false, 0};
    for (guint r = 0; g_hash_table_size(script->secrets) && r < script->recordings->len; r++) {
        const Recording *recording = script->recordings->pdata[r];
        for (size_t i = 0; i < recording->count; i++) {
            g_autoptr(Transaction) transaction = run_transaction(recording->answers, i);
            terminal_progress("naming the secrets", i, recording->count);
            search.is_sigv4 = sigv4_is_signed(transaction->request);
            search.signed_at = search.signed_at ?: search.is_sigv4 ? recording->steps[i].index : 0;
            if (has_news(&search, transaction, SPAN("request.")))
                uses_of_message(transaction, ROLE_REQUEST, NULL, note_use, &search);
            if (has_news(&search, transaction, SPAN("response.")))
                uses_of_message(transaction, ROLE_RESPONSE, NULL, note_use, &search);
        }
    }
    g_ptr_array_sort(search.in_order, chosen_first);
    assign_variables(script, search.in_order);
    *signed_at = search.signed_at;
    return search.in_order;
}

GPtrArray *secrets_name(Script *script) {
    GPtrArray *secrets = find_places(script, &(uint64_t){0});
    for (guint i = 0; i < secrets->len; i++)
        secrets->pdata[i] = ((SecretNames *)secrets->pdata[i])->secret;
    return secrets;
}

// Authorization keeps its scheme, so the placeholder stands for what follows it.
static Span fitted(Arena *arena, const SecretNames *place, Span value) {
    Span header = place->header.ptr ? place->header : SPAN("");
    Span credential = text_after_scheme(header);
    if (credential.len == header.len)
        return value;
    if (place->secret->is_basic && span_find_byte(value, ':') != SPAN_NOT_FOUND)
        return basic_encode(arena, value);
    value = text_after_scheme(value);
    return credential_in_parameter(credential).len < credential.len ? credential_in_parameter(value)
                                                                    : value;
}

// The values under one variable, from the first source that has any. Each is taken once.
typedef struct {
    GivenFrom from;
    GQueue unused; // of GivenSecret
} GivenQueue;

static void queue_free(void *item) {
    g_queue_clear(&((GivenQueue *)item)->unused);
    g_free(item);
}

static GHashTable *queue_by_variable(const GArray *given) {
    GHashTable *queues = span_table_new(NULL, queue_free);
    for (guint i = 0; i < given->len; i++) {
        GivenSecret *one = &g_array_index(given, GivenSecret, i);
        GivenQueue *queue = g_hash_table_lookup(queues, &one->variable);
        if (!queue) {
            *(queue = g_new(GivenQueue, 1)) = (GivenQueue){one->from, G_QUEUE_INIT};
            g_hash_table_insert(queues, &one->variable, queue);
        }
        if (queue->from == one->from)
            g_queue_push_tail(&queue->unused, one);
    }
    return queues;
}

// By its placeholder or its variable; else the next under one of its names, so that two passwords
// can be given in the order of their first use. A flag wins over the environment and the file.
static const GivenSecret *take(GHashTable *queues, const SecretNames *place) {
    const RecordedSecret *secret = place->secret;
    GivenQueue *best = NULL;
    for (size_t i = 0; i < 2 + place->name_count; i++) {
        const Span *name = i == 0   ? &secret->placeholder
                           : i == 1 ? &secret->variable
                                    : &place->names[i - 2];
        GivenQueue *queue = g_hash_table_lookup(queues, name);
        // The file names each secret once, and a line of it is for no other.
        if (queue && queue->unused.length && (!best || queue->from < best->from) &&
            (i < 2 || queue->from != GIVEN_BY_FILE))
            best = queue;
    }
    return best ? g_queue_pop_head(&best->unused) : NULL;
}

static Span take_claims(GHashTable *queues, const RecordedSecret *secret) {
    g_autoptr(GString) variable = g_string_new(NULL);
    span_append(variable, secret->variable);
    Span name = span_of_buffer(g_string_append(variable, CLAIMS_SUFFIX));
    GivenQueue *queue = g_hash_table_lookup(queues, &name);
    const GivenSecret *one = queue ? g_queue_pop_head(&queue->unused) : NULL;
    return one ? one->value : SPAN_ABSENT;
}

static void warn_of_missing(const SecretNames *place, GHashTable *queues, GHashTable *warned) {
    const RecordedSecret *secret = place->secret;
    if (!g_hash_table_add(warned, (void *)place->names))
        return;
    bool is_another = g_hash_table_contains(queues, place->names);
    terminal_warn("transaction %" PRIu64 " needs %s that no answer gives, so the placeholder %s is "
                  "sent; give --secret %s=VALUE%s or set " SECRET_VARIABLE_PREFIX "%s",
                  secret->index, is_another ? "another secret" : "a secret",
                  secret->placeholder.ptr, secret->name.ptr,
                  is_another ? " once for each, in order," : "", secret->variable.ptr);
}

void secrets_supply(Script *script, const GArray *given, bool *used) {
    uint64_t signed_at = 0;
    g_autoptr(GPtrArray) places = find_places(script, &signed_at);
    g_autoptr(GHashTable) queues = queue_by_variable(given);
    g_autoptr(GHashTable) warned = span_table_new(NULL, NULL);
    for (guint i = 0; i < given->len; i++) {
        const GivenSecret *one = &g_array_index(given, GivenSecret, i);
        used[i] |= signed_at && span_equal(one->variable, SPAN(AWS_SECRET_VARIABLE));
        if (one->from != GIVEN_BY_FILE)
            redactor_add_secret(script->redactor, one->value);
    }
    for (guint i = 0; script->from_corpus && i < places->len; i++) {
        const SecretNames *place = places->pdata[i];
        RecordedSecret *secret = place->secret;
        const GivenSecret *one = secret->is_computed ? NULL : take(queues, place);
        if (one) {
            used[one - (const GivenSecret *)given->data] = true;
            secret->value = fitted(&script->arena, place, one->value);
            redactor_add_secret(script->redactor, secret->value);
            const char *colon = secret->value.ptr != one->value.ptr
                                    ? memchr(one->value.ptr, ':', one->value.len)
                                    : NULL;
            if (colon)
                redactor_add_secret(script->redactor,
                                    span_between(colon + 1, span_end(one->value)));
        } else if (secret->is_chosen && !secret->is_computed) {
            warn_of_missing(place, queues, warned);
        } else if (!secret->is_computed) {
            secret->claims = take_claims(queues, secret);
        }
    }
    if (signed_at && !secrets_aws_key(given).ptr)
        terminal_warn(
            "transaction %" PRIu64 " is signed with AWS SigV4, and cannot be signed again; "
            "give --secret aws-secret-key=VALUE or set " SECRET_VARIABLE_PREFIX AWS_SECRET_VARIABLE,
            signed_at);
}

Span secrets_aws_key(const GArray *given) {
    for (guint i = 0; i < given->len; i++) {
        if (span_equal(g_array_index(given, GivenSecret, i).variable, SPAN(AWS_SECRET_VARIABLE)))
            return g_array_index(given, GivenSecret, i).value;
    }
    return SPAN_ABSENT;
}
