#include "model/rules/parse_descriptors.h"

// As a host's seed is, it is looked for in the current folder; and then beside the rules.
static char *locate(const Rules *rules, const char *path) {
    g_autofree char *folder = g_path_get_dirname(rules->path);
    g_autofree char *beside = g_build_filename(folder, path, NULL);
    bool is_beside = !g_path_is_absolute(path) && !g_file_test(path, G_FILE_TEST_EXISTS) &&
                     g_file_test(beside, G_FILE_TEST_EXISTS);
    return is_beside ? g_steal_pointer(&beside) : g_strdup(path);
}

static bool load(RulesReader *reader, Rules *rules, const char *path) {
    g_autofree char *found = locate(rules, path);
    g_autofree char *bytes = NULL;
    g_autoptr(GError) error = NULL;
    size_t len = 0;
    if (!g_file_get_contents(found, &bytes, &len, &error))
        return reader_refuse(reader, "cannot read the descriptors: %s", error->message);
    g_ptr_array_add(rules->descriptor_paths, (char *)path);
    return descriptors_add(rules->descriptors, (Span){bytes, len}) ||
           reader_refuse(reader,
                         "%s is no descriptor set; make one with 'protoc --include_imports "
                         "--descriptor_set_out=api.protoset %s'",
                         found, g_str_has_suffix(found, ".proto") ? found : "api.proto");
}

bool parse_descriptors(RulesReader *reader, Rules *rules, Span value) {
    Span path;
    for (Span list = list_begin(value); list_take_item(&list, &path);) {
        if (!load(reader, rules, reader_keep(reader, path).ptr))
            return false;
    }
    return true;
}
