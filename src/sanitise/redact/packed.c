#include "sanitise/redact/packed.h"

#include "decode/values/coding.h"

void packed_body_open(PackedBody *packed, const Field *body, size_t limit) {
    packed->content = NULL;
    packed->past_limit = false;
    if (body->part == PART_BODY)
        packed->content = decompress_by_content(*body->bytes, limit, &packed->past_limit);
    if (!packed->content)
        return;
    packed->message = (Message){.body = span_of_buffer(packed->content)};
    packed->field = *body;
    packed->field.message = &packed->message;
    packed->field.bytes = &packed->message.body;
}

void packed_body_close(PackedBody *packed) {
    if (packed->content)
        g_string_free(packed->content, TRUE);
}
