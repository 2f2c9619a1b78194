// A --secret must be absent, whatever it is. The environment and secrets.env also hold redacted
// values that are no secret, such as a cookie's "dark-mode", so of those only the ones count that
// extract would have looked for everywhere.
#include "sanitise/audit/given_search.h"

#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "decode/values/randomness.h"
#include "sanitise/redact/credential.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/embedded.h"
#include "sanitise/redact/given.h"
#include "sanitise/redact/topic.h"
#include "sanitise/redact/variable.h"

typedef struct {
    const GivenSecret *given;
    Span value; // all of the given one, or the password of user:password
    Span first_place;
    uint64_t fields;
    uint64_t last_field;
} SoughtValue;

// What kind of name a variable has in the corpus.
enum {
    NAMES_SETTING = 1, // a cookie, or what describes a secret object
    NAMES_ANSWER = 2
};

struct GivenSearch {
    Audit *audit;
    Arena arena;
    Secrets *secrets;
    GHashTable *by_secret; // Secret to SoughtValue
    GPtrArray *list;
    GHashTable *names; // by variable
    bool has_short;
    uint64_t field; // counts them
    const Field *outermost;
    const char *path;
    uint64_t line;
    const char *where;
};

static void add_spelling(GivenSearch *search, SoughtValue *value, Span text) {
    secrets_add_searchable(search->secrets, text);
    Secret *secret = secrets_lookup(search->secrets, text);
    if (!g_hash_table_contains(search->by_secret, secret))
        g_hash_table_insert(search->by_secret, secret, value);
    search->has_short |= secret->is_short;
}

static void add_value(GivenSearch *search, const GivenSecret *given, Span text) {
    bool is_sought = given->from == GIVEN_BY_FLAG ? text.len > 0 : is_long_enough_to_echo(text);
    if (!is_sought || placeholder_find(text).ptr)
        return;
    SoughtValue *value = arena_new(&search->arena, SoughtValue, 1);
    *value = (SoughtValue){.given = given, .value = text};
    g_ptr_array_add(search->list, value);
    redactor_add_secret(search->audit->unshowable, text);
    add_spelling(search, value, text);
    // So little hex or base64 is not decoded.
    for (Recoding recoding = RECODING_HEX; text.len < SHORTEST_ECHO && recoding < RECODING_COUNT;
         recoding++) {
        GString *written = g_string_new(NULL);
        recoding_append(written, recoding, text);
        add_spelling(search, value, arena_adopt(&search->arena, written));
    }
}

GivenSearch *given_search_new(Audit *audit) {
    GivenSearch *search = g_new(GivenSearch, 1);
    *search = (GivenSearch){.audit = audit,
                            .secrets = secrets_new(),
                            .by_secret = g_hash_table_new(NULL, NULL),
                            .list = g_ptr_array_new(),
                            .names = span_table_new(g_free, NULL)};
    for (guint i = 0; i < audit->given->len; i++) {
        const GivenSecret *given = &g_array_index(audit->given, GivenSecret, i);
        add_value(search, given, given->value);
        size_t colon = span_find_byte(given->value, ':');
        if (colon != SPAN_NOT_FOUND &&
            span_find(given->variable, SPAN("AUTHORIZATION")) != SPAN_NOT_FOUND)
            add_value(search, given, span_from(given->value, colon + 1));
    }
    return search;
}

void given_search_free(GivenSearch *search) {
    secrets_free(search->secrets);
    g_hash_table_unref(search->by_secret);
    g_ptr_array_unref(search->list);
    g_hash_table_unref(search->names);
    arena_clear(&search->arena);
    g_free(search);
}

bool given_search_is_empty(const GivenSearch *search) {
    return !search->list->len;
}

bool given_search_would_observe(const GivenSearch *search, const Field *field) {
    if (!search->list->len)
        return false;
    g_auto(Layer) layer = field_open_layer(field);
    return holds_placeholder(layer.text);
}

void given_search_observe(GivenSearch *search, const Value *value) {
    if (!search->list->len || !is_placeholder(value->text))
        return;
    unsigned kinds = (value->kind == VALUE_COOKIE || value_describes(value) ? NAMES_SETTING : 0) |
                     (value->field->role != ROLE_REQUEST ? NAMES_ANSWER : 0);
    while (!value->name.len && value->parent)
        value = value->parent;
    g_auto(Arena) arena = {0};
    Span variable = secret_variable_suffix(&arena, value->name);
    kinds |= GPOINTER_TO_UINT(g_hash_table_lookup(search->names, &variable));
    g_hash_table_insert(search->names, span_dup(variable), GUINT_TO_POINTER(kinds));
}

