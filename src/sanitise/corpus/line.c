#include "sanitise/corpus/line.h"

#include "core/base/error.h"
#include "core/json/escape.h"
#include "sanitise/corpus/writer.h"
#include "sanitise/corpus/written_members.h"

#include <inttypes.h>

// A body as the line has it.
typedef struct {
    Span text;
    int encoding;
} WrittenBody;

enum {
    LONGEST_KEPT_LINE = 1 << 20,
    // For the messages, headers and records of a line, and what its readers add.
    USUAL_STRUCT_BYTES = 2560
};

enum {
    AS_UTF8,
    AS_BASE64,
    WITHHELD
};

static const char *const ENCODINGS[] = {"utf8", "base64", "withheld", NULL};
static const char *const CLOSERS[] = {"client", "server", NULL};

// Each of these is what an object is read into. It has a field of its own for a member that is
// converted afterwards.

typedef struct {
    Message message;
    WrittenBody body;
    int64_t status;
    int framing;
} MessageFields;

typedef struct {
    StreamMessage message;
    WrittenBody body;
    int from;
    int type;
} StreamFields;

typedef struct {
    Transaction transaction;
    uint64_t version;
    int64_t stream;
    int closed_by;
} LineFields;

static bool read_header(MemberReader *reader, const Member *member, void *outer) {
    Headers *headers = (void *)((char *)outer + member->offset);
    headers->items = arena_grow(reader->arena, headers->items, headers->count, sizeof(Header));
    Header *header = &headers->items[headers->count++];
    if (!members_take(reader, '[') || !read_written_latin1(reader, member, &header->name) ||
        !members_take(reader, ',') || !read_written_latin1(reader, member, &header->value) ||
        !members_take(reader, ']'))
        return !*reader->fault &&
               members_refuse(reader, member_key(member), "a list of [name, value] pairs");
    return true;
}

static bool decode_body(MemberReader *reader, const char *prefix, WrittenBody written, Span *body) {
    MemberReader inner = {.prefix = prefix, .fault = reader->fault};
    *body = written.text;
    if (written.encoding == WITHHELD)
        return !body->ptr || members_refuse(&inner, SPAN("body"), "null, since it is withheld");
    if (!body->ptr)
        return members_refuse(&inner, SPAN("body"), "a string");
    // The writer would choose the encoding anew.
    reader->needs_rewriting |= written.encoding == AS_BASE64;
    return written.encoding == AS_UTF8 || members_decode_base64(&inner, SPAN("body"), body);
}

#define BODY_MEMBERS(Struct)                                                                       \
    MEMBER("body", Struct, body.text, MEMBER_TEXT, NULLABLE),                                      \
        MEMBER("body_encoding", Struct, body.encoding, MEMBER_CHOICE, .words = ENCODINGS)

#define OF_MESSAGE(field, ...) MEMBER(#field, MessageFields, message.field, __VA_ARGS__)

#define SHARED_MEMBERS                                                                             \
    OF_MESSAGE(version, MEMBER_LATIN1, NULLABLE),                                                  \
        OF_MESSAGE(headers, MEMBER_LIST, .read = read_header),                                     \
        OF_MESSAGE(trailers, MEMBER_LIST, .read = read_header),                                    \
        MEMBER("framing", MessageFields, framing, MEMBER_CHOICE, .words = FRAMING_NAMES),          \
        BODY_MEMBERS(MessageFields), OF_MESSAGE(body_len, MEMBER_COUNT),                           \
        OF_MESSAGE(encoded_body, MEMBER_BASE64, NULLABLE), OF_MESSAGE(complete, MEMBER_BOOL),      \
        OF_MESSAGE(first_event, MEMBER_COUNT), OF_MESSAGE(last_event, MEMBER_COUNT)

static const Member REQUEST[] = {OF_MESSAGE(method, MEMBER_LATIN1), OF_MESSAGE(path, MEMBER_LATIN1),
                                 OF_MESSAGE(query, MEMBER_LATIN1, NULLABLE), SHARED_MEMBERS};

