// secrets.env. The input is read as the file, and then written as a value and read back.
#include "fuzz.h"

#include "sanitise/redact/given.h"

#include <glib/gstdio.h>

static GArray *read_as_file(Arena *arena, Span bytes) {
    g_autofree char *dir = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(dir, "secrets.env", NULL);
    bool written = g_file_set_contents_full(path, bytes.ptr, (gssize)bytes.len,
                                            G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    g_assert(written);
    g_autoptr(GError) error = NULL;
    GArray *secrets = given_secrets_read(arena, dir, NULL, &error);
    g_assert(!secrets != !error);
    g_remove(path);
    g_rmdir(dir);
    return secrets;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span input = {(const char *)data, size};
    g_auto(Arena) arena = {0};
    g_autoptr(GArray) secrets = read_as_file(&arena, input);
    g_clear_pointer(&secrets, g_array_unref);
    g_autoptr(GString) line = g_string_new(NULL);
    given_secret_append_line(line, SPAN("A"), input);
    secrets = read_as_file(&arena, span_of_buffer(line));
    g_assert(secrets && secrets->len);
    g_assert(span_equal(g_array_index(secrets, GivenSecret, secrets->len - 1).value, input));
    return 0;
}
