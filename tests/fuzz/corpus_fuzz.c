// The corpus reader. Whatever line it accepts must, once written, read back as the same line.
#include "fuzz.h"

#include "sanitise/corpus/reader.h"
#include "sanitise/corpus/writer.h"

// Appends each line that can be read, as the writer serialises it. False at a line that cannot.
static bool rewrite(Span corpus, GString *out) {
    g_autoptr(GError) error = NULL;
    g_autoptr(CorpusReader) reader = corpus_reader_open(path_holding(corpus), &error);
    for (Transaction *next; reader && (next = corpus_reader_next(reader, &error));) {
        check_corpus_line(next);
        corpus_append_line(out, next);
        transaction_free(next);
    }
    return !error;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GString) once = g_string_new(NULL);
    g_autoptr(GString) twice = g_string_new(NULL);
    Span input = {(const char *)data, size};
    rewrite(input, once);
    bool readable = !once->len || rewrite(span_of_buffer(once), twice);
    // Stray bytes are mended by the first writing, and may then be escaped differently.
    if (!readable || (span_is_utf8(input) && !g_string_equal(once, twice)))
        g_error("written:\n%s\nread back as:\n%s", once->str, twice->str);
    return 0;
}
