#include "formats/curl/curl_export.h"

#include "formats/common/url.h"
#include "formats/curl/carrying.h"
#include "formats/curl/curl_call.h"
#include "formats/curl/shell.h"

static const char preamble[] =
    "#!/bin/sh\n"
    "# Recorded requests, exported by ofcap. They go to the recorded server, or to OFCAP_BASE_URL\n"
    "# (scheme://host:port) if that is set. Arguments to this script are passed on to curl.\n"
    "\n"
    "send() { curl -q --silent --show-error --globoff --path-as-is \"$@\"; }\n"
    "status=0\n";

typedef struct {
    GString *out;
    CurlSecrets *secrets;
    GString *origin; // of the latest request
    bool has_protobuf;
} CurlScript;

static void append_base(CurlScript *script, GString *out, const Transaction *transaction) {
    g_autoptr(GString) origin = g_string_new(NULL);
    url_append_origin(origin, transaction, SPAN_ABSENT);
    if (g_string_equal(origin, script->origin))
        return;
    g_string_assign(script->origin, origin->str);
    g_string_append(out, "base=${OFCAP_BASE_URL:-");
    shell_append_quoted(out, span_of_buffer(origin));
    g_string_append(out, "}\nbase=${base%/}\n");
}

static void append_call(CurlScript *script, Transaction *transaction, uint64_t index) {
    g_autoptr(GString) base = g_string_new(NULL);
    g_autoptr(GArray) insertions = g_array_new(FALSE, FALSE, sizeof(Insertion));
    if (curl_can_send(transaction)) {
        append_base(script, base, transaction);
        g_autoptr(GArray) places = secret_places_find(transaction);
        for (guint i = 0; i < places->len; i++) {
            Insertion insertion = curl_secrets_insertion(
                script->secrets, &g_array_index(places, SecretPlace, i), &transaction->arena);
            g_array_append_val(insertions, insertion);
        }
    }
    curl_append_call(
        script->out, transaction, index,
        (CallOptions){insertions, span_of_buffer(base), .has_protobuf = &script->has_protobuf});
}

// The script names all its variables before it sends anything, so the source is read twice.
static bool learn_secrets(Selection selection, CurlSecrets *secrets, GError **error) {
    selection.doing = selection.doing ? "naming the secrets" : NULL;
    for (Transaction *next; (next = selection_next(&selection, error)); transaction_free(next)) {
        if (curl_can_send(next))
            curl_secrets_learn(secrets, next, source_scope(selection.source, next));
    }
    return !*error && source_rewind(selection.source, error);
}

bool export_curl(Selection *selection, Output *output, GError **error) {
    g_autoptr(CurlSecrets) secrets = curl_secrets_new();
    if (!learn_secrets(*selection, secrets, error))
        return false;
    g_autoptr(GString) origin = g_string_new(NULL);
    CurlScript script = {.out = output_buffer(output), .secrets = secrets, .origin = origin};
    curl_secrets_declare(secrets, g_string_append(script.out, preamble));
    for (;;) {
        g_autoptr(Transaction) transaction = selection_next(selection, error);
        if (!transaction)
            break;
        append_call(&script, transaction, source_index(selection->source));
        if (!output_drain(output, error))
            return false;
    }
    g_string_append(script.out, "\nexit \"$status\"\n");
    return !*error;
}

static bool chooses_all(G_GNUC_UNUSED const void *context,
                        G_GNUC_UNUSED const Transaction *transaction,
                        G_GNUC_UNUSED uint64_t index) {
    return true;
}

// secrets.env numbers the secrets of the whole source, so those that are not chosen count too.
static bool preview_source(const Selection *selection, CurlSecrets *secrets, CarryingScript *script,
                           GError **error) {
    Source *source = selection->source;
    Selection all = {source, chooses_all, .doing = selection->doing ? "finding values" : NULL};
    for (Transaction *next; (next = selection_next(&all, error)); transaction_free(next)) {
        curl_secrets_learn(secrets, next, source_scope(source, next));
        curl_secrets_note_answer(secrets, next);
        if (selection->chooses(selection->context, next, source_index(source)))
            carrying_preview(script, next);
    }
    curl_secrets_name_as_file(secrets, NULL);
    return !*error && source_rewind(source, error);
}

bool export_curl_carrying(Selection *selection, const Rules *rules, Output *output,
                          GError **error) {
    g_autoptr(CurlSecrets) secrets = curl_secrets_new();
    g_autoptr(CarryingScript) script = carrying_new(secrets, rules, false);
    if (!preview_source(selection, secrets, script, error))
        return false;
    for (Transaction *next; (next = selection_next(selection, error)); transaction_free(next))
        carrying_add(script, next, source_index(selection->source));
    if (!*error)
        carrying_append_script(script, output_buffer(output), SPAN("Recorded requests."));
    return !*error;
}

void curl_append_sequence(GString *out, Transaction *const *transactions, size_t count,
                          const Rules *rules, Span title, GHashTable *recorded_secrets) {
    g_autoptr(CurlSecrets) secrets = curl_secrets_new();
    g_autoptr(CarryingScript) script = carrying_new(secrets, rules, true);
    g_autofree Transaction **copies = g_new(Transaction *, count);
    for (size_t i = 0; i < count; i++) {
        // They follow one another, whatever the numbers and times of their recordings say.
        Transaction *copy = copies[i] = transaction_borrow(transactions[i]);
        copy->request->first_event = 0;
        copy->time_us = (int64_t)i;
        curl_secrets_learn(secrets, copy, SPAN_ABSENT);
        curl_secrets_note_answer(secrets, copy);
        carrying_preview(script, copy);
    }
    curl_secrets_name_as_file(secrets, recorded_secrets);
    for (size_t i = 0; i < count; i++) {
        carrying_add(script, copies[i], i + 1);
        transaction_free(copies[i]);
    }
    carrying_append_script(script, out, title);
}
