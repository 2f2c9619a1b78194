#include "core/message/stream_message.h"

const char *const SENDER_NAMES[] = {"client", "server", NULL};
const char *const MESSAGE_TYPE_NAMES[] = {"text", "binary", "close", "ping", "pong", "grpc", NULL};
