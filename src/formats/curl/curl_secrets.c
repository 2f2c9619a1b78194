#include "formats/curl/curl_secrets.h"

#include "formats/curl/shell.h"

#include "model/flow/recording.h"
#include "sanitise/redact/variable.h"

#define ABOUT_SECRETS                                                                              \
    "# Secrets come from the environment. Where one is not set, its placeholder is sent.\n"

enum {
    NAME_MAX_LENGTH = 64
};

typedef struct {
    Span placeholder;
    Span stem; // the variable's name, before it is made unique
    int stem_rank;
    Span first_stem; // by the first name that it is sent under
    bool is_number;
    bool is_basic;
    bool is_inserted;
    Span variable;
    Span scope;   // as source_scope gives it
    Span made_up; // its value, if that is nobody's secret
} CurlSecret;

struct CurlSecrets {
    Arena arena;
    GHashTable *by_placeholder;
    GPtrArray *in_order;
    GHashTable *issued; // placeholders that an answer had before any request
    bool needs_escaping;
};

static const char check_function[] =
    "\n" ABOUT_SECRETS
    "unset_secret() { printf '%s is not set\\n' \"$1\" >&2; printf %s \"$2\"; }\n";

// `query` and `segment` escape only what would break such a place; `percent` is the full encoding.
static const char escape_function[] =
    "\n"
    "# Writes a secret as its place in the request needs it.\n"
    "escape() {\n"
    "  od -An -v -tu1 | LC_ALL=C awk -v as=\"$1\" '{\n"
    "    for (i = 1; i <= NF; i++) {\n"
    "      n = $i + 0; c = sprintf(\"%c\", n)\n"
    "      if (as == \"json\") {\n"
    "        if (n < 32) c = sprintf(\"\\\\u%04x\", n); else if (n == 34 || n == 92) c = \"\\\\\" "
    "c\n"
    "      } else if (as == \"html\") {\n"
    "        if (n == 38) c = \"&amp;\"; else if (n == 60) c = \"&lt;\"; else if (n == 62) c = "
    "\"&gt;\"\n"
    "        else if (n == 34) c = \"&quot;\"; else if (n == 39) c = \"&#39;\"\n"
    "      } else if (as == \"form\" && n == 32) c = \"+\"\n"
    "      else if (n <= 32 || n > 126) c = sprintf(\"%%%02X\", n)\n"
    "      else if (as == \"query\" ? c ~ /[%&#+]/ : as == \"segment\" ? c ~ /[%;#?]/ : c !~ "
    "/[A-Za-z0-9._~-]/)\n"
    "        c = sprintf(\"%%%02X\", n)\n"
    "      printf \"%s\", c\n"
    "    }\n"
    "  }'\n"
    "}\n";

CurlSecrets *curl_secrets_new(void) {
    CurlSecrets *secrets = g_new0(CurlSecrets, 1);
    secrets->by_placeholder = span_table_new(NULL, NULL);
    secrets->in_order = g_ptr_array_new();
    secrets->issued = span_table_new(g_free, NULL);
    return secrets;
}

void curl_secrets_free(CurlSecrets *secrets) {
    g_hash_table_unref(secrets->by_placeholder);
    g_ptr_array_unref(secrets->in_order);
    g_hash_table_unref(secrets->issued);
    arena_clear(&secrets->arena);
    g_free(secrets);
}

static Span variable_stem(Arena *arena, Span scope, Span name) {
    name = name.len ? span_slice(name, 0, MIN(name.len, NAME_MAX_LENGTH)) : SPAN("VALUE");
    Span suffix = secret_variable_within(arena, scope, secret_variable_suffix(arena, name));
    return arena_printf(arena, SECRET_VARIABLE_PREFIX "%s", suffix.ptr);
}

// A secret is best known by a name that a rule calls secret. Any cookie is redacted, whatever its
// name.
static int name_rank(const Redaction *record) {
    return span_equal(record->rule, SPAN("echo"))     ? 1
           : span_equal(record->rule, SPAN("cookie")) ? 2
                                                      : 3;
}

