#include "formats/curl/carrying.h"

#include "core/base/terminal.h"
#include "formats/curl/curl_call.h"
#include "formats/curl/curl_protobuf.h"
#include "formats/curl/request_values.h"
#include "formats/curl/runtime/runtime.h"
#include "formats/curl/shell.h"
#include "formats/curl/take_steps.h"
#include "model/flow/origins.h"
#include "model/operation/operations.h"

enum {
    LONGEST_NAME = 24
};

static const char introduction[] =
    "# Written by ofcap. The requests go to OFCAP_BASE_URL (scheme://host:port), with the tokens,\n"
    "# cookies and ids that its own answers give. Arguments to this script are passed on to curl.\n"
    "\n"
    "requests() {\n"
    "answer=\n";

// One way to read a value from an answer.
typedef struct {
    Span steps;
    Span variable; // absent until a request needs it
} Take;

typedef struct {
    Span name;
    Span recorded;
    size_t step;
    Take text;
    Take cookie; // as it is written, if it is all of a cookie; else without steps
} IssuedValue;

typedef struct {
    size_t end;     // of its command in `calls`
    GString *takes; // NULL if there are none
} CarryingStep;

struct CarryingScript {
    CurlSecrets *secrets;
    bool is_quiet;
    Operations *operations;
    Origins *origins;
    Arena arena;
    GString *calls;
    GArray *steps;
    size_t variable_count;
    GHashTable *tokens; // IssuedValue by placeholder
    GArray *sent;       // of SentValue, in the request at hand
    bool has_protobuf;
};

static Span adopt_copy(Arena *arena, GString *buffer) {
    Span copy = arena_copy(arena, span_of_buffer(buffer));
    g_string_truncate(buffer, 0);
    return copy;
}

static const void *note_issued(const Candidate *issued, void *context) {
    CarryingScript *script = context;
    Arena *arena = &script->arena;
    const Value *named = issued->use->value;
    while (named && !named->name.len)
        named = named->parent;
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; named && i < MIN(named->name.len, LONGEST_NAME); i++) {
        char byte = named->name.ptr[i];
        g_string_append_c(text, g_ascii_isalnum(byte) ? g_ascii_tolower(byte) : '_');
    }
    IssuedValue *value = arena_new(arena, IssuedValue, 1);
    *value = (IssuedValue){text->len ? adopt_copy(arena, text) : SPAN("value"),
                           arena_copy(arena, issued->text), .step = script->steps->len};
    // The script reads no Protocol Buffers, so such a value has no steps and is sent as recorded.
    if (field_is_protobuf(issued->use->field))
        return value;
    take_steps_append(text, issued);
    value->text.steps = adopt_copy(arena, text);
    if (issued->use->value && candidate_is_cookie(issued)) {
        take_steps_append_cookie(text, issued->use->value->name);
        value->cookie.steps = adopt_copy(arena, text);
    }
    if (issued->use->is_placeholder)
        g_hash_table_replace(script->tokens, &value->recorded, value);
    return value;
}

static bool can_write(const Spot *spot) {
    return !spot_recoding(spot) || curl_protobuf_filter(spot_recoding(spot));
}

static void note_sent(const Candidate *sent, const void *place, G_GNUC_UNUSED uint64_t index,
                      void *context) {
    const IssuedValue *issued = place;
    SentValue value = sent_value_of_candidate(sent, issued->cookie.steps.ptr != NULL);
    value.issued = (void *)issued;
    if (issued->text.steps.ptr && can_write(&value.spot))
        g_array_append_val(((CarryingScript *)context)->sent, value);
}

CarryingScript *carrying_new(CurlSecrets *secrets, const Rules *rules, bool is_quiet) {
    CarryingScript *script = g_new(CarryingScript, 1);
    *script = (CarryingScript){secrets,
                               is_quiet,
                               operations_new(rules),
                               origins_new((OriginHooks){note_issued, note_sent, script}),
                               .calls = g_string_new(NULL),
                               .steps = g_array_new(FALSE, FALSE, sizeof(CarryingStep)),
                               .tokens = span_table_new(NULL, NULL),
                               .sent = g_array_new(FALSE, FALSE, sizeof(SentValue))};
    return script;
}

void carrying_free(CarryingScript *script) {
    for (guint i = 0; i < script->steps->len; i++) {
        GString *takes = g_array_index(script->steps, CarryingStep, i).takes;
        if (takes)
            g_string_free(takes, TRUE);
    }
    operations_free(script->operations);
    origins_free(script->origins);
    g_string_free(script->calls, TRUE);
    g_array_unref(script->steps);
    g_hash_table_unref(script->tokens);
    g_array_unref(script->sent);
    arena_clear(&script->arena);
    g_free(script);
}

