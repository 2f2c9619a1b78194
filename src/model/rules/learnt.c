#include "model/rules/learnt.h"

#include "core/base/text_file.h"

#define HEADING "; Learnt by 'ofcap replay --learn': what the reference does not repeat."

// The characters that would end the section's name, or begin a comment, become wildcards.
void rule_append_section(GString *out, Span endpoint) {
    g_string_append(out, endpoint.len ? "[compare " : "[compare");
    for (size_t i = 0; i < endpoint.len; i++) {
        char byte = endpoint.ptr[i];
        g_string_append_c(out, byte_in(byte, "]\\") || !g_ascii_isprint(byte) ? '*' : byte);
    }
    g_string_append_c(out, ']');
}

static void append_rules(GString *out, const LearntRule *learnt, size_t count) {
    const char *newline = strstr(out->str, "\r\n") ? "\r\n" : "\n";
    if (out->len && !byte_in(out->str[out->len - 1], "\r\n"))
        g_string_append(out, newline);
    if (!strstr(out->str, HEADING))
        g_string_append_printf(out, "%s" HEADING "%s", out->len ? newline : "", newline);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || !span_equal(learnt[i].endpoint, learnt[i - 1].endpoint)) {
            rule_append_section(g_string_append(out, newline), learnt[i].endpoint);
            g_string_append(out, newline);
        }
        g_string_append_printf(out, "%s = ", rule_kind_name(learnt[i].kind));
        span_append(out, learnt[i].item);
        g_string_append(out, newline);
    }
}

bool learnt_rules_save(const Rules *rules, const LearntRule *learnt, size_t count, GError **error) {
    if (!count)
        return true;
    // Read afresh: a replay can take long enough for someone to edit the file meanwhile.
    g_autofree char *old = NULL;
    gsize len = 0;
    if (g_file_test(rules->path, G_FILE_TEST_EXISTS) &&
        !g_file_get_contents(rules->path, &old, &len, error))
        return false;
    Span before = {old ?: "", len};
    g_autoptr(GString) text = text_file_decode(rules->path, before, error);
    if (!text)
        return false;
    append_rules(text, learnt, count);
    return text_file_write(rules->path, before, span_of_buffer(text), error);
}
