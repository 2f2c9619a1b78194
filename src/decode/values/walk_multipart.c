#include "decode/values/mime.h"
#include "decode/values/walker.h"

static Span find_boundary(Span text, Span content_type) {
    if (span_starts_with_nocase(content_type, SPAN("multipart/"))) {
        Span declared = header_parameter(content_type, SPAN("boundary"));
        if (declared.len)
            return declared;
    }
    if (!span_starts_with(text, SPAN("--")))
        return SPAN_ABSENT;
    size_t line_end = span_until(text, 2, "\r\n");
    Span next_line = span_from(text, span_skip(text, line_end, "\r\n"));
    return span_starts_with_nocase(next_line, SPAN("Content-")) ? span_slice(text, 2, line_end)
                                                                : SPAN_ABSENT;
}

typedef struct {
    Span name; // from Content-Disposition
    Span content_type;
} PartHead;

// Takes a line off `rest`, with the indented lines that continue it. False at an empty one.
static bool take_folded_line(Span *rest, Span *line) {
    if (!span_split(rest, '\n', line) || !span_trim(*line).len)
        return false;
    for (Span more; byte_in(span_at(*rest, 0), " \t") && span_split(rest, '\n', &more);)
        line->len += 1 + more.len;
    return true;
}

// Takes the header lines off `rest`, which is absent afterwards if no empty line ends them.
static PartHead walk_head(const Scope *scope, Span *rest) {
    PartHead head = {0};
    size_t index = 0;
    for (Span line; take_folded_line(rest, &line);) {
        size_t colon = span_skip_alnum(line, 0, "-_");
        if (span_at(line, span_skip(line, colon, " ")) != ':') {
            walk_escaped(scope, line, ESCAPING_NONE);
            continue;
        }
        Span name = span_slice(line, 0, colon);
        Span text = span_trim(span_from(line, span_skip(line, colon, " ") + 1));
        if (span_equal_nocase(name, SPAN("Content-Disposition")))
            head.name = header_parameter(text, SPAN("name"));
        else if (span_equal_nocase(name, SPAN("Content-Type")))
            head.content_type = text;
        walk_scalar(scope, scope_value(scope, VALUE_MENTION, name, index++), text, ESCAPING_NONE);
    }
    return head;
}

// A request or a response, as a batch holds them. False for any other content.
static bool walk_inner_message(const Scope *scope, Span content_type) {
    Span rest = scope->text;
    Span line = span_slice(rest, 0, span_until(rest, 0, "\r\n"));
    size_t target = span_skip(line, 0, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") + 1;
    bool is_request = target > 1 && span_at(line, target - 1) == ' ' &&
                      (span_find(line, SPAN(" HTTP/1.")) != SPAN_NOT_FOUND ||
                       span_starts_with_nocase(content_type, SPAN("application/http")));
    if (!is_request && !span_starts_with(line, SPAN("HTTP/1.")))
        return false;
    span_split(&rest, '\n', &(Span){0});
    Scope start = scope_of(
        scope, is_request ? span_slice(line, target, span_until(line, target, " ")) : line);
    (is_request ? walk_url : walk_text)(&start);
    PartHead head = walk_head(scope, &rest);
    Scope body = scope_of(scope, rest);
    if (rest.len)
        walk_content(&body, head.content_type);
    return true;
}

static void walk_part(const Scope *scope, Span part, size_t index) {
    PartHead head = walk_head(scope, &part);
    if (!part.ptr)
        return;
    Value value = scope_value(scope, VALUE_PART, head.name, index);
    value.text = part;
    scope_visit(scope, &value);
    Scope inside = {scope->walker, scope->layer, &value, part};
    if (!walk_inner_message(&inside, head.content_type))
        walk_content(&inside, head.content_type);
}

bool walk_multipart(const Scope *scope, Span content_type) {
    Span text = scope->text;
    Span boundary = find_boundary(text, content_type);
    if (!boundary.len || boundary.len > LONGEST_BOUNDARY)
        return false;
    size_t at = multipart_find_delimiter(text, 0, boundary);
    if (at == text.len)
        return false;
    walk_escaped(scope, span_slice(text, 0, at), ESCAPING_NONE);
    for (size_t index = 0; at < text.len; index++) {
        size_t line_end = span_until(text, at, "\n");
        bool last = span_at(text, at + 2 + boundary.len) == '-';
        size_t start = MIN(line_end + 1, text.len);
        at = MAX(start, multipart_find_delimiter(text, start, boundary));
        Span part = span_slice(text, start, at);
        if (last)
            walk_escaped(scope, part, ESCAPING_NONE);
        else
            walk_part(scope, at < text.len ? without_line_end(part) : part, index);
    }
    return true;
}