static void learn_place(CurlSecrets *secrets, Span scope, const SecretPlace *place) {
    const Redaction *record = place->record;
    CurlSecret *secret = g_hash_table_lookup(secrets->by_placeholder, &record->placeholder);
    if (!secret) {
        secret = arena_new(&secrets->arena, CurlSecret, 1);
        secret->placeholder = arena_copy(&secrets->arena, record->placeholder);
        secret->scope = arena_copy(&secrets->arena, scope);
        g_hash_table_insert(secrets->by_placeholder, &secret->placeholder, secret);
        g_ptr_array_add(secrets->in_order, secret);
    }
    if (name_rank(record) > secret->stem_rank) {
        secret->stem =
            variable_stem(&secrets->arena, scope, place->name.len ? place->name : record->at);
        secret->stem_rank = name_rank(record);
        secret->first_stem = secret->first_stem.ptr ? secret->first_stem : secret->stem;
    }
    secret->is_number |= span_equal(record->spelling, SPAN("json-number")) ||
                         recoding_is_numeric(recoding_named(record->spelling));
    secret->is_basic |= place->is_basic;
    secrets->needs_escaping |= place->escapings.count > 0;
}

void curl_secrets_learn(CurlSecrets *secrets, Transaction *transaction, Span scope) {
    g_autoptr(GArray) places = secret_places_find(transaction);
    for (guint i = 0; i < places->len; i++)
        learn_place(secrets, scope, &g_array_index(places, SecretPlace, i));
}

// `uses` counts the times that each name was wanted. Later values of a name get _2, _3 and so on.
static Span unique_name(Arena *arena, GHashTable *uses, Span stem) {
    size_t *count = g_hash_table_lookup(uses, &stem);
    Span name = stem;
    while (g_hash_table_contains(uses, &name))
        name = arena_printf(arena, "%s_%zu", stem.ptr, ++*count);
    size_t *first_use = g_new(size_t, 1);
    *first_use = 1;
    g_hash_table_insert(uses, span_dup(name), first_use);
    return name;
}

// secrets.env names a secret by its first place, and holds Basic credentials as they are typed.
// `alias` is that name, or absent.
static void declare_secret(GString *out, const CurlSecret *secret, Span alias, const char *base64) {
    const char *name = secret->variable.ptr;
    if (secret->made_up.len && shell_fits_word(secret->made_up)) {
        g_string_append_printf(out, "%s=", name);
        shell_append_quoted(out, secret->made_up);
        g_string_append_c(out, '\n');
        return;
    }
    if (alias.ptr)
        g_string_append_printf(out, ": \"${%s:=${%s-}}\"\n", name, alias.ptr);
    // Without its recording's name, a variable serves in all of them.
    g_auto(Arena) arena = {0};
    size_t scope_len = secret_variable_within(&arena, secret->scope, SPAN("")).len;
    if (scope_len)
        g_string_append_printf(out, ": \"${%s:=${" SECRET_VARIABLE_PREFIX "%s-}}\"\n", name,
                               name + strlen(SECRET_VARIABLE_PREFIX) + scope_len);
    // A CI system gives an empty variable for a secret that is not set.
    g_string_append_printf(out, ": \"${%s:=$(unset_secret %s %s)}\"\n", name, name,
                           secret->is_number ? "0" : secret->placeholder.ptr);
    if (secret->is_basic)
        g_string_append_printf(out, "case $%s in *:*) %s=$(printf %%s \"$%s\" | %s) ;; esac\n",
                               name, name, name, base64);
}