static const Member RESPONSE[] = {
    MEMBER("status", MessageFields, status, MEMBER_SMALL_COUNT, NULLABLE),
    OF_MESSAGE(reason, MEMBER_LATIN1, NULLABLE), SHARED_MEMBERS};

// NULL after a fault.
ALWAYS_INLINE Message *read_message(MemberReader *reader, const char *prefix, MemberTable table) {
    MessageFields *fields = arena_new(reader->arena, MessageFields, 1);
    fields->status = NO_STATUS;
    if (!members_read(reader, prefix, table, fields) ||
        !decode_body(reader, prefix, fields->body, &fields->message.body))
        return NULL;
    fields->message.status = (int)fields->status;
    fields->message.framing = (Framing)fields->framing;
    return &fields->message;
}

static bool read_request(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    Transaction *transaction = line;
    transaction->request = read_message(reader, "request.", MEMBER_TABLE(REQUEST));
    return transaction->request != NULL;
}

static bool read_response(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    Transaction *transaction = line;
    transaction->response = read_message(reader, "response.", MEMBER_TABLE(RESPONSE));
    return transaction->response != NULL;
}

static bool read_interim(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    const Message *interim = read_message(reader, "interim[].", MEMBER_TABLE(RESPONSE));
    if (interim)
        transaction_add_interim(line, interim);
    return interim != NULL;
}

static bool read_stream_message(MemberReader *reader, const Member *member G_GNUC_UNUSED,
                                void *line) {
    static const Member members[] = {
        MEMBER("from", StreamFields, from, MEMBER_CHOICE, .words = SENDER_NAMES),
        MEMBER("type", StreamFields, type, MEMBER_CHOICE, .words = MESSAGE_TYPE_NAMES),
        MEMBER("t_ms", StreamFields, message.t_us, MEMBER_MICROSECONDS),
        MEMBER("event", StreamFields, message.event, MEMBER_COUNT), BODY_MEMBERS(StreamFields)};
    StreamFields fields = {0};
    if (!members_read(reader, "messages[].", MEMBER_TABLE(members), &fields) ||
        !decode_body(reader, "messages[].", fields.body, &fields.message.body))
        return false;
    if (fields.type == MESSAGE_EVENT)
        return members_refuse(reader, SPAN("messages[].type"),
                              "that of a WebSocket's or a gRPC call's message");
    fields.message.from = (Sender)fields.from;
    fields.message.type = (MessageType)fields.type;
    transaction_add_message(line, fields.message);
    return true;
}

static bool read_moment(MemberReader *reader, const char *prefix, Moment *moment) {
    static const Member members[] = {MEMBER("t_ms", Moment, t_us, MEMBER_MICROSECONDS),
                                     MEMBER("event", Moment, event, MEMBER_COUNT)};
    MemberReader inner = {.prefix = prefix, .fault = reader->fault};
    return members_read(reader, prefix, MEMBER_TABLE(members), moment) &&
           (moment->event || members_refuse(&inner, SPAN("event"), "a whole number, from 1"));
}

static bool read_close(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    return read_moment(reader, "closed_at.", &((Transaction *)line)->closed_at);
}

static bool read_event(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    Moment end = {0};
    bool is_read = read_moment(reader, "events[].", &end);
    transaction_add_event(line, end);
    return is_read;
}

#define OF_REDACTION(field, ...) MEMBER(#field, Redaction, field, __VA_ARGS__)

