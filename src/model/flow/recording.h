// The steps that are played to a host in one go, and what was answered to them.
#pragma once

#include "model/flow/bindings.h"
#include "model/flow/run.h"

// A placeholder, and what is known of the value that it stands for.
typedef struct {
    Span placeholder;
    Span scope;       // the recording, if it has placeholders of its own; else absent
    Span written;     // the placeholder as its file has it
    Span name;        // that it first stands under
    Span variable;    // that gives it, after OFCAP_SECRET_
    uint64_t index;   // of its first step
    uint64_t event;   // at which it first passed, while a later step may show it earlier; else 0
    Span value;       // from the capture or the user; absent if it is not known
    Span format;      // as its redaction record names it; may be absent
    Span claims;      // of a JWT whose value is not known: all but its signature; may be absent
    bool is_chosen;   // by the client: a request holds it before any answer does
    bool is_basic;    // it is the base64 of Basic credentials
    bool is_computed; // a digest or a signature, which is made again
} RecordedSecret;

// What the schedule needs of a transaction, which itself stays in a store.
typedef struct {
    uint64_t index;        // in the source, from 1
    const char *endpoint;  // such as "POST /graphql"; these two are interned
    const char *operation; // the same and its action, if it has one: "POST /graphql balance"
    uint64_t conn;
    int64_t t_us;
    uint64_t request_events[2];  // the first and the last
    uint64_t response_events[2]; // likewise, if it was answered
    bool begins_capture;
    bool is_write;        // by its method, or as a WebSocket
    bool is_conversation; // its answer is played and compared message by message
    bool is_left;         // it is one that does not end by itself
    bool was_answered;
    bool was_dropped; // the server closed without an answer
    bool is_sendable; // the source holds the request's body
    // It is neither played nor judged: it was dropped and the client sent it again, or the server
    // refused its stream or lacked its version of HTTP.
    bool is_failed_attempt;
    bool keeps_jar; // the cookies that its answer sets are not for later requests
} Step;

// In a check that judges only some steps.
typedef enum {
    STEP_CHOSEN,
    STEP_NEEDED, // played for the sake of a chosen one
    STEP_LEFT_OUT
} StepRole;

// `roles` has one for each step, or is NULL if all are chosen.
static inline StepRole step_role(const StepRole *roles, size_t position) {
    return roles ? roles[position] : STEP_CHOSEN;
}

// Recordings from one source share their stores and their secrets, and own the rest.
typedef struct {
    char *name;
    Step *steps;
    size_t count;
    Run *answers;        // sanitised
    Store *originals;    // as captured, where that is not the same; by the numbers of `answers`
    GHashTable *secrets; // RecordedSecret by placeholder
    Bindings *sent_back; // each variable that a run was seen to carry into a request
    int64_t
        index_shift; // from its source's indexes to its steps', where it is checked beside others
} Recording;

static inline Span step_action(const Step *step) {
    Span action = span_of_string(step->operation + strlen(step->endpoint));
    return span_from(action, action.len > 0);
}

static inline RecordedSecret *recording_secret(const Recording *recording, Span placeholder) {
    return g_hash_table_lookup(recording->secrets, &placeholder);
}

// Sets each `busy_until_us` of a run of it that has ended.
static inline void recording_note_busy(const Recording *recording, Run *run) {
    int64_t open_until_us = 0;
    for (size_t i = 0; i < run->count; i++) {
        if (recording->steps[i].is_conversation)
            open_until_us = MAX(open_until_us, run->results[i].time.to_us);
        run->results[i].busy_until_us = i + 1 < run->count
                                            ? MIN(open_until_us, run->results[i + 1].time.from_us)
                                            : open_until_us;
    }
}

// The token that a recorded text stands for, as far as it is known; absent if it is not.
static inline Span recording_token(const Recording *recording, Span recorded) {
    const RecordedSecret *secret = recording_secret(recording, recorded);
    return !secret ? recorded : secret->value.ptr ? secret->value : secret->claims;
}

// A corpus writes a secret JSON number as 0. In a recording's answers it is spelt with this prefix
// and its placeholder's number: still a JSON number, and still zero.
#define SECRET_NUMBER_PREFIX "0e-000000"
