#include "sanitise/redact/password_fields.h"

#include "model/endpoint/endpoint.h"

enum {
    MAX_NAMES = 64 // at one path
};

// How a request is known to come from a form.
typedef enum {
    BY_BODY_AT_ACTION,
    BY_QUERY_AT_ACTION,
    BY_REFERER, // a script may send the form anywhere
    FORM_LINKS
} FormLink;

struct PasswordFields {
    GHashTable *names[FORM_LINKS]; // a path, to a GPtrArray of Span *
    GString *action;               // of the latest form
    bool gets;
};

PasswordFields *password_fields_new(void) {
    PasswordFields *fields = g_new0(PasswordFields, 1);
    for (FormLink link = 0; link < FORM_LINKS; link++)
        fields->names[link] = span_table_new(g_free, (GDestroyNotify)g_ptr_array_unref);
    fields->action = g_string_new(NULL);
    return fields;
}

void password_fields_free(PasswordFields *fields) {
    for (FormLink link = 0; link < FORM_LINKS; link++)
        g_hash_table_unref(fields->names[link]);
    g_string_free(fields->action, TRUE);
    g_free(fields);
}

void password_fields_leave_form(PasswordFields *fields) {
    fields->action->len = 0;
    fields->action->str[0] = '\0';
    fields->gets = false;
}

void password_fields_note_form(PasswordFields *fields, const Value *form) {
    password_fields_leave_form(fields);
    Span action = span_trim(element_attribute(form, "action"));
    if (action.len)
        unescape_append(fields->action, ESCAPING_HTML, action);
    fields->gets = !span_equal_nocase(element_attribute(form, "method"), SPAN("post"));
}

bool password_fields_is_in_form(const PasswordFields *fields) {
    return fields->action->len || fields->gets;
}

bool is_password_input(const Value *element) {
    Span autocomplete = element_attribute(element, "autocomplete");
    return span_equal_nocase(element_attribute(element, "type"), SPAN("password")) ||
           span_ends_with_nocase(autocomplete, SPAN("-password")) ||
           span_equal_nocase(autocomplete, SPAN("one-time-code"));
}

// The path of `reference` as a link on the page at `page`, for g_free; NULL if it is no URL.
static char *resolve_path(Span page, Span reference) {
    const GUriFlags flags = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED;
    g_auto(Arena) arena = {0};
    Span address = arena_printf(&arena, "http://host%s", arena_copy(&arena, page).ptr);
    g_autoptr(GUri) base = g_uri_parse(address.ptr, flags, NULL);
    g_autoptr(GUri) uri =
        base ? g_uri_parse_relative(base, arena_copy(&arena, reference).ptr, flags, NULL) : NULL;
    return uri ? g_strdup(*g_uri_get_path(uri) ? g_uri_get_path(uri) : "/") : NULL;
}

// Both sides of a look-up go through resolve_path, which respells some escapes.
static void add_name(GHashTable *table, Span page, Span reference, Span name) {
    g_autofree char *resolved = resolve_path(page, reference);
    Span path = span_of_string(resolved);
    GPtrArray *names = g_hash_table_lookup(table, &path);
    if (!resolved)
        return;
    if (!names) {
        names = g_ptr_array_new_with_free_func(g_free);
        g_hash_table_insert(table, span_dup(path), names);
    }
    for (guint i = 0; i < names->len; i++) {
        if (span_equal(*(const Span *)names->pdata[i], name))
            return;
    }
    if (names->len < MAX_NAMES)
        g_ptr_array_add(names, span_dup(name));
}

void password_fields_note_input(PasswordFields *fields, const Message *request,
                                const Value *input) {
    g_auto(Arena) arena = {0};
    Span raw = element_attribute(input, "name");
    raw = raw.len ? raw : element_attribute(input, "id");
    Span page = endpoint_path(request);
    if (!raw.len || !page.len)
        return;
    Span name = unescape(&arena, ESCAPING_HTML, raw);
    Span action = span_of_buffer(fields->action);
    add_name(fields->names[BY_BODY_AT_ACTION], page, action, name);
    add_name(fields->names[BY_REFERER], page, SPAN(""), name);
    if (fields->gets)
        add_name(fields->names[BY_QUERY_AT_ACTION], page, action, name);
}

bool password_fields_is_empty(const PasswordFields *fields) {
    return g_hash_table_size(fields->names[BY_REFERER]) == 0;
}

static void add_names_at(GHashTable *table, Span page, Span reference, GPtrArray *names) {
    bool possible = page.len && reference.ptr && g_hash_table_size(table);
    g_autofree char *resolved = possible ? resolve_path(page, reference) : NULL;
    Span path = span_of_string(resolved);
    GPtrArray *found = resolved ? g_hash_table_lookup(table, &path) : NULL;
    if (found)
        g_ptr_array_extend(names, found, NULL, NULL);
}

void password_fields_of(const PasswordFields *fields, const Field *field, GPtrArray *names) {
    Span path = endpoint_path(field->message);
    bool body = field->part == PART_BODY;
    add_names_at(fields->names[body ? BY_BODY_AT_ACTION : BY_QUERY_AT_ACTION], path, SPAN(""),
                 names);
    if (body)
        add_names_at(fields->names[BY_REFERER], path,
                     headers_find(&field->message->headers, SPAN("Referer")), names);
}