static bool read_redaction(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    static const Member members[] = {OF_REDACTION(where, MEMBER_TEXT),
                                     OF_REDACTION(at, MEMBER_TEXT, NULLABLE),
                                     OF_REDACTION(item, MEMBER_SMALL_COUNT, NULLABLE),
                                     OF_REDACTION(offset, MEMBER_COUNT),
                                     OF_REDACTION(length, MEMBER_COUNT),
                                     OF_REDACTION(spelling, MEMBER_TEXT),
                                     OF_REDACTION(rule, MEMBER_TEXT),
                                     OF_REDACTION(placeholder, MEMBER_TEXT, NULLABLE),
                                     OF_REDACTION(format, MEMBER_TEXT, NULLABLE | OPTIONAL)};
    Transaction *transaction = line;
    transaction_add_redaction(transaction, (Redaction){0});
    return members_read(reader, "redactions[].", MEMBER_TABLE(members),
                        &transaction->redactions[transaction->redaction_count - 1]);
}

static bool read_anomaly(MemberReader *reader, const Member *member G_GNUC_UNUSED, void *line) {
    static const Member members[] = {MEMBER("kind", Anomaly, kind, MEMBER_TEXT),
                                     MEMBER("detail", Anomaly, detail, MEMBER_TEXT)};
    Anomaly anomaly = {0};
    bool is_read = members_read(reader, "anomalies[].", MEMBER_TABLE(members), &anomaly);
    transaction_add_anomaly(line, anomaly);
    return is_read;
}

#define OF_LINE(key, field, ...) MEMBER(key, LineFields, transaction.field, __VA_ARGS__)

static const Member LINE[] = {
    MEMBER("v", LineFields, version, MEMBER_COUNT),
    OF_LINE("capture", capture, MEMBER_TEXT),
    OF_LINE("conn", conn, MEMBER_COUNT),
    OF_LINE("seq", seq, MEMBER_COUNT),
    MEMBER("stream", LineFields, stream, MEMBER_SMALL_COUNT, NULLABLE | OPTIONAL),
    OF_LINE("listen", listen, MEMBER_TEXT, NULLABLE),
    OF_LINE("upstream", upstream, MEMBER_TEXT, NULLABLE),
    OF_LINE("scheme", scheme, MEMBER_TEXT, NULLABLE),
    OF_LINE("upstream_scheme", upstream_scheme, MEMBER_TEXT, NULLABLE | OMITTED_IF_EMPTY),
    OF_LINE("exact", exact, MEMBER_BOOL),
    OF_LINE("t_ms", t_us, MEMBER_MICROSECONDS),
    OF_LINE("time", time_us, MEMBER_TIME),
    OF_LINE("elapsed_ms", elapsed_us, MEMBER_MICROSECONDS, NULLABLE),
    OF_LINE("keep_alive", keep_alive, MEMBER_BOOL),
    MEMBER("closed_by", LineFields, closed_by, MEMBER_CHOICE, NULLABLE, .words = CLOSERS),
    OF_LINE("closed_at", closed_at, MEMBER_OBJECT, NULLABLE | OPTIONAL, .read = read_close),
    OF_LINE("request", request, MEMBER_OBJECT, NULLABLE, .read = read_request),
    OF_LINE("response", response, MEMBER_OBJECT, NULLABLE, .read = read_response),
    OF_LINE("interim", interim_count, MEMBER_LIST, .read = read_interim),
    OF_LINE("messages", message_count, MEMBER_LIST, OPTIONAL, .read = read_stream_message),
    OF_LINE("events", event_count, MEMBER_LIST, OPTIONAL, .read = read_event),
    OF_LINE("redactions", redaction_count, MEMBER_LIST, .read = read_redaction),
    OF_LINE("anomalies", anomaly_count, MEMBER_LIST, .read = read_anomaly)};

static bool refuse_text(Span line, size_t offset, GError **error) {
    if (span_starts_with(line, SPAN("<<<<<<<")) || span_starts_with(line, SPAN("=======")) ||
        span_starts_with(line, SPAN(">>>>>>>")) || span_starts_with(line, SPAN("|||||||")))
        return fail_with(error, "a merge conflict marker; resolve the conflict, or extract again");
    if (span_starts_with(line, SPAN("\xff\xfe")) || span_starts_with(line, SPAN("\xfe\xff")))
        return fail_with(error, "UTF-16 text; save the corpus as UTF-8");
    if (span_at(line, 0) != '{')
        return fail_with(error, "not a JSON object, so this is no corpus line");
    if (offset >= line.len)
        return fail_with(error,
                         "the JSON is cut short; a corpus has one whole object on each line");
    return fail_with(error, "broken JSON at byte %zu", offset + 1);
}

