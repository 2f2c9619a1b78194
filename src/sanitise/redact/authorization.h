// The parts of an Authorization header. Its scheme stays, and so does what a replay needs in order
// to sign the request again.
#pragma once

#include "core/base/span.h"

// What follows the scheme, well known or not. Empty for a scheme alone.
Span authorization_credentials(Span header);

// Whether the credentials are a list such as `Credential=a/b, Signature=c`.
bool credentials_are_parameters(Span credentials);

// Takes parameters off such a list, up to the next whose value may be a secret. False at the end.
bool credentials_take_secret(Span *credentials, Span *secret);

// The x of token="x" or token=x, if that is all of `text`; else `text`.
Span credential_in_parameter(Span text);

// Such as KEY_ID/20261227/us-east-1/s3/aws4_request.
static inline bool is_signing_scope(Span text) {
    return span_ends_with(text, SPAN("4_request")) && span_find_byte(text, '/') != SPAN_NOT_FOUND;
}
