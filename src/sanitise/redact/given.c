// secrets.env is a shell's list of assignments, without expansions. Like a .env file, it may also
// have spaces around the = and inside a bare value.
#include "sanitise/redact/given.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/text_file.h"
#include "sanitise/redact/variable.h"

typedef struct {
    Arena *arena;
    GArray *secrets;
} GivenList;

static void add(const GivenList *list, Span name, Span value, GivenFrom from) {
    GivenSecret secret = {arena_copy(list->arena, name), secret_variable_suffix(list->arena, name),
                          arena_copy(list->arena, value), from};
    g_array_append_val(list->secrets, secret);
}

// What follows OFCAP_SECRET_; empty for any other variable.
static Span suffix_of(Span variable) {
    Span prefix = SPAN(SECRET_VARIABLE_PREFIX);
    return span_starts_with(variable, prefix) ? span_from(variable, prefix.len) : SPAN("");
}

static bool read_flags(const GivenList *list, char *const *flags, GError **error) {
    for (; flags && *flags; flags++) {
        Span value = span_of_string(*flags);
        Span name;
        span_split(&value, '=', &name);
        // The message must not quote the flag, which may be the secret alone.
        if (!name.len || !value.ptr)
            return fail_with(error, "--secret takes NAME=VALUE, as in --secret password=hunter2");
        add(list, name, value, GIVEN_BY_FLAG);
    }
    return true;
}

static void read_environment(const GivenList *list) {
    g_auto(GStrv) environment = g_get_environ();
    for (char **entry = environment; *entry; entry++) {
        Span value = span_of_string(*entry);
        Span variable;
        span_split(&value, '=', &variable);
        // A CI system gives an empty variable for a secret that is not set.
        if (suffix_of(variable).len && value.len)
            add(list, suffix_of(variable), value, GIVEN_BY_ENVIRONMENT);
    }
}

// Appends what the quote at `*at` encloses. False if it is never closed.
static bool take_quoted(Span text, size_t *at, GString *value) {
    char quote = text.ptr[(*at)++];
    for (; *at < text.len && text.ptr[*at] != quote; (*at)++) {
        char next = span_at(text, *at + 1);
        if ((text.ptr[*at] == '\r' && next == '\n') ||
            (text.ptr[*at] == '\\' && quote == '"' && byte_in(next, "\"\\$`")))
            (*at)++;
        g_string_append_c(value, text.ptr[*at]);
    }
    return (*at)++ < text.len;
}

// Reads up to the line's end, or to a comment.
static bool take_value(Span text, size_t *at, GString *value) {
    while (*at < text.len && !byte_in(text.ptr[*at], "\r\n")) {
        size_t word = span_skip(text, *at, " \t");
        if (word > *at && (word == text.len || byte_in(text.ptr[word], "#\r\n")))
            break;
        if (value->len)
            span_append(value, span_slice(text, *at, word));
        *at = word;
        if (!byte_in(text.ptr[word], "'\"")) {
            *at += text.ptr[word] == '\\' && (unsigned char)span_at(text, word + 1) >= ' ';
            g_string_append_c(value, text.ptr[(*at)++]);
        } else if (!take_quoted(text, at, value)) {
            return false;
        }
    }
    return true;
}

// Returns what is wrong with the assignment at `*at`, or NULL.
static const char *take_assignment(const GivenList *list, Span text, size_t *at) {
    size_t end = span_skip_alnum(text, *at, "_-.");
    if (span_equal(span_slice(text, *at, end), SPAN("export"))) {
        *at = span_skip(text, end, " \t");
        end = span_skip_alnum(text, *at, "_-.");
    }
    Span name = suffix_of(span_slice(text, *at, end));
    size_t equals = span_skip(text, end, " \t");
    if (!name.len || span_at(text, equals) != '=')
        return "expected " SECRET_VARIABLE_PREFIX "NAME=VALUE";
    *at = equals + 1;
    g_autoptr(GString) value = g_string_new(NULL);
    if (!take_value(text, at, value))
        return "a quote is never closed; write a lone ' as \\'";
    if (*at > equals + 1)
        add(list, name, span_of_buffer(value), GIVEN_BY_FILE);
    return NULL;
}

static bool read_assignments(const GivenList *list, Span text, const char *path, GError **error) {
    for (size_t at = 0; (at = span_skip(text, at, " \t\r\n")) < text.len;) {
        size_t start = at;
        const char *fault = text.ptr[at] == '#' ? NULL : take_assignment(list, text, &at);
        if (fault) {
            size_t number = 0;
            Span before = span_slice(text, 0, start);
            for (Span line; span_split(&before, '\n', &line);)
                number++;
            return fail_with(error, "%s, line %zu: %s", path, number, fault);
        }
        at = span_until(text, at, "\r\n");
    }
    return true;
}

static bool read_file(const GivenList *list, const char *dir, GError **error) {
    g_autofree char *path = layout_secrets(dir);
    g_auto(Arena) arena = {0};
    Span bytes;
    if (!text_file_read(&arena, path, &bytes, error)) {
        g_prefix_error(error, "cannot read the secrets: ");
        return false;
    }
    g_autoptr(GString) text = text_file_decode(path, bytes, error);
    return text && read_assignments(list, span_of_buffer(text), path, error);
}

GArray *given_secrets_read(Arena *arena, const char *dir, char *const *flags, GError **error) {
    g_autoptr(GArray) secrets = g_array_new(FALSE, FALSE, sizeof(GivenSecret));
    GivenList list = {arena, secrets};
    if (!read_flags(&list, flags, error))
        return NULL;
    read_environment(&list);
    return read_file(&list, dir, error) ? g_steal_pointer(&secrets) : NULL;
}

void given_secret_append_line(GString *out, Span variable, Span value) {
    span_append(g_string_append(out, SECRET_VARIABLE_PREFIX), variable);
    if (value.len && span_skip_alnum(value, 0, "_-+=.,:/@%") == value.len) {
        span_append(g_string_append_c(out, '='), value);
        g_string_append_c(out, '\n');
        return;
    }
    g_string_append(out, "='");
    for (size_t i = 0; i < value.len; i++) {
        if (value.ptr[i] == '\'')
            g_string_append(out, "'\\'");
        g_string_append_c(out, value.ptr[i]);
        // CRLF is read as LF, since an editor may have changed the line ends; so quotes part them.
        if (value.ptr[i] == '\r')
            g_string_append(out, "''");
    }
    g_string_append(out, "'\n");
}
