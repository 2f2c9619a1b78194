// The results of shapes.h, for whatever shows them. The Shapes own everything here, and
// every list is in order of first appearance unless it says otherwise.
#pragma once

#include "analyse/schema/message_shape.h"
#include "core/message/transaction.h"

enum {
    NO_RESPONSE = -2, // beside NO_STATUS
    MAX_BETWEEN_INDEXES = 8,
    MAX_LINK_CASES = 20,
    LONGEST_LINK_EXAMPLE = 120
};

// The exchanges of one endpoint that ended in one status.
typedef struct {
    int status;
    uint64_t first_index;
    MessageShape request;
    MessageShape response;
} StatusShape;

typedef enum {
    CREDENTIAL_BEARER,
    CREDENTIAL_BASIC,
    CREDENTIAL_KEY // any other header, parameter or cookie
} CredentialKind;

typedef struct {
    CredentialKind kind;
    Where where;
    Span name;
} Credential;

typedef struct {
    Span name; // printable ASCII: the method, host and path, and any action, with spaces between
    Span method;
    Span host; // absent unless the hosts are told apart
    Span path;
    Span action;               // absent if there is none, or they are merged
    GPtrArray *merged_actions; // of char *
    Span sent_as;              // the method on the wire, where it was overridden; else absent
    uint64_t first_index;
    uint64_t last_index;
    MessageShape request; // of all outcomes
    GPtrArray *outcomes;  // of StatusShape, by status
    GPtrArray *kinds;     // of KindShape
    // Of uint64_t: each set of credentials that was not refused, a bit for each of the model's.
    GArray *credential_sets;
    size_t change_count; // its entries among the changes
} Endpoint;

// A place in an endpoint's responses.
typedef struct {
    const Endpoint *endpoint;
    int status;
    Where where;
    Span at;       // a name, or a JSON Pointer with * for array positions and keys that are ids
    Span first_at; // the same without *, where it was first seen
    bool partial;  // the value was a key, or only a part of what stands there
} Origin;

typedef struct {
    const Endpoint *endpoint;
    uint64_t samples; // requests
    uint64_t first_index;
    uint64_t last_index;
} LinkUse;

// One value of a link.
typedef struct {
    Span value;
    uint64_t from_index;
    uint64_t index;
    uint64_t key; // for origins_variable
} LinkCase;

// Values from one origin that came back at one place in later requests.
typedef struct {
    const Origin *from;
    Where where;
    Span at;
    bool partial;
    uint64_t samples;    // requests
    Span value;          // the first such value,
    uint64_t from_index; // where it was issued,
    uint64_t index;      // and where it was sent
    GArray *cases;       // of LinkCase: the first few values, that one among them
    GPtrArray *uses;     // of LinkUse
    GHashTable *use_by_endpoint;
} Link;

static inline Span link_example(const Link *link) {
    return span_slice(link->value, 0, MIN(link->value.len, LONGEST_LINK_EXAMPLE));
}

typedef struct {
    Span at;     // "status", "body" or a JSON Pointer like Origin's
    Span before; // absent where the field was missing, or is not known
    Span after;
} FieldChange;

typedef struct {
    const Endpoint *endpoint;
    uint64_t count;
    uint64_t indexes[MAX_BETWEEN_INDEXES]; // the first few
    bool writes;                           // they are not just reads, and were not refused
} Between;

typedef struct {
    uint64_t from_index;
    uint64_t index;
    FieldChange *fields;
    size_t field_count;
    uint64_t between_count; // transactions, of which `between` may cover only the latest
    Between *between;
    size_t between_endpoints;
} ChangeExample;

// The times that a request was repeated and its answer differed in one set of fields.
typedef struct {
    const Endpoint *endpoint;
    uint64_t samples;
    GArray *examples;          // of ChangeExample: the first few
    GPtrArray *always_between; // of Endpoint
} AnswerChange;

typedef struct {
    uint64_t transactions;
    GPtrArray *endpoints;      // of Endpoint, by path, method and action
    const GArray *credentials; // of Credential
    const GPtrArray *links;    // of Link
    const GPtrArray *changes;  // of AnswerChange
} ShapeModel;
