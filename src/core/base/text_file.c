#include "core/base/text_file.h"

#include "core/base/error.h"

#define UTF8_BOM SPAN("\xef\xbb\xbf")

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

bool text_file_append(GString *bytes, Span text, GError **error) {
    const char *encoding = encoding_of(span_of_buffer(bytes));
    g_autofree char *converted = NULL;
    if (encoding) {
        text.ptr = converted =
            g_convert(text.ptr, (gssize)text.len, encoding, "UTF-8", NULL, &text.len, error);
        if (!converted)
            return false;
    }
    span_append(bytes, text);
    return true;
}
