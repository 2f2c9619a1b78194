// Connects to a host, trying each of its addresses in turn. It waits as long as the kernel does,
// because a server with a full backlog answers late; for less, cancel it from a timer.
#pragma once

#include "wire/net/address.h"

#include <uv.h>

typedef struct Dial Dial;

// On success `fd` is the callee's, ready for uv_tcp_open or uv_poll_init; `cause` is then 0, or
// the errno value of a reset that has already followed, before which there may be bytes to read.
// On failure `fd` is -1 and `cause` is an errno value. The Dial is gone either way.
typedef void (*DialDone)(void *context, int fd, int cause);

// `address` is resolved, and outlives the Dial, which goes on with any new addresses that it gets.
// `done` is called once, later, from the loop.
Dial *dial_start(uv_loop_t *loop, Address *address, DialDone done, void *context);

// Only before `done`, which is then never called.
void dial_cancel(Dial *dial);
