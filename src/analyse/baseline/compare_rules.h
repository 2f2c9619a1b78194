// The [compare] rules, as they apply to a location. An item of such a rule is
//
//     PLACE [": " DETAIL] [" (" QUALIFIER ")"]
//
// where PLACE is a name or a pointer, and DETAIL is a cookie, "key", or the words around a word.
// Words alone, with {} among them, are a place in a text body; css(SELECTOR) is one in a page.
#pragma once

#include "model/flow/location.h"
#include "model/rules/rules.h"

// What may differ at a location.
enum {
    TREAT_IGNORED = 1 << 0,
    TREAT_UNORDERED = 1 << 1,
    TREAT_VOLATILE = 1 << 2,
    TREAT_ANY_ID = 1 << 3,     // need not map one to one
    TREAT_ANY_FORMAT = 1 << 4, // need not stay a number, a UUID or a time
    TREAT_ANY_LENGTH = 1 << 5, // of a list
    TREAT_ANY_BYTES = 1 << 6,  // of a binary body
    TREAT_OPTIONAL = 1 << 7,   // may be absent
    // Only a baseline gives these:
    TREAT_UNCHECKED = 1 << 8,   // too few samples had it to tell what it holds
    TREAT_STEADY = 1 << 9,      // an item that a list of any length always has
    TREAT_MORE_AFTER = 1 << 10, // lines may be added after this one; of a list, at its start
    TREAT_DRAWING = 1 << 11,    // its lines without a word may come, go and change
    TREAT_FILLED = 1 << 12      // a list of any length but none
};

typedef struct CompareRules CompareRules;

// `file` must outlive it. NULL if a selector cannot be read.
CompareRules *compare_rules_new(const Rules *file, GError **error);
void compare_rules_free(CompareRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CompareRules, compare_rules_free)

// Chooses the rules of this request's operation. `answer` has the headers that a bare name may
// mean, and must last until the next call.
void compare_rules_select(CompareRules *rules, const Message *request, Span action,
                          const Message *answer);

// Whether there are any for the operation that was chosen.
bool compare_rules_apply(const CompareRules *rules);

// The TREAT_ flags for the location. The rules that give any of `firing` are noted as having fired.
unsigned compare_rules_treatment(CompareRules *rules, const Location *location, unsigned firing);

// Of the [compare] rule at that position among them.
bool compare_rules_has_fired(const CompareRules *rules, size_t position);

// Adds a description of each rule that never fired to `lines`, which frees them.
void compare_rules_list_unused(const CompareRules *rules, GPtrArray *lines);

// As if none had fired.
void compare_rules_forget_use(CompareRules *rules);

// Appends the item for a general place. `qualifier` is one flag from TREAT_ANY_ID on, or 0.
void compare_rules_append_item(GString *out, Span place, Span detail, unsigned qualifier);
