// The second pass: splice the placeholders in, and record each.
#include "sanitise/redact/redactor.h"
#include "sanitise/redact/state.h"

#include "core/json/json.h"
#include "core/message/anomaly.h"
#include "core/message/placeholder.h"
#include "decode/values/splice.h"
#include "decode/values/value_format.h"
#include "sanitise/redact/digest.h"
#include "sanitise/redact/echo.h"
#include "sanitise/redact/unparsed.h"

typedef struct {
    Redactor *redactor;
    Transaction *transaction; // NULL where nothing is recorded
    Planner planner;
    const Message *message; // whose body's changes lie at the bottom of the planner's list
    bool body_changes;
    uint64_t expected_key;     // of the answer's body, as it was before the request was searched
    uint64_t expected_context; // the finder's, then
    bool has_edited_target;
    const char *withheld[2];    // by role: why, or NULL
    const char *streamed_fault; // likewise, of the first message of its stream
} Job;

static Job job_start(Redactor *redactor, Transaction *transaction, Arena *arena) {
    finder_enter(redactor->finder, transaction);
    return (Job){.redactor = redactor,
                 .transaction = transaction,
                 .planner = {.secrets = redactor->secrets,
                             .finder = redactor->finder,
                             .arena = arena,
                             .changes = redactor->changes,
                             .text = redactor->text,
                             .limit = redactor->rules->max_decompressed,
                             .serial = transaction ? ++redactor->applied : 0,
                             .in_error = transaction && transaction_is_error(transaction)}};
}

static Span scrubbed(Job *job, Span text);

// A pointer may pass through a key that is itself a secret.
static Span scrubbed_place(Job *job, const Replacement *change) {
    Span at = change->at;
    if (change->field.name.ptr || at.len < SHORTEST_ECHO)
        return at;
    if (at.ptr[0] != '/' || span_find_byte(at, '~') == SPAN_NOT_FOUND)
        return scrubbed(job, at);
    GString *pointer = g_string_new(NULL);
    at = span_from(at, 1);
    for (Span step; span_split(&at, '/', &step);) {
        GString *key = g_string_new_len(step.ptr, (gssize)step.len);
        g_string_replace(key, "~1", "/", 0);
        g_string_replace(key, "~0", "~", 0);
        json_pointer_append(pointer, scrubbed(job, arena_adopt(job->planner.arena, key)));
    }
    return arena_adopt(job->planner.arena, pointer);
}

static Span as_utf8(Arena *arena, Span text) {
    if (!text.ptr || span_is_utf8(text))
        return text;
    g_autofree char *valid = g_utf8_make_valid(text.ptr, (gssize)text.len);
    return arena_copy(arena, span_of_string(valid));
}

static Span format_of(Secret *secret) {
    if (!secret->has_format)
        secret->format = value_format_of(secret->value);
    secret->has_format = true;
    ValueFormat format = secret->format;
    bool is_hash = format == VALUE_FORMAT_BCRYPT || format == VALUE_FORMAT_CRYPT;
    return secret->is_password && !is_hash ? SPAN_ABSENT
                                           : span_of_string(value_format_name(format));
}

static Span spelling_around(Arena *arena, Recoding recoding, Span outer) {
    bool plain = span_equal(outer, SPAN("plain"));
    return arena_printf(arena, "%s%s%s", recoding_name(recoding), plain ? "" : "+",
                        plain ? "" : outer.ptr);
}

static void record(Job *job, const Replacement *change, Redaction redaction) {
    Arena *arena = job->planner.arena;
    GString *where = g_string_truncate(job->redactor->text, 0);
    field_append_where(where, &change->field);
    redaction.where = arena_copy(arena, span_of_buffer(where));
    redaction.spelling = SPAN("json-number");
    if (!change->is_number || spot_recoding(&change->spot)) {
        Span written = {change->field.bytes->ptr + change->spot.offset, change->spot.length};
        redaction.spelling = escapings_name(arena, &change->spot.escapings, written);
    }
    if (change->recoding)
        redaction.spelling = spelling_around(arena, change->recoding, redaction.spelling);
    for (const Secret *twin = change->known; twin && twin->twin_of; twin = twin->twin_of)
        redaction.spelling = spelling_around(arena, twin->twin_recoding, redaction.spelling);
    redaction.at = as_utf8(arena, scrubbed_place(job, change));
    redaction.item = change->field.item;
    redaction.rule = arena_copy(arena, change->rule->label);
    transaction_add_redaction(job->transaction, redaction);

    ++*hash_map_at(&job->redactor->counts, (uintptr_t)change->rule);
}

