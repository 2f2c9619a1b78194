#include "fuzz.h"

#include "core/json/json.h"
#include "sanitise/corpus/writer.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void abort_instead(int signal_number G_GNUC_UNUSED) {
    abort();
}

// GLib ends a fatal message with SIGTRAP, at which libFuzzer would not save the input.
__attribute__((constructor)) static void abort_on_trap(void) {
    (void)signal(SIGTRAP, abort_instead);
}

char *exact_copy(Span bytes) {
    return bytes.len ? g_memdup2(bytes.ptr, bytes.len) : g_malloc0(1);
}

bool take_piece(Span *rest, Span separator, Span *piece) {
    if (!rest->len)
        return false;
    size_t end = MIN(span_find(*rest, separator), rest->len);
    *piece = span_slice(*rest, 0, end);
    *rest = span_from(*rest, MIN(end + separator.len, rest->len));
    return true;
}

const char *path_holding(Span bytes) {
    static int fd = -1;
    static char path[32];
    if (fd < 0) {
        fd = memfd_create("input", 0);
        g_snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    }
    bool written =
        ftruncate(fd, 0) == 0 && pwrite(fd, bytes.ptr, bytes.len, 0) == (ssize_t)bytes.len;
    g_assert(written);
    return path;
}

void check_corpus_line(const Transaction *transaction) {
    g_autoptr(GString) buffer = g_string_new(NULL);
    corpus_append_line(buffer, transaction);
    Span line = span_of_buffer(buffer);
    g_auto(Arena) arena = {0};
    g_assert(span_find_byte(line, '\n') == line.len - 1);
    g_assert(span_is_utf8(line));
    g_assert(json_parse(&arena, line, NULL));
}
