// The canonical request of AWS Signature Version 4: the text whose hash is signed.
#pragma once

#include "core/message/message.h"

// S3 signs a path as it stands; other services normalise it, and encode it a second time.
bool service_is_s3(Span service);

// `signed_headers` is a list such as "host;x-amz-date". False if the request lacks one of them.
bool canonical_request_append(GString *out, const Message *request, Span service,
                              Span signed_headers, Span payload_hash);