static Span as_written_at(Arena *arena, const Spot *spot, Span text) {
    // A placeholder needs no escapes, so only UTF-16, which is always outermost, changes it. In the
    // place of bytes or base64 it stands as it is, to be seen.
    const Escapings *escapings = &spot->escapings;
    Recoding recoding = spot_recoding(spot);
    if (recoding ? !recoding_is_numeric(recoding)
                 : !escapings->count || escapings->kinds[escapings->count - 1] < ESCAPING_UTF16LE)
        return text;
    GString *written = g_string_new(NULL);
    escapings_write(written, escapings, text);
    return arena_adopt(arena, written);
}

// Carries out the changes from `first` on, which are all of one field, and takes them off the list.
static void splice_changes(Job *job, guint first, bool recorded) {
    GArray *changes = job->planner.changes;
    Secrets *secrets = job->redactor->secrets;
    Arena *arena = job->planner.arena;
    guint count = changes->len - first;
    if (!count)
        return;
    Edit *edits = arena_take(arena, count * sizeof *edits);
    for (guint i = 0; i < count; i++) {
        Replacement change = g_array_index(changes, Replacement, first + i);
        Secret *secret = change.known ?: secrets_add(secrets, change.secret, false);
        Span placeholder = placeholder_text(arena, secrets_number(secrets, secret));
        Span written =
            as_written_at(arena, &change.spot, change.is_number ? SPAN("0") : placeholder);
        edits[i] = (Edit){change.spot.offset, change.spot.length, written};
        if (recorded)
            record(job, &change,
                   (Redaction){.length = written.len,
                               .placeholder = placeholder,
                               .format = format_of(secret)});
    }
    const Field *field = &g_array_index(changes, Replacement, first).field;
    *field->bytes = field_splice(arena, field, edits, count);
    for (guint i = 0; recorded && i < count; i++)
        job->transaction->redactions[job->transaction->redaction_count - count + i].offset =
            edits[i].offset;
    g_array_set_size(changes, first);
}

static Span scrubbed(Job *job, Span text) {
    Field field = {.role = ROLE_ANOMALY, .part = PART_DETAIL, .item = NO_ITEM, .bytes = &text};
    guint first = job->planner.changes->len;
    if (text.len)
        plan_field(&job->planner, &field, SPAN_ABSENT, (BodyFinds){0});
    splice_changes(job, first, false);
    return text;
}

static void expect_answer(Job *job) {
    if (!job->transaction->response)
        return;
    Field body = field_of_body(job->transaction->response, ROLE_RESPONSE, 0);
    job->expected_key = body_finds_key(job->planner.finder, job->transaction, &body);
    job->expected_context = finder_context(job->planner.finder);
    find_cache_expect(job->redactor->cache, job->expected_key);
}

static const char *plan_unless_clean(Job *job, const Field *body) {
    Planner *planner = &job->planner;
    bool is_expected = body->message == job->transaction->response && !job->has_edited_target &&
                       job->expected_context == finder_context(planner->finder);
    uint64_t key =
        is_expected ? job->expected_key : body_finds_key(planner->finder, job->transaction, body);
    uint64_t clean = key && !planner->sent_short ? key + secrets_echo_count(planner->secrets) : 0;
    if (seen_hashes_has(&job->redactor->clean_bodies, clean))
        return NULL;
    const char *fault =
        plan_field(planner, body, SPAN_ABSENT, find_cache_get(job->redactor->cache, key));
    if (!fault && !planner->changes->len && !planner->too_deep)
        seen_hashes_add(&job->redactor->clean_bodies, clean);
    return fault;
}

// The body is planned before the head, because a digest in the head follows its fate.
__attribute__((noinline)) static void plan_body(Job *job, const Field *any) {
    Message *message = any->message;
    job->message = message;
    job->body_changes = false;
    if (!message || !message->body.len)
        return;
    Field body = field_of_body(message, any->role, any->index);
    const char *fault = plan_unless_clean(job, &body);
    if (fault && any->role != ROLE_INTERIM) {
        job->withheld[any->role] = fault;
        message->body = SPAN_ABSENT;
        g_array_set_size(job->planner.changes, 0);
    }
    job->body_changes = !message->body.ptr || job->planner.changes->len > 0;
    // A gzip header can name a file, in plain text.
    if (job->body_changes || holds_echo(job->redactor->secrets, message->encoded_body))
        message->encoded_body = SPAN_ABSENT;
}

// A short entity tag is no echo, but is still known where it travels without its body.
static Span secret_digest_in(const Job *job, const Field *field) {
    Secrets *secrets = job->redactor->secrets;
    Span digest = digest_in(field);
    if (digest.len && job->body_changes) {
        digest_learn(secrets, digest);
        return digest;
    }
    if (!digest.len || field->message->body.len)
        digest = digest_sent_back(field);
    const Secret *known = digest.len ? secrets_lookup(secrets, digest) : NULL;
    return known && known->is_digest ? digest : SPAN_ABSENT;
}

