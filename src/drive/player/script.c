#include "drive/player/script.h"

#include "analyse/diff/message_view.h"
#include "core/base/terminal.h"
#include "core/base/words.h"
#include "core/message/anomaly.h"
#include "core/message/placeholder.h"
#include "decode/grpc/frames.h"
#include "decode/http2/opening.h"
#include "decode/values/field.h"
#include "drive/player/kept.h"
#include "drive/player/script_messages.h"
#include "drive/player/step_names.h"
#include "drive/player/translate.h"
#include "model/endpoint/endpoint.h"
#include "model/operation/operations.h"

#include <inttypes.h>

enum {
    STEPS_TO_A_RETRY = 8
};

typedef struct {
    uint64_t count;
    uint64_t first;
} IndexCount;

typedef struct {
    Script *script;
    const Source *source; // NULL for a run
    const ScriptOptions *options;
    Operations *operations;
    Store *answers;
    Store *originals;
    Bindings *sent_back;
    GArray *steps;   // of the recording at hand
    GArray *results; // likewise
    size_t stored;
    uint64_t index;
    char *capture;
    HostFacts host;
    uint64_t excluded;
    uint64_t capture_index; // of the first step of the capture at hand
    IndexCount requestless, unsendable, tunnels;
} ScriptReader;

void script_note_request(Script *script, const Transaction *original, uint64_t index) {
    script->has_messages |= original->message_count > 0;
    if (!script->goes_on)
        last_uses_note(script->last_uses, original, index);
}

bool script_sends_later(const Script *script, Span value, uint64_t index) {
    return script->goes_on ? could_be_sent_back(value)
                           : last_uses_follow(script->last_uses, value, index);
}

static void note_secrets(ScriptReader *reader, const Transaction *sanitised) {
    Script *script = reader->script;
    for (size_t i = 0; i < sanitised->redaction_count; i++) {
        const Redaction *record = &sanitised->redactions[i];
        bool is_sent = where_is_sent(sanitised, record->where);
        uint64_t event = event_of_record(sanitised, record);
        RecordedSecret *secret = g_hash_table_lookup(script->secrets, &record->placeholder);
        // A conversation is read before the requests that were sent during it.
        bool is_earlier = secret && secret->index >= reader->capture_index && event < secret->event;
        bool was_sent = is_earlier && secret->is_chosen;
        if (is_earlier) {
            secret->is_chosen = is_sent;
            secret->event = event;
        }
        if (secret && (is_sent || was_sent) && !secret->is_chosen)
            bindings_enter(reader->sent_back, record->placeholder, &(Meaning){0});
        if (secret || !record->placeholder.len)
            continue;
        uint64_t number = placeholder_number(record->placeholder);
        uint64_t written = reader->source ? source_written_number(reader->source, number) : number;
        Span scope = reader->source ? source_scope(reader->source, sanitised) : SPAN_ABSENT;
        secret = arena_new(&script->arena, RecordedSecret, 1);
        *secret =
            (RecordedSecret){arena_copy(&script->arena, record->placeholder),
                             .scope = arena_copy(&script->arena, scope),
                             .written = placeholder_text(&script->arena, written),
                             .index = reader->index,
                             .event = sanitised->message_count ? event : 0,
                             .value = redactor_value(script->redactor, record->placeholder),
                             .format = arena_copy(&script->arena, record->format),
                             .is_chosen = is_sent,
                             .is_computed = is_sent && span_equal(record->rule, SPAN("digest"))};
        g_hash_table_insert(script->secrets, &secret->placeholder, secret);
    }
}

// Tells the corpus's secret zeros from real ones; see SECRET_NUMBER_PREFIX.
static void mark_secret_numbers(const Field *field, void *context) {
    Transaction *line = context;
    if (field->role != ROLE_RESPONSE || field->part != PART_BODY)
        return;
    g_autoptr(GArray) edits = NULL;
    Redaction *first = NULL;
    size_t count = field_records(line, field, &first);
    for (size_t i = 0, end = 0; i < count; i++) {
        const Redaction *record = &first[i];
        if (!span_starts_with(record->spelling, SPAN("json-number")) ||
            !(field_is_streamed(field) || span_equal(record->where, SPAN("response.body"))) ||
            record->offset < end || record->length != 1 ||
            span_at(*field->bytes, record->offset) != '0')
            continue;
        edits = edits ?: g_array_new(FALSE, FALSE, sizeof(Edit));
        Edit edit = {record->offset, 1,
                     arena_printf(&line->arena, SECRET_NUMBER_PREFIX "%" PRIu64,
                                  placeholder_number(record->placeholder))};
        g_array_append_val(edits, edit);
        end = record->offset + 1;
    }
    if (edits)
        *field->bytes = splice_edits(&line->arena, *field->bytes, (Edit *)edits->data, edits->len);
}

