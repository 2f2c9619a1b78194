// One request as a curl command.
#pragma once

#include "core/message/transaction.h"
#include "formats/curl/insertions.h"

typedef struct {
    const GArray *insertions;
    Span setup;         // lines to put before the command
    bool *has_protobuf; // whether the script has its functions, which the first call in need adds
    bool keeps_answer;  // in $answer, and prints it; this needs runtime/functions.sh
    bool is_quiet;      // what is left out gets a comment, but no warning
} CallOptions;

bool curl_can_send(const Transaction *transaction);

// Only comments, if curl cannot send the request.
void curl_append_call(GString *out, Transaction *transaction, uint64_t index, CallOptions options);
