#include "cli/input.h"

#include "core/base/error.h"
#include "core/base/layout.h"
#include "sanitise/corpus/files.h"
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

// A clone has no captures, but a recording of a split corpus has its file.
static char *resolve_source(const Invocation *invocation, const char *named) {
    g_autofree char *path = input_resolve(invocation, named);
    g_autofree char *own_file = layout_split_corpus(invocation->dir, named);
    bool is_found = g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
    return g_strdup(!is_found && g_file_test(own_file, G_FILE_TEST_IS_REGULAR) ? own_file : path);
}

char *input_corpus(const Invocation *invocation, const Rules *rules, GError **error) {
    g_autofree char *path = corpus_locate(invocation->dir, rules->split);
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&path);
    g_autofree char *folder = layout_sanitized(invocation->dir);
    (void)fail_with(error, "there is no corpus at %s; run 'ofcap extract' first",
                    rules->split ? folder : path);
    return NULL;
}

// A word that is no file was likely meant for a capture's name.
static bool names_something(const char *dir, const char *path, GError **error) {
    if (strpbrk(path, "/.") || g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GPtrArray) captures = capture_list(dir, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; captures && i < captures->len; i++)
        g_ptr_array_add(names, capture_name(captures->pdata[i]));
    g_ptr_array_add(names, NULL);
    return !names->pdata[0] ||
           fail_with(error,
                     "cannot open %s: it is no file, and no capture in %s; did you mean '%s'?",
                     path, dir, nearest_word(path, (const char *const *)names->pdata));
}

bool input_open(Input *input, const Invocation *invocation, const char *named, SourceMode mode,
                GError **error) {
    *input = (Input){.rules = rules_load(invocation->dir, invocation->rules, error)};
    if (!input->rules)
        return false;
    input->path =
        named ? resolve_source(invocation, named) : input_corpus(invocation, input->rules, error);
    if (input->path && (!named || names_something(invocation->dir, input->path, error)))
        input->source = source_open(input->path, input->rules, mode, error);
    return input->source != NULL;
}

void input_clear(Input *input) {
    g_clear_pointer(&input->source, source_free);
    g_clear_pointer(&input->rules, rules_free);
    g_clear_pointer(&input->path, g_free);
}
