// One request on an HTTP/2 connection, from its sending until its answer is known; private to
// multiplexer.c.
#pragma once

#include "drive/player/channel.h"
#include "drive/player/http2_session.h"
#include "drive/player/listening.h"

// What the streams of a connection share.
typedef struct {
    Channels *all;
    Wire *wire;
    Http2Session *session;
} Http2Wire;

typedef struct {
    PendingRequest *pending; // NULL for a push that no step has claimed
    Transaction *translated; // holds the request that is being sent
    Http2Request outgoing;   // its id is 0 while a recorded push waits to be promised
    Transaction *answer;     // once the decoder has given it
    Ending ending;           // ENDING_NOT_SENT, unless ofcap has given it up
    uint64_t deadline_ms;    // by the loop's clock
    const Http2Wire *on;     // set once it is sent
    Listening listening;
    uint64_t received;
    void (*wake)(void *multiplexer); // so that it is watched again soon
    void *multiplexer;
} PlayedStream;

void played_stream_free(PlayedStream *stream);

// Starts the wait for its answer.
void played_stream_await(const Http2Wire *on, PlayedStream *stream);

// Sends its pending request. False if the bytes of that are no request.
bool played_stream_send(const Http2Wire *on, PlayedStream *stream);

// Acts on what has come for it, and on its deadline: sends more of the body, or gives it up.
void played_stream_watch(const Http2Wire *on, PlayedStream *stream);

// Whether it is a push of what `other` asks for.
bool played_stream_promises(const Http2Wire *on, const PlayedStream *stream,
                            const PlayedStream *other);