// Returns whether an equal field would get the same changes in any transaction.
static bool plan_head(Job *job, const Field *field) {
    Planner *planner = &job->planner;
    HeaderPlans *plans = &job->redactor->header_plans;
    uint64_t key = planner->sent_short
                       ? 0
                       : header_key(planner->finder, field, secrets_version(planner->secrets));
    if (header_plans_recall(plans, key, field, planner->changes))
        return true;
    guint first = planner->changes->len;
    uint64_t request_uses = finder_request_uses(planner->finder);
    plan_field(planner, field, secret_digest_in(job, field), (BodyFinds){0});
    if (!search_stands_alone(planner->finder, field, request_uses))
        return false;
    if (!planner->sent_short && !planner->too_deep)
        header_plans_keep(plans, key, planner->changes, first);
    return true;
}

__attribute__((noinline)) static void apply_to_head(Job *job, const Field *field, uint64_t stamp) {
    guint first = job->planner.changes->len;
    bool stands_alone = plan_head(job, field);
    bool changes = job->planner.changes->len > first;
    job->has_edited_target |= changes && (field->part == PART_PATH || field->part == PART_QUERY);
    if (changes)
        splice_changes(job, first, true);
    else if (stands_alone)
        clean_add(&job->redactor->clean, field, stamp);
}

__attribute__((noinline)) static void apply_to_streamed(Job *job, const Field *field) {
    const char *fault = plan_field(&job->planner, field, SPAN_ABSENT, (BodyFinds){0});
    if (!fault) {
        splice_changes(job, 0, true);
        return;
    }
    g_array_set_size(job->planner.changes, 0);
    *field->bytes = SPAN_ABSENT;
    job->redactor->withheld++;
    job->streamed_fault = job->streamed_fault ?: fault;
}

// Stands for all that the search of a head's field depends on, short secrets aside.
static uint64_t stamp_of(const Job *job, Role role) {
    return secrets_echo_count(job->planner.secrets) * 0x9e3779b97f4a7c15U +
           finder_head_context(job->planner.finder, role);
}

// A message's first field is always visited, since that plans its body.
static bool needs_no_change(const Field *place, const Header *header, void *context) {
    const Job *job = context;
    return place->message == job->message && !job->planner.sent_short &&
           clean_has_header(&job->redactor->clean, place, header, stamp_of(job, place->role));
}

// Most fields are clean. The work on others is not inlined, so those need no large stack frame.
static void apply_to_field(const Field *field, void *context) {
    Job *job = context;
    if (field_is_streamed(field)) {
        apply_to_streamed(job, field);
        return;
    }
    if (field->message != job->message)
        plan_body(job, field);
    Redactor *redactor = job->redactor;
    uint64_t stamp = stamp_of(job, field->role);
    if (field->part == PART_BODY)
        splice_changes(job, 0, true);
    else if (job->planner.sent_short || !is_clean(redactor, &redactor->clean, field, stamp))
        apply_to_head(job, field, stamp);
}

void redactor_apply(Redactor *redactor, Transaction *transaction) {
    Job job = job_start(redactor, transaction, &transaction->arena);
    expect_answer(&job);
    redactor->unparsed |= unparsed_in(transaction);
    if (transaction->message_count && transaction->messages[0].type == MESSAGE_GRPC &&
        transaction_is_error(transaction))
        fields_of_stream(transaction, plan_ahead, &job.planner);
    fields_of_transaction_sparsely(transaction, needs_no_change, apply_to_field, &job);
    Message *messages[] = {transaction->request, transaction->response};
    for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
        if (!messages[i])
            continue;
        messages[i]->wire = SPAN_ABSENT;
        redactor->withheld += !messages[i]->body.ptr;
        if (job.withheld[i])
            transaction_note(transaction, ANOMALY_BODY_WITHHELD,
                             "the %s body is or holds a compressed file or an archive %s",
                             i == ROLE_REQUEST ? "request" : "response", job.withheld[i]);
    }
    for (size_t i = 0; i < transaction->interim_count; i++)
        transaction->interim[i].wire = SPAN_ABSENT;
    if (job.streamed_fault)
        transaction_note(transaction, ANOMALY_BODY_WITHHELD,
                         "a message is or holds a compressed file or an archive %s",
                         job.streamed_fault);
    if (job.planner.too_deep)
        transaction_note(transaction, ANOMALY_JSON_TOO_DEEP,
                         "JSON is nested past the limit of %d levels; below that, secrets are "
                         "found by name but not by JSON Pointer",
                         JSON_MAX_DEPTH);
}

void redactor_scrub(Redactor *redactor, GString *out, Span text) {
    g_auto(Arena) arena = {0};
    Job job = job_start(redactor, NULL, &arena);
    span_append(out, scrubbed(&job, text));
}

Span redactor_value(const Redactor *redactor, Span placeholder) {
    const Secret *secret = secrets_by_number(redactor->secrets, placeholder_number(placeholder));
    return secret ? secret->value : SPAN_ABSENT;
}
