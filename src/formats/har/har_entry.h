// One entry of a HAR file, and its messages as a capture holds them. No I/O.
#pragma once

#include "core/json/json.h"
#include "formats/common/url.h"
#include "wire/capture/event.h"

typedef struct {
    Arena arena; // with the entry's text, it holds all that the fields point to
    const JsonNode *request;
    const JsonNode *response; // NULL if there was none
    Span method;
    Url url;
    Span target;     // ofcap's own `_target`, or absent
    Span connection; // the writer's name for it, or absent
    Span failure;    // the browser's reason for a missing or cut response, or absent
    int status;
    bool timed;
    int64_t start_us;   // since the epoch, if `timed`
    int64_t elapsed_us; // 0 unless `measured`
    bool measured;
    bool has_unreadable_time; // such as "n/a"
    const JsonNode *frames;   // the first of a WebSocket's messages, or NULL
} HarEntry;

typedef enum {
    HAR_ENTRY_SOUND,
    HAR_ENTRY_NOT_HTTP, // such as a data: URL
    HAR_ENTRY_NOT_JSON,
    HAR_ENTRY_NO_REQUEST
} HarEntryState;

// `fault` is an offset in `text`. Clear the entry whatever this returns.
HarEntryState har_entry_parse(HarEntry *entry, Span text, size_t *fault);

void har_entry_clear(HarEntry *entry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HarEntry, har_entry_clear)

// A member's text if it is a string or a number; else absent. `object` may be NULL.
Span har_text(const JsonNode *object, const char *key);

// A member's value if it is a number, or a string that holds one; else -1, HAR's "not known".
double har_number(const JsonNode *object, const char *key);

// A member's first item if it is an array; else NULL.
const JsonNode *har_items(const JsonNode *object, const char *key);

// -1 without a Content-Length.
int64_t har_declared_length(const Headers *headers);

typedef struct {
    Span head;         // with the line that gives the body's length; see http1/connection.h
    Span body;         // absent if the file left it out
    uint64_t left_out; // the size of that content, or 0 if the file does not give it
    const char *doubt; // how the body may differ from what was sent, or NULL
    bool damaged;      // a header or the body is malformed, and was left out
} HarMessage;

// What it returns lives as long as the entry. In har_message.c.
HarMessage har_entry_message(HarEntry *entry, CaptureDirection sender);

// Sets `message->body` and what goes with it. In har_body.c.
void har_entry_body(HarEntry *entry, CaptureDirection sender, Headers *headers,
                    HarMessage *message);

// The same from `post`'s params; a multipart boundary is added to Content-Type. In har_form.c.
void har_body_of_params(Arena *arena, const JsonNode *post, Headers *headers, HarMessage *message);
bool har_is_multipart(const JsonNode *post, const Headers *headers);
