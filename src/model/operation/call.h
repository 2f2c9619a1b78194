// What one request says of its action, without regard to any other.
#pragma once

#include "core/base/arena.h"
#include "core/message/message.h"

typedef struct {
    Span action; // printable ASCII without spaces; absent if there is none
    // Absent if a protocol says that it is the action. Else the field that gave it, such as
    // `method`, which may as well be ordinary data.
    Span doubtful_field;
    bool has_data; // it stands among other values, which an RPC would put under `params`
} Call;

// With `by`, the action is the value at that pointer into the body, or of the header or parameter
// with that name. The spans are in `arena`.
Call call_read(Arena *arena, Message *request, Span by);
