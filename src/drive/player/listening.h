// How long to listen to an answer, going by what the recorded client did.
#pragma once

#include "core/message/transaction.h"

enum {
    CONTINUE_WAIT_MS = 1000
};

// An answer that the recorded client may have left before its end. A zeroed one has not begun.
typedef struct {
    bool has_begun;
    uint64_t end_ms; // by the loop's clock, as are the others
    uint64_t heard_ms;
    uint64_t longest_gap_ms;
} Listening;

// A client that only half-closed, and then heard everything, did not leave.
bool surely_left(const Transaction *recorded);

// Whether it held its request's body back until 100 Continue.
bool waited_to_continue(const Transaction *recorded);

// How long to wait for the whole answer.
uint64_t listening_timeout_ms(const Transaction *recorded, uint64_t timeout_ms);

// About the bytes that it takes in HTTP/1, with a body of that length.
uint64_t message_size(const Message *message, uint64_t body_len);

// Call when more has come, `received` bytes in all. Gives how much longer to listen.
uint64_t listening_follow(Listening *listening, const Transaction *recorded, uint64_t received,
                          uint64_t now_ms, uint64_t timeout_ms);

// Whether that many bytes of one answer are far more than was recorded; `recorded` may be NULL.
bool is_flood(const Transaction *recorded, uint64_t received);

// Whether the answer that has begun is only to be listened to for a while: the recorded client left
// too, or the host has opened a stream where the recorded server refused.
bool may_never_end(const Transaction *recorded, const Message *so_far);
