#include "core/base/error.h"

#include <errno.h>
#include <string.h>

enum {
    COMPARED_LETTERS = 64
};

void error_set_errno(GError **error, const char *format, ...) {
    int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, OFCAP_ERROR, cause == EPIPE ? OFCAP_ERROR_CLOSED_PIPE : OFCAP_ERROR_FAILED,
                "%s: %s", what, g_strerror(cause));
}

// A substitution costs as much as a deletion and an insertion, so shared letters count most.
static size_t edit_distance(const char *a, const char *b) {
    size_t a_len = strnlen(a, COMPARED_LETTERS);
    size_t b_len = strnlen(b, COMPARED_LETTERS);
    size_t row[COMPARED_LETTERS + 1];
    for (size_t j = 0; j <= b_len; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_len; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b_len; j++) {
            size_t above = row[j];
            bool same = g_ascii_tolower(a[i - 1]) == g_ascii_tolower(b[j - 1]);
            row[j] = same ? diagonal : MIN(above, row[j - 1]) + 1;
            diagonal = above;
        }
    }
    return row[b_len];
}

const char *nearest_word(const char *typed, const char *const *known) {
    const char *nearest = *known;
    for (; *known; known++) {
        if (edit_distance(typed, *known) < edit_distance(typed, nearest))
            nearest = *known;
    }
    return nearest;
}
