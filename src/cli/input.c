#include "cli/input.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "wire/capture/catalog.h"

char *input_resolve(const Invocation *invocation, const char *named) {
    if (g_file_test(named, G_FILE_TEST_EXISTS) && !g_file_test(named, G_FILE_TEST_IS_DIR))
        return g_strdup(named);
    g_autofree char *raw = layout_raw(invocation->dir);
    const char *suffix =
        g_str_has_suffix(named, LAYOUT_CAPTURE_SUFFIX) ? "" : LAYOUT_CAPTURE_SUFFIX;
    g_autofree char *path = g_strconcat(raw, "/", named, suffix, NULL);
    char *part = capture_any_part(path);
    return part ? part : g_strdup(named);
}

char *input_corpus(const Invocation *invocation, GError **error) {
    g_autofree char *path = layout_corpus(invocation->dir);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    (void)fail_with(error, "there is no corpus at %s; run 'ofcap extract' first", path);
    return NULL;
}

bool input_open(Input *input, const Invocation *invocation, const char *named, SourceMode mode,
                GError **error) {
    *input =
        (Input){.path = named ? input_resolve(invocation, named) : input_corpus(invocation, error)};
    if (!input->path)
        return false;
    input->rules = rules_load(invocation->dir, invocation->rules, error);
    if (input->rules)
        input->source = source_open(input->path, input->rules, mode, error);
    return input->source != NULL;
}

void input_clear(Input *input) {
    g_clear_pointer(&input->source, source_free);
    g_clear_pointer(&input->rules, rules_free);
    g_clear_pointer(&input->path, g_free);
}
