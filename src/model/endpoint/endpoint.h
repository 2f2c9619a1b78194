// Which endpoint a request belongs to: a method, and a path template such as /trade/{id}.
// Spans that come back are parts of the request, or literals.
#pragma once

#include "core/message/message.h"

// X-HTTP-Method-Override if it holds a method; otherwise the request's own.
Span endpoint_method(const Message *request);

// Whether that is GET, HEAD or OPTIONS.
bool endpoint_method_only_reads(const Message *request);

// The path without the scheme and host of an absolute-form target, and without a fragment.
Span endpoint_path(const Message *request);

// Whether a path segment is a parameter at first sight: a number, a UUID, a ULID, long hex, a
// redaction placeholder, or a list of those.
bool segment_looks_like_id(Span segment);

// Whether an earlier response issued this segment, which is still percent-encoded, as an id.
typedef bool (*SegmentTest)(Span segment, void *context);

// Told of each parameter of a template, in order. `name` is valid during the call.
typedef void (*ParameterVisitor)(Span name, Span value, void *context);

typedef struct {
    SegmentTest was_issued;     // may be NULL
    ParameterVisitor parameter; // may be NULL
    void *context;
    Span start; // a template without * that the path begins with, and which is kept; or absent
    bool answers_alike; // asking `was_issued` once more about a segment would change nothing
} TemplateHooks;

// Whether a template writes this byte with a percent sign.
static inline bool endpoint_encodes(char byte) {
    return !g_ascii_isgraph(byte) || byte == '{' || byte == '}';
}

// Appends the path with its parameters written {id}, {id2} and so on; "/7.json" is "/{id}.json",
// and "/Orders(7)" is "/Orders({id})".
// The result is printable ASCII: other bytes, and the path's own braces, are percent-encoded.
// `hooks` may be NULL.
void endpoint_append_template(GString *out, const Message *request, const TemplateHooks *hooks);

// Appends the method, encoded like a template.
void endpoint_append_method(GString *out, const Message *request);

// Appends the method, a space and the template.
void endpoint_append_name(GString *out, const Message *request, const TemplateHooks *hooks);

// Whether the request's path fits a template that a person or endpoint_append_template wrote.
// {anything} stands for one or more bytes of a segment and * for any number; letter case is
// ignored.
bool endpoint_path_matches(Span template, const Message *request);

// An absent method, or *, is any.
bool endpoint_method_matches(Span method, const Message *request);

// Whether both fit.
bool endpoint_matches(Span method, Span template, const Message *request);

// The same, but the path may have more segments than the template.
bool endpoint_begins_with(Span method, Span template, const Message *request);
