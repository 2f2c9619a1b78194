#include "sanitise/redact/embedded.h"

#include "core/base/words.h"
#include "decode/document/archive.h"
#include "decode/document/document.h"
#include "decode/values/coding.h"
#include "decode/values/walk.h"

enum {
    MAX_DEPTH = 8,
    LIMIT_IN_A_HEAD = 1 << 20
};

typedef struct {
    EmbeddedOptions options; // its limit counts down
    const Field *outermost;
    const Decoding *carrier;
    unsigned depth;
    const char *fault;
} EmbeddedSearch;

static const char PAST_LIMIT[] = "past the decompression limit";

static void search_field(EmbeddedSearch *search, const Field *field);

// What a script is called in an archive, where no header says so.
static bool names_source_code(Span path) {
    const char *dot = path.len ? memrchr(path.ptr, '.', path.len) : NULL;
    return dot && word_is_among(span_from(path, (size_t)(dot - path.ptr) + 1),
                                "js mjs cjs jsx ts tsx py rb php pl go rs c h cc cpp java cs kt");
}

static void visit_content(EmbeddedSearch *search, Span content, Span path, bool is_readable) {
    Header script = {SPAN("Content-Type"), SPAN("text/x-script")};
    Message message = {.headers = {&script, names_source_code(path)}, .body = content};
    Field field = field_of_body(&message, search->outermost->role, search->outermost->index);
    if (!content.len)
        return;
    search->options.visit(&(Embedded){&field, search->carrier, is_readable},
                          search->options.context);
    if (!is_readable)
        return;
    search->depth++;
    search_field(search, &field);
    search->depth--;
}

static bool is_packed(Span bytes) {
    return bytes_are_compressed(bytes) || bytes_are_archive(bytes);
}

static bool decompress(EmbeddedSearch *search, Span bytes) {
    bool past_limit = false;
    g_autoptr(GString) content = decompress_by_content(bytes, search->options.limit, &past_limit);
    if (past_limit)
        search->fault = PAST_LIMIT;
    search->options.limit -= MIN(content->len, search->options.limit);
    visit_content(search, span_of_buffer(content), SPAN_ABSENT, true);
    return content->len > 0;
}

static void visit_members(EmbeddedSearch *search, Span bytes) {
    g_auto(Arena) arena = {0};
    const Node *members = read_archive(&arena, bytes, &search->options.limit);
    if (!members)
        search->fault =
            search->options.limit ? "that is broken, cut short or encrypted" : PAST_LIMIT;
    for (const Node *member = members ? members->first : NULL; member; member = member->next) {
        visit_content(search, member->name, SPAN_ABSENT, false);
        visit_content(search, member->kind == NODE_BYTES ? member->raw : member->text, member->name,
                      true);
    }
}

// False if the bytes are no compressed file or archive.
static bool unpack(EmbeddedSearch *search, Span bytes) {
    if (!is_packed(bytes))
        return false;
    if (search->depth >= MAX_DEPTH)
        search->fault = PAST_LIMIT;
    else if (bytes_are_compressed(bytes))
        return decompress(search, bytes);
    else
        visit_members(search, bytes);
    return true;
}

static const void *unpack_part(const Value *value, void *search) {
    if (value->kind == VALUE_PART)
        unpack(search, value->text);
    else if (value->protobuf && value->protobuf->kind == PROTOBUF_BYTES)
        unpack(search, value->protobuf->wire.bytes);
    return NULL;
}

static void visit_decoding(const Decoding *decoding, void *context) {
    EmbeddedSearch *search = context;
    const Decoding *outer = search->carrier;
    // Inside a compressed body, base64 cannot be replaced either.
    search->carrier = search->depth ? outer : decoding;
    visit_content(search, decoding->bytes, SPAN_ABSENT, decoding->is_readable);
    search->carrier = outer;
}

static bool may_be_multipart(const Field *body) {
    return span_starts_with(*body->bytes, SPAN("--")) ||
           span_starts_with_nocase(message_media_type(body->message), SPAN("multipart/"));
}

static void search_field(EmbeddedSearch *search, const Field *field) {
    bool is_json = span_starts_with(*field->bytes, SPAN("{\""));
    // A message that starts with a number in field 1 can look like zlib.
    if (field->part == PART_BODY && !is_json &&
        (field_is_protobuf(field) || (!unpack(search, *field->bytes) && may_be_multipart(field))))
        walk_field(field, unpack_part, search);
    if (search->depth >= MAX_DEPTH || (!search->depth && !search->options.has_long_run))
        return;
    g_auto(Layer) layer = field_open_layer(field);
    encoded_search(&layer, search->options.only_readable, is_packed, visit_decoding, search);
}

const char *embedded_search(const Field *field, EmbeddedOptions options) {
    if (field->part != PART_BODY)
        options.limit = MIN(options.limit, LIMIT_IN_A_HEAD);
    EmbeddedSearch search = {.options = options, .outermost = field};
    search_field(&search, field);
    return search.fault;
}
