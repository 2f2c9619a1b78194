#include "report/terminal/body.h"

#include "analyse/schema/numbers.h"
#include "core/json/json.h"
#include "core/message/placeholder.h"
#include "decode/document/message.h"
#include "decode/document/protobuf.h"

enum {
    DEEPEST_INDENT = 40,
    HEX_ROW = 16
};

typedef struct {
    Printer *printer;
    Span body;
    HiddenNumbers hidden;
} JsonPrinter;

static void indent(Printer *printer, unsigned depth) {
    for (unsigned i = 0; i <= MIN(depth, DEEPEST_INDENT); i++)
        print_span(printer, TEXT_PLAIN, SPAN("  "));
}

// Keys, strings and numbers are shown as they were written.
static void print_node(JsonPrinter *json, const JsonNode *node, unsigned depth) {
    Printer *printer = json->printer;
    indent(printer, depth);
    if (node->key.ptr) {
        print_span(printer, TEXT_CYAN, (Span){node->raw_key.ptr - 1, node->raw_key.len + 2});
        print_span(printer, TEXT_PLAIN, SPAN(": "));
    }
    if (node->kind < JSON_KIND_ARRAY) {
        print_span(printer, node->kind == JSON_KIND_STRING ? TEXT_GREEN : TEXT_PLAIN, node->raw);
    } else {
        print_span(printer, TEXT_PLAIN, span_slice(node->raw, 0, 1));
        if (node->first) {
            print_end(printer);
            for (const JsonNode *child = node->first; child; child = child->next)
                print_node(json, child, depth + 1);
            indent(printer, depth);
        }
        print_span(printer, TEXT_PLAIN, span_from(node->raw, node->raw.len - 1));
    }
    if (node->next)
        print_span(printer, TEXT_PLAIN, SPAN(","));
    Span hidden = hidden_number_at(&json->hidden, (size_t)(node->raw.ptr - json->body.ptr));
    if (hidden.ptr)
        print_text(printer, TEXT_FAINT, "  // %.*s", (int)hidden.len, hidden.ptr);
    print_end(printer);
}

static void print_lines(Printer *printer, Span text) {
    text.len -= span_ends_with(text, SPAN("\n"));
    for (Span line; span_split(&text, '\n', &line);) {
        if (line.len)
            indent(printer, 0);
        print_span(printer, TEXT_PLAIN, line);
        print_end(printer);
    }
}

static void print_hex(Printer *printer, Span bytes) {
    static const char digits[] = "0123456789abcdef";
    for (size_t start = 0; start < bytes.len && !*printer->error; start += HEX_ROW) {
        Span row = span_slice(bytes, start, MIN(start + HEX_ROW, bytes.len));
        char hex[HEX_ROW * 3 + 1];
        char letters[HEX_ROW];
        memset(hex, ' ', sizeof hex);
        for (size_t i = 0; i < row.len; i++) {
            unsigned char byte = (unsigned char)row.ptr[i];
            hex[i * 3] = digits[byte >> 4];
            hex[i * 3 + 1] = digits[byte & 0xf];
            letters[i] = g_ascii_isprint(byte) ? row.ptr[i] : '.';
        }
        print_text(printer, TEXT_FAINT, "  %08zx  ", start);
        print_text(printer, TEXT_PLAIN, "%.*s|%.*s|", (int)sizeof hex, hex, (int)row.len, letters);
        print_end(printer);
    }
}

// Much as protoc decodes it. Bytes are in hex.
static void print_fields(Printer *printer, const Node *message, unsigned depth) {
    for (const Node *field = message->first; field && !*printer->error; field = field->next) {
        indent(printer, depth);
        print_span(printer, TEXT_CYAN, field->name);
        ProtobufKind kind = node_protobuf(field)->kind;
        print_span(printer, TEXT_PLAIN, kind == PROTOBUF_MESSAGE ? SPAN(" {") : SPAN(": "));
        if (kind == PROTOBUF_MESSAGE) {
            print_end(printer);
            print_fields(printer, field, depth + 1);
            indent(printer, depth);
            print_span(printer, TEXT_PLAIN, SPAN("}"));
        } else if (field->kind == NODE_BYTES) {
            print_text(printer, TEXT_FAINT, "(%zu bytes)", field->text.len);
        } else {
            print_span(printer, TEXT_FAINT,
                       kind == PROTOBUF_BYTES && !is_placeholder(field->text) ? SPAN("0x")
                                                                              : SPAN(""));
            print_span(printer, kind == PROTOBUF_TEXT ? TEXT_GREEN : TEXT_PLAIN,
                       kind == PROTOBUF_TEXT ? field->raw : field->text);
        }
        print_end(printer);
    }
}

// JSON may stand behind `skipped` bytes of a prefix.
static void print_field(Printer *printer, const Transaction *transaction, const Field *field,
                        Span body, size_t skipped) {
    g_auto(Arena) arena = {0};
    const JsonNode *root = json_parse(&arena, span_from(body, skipped), NULL);
    if (root) {
        if (skipped)
            print_lines(printer, span_slice(body, 0, skipped));
        JsonPrinter json = {printer, body, hidden_numbers_of(transaction, field)};
        print_node(&json, root, 0);
        hidden_numbers_clear(&json.hidden);
    } else if (span_is_utf8(body) && span_find_byte(body, '\0') == SPAN_NOT_FOUND) {
        print_lines(printer, body);
    } else {
        print_hex(printer, body);
    }
}

void print_body(Printer *printer, const Transaction *transaction, const Message *message,
                Role role) {
    g_auto(Arena) arena = {0};
    const Node *root = role == ROLE_INTERIM ? NULL : protobuf_parse_body(&arena, transaction, role);
    if (root)
        print_fields(printer, root, 0);
    else
        print_field(printer, transaction, &(Field){role, .part = PART_BODY}, message->body, 0);
}

void print_message_body(Printer *printer, const Transaction *transaction, size_t position) {
    const StreamMessage *message = &transaction->messages[position];
    g_auto(Arena) arena = {0};
    const Node *root = protobuf_parse_message(&arena, transaction, position);
    if (root)
        print_fields(printer, root, 0);
    else
        print_field(printer, transaction, &(Field){.index = position + 1, .part = PART_BODY},
                    message->body, message_parse(&arena, message, 0).prefix.len);
}