void carrying_preview(CarryingScript *script, Transaction *transaction) {
    if (!curl_can_send(transaction))
        return;
    operations_learn(script->operations, transaction);
    origins_preview(script->origins, transaction);
}

// The first request that needs a value makes the step that gave it take it.
static Span variable_of(CarryingScript *script, const SentValue *sent) {
    IssuedValue *issued = sent->issued;
    Take *take = sent->is_verbatim ? &issued->cookie : &issued->text;
    if (take->variable.ptr)
        return take->variable;
    take->variable =
        arena_printf(&script->arena, "v%zu_%s", ++script->variable_count, issued->name.ptr);
    CarryingStep *step = &g_array_index(script->steps, CarryingStep, issued->step);
    GString *out = step->takes = step->takes ?: g_string_new(NULL);
    g_string_append_printf(out, "%s=$(take ", take->variable.ptr);
    Span recorded = sent->is_verbatim ? sent_value_bytes(sent) : issued->recorded;
    if (shell_fits_word(recorded)) {
        shell_append_quoted(out, recorded);
    } else {
        shell_append_printing(g_string_append(out, "\"$(\n"), "  ", recorded);
        g_string_append(out, ")\"");
    }
    g_string_append_printf(out, "%s)\n", take->steps.ptr);
    return take->variable;
}

// A token also goes where origins.h does not look, as in a Referer.
static void add_secrets(CarryingScript *script, const GArray *places) {
    for (guint i = 0; i < places->len; i++) {
        const SecretPlace *place = &g_array_index(places, SecretPlace, i);
        SentValue value = sent_value_of_secret(place);
        IssuedValue *token = g_hash_table_lookup(script->tokens, &place->record->placeholder);
        value.issued = token && token->step < script->steps->len ? token : NULL;
        g_array_prepend_val(script->sent, value);
    }
}

static GArray *find_insertions(CarryingScript *script, Transaction *transaction) {
    g_autoptr(GString) endpoint = g_string_new(NULL);
    operations_name(script->operations, transaction, endpoint, NULL);
    Span template = span_from(span_of_buffer(endpoint), strcspn(endpoint->str, " ") + 1);
    origins_add(script->origins,
                &(RoutedTransaction){transaction, script->steps->len + 1, template,
                                     .parameters = operations_parameters(script->operations)});
    g_autoptr(GArray) places = secret_places_find(transaction);
    add_secrets(script, places);
    sent_values_add_addresses(script->sent, transaction);
    sent_values_drop_overlaps(script->sent);
    GArray *insertions = g_array_new(FALSE, FALSE, sizeof(Insertion));
    for (guint i = 0; i < script->sent->len; i++) {
        const SentValue *sent = &g_array_index(script->sent, SentValue, i);
        Insertion insertion =
            sent->secret && !sent->issued
                ? curl_secrets_insertion(script->secrets, sent->secret, &transaction->arena)
                : sent_value_insertion(sent,
                                       sent->issued ? variable_of(script, sent) : sent->address,
                                       &transaction->arena);
        g_array_append_val(insertions, insertion);
    }
    g_array_set_size(script->sent, 0);
    return insertions;
}

void carrying_add(CarryingScript *script, Transaction *transaction, uint64_t index) {
    g_autoptr(GArray) insertions =
        curl_can_send(transaction) ? find_insertions(script, transaction) : NULL;
    curl_append_call(script->calls, transaction, index,
                     (CallOptions){insertions, .has_protobuf = &script->has_protobuf,
                                   .keeps_answer = true, .is_quiet = script->is_quiet});
    g_array_append_val(script->steps, ((CarryingStep){script->calls->len, NULL}));
}

// The requests come first, since they are what a person wants to read.
void carrying_append_script(const CarryingScript *script, GString *out, Span title) {
    terminal_escape(g_string_append(out, "#!/bin/sh\n# "), title);
    g_string_append(g_string_append_c(out, '\n'), introduction);
    curl_secrets_declare_inserted(script->secrets, out);
    size_t start = 0;
    for (guint i = 0; i < script->steps->len; i++) {
        const CarryingStep *step = &g_array_index(script->steps, CarryingStep, i);
        span_append(out, span_slice(span_of_buffer(script->calls), start, step->end));
        if (step->takes)
            span_append(out, span_of_buffer(step->takes));
        start = step->end;
    }
    g_string_append(out, "}\n\n# The rest is the same in every script.\nprogram='\n");
    span_append(out, curl_runtime_program);
    span_append(g_string_append(out, "'\n"), curl_runtime_functions);
}
