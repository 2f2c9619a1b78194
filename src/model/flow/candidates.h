// The values of a sanitised message that could be variables: whatever an answer might issue and a
// request send back. uses.h finds variables that are known; this offers what to look up.
#pragma once

#include "model/flow/seen_fields.h"
#include "model/flow/uses.h"

enum {
    DEEPEST_FOLLOWED_PLACE = 32,
    LONGEST_FOLLOWED_PLACE = 1024,
    MOST_FOLLOWED_SEGMENTS = 32 // or parameters, of one path
};

typedef struct {
    Span name;
    Span value;  // unescaped
    Span before; // the path up to it
} PathParameter;

// A transaction, and what is known of its endpoint.
typedef struct {
    Transaction *transaction;
    uint64_t index;
    Span template;
    const GArray *parameters; // of PathParameter; NULL to leave the path out
    Span answer_list;         // see candidate_list.h; absent if it has none
} RoutedTransaction;

typedef enum {
    EXTENT_WHOLE,
    EXTENT_ITEM, // of a list such as 7,8
    EXTENT_WORD  // an id or a placeholder among other text
} CandidateExtent;

// Why a candidate is on a list (candidate_list.h).
enum {
    LISTED_AS_SENT = 1,   // a request may hold it; one without this bit is in none
    LISTED_BY_FORMAT = 2, // these two are for a CandidateChooser to give
    LISTED_BY_NAME = 4
};

// Valid during its visit.
typedef struct {
    Span text; // unescaped, and without a scheme such as Bearer
    CandidateExtent extent;
    const Use *use;                 // that it is all or a part of; in a path, only its field is set
    const PathParameter *parameter; // NULL outside the path
    const RoutedTransaction *routed;
    uint64_t hash;    // of `text`
    Span written;     // for candidate_written, where it comes from a list
    unsigned reasons; // 0 unless it comes from a list
} Candidate;

typedef struct {
    const RoutedTransaction *routed;
    bool splits; // values into items and words as well
    void (*visit)(const Candidate *candidate, void *context);
    void *context;
    unsigned reasons; // of a list, it visits only the candidates that have one of these; 0 for all
    // If set, it may be asked about a listed candidate first, which is much quicker than a visit.
    bool (*may_want)(Span text, unsigned reasons, void *context);
    SeenFields *seen; // NULL to search each field however often it comes
} CandidateSearch;

// A FieldVisitor, whose context is a CandidateSearch. The same bytes may come several times.
void candidates_of_field(const Field *field, void *context);

// The same for one use that texts_and_placeholders_of_field gave; a UseVisitor.
void candidates_of_use(const Use *use, void *context);

// The same for one parameter of the field, which is a path.
void candidates_of_parameter(const Field *path, const PathParameter *parameter,
                             const CandidateSearch *search);

Meaning candidate_meaning(const Candidate *candidate);

// Most candidates are in a body, are all of a value or an item of one, and mean just what their
// nearest name says. NULL for any other. Valid until this thread next asks for a meaning.
const Meaning *candidate_meaning_by_name(const Candidate *candidate);

// The bytes of its field that spell it. Absent in a path, and for a record alone.
Span candidate_written(const Candidate *candidate);

// Whether it is a key or a path's parameter, or has a name such as id or slug.
bool candidate_is_named_id(const Candidate *candidate);

// Whether it is a key, or only a part of what stands at its place.
bool candidate_is_partial(const Candidate *candidate);

// The value that has a place of its own: the candidate's, or the one in whose text that was found.
// A cookie has its own. NULL in a path or in free text.
const Value *candidate_place(const Candidate *candidate);

// Whether to pass it over. A place is read for each value in it, so a huge one would cost its size
// many times over.
static inline bool value_is_out_of_reach(const Value *value) {
    return value->depth > DEEPEST_FOLLOWED_PLACE || value->place_len > LONGEST_FOLLOWED_PLACE ||
           value->segment >= MOST_FOLLOWED_SEGMENTS;
}

static inline bool value_is_in_json(const Value *value) {
    return value->parent && value_is_json(value->parent) && value_is_container(value->parent);
}

// These are ids only under a path that speaks of the same thing. `value` may be NULL.
bool value_is_called_name(const Value *value);
bool value_is_user_name(const Value *value);

Meaning meaning_of_users(void);

// A header that says nothing of the service that is carried over HTTP. Unlike header_is_protocol,
// it is true of Host and Referer, whose values the browser makes, and false of Range.
bool header_is_routine(Span name);
