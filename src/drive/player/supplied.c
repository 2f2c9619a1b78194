#include "drive/player/supplied.h"

#include "core/base/error.h"
#include "core/base/terminal.h"
#include "drive/player/uses.h"
#include "sanitise/redact/authorization.h"
#include "sanitise/redact/variable.h"

#include <inttypes.h>

// What the user gave under one name.
typedef struct {
    Span name;
    GArray *values; // of Span: one for each secret of that name in turn, the last for the rest
    size_t taken;
    bool from_flag;
    bool names_cookie; // that shares its placeholder with a value that the server issued
} Offer;

// A placeholder that is sent before any answer gives it.
typedef struct {
    Span placeholder;
    Span name; // its first, for a warning
    uint64_t index;
    Span value;
} Need;

struct Supplied {
    Arena arena;
    GHashTable *offers; // by variable name
    GPtrArray *offers_in_order;
    GHashTable *needs; // by placeholder
    GPtrArray *needs_in_order;
    GHashTable *issued; // a set of placeholders
    GHashTable *values;
    uint64_t index; // of the step being read
};

static void offer_clear(void *offer) {
    g_array_unref(((Offer *)offer)->values);
}

static bool add_offer(Supplied *supplied, Span pair, bool from_flag) {
    Span name;
    span_split(&pair, '=', &name);
    if (!name.len || !pair.ptr)
        return false;
    Span key = secret_variable_suffix(&supplied->arena, name);
    Offer *offer = g_hash_table_lookup(supplied->offers, &key);
    if (!offer) {
        offer = arena_new(&supplied->arena, Offer, 1);
        *offer = (Offer){arena_copy(&supplied->arena, name),
                         g_array_new(FALSE, FALSE, sizeof(Span)), 0, from_flag, false};
        g_hash_table_insert(supplied->offers, span_dup(key), offer);
        g_ptr_array_add(supplied->offers_in_order, offer);
    }
    Span value = arena_copy(&supplied->arena, pair);
    if (offer->from_flag == from_flag)
        g_array_append_val(offer->values, value);
    return true;
}

static bool read_offers(Supplied *supplied, char *const *flags, GError **error) {
    for (; flags && *flags; flags++) {
        // The message must not quote the flag, which may be the secret alone.
        if (!add_offer(supplied, span_of_string(*flags), true))
            return fail_with(error, "--secret takes NAME=VALUE, as in --secret password=hunter2");
    }
    g_auto(GStrv) environment = g_get_environ();
    for (char **entry = environment; *entry; entry++) {
        // A CI system gives an empty variable for a secret that is not set.
        if (g_str_has_prefix(*entry, SECRET_VARIABLE_PREFIX) && strchr(*entry, '=') &&
            strchr(*entry, '=')[1])
            add_offer(supplied, span_of_string(*entry + strlen(SECRET_VARIABLE_PREFIX)), false);
    }
    return true;
}

// Authorization keeps its scheme, so the placeholder stands for what follows it.
static Span fitted(Supplied *supplied, const Use *use, Span value) {
    Span header = use->value && use->value->kind == VALUE_HEADER ? use->value->text : SPAN("");
    if (text_after_scheme(header).len == header.len)
        return value;
    value = text_after_scheme(value);
    if (credential_in_parameter(text_after_scheme(header)).len < text_after_scheme(header).len)
        return credential_in_parameter(value);
    if (!span_starts_with_nocase(header, SPAN("Basic ")) ||
        span_find_byte(value, ':') == SPAN_NOT_FOUND)
        return value;
    g_autofree char *encoded = g_base64_encode((const guchar *)value.ptr, value.len);
    return arena_copy(&supplied->arena, span_of_string(encoded));
}

static Offer *find_offer(const Supplied *supplied, Span name) {
    g_auto(Arena) scratch = {0};
    Span key = secret_variable_suffix(&scratch, name);
    return g_hash_table_lookup(supplied->offers, &key);
}

static void try_name(Supplied *supplied, Need *need, const Use *use, Span name) {
    if (need->value.ptr || !name.len || span_equal_nocase(name, SPAN("Cookie")))
        return;
    if (!need->name.ptr && name.ptr != need->placeholder.ptr)
        need->name = arena_copy(&supplied->arena, name);
    Offer *offer = find_offer(supplied, name);
    if (!offer)
        return;
    size_t turn = MIN(offer->taken, offer->values->len - 1);
    offer->taken++;
    need->value = fitted(supplied, use, g_array_index(offer->values, Span, turn));
}