static uint16_t port_of(Span address) {
    const char *colon = address.len ? memrchr(address.ptr, ':', address.len) : NULL;
    uint64_t port = 0;
    return colon && span_to_uint64(span_between(colon + 1, span_end(address)), &port)
               ? (uint16_t)port
               : 0;
}

static void recording_free(void *item) {
    Recording *recording = item;
    g_free(recording->name);
    g_free(recording->steps);
    run_free(recording->answers);
    store_unref(recording->originals);
    bindings_free(recording->sent_back);
    g_free(recording);
}

static void end_recording(ScriptReader *reader) {
    size_t count = reader->steps->len;
    if (!count)
        return;
    Recording *recording = g_new(Recording, 1);
    *recording = (Recording){g_strdup(reader->capture),
                             g_array_steal(reader->steps, NULL),
                             count,
                             run_new(reader->answers, reader->stored - count, count),
                             store_ref(reader->originals),
                             reader->script->secrets,
                             reader->sent_back,
                             0};
    reader->sent_back = bindings_new();
    recording->answers->host = reader->host;
    memcpy(recording->answers->results, reader->results->data, count * sizeof(StepResult));
    g_array_set_size(reader->results, 0);
    g_ptr_array_add(reader->script->recordings, recording);
}

static void tally(IndexCount *tally, bool counts, uint64_t index) {
    if (counts && !tally->count++)
        tally->first = index;
}

bool transaction_is_write(const Transaction *transaction) {
    return transaction->request && (!endpoint_method_only_reads(transaction->request) ||
                                    transaction_is_websocket(transaction));
}

static void add_step(ScriptReader *reader, Transaction *original, Transaction *sanitised) {
    const Message *request = original->request;
    const Message *response = original->response;
    const Step *last =
        reader->steps->len ? &g_array_index(reader->steps, Step, reader->steps->len - 1) : NULL;
    conversation_prepare(original);
    conversation_prepare(sanitised);
    bool is_new_capture = !span_equal(original->capture, span_of_string(reader->capture));
    Step step = {reader->index,
                 .conn = original->conn,
                 .t_us = original->t_us,
                 .request_events = {request->first_event, request->last_event},
                 .response_events = {response ? response->first_event : 0,
                                     response ? response->last_event : 0},
                 .begins_capture =
                     !last || is_new_capture || last->request_events[0] > request->first_event,
                 .is_write = transaction_is_write(original),
                 .is_conversation = is_conversation(sanitised),
                 .is_left = is_conversation(sanitised) && conversation_is_endless(sanitised),
                 .was_answered = response != NULL,
                 .was_dropped = !response && original->closed_by == CLOSED_BY_SERVER,
                 .is_sendable = (request->body.ptr && !grpc_request_is_withheld(original)) ||
                                (original->exact && request->wire.ptr)};
    reader->capture_index = step.begins_capture ? step.index : reader->capture_index;
    if (is_new_capture && reader->options->splits)
        end_recording(reader);
    if (is_new_capture) {
        g_free(reader->capture);
        reader->capture = g_strndup(original->capture.ptr ?: "", original->capture.len);
    }
    if (!reader->steps->len)
        reader->host = (HostFacts){
            "the recording", .ports = {port_of(original->listen), port_of(original->upstream)},
            .is_tls = span_equal(transaction_server_scheme(original), SPAN("https"))};
    StepResult result = {{original->time_us, conversation_end_us(original)},
                         .surplus = transaction_has_stray_answer_bytes(original),
                         .status = response ? message_status(response) : 0,
                         .ending = response ? ENDING_ANSWERED : ENDING_NOT_SENT};
    // A run that is read as a recording has no `operations`, and no failed attempts.
    step.is_failed_attempt =
        reader->operations && (transaction_met_other_version(sanitised) ||
                               transaction_has_anomaly(sanitised, SPAN(ANOMALY_REFUSED)));
    g_array_append_val(reader->steps, step);
    g_array_append_val(reader->results, result);
    tally(&reader->unsendable, !step.is_sendable, step.index);
    tally(&reader->tunnels,
          transaction_has_anomaly(original, SPAN(ANOMALY_TUNNEL)) && !step.is_conversation,
          step.index);
    reader->script->exact &= original->exact;
    note_secrets(reader, sanitised);
    script_note_request(reader->script, original, reader->index);
    if (sanitised != original && response)
        sanitised->response->wire = response->wire;
    if (sanitised != original && transaction_is_as_captured(sanitised, original))
        sanitised->request->wire = request->wire;
    else if (sanitised != original)
        transaction_keep(reader->originals, reader->stored, original);
    if (sanitised->redaction_count && !reader->options->is_served) {
        fields_of_transaction(sanitised, mark_secret_numbers, sanitised);
        conversation_prepare(sanitised);
    }
    transaction_keep(reader->answers, reader->stored++, sanitised);
}

