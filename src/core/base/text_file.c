#include "core/base/text_file.h"

#include "core/base/error.h"
#include "core/base/output.h"

#define UTF8_BOM SPAN("\xef\xbb\xbf")

bool text_file_read(Arena *arena, const char *path, Span *bytes, GError **error) {
    *bytes = SPAN_ABSENT;
    if (!g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return true;
    g_autofree char *contents = NULL;
    gsize len = 0;
    if (!g_file_get_contents(path, &contents, &len, error))
        return false;
    *bytes = arena_copy(arena, (Span){contents, len});
    return true;
}

// NULL for UTF-8.
static const char *encoding_of(Span bytes) {
    return span_starts_with(bytes, SPAN("\xff\xfe"))   ? "UTF-16LE"
           : span_starts_with(bytes, SPAN("\xfe\xff")) ? "UTF-16BE"
                                                       : NULL;
}

GString *text_file_decode(const char *path, Span bytes, GError **error) {
    const char *encoding = encoding_of(bytes);
    g_autofree char *converted = NULL;
    if (encoding) {
        bytes.ptr = converted =
            g_convert(bytes.ptr, (gssize)bytes.len, "UTF-8", encoding, NULL, &bytes.len, NULL);
        if (!converted) {
            (void)fail_with(error, "%s begins as UTF-16 but does not go on so; save it as UTF-8",
                            path);
            return NULL;
        }
    }
    if (span_starts_with(bytes, UTF8_BOM))
        bytes = span_from(bytes, UTF8_BOM.len);
    return g_string_new_len(bytes.ptr, (gssize)bytes.len);
}

bool text_file_write(const char *path, Span before, Span text, GError **error) {
    const char *encoding = encoding_of(before);
    g_autoptr(GString) bytes = g_string_new(NULL);
    if (encoding || span_starts_with(before, UTF8_BOM))
        span_append(bytes, UTF8_BOM);
    span_append(bytes, text);
    if (!encoding)
        return output_write_whole(path, OUTPUT_ORDINARY, span_of_buffer(bytes), error);
    size_t len = 0;
    g_autofree char *converted =
        g_convert(bytes->str, (gssize)bytes->len, encoding, "UTF-8", NULL, &len, error);
    return converted && output_write_whole(path, OUTPUT_ORDINARY, (Span){converted, len}, error);
}
