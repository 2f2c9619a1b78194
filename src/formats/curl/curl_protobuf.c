#include "formats/curl/curl_protobuf.h"

#include "decode/grpc/frames.h"
#include "decode/values/field.h"

const char curl_protobuf_functions[] =
    "# For Protocol Buffers. But for `byte`, each of these rewrites its input.\n"
    "byte() { printf \"\\\\$(printf %o \"$1\")\"; }\n"
    "as_octal() { od -An -v -to1 | tr -d '\\n' | tr ' ' '\\\\'; }\n"
    "as_base64() { base64 | tr -d '\\n'; }\n"
    "as_varint() {\n"
    "  n=$(tr -cd 0-9); n=${n#\"${n%%[!0]*}\"}; n=${n:-0}\n"
    "  while [ \"$n\" -ge 128 ]; do byte $((n % 128 + 128)); n=$((n / 128)); done; byte \"$n\"\n"
    "}\n"
    "as_bytes() {\n"
    "  hex=$(cat)\n"
    "  case $hex in *[!0-9a-fA-F]*) printf %s \"$hex\"; return ;; esac\n"
    "  for pair in $(echo \"$hex\" | fold -w2); do byte $((0x$pair)); done\n"
    "}\n"
    "with_length() { data=$(as_octal); echo $((${#data} / 4)) | as_varint; printf \"$data\"; }\n"
    "in_frame() {\n"
    "  data=$(as_octal); byte 0\n"
    "  for bits in 24 16 8 0; do byte $((${#data} / 4 >> bits & 255)); done; printf \"$data\"\n"
    "}\n";

typedef struct {
    GString *out;
    const GArray *insertions;
    const Span *field;
} MessagePrinter;

bool curl_protobuf_is_touched(const Transaction *transaction, const GArray *insertions) {
    const Message *request = transaction->request;
    for (size_t i = 0; i < transaction->message_count; i++) {
        if (insertions_touch(insertions, &transaction->messages[i].body))
            return true;
    }
    ProtobufValue root;
    return insertions_touch(insertions, &request->body) &&
           protobuf_open(request, false, request->body, &root);
}

static bool holds_insertion(const MessagePrinter *printer, Span part) {
    for (guint i = 0; i < printer->insertions->len; i++) {
        const Insertion *insertion = &g_array_index(printer->insertions, Insertion, i);
        if (insertion->field == printer->field && span_holds(part, insertion_bytes(insertion)))
            return true;
    }
    return false;
}

static void print_part(const MessagePrinter *printer, Span part) {
    insertions_append_part(printer->insertions, printer->out, printer->field, part);
}

static void print_value(const MessagePrinter *printer, const ProtobufValue *value) {
    const char *printed = value->wire.bytes.ptr;
    ProtobufReader reader = protobuf_reader(value);
    for (ProtobufValue field; value->kind == PROTOBUF_MESSAGE && protobuf_next(&reader, &field);) {
        if (field.wire.type != WIRE_LENGTH || !holds_insertion(printer, field.wire.bytes))
            continue;
        print_part(printer, span_between(printed, field.wire.length.ptr));
        g_string_append(printer->out, "  {\n");
        print_value(printer, &field);
        g_string_append(printer->out, "  } | with_length\n");
        printed = span_end(field.wire.bytes);
    }
    print_part(printer, span_between(printed, span_end(value->wire.bytes)));
}

static void print_field(const Field *field, void *context) {
    MessagePrinter *printer = context;
    ProtobufValue root;
    printer->field = field->bytes;
    if (field_open_protobuf(field, &root))
        print_value(printer, &root);
    else
        print_part(printer, *field->bytes);
}

void curl_protobuf_append_printing(const GArray *insertions, GString *out,
                                   const Transaction *transaction) {
    MessagePrinter printer = {out, insertions, NULL};
    Message *request = transaction->request;
    if (!transaction->message_count)
        print_field(
            &(Field){ROLE_REQUEST, .part = PART_BODY, .message = request, .bytes = &request->body},
            &printer);
    for (size_t i = 0; i < transaction->message_count; i++) {
        if (transaction->messages[i].from != SENDER_CLIENT)
            continue;
        g_string_append(out, "  { :\n");
        field_of_stream_message(transaction, i, print_field, &printer);
        g_string_append(out, grpc_is_in_base64(request) ? "  } | in_frame | as_base64\n"
                                                        : "  } | in_frame\n");
    }
}

const char *curl_protobuf_filter(Recoding recoding) {
    return recoding == RECODING_BYTES    ? "as_bytes"
           : recoding == RECODING_VARINT ? "as_varint"
           : recoding >= RECODING_BASE64 ? "as_base64"
                                         : NULL;
}

bool curl_protobuf_needs_functions(const Transaction *transaction, const GArray *insertions) {
    for (guint i = 0; i < insertions->len; i++) {
        if (span_find(g_array_index(insertions, Insertion, i).filters, SPAN("| as_")) !=
            SPAN_NOT_FOUND)
            return true;
    }
    return curl_protobuf_is_touched(transaction, insertions);
}