static void read_transaction(ScriptReader *reader, Transaction *original) {
    const ScriptOptions *options = reader->options;
    Script *script = reader->script;
    script->source_count++;
    if (rules_exclude(options->rules, original->request)) {
        reader->excluded++;
        return;
    }
    translate_websocket(original);
    transaction_read_cut_body(original, options->rules->max_decompressed);
    g_autoptr(Transaction) copy = script->from_corpus ? NULL : transaction_borrow(original);
    if (copy)
        redactor_apply(script->redactor, copy);
    Transaction *sanitised = copy ?: original;
    operations_learn(reader->operations, sanitised);
    if (options->wanted && !options->wanted(sanitised, reader->index, options->context))
        return;
    tally(&reader->requestless, !original->request, reader->index);
    if (original->request && !options->is_served && rules_skip(options->rules, sanitised->request))
        script->skipped++;
    else if (original->request)
        add_step(reader, original, sanitised);
}

static bool is_same_request(const Message *a, const Message *b) {
    return span_equal(a->method, b->method) && span_equal(a->path, b->path) &&
           span_equal(a->query, b->query) && span_equal(a->body, b->body);
}

// A server may close an idle connection just as a request sets out, and clients then try again.
static bool is_sent_again(const Recording *recording, size_t position, const Message *request) {
    bool found = false;
    for (size_t i = position + 1;
         !found && i < MIN(recording->count, position + 1 + STEPS_TO_A_RETRY); i++) {
        g_autoptr(Transaction) later = run_transaction(recording->answers, i);
        found = later->response && later->conn != recording->steps[position].conn &&
                is_same_request(request, later->request);
    }
    return found;
}

static void finish_conversations(const Recording *recording) {
    recording_mark_heartbeats(recording);
    recording_note_busy(recording, recording->answers);
}

// These need the steps that follow.
static void finish_steps(const Recording *recording) {
    for (size_t i = 0; i < recording->count; i++) {
        Step *step = &recording->steps[i];
        if (!step->was_dropped || step->is_failed_attempt)
            continue;
        g_autoptr(Transaction) transaction = run_transaction(recording->answers, i);
        step->is_failed_attempt = is_sent_again(recording, i, transaction->request);
    }
    finish_conversations(recording);
}

static void warn_of(IndexCount tally, const char *what) {
    if (tally.count)
        terminal_warn("%" PRIu64 " transaction%s (the first is %" PRIu64 ") %s", tally.count,
                      plural(tally.count), tally.first, what);
}

Script *script_new(Redactor *redactor) {
    Script *script = g_new(Script, 1);
    *script = (Script){.recordings = g_ptr_array_new_with_free_func(recording_free),
                       .secrets = span_table_new(NULL, NULL),
                       .last_uses = last_uses_new(),
                       .redactor = redactor};
    return script;
}

static ScriptReader reader_open(Script *script, const Source *source, const ScriptOptions *options,
                                Operations *operations) {
    return (ScriptReader){script,
                          source,
                          options,
                          operations,
                          store_new(),
                          store_new(),
                          bindings_new(),
                          g_array_new(FALSE, FALSE, sizeof(Step)),
                          g_array_new(FALSE, FALSE, sizeof(StepResult)),
                          .capture = g_strdup("")};
}

