#include "drive/player/supplied.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "drive/player/basic.h"
#include "drive/signing/sigv4.h"
#include "model/flow/uses.h"
#include "sanitise/redact/authorization.h"
#include "sanitise/redact/given.h"
#include "sanitise/redact/secrets.h"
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
    Span variable; // the secret's, without its recording's name
    Span header;   // that it first stands in, with the placeholder; absent outside one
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
    g_auto(Arena) scratch = {0};
    if (use->value && use->value->protobuf && !use->value->name.ptr)
        add_name(script, place, value_name_by_method(&scratch, use->value));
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

static int chosen_first(const void *a, const void *b, void *context G_GNUC_UNUSED) {
    return (*(SecretNames *const *)b)->secret->is_chosen -
           (*(SecretNames *const *)a)->secret->is_chosen;
}

// Those that share their placeholders: all of them, or one recording's in a split corpus.
typedef struct {
    SecretNames **places;
    guint count;
} SecretScope;

static SecretScope scope_at(const GPtrArray *places, guint first) {
    SecretScope scope = {(SecretNames **)places->pdata + first, 1};
    while (first + scope.count < places->len &&
           span_equal(scope.places[scope.count]->secret->scope, scope.places[0]->secret->scope))
        scope.count++;
    return scope;
}

static void assign_variables(Script *script, SecretScope scope) {
    g_qsort_with_data(scope.places, (gint)scope.count, sizeof(SecretNames *), chosen_first, NULL);
    g_autoptr(GHashTable) counts = span_table_new(NULL, NULL); // by variable: the last number taken
    for (guint i = 0; i < scope.count; i++) {
        SecretNames *place = scope.places[i];
        RecordedSecret *secret = place->secret;
        if (!place->name_count)
            add_name(script, place, SPAN("secret"));
        if (secret->is_computed)
            continue;
        size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, place->names));
        do
            place->variable =
                ++number == 1 ? place->names[0]
                              : arena_printf(&script->arena, "%s_%zu", place->names[0].ptr, number);
        while (g_hash_table_contains(counts, &place->variable));
        secret->variable = secret_variable_within(&script->arena, secret->scope, place->variable);
        g_hash_table_insert(counts, &place->variable, GSIZE_TO_POINTER(1));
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
            if (has_news(&search, transaction, SPAN("messages.")))
                uses_of_stream(transaction, SENDER_CLIENT, note_use, &search);
            if (has_news(&search, transaction, SPAN("response.")))
                uses_of_message(transaction, ROLE_RESPONSE, NULL, note_use, &search);
            if (has_news(&search, transaction, SPAN("messages.")))
                uses_of_stream(transaction, SENDER_SERVER, note_use, &search);
        }
    }
    SecretScope scope;
    for (guint i = 0; i < search.in_order->len; i += scope.count)
        assign_variables(script, scope = scope_at(search.in_order, i));
    *signed_at = search.signed_at;
    return search.in_order;
}

