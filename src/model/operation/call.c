#include "model/operation/call.h"

#include "core/base/words.h"
#include "core/message/placeholder.h"
#include "decode/values/walk.h"
#include "model/endpoint/endpoint.h"
#include "model/endpoint/ids.h"
#include "model/flow/candidates.h"
#include "model/operation/graphql.h"
#include "model/rules/pattern.h"

#define ACTION_FIELDS "method action op cmd command operation"
#define ARGUMENT_FIELDS "params arguments args"
#define ENVELOPE_FIELDS "id tag seq version v token auth sid session"

enum {
    LONGEST_ACTION = 120 // what a batch has beyond it is left out
};

// The fields of a query, a form or one outermost JSON object.
typedef struct {
    Span operation_name;
    Span query;
    Span field; // the first of ACTION_FIELDS, and its value
    Span value;
    bool is_parameter;
    bool has_variables;
    bool has_arguments;
    bool has_data;
} CallFields;

typedef struct {
    Arena *arena;
    Span by;
    Span actions;     // with commas between
    GString *scratch; // NULL until it is needed
    CallFields fields;
    bool is_batch;
    Call doubtful;
} CallReader;

static GString *empty_scratch(CallReader *reader) {
    return reader->scratch =
               reader->scratch ? g_string_truncate(reader->scratch, 0) : g_string_new(NULL);
}

static bool is_listed(Span list, Span item) {
    for (Span rest = list, listed; span_split(&rest, ',', &listed);) {
        if (span_equal(listed, item))
            return true;
    }
    return false;
}

static void add_action(CallReader *reader, Span text) {
    Span actions = reader->actions;
    if (!text.len || actions.len + text.len > LONGEST_ACTION)
        return;
    // Nothing that would end a section's name in the rules file, or be a pattern there.
    g_autofree char *escaped = g_uri_escape_bytes((const guint8 *)text.ptr, text.len, "/:$@?");
    if (!is_listed(actions, span_of_string(escaped)))
        reader->actions =
            arena_printf(reader->arena, "%s%s%s", actions.ptr, actions.len ? "," : "", escaped);
}

// As a programmer would name a procedure, and unlike text, an id or a secret.
static bool is_procedure_name(Span text) {
    for (size_t i = 0; i < text.len; i++) {
        if (!g_ascii_isalnum(text.ptr[i]) && !byte_in(text.ptr[i], "_-./:$"))
            return false;
    }
    return text.len && text.len <= LONGEST_ACTION && !g_ascii_isdigit(text.ptr[0]) &&
           !segment_looks_like_id(text);
}

static void add_procedure(CallReader *reader, Span text) {
    if (is_procedure_name(text))
        add_action(reader, text);
}

// The GetItem of "DynamoDB_20120810.GetItem", or the Add of "http://tempuri.org/Add".
static Span last_part(Span text, const char *separators) {
    size_t start = text.len;
    while (start && !byte_in(text.ptr[start - 1], separators))
        start--;
    return span_from(text, start);
}

static bool add_graphql(CallReader *reader, Span document, Span chosen) {
    if (!graphql_append_name(empty_scratch(reader), document))
        return false;
    for (Span rest = chosen.len ? chosen : span_of_buffer(reader->scratch), name;
         span_split(&rest, ',', &name);)
        add_action(reader, name);
    return true;
}

static void end_fields(CallReader *reader) {
    CallFields fields = reader->fields;
    reader->fields = (CallFields){0};
    if (fields.query.len && add_graphql(reader, fields.query, fields.operation_name))
        return;
    // A persisted query has no document.
    if (fields.operation_name.len && fields.has_variables) {
        add_procedure(reader, fields.operation_name);
        return;
    }
    if (!fields.value.len)
        return;
    bool is_certain = fields.is_parameter
                          ? word_is_among(fields.field, "action do")
                          : fields.has_arguments && word_is_among(fields.field, "method");
    if (is_certain)
        add_action(reader, fields.value);
    else if (!reader->is_batch && !reader->doubtful.action.ptr)
        reader->doubtful = (Call){fields.value, fields.field, fields.has_data};
}

static void read_field(CallReader *reader, const Value *value) {
    CallFields *fields = &reader->fields;
    Span name = value->name;
    bool is_parameter = !value_is_json(value);
    bool is_text = is_parameter || value->kind == VALUE_STRING;
    if (is_text && span_equal(name, SPAN("query"))) {
        fields->query = arena_copy(reader->arena, value->text);
    } else if (is_text && span_equal(name, SPAN("operationName"))) {
        fields->operation_name = arena_copy(reader->arena, value->text);
    } else if (word_is_among(name, "variables extensions")) {
        fields->has_variables = true;
    } else if (word_is_among(name, "jsonrpc " ARGUMENT_FIELDS)) {
        fields->has_arguments = true;
    } else if (is_text && !fields->value.len && is_procedure_name(value->text) &&
               (word_is_among(name, ACTION_FIELDS) ||
                (is_parameter && word_is_among(name, "do")))) {
        fields->field = arena_copy(reader->arena, name);
        fields->value = arena_copy(reader->arena, value->text);
        fields->is_parameter = is_parameter;
    } else {
        fields->has_data |= !word_is_among(name, ENVELOPE_FIELDS);
    }
}

