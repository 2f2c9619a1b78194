// The places of a recorded answer that are filled anew each time it is served. They are the same
// for every client, and so are found once.
#pragma once

#include "drive/player/write_value.h"
#include "drive/serve/clocks.h"
#include "drive/serve/served.h"

typedef enum {
    HOLE_SECRET,
    HOLE_TIME,
    HOLE_ADDRESS, // a host, perhaps with a port
    HOLE_SCHEME   // before such an address
} HoleKind;

typedef struct {
    HoleKind kind;
    WritingPlace place;
    Span text; // a placeholder, or what was recorded
    // Of a time:
    Span name;
    ClockKind clock;
    int64_t resolution_us;
    int64_t written_us;
    bool is_echo;   // the request has it under that name
    bool is_stored; // by its name, as created_at is
    // The latest that was made, since most answers within a second need the same:
    int64_t shift_us;
    char moved[sizeof "Wednesday, 27-Dec-2026 09:46:01.123456789 +00:00 UTC"];
} Hole;

typedef struct {
    Hole *items;
    size_t count;
} Holes;

typedef struct AnswerHoles {
    Holes *headers; // one for each, as are the next two
    Holes *trailers;
    Holes *messages;
    Holes body;
    bool has_digest; // of the body, in a header
    bool is_asset;   // a script, a picture or the like, which echoes nothing
    Span compressed; // the body as recorded, once that is wanted
} AnswerHoles;

// The step has a response. An event stream's messages become all of its body, comments included.
AnswerHoles *step_holes(const Served *served, ServedStep *step);