GPtrArray *secrets_name(Script *script, GError **error) {
    g_autoptr(GPtrArray) secrets = find_places(script, &(uint64_t){0});
    g_autoptr(GHashTable) by_variable = span_table_new(NULL, NULL);
    for (guint i = 0; i < secrets->len; i++) {
        RecordedSecret *secret = secrets->pdata[i] = ((SecretNames *)secrets->pdata[i])->secret;
        if (secret->is_computed)
            continue;
        const RecordedSecret *other = g_hash_table_lookup(by_variable, &secret->variable);
        if (other && other->scope.ptr && secret->scope.ptr) {
            (void)fail_with(
                error,
                "the recordings '%s' and '%s' would share the variable " SECRET_VARIABLE_PREFIX
                "%s; rename one",
                other->scope.ptr, secret->scope.ptr, secret->variable.ptr);
            return NULL;
        }
        g_hash_table_insert(by_variable, &secret->variable, secret);
    }
    return g_steal_pointer(&secrets);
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

typedef struct {
    Script *script;
    const GArray *given;
    bool *used;
    GHashTable *warned; // the names of missing secrets
    SecretScope scope;
    bool is_only_scope;
    GHashTable *queues; // made anew for each scope, so that one value can serve in all
} Supply;

// By its placeholder or its variable; else the next under one of its names, so that two passwords
// can be given in the order of their first use. A flag wins over the environment and the file, and
// then what is given for this recording wins over what is given for all.
static const GivenSecret *take(const Supply *supply, const SecretNames *place) {
    const RecordedSecret *secret = place->secret;
    g_auto(Arena) scratch = {0};
    GivenQueue *best = NULL;
    for (int is_for_all = !secret->scope.ptr; is_for_all < 2; is_for_all++) {
        bool is_shared = is_for_all && secret->scope.ptr;
        // In each file, a placeholder is another secret.
        for (size_t i = is_shared && !supply->is_only_scope; i < 2 + place->name_count; i++) {
            Span name = i == 0 ? secret->written : i == 1 ? place->variable : place->names[i - 2];
            name = is_for_all ? name : secret_variable_within(&scratch, secret->scope, name);
            GivenQueue *queue = g_hash_table_lookup(supply->queues, &name);
            // The file names each secret once, and a line of it is for no other. One from before
            // the corpus was split must not pass for a constant of the server's.
            bool takes_file = i < 2 && (!is_shared || secret->is_chosen);
            if (queue && queue->unused.length && (!best || queue->from < best->from) &&
                (takes_file || queue->from != GIVEN_BY_FILE))
                best = queue;
        }
    }
    return best ? g_queue_pop_head(&best->unused) : NULL;
}

// A value may hold the placeholder of a token, as that recording's file numbers it.
static Span with_source_numbers(const Supply *supply, Span text) {
    if (!holds_placeholder(text))
        return text;
    GString *out = g_string_new(NULL);
    for (Span found; placeholder_copy_until(out, &text, &found);) {
        Span placeholder = found;
        for (guint i = 0; i < supply->scope.count; i++) {
            const RecordedSecret *token = supply->scope.places[i]->secret;
            placeholder = span_equal(token->written, found) ? token->placeholder : placeholder;
        }
        span_append(out, placeholder);
    }
    return arena_adopt(&supply->script->arena, out);
}

static Span take_claims(GHashTable *queues, const RecordedSecret *secret) {
    g_autoptr(GString) variable = g_string_new(NULL);
    span_append(variable, secret->variable);
    Span name = span_of_buffer(g_string_append(variable, CLAIMS_SUFFIX));
    GivenQueue *queue = g_hash_table_lookup(queues, &name);
    const GivenSecret *one = queue ? g_queue_pop_head(&queue->unused) : NULL;
    return one ? one->value : SPAN_ABSENT;
}

static void warn_of_missing(const Supply *supply, const SecretNames *place) {
    const RecordedSecret *secret = place->secret;
    if (!g_hash_table_add(supply->warned, (void *)place->names))
        return;
    bool is_another = g_hash_table_contains(supply->queues, place->names);
    g_autofree char *sent = secret->scope.ptr
                                ? g_strdup_printf("(%s of '%s'), so a placeholder",
                                                  secret->written.ptr, secret->scope.ptr)
                                : g_strdup_printf("so the placeholder %s", secret->placeholder.ptr);
    terminal_warn("transaction %" PRIu64 " needs %s that no answer gives%s %s is "
                  "sent; give --secret %s=VALUE%s or set " SECRET_VARIABLE_PREFIX "%s",
                  secret->index, is_another ? "another secret" : "a secret",
                  secret->scope.ptr ? "" : ",", sent, secret->name.ptr,
                  is_another ? " once for each, in order," : "", secret->variable.ptr);
}

static void supply_secret(const Supply *supply, const SecretNames *place) {
    Script *script = supply->script;
    RecordedSecret *secret = place->secret;
    if (secret->is_computed)
        return;
    const GivenSecret *one = take(supply, place);
    if (one) {
        supply->used[one - (const GivenSecret *)supply->given->data] = true;
        Span value = with_source_numbers(supply, one->value);
        if (holds_placeholder(value))
            last_uses_note_secret(script->last_uses, value);
        secret->value = fitted(&script->arena, place, value);
        redactor_add_secret(script->redactor, secret->value);
        const char *colon =
            secret->value.ptr != value.ptr ? memchr(value.ptr, ':', value.len) : NULL;
        if (colon)
            redactor_add_secret(script->redactor, span_between(colon + 1, span_end(value)));
    } else if (!secret->is_chosen) {
        secret->claims = take_claims(supply->queues, secret);
    } else if (!script->is_served) {
        warn_of_missing(supply, place);
    }
}

// PASSWORD_2 was perhaps the next recording's, which is now given PASSWORD.
static void warn_if_from_before_split(const GivenSecret *one, const SecretNames *any,
                                      GHashTable *warned) {
    if (any->secret->scope.ptr && span_ends_with(one->variable, SPAN("_2")) &&
        span_find(one->variable, SPAN("__")) == SPAN_NOT_FOUND &&
        g_hash_table_add(warned, (void *)&one->variable))
        terminal_warn("secrets.env has " SECRET_VARIABLE_PREFIX
                      "%s, as it was named before the corpus was split; run 'ofcap secrets' again "
                      "where the captures are",
                      one->variable.ptr);
}

// Sets `used` for each that is needed.
static void supply_to_script(Script *script, const GArray *given, bool *used) {
    uint64_t signed_at = 0;
    g_autoptr(GPtrArray) places = find_places(script, &signed_at);
    g_autoptr(GHashTable) warned = span_table_new(NULL, NULL);
    for (guint i = 0; i < given->len; i++) {
        const GivenSecret *one = &g_array_index(given, GivenSecret, i);
        used[i] |=
            (signed_at || script->goes_on) && span_equal(one->variable, SPAN(AWS_SECRET_VARIABLE));
        // The file also has constants of the server's, such as a cookie's "user".
        if (one->from != GIVEN_BY_FILE || is_long_enough_to_echo(one->value) ||
            name_has_word(one->variable, "password passwd pass secret"))
            redactor_add_secret(script->redactor, one->value);
        if (script->from_corpus && places->len && one->from == GIVEN_BY_FILE)
            warn_if_from_before_split(one, places->pdata[0], warned);
    }
    for (guint first = 0; script->from_corpus && first < places->len;) {
        g_autoptr(GHashTable) queues = queue_by_variable(given);
        SecretScope scope = scope_at(places, first);
        Supply supply = {script, given, used, warned, scope, scope.count == places->len, queues};
        for (guint i = 0; i < scope.count; i++)
            supply_secret(&supply, scope.places[i]);
        first += scope.count;
    }
    if (signed_at && !script->is_served && !secrets_aws_key(given).ptr)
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

void secrets_supply(Script *const *scripts, size_t count, const GArray *given) {
    g_autofree bool *used = g_new0(bool, given->len);
    bool has_corpus = false;
    for (size_t i = 0; i < count; i++) {
        supply_to_script(scripts[i], given, used);
        has_corpus |= scripts[i]->from_corpus;
    }
    for (guint i = 0; i < given->len; i++) {
        const GivenSecret *one = &g_array_index(given, GivenSecret, i);
        if (one->from == GIVEN_BY_FLAG && !used[i])
            terminal_warn("--secret %s is not used: %s", one->name.ptr,
                          has_corpus ? "no request lacks a secret of that name"
                                     : "a capture holds its own secrets");
    }
}
