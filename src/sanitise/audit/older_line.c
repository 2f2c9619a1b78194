#include "sanitise/audit/older_line.h"

#include "core/json/json.h"
#include "core/message/placeholder.h"
#include "decode/values/spelling_names.h"
#include "sanitise/corpus/writer.h"
#include "sanitise/redact/built_in.h"

enum {
    LONGEST_UNSOUGHT = 15 // a longer secret is found as an echo
};

// False if `stored` has anything that `written` has not. Counts the members that only `written`
// has.
static bool is_within(const JsonNode *stored, const JsonNode *written, size_t *lacking) {
    if (!stored || !written || stored->kind != written->kind || stored->count > written->count)
        return false;
    *lacking += stored->kind == JSON_KIND_OBJECT ? written->count - stored->count : 0;
    const JsonNode *item = written->first;
    for (const JsonNode *child = stored->first; child; child = child->next, item = item->next) {
        if (!is_within(child,
                       stored->kind == JSON_KIND_OBJECT ? json_member(written, child->key) : item,
                       lacking))
            return false;
    }
    return true;
}

static Span line_of(Arena *arena, const Transaction *transaction) {
    GString *line = g_string_new(NULL);
    corpus_append_line(line, transaction);
    return arena_adopt(arena, line);
}

// Every release writes all the fields that it knows.
static bool is_of_earlier_release(Arena *arena, Span line, Span rewritten) {
    size_t lacking = 0;
    return is_within(json_parse(arena, line, NULL), json_parse(arena, rewritten, NULL), &lacking) &&
           lacking;
}

// A stream's `message` lasts only for the visit.
static void add_field(const Field *field, void *fields) {
    Field kept = *field;
    kept.message = field_is_streamed(field) ? NULL : field->message;
    if (field->role != ROLE_ANOMALY)
        g_array_append_val(fields, kept);
}

static GArray *fields_of(Transaction *transaction) {
    GArray *fields = g_array_new(FALSE, FALSE, sizeof(Field));
    fields_of_transaction(transaction, add_field, fields);
    return fields;
}

// The transaction's records for one of its fields.
static GPtrArray *records_of(const Transaction *transaction, const Field *field) {
    GPtrArray *records = g_ptr_array_new();
    g_autoptr(GString) where = g_string_new(NULL);
    field_append_where(where, field);
    Redaction *record = NULL;
    for (size_t count = field_records(transaction, field, &record); count--; record++) {
        if (record->item == field->item && span_equal(record->where, span_of_buffer(where)))
            g_ptr_array_add(records, record);
    }
    return records;
}

static bool stands_at(Arena *arena, const Redaction *record, Span stored, size_t earliest) {
    if (record->offset < earliest || record->offset > stored.len ||
        record->length > stored.len - record->offset)
        return false;
    Span there = span_slice(stored, record->offset, record->offset + record->length);
    bool is_number = span_starts_with(record->spelling, SPAN("json-number"));
    GString *ascii = g_string_new(NULL);
    for (Span piece; span_split(&there, '\0', &piece);) // UTF-16
        span_append(ascii, piece);
    return span_equal(arena_adopt(arena, ascii), is_number ? SPAN("0") : record->placeholder);
}

// Whether `stored` is `captured` with something in the place of each record.
static bool is_redacted_form(Arena *arena, Span stored, const GPtrArray *records, Span captured) {
    size_t start = 0;
    for (guint i = 0; i < records->len; i++) {
        const Redaction *record = records->pdata[i];
        if (!stands_at(arena, record, stored, start))
            return false;
        Span between = span_slice(stored, start, record->offset);
        size_t found = !between.len ? 0 : span_find(captured, between);
        if (found == SPAN_NOT_FOUND || (i == 0 && found) || found + between.len >= captured.len)
            return false;
        captured = span_from(captured, found + between.len + 1);
        start = record->offset + record->length;
    }
    return records->len ? span_ends_with(captured, span_from(stored, start))
                        : span_equal(stored, captured);
}

// Puts each stored text in the place of the captured one that it is a redacted form of.
static bool take_stored_texts(Arena *arena, Transaction *copy, Transaction *stored) {
    g_autoptr(GArray) captured_fields = fields_of(copy);
    g_autoptr(GArray) stored_fields = fields_of(stored);
    for (guint i = 0; i < stored_fields->len && stored_fields->len == captured_fields->len; i++) {
        const Field *field = &g_array_index(stored_fields, Field, i);
        const Field *captured = &g_array_index(captured_fields, Field, i);
        g_autoptr(GPtrArray) records = records_of(stored, field);
        if (!is_redacted_form(arena, *field->bytes, records, *captured->bytes))
            return false;
        *captured->bytes = *field->bytes;
        if (field->part == PART_BODY && !field_is_streamed(field) &&
            !field->message->encoded_body.ptr)
            captured->message->encoded_body = SPAN_ABSENT;
    }
    return stored_fields->len == captured_fields->len;
}