static bool is_element(const Value *value, Span local_name) {
    return value && value->kind == VALUE_ELEMENT && !value_is_out_of_reach(value) &&
           span_equal(last_part(value->name, ":"), local_name);
}

// GraphQL's file uploads put the call in a part with this name.
static bool is_outermost(const Value *value) {
    const Value *parent = value->parent;
    return !parent || (parent->kind == VALUE_PART && span_equal(parent->name, SPAN("operations")));
}

static bool is_call_object(const Value *value) {
    const Value *parent = value->parent;
    return value->kind == VALUE_OBJECT &&
           (is_outermost(value) || (parent->kind == VALUE_ARRAY && is_outermost(parent)));
}

static const void *visit_any(const Value *value, void *context) {
    CallReader *reader = context;
    const Value *parent = value->parent;
    if (is_call_object(value)) {
        end_fields(reader);
        reader->is_batch = parent != NULL;
    } else if (parent ? is_call_object(parent)
                      : value->kind == VALUE_PARAMETER || value->kind == VALUE_PART) {
        read_field(reader, value);
    } else if (reader->actions.len || !parent) {
        return NULL;
    } else if (value->kind == VALUE_ELEMENT && is_element(parent, SPAN("Body")) &&
               is_element(parent->parent, SPAN("Envelope"))) {
        add_procedure(reader, last_part(value->name, ":"));
    } else if (value->kind == VALUE_ELEMENT_TEXT && is_element(parent, SPAN("methodName")) &&
               is_element(parent->parent, SPAN("methodCall"))) {
        add_procedure(reader, value->text);
    }
    return NULL;
}

// A pointer also finds its value in each item of a batch.
static bool is_at(CallReader *reader, const Value *value) {
    const Value *root = value;
    for (; root->parent; root = root->parent) {
        if (!value_is_container(root->parent))
            return false;
    }
    value_append_at(empty_scratch(reader), value);
    Span at = span_of_buffer(reader->scratch);
    return pattern_matches_pointer(reader->by, at) ||
           (root->kind == VALUE_ARRAY &&
            pattern_matches_pointer(reader->by, span_from(at, span_until(at, 1, "/"))));
}

static const void *visit_chosen(const Value *value, void *context) {
    CallReader *reader = context;
    bool chosen =
        !value_is_container(value) && !value_is_out_of_reach(value) &&
        (span_at(reader->by, 0) == '/' ? is_at(reader, value)
                                       : (!value->parent || is_call_object(value->parent)) &&
                                             pattern_matches(reader->by, value->name));
    if (chosen && !placeholder_find(value->text).ptr)
        add_action(reader, value->text);
    return NULL;
}

static void read_part(CallReader *reader, Message *request, Part part) {
    Field field = {ROLE_REQUEST, .part = part, .item = NO_ITEM, .message = request,
                   .bytes = part == PART_BODY ? &request->body : &request->query};
    if (reader->actions.len || !field.bytes->len)
        return;
    reader->is_batch = false;
    walk_field(&field, reader->by.ptr ? visit_chosen : visit_any, reader);
    end_fields(reader);
}

// The first parameter, if it is a bare word, as in ?tagging; digits would make it a cache buster.
// Those who sign for S3 sort the parameters, and may write ?tagging=.
static void read_flag(CallReader *reader, const Message *request) {
    bool is_s3 = headers_find(&request->headers, SPAN("X-Amz-Content-Sha256")).ptr != NULL;
    Span rest = request->query;
    rest.len -= is_s3 && span_until(rest, 0, "&=") + 1 == rest.len;
    for (Span word; !reader->actions.len && span_split(&rest, '&', &word);) {
        if (is_procedure_name(word) && span_until(word, 0, G_CSET_DIGITS "/:$") == word.len &&
            !text_looks_generated(word))
            add_action(reader, arena_printf(reader->arena, "?%.*s", (int)word.len, word.ptr));
        rest = is_s3 ? rest : SPAN_ABSENT;
    }
}

static void read_headers(CallReader *reader, const Message *request) {
    const Headers *headers = &request->headers;
    add_procedure(reader, last_part(headers_find(headers, SPAN("X-Amz-Target")), "."));
    Span soap_action = headers_find(headers, SPAN("SOAPAction"));
    soap_action.len -= span_ends_with(soap_action, SPAN("\""));
    add_procedure(reader, last_part(soap_action, "\"/#:"));
    if (span_equal_nocase(message_media_type(request), SPAN("application/graphql")))
        add_graphql(reader, request->body, SPAN_ABSENT);
}

Call call_read(Arena *arena, Message *request, Span by) {
    CallReader reader = {arena, by, .actions = SPAN("")};
    Span chosen_header = by.ptr ? headers_find(&request->headers, by) : SPAN_ABSENT;
    if (!by.ptr)
        read_headers(&reader, request);
    else if (!placeholder_find(chosen_header).ptr)
        add_action(&reader, chosen_header);
    read_part(&reader, request, PART_BODY);
    read_part(&reader, request, PART_QUERY);
    if (!by.ptr && !reader.doubtful.action.ptr && request->query.len)
        read_flag(&reader, request);
    if (reader.scratch)
        g_string_free(reader.scratch, TRUE);
    return reader.actions.len ? (Call){.action = reader.actions} : reader.doubtful;
}
