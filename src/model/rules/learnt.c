#include "model/rules/learnt.h"

#include "core/base/folder_lock.h"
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

// Another run may have learnt the same meanwhile.
static bool has_lines(Span text, Span section, Span rule) {
    bool is_in_section = false;
    for (Span line; span_split(&text, '\n', &line);) {
        line = span_trim(line);
        if (span_at(line, 0) == '[')
            is_in_section = span_equal(line, section);
        else if (is_in_section && span_equal(line, rule))
            return true;
    }
    return false;
}

static void append_rules(GString *out, const LearntRule *learnt, size_t count) {
    const char *newline = strstr(out->str, "\r\n") ? "\r\n" : "\n";
    if (out->len && !byte_in(out->str[out->len - 1], "\r\n"))
        g_string_append(out, newline);
    if (!strstr(out->str, HEADING))
        g_string_append_printf(out, "%s" HEADING "%s", out->len ? newline : "", newline);
    size_t old_len = out->len;
    const LearntRule *previous = NULL;
    for (const LearntRule *one = learnt; one < learnt + count; one++) {
        g_autoptr(GString) section = g_string_new(NULL);
        g_autoptr(GString) rule = g_string_new(rule_kind_name(one->kind));
        rule_append_section(section, one->endpoint);
        span_append(g_string_append(rule, " = "), one->item);
        if (has_lines((Span){out->str, old_len}, span_of_buffer(section), span_of_buffer(rule)))
            continue;
        if (!previous || !span_equal(one->endpoint, previous->endpoint))
            g_string_append_printf(out, "%s%s%s", newline, section->str, newline);
        span_append(out, span_of_buffer(rule));
        g_string_append(out, newline);
        previous = one;
    }
}

bool learnt_rules_save(const Rules *rules, const LearntRule *learnt, size_t count, GError **error) {
    if (!count)
        return true;
    // Read afresh: a replay can take long enough for someone to edit the file meanwhile.
    g_auto(FolderLock) lock = folder_lock_for(rules->path);
    g_auto(Arena) arena = {0};
    Span before;
    if (!text_file_read(&arena, rules->path, &before, error))
        return false;
    g_autoptr(GString) text = text_file_decode(rules->path, before, error);
    if (!text)
        return false;
    append_rules(text, learnt, count);
    return text_file_write(rules->path, before, span_of_buffer(text), error);
}
