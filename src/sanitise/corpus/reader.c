#include "sanitise/corpus/reader.h"

#include "core/base/error.h"
#include "core/json/scan.h"
#include "sanitise/corpus/line.h"
#include "sanitise/corpus/line_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

struct CorpusReader {
    GPtrArray *paths;
    guint current;
    const char *path; // of the current one
    LineFile file;
    Span line;
    uint64_t line_number;  // in the current file
    uint64_t lines_before; // in earlier files, without the blank ones at their ends
    uint64_t index;        // of `line`, through all the files
    bool put_back;         // `line` is to be read again
    uint64_t position;
    uint64_t size;
    Transaction *named; // owns the name that corpus_reader_next_capture gave last
};

static bool open_file(CorpusReader *reader, guint number, GError **error) {
    const char *path = reader->paths->pdata[number];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    line_file_begin(&reader->file, fd);
    reader->current = number;
    reader->path = path;
    reader->lines_before = reader->index;
    reader->line_number = reader->position = reader->size = 0;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
        reader->size = (uint64_t)status.st_size;
    return true;
}

CorpusReader *corpus_reader_open_all(GPtrArray *paths, GError **error) {
    g_autoptr(CorpusReader) reader = g_new0(CorpusReader, 1);
    reader->paths = g_ptr_array_ref(paths);
    return open_file(reader, 0, error) ? g_steal_pointer(&reader) : NULL;
}

CorpusReader *corpus_reader_open(const char *path, GError **error) {
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(paths, g_strdup(path));
    return corpus_reader_open_all(paths, error);
}

CorpusMark corpus_reader_mark(const CorpusReader *reader) {
    return (CorpusMark){reader->position, reader->line_number};
}

CorpusReader *corpus_reader_open_at(const char *path, CorpusMark mark, GError **error) {
    g_autoptr(CorpusReader) reader = corpus_reader_open(path, error);
    if (!reader || (lseek(reader->file.fd, (off_t)mark.position, SEEK_SET) < 0 &&
                    !fail_errno(error, "cannot read %s", path)))
        return NULL;
    reader->position = mark.position;
    reader->index = reader->line_number = mark.line_number;
    return g_steal_pointer(&reader);
}

static bool read_line(CorpusReader *reader, GError **error) {
    if (reader->put_back) {
        reader->put_back = false;
        return true;
    }
    for (reader->line = SPAN(""); !reader->line.len;) {
        Span line;
        if (!line_file_next(&reader->file, &line))
            return fail_errno(error, "cannot read %s", reader->path);
        if (!line.len) {
            if (reader->current + 1 == reader->paths->len ||
                !open_file(reader, reader->current + 1, error))
                return false;
            continue;
        }
        reader->position += line.len;
        reader->line_number++;
        // Not only on line 1: corpora are joined with cat.
        reader->line = span_trim(json_without_bom(line));
    }
    reader->index = reader->lines_before + reader->line_number;
    return true;
}

static Transaction *parse_current(const CorpusReader *reader, Span *kept, GError **error) {
    Transaction *transaction = kept ? corpus_parse_and_keep_line(reader->line, kept, error)
                                    : corpus_parse_line(reader->line, error);
    if (!transaction)
        g_prefix_error(error, "%s, line %" PRIu64 ": ", reader->path, reader->line_number);
    return transaction;
}

Transaction *corpus_reader_parse(const CorpusReader *reader, GError **error) {
    return parse_current(reader, NULL, error);
}

Transaction *corpus_reader_next_with_line(CorpusReader *reader, Span *line, GError **error) {
    return read_line(reader, error) ? parse_current(reader, line, error) : NULL;
}

Transaction *corpus_reader_next(CorpusReader *reader, GError **error) {
    return corpus_reader_next_with_line(reader, NULL, error);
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
    reader->named = corpus_reader_parse(reader, error);
    return reader->named ? reader->named->capture : SPAN_ABSENT;
}

Span corpus_reader_next_capture(CorpusReader *reader, GError **error) {
    return read_line(reader, error) ? capture_of_line(reader, error) : SPAN_ABSENT;
}

uint64_t corpus_reader_skip_to(CorpusReader *reader, uint64_t line_number, GError **error) {
    uint64_t last = 0;
    while (!*error && read_line(reader, error)) {
        reader->put_back = reader->index >= line_number;
        if (reader->put_back)
            break;
        capture_of_line(reader, error);
        last = reader->index;
    }
    return last;
}

uint64_t corpus_reader_line_number(const CorpusReader *reader) {
    return reader->index;
}

guint corpus_reader_file(const CorpusReader *reader) {
    return reader->current;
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
    line_file_clear(&reader->file);
    transaction_free(reader->named);
    g_ptr_array_unref(reader->paths);
    g_free(reader);
}