static void note_use(const Use *use, void *context) {
    Supplied *supplied = context;
    if (!use->is_placeholder)
        return;
    if (g_hash_table_contains(supplied->issued, &use->text)) {
        Offer *offer = use_is_cookie(use) ? find_offer(supplied, use->value->name) : NULL;
        if (offer)
            offer->names_cookie = true;
        return;
    }
    Need *need = g_hash_table_lookup(supplied->needs, &use->text);
    if (!need) {
        need = arena_new(&supplied->arena, Need, 1);
        *need = (Need){.placeholder = arena_copy(&supplied->arena, use->text),
                       .index = supplied->index};
        g_hash_table_insert(supplied->needs, &need->placeholder, need);
        g_ptr_array_add(supplied->needs_in_order, need);
    }
    // A placeholder comes first by its record, and then with the value that names it.
    if (!use->value && use->field->part == PART_HEADER)
        return;
    try_name(supplied, need, use, need->placeholder);
    for (const Value *value = use->value; value; value = value->parent)
        try_name(supplied, need, use, value->name);
    if (use->record && use->value)
        try_name(supplied, need, use, use->record->at);
}

static void find_needs(Supplied *supplied, const Script *script) {
    for (size_t i = 0; i < script->count; i++) {
        Transaction *recorded = script->steps[i].recorded;
        supplied->index = script->steps[i].index;
        if (recorded->redaction_count)
            uses_of_request(recorded, note_use, supplied);
        for (size_t k = 0; k < recorded->redaction_count; k++) {
            Redaction *record = &recorded->redactions[k];
            if (span_starts_with(record->where, SPAN("response.")) &&
                !g_hash_table_contains(supplied->needs, &record->placeholder))
                g_hash_table_add(supplied->issued, &record->placeholder);
        }
    }
}

static void warn_of_gaps(Supplied *supplied, bool from_corpus) {
    g_autoptr(GHashTable) named = span_table_new(NULL, NULL);
    for (guint i = 0; i < supplied->needs_in_order->len; i++) {
        Need *need = supplied->needs_in_order->pdata[i];
        Span *name = need->name.ptr ? &need->name : &need->placeholder;
        if (!need->value.ptr && g_hash_table_add(named, name))
            terminal_warn(
                "transaction %" PRIu64 " needs a secret that no answer gives, so the "
                "placeholder %s is sent; give --secret %s=VALUE or set " SECRET_VARIABLE_PREFIX
                "%s",
                need->index, need->placeholder.ptr, name->ptr,
                secret_variable_suffix(&supplied->arena, *name).ptr);
    }
    for (guint i = 0; i < supplied->offers_in_order->len; i++) {
        const Offer *offer = supplied->offers_in_order->pdata[i];
        if (offer->from_flag && !offer->taken && !offer->names_cookie)
            terminal_warn("--secret %s is not used: %s", offer->name.ptr,
                          from_corpus ? "no request lacks a secret of that name"
                                      : "a capture holds its own secrets");
    }
}

static void teach(Supplied *supplied, Redactor *redactor) {
    for (guint i = 0; i < supplied->offers_in_order->len; i++) {
        const Offer *offer = supplied->offers_in_order->pdata[i];
        for (guint k = 0; k < offer->values->len; k++)
            redactor_add_secret(redactor, g_array_index(offer->values, Span, k));
    }
    for (guint i = 0; i < supplied->needs_in_order->len; i++) {
        Need *need = supplied->needs_in_order->pdata[i];
        if (need->value.len) {
            redactor_add_secret(redactor, need->value);
            g_hash_table_add(supplied->values, &need->value);
        }
    }
}

Supplied *supplied_new(const Script *script, char *const *flags, Redactor *redactor,
                       GError **error) {
    g_autoptr(Supplied) supplied = g_new(Supplied, 1);
    *supplied = (Supplied){.offers = span_table_new(g_free, NULL),
                           .offers_in_order = g_ptr_array_new_with_free_func(offer_clear),
                           .needs = span_table_new(NULL, NULL),
                           .needs_in_order = g_ptr_array_new(),
                           .issued = span_table_new(NULL, NULL),
                           .values = span_table_new(NULL, NULL)};
    if (!read_offers(supplied, flags, error))
        return NULL;
    find_needs(supplied, script);
    warn_of_gaps(supplied, script->from_corpus);
    teach(supplied, redactor);
    return g_steal_pointer(&supplied);
}

void supplied_free(Supplied *supplied) {
    g_hash_table_unref(supplied->offers);
    g_ptr_array_unref(supplied->offers_in_order);
    g_hash_table_unref(supplied->needs);
    g_ptr_array_unref(supplied->needs_in_order);
    g_hash_table_unref(supplied->issued);
    g_hash_table_unref(supplied->values);
    arena_clear(&supplied->arena);
    g_free(supplied);
}

Span supplied_for(const Supplied *supplied, Span placeholder) {
    const Need *need = g_hash_table_lookup(supplied->needs, &placeholder);
    return need ? need->value : SPAN_ABSENT;
}

Span supplied_by_name(const Supplied *supplied, Span name) {
    const Offer *offer = find_offer(supplied, name);
    return offer ? g_array_index(offer->values, Span, offer->values->len - 1) : SPAN_ABSENT;
}

GHashTable *supplied_values(const Supplied *supplied) {
    return supplied->values;
}
