// The [compare] rules, as they apply to a place in an answer. An item of such a rule is
//
//     PLACE [": " DETAIL] [" (" QUALIFIER ")"]
//
// where PLACE is a name or a pointer, and DETAIL is a cookie, "key", or the words around a word.
// Words alone, with {} among them, are a place in a text body.
#pragma once

#include "core/message/message.h"
#include "model/rules/rules.h"

enum {
    TREAT_IGNORED = 1 << 0,
    TREAT_UNORDERED = 1 << 1,
    TREAT_VOLATILE = 1 << 2,
    TREAT_ANY_ID = 1 << 3,     // need not map one to one
    TREAT_ANY_FORMAT = 1 << 4, // need not stay a number, a UUID or a time
    TREAT_ANY_LENGTH = 1 << 5, // of a list
    TREAT_ANY_BYTES = 1 << 6,  // of a binary body
    TREAT_OPTIONAL = 1 << 7    // may be absent or null, in a list of any length
};

enum {
    MAX_DETAILS = 3
};

typedef struct {
    bool in_head;
    Span exact;   // a header's name or a pointer
    Span general; // the same, with * for positions and ids
    Span details[MAX_DETAILS];
    size_t detail_count;
    const Headers *headers; // of the answer: a name that is among them means the header
} RulePlace;

typedef struct Forgiving Forgiving;

// `rules` must outlive it.
Forgiving *forgiving_new(const Rules *rules);
void forgiving_free(Forgiving *forgiving);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forgiving, forgiving_free)

// Chooses the rules of this request's endpoint for the calls below. False if there are none.
bool forgiving_select(Forgiving *forgiving, const Message *request);

// The TREAT_ flags for the place. The rules that give any of `firing` are noted as having fired.
unsigned forgiving_treatment(Forgiving *forgiving, const RulePlace *place, unsigned firing);

// Adds a description of each rule that never fired to `lines`, which frees them.
void forgiving_list_unused(const Forgiving *forgiving, GPtrArray *lines);

// Appends the item for a general place. `qualifier` is one flag from TREAT_ANY_ID on, or 0.
void forgiving_append_item(GString *out, Span place, Span detail, unsigned qualifier);
