#include "sanitise/corpus/reader.h"

#include "core/base/error.h"
#include "core/json/scan.h"
#include "sanitise/corpus/line.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

struct CorpusReader {
    char *path;
    FILE *file;
    char *buffer; // getline's
    size_t capacity;
    Span line;
    uint64_t line_number;
    bool put_back; // `line` is to be read again
    uint64_t position;
    uint64_t size;
    Transaction *named; // owns the name that corpus_reader_next_capture gave last
};

CorpusReader *corpus_reader_open(const char *path, GError **error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    CorpusReader *reader = g_new0(CorpusReader, 1);
    reader->path = g_strdup(path);
    reader->file = file;
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode))
        reader->size = (uint64_t)status.st_size;
    return reader;
}

static bool read_line(CorpusReader *reader, GError **error) {
    if (reader->put_back) {
        reader->put_back = false;
        return true;
    }
    do {
        ssize_t len = getline(&reader->buffer, &reader->capacity, reader->file);
        if (len < 0)
            return !feof(reader->file) && fail_errno(error, "cannot read %s", reader->path);
        reader->position += (uint64_t)len;
        reader->line_number++;
        Span line = {reader->buffer, (size_t)len};
        // Not only on line 1: corpora are joined with cat.
        reader->line = span_trim(json_without_bom(line));
    } while (!reader->line.len);
    return true;
}

static Transaction *parse_line(const CorpusReader *reader, GError **error) {
    Transaction *transaction = corpus_parse_line(reader->line, error);
    if (!transaction)
        g_prefix_error(error, "%s, line %" PRIu64 ": ", reader->path, reader->line_number);
    return transaction;
}

Transaction *corpus_reader_next(CorpusReader *reader, GError **error) {
    return read_line(reader, error) ? parse_line(reader, error) : NULL;
}

static Span capture_of_line(CorpusReader *reader, GError **error) {
    Span as_written = SPAN("{\"v\":1,\"capture\":\"");
    Span line = reader->line;
    if (span_starts_with(line, as_written) && span_ends_with(line, SPAN("]}"))) {
        size_t end = span_until(line, as_written.len, "\"\\");
        if (span_at(line, end) == '"')
            return span_slice(line, as_written.len, end);
    }
    transaction_free(reader->named);
    reader->named = parse_line(reader, error);
    return reader->named ? reader->named->capture : SPAN_ABSENT;
}

Span corpus_reader_next_capture(CorpusReader *reader, GError **error) {
    return read_line(reader, error) ? capture_of_line(reader, error) : SPAN_ABSENT;
}

uint64_t corpus_reader_skip_to(CorpusReader *reader, uint64_t line_number, GError **error) {
    uint64_t last = 0;
    while (!*error && read_line(reader, error)) {
        reader->put_back = reader->line_number >= line_number;
        if (reader->put_back)
            break;
        capture_of_line(reader, error);
        last = reader->line_number;
    }
    return last;
}

uint64_t corpus_reader_line_number(const CorpusReader *reader) {
    return reader->line_number;
}

Span corpus_reader_line(const CorpusReader *reader) {
    return reader->line;
}

uint64_t corpus_reader_position(const CorpusReader *reader) {
    return reader->position;
}

uint64_t corpus_reader_size(const CorpusReader *reader) {
    return reader->size;
}

void corpus_reader_free(CorpusReader *reader) {
    if (!reader)
        return;
    (void)fclose(reader->file);
    free(reader->buffer);
    transaction_free(reader->named);
    g_free(reader->path);
    g_free(reader);
}
