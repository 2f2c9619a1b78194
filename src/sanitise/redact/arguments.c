#include "sanitise/redact/arguments.h"

#include "core/base/words.h"
#include "core/json/scan.h"
#include "decode/values/randomness.h"
#include "model/flow/heartbeat.h"
#include "model/flow/message_kind.h"
#include "sanitise/redact/credential.h"
#include "sanitise/redact/nameless.h"

enum {
    LONGEST_COMMAND = 4096,
    MOST_IN_LOWER_CASE = 2 // arguments; more make a sentence
};

typedef struct {
    Names *names;
    const Field *field;
    Layer layer;
    ArgumentVisitor visit;
    void *context;
} ArgumentSearch;

typedef struct {
    Span name;
    CallPurpose purpose;
    Topic topic;
    bool is_answer;
    size_t count; // of the arguments that are text
} NamedCall;

static NamedCall call_named(const ArgumentSearch *search, Span name) {
    // An object's keys are judged one by one.
    if (!name.len || span_find_byte(name, '+') != SPAN_NOT_FOUND)
        return (NamedCall){0};
    return (NamedCall){
        name, span_equal_nocase(name, SPAN("pass")) ? PURPOSE_PASSWORD : method_purpose(name),
        .topic = names_match(search->names, name)->topic};
}

// Who logs in comes first. A chat's "login" may have nothing else, but an "auth" has its proof.
static bool is_password_place(const NamedCall *call, size_t position) {
    switch (call->purpose) {
    case PURPOSE_LOGIN:
        return position || (call->count == 1 && name_has_word(call->name, "auth authenticate"));
    case PURPOSE_PASSWORD:
        return position || call->count <= 2;
    case PURPOSE_ACCOUNT:
        return position && name_has_word(call->name, "register signup sign create");
    default:
        return false;
    }
}

static bool is_secret(const NamedCall *call, size_t position, Span text) {
    // What it answers may have gone over another connection, so any may hold a login's token.
    if (call->is_answer)
        return looks_like_key(text);
    if (is_password_place(call, position))
        return !is_never_password(text);
    return call->topic != TOPIC_NONE && call->topic != TOPIC_KEYS && looks_like_credential(text) &&
           (call->topic != TOPIC_LOGIN || position || looks_generated(text));
}

static const Node *first_argument(const Node *root, Span name) {
    for (const Node *child = root->first; child; child = child->next) {
        if (root->kind == NODE_LIST && span_equal(child->text, name))
            return child->next;
        if (child->kind == NODE_LIST && word_is_among(child->name, "params arguments args"))
            return child->first;
    }
    return NULL;
}

static void visit_item(ArgumentSearch *search, const Node *item) {
    Value object = {VALUE_OBJECT, search->field, .layer = &search->layer};
    Value list = {VALUE_ARRAY, search->field, item->parent->parent ? &object : NULL,
                  item->parent->name, .layer = &search->layer};
    g_auto(Layer) layer =
        layer_open(&search->layer, span_slice(item->raw, 1, item->raw.len - 1), ESCAPING_JSON);
    search->visit(&(Value){VALUE_STRING, search->field, &list, .index = item->position,
                           .text = layer.text, .layer = &layer},
                  search->context);
}

// Returns whether it is JSON.
static bool search_packet(ArgumentSearch *search, Span packet) {
    bool is_answer = span_starts_with(packet, SPAN("43")) || span_starts_with(packet, SPAN("46"));
    if (search->field->role != ROLE_REQUEST && !is_answer)
        return true;
    g_auto(Arena) arena = {0};
    StreamMessage message = {SENDER_CLIENT, MESSAGE_TEXT, .body = packet};
    MessageDocument document = message_parse(&arena, &message, 0);
    const Node *root = document.root;
    if (!root || root->content != CONTENT_JSON || !span_holds(packet, root->raw))
        return false;
    NamedCall call = call_named(search, message_kind(&arena, &message, document));
    call.is_answer = is_answer && root->kind == NODE_LIST;
    const Node *first = call.is_answer ? root->first : first_argument(root, call.name);
    for (const Node *item = first; item; item = item->next)
        call.count += item->kind == NODE_STRING;
    size_t position = 0;
    for (const Node *item = first; item; item = item->next) {
        // JSON in a string is judged by its own names.
        if (item->kind == NODE_STRING && !item->first && is_secret(&call, position++, item->text))
            visit_item(search, item);
    }
    return true;
}

static void visit_word(ArgumentSearch *search, Span name, Span word) {
    search->visit(
        &(Value){VALUE_MENTION, search->field, .name = name, .text = word, .layer = &search->layer},
        search->context);
}

// The lines after it may be headers, as in STOMP.
static void search_command(ArgumentSearch *search, Span text) {
    Span arguments, word;
    if (text.len > LONGEST_COMMAND || !span_split(&text, '\n', &arguments))
        return;
    arguments = span_trim(arguments);
    if (!span_split(&arguments, ' ', &word))
        return;
    NamedCall call = call_named(search, word);
    for (Span line, name; call.purpose == PURPOSE_LOGIN && span_split(&text, '\n', &line);) {
        if (span_split(&line, ':', &name) && line.len && names_password(name))
            visit_word(search, name, span_trim(line));
    }
    for (Span rest = arguments; span_split(&rest, ' ', &word);)
        call.count += word.len > 0;
    if (call.count > MOST_IN_LOWER_CASE && span_until(call.name, 0, G_CSET_a_2_z) < call.name.len)
        call.purpose = PURPOSE_NONE;
    for (size_t position = 0; span_split(&arguments, ' ', &word);) {
        if (word.len && is_secret(&call, position++, word))
            visit_word(search, SPAN_ABSENT, word);
    }
}

// Engine.IO 4 puts a record separator between packets, and 3 a length and a colon before each.
// SignalR ends each with that separator.
static Span take_packet(Span *rest) {
    size_t digits = span_skip(*rest, 0, G_CSET_DIGITS);
    bool has_length = digits && span_at(*rest, digits) == ':';
    size_t start = has_length ? digits + 1 : 0;
    size_t end = start;
    for (size_t depth = 0; end < rest->len && rest->ptr[end] != '\x1e'; end++) {
        char byte = rest->ptr[end];
        if (byte == '"')
            end = json_scan_string(*rest, end).end - 1;
        depth += byte_in(byte, "[{");
        if (has_length && depth && byte_in(byte, "]}") && !--depth) {
            end++;
            break;
        }
    }
    Span packet = span_slice(*rest, start, end);
    *rest = span_from(*rest, end + (span_at(*rest, end) == '\x1e'));
    return packet;
}

void secret_arguments_search(Names *names, const Transaction *transaction, const Field *field,
                             ArgumentVisitor visit, void *context) {
    if (!transaction || field->part != PART_BODY ||
        (field_is_streamed(field) ? message_is_grpc(field->message)
                                  : !request_is_engine_io(transaction->request)))
        return;
    ArgumentSearch search = {names, field, layer_plain(NULL, *field->bytes, ESCAPING_NONE), visit,
                             context};
    for (Span rest = *field->bytes, packet; rest.len;) {
        if ((packet = take_packet(&rest)).len && !search_packet(&search, packet))
            search_command(&search, packet);
    }
}
