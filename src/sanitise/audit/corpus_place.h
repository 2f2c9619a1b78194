// A place in a corpus, as audit tells it: the field and the nearest name, on however many lines.
#pragma once

#include "decode/values/walk.h"
#include "sanitise/audit/audit.h"

typedef struct {
    Span key; // the same for every value at this place
    Span where;
    Span at;
    Span name;     // the nearest that a rule can use, or absent
    Span section;  // that such a rule needs, where `name` is a pointer by numbers; else absent
    RuleKind kind; // of the rule that takes this name
    bool whole;    // the value is nothing but what was found
    uint64_t first_line;
    uint64_t last_line;
    uint64_t lines;
} CorpusPlace;

// `field` is the line's. It is not the value's own where that stands in hex, base64 or a file.
void corpus_place_append_key(GString *out, const Field *field, const Value *value);

// `found` is a part of the value's text. `arena` owns the spans.
CorpusPlace corpus_place_of(Arena *arena, const Field *field, const Value *value, Span found);

// Whether the value is nothing but `found`, and perhaps a scheme or the quotes of an entity tag.
bool is_whole_value(const Value *value, Span found);

void corpus_place_count_line(CorpusPlace *place, uint64_t line);

// Prints the place's line, as a finding or as advice. `what` is such as "a JWT", and `after`
// follows the place.
void corpus_place_report(Audit *audit, const CorpusPlace *place, bool is_advice, const char *what,
                         const char *after);

// The rules that redact and accept what is there, for g_free. `format` is the `formats` rule that
// takes it where no name does. The first is NULL if there is none.
char *corpus_place_redacting_rule(Audit *audit, const CorpusPlace *place, const char *format);
char *corpus_place_keeping_rule(Audit *audit, const CorpusPlace *place);
