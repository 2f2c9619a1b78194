#include "core/base/error.h"
#include "core/base/layout.h"
#include "model/rules/parse.h"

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
    // A link that leads nowhere was meant to give rules, so it is an error and not their absence.
    rules->from_file = named || g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
    if (rules->from_file) {
        g_autofree char *text = NULL;
        size_t len = 0;
        if (!g_file_get_contents(path, &text, &len, error)) {
            g_prefix_error(error, "cannot read the rules: ");
            return NULL;
        }
        if (!rules_parse(rules, (Span){text, len}, error))
            return NULL;
    }
    rules_add_defaults(rules);
    descriptors_use(rules->descriptors);
    return g_steal_pointer(&rules);
}