// Broken JSON, another version or none at all is the cause of whatever else is wrong with a line.
// False, with `error` set, if it is one of those.
static bool check_text(Span line, GError **error) {
    g_auto(Arena) tree = {0};
    size_t offset = 0;
    const JsonNode *root = json_parse(&tree, line, &offset);
    if (!root || root->kind != JSON_KIND_OBJECT)
        return refuse_text(line, offset, error);
    const JsonNode *written = json_member(root, SPAN("v"));
    if (!written)
        return fail_with(error, "the field `v` is missing");
    uint64_t version = 0;
    if (!span_to_uint64(written->raw, &version))
        return true;
    if (version > CORPUS_VERSION)
        return fail_with(error,
                         "corpus format version %" PRIu64 " is newer than this ofcap reads (%d); "
                         "upgrade ofcap",
                         version, CORPUS_VERSION);
    return version || fail_with(error, "`v` should be a format version, from 1");
}

static Transaction *parse_line(Span line, size_t more_room, bool *needs_rewriting, GError **error) {
    LineFields fields = {.stream = -1};
    Transaction *parsed = &fields.transaction;
    g_autoptr(GError) fault = NULL;
    arena_reserve(&parsed->arena, line.len + USUAL_STRUCT_BYTES + more_room);
    MemberReader reader = {json_cursor(line), &parsed->arena, arena_take(&parsed->arena, line.len),
                           "", .fault = &fault};
    if (!members_read(&reader, "", MEMBER_TABLE(LINE), &fields) ||
        json_skip_space(line, reader.cursor.at) < line.len || !fields.version ||
        fields.version > CORPUS_VERSION) {
        arena_clear(&parsed->arena);
        if (check_text(line, error))
            g_propagate_error(error, g_steal_pointer(&fault));
        return NULL;
    }
    *needs_rewriting = reader.needs_rewriting || line.ptr[0] != '{' ||
                       reader.cursor.at < line.len || fields.version != CORPUS_VERSION ||
                       !fields.stream ||
                       (parsed->upstream_scheme.ptr && !parsed->upstream_scheme.len);
    parsed->stream = (uint32_t)MAX(fields.stream, 0);
    parsed->closed_by = (ClosedBy)(CLOSED_BY_CLIENT + fields.closed_by);
    if (parsed->request && parsed->response)
        parsed->response->call = parsed->request->path;
    Transaction *transaction = transaction_new();
    *transaction = *parsed;
    return transaction;
}

Transaction *corpus_parse_line(Span line, GError **error) {
    return parse_line(line, 0, &(bool){false}, error);
}

// The parser passes the bytes past ASCII on unseen.
static bool needs_no_further_escape(Span line) {
    for (size_t at = 0, len = 0; (at = span_skip_ascii(line, at)) < line.len; at += len) {
        gunichar point = 0;
        if (!span_read_character(line, at, &point, &len) ||
            json_needs_escape(JSON_TO_ONE_LINE, point))
            return false;
    }
    return true;
}

Transaction *corpus_parse_and_keep_line(Span line, Span *kept, GError **error) {
    bool needs_rewriting = true;
    Transaction *transaction = parse_line(line, line.len, &needs_rewriting, error);
    bool is_kept = transaction && !needs_rewriting && line.len <= LONGEST_KEPT_LINE &&
                   needs_no_further_escape(line);
    *kept = is_kept ? arena_copy(&transaction->arena, line) : SPAN_ABSENT;
    return transaction;
}
