// Protocol Buffers and gRPC in a curl script. A variable's length is known only when the script
// runs, so each length around one is counted there.
#pragma once

#include "core/message/transaction.h"
#include "decode/values/recoding.h"
#include "formats/curl/insertions.h"

// Whether the request's body or one of its gRPC messages is such, and has an insertion.
bool curl_protobuf_is_touched(const Transaction *transaction, const GArray *insertions);

// Appends commands that print that body.
void curl_protobuf_append_printing(const GArray *insertions, GString *out,
                                   const Transaction *transaction);

// The command that writes a value so. NULL for a number that the script cannot write.
const char *curl_protobuf_filter(Recoding recoding);

// Whether the request needs the shell functions that those two call; and their text.
bool curl_protobuf_needs_functions(const Transaction *transaction, const GArray *insertions);
extern const char curl_protobuf_functions[];
