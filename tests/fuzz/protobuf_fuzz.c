// Protocol Buffers. The input is a message, or a descriptor set, "@@" and a message of its type M.
// Each value is written again, and each string longer. The message must still parse, with each new
// value where the splice says that it is.
#include "fuzz.h"

#include "core/json/json.h"
#include "decode/document/protobuf_json.h"
#include "decode/values/splice.h"
#include "decode/values/walk.h"

typedef struct {
    Arena *arena;
    GArray *edits;
    Span filler;
} Editor;

// Writing a value's text must give the same value, though perhaps in fewer bytes.
static void check_text(const Value *value, Span written) {
    const ProtobufValue *own = value->protobuf;
    WireField again = {.type = own->wire.type, .bytes = written};
    g_assert(again.type == WIRE_LENGTH || wire_take_value(&written, &again));
    g_autoptr(GString) text = g_string_new(NULL);
    protobuf_append_text(text, own->kind, &again);
    g_assert(span_equal(span_of_buffer(text), value->text));
}

static const void *edit_value(const Value *value, void *context) {
    Editor *editor = context;
    if (!value->protobuf || value_is_container(value) || value->kind == VALUE_LITERAL)
        return NULL;
    Spot spot = value_spot(value, value->text);
    g_assert(value->field->bytes->ptr + spot.offset == value->protobuf->wire.bytes.ptr &&
             spot.length == value->protobuf->wire.bytes.len);
    GString *written = g_string_new(NULL);
    escapings_write(written, &spot.escapings, value->text);
    if (value_is_recoded(value))
        check_text(value, span_of_buffer(written));
    else
        span_append(written, editor->filler);
    Edit edit = {spot.offset, spot.length, arena_adopt(editor->arena, written)};
    g_array_append_val(editor->edits, edit);
    return NULL;
}

static void check_tree(Transaction *transaction) {
    const Node *root = protobuf_parse_body(&transaction->arena, transaction, ROLE_REQUEST);
    for (ProtobufJsonStyle style = 0; root && style <= PROTOBUF_JSON_PLACES; style++)
        g_assert(json_parse(&transaction->arena, protobuf_to_json(&transaction->arena, root, style),
                            NULL));
    for (const Node *field = root ? root->first : NULL; field && field->next; field = field->next)
        g_assert(protobuf_read_like(&transaction->arena, field, field->next)->next == field->next);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Span bytes = {(const char *)data, size};
    g_autoptr(Descriptors) descriptors = descriptors_new();
    size_t mark = span_find(bytes, SPAN("@@"));
    if (mark != SPAN_NOT_FOUND) {
        descriptors_add(descriptors, span_slice(bytes, 0, mark));
        bytes = span_from(bytes, mark + 2);
    }
    descriptors_use(descriptors);
    g_autoptr(Transaction) transaction = transaction_new();
    Message *request = transaction->request = transaction_new_message(transaction);
    transaction_add_header(transaction, &request->headers,
                           (Header){SPAN("Content-Type"), SPAN("application/protobuf; proto=M")});
    request->body = bytes;
    Field field = {ROLE_REQUEST, 0, PART_BODY, NO_ITEM, SPAN_ABSENT, request, &request->body};
    if (!field_is_protobuf(&field))
        return 0;
    check_tree(transaction);
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(Edit));
    g_autofree char *filler = g_strnfill(size % 200, 'x');
    walk_field(&field, edit_value, &(Editor){&transaction->arena, edits, span_of_string(filler)});
    Span edited = field_splice(&transaction->arena, &field, (Edit *)edits->data, edits->len);
    g_assert(wire_is_message(edited));
    for (guint i = 0; i < edits->len; i++) {
        Edit edit = g_array_index(edits, Edit, i);
        g_assert(span_starts_with(span_from(edited, edit.offset), edit.replacement));
    }
    return 0;
}