static bool is_true_to_capture(Arena *arena, const DifferingLine *differing, Span rewritten) {
    Transaction *stored = differing->stored;
    g_autoptr(Transaction) copy = transaction_borrow(differing->captured);
    Message *messages[][2] = {{copy->request, stored->request}, {copy->response, stored->response}};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        if (messages[i][0] && messages[i][1] && !messages[i][1]->body.ptr)
            messages[i][0]->body = messages[i][0]->encoded_body = SPAN_ABSENT;
    }
    // An earlier release read no messages, and did not time a stream.
    if (!json_member(json_parse(arena, differing->line, NULL), SPAN("messages"))) {
        copy->message_count = copy->event_count = 0;
        copy->closed_at = (Moment){0};
    }
    for (size_t i = 0; i < MIN(copy->message_count, stored->message_count); i++) {
        if (!stored->messages[i].body.ptr)
            copy->messages[i].body = SPAN_ABSENT;
    }
    for (size_t i = 0; i < stored->redaction_count; i++) {
        if (!rule_label_is_known(differing->rules, stored->redactions[i].rule))
            return false;
    }
    // A release may reword an anomaly, or know a new one.
    copy->anomalies = stored->anomalies;
    copy->anomaly_count = 0;
    bool same_texts = take_stored_texts(arena, copy, stored);
    copy->anomaly_count = stored->anomaly_count;
    copy->redactions = stored->redactions;
    copy->redaction_count = stored->redaction_count;
    return same_texts && span_equal(line_of(arena, copy), rewritten);
}

static size_t count_outside_placeholders(Span text, Span sought) {
    size_t count = 0;
    while (text.len) {
        Span placeholder = placeholder_find(text);
        Span piece =
            span_slice(text, 0, placeholder.ptr ? (size_t)(placeholder.ptr - text.ptr) : text.len);
        text = span_from(text, piece.len + placeholder.len);
        for (size_t found; (found = span_find(piece, sought)) != SPAN_NOT_FOUND; count++)
            piece = span_from(piece, found + 1);
    }
    return count;
}

// A short secret is no echo, but the stored text must not have it more often than the fresh.
static bool keeps_short_secret(Arena *arena, const DifferingLine *differing, const Field *fresh,
                               Span stored) {
    g_autoptr(GPtrArray) records = records_of(differing->fresh, fresh);
    g_autoptr(GHashTable) counted = span_table_new(g_free, NULL);
    for (guint i = 0; i < records->len; i++) {
        const Redaction *record = records->pdata[i];
        Span value = redactor_value(differing->redactor, record->placeholder);
        Span written = value.len <= LONGEST_UNSOUGHT
                           ? spelling_write(arena, record->spelling, value)
                           : SPAN("");
        if (written.len > 1 && g_hash_table_add(counted, span_dup(written)) &&
            count_outside_placeholders(stored, written) >
                count_outside_placeholders(*fresh->bytes, written))
            return true;
    }
    return false;
}

typedef struct {
    Arena *arena;
    const DifferingLine *differing;
    const GArray *fresh_fields;
    guint visited;
    bool found;
} StoredSearch;

static void search_stored_field(const Field *field, void *context) {
    StoredSearch *search = context;
    if (field->role == ROLE_ANOMALY || search->found)
        return;
    // Then a body is withheld now.
    if (search->visited == search->fresh_fields->len) {
        search->found = true;
        return;
    }
    const Field *fresh = &g_array_index(search->fresh_fields, Field, search->visited++);
    search->found = !span_equal(*field->bytes, *fresh->bytes) &&
                    (redactor_finds_echo(search->differing->redactor, field) ||
                     keeps_short_secret(search->arena, search->differing, fresh, *field->bytes));
}

static bool keeps_secret(Arena *arena, const DifferingLine *differing) {
    g_autoptr(GArray) fresh_fields = fields_of(differing->fresh);
    StoredSearch search = {arena, differing, fresh_fields, .found = false};
    fields_of_transaction(differing->stored, search_stored_field, &search);
    return search.found;
}

// An earlier release knew a header's token only as an echo, if an answer had named it.
static bool differs_only_in_evidence(Arena *arena, const DifferingLine *differing, Span rewritten) {
    const Transaction *stored = differing->stored;
    g_autoptr(Transaction) fresh = transaction_borrow(differing->fresh);
    Redaction *records = arena_new(arena, Redaction, fresh->redaction_count + 1);
    bool has_such = false;
    for (size_t i = 0; i < fresh->redaction_count; i++) {
        records[i] = fresh->redactions[i];
        if (i < stored->redaction_count && span_equal(records[i].rule, SENT_BACK_RULE.label) &&
            span_equal(stored->redactions[i].rule, ECHO_RULE.label)) {
            records[i].rule = ECHO_RULE.label;
            has_such = true;
        }
    }
    fresh->redactions = records;
    return has_such && span_equal(line_of(arena, fresh), rewritten);
}

LineDifference line_difference(const DifferingLine *differing) {
    g_auto(Arena) arena = {0};
    Span rewritten = line_of(&arena, differing->stored);
    if (!is_true_to_capture(&arena, differing, rewritten))
        return LINE_IS_EDITED;
    if (keeps_secret(&arena, differing))
        return LINE_HAS_SECRET;
    bool is_older = is_of_earlier_release(&arena, differing->line, rewritten) ||
                    differs_only_in_evidence(&arena, differing, rewritten);
    return is_older ? LINE_IS_OLDER : LINE_IS_EDITED;
}
