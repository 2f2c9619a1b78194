// Variables, and one run's value for each. A variable is known by the value that it has on the
// expected side, and by what its name means: that keeps a short id apart from its look-alikes, and
// two long ones apart that were equal by chance.
#pragma once

#include "core/base/arena.h"
#include "model/flow/meaning.h"

typedef struct Variable {
    Span value;
    Meaning meaning;
    Span own;       // the run's value; absent until it is bound
    uint64_t index; // of the answer that gave it or failed to; 0 for one known from the start
    bool varies;    // it is expected to differ from run to run
    bool is_sent;   // a request has carried it
    uint8_t rank;   // the highest that bindings_trim was told
    uint32_t age;   // of the bindings, when it was last entered or found
    struct Variable *next;
} Variable;

typedef struct Bindings Bindings;

// They are shared by counting their owners.
Bindings *bindings_new(void);

void bindings_free(Bindings *bindings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bindings, bindings_free)

// Whether the value is there under any name, which saves working out a meaning.
bool bindings_mention(const Bindings *bindings, Span value);

// Whether bindings_bind has given some variable of that value another.
bool bindings_rename(const Bindings *bindings, Span value);

// The variable whose name is most like `meaning`, or NULL. A value of SHORT_VALUE bytes or more is
// found whatever its name, as is any if `meaning` is NULL. Of equals, the first one wins.
Variable *bindings_find(const Bindings *bindings, Span value, const Meaning *meaning);

// The variable of just this name, which is made if it is not there. The bindings own it.
Variable *bindings_enter(Bindings *bindings, Span value, const Meaning *meaning);

// Keeps a copy.
void bindings_bind(Bindings *bindings, Variable *variable, Span own);

// In no order.
void bindings_visit(const Bindings *bindings,
                    void (*visit)(const Variable *variable, void *context), void *context);

// Whether the visitor took the part, so that nothing inside it is offered.
typedef bool (*PartVisitor)(Span part, void *context);

// Offers each part of `text` that stands between delimiters and is some variable's value: from the
// left, and the longest first.
void bindings_search(const Bindings *bindings, Span text, PartVisitor visit, void *context);

// For traffic that has no end. Call this between its pieces; it returns whether they hold so much
// more than `most` values that it is time to trim them.
bool bindings_grow_older(Bindings *bindings, size_t most);

enum {
    RANK_FORGOTTEN,
    VARIABLE_RANKS = 5
};

typedef uint8_t (*VariableRanking)(const Variable *variable, void *context);

// Keeps the `most` latest values of each rank, so that a flood of one rank costs the others
// nothing. A long value counts as several. Every Variable moves.
void bindings_trim(Bindings *bindings, size_t most, VariableRanking rank_of, void *context);
