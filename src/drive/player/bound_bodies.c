#include "drive/player/bound_bodies.h"

#include "model/endpoint/endpoint.h"
#include "model/flow/meaning.h"

uint64_t bound_body_key(const BoundBodies *bodies, const Transaction *recorded, uint64_t index) {
    const Message *response = recorded->response;
    if (index < bodies->latest_index)
        return 0;
    // A value that nothing else names is named by the path's words, and not by its ids.
    Meaning path = {0};
    meaning_add_path(&path, endpoint_path(recorded->request));
    uint64_t parts[] = {span_hash(response->body),
                        span_hash(headers_find(&response->headers, SPAN("Content-Type"))),
                        span_hash((Span){(const char *)path.words, sizeof path.words}), path.is_id,
                        recorded->redaction_count > 0};
    return span_hash((Span){(const char *)parts, sizeof parts});
}
