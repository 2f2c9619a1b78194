#include "sanitise/audit/checks.h"

#include "core/base/terminal.h"
#include "core/message/placeholder.h"
#include "decode/values/coding.h"
#include "decode/values/randomness.h"
#include "model/flow/seen_answers.h"

#include "decode/values/long_runs.h"
#include "sanitise/audit/nameless_places.h"
#include "sanitise/audit/personal_names.h"
#include "sanitise/audit/random_places.h"
#include "sanitise/audit/random_report.h"
#include "sanitise/audit/sent_credentials.h"
#include "sanitise/audit/suspicions.h"
#include "sanitise/redact/built_in.h"
#include "sanitise/redact/clean.h"
#include "sanitise/redact/embedded.h"
#include "sanitise/redact/finder.h"
#include "sanitise/redact/formats.h"
#include "sanitise/redact/kept_spots.h"
#include "sanitise/redact/redactor.h"
#include "sanitise/redact/unparsed.h"
#include "sanitise/source/visit.h"

// What the search ahead has made sure of in an answer's body.
typedef struct {
    const SearchedAnswer *answer;
    bool is_redacted;           // search_secrets would report nothing
    bool has_only_placeholders; // as its long runs
} SearchedLine;

typedef struct {
    Audit *audit;
    Finder *finder;
    Issued *issued; // NULL until a request may send a credential
    PersonalNames *personal;
    Suspicions *suspicions;
    GivenSearch *given;
    NamelessPlaces *nameless;
    RandomPlaces *random; // the second visitor's
    KeptSpots kept;
    uint64_t line;
    uint64_t unread;      // lines with bytes that were not read
    unsigned unparsed;    // the kinds of Unparsed that lines have had
    GHashTable *reported; // the hashes of this field's finds, so that each has one cause
    CleanFields *clean;
    CleanFields *without_credentials; // for may_send_credential
    SeenHashes clean_bodies;
    const Transaction *transaction;
    const Field *field;           // in hand
    const SearchedLine *searched; // of the transaction, or NULL
    uint64_t suspects;            // how often anything has been suspected
    GError *error;
} Scan;

static void suspect(Scan *scan, const Value *value, Span found, Cause cause) {
    scan->suspects++;
    bool accepted = !cause.rule && finder_keeps(scan->finder, value);
    if (!accepted && g_hash_table_add(scan->reported, GSIZE_TO_POINTER(span_hash(found))))
        suspicions_add(scan->suspicions, scan->line, scan->field, value, found, cause);
}

// Sanitised text can read a little differently from the original, so a placeholder may have
// harmless neighbours in its value.
static bool is_redacted(const Find *find) {
    if (find->value->protobuf && find->value->protobuf->kind == PROTOBUF_TIMESTAMP)
        return span_equal(find->secret, SPAN("1970-01-01T00:00:00Z"));
    if (find->value->kind == VALUE_NUMBER)
        return span_equal(find->secret, SPAN("0"));
    Span rest = find->secret;
    for (Span placeholder; (placeholder = placeholder_find(rest)).ptr;) {
        size_t start = (size_t)(placeholder.ptr - rest.ptr);
        if (looks_like_credential(span_slice(rest, 0, start)))
            return false;
        rest = span_from(rest, start + placeholder.len);
    }
    return rest.len < find->secret.len && !looks_like_credential(rest);
}

static void on_named_secret(const Find *find, void *context) {
    Cause cause = {.what = "an unredacted secret", .rule = find->rule};
    for (Format format = 0; find->rule->kind == RULE_FORMATS && format < FORMAT_COUNT; format++) {
        if (span_equal_nocase(find->rule->pattern, span_of_string(FORMAT_NAMES[format])))
            cause = (Cause){format_description(format), false, FORMAT_NAMES[format], find->rule};
    }
    if (!is_redacted(find))
        suspect(context, find->value, find->secret, cause);
}

// The finder reports the formats that the rules take, unless `keep` accepts them.
static void on_format(const Value *value, Span found, Format format, void *context) {
    Scan *scan = context;
    if (format == FORMAT_EMAIL)
        suspect(scan, value, found,
                (Cause){format_description(format), true, FORMAT_NAMES[format], NULL});
    else if (finder_keeps(scan->finder, value))
        g_hash_table_add(scan->audit->accepted, GSIZE_TO_POINTER(span_hash(found)));
}

static const void *on_value(const Value *value, void *context) {
    Scan *scan = context;
    given_search_observe(scan->given, value);
    nameless_places_observe(scan->nameless, value);
    Span credential = scan->issued ? issued_observe(scan->issued, value) : SPAN_ABSENT;
    if (credential.ptr && !finder_keeps(scan->finder, value))
        suspect(scan, value, credential,
                (Cause){.what = "a random value that the server issued, sent back",
                        .rule = &SENT_BACK_RULE});
    bool blank = !value->text.len || value->kind == VALUE_LITERAL || value->doubtful ||
                 span_equal(value->text, SPAN("0"));
    if (!blank && value->name.len && personal_names_has(scan->personal, value->name) &&
        !placeholder_find(value->text).ptr)
        suspect(scan, value, value->text, (Cause){.what = "personal data", .is_advice = true});
    return NULL;
}