static void note_echo(const Echo *echo, void *context) {
    GivenSearch *search = context;
    const Secret *secret = echo->secret;
    while (secret->twin_of && !g_hash_table_contains(search->by_secret, secret))
        secret = secret->twin_of;
    SoughtValue *value = g_hash_table_lookup(search->by_secret, secret);
    // Else it is a line of a longer one.
    for (guint i = 0; !value && i < search->list->len; i++) {
        SoughtValue *longer = search->list->pdata[i];
        Span start = span_slice(secret->value, 0, MIN(secret->value.len, SHORTEST_ECHO));
        if (span_find_byte(longer->value, '\n') != SPAN_NOT_FOUND &&
            span_find(longer->value, start) != SPAN_NOT_FOUND)
            value = longer;
    }
    if (!value || value->last_field == search->field)
        return;
    value->last_field = search->field;
    if (value->fields++)
        return;
    g_autoptr(GString) where = g_string_new(search->where);
    if (!search->where)
        field_append_where(where, search->outermost);
    value->first_place = arena_printf(
        &search->arena, "%s, line %" G_GUINT64_FORMAT ": the given secret '%s' stands in %s",
        search->path, search->line, value->given->name.ptr, where->str);
}

static bool takes_any(const Secret *secret G_GNUC_UNUSED, Span text, size_t at,
                      void *context G_GNUC_UNUSED) {
    return !span_ends_with(span_slice(text, 0, at), SPAN("__REDACTED_"));
}

static void search_text(GivenSearch *search, const Field *field, bool is_readable) {
    g_auto(Layer) layer = field_open_layer(field);
    echo_search(&(EchoSearch){search->secrets, search->has_short && is_readable ? takes_any : NULL,
                              note_echo, search},
                &layer);
}

static void search_embedded(const Embedded *embedded, void *search) {
    search_text(search, embedded->field, embedded->is_readable);
}

void given_search_field(GivenSearch *search, const Field *field, const char *path, uint64_t line,
                        const char *where) {
    if (!search->list->len)
        return;
    search->field++;
    search->outermost = field;
    search->path = path;
    search->line = line;
    search->where = where;
    search_text(search, field, true);
    embedded_search(field, (EmbeddedOptions){search->audit->rules->max_decompressed, true, false,
                                             search_embedded, search});
}

// A second value of one name is NAME_2.
static unsigned kinds_of(const GivenSearch *search, Span variable) {
    unsigned kinds = GPOINTER_TO_UINT(g_hash_table_lookup(search->names, &variable));
    while (variable.len && byte_in(variable.ptr[variable.len - 1], "0123456789"))
        variable.len--;
    variable.len -= span_ends_with(variable, SPAN("_"));
    return kinds | GPOINTER_TO_UINT(g_hash_table_lookup(search->names, &variable));
}

static bool is_secret(const GivenSearch *search, const SoughtValue *value) {
    Span text = value->value;
    if (value->given->from == GIVEN_BY_FLAG ||
        (looks_random(text) && !looks_like_version_or_date(text)))
        return true;
    unsigned kinds = kinds_of(search, value->given->variable);
    if (kinds & NAMES_SETTING ||
        span_find(value->given->variable, SPAN("REDACTED")) != SPAN_NOT_FOUND)
        return false;
    bool is_plain =
        looks_like_words(text) || span_is_digits(text) || looks_like_version_or_date(text);
    return !is_plain || (names_password(value->given->name) && !(kinds & NAMES_ANSWER));
}

void given_search_report(const GivenSearch *search) {
    Audit *audit = search->audit;
    size_t absent = 0;
    for (guint i = 0; i < search->list->len; i++) {
        const SoughtValue *value = search->list->pdata[i];
        absent += !value->fields && value->given->from == GIVEN_BY_FLAG &&
                  value->value.len == value->given->value.len;
        if (!value->fields || !is_secret(search, value))
            continue;
        uint64_t more = value->fields - 1;
        g_autofree char *others =
            g_strdup_printf(" (and in %" G_GUINT64_FORMAT " later field%s)", more, plural(more));
        audit_finding(audit, "%s%s", value->first_place.ptr, more ? others : "");
        audit_say(audit,
                  "    fix: name its header, key or parameter under [redact] in %s, and run 'ofcap "
                  "extract' again",
                  audit->rules->path);
    }
    if (absent)
        audit_say(audit, "%zu value%s given with --secret %s absent.", absent, plural(absent),
                  absent == 1 ? "is" : "are");
}
