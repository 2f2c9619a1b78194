#include "sanitise/audit/nameless_places.h"

#include "core/base/terminal.h"
#include "sanitise/redact/nameless.h"

enum {
    METHODS_SHOWN = 20,
    FIELDS_SHOWN = 12
};

struct NamelessPlaces {
    Finder *finder;
    GTree *by_path; // a GPtrArray of pointers for each
};

static int by_name(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return strcmp(a, b);
}

static void free_pointers(void *pointers) {
    g_ptr_array_unref(pointers);
}

NamelessPlaces *nameless_places_new(Finder *finder) {
    NamelessPlaces *places = g_new(NamelessPlaces, 1);
    *places = (NamelessPlaces){finder, g_tree_new_full(by_name, NULL, g_free, free_pointers)};
    return places;
}

void nameless_places_free(NamelessPlaces *places) {
    g_tree_unref(places->by_path);
    g_free(places);
}

void nameless_places_observe(NamelessPlaces *places, const Value *value) {
    if (!value->protobuf || value->field->role != ROLE_REQUEST ||
        !could_be_nameless_password(value->protobuf) || finder_keeps(places->finder, value))
        return;
    Span call = message_call(value->field->message);
    g_autofree char *path = g_strndup(call.ptr ?: "", call.len);
    GPtrArray *pointers = g_tree_lookup(places->by_path, path);
    if (!pointers)
        g_tree_insert(places->by_path, g_steal_pointer(&path),
                      pointers = g_ptr_array_new_with_free_func(g_free));
    g_autoptr(GString) pointer = g_string_new(NULL);
    value_append_numbers(pointer, value);
    if (pointers->len <= FIELDS_SHOWN &&
        !g_ptr_array_find_with_equal_func(pointers, pointer->str, g_str_equal, NULL))
        g_ptr_array_add(pointers, g_strdup(pointer->str));
}

static void report_method(Audit *audit, const char *path, const GPtrArray *pointers) {
    g_autoptr(GString) line = g_string_new(NULL);
    audit_append_masked(audit, line, span_of_string(path));
    for (guint i = 0; i < pointers->len; i++)
        g_string_append_printf(line, "%s%s", i ? ", " : ": ",
                               i < FIELDS_SHOWN ? (const char *)pointers->pdata[i] : "...");
    audit_say(audit, "    %s", line->str);
}

void nameless_places_report(const NamelessPlaces *places, Audit *audit) {
    size_t count = (size_t)g_tree_nnodes(places->by_path);
    if (!count)
        return;
    audit_say(audit,
              "%s: advice: requests hold text in fields that have no name, where a password cannot "
              "be told from other words:",
              audit->corpus_path);
    size_t shown = 0;
    for (GTreeNode *node = g_tree_node_first(places->by_path);
         node && (audit->strict || shown < METHODS_SHOWN); node = g_tree_node_next(node), shown++)
        report_method(audit, g_tree_node_key(node), g_tree_node_value(node));
    if (shown < count)
        audit_say(audit, "    and %zu more method%s; --strict lists them all", count - shown,
                  plural(count - shown));
    audit_say(audit, "    to name them: descriptors = FILE under [grpc]");
    audit_say(audit, "    or, for one: keys = /N or keep = /N under [redact POST /Service/Method]");
}