static void reader_close(ScriptReader *reader) {
    end_recording(reader);
    store_unref(reader->answers);
    store_unref(reader->originals);
    bindings_free(reader->sent_back);
    g_array_unref(reader->steps);
    g_array_unref(reader->results);
    g_free(reader->capture);
}

Script *script_of_run(const Recording *played, const Run *run, size_t count, uint64_t first_index,
                      Redactor *redactor) {
    Script *script = script_new(redactor);
    ScriptReader reader = reader_open(script, NULL, &(ScriptOptions){0}, NULL);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Transaction) original = run_transaction(run, i);
        if (!original)
            continue;
        original->capture = span_of_string(played->name);
        g_autoptr(Transaction) sanitised = transaction_borrow(original);
        redactor_apply(redactor, sanitised);
        reader.index = first_index + script->source_count++;
        add_step(&reader, original, sanitised);
        Step *step = &g_array_index(reader.steps, Step, reader.steps->len - 1);
        step->endpoint = played->steps[i].endpoint;
        step->operation = played->steps[i].operation;
    }
    reader.host = run->host;
    reader_close(&reader);
    if (script->recordings->len)
        finish_conversations(script->recordings->pdata[0]);
    return script;
}

Script *script_of_piece(const NumberedTransaction *items, size_t count,
                        const ScriptOptions *options, Redactor *redactor, Operations *operations) {
    Script *script = script_new(redactor);
    script->exact = script->goes_on = true;
    ScriptReader reader = reader_open(script, NULL, options, operations);
    for (size_t i = 0; i < count; i++) {
        reader.index = items[i].index;
        read_transaction(&reader, items[i].transaction);
    }
    reader_close(&reader);
    if (script->recordings->len) {
        finish_steps(script->recordings->pdata[0]);
        name_steps(operations, script->recordings->pdata[0]);
    }
    GHashTableIter secrets;
    g_hash_table_iter_init(&secrets, script->secrets);
    for (RecordedSecret *secret; g_hash_table_iter_next(&secrets, NULL, (void **)&secret);)
        secret->value = arena_copy(&script->arena, secret->value);
    return script;
}

Script *script_read(Source *source, const ScriptOptions *options, GError **error) {
    g_autoptr(Script) script = script_new(source_redactor(source));
    script->exact = source_is_capture(source);
    script->is_served = options->is_served;
    script->from_corpus = !script->exact;
    script->operations = operations_new(options->rules);
    ScriptReader reader = reader_open(script, source, options, script->operations);
    g_autoptr(GError) failure = NULL;
    source_show_progress(source, "reading the recordings");
    for (Transaction *transaction; (transaction = source_next(source, &failure));) {
        reader.index = source_index(source);
        read_transaction(&reader, transaction);
        transaction_free(transaction);
    }
    reader_close(&reader);
    if (failure) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    for (guint i = 0; i < script->recordings->len; i++)
        finish_steps(script->recordings->pdata[i]);
    if (!options->names_later)
        script_name_steps(script);
    if (!options->is_quiet) {
        if (reader.excluded)
            terminal_say("Left out %" PRIu64 " transaction%s, as [corpus] exclude says",
                         reader.excluded, plural(reader.excluded));
        warn_of(reader.requestless, "cannot be replayed, for want of an HTTP request");
        warn_of(reader.unsendable,
                "cannot be replayed: the source does not hold the request's body");
        warn_of(reader.tunnels, "began a tunnel, of which only the handshake is replayed");
    }
    return g_steal_pointer(&script);
}

void script_name_steps(Script *script) {
    for (guint i = 0; script->operations && i < script->recordings->len; i++)
        name_steps(script->operations, script->recordings->pdata[i]);
    g_clear_pointer(&script->operations, operations_free);
}

void script_free(Script *script) {
    g_clear_pointer(&script->operations, operations_free);
    g_ptr_array_unref(script->recordings);
    g_hash_table_unref(script->secrets);
    g_clear_pointer(&script->last_uses, last_uses_free);
    arena_clear(&script->arena);
    g_free(script);
}

Transaction *recording_own_original(const Recording *recording, size_t position) {
    return transaction_load(recording->originals, recording->answers->first + position);
}

Transaction *recording_original(const Recording *recording, size_t position) {
    return recording_own_original(recording, position)
               ?: run_transaction(recording->answers, position);
}
