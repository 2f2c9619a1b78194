// DIR/accepted.ini: the differences that the user has decided to keep. docs/accepting.md has the
// format.
#pragma once

#include "core/base/arena.h"

#define ANY_OPERATION "*"
#define UNWRITTEN_KIND "not written yet"

// Its texts are as accepted_escape writes them. Each but the first may be absent.
typedef struct {
    Span operation;
    Span kind;
    Span at;
    Span values[2]; // patterns of the old and the new
    Span reason;
    uint64_t times; // how many differences of one answer it takes
    // From 1; 0 for one that is not in the file yet. Entries that have all else in common share the
    // lines after their own.
    unsigned line;
    unsigned first_shared_line;
    unsigned last_line;
    bool has_fired;
    bool is_outgrown; // its place has another new value now
    bool is_dropped;  // by the next save
} AcceptedEntry;

typedef struct {
    Arena arena;
    char *path;
    Span text;
    GArray *entries; // of AcceptedEntry
} AcceptedFile;

// The file need not exist.
AcceptedFile *accepted_read(const char *dir, GError **error);
void accepted_free(AcceptedFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AcceptedFile, accepted_free)

static inline AcceptedEntry *accepted_entry(const AcceptedFile *file, guint position) {
    return &g_array_index(file->entries, AcceptedEntry, position);
}

// `text` as one line of the file reads back. Nothing undoes this: texts are compared in this form.
Span accepted_escape(Arena *arena, Span text);

// Whether they differ at most in their operations.
bool accepted_are_alike(const AcceptedEntry *a, const AcceptedEntry *b);

// The entry's lines, as accepted_save would write it alone.
void accepted_append_entry(GString *out, const AcceptedEntry *entry);

// Takes out the entries that are dropped and appends the new ones. Every other line stays as it is,
// also one that was written after the file was read.
bool accepted_save(const AcceptedFile *changed, GError **error);
