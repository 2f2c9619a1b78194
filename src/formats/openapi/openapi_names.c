#include "formats/openapi/openapi_names.h"

Identifiers *identifiers_new(void) {
    return span_table_new(g_free, NULL);
}

static const char *numbered(Identifiers *taken, Span wanted) {
    void *last_number = NULL;
    g_autoptr(GString) name = g_string_new_len(wanted.ptr, (gssize)wanted.len);
    if (g_hash_table_lookup_extended(taken, &wanted, NULL, &last_number)) {
        // Nothing else is given a name with an underscore, so the next number is free.
        size_t number = GPOINTER_TO_SIZE(last_number) + 1;
        g_hash_table_insert(taken, span_dup(wanted), GSIZE_TO_POINTER(number));
        g_string_append_printf(name, "_%zu", number);
    }
    Span *key = span_dup(span_of_buffer(name));
    g_hash_table_insert(taken, key, GSIZE_TO_POINTER(1));
    return key->ptr;
}

const char *identifier_from(Identifiers *taken, Span text) {
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < text.len; i++) {
        char before = i ? text.ptr[i - 1] : ' ';
        if (text.ptr[i] == '{')
            g_string_append(name, "By");
        if (!g_ascii_isalnum(text.ptr[i]))
            continue;
        bool capital = name->len && (!g_ascii_isalnum(before) ||
                                     (g_ascii_isupper(text.ptr[i]) && g_ascii_islower(before)));
        g_string_append_c(name, (capital ? g_ascii_toupper : g_ascii_tolower)(text.ptr[i]));
    }
    if (!g_ascii_isalpha(name->str[0]))
        g_string_prepend_c(name, 'n');
    return numbered(taken, span_of_buffer(name));
}