static void search_secrets(Scan *scan, const Field *field, bool has_long_run) {
    finder_search(scan->finder, field, on_named_secret, scan);
    finder_search_formats(scan->finder, field, has_long_run, on_named_secret, scan);
}

static void note_find(const Find *find, void *context) {
    SearchedLine *line = context;
    line->is_redacted &= is_redacted(find);
    line->has_only_placeholders &= is_placeholder(find->secret);
}

// NULL unless the field is an answer's body, and the search ahead holds for it.
static const SearchedLine *search_of(const Scan *scan, const Field *field) {
    const SearchedLine *line = scan->searched;
    return line && field->bytes == &scan->transaction->response->body &&
                   line->answer->context == finder_context(scan->finder)
               ? line
               : NULL;
}

static void scan_text(Scan *scan, const Field *field, bool has_long_run) {
    const SearchedLine *searched = search_of(scan, field);
    if (!searched || !searched->is_redacted)
        search_secrets(scan, field, has_long_run);
    formats_search(field, has_long_run ? ~(1U << FORMAT_RANDOM) : 1U << FORMAT_EMAIL, on_format,
                   scan);
    bool wants_all = scan->issued || given_search_would_observe(scan->given, field);
    if (wants_all || !searched || searched->answer->has_watched_name)
        walk_field_sparsely(field, wants_all ? NULL : &scan->personal->filter, on_value, scan);
    if (scan->issued)
        issued_observe_words(scan->issued, field);
}

static void scan_embedded(const Embedded *embedded, void *context) {
    Scan *scan = context;
    if (!embedded->carrier)
        scan_text(scan, embedded->field, true);
    else if (!kept_spots_hold(&scan->kept, embedded->carrier))
        search_secrets(scan, embedded->field, true);
}

// Other than a placeholder.
static bool holds_long_run(const Field *field) {
    g_auto(Layer) layer = field_open_layer(field);
    size_t at = 0;
    Span run = long_run_next(layer.text, &at);
    while (is_placeholder(run))
        run = long_run_next(layer.text, &at);
    return run.ptr != NULL;
}

// Whether it is judged by its own bytes and name alone, and not by the request around it.
static bool stands_alone(const Field *field, bool has_long_run) {
    return field->part == PART_HEADER_NAME ||
           (field->part != PART_PATH && field->part != PART_QUERY && field->part != PART_BODY &&
            !has_long_run);
}

static bool is_known_clean(const Field *place, const Header *header, void *context) {
    const Scan *scan = context;
    return given_search_is_empty(scan->given) &&
           clean_has_header(scan->clean, place, header,
                            finder_head_context(scan->finder, place->role));
}

static void scan_field(const Field *field, void *context) {
    Scan *scan = context;
    Audit *audit = scan->audit;
    given_search_field(scan->given, field, audit->corpus_path, scan->line, NULL);
    uint64_t head_context = finder_head_context(scan->finder, field->role);
    if (clean_has(scan->clean, field, head_context))
        return;
    uint64_t key = answer_key(scan->transaction, field, finder_context(scan->finder));
    if (seen_hashes_has(&scan->clean_bodies, key))
        return;
    scan->field = field;
    uint64_t suspects = scan->suspects;
    uint64_t request_uses = finder_request_uses(scan->finder);
    g_hash_table_remove_all(scan->reported);
    const SearchedLine *searched = search_of(scan, field);
    bool has_long_run = !(searched && searched->has_only_placeholders) && holds_long_run(field);
    scan_text(scan, field, has_long_run);
    scan->kept = (KeptSpots){scan->finder, field, NULL};
    const char *fault =
        embedded_search(field, (EmbeddedOptions){audit->rules->max_decompressed, has_long_run, true,
                                                 scan_embedded, scan});
    kept_spots_clear(&scan->kept);
    if (scan->suspects == suspects && stands_alone(field, has_long_run) &&
        finder_request_uses(scan->finder) == request_uses)
        clean_add(scan->clean, field, head_context);
    if (scan->suspects == suspects && !fault)
        seen_hashes_add(&scan->clean_bodies, key);
    if (!fault || field->part != PART_BODY)
        return;
    g_autoptr(GString) where = g_string_new(NULL);
    field_append_where(where, field);
    audit_finding(audit,
                  "%s, line %" G_GUINT64_FORMAT
                  ": %s is a compressed file %s, so it cannot be checked",
                  audit->corpus_path, scan->line, where->str, fault);
    audit_say(audit, "    fix: run 'ofcap extract' again, or raise max_decompressed_mib");
}

// Someone who edits a secret out of `body` may leave it in the compressed copy.
static void check_encoded_body(Scan *scan, const Message *message, const char *side) {
    if (!message || !message->encoded_body.ptr)
        return;
    g_autoptr(Transaction) probe = transaction_new();
    probe->exact = true;
    probe->response = transaction_new_message(probe);
    probe->response->headers = message->headers;
    probe->response->body = message->encoded_body;
    transaction_decompress(probe, MAX(message->body.len, 1));
    if (probe->response->body.ptr && span_equal(probe->response->body, message->body))
        return;
    audit_finding(scan->audit,
                  "%s, line %" G_GUINT64_FORMAT ": %s.encoded_body holds other bytes than %s.body",
                  scan->audit->corpus_path, scan->line, side, side);
    audit_say(scan->audit, "    fix: run 'ofcap extract' again, or set it to null");
}

