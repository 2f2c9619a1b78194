#include "core/base/error.h"
#include "core/base/layout.h"
#include "core/base/text_file.h"
#include "model/rules/parse.h"

#include <errno.h>

Rules *rules_load(const char *dir, const char *named, GError **error) {
    g_autoptr(Rules) rules = g_new0(Rules, 1);
    g_autofree char *path = named ? g_strdup(named) : layout_rules(dir);
    rules->path = arena_copy(&rules->arena, span_of_string(path)).ptr;
    rules->rules = g_array_new(FALSE, FALSE, sizeof(Rule));
    rules->endpoint_rules = g_array_new(FALSE, FALSE, sizeof(EndpointRule));
    rules->hosts = g_ptr_array_new();
    rules->descriptor_paths = g_ptr_array_new();
    rules->descriptors = descriptors_new();
    rules->max_decompressed = (size_t)DEFAULT_MAX_DECOMPRESSED_MIB << 20;
    g_auto(Arena) arena = {0};
    Span text;
    if (!text_file_read(&arena, path, &text, error) ||
        (named && !text.ptr && !fail_with(error, "%s: %s", path, g_strerror(ENOENT)))) {
        g_prefix_error(error, "cannot read the rules: ");
        return NULL;
    }
    rules->from_file = text.ptr != NULL;
    if (text.ptr && !rules_parse(rules, text, error))
        return NULL;
    rules_add_defaults(rules);
    descriptors_use(rules->descriptors);
    return g_steal_pointer(&rules);
}
