// Reads a corpus a line at a time, back into the transactions that were written. A BOM, CRLF line
// endings, blank lines and unknown fields are passed over. An error names the file, the line and
// the cause.
#pragma once

#include "core/message/transaction.h"

typedef struct CorpusReader CorpusReader;

CorpusReader *corpus_reader_open(const char *path, GError **error);

// A place between two lines of a file.
typedef struct {
    uint64_t position;
    uint64_t line_number;
} CorpusMark;

// After the line read last, in a reader of one regular file; and a reader that goes on from there.
CorpusMark corpus_reader_mark(const CorpusReader *reader);
CorpusReader *corpus_reader_open_at(const char *path, CorpusMark mark, GError **error);

// Reads the files one after another, and keeps a reference to the array, which is not empty.
CorpusReader *corpus_reader_open_all(GPtrArray *paths, GError **error);

// The caller owns the transaction. NULL at the end, or with `error` set.
Transaction *corpus_reader_next(CorpusReader *reader, GError **error);

// The same. Unless `line` is NULL, it is set as by corpus_parse_and_keep_line.
Transaction *corpus_reader_next_with_line(CorpusReader *reader, Span *line, GError **error);

// Moves to the next line too, but reads only its `capture`, and so may miss other faults. Absent at
// the end, or with `error` set. Valid until the next line is read.
Span corpus_reader_next_capture(CorpusReader *reader, GError **error);

// The line read last, in full. The caller owns it.
Transaction *corpus_reader_parse(const CorpusReader *reader, GError **error);

// Passes the lines before this one, looking at each only as corpus_reader_next_capture does.
// Returns the number of the last that was not blank, or 0. `error` may not be NULL.
uint64_t corpus_reader_skip_to(CorpusReader *reader, uint64_t line_number, GError **error);

// Of the line read last. It counts from 1 through all the files, and its bytes have no BOM or line
// ending and are valid until the next line is read.
uint64_t corpus_reader_line_number(const CorpusReader *reader);
Span corpus_reader_line(const CorpusReader *reader);

// The position of its file among the paths.
guint corpus_reader_file(const CorpusReader *reader);

// Bytes of that file: read so far, and in all (0 for a pipe).
uint64_t corpus_reader_position(const CorpusReader *reader);
uint64_t corpus_reader_size(const CorpusReader *reader);

void corpus_reader_free(CorpusReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CorpusReader, corpus_reader_free)
