// One iterator over a corpus or over captures. What comes from a capture is decompressed and,
// unless the caller asks otherwise, sanitised just as `extract` would write it.
#pragma once

#include "sanitise/corpus/reader.h"
#include "sanitise/redact/redactor.h"
#include "sanitise/source/pipeline.h"

typedef struct Source Source;

typedef enum {
    SOURCE_SANITISED,
    // A capture's secrets and wire bytes are left in. The redactor has learnt them all, and the
    // caller must use it on whatever it shows.
    SOURCE_UNSANITISED,
    // Follows one growing capture, sanitised with the secrets seen so far. source_next gives NULL
    // for "nothing yet" until source_ended.
    SOURCE_LIVE
} SourceMode;

typedef struct {
    uint64_t kept;     // transactions
    uint64_t excluded; // by [corpus]
    bool is_whole;     // it has its end, and is not damaged
} CaptureSummary;

// `path` is a capture or a corpus, told by content, or the folder of a split corpus. `rules` must
// outlive the source.
Source *source_open(const char *path, const Rules *rules, SourceMode mode, GError **error);

// Several captures as DIR's corpus would have them: as one, and without what [corpus] excludes.
// Secrets are also learnt from DIR's replaced captures, and from all its others if it is split.
Source *source_open_captures(const char *dir, const GPtrArray *paths, const Rules *rules,
                             SourceMode mode, GError **error);

// Goes on with just these captures, from their start. False if it has not learnt from them all.
bool source_choose(Source *source, const GPtrArray *paths);

// Of a capture that it has learnt from.
CaptureSummary source_summary(const Source *source, const char *path);

// Each file of a split corpus numbers its placeholders from 1, so those of later files are
// numbered on as they are read. This turns that off, for a caller that takes each line alone.
void source_keep_numbers(Source *source);

// The number that a placeholder of the source has in its file.
uint64_t source_written_number(const Source *source, uint64_t number);

// The name of the recording that `latest`, from source_next, belongs to, if that has placeholders
// of its own; else absent.
Span source_scope(const Source *source, const Transaction *latest);

// The caller owns the transaction. NULL at the end, or with `error` set, which may not be NULL.
Transaction *source_next(Source *source, GError **error);
bool source_ended(const Source *source);

// The same. `line` may be NULL, and must otherwise be absent. It becomes the transaction's corpus
// line, in its arena, where that is at hand.
Transaction *source_next_with_line(Source *source, Span *line, GError **error);

// The INDEX of the transaction that source_next gave last, from 1.
uint64_t source_index(const Source *source);

// Faster than source_next for all of some sanitised captures: takes the transactions in order
// through two more stages, on any thread. False if reading failed.
bool source_feed(Source *source, Stage first, Stage second, GError **error);

// Shows progress under the literal `doing` while a long source is read, until a rewind.
void source_show_progress(Source *source, const char *doing);

// Starts again from the first transaction. Placeholders keep their numbers.
bool source_rewind(Source *source, GError **error);

bool source_is_capture(const Source *source);

// The source owns it, until a rewind. NULL for captures.
CorpusReader *source_corpus(Source *source);

// The source owns it. For a corpus, it starts with no secrets.
Redactor *source_redactor(Source *source);

// Call once, after reading. Warns of loss, damage and the like; returns whether data was lost.
bool source_report(const Source *source);

void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)
