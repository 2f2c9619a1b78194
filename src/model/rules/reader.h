// The lines of a rules file: sections, pairs, comments, and mistakes with their line. It knows no
// section or key. Private to rules/.
#pragma once

#include "core/base/arena.h"

typedef struct RulesReader RulesReader;

// Each returns false after a refusal. The end of the file is a section whose name is absent. A list
// that goes on over indented lines gives a pair for each line.
typedef struct {
    bool (*section)(RulesReader *reader, Span name, void *context);
    bool (*pair)(RulesReader *reader, const char *key, Span value, void *context);
    void *context;
} RulesHandlers;

// `path` is for messages. `arena` takes what reader_keep copies.
bool reader_run(const char *path, Span text, Arena *arena, const RulesHandlers *handlers,
                GError **error);

// Both return false. Only the first refusal is reported.
bool reader_refuse(RulesReader *reader, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool reader_refuse_line(RulesReader *reader, unsigned line, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

unsigned reader_line(const RulesReader *reader);

// Whether the pair in hand is an indented line, whose key is that of the line above.
bool reader_continues(const RulesReader *reader);

// The value of the pair in hand with no comment taken off, and with the lines that a backslash at
// the end joins to it. It is in the arena; NULL after a refusal.
const char *reader_take_command(RulesReader *reader);

// A NUL-terminated copy in the arena.
Span reader_keep(RulesReader *reader, Span text);

// As span_until, but a byte after a backslash does not count.
size_t until_unescaped(Span text, size_t at, const char *set);

// The length of the css(...) that `text` starts with; 0 if there is none, or it is not closed.
size_t css_item_length(Span text);

// Without the quotes around it, if it has them.
Span unquoted(Span text);

// Takes the next item off a list with commas, without its quotes. False when none is left.
// Begin with list_begin.
Span list_begin(Span value);
bool list_take_item(Span *list, Span *item);