// Advice first, so that the findings are the last thing on the screen.
static bool report(Scan *scan, GError **error) {
    g_autoptr(GPtrArray) places = random_places_list(scan->random);
    for (guint i = places->len; i-- > 0;) {
        Span key = ((RandomPlace *)places->pdata[i])->place.key;
        if (suspicions_have_finding_at(scan->suspicions, key) ||
            (!scan->audit->strict && audit_repeats_advice(scan->audit, "random", key)))
            g_ptr_array_remove_index(places, i);
    }
    nameless_places_report(scan->nameless, scan->audit);
    size_t count = suspicions_report(scan->suspicions, true);
    if (!report_random_places(scan->audit, places, error))
        return false;
    if (suspicions_report(scan->suspicions, false) + count + places->len)
        audit_say(scan->audit, "Rules go under [redact] in %s; then run 'ofcap extract' again.",
                  scan->audit->rules->path);
    return true;
}

static bool search_answer(SourceItem *item, void *scan) {
    const SearchedAnswer *answer = NULL;
    search_ahead_run(((Scan *)scan)->audit->ahead, &item->transaction, 1, &answer);
    if (!answer || !answer->finds.is_known)
        return true;
    SearchedLine *line = item->note = arena_new(&item->transaction->arena, SearchedLine, 1);
    *line = (SearchedLine){answer, answer->finds.runs != RUNS_UNCHECKED,
                           answer->finds.runs == RUNS_NONE};
    Field body = field_of_body(item->transaction->response, ROLE_RESPONSE, 0);
    body_finds_visit(answer->finds, NULL, &body, note_find, line);
    return true;
}

static bool scan_line(SourceItem *item, void *context) {
    Scan *scan = context;
    Transaction *transaction = item->transaction;
    scan->transaction = transaction;
    scan->searched = item->note;
    scan->line = item->index;
    if (!scan->issued && may_send_credential(scan->without_credentials, transaction) &&
        !(scan->issued = issued_before(scan->audit, scan->line, &scan->error)))
        return false;
    finder_enter(scan->finder, transaction);
    fields_of_transaction_sparsely(transaction, is_known_clean, scan_field, scan);
    check_encoded_body(scan, transaction->request, "request");
    check_encoded_body(scan, transaction->response, "response");
    scan->unparsed |= unparsed_in(transaction);
    scan->unread += transaction_has_unread_bytes(transaction);
    return true;
}

static bool find_random(SourceItem *item, void *scan) {
    const SearchedLine *searched = item->note;
    random_places_observe(((Scan *)scan)->random, item->transaction, item->index,
                          searched && searched->has_only_placeholders);
    return true;
}

bool check_contents(Audit *audit, GivenSearch *given, uint64_t *lines, GError **error) {
    g_autoptr(Source) source =
        source_open(audit->corpus_path, audit->rules, SOURCE_SANITISED, error);
    if (!source)
        return false;
    g_autoptr(Finder) finder = finder_new(audit->rules);
    g_autofree PersonalNames *personal = personal_names_new();
    g_autoptr(NamelessPlaces) nameless = nameless_places_new(finder);
    g_autoptr(Suspicions) suspicions = suspicions_new(audit);
    g_autoptr(RandomPlaces) random = random_places_new(audit->rules);
    g_autoptr(GHashTable) reported = g_hash_table_new(NULL, NULL);
    g_autofree CleanFields *clean = g_new0(CleanFields, 1);
    g_autofree CleanFields *without_credentials = g_new0(CleanFields, 1);
    Scan scan = {.audit = audit,
                 .without_credentials = without_credentials,
                 .clean = clean,
                 .finder = finder,
                 .personal = personal,
                 .suspicions = suspicions,
                 .given = given,
                 .nameless = nameless,
                 .random = random,
                 .reported = reported};
    SourceVisit visit = {.source = source};
    bool is_read = source_visit_with(
        &visit, "reading the corpus",
        (SourceVisitors){.prepare = search_answer, .first = scan_line, .second = find_random},
        &scan, error);
    g_clear_pointer(&scan.issued, issued_free);
    if (scan.error)
        g_propagate_error(is_read ? error : NULL, scan.error);
    if (!is_read || scan.error || !report(&scan, error))
        return false;
    *lines += visit.read;
    for (unsigned kinds = scan.unparsed; kinds;)
        audit_say(audit, "%s: advice: %s", audit->corpus_path, unparsed_take_caution(&kinds));
    if (scan.unread)
        audit_say(audit, "%s: advice: " UNREAD_BYTES_CAUTION " (on %" G_GUINT64_FORMAT " line%s)",
                  audit->corpus_path, scan.unread, plural(scan.unread));
    return true;
}
