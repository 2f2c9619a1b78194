// A WebSocket's messages in a HAR entry, as Chrome writes them:
//
//   "_webSocketMessages": [{"type": "send", "time": 1700000000.123, "opcode": 1, "data": "hi"}]
//
// `data` is base64 unless the message is text.
#pragma once

#include "core/json/json.h"
#include "core/json/writer.h"
#include "core/message/transaction.h"

void har_write_frames(JsonWriter *json, const Transaction *transaction);

// False if the item is malformed. Its `t_us` is since the epoch, or negative if that is not known.
// The body lives in `arena` or in the item.
bool har_read_frame(Arena *arena, const JsonNode *item, StreamMessage *message);