void curl_secrets_declare(CurlSecrets *secrets, GString *out) {
    if (secrets->in_order->len)
        g_string_append(out, check_function);
    g_autoptr(GHashTable) names = span_table_new(g_free, g_free);
    g_autoptr(GHashTable) aliases = span_table_new(g_free, g_free);
    for (guint i = 0; i < secrets->in_order->len; i++) {
        CurlSecret *secret = secrets->in_order->pdata[i];
        secret->variable = unique_name(&secrets->arena, names, secret->stem);
    }
    for (guint i = 0; i < secrets->in_order->len; i++) {
        const CurlSecret *secret = secrets->in_order->pdata[i];
        Span alias = unique_name(&secrets->arena, aliases, secret->first_stem);
        declare_secret(out, secret, g_hash_table_contains(names, &alias) ? SPAN_ABSENT : alias,
                       "base64 | tr -d '\\n'");
    }
    if (secrets->needs_escaping)
        g_string_append(out, escape_function);
}

void curl_secrets_note_answer(CurlSecrets *secrets, const Transaction *transaction) {
    for (size_t i = 0; i < transaction->redaction_count; i++) {
        Span placeholder = transaction->redactions[i].placeholder;
        if (!g_hash_table_contains(secrets->by_placeholder, &placeholder))
            g_hash_table_add(secrets->issued, span_dup(placeholder));
    }
}

// A secret that no recording has must not get the name of one that does: a wrong password would
// then be sent as the right one.
static void name_as_recorded(CurlSecrets *secrets, CurlSecret *secret, GHashTable *names,
                             GHashTable *recorded_secrets) {
    const RecordedSecret *recorded = g_hash_table_lookup(recorded_secrets, &secret->placeholder);
    Arena *arena = &secrets->arena;
    if (recorded && recorded->variable.len) {
        secret->scope = recorded->scope;
        secret->variable = arena_printf(arena, SECRET_VARIABLE_PREFIX "%s", recorded->variable.ptr);
    } else {
        secret->made_up = recorded ? recorded->value : SPAN_ABSENT;
        const char *name = secret->first_stem.ptr + strlen(SECRET_VARIABLE_PREFIX);
        secret->variable = unique_name(
            arena, names, arena_printf(arena, SECRET_VARIABLE_PREFIX "MADE_UP_%s", name));
    }
}

void curl_secrets_name_as_file(CurlSecrets *secrets, GHashTable *recorded_secrets) {
    g_autoptr(GHashTable) names = span_table_new(g_free, g_free);
    for (int is_issued = 0; is_issued < 2; is_issued++) {
        for (guint i = 0; i < secrets->in_order->len; i++) {
            CurlSecret *secret = secrets->in_order->pdata[i];
            if (g_hash_table_contains(secrets->issued, &secret->placeholder) != is_issued)
                continue;
            if (recorded_secrets)
                name_as_recorded(secrets, secret, names, recorded_secrets);
            else
                secret->variable = unique_name(&secrets->arena, names, secret->first_stem);
        }
    }
}

void curl_secrets_declare_inserted(const CurlSecrets *secrets, GString *out) {
    const char *comment = "\n" ABOUT_SECRETS;
    for (guint i = 0; i < secrets->in_order->len; i++) {
        const CurlSecret *secret = secrets->in_order->pdata[i];
        if (!secret->is_inserted)
            continue;
        declare_secret(g_string_append(out, comment), secret, SPAN_ABSENT, "escape base64");
        comment = "";
    }
}

Insertion curl_secrets_insertion(CurlSecrets *secrets, const SecretPlace *place, Arena *arena) {
    const Redaction *record = place->record;
    CurlSecret *secret = g_hash_table_lookup(secrets->by_placeholder, &record->placeholder);
    if (secret)
        secret->is_inserted = true;
    GString *filters = g_string_new(NULL);
    for (size_t i = 0; i < place->escapings.count; i++)
        g_string_append_printf(filters, " | %s",
                               secret_filter(place->escapings.kinds[i], record->spelling));
    return (Insertion){place->field, record->offset, record->length,
                       secret ? secret->variable : SPAN(SECRET_VARIABLE_PREFIX "VALUE"),
                       arena_adopt(arena, filters)};
}
